#include "tilesolve/checks.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tiles/api/norm_estimate.hpp"
#include "tiles/api/operands.hpp"
#include "tiles/api/scratch.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

constexpr Index probe_vectors = 4;
constexpr Index widest_panel = 1024;

Matrix generated(const Matrix& model, Index rows, Index cols, const Pattern& pattern) {
  Matrix matrix = alike(model, rows, cols);
  generate(pattern, Part::Full, matrix);
  return matrix;
}

// An infinite norm must not make the ratio small.
double relative_to(double norm, double residual) {
  return std::isfinite(norm) ? residual / norm : std::nan("");
}

// |residual| / (sqrt(N) |A| eps). A passes by in panels of columns, and `residual_of(first, panel)`
// gives the norm of the rows of the residual that the panel's adjoint makes.
template <class Residual>
double scaled_residual(const Source& a, const Matrix& model, Residual residual_of) {
  const Index n = model.rows();
  const Index width = std::min(model.tile_size(), widest_panel);
  Report residual;
  Report a_norm;
  std::optional<Matrix> panel;
  for (Index first = 0; first < n; first += width) {
    if (const Index cols = std::min(width, n - first); !panel || panel->cols() != cols) {
      panel.reset();
      panel = alike(model, n, cols);
    }
    a.load_columns(first, *panel);
    a_norm.merge({.largest = norm(Norm::One, *panel)});
    residual.merge({.largest = residual_of(first, *panel)});
  }
  return relative_to(a_norm.largest, residual.largest) / std::sqrt(static_cast<double>(n)) /
         unit_roundoff(model.precision());
}

// Of b - A x, where b is the pattern of signs.
double scaled_residual_of_solution(const Source& a, const Matrix& x) {
  return scaled_residual(a, x, [&](Index first, const Matrix& panel) {
    const Matrix r =
        generated(x, panel.cols(), x.cols(), {.kind = Pattern::Kind::signs, .first_row = first});
    gemm(Op::ConjTrans, Op::NoTrans, -1, panel, x, 1, r);
    return norm(Norm::Max, r);
  });
}

std::vector<double> column_maxima(const Matrix& a) {
  return reduced_rows({Reduction::abs_max}, Part::Full, a, transpose(block_of(a)));
}

// A copy of some rows, which need not begin at the edge of a tile.
Matrix some_rows(const Matrix& b, Index first, Index count, Index tile_size) {
  Matrix rows = b.context().allocate(count, b.cols(), b.precision(), tile_size);
  with_element_type(b.precision(), [&]<class T>() {
    std::vector<T> values(count * b.cols());
    b.read(first, 0, count, b.cols(), values.data(), count);
    rows.write(0, 0, count, b.cols(), values.data(), count);
  });
  return rows;
}

}  // namespace

double inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse) {
  require_triangle(uplo, inverse);
  const Index n = inverse.rows();
  if (n == 0) return 0;
  const Matrix v = generated(inverse, n, probe_vectors, {Pattern::Kind::signs});
  const Matrix xv = alike(inverse, n, probe_vectors);
  hemm(Side::Left, uplo, 1, inverse, v, 0, xv);
  const double x_norm = norm(Norm::Infinity, uplo, inverse);
  return relative_to(x_norm, scaled_residual_of_solution(a, xv));
}

double full_inverse_ratio(const Source& a, Uplo uplo, const Matrix& inverse) {
  require_triangle(uplo, inverse);
  if (inverse.rows() == 0) return 0;
  const double x_norm = norm(Norm::Infinity, uplo, inverse);
  // The columns of I - X A are the rows of I - A X.
  return relative_to(x_norm, scaled_residual(a, inverse, [&](Index first, const Matrix& panel) {
                       const Matrix r =
                           generated(inverse, panel.rows(), panel.cols(),
                                     {.kind = Pattern::Kind::zero, .shift = 1, .first_col = first});
                       hemm(Side::Left, uplo, -1, inverse, panel, 1, r);
                       return norm(Norm::One, r);
                     }));
}

double solve_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const Matrix x = generated(factor, factor.rows(), 1, {Pattern::Kind::signs});
  potrs(uplo, factor, x);
  const double x_norm = norm(Norm::Max, x);
  return relative_to(x_norm, scaled_residual_of_solution(a, x));
}

double solution_ratio(const Source& a, const Matrix& x, const Matrix& b) {
  require_general(x);
  require_general(b);
  require_same_shape(x, b);
  if (x.rows() == 0) return 0;
  const std::vector<double> x_norms = column_maxima(x);
  return scaled_residual(a, x, [&](Index first, const Matrix& panel) {
    const Matrix r = some_rows(b, first, panel.cols(), x.tile_size());
    gemm(Op::ConjTrans, Op::NoTrans, -1, panel, x, 1, r);
    std::vector<double> ratios = column_maxima(r);
    std::ranges::transform(ratios, x_norms, ratios.begin(), [](double residual, double x_norm) {
      return residual == 0 ? 0 : relative_to(x_norm, residual);
    });
    return largest_of(ratios);
  });
}

double inverse_factor_ratio(const Source& a, Uplo uplo, const Matrix& factor) {
  require_triangle(uplo, factor);
  if (factor.rows() == 0) return 0;
  const Matrix xv = generated(factor, factor.rows(), probe_vectors, {Pattern::Kind::signs});
  multiply_by_factored(uplo, factor, xv);
  return relative_to(estimate_factored_norm(uplo, factor), scaled_residual_of_solution(a, xv));
}

}  // namespace tilesolve
