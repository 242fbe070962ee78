#include "tiles/checks/residuals.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/checks/tuning.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

Matrix generated(const Matrix& model, Index rows, Index cols, const Pattern& pattern) {
  Matrix matrix = allocate_like(model, rows, cols);
  generate(pattern, Part::Full, matrix);
  return matrix;
}

// An infinite norm must not make the ratio small, so it gives NaN.
Wide quotient(Wide residual, Wide norm) {
  return std::isfinite(norm) ? residual / norm : std::nan("");
}

}  // namespace

Matrix probes(const Matrix& model, Index rows, Index cols, double scale) {
  Matrix v = generated(model, rows, cols, {Pattern::Kind::signs});
  run_flow(v, [&](Flow& flow) { flow.generate({}, Part::Full, block_of(v), scale); });
  return v;
}

double probe_scale(Wide norm) { return scale_for(static_cast<double>(std::sqrt(norm))); }

Matrix with_scaled_columns(const Matrix& a, const std::vector<double>& scales) {
  const Matrix factors = allocate_reals(a, a.cols());
  const Matrix ones = allocate_reals(a, a.rows());
  Matrix scaled = allocate_like(a, a.rows(), a.cols());
  factors.write(0, 0, a.cols(), 1, scales.data(), a.cols());
  laset(1, 1, ones);
  run_flow(a, [&](Flow& flow) {
    algorithms::add_scaled(flow, Part::Full, block_of(ones), block_of(a), block_of(factors), 0,
                           block_of(scaled));
  });
  return scaled;
}

System balanced(const Matrix& x, const Matrix& b) {
  std::vector<double> scales = column_maxima(x);
  std::ranges::transform(scales, column_maxima(b), scales.begin(),
                         [](Wide x_norm, Wide b_norm) { return probe_scale(x_norm * b_norm); });
  const auto is_moderate = [](double scale) {
    return std::abs(std::ilogb(scale)) <= tuning::most_unscaled_exponent;
  };
  if (std::ranges::all_of(scales, is_moderate)) return {x, b};
  return {with_scaled_columns(x, scales), with_scaled_columns(b, scales)};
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

Wide ratio_of(Wide residual, Wide norm) { return residual == 0 ? 0 : quotient(residual, norm); }

Wide largest_ratio(const std::vector<double>& residuals, const std::vector<double>& norms) {
  std::vector<Wide> ratios(residuals.size());
  std::ranges::transform(residuals, norms, ratios.begin(), ratio_of);
  return largest_of(ratios);
}

double in_roundoffs(Wide residual, Index n, const Matrix& model) {
  return static_cast<double>(residual / std::sqrt(n) / unit_roundoff(model.precision()));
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

double scaled_residual(const GeneralSource& a, const Matrix& model, Wide x_norm,
                       const std::function<Wide(Index, const Matrix&)>& residual_of) {
  const Index n = model.rows();
  std::vector<Wide> residuals;
  std::vector<Wide> a_norms;
  for_each_slab(a, n, n, model, [&](Index first, const Matrix& slab) {
    a_norms.push_back(wide_norm(Norm::One, Part::Full, slab));
    residuals.push_back(residual_of(first, slab));
  });
  return in_roundoffs(quotient(largest_of(residuals), largest_of(a_norms) * x_norm), n, model);
}

double scaled_residual_of_solution(const GeneralSource& a, const Matrix& x, Wide x_norm,
                                   double scale) {
  return scaled_residual(a, x, x_norm, [&](Index first, const Matrix& slab) {
    const Matrix r =
        generated(x, slab.cols(), x.cols(), {.kind = Pattern::Kind::signs, .first_row = first});
    gemm(Op::ConjTrans, Op::NoTrans, -1, slab, x, scale, r);
    return norm(Norm::Max, r);
  });
}

}  // namespace tilesolve::detail
