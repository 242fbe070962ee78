#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "tilesolve/types.hpp"

namespace tilesolve::lapack {

enum class Routine { potrf, potrs, posv, potri, trtri, lauum, getrf, getrs, gesv, getri };
inline constexpr std::array routine_names{"potrf", "potrs", "posv",  "potri", "trtri",
                                          "lauum", "getrf", "getrs", "gesv",  "getri"};

/// How a LAPACK names its routines, which also tells the size of its integers.
enum class Abi { plain, ilp64, scipy, scipy_ilp64 };
inline constexpr std::array symbol_patterns{"%s_", "%s_64_", "scipy_%s_", "scipy_%s_64_"};

constexpr bool is_ilp64(Abi abi) { return abi == Abi::ilp64 || abi == Abi::scipy_ilp64; }

template <Abi abi>
using Integer = std::conditional_t<is_ilp64(abi), std::int64_t, int>;

/// One call's arguments. Those that its routine lacks keep their defaults.
struct Request {
  Abi abi;
  Routine routine;
  Precision precision;
  char uplo = 'L';
  char diag = 'N';
  char trans = 'N';
  Index n;
  Index m = n;
  Index nrhs = 0;
  void* a;
  Index lda;
  void* ipiv = nullptr;
  void* b = nullptr;
  Index ldb = 0;
  void* work = nullptr;
  Index lwork = 0;

  [[nodiscard]] Index order() const { return std::min(m, n); }
  [[nodiscard]] bool is_general() const { return routine >= Routine::getrf; }
  [[nodiscard]] bool is_query() const { return lwork == -1; }
  [[nodiscard]] bool only_solves() const {
    return routine == Routine::potrs || routine == Routine::getrs;
  }
  [[nodiscard]] bool solves() const {
    return only_solves() || routine == Routine::posv || routine == Routine::gesv;
  }

  [[nodiscard]] Index pivot(Index i) const {
    return is_ilp64(abi) ? static_cast<std::int64_t*>(ipiv)[i] : static_cast<int*>(ipiv)[i];
  }
  void set_pivot(Index i, Index row) const {
    if (is_ilp64(abi)) {
      static_cast<std::int64_t*>(ipiv)[i] = row;
    } else {
      static_cast<int*>(ipiv)[i] = static_cast<int>(row);
    }
  }

  [[nodiscard]] bool is_single() const {
    return precision == Precision::Single || precision == Precision::ComplexSingle;
  }
  /// These two take one of the call's arrays, and an offset in entries.
  [[nodiscard]] std::complex<double> entry(const void* array, Index offset) const {
    const auto part = [&](Index k) -> double {
      return is_single() ? static_cast<const float*>(array)[k]
                         : static_cast<const double*>(array)[k];
    };
    if (!is_complex(precision)) return part(offset);
    return {part(2 * offset), part(2 * offset + 1)};
  }
  void set_entry(void* array, Index offset, double value) const {
    const auto store = [&]<class Real>(Real real) {
      auto* parts = static_cast<Real*>(array) + (is_complex(precision) ? 2 * offset : offset);
      parts[0] = real;
      if (is_complex(precision)) parts[1] = 0;
    };
    is_single() ? store(static_cast<float>(value)) : store(value);
  }
};

/// The `info` of a call that could not be done. LAPACK has none; this is LAPACKE's for no memory.
inline constexpr int failure_info = -1010;

constexpr char upper_case(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

/// Like "dpotrf", padded with zeros.
constexpr std::array<char, 8> name_of(const Request& request) {
  std::array<char, 8> name{"sdcz"[static_cast<int>(request.precision)]};
  const char* routine = routine_names[static_cast<int>(request.routine)];
  for (int i = 0; routine[i] != '\0'; ++i) name[i + 1] = routine[i];
  return name;
}

}  // namespace tilesolve::lapack
