#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "bindings/c/call.hpp"
#include "tilesolve/lu.hpp"
#include "tilesolve/qr.hpp"

using namespace tilesolve;
using namespace tilesolve::c_api;

namespace {

Op op_named(int op) {
  constexpr std::array ops{Op::NoTrans, Op::Trans, Op::ConjTrans};
  return ops[position_in_enum(op, TILESOLVE_NO_TRANS, TILESOLVE_CONJ_TRANS, "op")];
}

template <class Entry>
std::span<Entry> pivots_for(const Matrix& a, Entry* ipiv) {
  const auto count = static_cast<std::size_t>(std::min(a.rows(), a.cols()));
  if (count > 0 && ipiv == nullptr) refuse_null("ipiv");
  return {ipiv, count};
}

Matrix tau_for(Call call, const Matrix& a, const void* tau) {
  const Index count = std::min(a.rows(), a.cols());
  call.layout = TILESOLVE_COLUMN_MAJOR;
  return call.wrap("tau", tau, count, 1, count);
}

Matrix reflectors_in(const Call& call, const void* factors, Index order, Index k, Index lda) {
  if (k > order) {
    throw InvalidArgument(fmt::format("k is {}, and cannot exceed {}, the order of Q", k, order));
  }
  return call.wrap("A", factors, order, k, lda);
}

}  // namespace

int tilesolve_getrf(tilesolve_context* context, int precision, int layout, int pivoting, int64_t m,
                    int64_t n, void* a, int64_t lda, int64_t* ipiv) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const bool partial = position_in_enum(pivoting, TILESOLVE_PARTIAL_PIVOTING,
                                          TILESOLVE_NO_PIVOTING, "pivoting") == 0;
    const Matrix matrix = call.wrap("A", a, m, n, lda);
    getrf(matrix, pivots_for(matrix, ipiv), partial ? Pivoting::Partial : Pivoting::None);
  });
}

int tilesolve_getrs(tilesolve_context* context, int precision, int layout, int op, int64_t n,
                    int64_t nrhs, const void* factors, int64_t lda, const int64_t* ipiv, void* b,
                    int64_t ldb) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", factors, n, n, lda);
    getrs(op_named(op), matrix, pivots_for(matrix, ipiv), call.wrap("B", b, n, nrhs, ldb));
  });
}

int tilesolve_gesv(tilesolve_context* context, int precision, int layout, int64_t n, int64_t nrhs,
                   void* a, int64_t lda, int64_t* ipiv, void* b, int64_t ldb) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", a, n, n, lda);
    gesv(matrix, pivots_for(matrix, ipiv), call.wrap("B", b, n, nrhs, ldb));
  });
}

int tilesolve_getri(tilesolve_context* context, int precision, int layout, int64_t n, void* factors,
                    int64_t lda, const int64_t* ipiv) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", factors, n, n, lda);
    getri(matrix, pivots_for(matrix, ipiv));
  });
}

int tilesolve_log_determinant(tilesolve_context* context, int precision, int layout, int64_t n,
                              const void* factors, int64_t lda, const int64_t* ipiv,
                              double* log_magnitude, double* sign_real, double* sign_imag) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", factors, n, n, lda);
    const Determinant determinant = log_determinant(matrix, pivots_for(matrix, ipiv));
    set_if_wanted(log_magnitude, determinant.log_magnitude);
    set_if_wanted(sign_real, determinant.sign.real());
    set_if_wanted(sign_imag, determinant.sign.imag());
  });
}

int tilesolve_geqrf(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                    void* a, int64_t lda, void* tau) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", a, m, n, lda);
    geqrf(matrix, tau_for(call, matrix, tau));
  });
}

int tilesolve_unmqr(tilesolve_context* context, int precision, int layout, int side, int op,
                    int64_t m, int64_t n, int64_t k, const void* factors, int64_t lda,
                    const void* tau, void* c, int64_t ldc) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const bool left = position_in_enum(side, TILESOLVE_LEFT, TILESOLVE_RIGHT, "side") == 0;
    const Matrix target = call.wrap("C", c, m, n, ldc);
    const Matrix reflectors = reflectors_in(call, factors, left ? m : n, k, lda);
    unmqr(left ? Side::Left : Side::Right, op_named(op), reflectors, tau_for(call, reflectors, tau),
          target);
  });
}

int tilesolve_ungqr(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                    int64_t k, const void* factors, int64_t lda, const void* tau, void* q,
                    int64_t ldq) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix target = call.wrap("Q", q, m, n, ldq);
    const Matrix reflectors = reflectors_in(call, factors, m, k, lda);
    ungqr(reflectors, tau_for(call, reflectors, tau), target);
  });
}

int tilesolve_gels(tilesolve_context* context, int precision, int layout, int64_t m, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, const void* b, int64_t ldb, void* x,
                   int64_t ldx, double* residual_norms) {
  return Call{context, precision, layout}.run([&](const Call& call) {
    const Matrix matrix = call.wrap("A", a, m, n, lda);
    const Matrix sides = call.wrap("B", b, m, nrhs, ldb);
    const std::vector<double> norms = gels(matrix, sides, call.wrap("X", x, n, nrhs, ldx));
    if (residual_norms != nullptr) std::ranges::copy(norms, residual_norms);
  });
}
