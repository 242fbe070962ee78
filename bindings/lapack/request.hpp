#pragma once

#include <algorithm>
#include <array>

#include "tilesolve/types.hpp"

namespace tilesolve::lapack {

enum class Routine { potrf, potrs, posv, potri, trtri, lauum, getrf, getrs, gesv, getri };
inline constexpr std::array routine_names{"potrf", "potrs", "posv",  "potri", "trtri",
                                          "lauum", "getrf", "getrs", "gesv",  "getri"};

/// One call's arguments. Those that its routine lacks keep their defaults.
struct Request {
  Routine routine;
  Precision precision;
  char uplo = 'L';
  char diag = 'N';
  char trans = 'N';
  int n;
  int m = n;
  int nrhs = 0;
  void* a;
  int lda;
  int* ipiv = nullptr;
  void* b = nullptr;
  int ldb = 0;
  void* work = nullptr;
  int lwork = 0;

  [[nodiscard]] int order() const { return std::min(m, n); }
  [[nodiscard]] bool is_general() const { return routine >= Routine::getrf; }
  [[nodiscard]] bool is_query() const { return lwork == -1; }
  [[nodiscard]] bool only_solves() const {
    return routine == Routine::potrs || routine == Routine::getrs;
  }
  [[nodiscard]] bool solves() const {
    return only_solves() || routine == Routine::posv || routine == Routine::gesv;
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
