#include "tiles/rewrite/product_group.hpp"

#include <algorithm>

#include "tiles/rewrite/passes.hpp"

namespace tilesolve::detail {
namespace {

Index inner_tile(const Block& factor) {
  return (factor.transposed ? factor.stored_rows : factor.stored_cols).begin;
}

bool share_tiles(const Block& one, const Block& other) {
  return one.matrix == other.matrix && one.stored_rows.overlaps(other.stored_rows) &&
         one.stored_cols.overlaps(other.stored_cols);
}

}  // namespace

Factor factor_of(const Task& product, Side side) {
  const bool is_trmm = product.operation.kernel == Kernel::trmm;
  const bool is_first = side == (is_trmm ? product.operation.side : Side::Left);
  const Operand& operand = product.operands()[is_first ? 0 : 1];
  const Block block = side == Side::Left ? operand.block : transpose(operand.block);
  return {block, block.transposed ? flipped(operand.part) : operand.part};
}

GroupColumn::GroupColumn(const Factor& first) : column_(first.block) {
  column_ = whole()(all, inner_tile(first.block));
  parts_.resize(column_.tile_rows());
  is_converted_.resize(column_.tile_rows());
}

Block GroupColumn::whole() const {
  return column_.transposed ? transpose(Block(*column_.matrix)) : Block(*column_.matrix);
}

bool GroupColumn::holds(const Factor& factor) const {
  const Block& block = factor.block;
  return block.matrix == column_.matrix && block.transposed == column_.transposed &&
         inner_tile(block) == inner_tile(column_) &&
         std::all_of(parts_.begin() + factor.rows().begin, parts_.begin() + factor.rows().end,
                     [&](std::optional<Part> part) { return !part || part == factor.part; });
}

void GroupColumn::use(const Factor& factor) {
  std::fill_n(parts_.begin() + factor.rows().begin, factor.rows().size(), factor.part);
}

Range GroupColumn::span() const {
  const std::vector<Factor> factors = used();
  return {factors.front().rows().begin, factors.back().rows().end};
}

std::vector<Factor> GroupColumn::used() const { return runs({0, std::ssize(parts_)}, true); }

std::vector<Factor> GroupColumn::take_unconverted(Range tiles) {
  std::vector<Factor> factors = runs(tiles, false);
  std::fill_n(is_converted_.begin() + tiles.begin, tiles.size(), true);
  return factors;
}

std::vector<Factor> GroupColumn::runs(Range tiles, bool with_converted) const {
  std::vector<Factor> factors;
  for (Index i = tiles.begin; i < tiles.end; ++i) {
    const std::optional<Part> part = parts_[i];
    if (!part || (is_converted_[i] && !with_converted)) continue;
    const bool continues = !factors.empty() && factors.back().rows().end == i &&
                           factors.back().part == Part::Full && part == Part::Full;
    if (continues) {
      factors.back().block = column_({factors.back().rows().begin, i + 1}, 0);
    } else {
      factors.push_back({column_(i, 0), *part});
    }
  }
  return factors;
}

ProductGroup::ProductGroup(std::span<const Task> following) {
  const Task& first = following[0];
  columns_.emplace_back(factor_of(first, Side::Left));
  if (const Factor right = factor_of(first, Side::Right); !columns_[0].holds(right))
    columns_.emplace_back(right);

  std::vector<Block> written;
  const auto fits = [&](const Task& product, Side side) {
    const Factor factor = factor_of(product, side);
    return column(side).holds(factor) && std::ranges::none_of(written, [&](const Block& block) {
             return share_tiles(block, factor.block);
           });
  };
  for (const Task& task : following) {
    if (task.stage_number != first.stage_number || task.step != first.step) break;
    if (suits_residues(task)) {
      if (!fits(task, Side::Left) || !fits(task, Side::Right)) break;
      for (const Side side : {Side::Left, Side::Right}) column(side).use(factor_of(task, side));
    }
    for (const Operand& operand : task.operands()) {
      if (operand.access != Access::Read) written.push_back(operand.block);
    }
    tasks_ = following.first(tasks_.size() + 1);
  }
}

}  // namespace tilesolve::detail
