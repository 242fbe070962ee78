#pragma once

#include <cstddef>
#include <string>

namespace tilesolve::detail {

/// What this process can still take without swapping or being killed, less a margin, if so many
/// processes want equal shares of the host.
std::size_t free_host_bytes(int processes = 1);

/// What the memory limits of this process's control groups leave. Past them it would be killed, not
/// refused. Tests give another `root` for the system's files.
std::size_t control_group_room(const std::string& root = "");

/// How many threads OpenMP would start: OMP_NUM_THREADS, or one for each core.
int host_thread_count();

/// Throws OutOfMemory if `ulimit -v` leaves too little for the threads' stacks and BLAS buffers,
/// without which OpenBLAS would spin for ever.
void require_room_for_threads();

/// Throws OutOfMemory. Release the result with std::free.
std::byte* allocate_host(std::size_t bytes);

/// On the steady clock.
double seconds_now();

}  // namespace tilesolve::detail
