#pragma once

#include <memory>
#include <optional>

#include "tilesolve/types.hpp"

namespace tilesolve {

class Context;

namespace detail {
struct MatrixState;
struct Internals;
}  // namespace detail

/// A handle to a tiled matrix, made by a Context. Copies of the handle share the values,
/// and, as with a pointer, a const handle does not make them const.
/// Destroying the last handle waits for the work that is under way.
class TILESOLVE_API Matrix {
 public:
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;
  [[nodiscard]] Index tile_size() const;
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] Context context() const;

  /// The triangle that is stored, if only one is.
  [[nodiscard]] std::optional<Uplo> triangle() const;

  /// Sets the block that starts at (row, col), counted from 0, from a column-major host array, and
  /// waits. Entries outside a stored triangle are ignored.
  /// @param[in] values rows x cols, in the matrix's precision, with columns `ld` entries apart.
  template <Element T>
  void write(Index row, Index col, Index rows, Index cols, const T* values, Index ld) const {
    write_block({row, col, rows, cols, ld, precision_of<T>}, values);
  }

  /// Waits, then copies the block that starts at (row, col) into a column-major host array.
  /// Entries outside a stored triangle are left as they are.
  /// @param[out] values rows x cols, in the matrix's precision, with columns `ld` entries apart.
  template <Element T>
  void read(Index row, Index col, Index rows, Index cols, T* values, Index ld) const {
    read_block({row, col, rows, cols, ld, precision_of<T>}, values);
  }

 private:
  friend struct detail::Internals;

  struct HostBlock {
    Index row, col, rows, cols, ld;
    Precision precision;
  };

  explicit Matrix(std::shared_ptr<detail::MatrixState> state);
  void write_block(const HostBlock& block, const void* values) const;
  void read_block(const HostBlock& block, void* values) const;

  std::shared_ptr<detail::MatrixState> state_;
};

}  // namespace tilesolve
