#pragma once

#include <cstddef>

namespace tilesolve::detail {

/// Names one tile-sized piece of memory by its first byte. A job waits for earlier jobs that write
/// a token which it uses, and for those that read a token which it writes.
using Token = const std::byte*;

}  // namespace tilesolve::detail
