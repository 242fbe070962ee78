#pragma once

#include "tilesolve/matrix.hpp"
#include "tilesolve/types.hpp"

namespace tilesolve {

/// A matrix that can be produced again and again, so that checks need no copy of it.
class TILESOLVE_API GeneralSource {
 public:
  virtual ~GeneralSource() = default;

  /// Gives K whole columns of the M x N matrix.
  /// @param first The first of them, counted from 0.
  /// @param[out] columns M x K, with every entry stored.
  virtual void load_columns(Index first, const Matrix& columns) const = 0;
};

/// One that is Hermitian.
class TILESOLVE_API Source : public GeneralSource {
 public:
  /// Gives one triangle of the matrix.
  /// @param[out] a N x N. The triangle `uplo` is overwritten, and the other is left alone.
  virtual void load(Uplo uplo, const Matrix& a) const = 0;
};

/// A built-in matrix of any size, generated on the devices that hold its tiles. Its entries do
/// not depend on the tile size or the grid.
class TILESOLVE_API TestMatrix final : public Source {
 public:
  enum class Kind {
    Hilbert,  ///< 1 / (i + j - 1), plus 2N on the diagonal
    Random,   ///< seeded and uniform in [-0.5, 0.5), plus N on the diagonal
    Kernel,   ///< a Gaussian kernel of width 0.2 on seeded points in the unit square
    Min,      ///< min(i, j), whose inverse is tridiagonal
  };

  /// `jitter` is added to the diagonal.
  explicit TestMatrix(Kind kind, double jitter = 0);

  void load(Uplo uplo, const Matrix& a) const override;
  void load_columns(Index first, const Matrix& columns) const override;

 private:
  Kind kind_;
  double jitter_;
};

/// Likewise, of any shape and with no symmetry: seeded, and uniform in [-0.5, 0.5).
class TILESOLVE_API RandomMatrix final : public GeneralSource {
 public:
  void load_columns(Index first, const Matrix& columns) const override;
};

}  // namespace tilesolve
