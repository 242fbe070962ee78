#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "tiles/core/call.hpp"

namespace tilesolve::detail {

/// Of a square matrix; any other may have as many tiles in all. The number of tasks grows with the
/// cube of this, and past it they would take hours to submit.
inline constexpr Index max_tiles_a_side = 512;
inline constexpr Index max_tiles = max_tiles_a_side * max_tiles_a_side;

constexpr Index ceil_div(Index a, Index b) { return a / b + (a % b == 0 ? 0 : 1); }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

/// For arrays of ours. BLAS's fast kernels want aligned columns.
constexpr Index leading_dimension(Index rows) {
  return rows <= 64 ? std::max<Index>(rows, 1) : round_up(rows, 16);
}

/// Indices, usually of tiles, from `begin` up to, but without, `end`.
struct Range {
  Index begin = 0;
  Index end = 0;

  constexpr Range() = default;
  constexpr Range(Index first, Index past_last) : begin(first), end(past_last) {}
  constexpr Range(Index only) : begin(only), end(only + 1) {}  // NOLINT(*-explicit-*): a(k, k)

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool overlaps(Range other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }

  /// `inner`, which counts from this range's beginning, cut to fit.
  [[nodiscard]] constexpr Range slice(Range inner) const {
    const Index first = std::clamp<Index>(inner.begin, 0, size());
    return {begin + first, begin + std::clamp(inner.end, first, size())};
  }

  /// The same, where `inner` counts backwards from this range's end.
  [[nodiscard]] constexpr Range slice_from_end(Range inner) const {
    const Range forwards = slice(inner);
    return {begin + end - forwards.end, begin + end - forwards.begin};
  }
};

inline constexpr Range all{0, std::numeric_limits<Index>::max()};
constexpr Range before(Index k) { return {0, k}; }
constexpr Range from(Index k) { return {k, all.end}; }
constexpr Range after(Index k) { return {k + 1, all.end}; }

/// How a matrix is cut into square tiles. The last tile row and column may be ragged. A matrix of
/// bytes has a record in each column, which is never cut, so it has one row of tall tiles.
struct Layout {
  Index rows = 0;
  Index cols = 0;
  Index tile_size = 1;
  ElementType type = ElementType::Double;
  Part stored = Part::Full;

  [[nodiscard]] Index tile_rows() const { return ceil_div(rows, tile_height()); }
  [[nodiscard]] Index tile_cols() const { return ceil_div(cols, tile_size); }
  [[nodiscard]] Index height(Range tiles) const { return extent(tiles, tile_height(), rows); }
  [[nodiscard]] Index width(Range tiles) const { return extent(tiles, tile_size, cols); }

  /// What a rectangle of tiles takes as an array of its own.
  [[nodiscard]] std::size_t bytes(Range tile_rows, Range tile_cols) const {
    const Index elements = leading_dimension(height(tile_rows)) * width(tile_cols);
    return static_cast<std::size_t>(elements) * element_bytes(type);
  }

  /// Of the largest tile.
  [[nodiscard]] std::size_t tile_bytes() const { return bytes(0, 0); }

  auto operator<=>(const Layout&) const = default;  // NOLINT(modernize-use-nullptr): no pointer

 private:
  [[nodiscard]] Index tile_height() const { return type == ElementType::Byte ? rows : tile_size; }
  static Index extent(Range tiles, Index size, Index total) {
    return std::min(tiles.end * size, total) - std::min(tiles.begin * size, total);
  }
};

/// Where one tile lies.
struct Address {
  std::byte* data = nullptr;
  Index ld = 1;
  Space space = 0;
};

/// A layout, and the home of each tile: where its values are between calls.
struct TiledMatrix : Layout {
  /// Each slab, a run of this many tile columns, is one column-major array. 0 if tiles lie apart.
  Index slab_width = 0;
  /// The memory is the user's, so entries outside a routine's triangle must not be touched.
  bool borrowed = false;
  std::vector<Address> homes{};
  /// If set, the tiles are never replicated: tasks that use them run on this device.
  std::optional<int> fixed_device{};
  /// How many of the context's devices, from the first on, it is meant for.
  int devices = 1;
  /// On a cluster: its values are used only in the step that makes them, so its tiles lie wherever
  /// they are made, and never go home.
  bool is_transient = false;

  [[nodiscard]] std::size_t tile_number(Index i, Index j) const {
    return static_cast<std::size_t>(i + j * tile_rows());
  }

  [[nodiscard]] const Address& home(Index i, Index j) const { return homes[tile_number(i, j)]; }

  /// Whether the homes are in host memory. A matrix's homes are all there, or all on devices.
  [[nodiscard]] bool on_host() const { return !homes.empty() && !is_device(homes[0].space); }

  /// The given tiles, when the first of them is at `corner`.
  [[nodiscard]] View view(Range tile_rows, Range tile_cols, const Address& corner) const {
    return {.data = corner.data,
            .ld = corner.ld,
            .rows = height(tile_rows),
            .cols = width(tile_cols),
            .first_row = tile_rows.begin * tile_size,
            .first_col = tile_cols.begin * tile_size,
            .type = type,
            .space = corner.space};
  }
};

}  // namespace tilesolve::detail
