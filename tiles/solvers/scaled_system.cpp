#include "tiles/solvers/scaled_system.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

// The half-precision kernel is for lower triangles, which a row-major upper one is too.
Matrix low_triangle_for(Uplo uplo, const Matrix& a) {
  const Precision low = is_complex(a.precision()) ? Precision::ComplexSingle : Precision::Single;
  const Matrix lower = a.context().allocate_triangle(a.rows(), low, Uplo::Lower, a.tile_size());
  return uplo == Uplo::Lower ? lower : transposed(lower);
}

const Matrix& filled_with(const std::vector<double>& values, const Matrix& reals) {
  reals.write(0, 0, reals.rows(), 1, values.data(), reals.rows());
  return reals;
}

// Y = diag(rows) X diag(cols) + beta Y.
void add_scaled(const Matrix& rows, const Matrix& x, const Matrix& cols, double beta,
                const Matrix& y) {
  run_flow(y, [&](Flow& flow) {
    algorithms::add_scaled(flow, Part::Full, block_of(rows), block_of(x), block_of(cols), beta,
                           block_of(y));
  });
}

}  // namespace

ScaledSystem::ScaledSystem(Uplo uplo, const Matrix& a, Matrix b)
    : uplo_(uplo),
      b_(std::move(b)),
      low_factor_(low_triangle_for(uplo, a)),
      low_vectors_(allocate_like(low_factor_, b_.rows(), b_.cols())),
      a_(on_devices_if_it_fits(uplo, a)),
      scaled_input_(vectors()),
      product_(vectors()),
      row_scales_(allocate_reals(a, b_.rows())),
      row_ones_(allocate_reals(a, b_.rows())),
      column_ones_(allocate_reals(a, b_.cols())),
      column_values_(allocate_reals(a, b_.cols())) {
  laset(1, 1, row_ones_);
  laset(1, 1, column_ones_);
}

bool ScaledSystem::factor() {
  std::vector<double> diagonal = diagonal_of(uplo_, a_);
  for (double& entry : diagonal) {
    if (!(entry > 0 && std::isfinite(entry))) return false;
    entry = scale_for(std::sqrt(entry));
  }
  const Block scales = block_of(filled_with(diagonal, row_scales_));
  add_scaled(row_scales_, b_, column_ones_, 0, product_);
  column_scales_ = maxima(product_);
  std::ranges::transform(column_scales_, column_scales_.begin(), scale_for);

  const Block low = block_of(low_factor_);
  run_flow(a_, [&](Flow& flow) {
    algorithms::add_scaled(flow, part_of(uplo_), scales, block_of(a_), scales, 0, low);
  });
  norm_ = tilesolve::norm(Norm::Infinity, uplo_, low_factor_);
  const auto pivots = engine_of(a_).new_report(BadRow::Ignored);
  run_flow(a_, [&](Flow& flow) {
    algorithms::potrf(flow, as_lower(uplo_, low), *pivots);
    flow.allow_half_precision();
  });
  engine_of(a_).wait();
  return !pivots->has_bad_row();
}

Matrix ScaledSystem::vectors() const { return allocate_like(a_, b_.rows(), b_.cols()); }

void ScaledSystem::right_hand_sides(const Matrix& b) const {
  add_scaled(row_scales_, b_, filled_with(column_scales_, column_values_), 0, b);
}

void ScaledSystem::residuals(const Matrix& x, const Matrix& r) const {
  multiply(x, r);
  add_scaled(row_scales_, b_, filled_with(column_scales_, column_values_), -1, r);
}

void ScaledSystem::multiply(const Matrix& x, const Matrix& y) const {
  add_scaled(row_scales_, x, column_ones_, 0, scaled_input_);
  hemm(Side::Left, uplo_, 1, a_, scaled_input_, 0, product_);
  add_scaled(row_scales_, product_, column_ones_, 0, y);
}

void ScaledSystem::precondition(const Matrix& r, const Matrix& z) const {
  convert(Part::Full, r, low_vectors_);
  potrs(uplo_, low_factor_, low_vectors_);
  convert(Part::Full, low_vectors_, z);
}

void ScaledSystem::set_solution(const Matrix& x) const {
  std::vector<double> reciprocals = column_scales_;
  for (double& scale : reciprocals) scale = 1 / scale;
  add_scaled(row_scales_, x, filled_with(reciprocals, column_values_), 0, b_);
}

void ScaledSystem::add(const std::vector<double>& weights, const Matrix& x, const Matrix& y) const {
  add_scaled(row_ones_, x, filled_with(weights, column_values_), 1, y);
}

std::vector<double> ScaledSystem::dots(const Matrix& x, const Matrix& y) const {
  run_flow(x, [&](Flow& flow) {
    algorithms::row_dots(flow, transpose(block_of(x)), transpose(block_of(y)),
                         block_of(column_values_));
  });
  return values_of(column_values_);
}

std::vector<double> ScaledSystem::maxima(const Matrix& x) const {
  run_flow(x, [&](Flow& flow) {
    algorithms::reduce_rows(flow, {Reduction::abs_max}, Part::Full, transpose(block_of(x)),
                            block_of(column_values_));
  });
  return values_of(column_values_);
}

}  // namespace tilesolve::detail
