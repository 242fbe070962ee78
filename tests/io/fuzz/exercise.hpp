#pragma once

#include <filesystem>
#include <string_view>

namespace tilesolve::testing {

/// Gives `content` to a reader, as a file in `folder`, and returns whether it was accepted. The
/// format is npy, grm, mtx or table. For grm, a NUL byte parts the .id file from the .bin file.
/// Throws std::logic_error if the reader contradicts itself.
bool exercise_reader(std::string_view format, std::string_view content,
                     const std::filesystem::path& folder);

}  // namespace tilesolve::testing
