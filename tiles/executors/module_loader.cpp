#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "tiles/executors/build_id.hpp"
#include "tiles/executors/cuda_libraries.hpp"
#include "tiles/executors/cudastf/module.hpp"
#include "tiles/executors/module_entry.hpp"
#include "tiles/executors/starpu/module.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

std::filesystem::path find_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&load_cuda_module), &self);
  std::error_code ignored;
  return std::filesystem::absolute(self.dli_fname, ignored);
}

// Taken at load, since the loader's path may be relative and the program may change directory.
// Never destroyed, so that a context can also be made at exit.
const auto* const library_file = new std::filesystem::path(find_library());

// Beside the shared library or the file that it links to, or in ../lib for a program that has the
// library linked in.
std::filesystem::path module_path(const std::string& file) {
  std::error_code ignored;
  const auto library = library_file != nullptr ? *library_file : find_library();
  const auto target = std::filesystem::weakly_canonical(library, ignored);
  const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const auto& folder : {library.parent_path(), target.parent_path(), program / "../lib"}) {
    auto path = folder / file;
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return {};
}

// What the module in lib`name`.so offers. The other arguments are for messages: `remedy` if there
// is no module, and `explain` if it does not load.
const void* load_module(const std::string& name, const std::string& kind, const char* remedy,
                        std::string (*explain)(const std::string& reason)) {
  const std::filesystem::path path = module_path("lib" + name + ".so");
  if (path.empty()) throw DeviceError("this build has no " + kind + " module" + remedy);
  // Never closed: CUDA's runtime and MPI leave exit handlers that live in the module.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): per thread in glibc
  if (module == nullptr) throw DeviceError(explain(dlerror()));
  if (const std::string theirs = build_of(module); theirs != build_of_tilesolve) {
    throw DeviceError(
        fmt::format("the {} module {} is of build {}, and the library is of build {}; install both "
                    "from one build",
                    kind, path.string(), theirs, build_of_tilesolve));
  }
  void* entry = dlsym(module, "tilesolve_module");
  if (entry == nullptr) throw DeviceError("the " + kind + " module is not tilesolve's");
  return reinterpret_cast<decltype(&tilesolve_module)>(entry)();
}

}  // namespace

const CudaModule& load_cuda_module() {
  prepare_for_cuda_module();
  return *static_cast<const CudaModule*>(load_module(
      "tilesolve_cuda", "GPU", "; install the wheel, or build it all with nvcc on the PATH",
      explain_unloadable_cuda_module));
}

const StarpuModule& load_starpu_module() {
  return *static_cast<const StarpuModule*>(load_module(
      "tilesolve_starpu", "StarPU", "; install StarPU-MPI and MPI, and build tilesolve again",
      [](const std::string& reason) { return "the StarPU module does not load: " + reason; }));
}

}  // namespace tilesolve::detail
