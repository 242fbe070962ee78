#include <vector>

#include "tiles/routines/operands.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/aliases.hpp"
#include "tiles/solvers/internals.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

// With A = L L^H, the factor of [A B; B^H C] is [L 0; W^H M], where W = inv(L) B and
// M M^H = C - W^H W.

namespace tilesolve {

using namespace detail;

namespace {

// Puts W and M beside the old factor. They go by way of the host, since they begin inside a tile.
template <Element T>
void write_border(Uplo uplo, const Matrix& w, const Matrix& m, const Matrix& extended) {
  const Index n = w.rows();
  const Index k = w.cols();
  std::vector<T> values(n * k);
  w.read(0, 0, n, k, values.data(), n);
  if (uplo == Uplo::Upper) {
    extended.write(0, n, n, k, values.data(), n);
  } else {
    std::vector<T> rows(k * n);
    for (Index j = 0; j < k; ++j) {
      for (Index i = 0; i < n; ++i) rows[j + i * k] = conjugate(values[i + j * n]);
    }
    extended.write(n, 0, k, n, rows.data(), k);
  }
  // M stores one triangle, so the other stays as it was.
  values.resize(k * k);
  extended.read(n, n, k, k, values.data(), k);
  m.read(0, 0, k, k, values.data(), k);
  extended.write(n, n, k, k, values.data(), k);
}

}  // namespace

Cholesky Cholesky::extend(const Matrix& cross, const Matrix& corner, const Jitter& jitter) const {
  const Index order = factor_.rows() + cross.cols();
  return extend(cross, corner, allocate_triangle_like(uplo_, factor_, order), jitter);
}

Cholesky Cholesky::extend(const Matrix& cross, const Matrix& corner, const Matrix& extended,
                          const Jitter& jitter) const {
  const Index n = factor_.rows();
  const Index k = cross.cols();
  require_side(Side::Left, factor_, cross);
  require_triangle(uplo_, corner);
  require_triangle(uplo_, extended);
  require_equal("the columns of the cross and the order of the corner", k, corner.rows());
  require_equal("the order of the extended matrix and the sum of the others", extended.rows(),
                n + k);
  if (SolverInternals::is_automatic(jitter))
    throw InvalidArgument("an automatic jitter needs all of the matrix; extend takes a fixed one");
  const double added = SolverInternals::amount_of(jitter);

  const Matrix w = allocate_like(factor_, n, k);
  const Matrix m = allocate_triangle_like(uplo_, factor_, k);
  lacpy(cross, w);
  whiten(w);
  lacpy(uplo_, corner, m);
  add_to_diagonal(added, uplo_, m);
  try {
    const Engine::NativeArithmetic native(engine_of(m));
    herk(uplo_, Op::ConjTrans, -1, w, 1, m);
    factor_in_place(uplo_, m);
  } catch (const NotPositiveDefinite& error) {
    throw not_definite(n + error.info() - 1);
  }

  const Matrix old = leading(extended, n, n);
  if (!is_same_array(factor_, old)) lacpy(uplo_, factor_, old);
  engine_of(old).wait();
  with_element_type(m.precision(), [&]<class T>() { write_border<T>(uplo_, w, m, extended); });
  Cholesky result = from_factor(extended, uplo_);
  result.jitter_ = added;
  result.warn_if_singular();
  return result;
}

}  // namespace tilesolve
