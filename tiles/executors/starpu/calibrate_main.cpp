// Starts and stops StarPU, which first measures the host and all its GPUs if it has no record of
// them.

#include <starpu.h>

int main() {
  starpu_conf settings{};
  starpu_conf_init(&settings);
  settings.precedence_over_environment_variables = 1;
  settings.ncpus = 1;
  settings.ncuda = 0;
  settings.nopencl = 0;
  if (starpu_init(&settings) != 0) return 1;
  starpu_shutdown();
}
