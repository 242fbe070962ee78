#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {

struct GpuChoice {
  int gpu;
  /// How many of the host's ranks take it, this one included.
  int sharers;
};

/// A host's `ranks` take the `chosen` GPUs in turn, or else all the `visible` ones. StarPU has room
/// for ids below `id_limit`, and does not check that.
inline GpuChoice choose_gpu(std::vector<int> chosen, int visible, int id_limit, int local_rank,
                            int ranks) {
  if (chosen.empty()) {
    chosen.resize(visible);
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  const auto gpu_of = [&](int rank) { return chosen[rank % chosen.size()]; };
  GpuChoice choice{gpu_of(local_rank), 0};
  const std::string name = "GPU " + std::to_string(choice.gpu);
  if (choice.gpu < 0 || choice.gpu >= visible)
    throw InvalidArgument("there is no " + name + ": " + std::to_string(visible) + " are visible");
  if (choice.gpu >= id_limit) {
    throw DeviceError("StarPU was built for " + std::to_string(id_limit) +
                      " GPUs, and cannot use " + name + "; build it with --enable-maxcudadev=" +
                      std::to_string(visible) + ", or show each rank its own GPU alone");
  }
  for (int rank = 0; rank < ranks; ++rank) choice.sharers += gpu_of(rank) == choice.gpu ? 1 : 0;
  return choice;
}

}  // namespace tilesolve::detail::starpu
