#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "kernels/residues/operands.hpp"
#include "tiles/core/tuning.hpp"
#include "tiles/rewrite/passes.hpp"

// A step of a factorization multiplies one tile row or column many times. Such products form a
// group, in which each tile is converted once, just before its first use.

namespace tilesolve::detail {
namespace {

// Two steps are under way at once, so the temporaries come in pairs and take turns.
constexpr int turns = 2;

// A product is A B^T, so both factors have the inner index along their columns.
Block left_of(const Task& product) { return product.operands()[0].block; }
Block right_of(const Task& product) { return transpose(product.operands()[1].block); }

// The factor's tile rows and columns, numbered as in its whole matrix.
Range& rows_of(Block& factor) {
  return factor.transposed ? factor.stored_cols : factor.stored_rows;
}
Range rows_of(Block&& factor) { return rows_of(factor); }
Range inner_of(const Block& factor) { return rows_of(transpose(factor)); }

// The tile rows of one factor that a group uses.
class GroupFactor {
 public:
  explicit GroupFactor(Block first)
      : model_(first), is_used_(whole().tile_rows()), is_converted_(is_used_.size()) {
    model_.conjugated = false;
  }

  [[nodiscard]] Block whole() const {
    return model_.transposed ? transpose(Block(*model_.matrix)) : Block(*model_.matrix);
  }
  [[nodiscard]] Block rows(Range tiles) const { return whole()(tiles, inner_of(model_)); }

  /// Whether `factor` is some rows of the same tile column.
  [[nodiscard]] bool matches(const Block& factor) const {
    return factor.matrix == model_.matrix && factor.transposed == model_.transposed &&
           inner_of(factor).begin == inner_of(model_).begin;
  }

  void use(Range tiles) { std::fill_n(is_used_.begin() + tiles.begin, tiles.size(), true); }
  [[nodiscard]] std::vector<Range> used() const {
    return runs({0, std::ssize(is_used_)}, is_used_, true);
  }

  /// Those of the tiles that are still to be converted. They then count as converted.
  std::vector<Range> take_unconverted(Range tiles) {
    std::vector<Range> result = runs(tiles, is_converted_, false);
    std::fill_n(is_converted_.begin() + tiles.begin, tiles.size(), true);
    return result;
  }

 private:
  static std::vector<Range> runs(Range tiles, const std::vector<bool>& flags, bool wanted) {
    std::vector<Range> result;
    for (Index i = tiles.begin; i < tiles.end; ++i) {
      if (flags[i] != wanted) continue;
      if (result.empty() || result.back().end != i) result.emplace_back(i, i);
      ++result.back().end;
    }
    return result;
  }

  Block model_;
  std::vector<bool> is_used_;
  std::vector<bool> is_converted_;
};

bool overlap(Range one, Range other) {
  return std::max(one.begin, other.begin) < std::min(one.end, other.end);
}

bool reads_any_of(const Task& product, const std::vector<Block>& blocks) {
  return std::ranges::any_of(blocks, [&](const Block& block) {
    return std::ranges::any_of(product.operands().first(2), [&](const Operand& factor) {
      return factor.block.matrix == block.matrix &&
             overlap(factor.block.stored_rows, block.stored_rows) &&
             overlap(factor.block.stored_cols, block.stored_cols);
    });
  });
}

// Products of one step on the same two tile columns, whose factors do not change meanwhile.
struct Group {
  /// Of the first task, which is such a product, and as many of the next as can join it.
  explicit Group(std::span<const Task> following)
      : left(left_of(following[0])), right(right_of(following[0])) {
    const Task& first = following[0];
    std::vector<Block> written;
    std::size_t count = 0;
    for (const Task& task : following) {
      if (task.stage_number != first.stage_number || task.step != first.step) break;
      if (suits_residues(task)) {
        if (!left.matches(left_of(task)) || !right.matches(right_of(task)) ||
            reads_any_of(task, written))
          break;
        left.use(rows_of(left_of(task)));
        right.use(rows_of(right_of(task)));
      }
      for (const Operand& operand : task.operands()) {
        if (operand.access != Access::Read) written.push_back(operand.block);
      }
      ++count;
    }
    tasks = following.first(count);
  }

  /// The products, and the other tasks among them.
  std::span<const Task> tasks;
  GroupFactor left;
  GroupFactor right;
};

class Converter {
 public:
  Converter(TemporaryAllocator& allocator, std::vector<Task>& result)
      : allocator_(allocator), result_(result) {}

  void rewrite(Group group) {
    const bool is_gram_matrix = group.left.matches(group.right.rows(0));
    const Block left_records = next_records(group);
    const Block right_records =
        is_gram_matrix || !share_rows(group) ? left_records : next_records(group);
    // A product of a factor with itself is balanced as it is.
    const std::optional<Block> exponents =
        is_gram_matrix ? std::nullopt : std::optional(balance(group));

    for (const Task& task : group.tasks) {
      if (!suits_residues(task)) {
        result_.push_back(task);
        continue;
      }
      const auto converted = [&](Side side, Block factor, GroupFactor& source, Block records) {
        append_like(ahead_of(task), result_, [&](Flow& flow) {
          for (const Range tiles : source.take_unconverted(rows_of(factor))) {
            flow.to_residues(side, source.rows(tiles), exponents, records(tiles, 0));
          }
        });
        records.conjugated = factor.conjugated;
        return records(rows_of(factor), 0);
      };
      const Block a = converted(Side::Left, left_of(task), group.left, left_records);
      const Block b = converted(Side::Right, right_of(task),
                                is_gram_matrix ? group.left : group.right, right_records);
      append_like(task, result_, [&](Flow& flow) {
        flow.residue_product(task.operation, left_of(task).cols(), a, b, task.last());
      });
    }
  }

