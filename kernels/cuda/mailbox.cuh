#pragma once

#include <cooperative_groups.h>

#include <cstdint>
#include <cuda/atomic>

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {

using Word = std::uint64_t;

/// Global memory through which the thread blocks of one launch exchange words. Each place holds a
/// sentinel until its one write, so a reader polls the word itself, and needs no flag or fence.
class Mailbox {
 public:
  Mailbox(Stream& stream, int words)
      : places_(
            reinterpret_cast<Word*>(stream.workspace(Stream::Purpose::copy, words * sizeof(Word)))),
        words_(words) {}

  /// All threads of the launch call this first.
  __device__ void clear() const {
    const auto grid = cooperative_groups::this_grid();
    for (auto place = static_cast<int>(grid.thread_rank()); place < words_;
         place += grid.num_threads()) {
      places_[place] = sentinel;
    }
    grid.sync();
  }

  /// A word that equals the sentinel is changed in its last bit. As floats or a double it was a
  /// NaN, and it still is.
  __device__ void post(int place, Word word) const {
    Place(places_[place]).store(word == sentinel ? word - 1 : word, cuda::memory_order_relaxed);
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
      for (const Word word : words) missing |= word == sentinel;
    }
  }

  [[nodiscard]] __device__ Word await(int place) const {
    Word word[1];
    await(place, 0, 1, word);
    return word[0];
  }

 private:
  using Place = cuda::atomic_ref<Word, cuda::thread_scope_device>;
  static constexpr Word sentinel = ~Word{0};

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
void launch_cooperative(void (*kernel)(Parameters...), Stream& stream, int blocks,
                        std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  check(cudaLaunchCooperativeKernel(kernel, blocks, strip_threads, addresses, 0, stream.get()),
        "launching a kernel");
}

}  // namespace tilesolve::detail::gpu
