#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tiles/executors/trace/simulator.hpp"

namespace tilesolve::bench {

/// Times the inversion's kernels in double precision on GPU 0, and prints them as CSV.
void measure_kernels();

/// That CSV, as the simulator's cost model.
class KernelTimes {
 public:
  explicit KernelTimes(const std::filesystem::path& path);

  [[nodiscard]] detail::KernelCost cost_of(const detail::Call& call, Index tile_size) const;
  [[nodiscard]] std::vector<Index> tile_sizes() const;

 private:
  struct Sample {
    double work;  ///< flops, or else the bytes that it reads
    double seconds_alone;
    double seconds_among_others;
  };

  /// A call on one tile, and then one on many, if the kernel has such calls.
  std::map<std::pair<std::string, Index>, std::vector<Sample>> samples_;
};

}  // namespace tilesolve::bench
