#pragma once

#include <cstddef>

#include "tilesolve/types.hpp"

// Placement's tuning constants.

namespace tilesolve::detail::tuning {

// Storage.

/// A triangle in this many slabs takes at most an eighth more than its entries do.
inline constexpr Index slabs_per_triangle = 8;
/// cuBLAS loses a fifth of its speed on columns that are not aligned to this many bytes.
inline constexpr Index column_alignment = 16;
/// From this size on, that loss outweighs copying a user's misaligned array.
inline constexpr Index least_side_to_realign = 4096;
/// Up to this tile size, a device keeps room for the square tiles that a thin matrix is likely to
/// meet. A larger size more likely just means "one tile".
inline constexpr Index largest_assumed_tile = 4096;

/// The libraries' workspaces count against a budget too, unless it is so small that they would
/// swamp it: half of what exceeds the threshold is kept for them, up to their size.
inline constexpr std::size_t workspace_threshold = std::size_t{1} << 30;
inline constexpr std::size_t workspace_bytes = std::size_t{1} << 30;

// Order.

/// On a grid, urgent tasks are submitted this many steps early, to keep the next step supplied.
inline constexpr Index look_ahead = 1;
/// A window of this many steps divides the traffic with the host by as much.
inline constexpr Index longest_window = 8;
/// A window also takes at most one part in this many of its stage, rounded up, since only the first
/// overlaps the matrix's upload, and the last its download.
inline constexpr Index window_divisor = 4;
/// A window's tiles may take this share of the slots. The rest are for the tiles that they update.
constexpr Index slots_for_window(Index slots) { return slots * 3 / 4; }
/// Residues shorten the window, so a streamed matrix takes them only if they leave slots for the
/// tiles that this many steps read.
inline constexpr std::size_t steps_of_slots_beside_records = 2;
/// Tasks are ordered this many at a time, which bounds the plan's own memory. No replica outlives
/// its chunk.
inline constexpr std::size_t tasks_per_chunk = 400'000;

// Copies.

/// While there is room for new slots, a free one is not reused for this many tasks, so a fetch can
/// run that far ahead.
inline constexpr Index fetch_distance = 16;
/// Eviction keeps one slot in this many free, up to a limit, so that a write-back and the fetch
/// that follows it into the same slot both overlap with work.
inline constexpr std::size_t slots_per_spare = 8;
inline constexpr std::size_t most_spare_slots = 16;
/// Pageable memory passes through a ring of pinned buffers, so that the host fills one while the
/// bus carries another.
inline constexpr std::size_t staging_buffers = 4;
inline constexpr std::size_t staging_bytes = std::size_t{32} << 20;

/// Pinning memory is slow, so reports are allocated this many at a time.
inline constexpr std::size_t reports_per_page = 2048;

}  // namespace tilesolve::detail::tuning
