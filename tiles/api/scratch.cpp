#include "tiles/api/scratch.hpp"

#include <algorithm>
#include <cmath>

#include "tiles/algorithms/algorithms.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

Layout layout_of_triangle(Uplo uplo, const Matrix& a) {
  Layout layout = storage_of(a);
  layout.stored = is_row_major(a) ? flipped(part_of(uplo)) : part_of(uplo);
  return layout;
}

Matrix seen_like(const Matrix& model, std::shared_ptr<Storage> storage) {
  return Internals::make_matrix(Internals::state(model).engine, std::move(storage),
                                is_row_major(model));
}

Matrix copied_into(std::shared_ptr<Storage> storage, Uplo uplo, const Matrix& a) {
  Matrix copy = seen_like(a, std::move(storage));
  lacpy(uplo, a, copy);
  return copy;
}

}  // namespace

Matrix alike(const Matrix& model, Index rows, Index cols) {
  if (!is_row_major(model))
    return model.context().allocate(rows, cols, model.precision(), model.tile_size());
  return transposed(model.context().allocate(cols, rows, model.precision(), model.tile_size()));
}

Matrix triangle_like(Uplo uplo, const Matrix& model) {
  return seen_like(model, engine_of(model).placement().allocate(layout_of_triangle(uplo, model)));
}

Matrix reals_for(const Matrix& model, Index count) {
  return model.context().allocate(count, 1, Precision::Double, model.tile_size());
}

std::vector<double> values_of(const Matrix& reals) {
  std::vector<double> values(reals.rows());
  reals.read(0, 0, reals.rows(), 1, values.data(), reals.rows());
  return values;
}

Matrix copy_on_host(Uplo uplo, const Matrix& a) {
  return copied_into(engine_of(a).placement().allocate_on_host(layout_of_triangle(uplo, a)), uplo,
                     a);
}

Matrix near_the_devices(Uplo uplo, const Matrix& a) {
  if (!storage_of(a).on_host()) return a;
  auto storage = engine_of(a).placement().allocate_on_devices(layout_of_triangle(uplo, a));
  return storage ? copied_into(std::move(storage), uplo, a) : a;
}

void convert(Part part, const Matrix& source, const Matrix& target) {
  run_flow(target,
           [&](Flow& flow) { algorithms::lacpy(flow, part, block_of(source), block_of(target)); });
}

void generate(const Pattern& pattern, Part part, const Matrix& a) {
  run_flow(a, [&](Flow& flow) { algorithms::generate(flow, pattern, part, block_of(a)); });
}

std::vector<double> reduced_rows(const RowFold& fold, Part part, const Matrix& a,
                                 const Block& seen) {
  const Matrix results = reals_for(a, seen.rows());
  run_flow(a,
           [&](Flow& flow) { algorithms::reduce_rows(flow, fold, part, seen, block_of(results)); });
  return values_of(results);
}

std::vector<double> diagonal_of(Uplo uplo, const Matrix& a) {
  const Matrix results = reals_for(a, a.rows());
  run_flow(a, [&](Flow& flow) {
    algorithms::diagonal(flow, as_lower(uplo, block_of(a)), block_of(results));
  });
  return values_of(results);
}

std::vector<Scalar> complex_diagonal_of(const Matrix& a) {
  const Matrix results = reals_for(a, a.rows());
  std::vector<Scalar> diagonal(std::min(a.rows(), a.cols()));
  const auto parts = [&](Reduction part) {
    run_flow(a,
             [&](Flow& flow) { algorithms::diagonal(flow, block_of(a), block_of(results), part); });
    return values_of(results);
  };
  std::copy_n(parts(Reduction::diagonal).begin(), diagonal.size(), diagonal.begin());
  if (!is_complex(a.precision())) return diagonal;
  const std::vector<double> imaginary = parts(Reduction::imaginary_diagonal);
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i].imag(imaginary[i]);
  return diagonal;
}

void require_finite_inverse(std::span<const double> rows) {
  const auto bad = std::ranges::find_if(rows, [](double entry) { return !std::isfinite(entry); });
  if (bad != rows.end()) raise_if_bad(bad - rows.begin(), Concern::InverseDiagonal);
}

double largest_of(std::span<const double> values) {
  Report report;
  for (const double value : values) report.merge({.largest = value});
  return report.largest;
}

}  // namespace tilesolve::detail
