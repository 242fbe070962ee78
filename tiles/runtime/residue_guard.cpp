#include "tiles/runtime/residue_guard.hpp"

#include <algorithm>
#include <complex>
#include <utility>

#include "tiles/rewrite/rewrite.hpp"
#include "tiles/runtime/tuning.hpp"

namespace tilesolve::detail {
namespace {

bool is_on_cholesky_diagonal(const Task& task) {
  const Kernel kernel = task.operation.kernel;
  return task.in_cholesky && (kernel == Kernel::potrf || kernel == Kernel::trtri);
}

}  // namespace

Arithmetic ResidueGuard::apply(Placer& placer, std::vector<Task>& tasks, Arithmetic requested) {
  const std::optional<ResidueOffer> offer = offer_residues(tasks, requested);
  if (!offer || (requested == Arithmetic::Auto && !placer.gains_from_residues(*offer)))
    return requested;
  const auto first = std::ranges::find_if(tasks, is_on_cholesky_diagonal);
  if (first == tasks.end() || !has_parallel_rows(placer, *first)) return requested;
  if (requested == Arithmetic::Auto) return Arithmetic::Native;

  const bool factors = first->operation.kernel == Kernel::potrf;
  for (Task& task : tasks) {
    task.stays_native = factors && task.stage_number == first->stage_number;
    task.operation.extra_moduli = tuning::guard_extra_moduli;
  }
  return requested;
}

// The sample lies beside the middle of the diagonal. A matrix's parallel rows are its factor's too.
bool ResidueGuard::has_parallel_rows(Placer& placer, const Task& task) {
  const Index n = task.last().block.matrix->rows;
  const Index span = std::min(n, tuning::guard_span);
  if (span / 4 < 2) return false;  // it takes two rows
  const Index end = std::min(n / 2 + span, n);
  const Index middle = end - span / 4;
  std::vector<Row> rows = read(placer, task, {middle, end}, {end - span, middle});
  const double last_largest = std::ranges::max(rows.back());

  // Parallel rows become equal. Rows of zeros become NaN, which equals nothing.
  for (Row& row : rows) {
    const double largest = std::ranges::max(row);
    for (double& entry : row) entry /= largest;
  }
  const auto has_twin = [&](const Row& row) { return std::ranges::count(rows, row) > 1; };
  if (4 * std::ranges::count_if(rows, has_twin) < 3 * std::ssize(rows)) return false;
  return read(placer, task, end - 1, end - 1)[0][0] < tuning::guard_dominance * last_largest;
}

std::vector<ResidueGuard::Row> ResidueGuard::read(Placer& placer, const Task& task, Range rows,
                                                  Range cols) {
  const TiledMatrix& matrix = *task.last().block.matrix;
  const bool is_lower = task.operation.part == Part::Lower;
  const auto [down, across] = is_lower ? std::pair(rows, cols) : std::pair(cols, rows);
  sample_.assign(rows.size() * cols.size() * element_bytes(matrix.type), {});
  const View block{sample_.data(), down.size(),  down.size(), across.size(),
                   down.begin,     across.begin, matrix.type, pageable_host};
  placer.wait();
  placer.transfer(matrix, block, Transfer::OutOfMatrix);
  placer.wait();

  std::vector<Row> magnitudes(rows.size(), Row(cols.size()));
  with_element_type(block.precision(), [&]<class T>() {
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < cols.size(); ++j)
        magnitudes[i][j] = std::abs(block.as<T>()[is_lower ? i + j * block.ld : j + i * block.ld]);
    }
  });
  return magnitudes;
}

}  // namespace tilesolve::detail
