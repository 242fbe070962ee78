#pragma once

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#include "tilesolve/types.hpp"

namespace tilesolve::testing {

inline char letter(Uplo uplo) { return uplo == Uplo::Lower ? 'L' : 'U'; }
inline char letter(Diag diag) { return diag == Diag::Unit ? 'U' : 'N'; }
inline char letter(Norm norm) { return "M1IF"[static_cast<int>(norm)]; }

inline auto flag(Uplo uplo) { return uplo == Uplo::Lower ? CblasLower : CblasUpper; }
inline auto flag(Side side) { return side == Side::Left ? CblasLeft : CblasRight; }
inline auto flag(Diag diag) { return diag == Diag::Unit ? CblasUnit : CblasNonUnit; }
inline auto flag(Op op) {
  return op == Op::NoTrans ? CblasNoTrans : op == Op::Trans ? CblasTrans : CblasConjTrans;
}

}  // namespace tilesolve::testing
