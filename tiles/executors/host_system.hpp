#pragma once

#include <cstddef>

namespace tilesolve::detail {

/// What this process can still take without swapping or being killed, less a margin.
std::size_t free_host_bytes();

/// Throws OutOfMemory if `ulimit -v` leaves too little for the threads' stacks and BLAS buffers,
/// without which OpenMP would end the process, or OpenBLAS spin for ever.
void require_room_for_threads();

/// Throws OutOfMemory. Release the result with std::free.
std::byte* allocate_host(std::size_t bytes);

/// On the steady clock.
double seconds_now();

}  // namespace tilesolve::detail
