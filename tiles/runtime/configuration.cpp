#include <fmt/format.h>

#include "tiles/executors/inventory.hpp"
#include "tiles/executors/starpu/module.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve {
namespace {

template <class Describe>
std::string line_for(const char* backend, Describe describe) {
  try {
    return fmt::format("Back end {}\n", describe());
  } catch (const Error& error) {
    return fmt::format("Back end {} is missing: {}\n", backend, error.what());
  }
}

std::string try_out(Backend backend) {
  const std::string description = Context({.backend = backend}).description();
  return description.substr(0, description.rfind(" ("));  // which says why it was chosen
}

}  // namespace

std::string configuration() {
  std::string text = fmt::format("tilesolve {}\n", version());
  text += line_for("cpu", [] { return try_out(Backend::Cpu); });
  text += line_for("cuda", [] { return try_out(Backend::Cuda); });
  text += line_for("starpu", [] {  // a context would start MPI
    detail::load_starpu_module();
    return "starpu, for jobs of MPI";
  });
  return text + detail::inventory();  // last, since the back ends load libraries
}

}  // namespace tilesolve
