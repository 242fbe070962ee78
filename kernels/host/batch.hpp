#pragma once

#include <cstddef>
#include <vector>

#include "tiles/core/batch_call.hpp"

namespace tilesolve::detail::host {

/// For one thread.
std::size_t batch_scratch_bytes(const BatchCall& call);

/// The matrices from `begin` up to `end`, one after another.
void run_batch(const BatchCall& call, Index begin, Index end, std::byte* scratch) noexcept;

/// The routine Check, in parts: on one strip of the first matrix's columns, given its scales.
inline constexpr Index checked_strip_width = 128;
std::vector<double> scales_of(const BatchCall& call, Index matrix);
Failure check_strip(const BatchCall& call, const double* scales, Index strip) noexcept;

/// As BatchExecutor::gather_diagonals.
void gather_diagonals(const BatchCall& call, double* diagonals);

}  // namespace tilesolve::detail::host
