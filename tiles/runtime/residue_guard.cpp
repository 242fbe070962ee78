#include "tiles/runtime/residue_guard.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "tiles/rewrite/rewrite.hpp"
#include "tiles/runtime/tuning.hpp"

namespace tilesolve::detail {
namespace {

bool is_on_cholesky_diagonal(const Task& task) {
  const Kernel kernel = task.operation.kernel;
  return task.in_cholesky && (kernel == Kernel::potrf || kernel == Kernel::trtri);
}

// The start of the first column of the lower triangle that the task's algorithm sees.
template <Element T>
std::vector<T> read_first_column(Placer& placer, const Task& task) {
  const TiledMatrix& matrix = *task.last().block.matrix;
  const Index count = std::min(matrix.rows, tuning::guarded_entries);
  const bool is_reversed = task.operation.reversed_order != 0;
  const bool is_stored_as_column = (task.operation.part == Part::Lower) != is_reversed;
  const Index rows = is_stored_as_column ? count : 1;
  const Index cols = is_stored_as_column ? 1 : count;

  std::vector<T> column(count);
  placer.wait();
  placer.transfer(matrix,
                  {.data = reinterpret_cast<std::byte*>(column.data()),
                   .ld = rows,
                   .rows = rows,
                   .cols = cols,
                   .first_row = is_reversed ? matrix.rows - rows : 0,
                   .first_col = is_reversed ? matrix.cols - cols : 0,
                   .type = matrix.type,
                   .space = pageable_host},
                  Transfer::OutOfMatrix);
  placer.wait();
  if (is_reversed) std::ranges::reverse(column);
  return column;
}

// Whether the entries below the diagonal have one size, as they then have in the factor too.
bool has_constant_first_column(Placer& placer, const Task& task) {
  const TiledMatrix& matrix = *task.last().block.matrix;
  if (matrix.rows < tuning::least_guarded_order) return false;
  const Precision precision = to_precision(matrix.type);
  return with_element_type(precision, [&]<class T>() {
    const std::vector<T> column = read_first_column<T>(placer, task);
    const double size = std::abs(column[1]);
    const double tolerance = std::sqrt(unit_roundoff(precision)) * size;
    return std::abs(column[0]) < tuning::guarded_dominance * size &&
           std::all_of(column.begin() + 1, column.end(),
                       [&](T x) { return std::abs(std::abs(x) - size) <= tolerance; });
  });
}

}  // namespace

Arithmetic guard_residues(Placer& placer, std::vector<Task>& tasks, Arithmetic requested) {
  const std::optional<ResidueOffer> offer = offer_residues(tasks, requested);
  if (!offer || (requested == Arithmetic::Auto && !placer.gains_from_residues(*offer)))
    return requested;
  const auto first = std::ranges::find_if(tasks, is_on_cholesky_diagonal);
  if (first == tasks.end() || !has_constant_first_column(placer, *first)) return requested;
  if (requested == Arithmetic::Auto) return Arithmetic::Native;

  const bool factors = first->operation.kernel == Kernel::potrf;
  for (Task& task : tasks) {
    task.stays_native = factors && task.stage_number == first->stage_number;
    task.operation.extra_moduli = tuning::guarded_extra_moduli;
  }
  return requested;
}

}  // namespace tilesolve::detail
