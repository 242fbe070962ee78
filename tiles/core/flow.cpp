#include "tiles/core/flow.hpp"

#include <algorithm>
#include <utility>

namespace tilesolve::detail {
namespace {

Part stored_part(Part seen, const Block& block) {
  return block.transposed != block.reversed ? flipped(seen) : seen;
}

Block as_stored(Block block) {
  block.transposed = false;
  block.conjugated = false;
  return block;
}

Block unconjugated(Block block) {
  block.conjugated = false;
  return block;
}

Access update_access(Scalar beta) { return beta == 0.0 ? Access::Write : Access::ReadWrite; }

// Transposes and conjugates a whole equation until `result` is seen as it is stored.
// Returns whether it transposed, which also reverses the order of a product's factors.
bool restate(Operation& operation, std::initializer_list<Block*> inputs, Block& result) {
  for (Block* input : inputs) {
    if (result.transposed) *input = transpose(*input);
    if (result.conjugated) *input = conjugate(*input);
  }
  if (result.conjugated) {
    operation.alpha = std::conj(operation.alpha);
    operation.beta = std::conj(operation.beta);
  }
  if (result.transposed) operation.side = flipped(operation.side);
  return std::exchange(result, as_stored(result)).transposed;
}

constexpr int first_input = 0;
constexpr int second_input = 1;

// The owners of a single tile row or column would have to fetch all of a deep factor, and do all
// the work.
std::optional<int> stationary_factor(const Block& a, const Block& b, const Block& c) {
  if (a.tile_cols() <= 1 || c.diagonal_tiles() > 1) return std::nullopt;
  return a.rows() > b.cols() ? first_input : second_input;
}

// A square operand that multiplies from one side has that side's axis twice.
Operand square_operand(const Operation& operation, const Block& a) {
  const Axis axis = operation.side == Side::Left ? Axis::m : Axis::n;
  return {a, Access::Read, axis, axis, operation.part};
}

}  // namespace

void Flow::begin_stage(const char* name) {
  stage_ = name;
  ++stage_number_;
  step_ = 0;
}

Flow& Flow::high_priority() {
  urgency_ = Urgency::HighPriority;
  return *this;
}

Flow& Flow::urgent() {
  urgency_ = Urgency::Urgent;
  return *this;
}

Flow& Flow::in_steps() {
  in_steps_ = true;
  return *this;
}

void Flow::gemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c) {
  product({.kernel = Kernel::gemm, .alpha = alpha, .beta = beta}, a, b, c);
}

void Flow::herk(Scalar alpha, const Block& a, Scalar beta, const Block& c, Symmetry symmetry) {
  product({.kernel = Kernel::herk,
           .part = Part::Lower,
           .alpha = alpha,
           .beta = beta,
           .symmetry = symmetry},
          a, reflect(symmetry, a), c);
}

void Flow::hemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c,
                Symmetry symmetry) {
  Operation operation{.kernel = Kernel::hemm,
                      .part = stored_part(Part::Lower, a),
                      .alpha = alpha,
                      .beta = beta,
                      .symmetry = symmetry};
  Block input = b;
  Block result = c;
  restate(operation, {&input}, result);
  add(operation, {square_operand(operation, as_stored(a)), {input}, {result, update_access(beta)}});
}

void Flow::trsm(Side side, Part part, Diag diag, Scalar alpha, const Block& a, const Block& b) {
  triangular({Kernel::trsm, part, side, diag, alpha}, a, b);
}

void Flow::trmm(Side side, Part part, Diag diag, Scalar alpha, const Block& a, const Block& b) {
  triangular({Kernel::trmm, part, side, diag, alpha}, a, b);
}

void Flow::potrf(const Block& a, Report& pivots) {
  unary({.kernel = Kernel::potrf, .part = Part::Lower, .report = &pivots}, Access::ReadWrite, a);
}

void Flow::trtri(Diag diag, const Block& a) {
  unary({.kernel = Kernel::trtri, .part = Part::Lower, .diag = diag}, Access::ReadWrite, a);
}

void Flow::lauum(const Block& a) {
  unary({.kernel = Kernel::lauum, .part = Part::Lower}, Access::ReadWrite, a);
}

void Flow::getrf(const Block& ipiv, const Block& panel) {
  add({.kernel = Kernel::getrf}, {{ipiv, Access::Write}, {panel, Access::ReadWrite}});
}

