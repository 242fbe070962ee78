#include "tiles/routines/run_routine.hpp"

#include <algorithm>
#include <vector>

#include "tiles/core/tuning.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/aliases.hpp"

namespace tilesolve::detail {
namespace {

// The same matrices with several tiles of a slab as one. Tokens cannot order tiles of two sizes on
// one array, so earlier work is finished first, and destroying the results waits for the work on
// them.
std::vector<Matrix> with_larger_tiles(std::vector<Matrix> matrices, Index largest) {
  Engine& engine = engine_of(matrices.back());
  Index span =
      std::min(largest / matrices.front().tile_size(), storage_of(matrices.front()).tile_cols());
  const auto straddles_slabs = [&](const Matrix& matrix) {
    const Index width = engine.placer().slab_width_at_home(storage_of(matrix));
    return width == 0 || (width < storage_of(matrix).tile_cols() && width % span != 0);
  };
  while (span > 1 && std::ranges::any_of(matrices, straddles_slabs)) --span;
  if (span <= 1) return matrices;
  engine.drain();
  for (Matrix& matrix : matrices) matrix = coarsened(matrix, span);
  return matrices;
}

}  // namespace

void run_routine(std::initializer_list<Argument> arguments, Needs needs,
                 const std::function<void(Flow&, std::span<const Block>)>& emit) {
  std::vector<Matrix> given;
  for (const Argument& argument : arguments) given.push_back(argument.matrix);
  given = conformed(given);

  std::vector<Matrix> used = given;
  const Matrix& largest =
      *std::ranges::max_element(given, {}, [](const Matrix& m) { return m.rows() * m.cols(); });
  const bool any_order_will_do = !needs.one_order && !is_complex(largest.precision());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (any_order_will_do || is_row_major(given[i]) == is_row_major(largest)) continue;
    used[i] = allocate_like(largest, given[i].rows(), given[i].cols());
    convert(std::data(arguments)[i].part, given[i], used[i]);
  }
  {
    const std::vector<Matrix> seen = with_larger_tiles(used, needs.tile_size);
    std::vector<Block> blocks(seen.size());
    std::ranges::transform(seen, blocks.begin(), block_of);
    run_flow(largest, [&](Flow& flow) { emit(flow, blocks); });
  }
  if (is_row_major(used.back()) != is_row_major(given.back())) {
    convert(std::rbegin(arguments)->part, used.back(), given.back());
  }
}

// With few vectors it is bound by latency. With many, each step fills the GPU, and gains from
// depth.
Needs needs_of_solve(Side side, const Matrix& b) {
  const Index vectors = side == Side::Left ? b.cols() : b.rows();
  if (vectors <= tuning::few_vectors) return {.tile_size = all.end};
  return {.tile_size = vectors >= tuning::deepest_step ? tuning::deepest_step : 0};
}

}  // namespace tilesolve::detail
