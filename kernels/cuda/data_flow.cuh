#pragma once

#include <cuda/atomic>

#include "kernels/cuda/device.cuh"

// A data flow within one launch. Thread blocks draw numbered tasks, and wait on counters for the
// tasks that theirs needs. Those have all been drawn earlier, by blocks that are running, so this
// cannot deadlock.

namespace tilesolve::detail::gpu {

/// Calls `run(task)` for those of `tasks` that this block draws. `drawn` begins as zero.
template <class Run>
__device__ void draw_tasks(int* drawn, Index tasks, Run run) {
  __shared__ int task;
  while (true) {
    __syncthreads();
    if (threadIdx.x == 0) task = atomicAdd(drawn, 1);
    __syncthreads();
    if (task >= tasks) return;
    run(task);
  }
}

/// How many of a chain of tasks are finished. All threads of a block make the same calls.
class Progress {
 public:
  __device__ explicit Progress(int& counter) : counter_(counter) {}

  /// Waits until that many are, and makes their results visible.
  __device__ void await(int count) {
    if (seen_ >= count) return;
    __shared__ int seen;
    __syncthreads();
    if (threadIdx.x == 0) {
      // Each acquiring load empties the level-1 cache that other blocks use too.
      while (counter_.load(cuda::memory_order_relaxed) < count) {
      }
      seen = counter_.load(cuda::memory_order_acquire);
    }
    __syncthreads();
    seen_ = seen;
  }

  __device__ void reach(int count) {
    __syncthreads();
    if (threadIdx.x == 0) counter_.store(count, cuda::memory_order_release);
  }

 private:
  cuda::atomic_ref<int, cuda::thread_scope_device> counter_;
  int seen_ = 0;
};

/// A place in a triangle whose first line has `side` places, and each further line one fewer.
struct TrianglePlace {
  int line = 0;
  int along;

  __device__ TrianglePlace(int number, int side) : along(number) {
    for (; along >= side - line; ++line) along -= side - line;
  }
};

constexpr Index triangle_number(Index side) { return side * (side + 1) / 2; }

}  // namespace tilesolve::detail::gpu
