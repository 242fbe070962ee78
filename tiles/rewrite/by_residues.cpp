#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "kernels/residues/operands.hpp"
#include "tiles/core/tuning.hpp"
#include "tiles/rewrite/passes.hpp"
#include "tiles/rewrite/product_group.hpp"
#include "tiles/rewrite/tuning.hpp"

namespace tilesolve::detail {
namespace {

// Room for the records of one or two steps, each of which takes up to `step_tiles` tiles of rows.
Layout records_of_steps(const Block& left, const Block& right, Index step_tiles, int extra_moduli) {
  const TiledMatrix& matrix = *left.matrix;
  const Index tile_size = std::min(matrix.tile_size, std::max(left.rows(), right.rows()));
  const residues::Format format = residues::format_for(to_precision(matrix.type), extra_moduli,
                                                       std::min(matrix.tile_size, left.cols()));
  const auto matrix_bytes =
      static_cast<double>(matrix.bytes({0, matrix.tile_rows()}, {0, matrix.tile_cols()}));
  const Index affordable = static_cast<Index>(tuning::most_record_bytes(matrix_bytes)) /
                           (tile_size * format.record_bytes());
  const Index tiles = std::clamp(affordable, step_tiles, tuning::steps_under_way * step_tiles);
  return {format.record_bytes(), tiles * tile_size, tile_size, ElementType::Byte};
}

// Converts each tile of a group just before its first use, and multiplies the records.
class GroupRewriter {
 public:
  GroupRewriter(ProductGroup& group, int turn, TemporaryAllocator& allocator,
                std::vector<Task>& result)
      : group_(group), turn_(turn), allocator_(allocator), result_(result) {}

  void run() {
    place_records();
    if (!group_.is_gram()) balance();  // a factor times itself is balanced as it is
    for (const Task& task : group_.tasks()) {
      suits_residues(task) ? multiply(task) : result_.push_back(task);
    }
  }

 private:
  [[nodiscard]] int extra_moduli() const { return group_.tasks()[0].operation.extra_moduli; }

  // Groups take the two ends of one buffer in turn, and so meet only if it is short.
  void place_records() {
    const GroupColumn& left = group_.column(Side::Left);
    const GroupColumn& right = group_.column(Side::Right);
    const Index left_tiles = left.whole().tile_rows();
    const Index right_tiles = right.whole().tile_rows();
    const bool needs_both = !group_.is_gram() && left.span().overlaps(right.span());
    const Layout layout = records_of_steps(
        left.whole(), right.whole(),
        needs_both ? left_tiles + right_tiles : std::max(left_tiles, right_tiles), extra_moduli());
    buffer_ = transpose(Block(allocator_.temporary(0, layout)));

    const Index before_right = group_.is_gram() ? 0 : left.span().size();
    const Index first = turn_ == 0 ? 0 : buffer_.tile_rows() - before_right - right.span().size();
    left_offset_ = first - left.span().begin;
    right_offset_ = first + before_right - right.span().begin;
  }

  [[nodiscard]] Block records_of(const Factor& factor, Side side) const {
    const Index offset = side == Side::Left ? left_offset_ : right_offset_;
    Block records = buffer_({factor.rows().begin + offset, factor.rows().end + offset}, 0);
    records.conjugated = factor.block.conjugated;
    return records;
  }

  // Finds the exponents that bring each column of one factor and its partner in the other to one
  // size.
  void balance() {
    const Task& first = group_.tasks()[0];
    const Block factor = factor_of(first, Side::Left).block;
    const auto vector = [&](int number, ElementType type) {
      return Block(
          allocator_.temporary(number, {factor.cols(), 1, factor.matrix->tile_size, type}));
    };
    const Block left_maxima = vector(2 * turn_, ElementType::Double);
    const Block right_maxima = vector(2 * turn_ + 1, ElementType::Double);
    const Block exponents = vector(turn_, ElementType::Int32);
    append_like(ahead_of(first), result_, [&](Flow& flow) {
      const auto find_maxima = [&](Side side, const Block& maxima) {
        flow.generate({}, Part::Full, maxima);
        for (const auto& [block, part] : group_.column(side).used()) {
          flow.reduce_rows({Reduction::abs_max, Symmetry::Triangular}, flipped(part),
                           transpose(block), maxima);
        }
      };
      find_maxima(Side::Left, left_maxima);
      find_maxima(Side::Right, right_maxima);
      flow.balance(left_maxima, right_maxima, exponents);
    });
    exponents_ = exponents;
  }

