#include "apps/preload.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "tilesolve/errors.hpp"
#include "tilesolve/types.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads the environment

namespace tilesolve::app {
namespace {

constexpr const char* usage = R"(Usage: tilesolve run [--] PROGRAM [ARGUMENT...]

Runs an unchanged program with the LAPACK layer, which takes its large calls to the GPU.

Environment:
  TILESOLVE_VERBOSE  1 lists each call that is served
  TILESOLVE_MIN_N    The least order that is served (default 2048)

Examples:
  tilesolve run -- python model.py
  tilesolve run -- Rscript model.R
)";

// With OMP_PROC_BIND, OpenMP binds this thread to one core as it loads, and the other program would
// inherit that. So the cores are noted before any library starts.
cpu_set_t cores;
void note_cores() { sched_getaffinity(0, sizeof(cores), &cores); }
[[gnu::used, gnu::section(".preinit_array")]] void (*before_libraries)() = note_cores;

std::filesystem::path layer_file() {
  Dl_info library{};
  dladdr(version(), &library);  // the text lies in libtilesolve
  auto layer =
      std::filesystem::canonical(library.dli_fname).replace_filename("libtilesolve_lapack.so");
  if (!std::filesystem::exists(layer))
    throw DeviceError(fmt::format("the LAPACK layer {} is missing", layer.string()));
  return layer;
}

void append_to(const char* variable, const std::string& entry) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? old + (':' + entry) : entry).c_str(), 1);
}

}  // namespace

void run_with_lapack_layer(const char* const* words) {
  const std::string_view first = *words != nullptr ? *words : "";
  if (first == "--help" || first == "-h") return fmt::print("{}", usage);
  if (first == "--") ++words;
  if (*words == nullptr || (first != "--" && first.starts_with('-')))
    throw InvalidArgument("run needs a program, as in: tilesolve run -- python model.py");

  const std::filesystem::path layer = layer_file();
  if (layer.native().find(':') != std::string::npos)
    throw DeviceError(fmt::format("{} cannot be preloaded: its path has a colon", layer.string()));
  const bool has_space = layer.native().find(' ') != std::string::npos;  // LD_PRELOAD splits there
  if (has_space) append_to("LD_LIBRARY_PATH", layer.parent_path());
  append_to("LD_PRELOAD", has_space ? layer.filename() : layer);

  std::vector<const char*> command{*words};
  while (command.back() != nullptr) command.push_back(words[command.size()]);
  const std::string forwarding = "--load=" + (layer.parent_path() / "tilesolve_lapack.jl").string();
  if (std::filesystem::path(*words).filename() == "julia") {
    const bool names_version =
        command[1] != nullptr && command[1][0] == '+';  // juliaup's goes first
    command.insert(command.begin() + (names_version ? 2 : 1), forwarding.c_str());
  }

  sched_setaffinity(0, sizeof(cores), &cores);
  execvp(*words, const_cast<char* const*>(command.data()));
  throw InvalidArgument(
      fmt::format("cannot run \"{}\": {}", *words, std::generic_category().message(errno)));
}

}  // namespace tilesolve::app

// NOLINTEND(concurrency-mt-unsafe)
