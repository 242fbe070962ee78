#include "tiles/checks/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tiles/checks/tuning.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {

Matrix generated(const Matrix& model, Index rows, Index cols, const Pattern& pattern) {
  Matrix matrix = allocate_like(model, rows, cols);
  generate(pattern, Part::Full, matrix);
  return matrix;
}

Matrix columns_of_identity(Index first, const Matrix& slab) {
  return generated(slab, slab.rows(), slab.cols(), {.shift = 1, .first_col = first});
}

Matrix some_rows(const Matrix& b, Index first, Index count, Index tile_size) {
  Matrix rows = b.context().allocate(count, b.cols(), b.precision(), tile_size);
  with_element_type(b.precision(), [&]<class T>() {
    std::vector<T> values(count * b.cols());
    b.read(first, 0, count, b.cols(), values.data(), count);
    rows.write(0, 0, count, b.cols(), values.data(), count);
  });
  return rows;
}

double relative_to(double norm, double residual) {
  return std::isfinite(norm) ? residual / norm : std::nan("");
}

double largest_ratio(std::vector<double> residuals, const std::vector<double>& norms) {
  std::ranges::transform(residuals, norms, residuals.begin(), [](double residual, double norm) {
    return residual == 0 ? 0 : relative_to(norm, residual);
  });
  return largest_of(residuals);
}

double in_roundoffs(double residual, Index n, const Matrix& model) {
  return residual / std::sqrt(static_cast<double>(n)) / unit_roundoff(model.precision());
}

void for_each_slab(const GeneralSource& a, Index rows, Index cols, const Matrix& model,
                   const std::function<void(Index, const Matrix&)>& visit) {
  // On a cluster, a slab spans the grid, so that each rank reads only its own tiles of A.
  const Context context = model.context();
  const Index width = context.backend() == Backend::Starpu
                          ? model.tile_size() * context.grid().cols
                          : std::min(model.tile_size(), tuning::widest_checked_slab);
  std::optional<Matrix> slab;
  for (Index first = 0; first < cols; first += width) {
    if (const Index count = std::min(width, cols - first); !slab || slab->cols() != count) {
      slab.reset();
      slab = allocate_like(model, rows, count);
    }
    a.load_columns(first, *slab);
    visit(first, *slab);
  }
}

double scaled_residual(const GeneralSource& a, const Matrix& model,
                       const std::function<double(Index, const Matrix&)>& residual_of) {
  const Index n = model.rows();
  Report residual;
  Report a_norm;
  for_each_slab(a, n, n, model, [&](Index first, const Matrix& slab) {
    a_norm.merge({.largest = norm(Norm::One, slab)});
    residual.merge({.largest = residual_of(first, slab)});
  });
  return in_roundoffs(relative_to(a_norm.largest, residual.largest), n, model);
}

double scaled_residual_of_solution(const GeneralSource& a, const Matrix& x) {
  return scaled_residual(a, x, [&](Index first, const Matrix& slab) {
    const Matrix r =
        generated(x, slab.cols(), x.cols(), {.kind = Pattern::Kind::signs, .first_row = first});
    gemm(Op::ConjTrans, Op::NoTrans, -1, slab, x, 1, r);
    return norm(Norm::Max, r);
  });
}

}  // namespace tilesolve::detail
