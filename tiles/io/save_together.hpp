#pragma once

#include <filesystem>
#include <string>

#include "tiles/io/writer.hpp"

namespace tilesolve::io {

/// Saves a matrix on a cluster as `beginning` and then its rows, in binary. Each rank writes its
/// own tiles into one new file, which replaces `path` once all of them have succeeded.
void save_together(const std::filesystem::path& path, const std::string& beginning, Form form,
                   Uplo uplo, const Matrix& a);

}  // namespace tilesolve::io
