#include "tiles/executors/starpu/calibration.hpp"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <string>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {

void calibrate_apart() {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(&calibrate_apart), &module);
  std::string program =
      std::filesystem::path(module.dli_fname).replace_filename("tilesolve_starpu_calibrate");
  const std::array<char*, 2> arguments{program.data(), nullptr};
  pid_t child = 0;
  if (const int error =
          posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ))
    throw DeviceError("cannot start " + program + ": " + std::generic_category().message(error));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0)
    throw DeviceError("StarPU could not measure this host: " + program + " has failed");
}

}  // namespace tilesolve::detail::starpu
