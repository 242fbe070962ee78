#pragma once

#include "tilesolve/source.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve {

namespace detail {
struct SolverInternals;
}

/// What a call may add to the diagonal, to make a nearly singular matrix positive definite.
class TILESOLVE_API Jitter {
 public:
  /// Nothing.
  Jitter() = default;

  /// That finite amount, in the units of the matrix.
  static Jitter fixed(double amount);

  /// Nothing, if that works. Otherwise the least of 1e-10, 1e-9, ... 1e-2 times the mean diagonal
  /// entry that does; in single precision, from 1e-6. Each try starts from a backup of the
  /// triangle in host memory, and if all fail, the triangle is put back. A try also fails if it
  /// leaves the matrix singular to within rounding.
  static Jitter automatic();

  /// The same with no backup: each retry loads `original`, which must outlive the call.
  static Jitter automatic(const Source& original);

 private:
  friend struct detail::SolverInternals;

  double amount_ = 0;
  bool automatic_ = false;
  const Source* original_ = nullptr;
};

}  // namespace tilesolve
