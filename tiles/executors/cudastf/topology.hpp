#pragma once

#include <set>
#include <utility>
#include <vector>

#include "kernels/cuda/status.hpp"
#include "tiles/core/gpu_options.hpp"
#include "tiles/executors/thresholds.hpp"

namespace tilesolve::detail::gpu {

/// How some GPUs are joined to each other.
class Topology {
 public:
  Topology(const std::vector<int>& gpus, CopyRoute route) : route_(route) {
    for (const int from : gpus) {
      for (const int to : gpus) {
        if (from == to || pair_has(cudaDevP2PAttrAccessSupported, from, to))
          peers_.emplace(from, to);
        // CUDA names no kind of link, but PCIe lacks these atomics.
        const bool is_fast = from == to || pair_has(cudaDevP2PAttrNativeAtomicSupported, from, to);
        if (!is_fast || !are_peers(from, to)) links_ = Links::Slow;
      }
    }
  }

  [[nodiscard]] bool are_peers(int from, int to) const {
    return route_ == CopyRoute::Auto ? peers_.contains({from, to}) : route_ == CopyRoute::Peer;
  }
  /// The slowest between any two.
  [[nodiscard]] Links links() const { return links_; }

 private:
  static bool pair_has(cudaDeviceP2PAttr attribute, int from, int to) {
    int value = 0;
    check(cudaDeviceGetP2PAttribute(&value, attribute, from, to), "reading the GPUs' links");
    return value != 0;
  }

  CopyRoute route_;
  std::set<std::pair<int, int>> peers_;
  Links links_ = Links::Fast;
};

}  // namespace tilesolve::detail::gpu
