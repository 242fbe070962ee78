#pragma once

#include <string>
#include <vector>

#include "tiles/core/call.hpp"
#include "tilesolve/context.hpp"

// What the readers and writers of files need of the StarPU back end, beyond the public API.

namespace tilesolve::detail {

/// This rank's tiles that have entries in `part`, where they lie in host memory.
std::vector<View> own_views(const Matrix& matrix, Part part);

/// Rank 0's text. Every rank must call it.
std::string from_first_rank(const Context& context, std::string text);

}  // namespace tilesolve::detail