 private:
  // Conversions are short, and so overlap the products of the step before.
  static Task ahead_of(Task product) {
    product.urgency = std::max(product.urgency, Urgency::HighPriority);
    return product;
  }

  static bool share_rows(const Group& group) {
    return std::ranges::any_of(group.left.used(), [&](Range left) {
      return std::ranges::any_of(group.right.used(),
                                 [&](Range right) { return overlap(left, right); });
    });
  }

  // Room for a record of each row of either factor's matrix, seen as those rows.
  Block next_records(const Group& group) {
    const Block whole = group.left.whole();
    const Index tile_size = whole.matrix->tile_size;
    const residues::Format format{.precision = to_precision(whole.matrix->type),
                                  .depth = std::min(tile_size, whole.cols())};
    const Layout layout{format.record_bytes(), std::max(whole.rows(), group.right.whole().rows()),
                        tile_size, ElementType::Byte};
    return transpose(Block(allocator_.temporary(records_taken_++ % turns, layout)));
  }

  // Exponents that bring each column of one factor and its partner in the other to one size.
  Block balance(const Group& group) {
    const Block factor = left_of(group.tasks[0]);
    const int turn = balances_taken_++ % turns;
    const auto column = [&](int number, ElementType type) {
      return Block(
          allocator_.temporary(number, {factor.cols(), 1, factor.matrix->tile_size, type}));
    };
    const Block left_maxima = column(turn, ElementType::Double);
    const Block right_maxima = column(turns + turn, ElementType::Double);
    const Block exponents = column(turn, ElementType::Int32);
    append_like(ahead_of(group.tasks[0]), result_, [&](Flow& flow) {
      const auto find_maxima = [&](const GroupFactor& source, const Block& maxima) {
        flow.generate({}, Part::Full, maxima);
        for (const Range tiles : source.used()) {
          flow.reduce_rows({Reduction::abs_max}, Part::Full, transpose(source.rows(tiles)), maxima);
        }
      };
      find_maxima(group.left, left_maxima);
      find_maxima(group.right, right_maxima);
      flow.balance(left_maxima, right_maxima, exponents);
    });
    return exponents;
  }

  TemporaryAllocator& allocator_;
  std::vector<Task>& result_;
  int records_taken_ = 0;
  int balances_taken_ = 0;
};

// A record holds one tile's columns, so a deeper product becomes a sum of several.
std::vector<Task> one_tile_deep(const std::vector<Task>& tasks) {
  std::vector<Task> result;
  for (const Task& task : tasks) {
    if (!suits_residues(task)) {
      result.push_back(task);
      continue;
    }
    for (Index k = 0; k < left_of(task).tile_cols(); ++k) {
      Task& term = result.emplace_back(task);
      auto& [a, b, c, unused] = term.operand_array;
      a.block = a.block(all, k);
      b.block = b.block(k, all);
      if (std::exchange(term.steps_along_k, false)) term.step += k;
      if (k == 0) continue;
      term.operation.beta = 1;
      c.access = Access::ReadWrite;
    }
  }
  return result;
}

}  // namespace

bool suits_residues(const Task& task) {
  const Operation& operation = task.operation;
  if (operation.kernel != Kernel::gemm && operation.kernel != Kernel::herk) return false;
  const TiledMatrix& result = *task.last().block.matrix;
  // The residues' triangles have a real diagonal.
  const bool is_complex_syrk = operation.kernel == Kernel::herk && is_complex(result.type) &&
                               operation.symmetry == Symmetry::Symmetric;
  // Converting a matrix costs more than multiplying these by it.
  const bool is_few_vectors =
      result.rows != result.cols && std::min(result.rows, result.cols) <= tuning::few_vectors;
  const Index depth = std::min(left_of(task).cols(), result.tile_size);
  return depth > 0 && depth <= residues::most_depth &&
         std::max(result.rows, result.cols) <= residues::most_rows &&
         operation.rounding == InputRounding::None && !is_complex_syrk && !is_few_vectors;
}

std::vector<Task> multiply_by_residues(const std::vector<Task>& tasks,
                                       TemporaryAllocator& allocator) {
  const std::vector<Task> shallow = one_tile_deep(tasks);
  std::vector<Task> result;
  Converter converter(allocator, result);
  for (std::span<const Task> rest = shallow; !rest.empty();) {
    if (!suits_residues(rest[0])) {
      result.push_back(rest[0]);
      rest = rest.subspan(1);
      continue;
    }
    Group group(rest);
    rest = rest.subspan(group.tasks.size());
    converter.rewrite(std::move(group));
  }
  return result;
}

}  // namespace tilesolve::detail
