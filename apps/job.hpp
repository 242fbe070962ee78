#pragma once

#include "apps/options.hpp"

// Running under mpirun or srun.

namespace tilesolve::app {

/// What a launcher's variables say of this process. They are there before MPI starts.
struct Launch {
  int rank = 0;
  int ranks = 1;
};

Launch launch_in_environment();

/// Throws InvalidArgument, naming the option, if the StarPU back end cannot do what is asked.
void require_starpu_can_run(const Options& options);

}  // namespace tilesolve::app
