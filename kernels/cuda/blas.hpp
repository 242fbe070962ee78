#pragma once

#include <cublas_v2.h>

#include <algorithm>

#include "kernels/cuda/large_gemm.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/cuda/stream.hpp"
#include "kernels/tuning.hpp"
#include "tiles/core/call.hpp"

namespace tilesolve::detail::gpu {

/// T, as cuBLAS and cuSOLVER spell it.
template <Element T>
using Native = decltype(routine_for<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

/// cuBLAS's level-3 routines on views.
template <Element T>
class Blas {
 public:
  explicit Blas(Stream& stream) : stream_(stream) {}

  void gemm(const Operation& o, const View& a, const View& b, const View& c) {
    if (may_use_halves(o, a, b)) return half_gemm(stream_, o, a, b, c);
    if (gemm_without_fringe(o, a, b, c) || run_large_gemm(stream_, o, a, b, c)) return;
    const Native<T> alpha = native(o.alpha);
    const Native<T> beta = native(o.beta);
    check(routine_for<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
              handle(), op(a), op(b), size(c.rows), size(c.cols), size(a.op_cols()), &alpha,
              data(a), size(a.ld), data(b), size(b.ld), &beta, data(c), size(c.ld)),
          "gemm");
  }

  void herk(const Operation& o, const View& a, const View& c) {
    if (o.symmetry == Symmetry::Symmetric) return syrk(o, a, c);
    if (const View b = a.with(Op::ConjTrans); may_use_halves(o, a, b))
      return half_gemm(stream_, o, a, b, c);
    const auto alpha = narrow<Real<T>>(o.alpha);
    const auto beta = narrow<Real<T>>(o.beta);
    check(routine_for<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
              handle(), uplo(o), op(a), size(c.rows), size(a.op_cols()), &alpha, data(a),
              size(a.ld), &beta, data(c), size(c.ld)),
          "herk");
  }

  void hemm(const Operation& o, const View& a, const View& b, const View& c) {
    const Native<T> alpha = native(o.alpha);
    const Native<T> beta = native(o.beta);
    const bool hermitian = o.symmetry == Symmetry::Hermitian;
    if (hermitian && o.side == Side::Left && c.cols == 1) {
      return check(routine_for<T>(cublasSsymv, cublasDsymv, cublasChemv, cublasZhemv)(
                       handle(), uplo(o), size(c.rows), &alpha, data(a), size(a.ld), data(b), 1,
                       &beta, data(c), 1),
                   "hemv");
    }
    const auto routine = hermitian
                             ? routine_for<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)
                             : routine_for<T>(cublasSsymm, cublasDsymm, cublasCsymm, cublasZsymm);
    check(routine(handle(), side(o), uplo(o), size(c.rows), size(c.cols), &alpha, data(a),
                  size(a.ld), data(b), size(b.ld), &beta, data(c), size(c.ld)),
          "hemm");
  }

  void trsm(const Operation& o, const View& a, const View& b) {
    const Native<T> alpha = native(o.alpha);
    check(routine_for<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
              handle(), side(o), uplo(o), op(a), diag(o), size(b.rows), size(b.cols), &alpha,
              data(a), size(a.ld), data(b), size(b.ld)),
          "trsm");
  }

  void trmm(const Operation& o, const View& a, const View& b) {
    const Native<T> alpha = native(o.alpha);
    check(routine_for<T>(cublasStrmm, cublasDtrmm, cublasCtrmm, cublasZtrmm)(
              handle(), side(o), uplo(o), op(a), diag(o), size(b.rows), size(b.cols), &alpha,
              data(a), size(a.ld), data(b), size(b.ld), data(b), size(b.ld)),
          "trmm");
  }

 protected:
  [[nodiscard]] Stream& stream() const { return stream_; }
  static Native<T>* data(const View& view) { return view.as<Native<T>>(); }
  // The API refuses a side or a leading dimension that would not fit.
  static int size(Index value) { return static_cast<int>(value); }

 private:
  cublasHandle_t handle() { return stream_.blas(precision_of<T>); }

  void syrk(const Operation& o, const View& a, const View& c) {
    const Native<T> alpha = native(o.alpha);
    const Native<T> beta = native(o.beta);
    check(routine_for<T>(cublasSsyrk, cublasDsyrk, cublasCsyrk, cublasZsyrk)(
              handle(), uplo(o), op(a), size(c.rows), size(a.op_cols()), &alpha, data(a),
              size(a.ld), &beta, data(c), size(c.ld)),
          "syrk");
  }

  // The products of a lower factor have this form.
  static bool may_use_halves(const Operation& o, const View& a, const View& b) {
    return o.rounding != InputRounding::None && is_single(precision_of<T>) && a.op == Op::NoTrans &&
           op(b) == op(b.with(Op::ConjTrans)) &&
           std::min({a.rows, a.cols, b.rows}) >= tuning::half_gemm_least_side;
  }

  // cuBLAS's fast kernels want every side to be a multiple of 16 bytes. So where a large product
  // has a side that is not, its last few entries get a call of their own.
  bool gemm_without_fringe(const Operation& o, const View& a, const View& b, const View& c) {
    const Index m = c.rows;
    const Index n = c.cols;
    const Index k = a.op_cols();
    if (std::min({m, n, k}) < tuning::fringe_least_side ||
        std::max({m, n, k}) < tuning::fringe_least_longest_side)
      return false;
    const auto fringe = [](Index side) { return side % static_cast<Index>(16 / sizeof(T)); };
    if (const Index cut = m - fringe(m); cut < m) {
      gemm(o, a.op_block(0, 0, cut, k), b, c.block(0, 0, cut, n));
      gemm(o, a.op_block(cut, 0, m - cut, k), b, c.block(cut, 0, m - cut, n));
    } else if (const Index cut = n - fringe(n); cut < n) {
      gemm(o, a, b.op_block(0, 0, k, cut), c.block(0, 0, m, cut));
      gemm(o, a, b.op_block(0, cut, k, n - cut), c.block(0, cut, m, n - cut));
    } else if (const Index cut = k - fringe(k); cut < k) {
      gemm(o, a.op_block(0, 0, m, cut), b.op_block(0, 0, cut, n), c);
      gemm({.alpha = o.alpha, .beta = 1}, a.op_block(0, cut, m, k - cut),
           b.op_block(cut, 0, k - cut, n), c);
    } else {
      return false;
    }
    return true;
  }

  static Native<T> native(Scalar value) {
    const T narrowed = narrow<T>(value);
    if constexpr (is_complex(precision_of<T>)) {
      return {narrowed.real(), narrowed.imag()};
    } else {
      return narrowed;
    }
  }
  static auto side(const Operation& o) {
    return o.side == Side::Left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  }
  static auto uplo(const Operation& o) {
    return o.part == Part::Lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  }
  static auto diag(const Operation& o) {
    return o.diag == Diag::Unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
  }
  static auto op(const View& view) {
    if (view.op == Op::NoTrans) return CUBLAS_OP_N;
    return view.op == Op::ConjTrans && is_complex(precision_of<T>) ? CUBLAS_OP_C : CUBLAS_OP_T;
  }

  Stream& stream_;
};

}  // namespace tilesolve::detail::gpu
