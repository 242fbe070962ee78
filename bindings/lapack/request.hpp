#pragma once

#include <array>

#include "tilesolve/types.hpp"

namespace tilesolve::lapack {

enum class Routine { potrf, potrs, posv, potri, trtri, lauum };

/// One call's arguments. Those that its routine lacks keep their defaults.
struct Request {
  Routine routine;
  Precision precision;
  char uplo;
  char diag = 'N';
  int n;
  int nrhs = 0;
  void* a;
  int lda;
  void* b = nullptr;
  int ldb = 0;

  [[nodiscard]] bool solves() const {
    return routine == Routine::potrs || routine == Routine::posv;
  }
};

/// The `info` of a call that could not be done. LAPACK has none; this is LAPACKE's for no memory.
inline constexpr int failure_info = -1010;

constexpr char upper_case(char letter) {
  return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
}

/// Like "dpotrf", padded with zeros.
constexpr std::array<char, 8> name_of(const Request& request) {
  constexpr std::array routines{"potrf", "potrs", "posv", "potri", "trtri", "lauum"};
  std::array<char, 8> name{"sdcz"[static_cast<int>(request.precision)]};
  const char* routine = routines[static_cast<int>(request.routine)];
  for (int i = 0; routine[i] != '\0'; ++i) name[i + 1] = routine[i];
  return name;
}

}  // namespace tilesolve::lapack
