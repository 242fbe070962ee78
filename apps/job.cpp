#include "apps/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tiles/io/text.hpp"

namespace tilesolve::app {

// Slurm's SLURM_NTASKS would not do: a batch script has it too, with no srun.
Launch launch_in_environment() {
  for (const auto& names :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        std::pair{"PMI_RANK", "PMI_SIZE"}, std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const char* rank = std::getenv(names.first);    // NOLINT(concurrency-mt-unsafe): no threads yet
    const char* ranks = std::getenv(names.second);  // NOLINT(concurrency-mt-unsafe)
    if (rank != nullptr && ranks != nullptr) return {std::atoi(rank), std::atoi(ranks)};
  }
  return {};
}

void require_starpu_can_run(const Options& options) {
  const auto refuse_if = [](bool asked, const char* name, const char* advice) {
    if (asked) throw InvalidArgument(fmt::format("the StarPU back end has no {}{}", name, advice));
  };
  refuse_if(options.graph_file.has_value(), "--dag", "");
  refuse_if(options.timeline_file.has_value(), "--trace", "");
  refuse_if(options.context.device_memory.has_value(), "--device-memory",
            "; STARPU_LIMIT_CUDA_MEM sets it, in MiB");

  const auto ends_with = [](const std::filesystem::path& path, const char* ending) {
    return io::lower_case(path.filename().string()).ends_with(ending);
  };
  if (options.input && !ends_with(*options.input, ".npy") &&
      !ends_with(*options.input, ".grm.bin")) {
    throw InvalidArgument(
        fmt::format("{}: the StarPU back end reads the matrix only from .npy and .grm.bin files, "
                    "since every rank would have to hold all of a text",
                    options.input->string()));
  }
  if (options.output && !ends_with(*options.output, ".npy")) {
    throw InvalidArgument(
        fmt::format("{}: the StarPU back end writes only .npy files", options.output->string()));
  }
}

}  // namespace tilesolve::app
