#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

#include "tiles/core/scalar.hpp"

// What the products by residues take, on the host and on a GPU alike. docs/residues.md has the
// method.

namespace tilesolve::detail::residues {

inline constexpr int least_moduli = 4;

/// Sums of so many products of bytes fit in 32 bits, and those of a row's squares in 64.
inline constexpr Index most_depth = 65536;
/// With so few, a kernel can count its tiles in an int.
inline constexpr Index most_rows = Index{1} << 22;

/// Planes are padded to a multiple of this, and records should be aligned to it: a cache line.
inline constexpr Index line_bytes = 128;

/// The fewest that give a row's norm more bits than an entry has. Complex data has smaller moduli.
constexpr int default_moduli(Precision precision) {
  if (is_single(precision)) return 7;
  return is_complex(precision) ? 15 : 14;
}

constexpr int most_moduli(Precision precision) { return is_single(precision) ? 14 : 20; }

/// The header of a record: its row was multiplied by 2^shift, or if not_finite, holds a NaN or an
/// infinity.
using Shift = std::int32_t;
inline constexpr Shift not_finite = 1 << 29;

/// Each row of a factor becomes one record: a line that starts with its Shift, and then its planes.
/// A plane has one byte for each entry. A modulus has one plane, or two for complex data.
struct Format {
  Precision precision = Precision::Double;
  int moduli = default_moduli(precision);
  Index depth = 0;

  [[nodiscard]] constexpr int parts() const { return is_complex(precision) ? 2 : 1; }
  [[nodiscard]] constexpr int planes() const { return parts() * moduli; }
  [[nodiscard]] constexpr Index plane_bytes() const {
    return depth == 0 ? line_bytes : (depth + line_bytes - 1) / line_bytes * line_bytes;
  }
  [[nodiscard]] constexpr Index plane_offset(int plane) const {
    return line_bytes + plane * plane_bytes();
  }
  [[nodiscard]] constexpr Index record_bytes() const { return plane_offset(planes()); }
};

constexpr Format format_for(Precision precision, int extra_moduli, Index depth) {
  return {precision, default_moduli(precision) + extra_moduli, depth};
}

/// The entries of a matrix that count. The diagonal starts in its corner, whatever its shape.
enum class Fill { Full, Lower, Upper };

constexpr bool touches(Fill fill, Index row, Index col) {
  return fill == Fill::Full || (fill == Fill::Lower ? row >= col : row <= col);
}

/// op(X) of a column-major X. It has `rows` rows, and as many columns as the format is deep.
struct Factor {
  const void* data = nullptr;
  Index ld = 1;
  Index rows = 0;
  Op op = Op::NoTrans;
  /// Of op(X). The other entries are zero, and are not read.
  Fill fill = Fill::Full;
  /// A row that holds a NaN or an infinity becomes zero, for the caller to multiply by other means.
  bool omits_non_finite = false;
  /// In the whole matrix. It sets the dither, so that a row's record is the same in any call.
  Index first_row = 0;

  [[nodiscard]] constexpr Shift header_for(Shift shift) const {
    return shift == not_finite && omits_non_finite ? 0 : shift;
  }
  [[nodiscard]] constexpr Index offset(Index row, Index inner) const {
    return op == Op::NoTrans ? row + inner * ld : inner + row * ld;
  }
};

/// Multiplies column l of a factor by 2^(sign exponents[l]). A product is unchanged if its factors
/// take opposite signs. Exponents must lie within +-2^20.
struct InnerScaling {
  const int* exponents = nullptr;
  int sign = 1;

  [[nodiscard]] constexpr int at(Index inner) const {
    return exponents == nullptr ? 0 : sign * exponents[inner];
  }
};

/// The records of a factor's rows. `data` and `stride` are multiples of 16 bytes, and for full
/// speed, of line_bytes.
struct Records {
  std::byte* data = nullptr;
  Index stride = 0;
  Index rows = 0;
  /// A product takes their complex conjugate.
  bool conjugated = false;
  /// If they are those of a square triangle, a product may skip its zeros.
  Fill fill = Fill::Full;

  [[nodiscard]] constexpr std::byte* record(Index row) const { return data + row * stride; }
  [[nodiscard]] constexpr Records range(Index first, Index count) const {
    return {record(first), stride, count, conjugated};
  }
  [[nodiscard]] constexpr Records conjugate() const {
    return {data, stride, rows, !conjugated, fill};
  }

  /// The plane to read for a plane of the product: conjugation swaps a modulus's two.
  [[nodiscard]] constexpr int stored_plane(const Format& format, int plane) const {
    return conjugated && is_complex(format.precision) ? plane ^ 1 : plane;
  }
};

/// C = alpha A B^T + beta C, with a column-major C of a.rows by b.rows. If beta is 0, C is not
/// read. A row of A or B that is not finite gives a row or a column of NaN, even if alpha is 0.
struct Product {
  Format format;
  Records a;
  Records b;
  void* c = nullptr;
  Index ldc = 1;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  /// Of C. A triangle belongs to a Hermitian matrix, so its diagonal is real.
  Fill fill = Fill::Full;
};

/// These throw InvalidArgument.
void validate(const Format& format);
void validate(const Format& format, const Factor& factor, const Records& records);
void validate(const Product& product);

}  // namespace tilesolve::detail::residues
