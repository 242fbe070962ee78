#include "tiles/routines/scratch.hpp"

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

Matrix allocate_like(const Matrix& model, Index rows, Index cols) {
  if (!is_row_major(model))
    return model.context().allocate(rows, cols, model.precision(), model.tile_size());
  return transposed(model.context().allocate(cols, rows, model.precision(), model.tile_size()));
}

Matrix allocate_triangle_like(Uplo uplo, const Matrix& model) {
  return seen_like(model, engine_of(model).placer().allocate(layout_of_triangle(uplo, model)));
}

Matrix allocate_triangle_like(Uplo uplo, const Matrix& model, Index n) {
  const Matrix stored = allocate_matrix(model.context(), n, n, storage_of(model).type,
                                        layout_of_triangle(uplo, model).stored, model.tile_size());
  return is_row_major(model) ? transposed(stored) : stored;
}

Matrix allocate_reals(const Matrix& model, Index count) {
  return model.context().allocate(count, 1, Precision::Double, model.tile_size());
}

std::vector<double> values_of(const Matrix& reals) {
  std::vector<double> values(reals.rows());
  reals.read(0, 0, reals.rows(), 1, values.data(), reals.rows());
  return values;
}

Matrix copy_on_host(Uplo uplo, const Matrix& a) {
  return copied_into(engine_of(a).placer().allocate_on_host(layout_of_triangle(uplo, a)), uplo, a);
}

Matrix on_devices_if_it_fits(Uplo uplo, const Matrix& a) {
  if (!storage_of(a).on_host()) return a;
  auto storage = engine_of(a).placer().allocate_on_devices(layout_of_triangle(uplo, a));
  return storage ? copied_into(std::move(storage), uplo, a) : a;
}

void convert(Part part, const Matrix& source, const Matrix& target) {
  run_flow(target,
           [&](Flow& flow) { algorithms::lacpy(flow, part, block_of(source), block_of(target)); });
}

void generate(const Pattern& pattern, Part part, const Matrix& a) {
  run_flow(a, [&](Flow& flow) { algorithms::generate(flow, pattern, part, block_of(a)); });
}

}  // namespace tilesolve::detail
