#include "tiles/executors/starpu/ranks.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <thread>
#include <utility>

#include "tiles/executors/starpu/failure.hpp"
#include "tiles/executors/tuning.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail::starpu {
namespace {

HostShare host_share_in(MPI_Comm job) {
  MPI_Comm host = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(job, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  HostShare found;
  MPI_Comm_rank(host, &found.local_rank);
  MPI_Comm_size(host, &found.ranks);
  cpu_set_t own{};
  cpu_set_t shared{};
  sched_getaffinity(0, sizeof(own), &own);
  check_mpi(MPI_Allreduce(&own, &shared, sizeof(own), MPI_BYTE, MPI_BOR, host));
  MPI_Comm_free(&host);
  found.cores = std::max(1, std::min(CPU_COUNT(&own), CPU_COUNT(&shared) / found.ranks));
  return found;
}

// MPI's own waits spin, and starve the rank that is waited for if that shares the core.
template <class Start>
void finish(Start start) {
  MPI_Request request = MPI_REQUEST_NULL;
  check_mpi(start(&request));
  for (int polls = 0, done = 0; done == 0;
       polls = std::min(polls + 1, tuning::polls_before_sleeping)) {
    if (polls == tuning::polls_before_sleeping) sleep_briefly();
    check_mpi(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  }
}

struct Extremes {
  std::int64_t least;
  std::int64_t negated_greatest;

  explicit Extremes(std::int64_t own) : least(own), negated_greatest(-own) {}
  [[nodiscard]] std::int64_t greatest() const { return -negated_greatest; }
  [[nodiscard]] bool are_equal() const { return least == greatest(); }
};

// What each rank contributes to agree(). One reduction to the minimum gives all the extremes.
struct Status {
  Extremes depth;
  Extremes signature;
  Extremes failed_rank;  // the number of ranks, if it has not failed
};

}  // namespace

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError(std::string("MPI failed: ") + text.data());
}

void sleep_briefly() { std::this_thread::sleep_for(tuning::brief_sleep); }

Ranks::Ranks(MPI_Comm users) {
  check_mpi(MPI_Comm_dup(users, &for_us_));
  check_mpi(MPI_Comm_dup(users, &for_tiles_));
  MPI_Comm_rank(for_us_, &rank_);
  MPI_Comm_size(for_us_, &size_);
  host_share_ = host_share_in(for_us_);
}

Ranks::~Ranks() {
  leave();
  MPI_Comm_free(&for_tiles_);
  MPI_Comm_free(&for_us_);
}

bool Ranks::are_those_of(MPI_Comm users) const {
  int likeness = MPI_UNEQUAL;
  check_mpi(MPI_Comm_compare(users, for_us_, &likeness));
  return likeness == MPI_CONGRUENT;
}

void Ranks::together(const std::function<void()>& work, Signature signature) {
  std::exception_ptr error;
  ++depth_;
  try {
    work();
  } catch (...) {
    error = std::current_exception();
  }
  agree(depth_--, error, signature);
}

void Ranks::broadcast(std::span<std::byte> bytes, int root) const {
  finish([&](MPI_Request* request) {
    return MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, root, for_us_,
                      request);
  });
}

void Ranks::gather_bytes(std::span<const std::byte> mine, void* everyones) const {
  const auto count = static_cast<int>(mine.size());
  finish([&](MPI_Request* request) {
    return MPI_Iallgather(mine.data(), count, MPI_BYTE, everyones, count, MPI_BYTE, for_us_,
                          request);
  });
}

void Ranks::leave() noexcept {
  if (std::exchange(has_left_, true)) return;
  try {
    agree(0, std::make_exception_ptr(DeviceError("it has left the job")), {});
  } catch (...) {
    // That is the error just made, or the same from another rank that is leaving.
  }
}

// A collective that gives all ranks the same error, or none. A rank that has failed alone has left
// nested calls to together() that the others are still in, so its depth is less. The deepest ranks
// throw, and it repeats the collective with them until they have unwound to its depth.
void Ranks::agree(int depth, std::exception_ptr error, Signature signature) const {
  while (true) {
    Status status{Extremes(depth), Extremes(static_cast<std::int64_t>(signature.value >> 1U)),
                  Extremes(error ? rank_ : size_)};
    finish([&](MPI_Request* request) {
      return MPI_Iallreduce(MPI_IN_PLACE, &status, sizeof(status) / sizeof(std::int64_t),
                            MPI_INT64_T, MPI_MIN, for_us_, request);
    });
    if (status.failed_rank.least < size_) {
      error = shared_error(error, static_cast<int>(status.failed_rank.least),
                           status.failed_rank.greatest() < size_);
    } else if (!status.depth.are_equal() || !status.signature.are_equal()) {
      error = std::make_exception_ptr(
          InvalidArgument("the ranks have made different calls, or given different sizes"));
    }
    if (!error) return;
    if (depth == status.depth.greatest()) std::rethrow_exception(error);
  }
}

std::exception_ptr Ranks::shared_error(const std::exception_ptr& own, int from,
                                       bool from_all) const {
  Failure failure = rank_ == from ? Failure::of(own) : Failure{};
  broadcast(std::as_writable_bytes(std::span(&failure, 1)), from);
  const bool names_a_rank = std::string_view(failure.message.data()).starts_with("rank ");
  try {
    failure.raise(from_all || names_a_rank ? "" : "rank " + std::to_string(from) + ": ");
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace tilesolve::detail::starpu
