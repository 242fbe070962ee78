#include "bindings/c/call.hpp"
#include "tilesolve/cholesky.hpp"
#include "tilesolve/routines.hpp"

using namespace tilesolve;
using namespace tilesolve::c_api;

namespace {

// The arguments with which every routine on a triangle begins.
struct Shape {
  Call call;
  int uplo;
  Index n;
};

// Runs `routine(uplo, a)` to its end.
template <class Routine>
int on_triangle(const Shape& shape, const void* a, Index lda, Routine routine) noexcept {
  return shape.call.run([&](const Call& call) {
    const Uplo uplo = uplo_from(shape.uplo);
    routine(uplo, call.wrap("A", a, shape.n, shape.n, lda));
  });
}

// Runs `routine(uplo, a, b)` to its end.
template <class Routine>
int on_system(const Shape& shape, Index nrhs, const void* a, Index lda, void* b, Index ldb,
              Routine routine) noexcept {
  return on_triangle(shape, a, lda, [&](Uplo uplo, const Matrix& matrix) {
    routine(uplo, matrix, shape.call.wrap("B", b, shape.n, nrhs, ldb));
  });
}

}  // namespace

int tilesolve_potrf(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* a, int64_t lda, double* log_determinant, double* rcond) {
  return on_triangle({{context, precision, layout}, uplo, n}, a, lda,
                     [&](Uplo triangle, const Matrix& matrix) {
                       const Cholesky factor = cholesky(matrix, triangle, context->jitter);
                       context->jitter_used = factor.jitter();
                       if (rcond != nullptr) *rcond = factor.rcond();
                       set_if_wanted(log_determinant, factor.log_determinant());
                     });
}

int tilesolve_potrs(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb) {
  return on_system({{context, precision, layout}, uplo, n}, nrhs, factor, lda, b, ldb, potrs);
}

int tilesolve_whiten(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb) {
  return on_system({{context, precision, layout}, uplo, n}, nrhs, factor, lda, b, ldb,
                   [&](Uplo triangle, const Matrix& matrix, const Matrix& rhs) {
                     Cholesky::from_factor(matrix, triangle).whiten(rhs);
                   });
}

int tilesolve_unwhiten(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                       int64_t nrhs, const void* factor, int64_t lda, void* b, int64_t ldb) {
  return on_system({{context, precision, layout}, uplo, n}, nrhs, factor, lda, b, ldb,
                   [&](Uplo triangle, const Matrix& matrix, const Matrix& rhs) {
                     Cholesky::from_factor(matrix, triangle).unwhiten(rhs);
                   });
}

int tilesolve_extend(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     int64_t k, void* factor, int64_t lda, const void* cross, int64_t ld_cross,
                     const void* corner, int64_t ld_corner, double* log_determinant) {
  const Call call{context, precision, layout};
  return on_triangle({call, uplo, n}, factor, lda, [&](Uplo triangle, const Matrix& matrix) {
    const Matrix columns = call.wrap("the cross", cross, n, k, ld_cross);
    const Matrix square = call.wrap("the corner", corner, k, k, ld_corner);
    const Matrix whole = call.wrap("the extended factor", factor, n + k, n + k, lda);
    const Cholesky extended =
        Cholesky::from_factor(matrix, triangle).extend(columns, square, whole, context->jitter);
    context->jitter_used = extended.jitter();
    set_if_wanted(log_determinant, extended.log_determinant());
  });
}

int tilesolve_posv(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                   int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb) {
  return on_system({{context, precision, layout}, uplo, n}, nrhs, a, lda, b, ldb,
                   [&](Uplo triangle, const Matrix& matrix, const Matrix& rhs) {
                     // The solve would find this only once A has changed.
                     if (a == b && n > 0 && nrhs > 0)
                       throw InvalidArgument("the result cannot also be an input");
                     const Cholesky factor = cholesky(matrix, triangle, context->jitter);
                     context->jitter_used = factor.jitter();
                     factor.solve(rhs);
                   });
}

int tilesolve_potri(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                    void* factor, int64_t lda) {
  return on_triangle({{context, precision, layout}, uplo, n}, factor, lda, potri);
}

int tilesolve_invert(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                     void* a, int64_t lda, double* log_determinant) {
  return on_triangle({{context, precision, layout}, uplo, n}, a, lda,
                     [&](Uplo triangle, const Matrix& matrix) {
                       const JitteredInversion found = invert(matrix, triangle, context->jitter);
                       context->jitter_used = found.jitter;
                       set_if_wanted(log_determinant, found.log_determinant);
                     });
}

int tilesolve_factor_of_inverse(tilesolve_context* context, int precision, int layout, int uplo,
                                int64_t n, void* a, int64_t lda, double* log_determinant) {
  return on_triangle({{context, precision, layout}, uplo, n}, a, lda,
                     [&](Uplo triangle, const Matrix& matrix) {
                       const Cholesky factor = factor_of_inverse(matrix, triangle, context->jitter);
                       context->jitter_used = factor.jitter();
                       set_if_wanted(log_determinant, -factor.log_determinant());
                     });
}

int tilesolve_posv_mixed(tilesolve_context* context, int precision, int layout, int uplo, int64_t n,
                         int64_t nrhs, void* a, int64_t lda, void* b, int64_t ldb, int* fell_back) {
  return on_system({{context, precision, layout}, uplo, n}, nrhs, a, lda, b, ldb,
                   [&](Uplo triangle, const Matrix& matrix, const Matrix& rhs) {
                     const MixedSolution found =
                         solve_mixed(matrix, rhs, triangle, context->jitter);
                     context->jitter_used = found.jitter;
                     set_if_wanted(fell_back, found.fell_back ? 1 : 0);
                   });
}
