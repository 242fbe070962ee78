#pragma once

#include <cblas.h>

#include "tiles/core/call.hpp"

namespace tilesolve::detail::host {

/// Level-3 BLAS on views.
template <Element T>
class Blas {
 public:
  static void gemm(const Operation& o, const View& a, const View& b, const View& c) {
    routine_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, op(a), op(b), size(c.rows), size(c.cols), size(a.op_cols()),
        Argument{o.alpha}, a.as<T>(), size(a.ld), b.as<T>(), size(b.ld), Argument{o.beta},
        c.as<T>(), size(c.ld));
  }

  static void herk(const Operation& o, const View& a, const View& c) {
    if (o.symmetry == Symmetry::Symmetric) {
      return routine_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_csyrk, cblas_zsyrk)(
          CblasColMajor, uplo(o), op(a), size(c.rows), size(a.op_cols()), Argument{o.alpha},
          a.as<T>(), size(a.ld), Argument{o.beta}, c.as<T>(), size(c.ld));
    }
    routine_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(
        CblasColMajor, uplo(o), op(a), size(c.rows), size(a.op_cols()), narrow<Real<T>>(o.alpha),
        a.as<T>(), size(a.ld), narrow<Real<T>>(o.beta), c.as<T>(), size(c.ld));
  }

  static void hemm(const Operation& o, const View& a, const View& b, const View& c) {
    const auto routine = o.symmetry == Symmetry::Symmetric
                             ? routine_for<T>(cblas_ssymm, cblas_dsymm, cblas_csymm, cblas_zsymm)
                             : routine_for<T>(cblas_ssymm, cblas_dsymm, cblas_chemm, cblas_zhemm);
    routine(CblasColMajor, side(o), uplo(o), size(c.rows), size(c.cols), Argument{o.alpha},
            a.as<T>(), size(a.ld), b.as<T>(), size(b.ld), Argument{o.beta}, c.as<T>(), size(c.ld));
  }

  static void trsm(const Operation& o, const View& a, const View& b) {
    triangular(routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm), o, a, b);
  }

  static void trmm(const Operation& o, const View& a, const View& b) {
    triangular(routine_for<T>(cblas_strmm, cblas_dtrmm, cblas_ctrmm, cblas_ztrmm), o, a, b);
  }

 private:
  // CBLAS takes real scalars by value and complex ones by address.
  class Argument {
   public:
    explicit Argument(Scalar value) : value_(narrow<T>(value)) {}
    operator Real<T>() const { return std::real(value_); }  // NOLINT(*-explicit-*)
    operator const void*() const { return &value_; }        // NOLINT(*-explicit-*)

   private:
    T value_;
  };

  template <class Routine>
  static void triangular(Routine routine, const Operation& o, const View& a, const View& b) {
    routine(CblasColMajor, side(o), uplo(o), op(a), o.diag == Diag::Unit ? CblasUnit : CblasNonUnit,
            size(b.rows), size(b.cols), Argument{o.alpha}, a.as<T>(), size(a.ld), b.as<T>(),
            size(b.ld));
  }

  // The API refuses a side or a leading dimension that would not fit.
  static blasint size(Index value) { return static_cast<blasint>(value); }
  static auto side(const Operation& o) { return o.side == Side::Left ? CblasLeft : CblasRight; }
  static auto uplo(const Operation& o) { return o.part == Part::Lower ? CblasLower : CblasUpper; }
  static auto op(const View& view) {
    if (view.op == Op::NoTrans) return CblasNoTrans;
    return view.op == Op::ConjTrans && is_complex(precision_of<T>) ? CblasConjTrans : CblasTrans;
  }
};

}  // namespace tilesolve::detail::host