void Flow::getrf_without_pivoting(const Block& panel) {
  add({.kernel = Kernel::getrf}, {{panel, Access::ReadWrite}});
}

void Flow::geqrf(const Block& tau, const Block& work, const Block& more_work, const Block& panel) {
  add({.kernel = Kernel::geqrf}, {{tau, Access::Write},
                                  {work, Access::Write},
                                  {more_work, Access::Write},
                                  {panel, Access::ReadWrite}});
}

void Flow::plan_swaps(const Block& ipiv, const Block& plan) {
  add({.kernel = Kernel::plan_swaps, .top_end = plan.stored_rows.end * plan.matrix->tile_size},
      {{ipiv}, {plan, Access::Write}});
}

void Flow::laswp(Direction direction, const Block& plan, const Block& top) {
  add({.kernel = Kernel::laswp, .direction = direction},
      {{plan, Access::Read, Axis::m, Axis::k}, {unconjugated(top), Access::ReadWrite}});
}

void Flow::laswp(const Block& plan, const Block& top, const Block& below) {
  add({.kernel = Kernel::laswp}, {{plan, Access::Read, Axis::k, Axis::k},
                                  {unconjugated(top), Access::ReadWrite, Axis::k, Axis::n},
                                  {unconjugated(below), Access::ReadWrite}});
}

void Flow::scale_rows(const Block& tau, const Block& a) {
  add({.kernel = Kernel::scale_rows, .conjugates = tau.conjugated != a.conjugated},
      {{unconjugated(tau), Access::Read, Axis::m, Axis::k}, {unconjugated(a), Access::ReadWrite}});
}

void Flow::generate(Pattern pattern, Part part, const Block& a, Scalar beta) {
  pattern.transposed = a.transposed;
  unary({.kernel = Kernel::generate, .part = part, .beta = beta, .pattern = pattern},
        pattern.spares_diagonal ? Access::ReadWrite : update_access(beta), a);
}

void Flow::geadd(Part part, const Block& a, Scalar beta, const Block& b) {
  if (b.transposed) return geadd(flipped(part), transpose(a), beta, transpose(b));
  add({.kernel = Kernel::geadd,
       .part = part,
       .beta = beta,
       .conjugates = a.conjugated != b.conjugated},
      {{unconjugated(a), Access::Read, Axis::m, Axis::n, stored_part(part, a)},
       {unconjugated(b), update_access(beta), Axis::m, Axis::n, part}});
}

void Flow::geadd(Part part, const Block& rows, const Block& a, const Block& cols, Scalar beta,
                 const Block& b) {
  if (b.transposed) return geadd(flipped(part), cols, transpose(a), rows, beta, transpose(b));
  add({.kernel = Kernel::geadd,
       .part = part,
       .beta = beta,
       .conjugates = a.conjugated != b.conjugated},
      {{unconjugated(a), Access::Read, Axis::m, Axis::n, stored_part(part, a)},
       {rows, Access::Read, Axis::m, Axis::k},
       {cols, Access::Read, Axis::n, Axis::k},
       {unconjugated(b), update_access(beta), Axis::m, Axis::n, part}});
}

void Flow::mirror(Symmetry symmetry, Part part, const Block& a) {
  add({.kernel = Kernel::mirror, .part = stored_part(part, a), .symmetry = symmetry},
      {{as_stored(a), Access::ReadWrite}});
}

void Flow::reduce_rows(const RowFold& fold, Part part, const Block& a, const Block& results) {
  const Part stored = stored_part(part, a);
  add({.kernel = Kernel::reduce_rows,
       .part = stored,
       .alpha = fold.scale,
       .beta = 1,
       .symmetry = fold.symmetry,
       .reduction = fold.reduction},
      {{unconjugated(a), Access::Read, Axis::m, Axis::k, stored}, {results, Access::ReadWrite}},
      first_input);
}

void Flow::row_dots(const Block& a, const Block& b, const Block& results) {
  add({.kernel = Kernel::reduce_rows, .beta = 1, .reduction = Reduction::dot},
      {{a, Access::Read, Axis::m, Axis::k},
       {b, Access::Read, Axis::m, Axis::k},
       {results, Access::ReadWrite}},
      first_input);
}

void Flow::max_abs(Part part, const Block& a, Report& report) {
  unary({.kernel = Kernel::max_abs, .part = part, .report = &report}, Access::Read, a);
}

