#pragma once

#include <cooperative_groups.h>

#include <cstdint>
#include <cuda/atomic>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {

using Word = std::uint64_t;

/// Where the thread blocks of one launch post words for each other. Each place is written once, and
/// is blank until then, so a word is its own flag: an exchange takes one trip, and no fence.
class Board {
 public:
  Board(Stream& stream, int words)
      : places_(
            reinterpret_cast<Word*>(stream.workspace(Stream::Purpose::copy, words * sizeof(Word)))),
        words_(words) {}

  /// All threads of the launch call this first.
  __device__ void clear() const {
    const auto grid = cooperative_groups::this_grid();
    for (auto place = static_cast<int>(grid.thread_rank()); place < words_;
         place += grid.num_threads()) {
      places_[place] = blank;
    }
    grid.sync();
  }

  /// A blank is a NaN in either precision, and stays one.
  __device__ void post(int place, Word word) const {
    Place(places_[place]).store(word == blank ? word - 1 : word, cuda::memory_order_relaxed);
  }

  /// Waits for the first `count` of the words that lie `stride` apart, with all their loads under
  /// way at once.
  template <int Most>
  __device__ void await(int place, int stride, int count, Word (&words)[Most]) const {
    for (bool missing = true; missing;) {
      missing = false;
#pragma unroll
      for (int i = 0; i < Most; ++i) {
        words[i] =
            i < count ? Place(places_[place + i * stride]).load(cuda::memory_order_relaxed) : 0;
      }
#pragma unroll
      for (const Word word : words) missing |= word == blank;
    }
  }

  [[nodiscard]] __device__ Word await(int place) const {
    Word word[1];
    await(place, 0, 1, word);
    return word[0];
  }

 private:
  using Place = cuda::atomic_ref<Word, cuda::thread_scope_device>;
  static constexpr Word blank = ~Word{0};

  Word* places_;
  int words_;
};

inline constexpr int warp_size = 32;
inline constexpr int strip_warps = strip_threads / warp_size;
inline constexpr unsigned whole_warp = ~0U;

/// A thread for each row of the strip, from its diagonal down.
inline int blocks_for_strip(const View& panel, Strip strip) {
  return static_cast<int>(ceil_div(panel.rows - strip.begin, strip_threads));
}

/// For blocks that wait for each other: CUDA starts all of them together.
template <class... Parameters>
void launch_together(void (*kernel)(Parameters...), Stream& stream, int blocks,
                     std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  check(cudaLaunchCooperativeKernel(kernel, blocks, strip_threads, addresses, 0, stream.get()),
        "launching a kernel");
}

}  // namespace tilesolve::detail::gpu