  // Returns the records of the product's factor on that side.
  Block convert(const Task& product, Side side) {
    const Factor factor = factor_of(product, side);
    append_like(ahead_of(product), result_, [&](Flow& flow) {
      for (const Factor& run : group_.column(side).take_unconverted(factor.rows())) {
        flow.to_residues({.side = side,
                          .factor_part = run.part,
                          .extra_moduli = extra_moduli(),
                          .omits_non_finite = !product.in_cholesky},
                         run.block, exponents_, records_of(run, side));
      }
    });
    return records_of(factor, side);
  }

  void multiply(const Task& product) {
    const Block a = convert(product, Side::Left);
    const Block b = convert(product, Side::Right);
    Operation operation = product.operation;
    operation.depth = factor_of(product, Side::Left).block.cols();
    if (operation.kernel == Kernel::trmm) {  // its records let it overwrite a factor
      operation.part = Part::Full;
      operation.factor_part = factor_of(product, operation.side).part;
    }
    append_like(product, result_, [&](Flow& flow) {
      flow.residue_product(operation, a, b, product.last());
      if (!product.in_cholesky) flow.add_non_finite(product);
    });
  }

  // Conversions are short, and so overlap the products of the step before.
  static Task ahead_of(Task product) {
    product.urgency = std::max(product.urgency, Urgency::HighPriority);
    return product;
  }

  ProductGroup& group_;
  int turn_;
  TemporaryAllocator& allocator_;
  std::vector<Task>& result_;
  Block buffer_;
  Index left_offset_ = 0;  // from a factor's tile row to that of its records
  Index right_offset_ = 0;
  std::optional<Block> exponents_;
};

// A record holds one tile's columns, so a deeper product becomes a sum of several.
std::vector<Task> one_tile_deep(const std::vector<Task>& tasks) {
  std::vector<Task> result;
  for (const Task& task : tasks) {
    if (!suits_residues(task) || task.operation.kernel == Kernel::trmm) {
      result.push_back(task);
      continue;
    }
    for (Index k = 0; k < task.operands()[0].block.tile_cols(); ++k) {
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
  if (task.stays_native) return false;
  const Operation& operation = task.operation;
  // Other routines multiply rows with a NaN or an infinity again, natively, which needs the factor
  // that a trmm has overwritten by then.
  const bool is_suitable_trmm = operation.kernel == Kernel::trmm && task.in_cholesky;
  if (operation.kernel != Kernel::gemm && operation.kernel != Kernel::herk && !is_suitable_trmm)
    return false;
  const TiledMatrix& result = *task.last().block.matrix;
  // A product by residues takes a complex triangle for Hermitian, and zeroes its imaginary
  // diagonal.
  const bool is_complex_syrk = operation.kernel == Kernel::herk && is_complex(result.type) &&
                               operation.symmetry == Symmetry::Symmetric;
  // Converting a matrix costs more than multiplying these by it.
  const bool is_few_vectors =
      result.rows != result.cols && std::min(result.rows, result.cols) <= tuning::few_vectors;
  const Index depth = std::min(factor_of(task, Side::Left).block.cols(), result.tile_size);
  return depth > 0 && depth <= residues::most_depth &&
         std::max(result.rows, result.cols) <= residues::most_rows &&
         operation.rounding == InputRounding::None && !is_complex_syrk && !is_few_vectors;
}

Layout records_for_cholesky(const TiledMatrix& matrix) {
  return records_of_steps(Block(matrix), Block(matrix), matrix.tile_rows(), 0);
}

std::vector<Task> multiply_by_residues(const std::vector<Task>& tasks,
                                       TemporaryAllocator& allocator) {
  const std::vector<Task> shallow = one_tile_deep(tasks);
  std::vector<Task> result;
  int groups = 0;
  for (std::span<const Task> rest = shallow; !rest.empty();) {
    if (!suits_residues(rest[0])) {
      result.push_back(rest[0]);
      rest = rest.subspan(1);
      continue;
    }
    ProductGroup group(rest);
    GroupRewriter(group, groups++ % tuning::steps_under_way, allocator, result).run();
    rest = rest.subspan(group.tasks().size());
  }
  return result;
}

}  // namespace tilesolve::detail
