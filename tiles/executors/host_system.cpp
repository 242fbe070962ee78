#include "tiles/executors/host_system.hpp"

#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

#include "tiles/core/byte_count.hpp"
#include "tiles/executors/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

// The number after `key` in a file of the kernel's, or the first one if there is no key.
std::optional<std::size_t> number_in(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::size_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

// Where one version of control groups keeps a group's limit, and what it uses that cannot be
// dropped.
struct GroupFiles {
  const char* mount;
  const char* limit;
  const char* private_use;
  const char* shared_use;
};
constexpr GroupFiles version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss",
                               "total_shmem"};
constexpr GroupFiles version_2{"/sys/fs/cgroup", "/memory.max", "anon", "shmem"};

// Version 1 writes nearly 2^63 where version 2 writes "max".
constexpr std::size_t no_limit = std::size_t{1} << 62;

std::size_t room_in_group_and_parents(const std::string& root, const GroupFiles& files,
                                      std::string group) {
  std::size_t room = std::numeric_limits<std::size_t>::max();
  for (;; group.resize(group.rfind('/'))) {
    const std::string folder = (root + files.mount).append(group);
    if (const auto limit = number_in(folder + files.limit); limit && *limit < no_limit) {
      const std::size_t used = number_in(folder + "/memory.stat", files.private_use).value_or(0) +
                               number_in(folder + "/memory.stat", files.shared_use).value_or(0);
      room = std::min(room, *limit - std::min(*limit, used));
    }
    if (group.find('/') == std::string::npos) return room;
  }
}

// What `ulimit -v` leaves, beyond what the threads need.
std::size_t address_space_room() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return std::numeric_limits<std::size_t>::max();
  const std::size_t needed = number_in("/proc/self/status", "VmSize:").value_or(0) * 1024 +
                             omp_get_max_threads() * tuning::bytes_per_thread;
  return limit.rlim_cur - std::min<std::size_t>(limit.rlim_cur, needed);
}

}  // namespace

std::size_t control_group_room(const std::string& root) {
  std::size_t room = std::numeric_limits<std::size_t>::max();
  std::ifstream membership(root + "/proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(membership, number, ':') &&
                                               std::getline(membership, controllers, ':') &&
                                               std::getline(membership, group);) {
    if (!controllers.empty() && controllers.find("memory") == std::string::npos) continue;
    room = std::min(
        room, room_in_group_and_parents(root, controllers.empty() ? version_2 : version_1, group));
  }
  return room;
}

std::size_t free_host_bytes(int processes) {
  std::size_t room = control_group_room();
  if (const auto kibibytes = number_in("/proc/meminfo", "MemAvailable:")) {
    room = std::min(room, *kibibytes * 1024);
  }
  room = std::min(room / processes, address_space_room());
  return room - room / tuning::host_margin_divisor;
}

int host_thread_count() { return omp_get_max_threads(); }

void require_room_for_threads() {
  if (address_space_room() > 0) return;
  throw OutOfMemory("the limit on address space (ulimit -v) is too low: each of the " +
                    std::to_string(omp_get_max_threads()) + " threads needs " +
                    describe_bytes(tuning::bytes_per_thread));
}

std::byte* allocate_host(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t page = 4096;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= huge_page ? huge_page : page, bytes) != 0) {
    throw OutOfMemory("the host could not provide " + describe_bytes(bytes));
  }
  if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(memory);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace tilesolve::detail
