#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include "tiles/placement/memory.hpp"
#include "tiles/placement/submitter.hpp"
#include "tiles/placement/tuning.hpp"

namespace tilesolve::detail {

/// Moves a tile, or a piece of one, from one space to another.
struct Copy {
  struct End {
    View view;
    Token token;
  };

  End from;
  End to;
  /// Entries outside this part of a user's array are not written, nor read on the host.
  Part part = Part::Full;
  /// Between devices: whether it is the sender's write-back, rather than the receiver's fetch.
  bool write_back = false;
  bool urgent = false;
  const char* stage = "";
  Index tile_row = 0;
  Index tile_col = 0;
};

/// Turns copies into jobs. Those of pageable memory, and those between devices that are not peers,
/// pass through pinned buffers, a piece at a time, so that both halves overlap the devices' work.
class Copier {
 public:
  Copier(const Executor& executor, Submitter& submitter, Memory& memory)
      : executor_(executor), submitter_(submitter), memory_(memory) {}

  void copy(const Copy& copy);

  [[nodiscard]] std::size_t bytes_between_devices() const { return bytes_between_devices_; }
  [[nodiscard]] std::size_t bytes_with_host() const { return bytes_with_host_; }

 private:
  struct Ring {
    std::array<Memory::Allocation, tuning::staging_buffers> buffers{};
    std::size_t next = 0;
  };

  void copy_staged(const Copy& copy);
  void copy_directly(const Copy& copy, int device);
  std::byte* staging_buffer(int device, bool inward, std::size_t bytes);

  const Executor& executor_;
  Submitter& submitter_;
  Memory& memory_;
  std::map<std::pair<int, bool>, Ring> rings_;  // by device and direction
  std::size_t bytes_between_devices_ = 0;
  std::size_t bytes_with_host_ = 0;
};

}  // namespace tilesolve::detail
