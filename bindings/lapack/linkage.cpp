#include "bindings/lapack/linkage.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tiles/executors/build_id.hpp"

// The reference makes the linker export a xerbla_ that the program defines.
extern "C" [[gnu::weak]] TILESOLVE_API void xerbla_(const char* name, const int* position,
                                                    std::size_t name_length);

namespace tilesolve::lapack {
namespace {

// Nothing here allocates or has a destructor: calls also come when memory is short, and at exit.
using Path = std::array<char, PATH_MAX>;

Dl_info object_at(const void* address) {
  Dl_info object{};
  dladdr(address, &object);
  return object;
}

Dl_info this_library() { return object_at(reinterpret_cast<void*>(&find_worker)); }

Path beside_this_library(const char* file) {
  Path folder{};
  Path path{};
  if (realpath(this_library().dli_fname, folder.data()) == nullptr) return path;
  *std::strrchr(folder.data(), '/') = '\0';
  if (std::snprintf(path.data(), path.size(), "%s/%s", folder.data(), file) >= PATH_MAX) return {};
  return path;
}

// Both are taken at load, before the program can fork or change its directory.
const pid_t first_process = getpid();
const Path worker_path = beside_this_library(TILESOLVE_WORKER_FILE);

// Julia's relay would send the call back to us.
bool is_elsewhere(const void* routine) {
  if (routine == nullptr) return false;
  const Dl_info object = object_at(routine);
  return object.dli_fbase != this_library().dli_fbase &&
         std::strstr(object.dli_fname, "libblastrampoline") == nullptr;
}

// Another's definition, in a library or in what it needs. If there is one, the library stays open.
void* definition_in(const char* library, int flags, const char* symbol) {
  void* handle = *library != '\0' ? dlopen(library, RTLD_LAZY | flags) : nullptr;
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  if (is_elsewhere(found)) return found;
  dlclose(handle);
  return nullptr;
}

// One at a time, since dlopen must not be called while the list is locked.
bool name_loaded_library(int index, Path& name) {
  struct Search {
    int to_skip;
    Path& name;
  } search{index, name};
  const auto visit = [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
    auto& state = *static_cast<Search*>(data);
    if (state.to_skip-- > 0) return 0;
    std::snprintf(state.name.data(), state.name.size(), "%s", library->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(visit, &search) != 0;
}

// With OMP_PROC_BIND, the worker's OpenMP would bind the program's thread to one core as it loads.
void* open_worker() {
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  void* module = dlopen(worker_path.data(), RTLD_NOW | RTLD_LOCAL);
  sched_setaffinity(0, sizeof(cores), &cores);
  return module;
}

void* next_definition(const char* symbol) {
  if (void* found = dlsym(RTLD_NEXT, symbol); is_elsewhere(found)) {
    // Keeps it loaded, should the program close it.
    dlopen(object_at(found).dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return found;
  }
  // R and Python load their LAPACK privately.
  Path library{};
  for (int index = 0; name_loaded_library(index, library); ++index) {
    if (void* found = definition_in(library.data(), RTLD_NOLOAD, symbol)) return found;
  }
  // With --as-needed, the linker drops a LAPACK whose every routine in use is one of ours.
  if (void* found = definition_in("liblapack.so.3", RTLD_LOCAL, symbol)) return found;
  return open_worker() != nullptr ? definition_in(worker_path.data(), RTLD_NOLOAD, symbol)
                                  : nullptr;
}

void* load_worker() {
  void* module = open_worker();
  if (module != nullptr && std::strcmp(detail::build_of(module), build_of_tilesolve) != 0) {
    std::fprintf(stderr,
                 "tilesolve: calls go to the system's LAPACK: %s is of build %s, and the library "
                 "is of build %s\n",
                 worker_path.data(), detail::build_of(module), build_of_tilesolve);
    return nullptr;
  }
  void* entry = module != nullptr ? dlsym(module, "tilesolve_lapack_work") : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): per thread in glibc
    std::fprintf(stderr, "tilesolve: calls go to the system's LAPACK: %s\n", dlerror());
  }
  return entry;
}

}  // namespace

void* system_routine(const Request& request) {
  using Routines = std::array<std::atomic<void*>, routine_names.size()>;
  static std::array<std::array<Routines, 4>, symbol_patterns.size()> known{};
  const auto abi = static_cast<int>(request.abi);
  auto& routine =
      known[abi][static_cast<int>(request.precision)][static_cast<int>(request.routine)];
  if (routine == nullptr) {
    std::array<char, 24> symbol{};
    std::snprintf(symbol.data(), symbol.size(), symbol_patterns[abi], name_of(request).data());
    routine = next_definition(symbol.data());
  }
  return routine;
}

void report_bad_argument(const Request& request, int position) {
  constexpr std::size_t length = 6;
  auto name = name_of(request);
  std::ranges::transform(name, name.begin(), upper_case);
  std::replace(name.begin(), name.begin() + length, '\0', ' ');

  auto* handler = &xerbla_;
  if (handler == nullptr) handler = reinterpret_cast<decltype(handler)>(next_definition("xerbla_"));
  if (handler != nullptr) return handler(name.data(), &position, length);
  std::fprintf(stderr, "tilesolve: argument %d of %s is not valid\n", position, name.data());
}

decltype(&tilesolve_lapack_work) find_worker() {
  if (getpid() != first_process) return nullptr;
  static void* const entry = load_worker();
  return reinterpret_cast<decltype(&tilesolve_lapack_work)>(entry);
}

}  // namespace tilesolve::lapack
