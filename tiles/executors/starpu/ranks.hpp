#pragma once

#include <mpi.h>

#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "tiles/executors/starpu/module.hpp"

namespace tilesolve::detail::starpu {

/// Throws DeviceError unless the MPI call has succeeded.
void check_mpi(int status);

/// Leaves the core to other threads for a moment.
void sleep_briefly();

/// How a rank shares its host with others of the job.
struct HostShare {
  int local_rank = 0;  ///< among the host's ranks
  int ranks = 1;
  int cores = 1;  ///< its share of those that they may run on
};

/// What the ranks tell each other, besides the tiles.
class Ranks {
 public:
  explicit Ranks(MPI_Comm users);
  /// Waits until every rank leaves. Until then, the others' calls throw.
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const HostShare& host_share() const { return host_share_; }
  /// A communicator of the same ranks, for StarPU alone.
  [[nodiscard]] MPI_Comm for_tiles() const { return for_tiles_; }
  [[nodiscard]] bool are_those_of(MPI_Comm users) const;

  /// As the members of Cluster with these names say.
  void together(const std::function<void()>& work, Signature signature = {});
  void broadcast(std::span<std::byte> bytes, int root) const;

  /// Every rank's values, one rank after another. Like broadcast(), it follows together().
  template <class T>
  void gather(std::span<const T> mine, std::vector<T>& everyones) const {
    gather_bytes(std::as_bytes(mine), everyones.data());
  }

  /// The destructor's wait, for those who must stop StarPU after it.
  void leave() noexcept;

 private:
  void gather_bytes(std::span<const std::byte> mine, void* everyones) const;
  void agree(int depth, std::exception_ptr error, Signature signature) const;
  [[nodiscard]] std::exception_ptr shared_error(const std::exception_ptr& own, int from,
                                                bool from_all) const;

  MPI_Comm for_us_ = MPI_COMM_NULL;
  MPI_Comm for_tiles_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  HostShare host_share_;
  int depth_ = 0;  // of calls to together() within each other
  bool has_left_ = false;
};

}  // namespace tilesolve::detail::starpu
