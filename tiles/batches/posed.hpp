#pragma once

#include <cstddef>
#include <span>

#include "tiles/core/batch_call.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/batch.hpp"

namespace tilesolve::detail {

/// A batch that has been checked, and where its arrays are.
struct Posed {
  /// Throws InvalidArgument.
  Posed(const Context& its_context, const Batch& given);

  [[nodiscard]] bool is_empty() const { return call.count == 0 || call.n == 0; }
  [[nodiscard]] bool has_automatic_jitter() const;
  /// Whether the batched kernels are the way to run it and wait, or else a flow for each matrix.
  [[nodiscard]] bool is_direct() const;
  /// Of these stacks as the caller has them, and not as the kernels see them.
  [[nodiscard]] Stack as_given(const Stack& triangles) const {
    return call.is_transposed ? transposed(triangles) : triangles;
  }

  [[nodiscard]] BatchExecutor& executor() const;
  /// The host takes no order from a stream, whose copies may still be filling pinned arrays.
  void await_host_arrays(void* stream) const;
  /// The caller's, if it is not empty, and otherwise the context's.
  [[nodiscard]] std::span<std::byte> workspace(std::span<std::byte> given, std::size_t bytes) const;

  const Context& context;
  const Batch& batch;
  BatchCall call;
  bool on_gpu = false;
  /// In the grid of `nearest`.
  int device = 0;
  /// The context itself for GPU arrays, and for host arrays, one on the CPU.
  Context nearest;
};

/// What a whole batch may take beside its arrays.
std::size_t allowed_workspace_bytes(const BatchCall& call);

/// Throws InvalidArgument unless the workspace is aligned, and has so many bytes.
void require_workspace(std::span<std::byte> workspace, std::size_t bytes);

}  // namespace tilesolve::detail