void Flow::scan_diagonal(Part part, const Block& a, Report& report) {
  unary({.kernel = Kernel::scan_diagonal, .part = part, .report = &report}, Access::Read, a);
}

void Flow::balance(const Block& left_maxima, const Block& right_maxima, const Block& exponents) {
  add({.kernel = Kernel::balance}, {{left_maxima}, {right_maxima}, {exponents, Access::Write}});
}

void Flow::to_residues(Operation conversion, const Block& a, const std::optional<Block>& exponents,
                       const Block& records) {
  conversion.kernel = Kernel::to_residues;
  const Operand factor{a, Access::Read, Axis::m, Axis::k, stored_part(conversion.factor_part, a)};
  const Operand result{records, Access::Write};
  if (!exponents) return add(conversion, {factor, result}, first_input);
  add(conversion, {factor, {*exponents, Access::Read, Axis::k, Axis::n}, result}, first_input);
}

void Flow::residue_product(Operation product, const Block& a, const Block& b, const Operand& c) {
  product.kernel = product.kernel == Kernel::herk ? Kernel::residue_herk : Kernel::residue_gemm;
  product.conjugates = a.conjugated;
  product.conjugates_second = b.conjugated;
  add(product, {{unconjugated(a), Access::Read, Axis::m, Axis::k},
                {unconjugated(b), Access::Read, Axis::n, Axis::k},
                c});
}

void Flow::add_non_finite(const Task& product) {
  auto [a, b, c, unused] = product.operand_array;
  c.access = Access::ReadWrite;
  add({.kernel = Kernel::add_non_finite, .part = c.part, .alpha = product.operation.alpha},
      {a, b, c});
}

void Flow::mark_as_cholesky() {
  for (Task& task : tasks_) task.in_cholesky = true;
}

void Flow::stop_at_failed_pivot() {
  for (Task& task : tasks_) task.stops_at_failed_pivot = true;
}

void Flow::allow_half_precision() {
  for (Task& task : tasks_) {
    task.operation.rounding = task.step == 0 ? InputRounding::TwoHalves : InputRounding::Half;
  }
}

void Flow::product(Operation operation, Block a, Block b, Block c) {
  if (operation.alpha == 0.0) {  // as in BLAS, neither factor is read
    a = a(all, before(0));
    b = b(before(0), all);
  }
  operation.part = stored_part(operation.part, c);
  if (restate(operation, {&a, &b}, c)) std::swap(a, b);
  add(operation,
      {{a, Access::Read, Axis::m, Axis::k},
       {b, Access::Read, Axis::k, Axis::n},
       {c, update_access(operation.beta), Axis::m, Axis::n, operation.part}},
      in_steps_ ? std::nullopt : stationary_factor(a, b, c));
}

void Flow::triangular(Operation operation, Block a, Block b) {
  operation.part = stored_part(operation.part, a);
  restate(operation, {&a}, b);
  add(operation, {square_operand(operation, a), {b, Access::ReadWrite}});
}

void Flow::unary(Operation operation, Access access, const Block& a) {
  operation.part = stored_part(operation.part, a);
  if (a.reversed) operation.reversed_order = a.matrix->rows;
  add(operation, {{as_stored(a), access, Axis::m, Axis::n, operation.part}});
}

void Flow::add(const Operation& operation, std::initializer_list<Operand> operands,
               std::optional<int> stationary_input) {
  Task task{.operation = operation,
            .operand_count = static_cast<int>(operands.size()),
            .stationary_input = stationary_input,
            .urgency = std::exchange(urgency_, Urgency::None),
            .stage = stage_,
            .stage_number = stage_number_,
            .step = step_,
            .steps_along_k = std::exchange(in_steps_, false)};
  // With a minus sign in its zero, as conjugation leaves one, cuBLAS would read C.
  if (operation.beta == 0.0) task.operation.beta = 0;
  std::ranges::copy(operands, task.operand_array.begin());
  // R A R times R B R is R (A B) R, so reversal changes only which triangle is meant.
  for (Operand& operand : task.operands()) operand.block.reversed = false;
  const bool adds_nothing = task.operand_array[0].block.empty() && operation.beta == 1.0;
  if (!task.last().block.empty() && !adds_nothing) tasks_.push_back(task);
}

}  // namespace tilesolve::detail
