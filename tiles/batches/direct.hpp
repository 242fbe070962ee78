#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tiles/batches/posed.hpp"

namespace tilesolve::detail {

/// Runs a call by the batched kernels, with no graph, in pieces that bound its workspace.
class Direct {
 public:
  Direct(const Posed& posed, const BatchCall& call);

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  void enqueue(void* stream, std::int32_t* info, std::span<std::byte> workspace) const;
  /// On the context's stream. It waits, and adds to the outcome, where these matrices begin at
  /// `offset`.
  void run(std::span<std::byte> workspace, BatchOutcome& outcome, Index offset = 0) const;

 private:
  /// By matrix of the piece, of those that have any.
  using Findings = std::vector<std::pair<Index, Finding>>;

  [[nodiscard]] Findings run_piece(BatchCall piece, const Launch& launch) const;
  void run_with_automatic_jitter(BatchCall piece, const Launch& launch, BatchOutcome& outcome,
                                 Index offset) const;

  const Posed& posed_;
  BatchCall call_;
  BatchExecutor& executor_;
  Index piece_size_;
  std::size_t workspace_bytes_;
};

}  // namespace tilesolve::detail
