#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#define TILESOLVE_API __attribute__((visibility("default")))

namespace tilesolve {

using Index = std::int64_t;

/// LAPACK's s, d, c and z.
enum class Precision { Single, Double, ComplexSingle, ComplexDouble };

enum class Uplo { Lower, Upper };
enum class Side { Left, Right };
enum class Op { NoTrans, Trans, ConjTrans };
enum class Diag { NonUnit, Unit };
enum class Norm { Max, One, Infinity, Frobenius };

/// How matrix products are computed. Residues makes them of exact integer products, which tensor
/// cores run faster, and rounds each row relative to its length. Auto takes residues to factor and
/// invert a positive definite matrix, where they are faster and there is room for them.
enum class Arithmetic { Auto, Native, Residues };

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <Element T>
inline constexpr Precision precision_of =
    std::same_as<T, float>                 ? Precision::Single
    : std::same_as<T, double>              ? Precision::Double
    : std::same_as<T, std::complex<float>> ? Precision::ComplexSingle
                                           : Precision::ComplexDouble;

constexpr bool is_complex(Precision precision) {
  return precision == Precision::ComplexSingle || precision == Precision::ComplexDouble;
}

/// The release, as "major.minor.patch".
TILESOLVE_API const char* version();

}  // namespace tilesolve
