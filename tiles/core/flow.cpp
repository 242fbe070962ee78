#include "tiles/core/flow.hpp"

#include <algorithm>
#include <utility>

namespace tilesolve::detail {
namespace {

Part stored_part(Part seen, const Block& block) { return block.transposed ? flipped(seen) : seen; }

Block as_stored(Block block) {
  block.transposed = false;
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

Flow& Flow::prompt() {
  urgency_ = Urgency::Prompt;
  return *this;
}

Flow& Flow::urgent() {
  urgency_ = Urgency::Urgent;
  return *this;
}

void Flow::gemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c) {
  product(Kernel::gemm, Part::Full, alpha, a, b, beta, c);
}

void Flow::herk(double alpha, const Block& a, double beta, const Block& c) {
  product(Kernel::herk, Part::Lower, alpha, a, adjoint(a), beta, c);
}

void Flow::hemm(Scalar alpha, const Block& a, const Block& b, Scalar beta, const Block& c) {
  Operation operation{
      .kernel = Kernel::hemm, .part = stored_part(Part::Lower, a), .alpha = alpha, .beta = beta};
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

void Flow::generate(const Pattern& pattern, Part part, const Block& a) {
  unary({.kernel = Kernel::generate, .part = part, .pattern = pattern}, Access::Write, a);
}

void Flow::abs_row_sums(Part part, const Block& a, const Block& sums) {
  Block magnitudes = part == Part::Full ? a : as_stored(a);
  magnitudes.conjugated = false;
  const Part stored = stored_part(part, a);
  add({.kernel = Kernel::abs_row_sums, .part = stored, .beta = 1},
      {{magnitudes, Access::Read, Axis::m, Axis::k, stored}, {sums, Access::ReadWrite}});
}

void Flow::max_abs(Part part, const Block& a, Report& report) {
  unary({.kernel = Kernel::max_abs, .part = part, .report = &report}, Access::Read, a);
}

void Flow::scan_diagonal(Part part, const Block& a, Report& report) {
  unary({.kernel = Kernel::scan_diagonal, .part = part, .report = &report}, Access::Read, a);
}

void Flow::product(Kernel kernel, Part part, Scalar alpha, Block a, Block b, Scalar beta, Block c) {
  Operation operation{.kernel = kernel, .part = stored_part(part, c), .alpha = alpha, .beta = beta};
  if (restate(operation, {&a, &b}, c)) std::swap(a, b);
  add(operation, {{a, Access::Read, Axis::m, Axis::k},
                  {b, Access::Read, Axis::k, Axis::n},
                  {c, update_access(beta), Axis::m, Axis::n, operation.part}});
}

void Flow::triangular(Operation operation, Block a, Block b) {
  operation.part = stored_part(operation.part, a);
  restate(operation, {&a}, b);
  add(operation, {square_operand(operation, a), {b, Access::ReadWrite}});
}

void Flow::unary(Operation operation, Access access, const Block& a) {
  operation.part = stored_part(operation.part, a);
  add(operation, {{as_stored(a), access, Axis::m, Axis::n, operation.part}});
}

void Flow::add(const Operation& operation, std::initializer_list<Operand> operands) {
  Task task{.operation = operation,
            .operand_count = static_cast<int>(operands.size()),
            .urgency = std::exchange(urgency_, Urgency::None),
            .stage = stage_,
            .stage_number = stage_number_,
            .step = step_};
  std::ranges::copy(operands, task.slots.begin());
  const bool adds_nothing = task.slots[0].block.empty() && operation.beta == 1.0;
  if (!task.last().block.empty() && !adds_nothing) tasks_.push_back(task);
}

}  // namespace tilesolve::detail
