#include "tiles/batches/posed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include "tiles/batches/tuning.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"
#include "tiles/solvers/internals.hpp"
#include "tiles/solvers/tuning.hpp"

namespace tilesolve::detail {
namespace {

void require(bool condition, const char* message) {
  if (!condition) throw InvalidArgument(message);
}

// A lone row's or column's stride means nothing, so it is made to suit BLAS.
Stack checked(const char* name, Stack stack, Index rows, Index cols) {
  if (rows == 0 || cols == 0) return {};
  if (stack.data == nullptr) throw InvalidArgument(fmt::format("{} is null", name));
  if (rows == 1) stack.row_stride = 1;
  if (cols == 1) stack.col_stride = stack.row_stride == 1 ? rows : 1;
  const bool by_columns = stack.row_stride == 1 && stack.col_stride >= rows;
  const bool by_rows = stack.col_stride == 1 && stack.row_stride >= cols;
  if (!(by_columns || by_rows) ||
      std::max(stack.row_stride, stack.col_stride) > std::numeric_limits<int>::max()) {
    throw InvalidArgument(fmt::format(
        "{} is {} x {} with strides of {} and {}: one must be 1, and the other must step over a "
        "whole column or row, and fit an int",
        name, rows, cols, stack.row_stride, stack.col_stride));
  }
  return stack;
}

bool is_same(const Stack& one, const Stack& other, Index count) {
  return one.data == other.data && one.row_stride == other.row_stride &&
         one.col_stride == other.col_stride &&
         (count == 1 || one.matrix_stride == other.matrix_stride);
}

// Whether two of its entries share a place, as far as the order of its strides tells.
bool overlaps_itself(const Stack& a, Index count, Index rows, Index cols) {
  std::array steps{std::pair(a.row_stride, rows), std::pair(a.col_stride, cols),
                   std::pair(std::abs(a.matrix_stride), count)};
  std::ranges::sort(steps);
  Index reach = 0;
  for (const auto& [step, length] : steps) {
    if (length > 1 && step <= reach) return true;
    reach += (length - 1) * step;
  }
  return false;
}

// Whether their ranges of addresses meet.
bool may_b_overlap_a(const BatchCall& call) {
  const auto range_of = [&](const Stack& a, Index height, Index width) {
    const auto bytes = static_cast<Index>(element_bytes(call.precision));
    const auto first = reinterpret_cast<std::intptr_t>(a.data);
    const Index last_matrix = (call.count - 1) * a.matrix_stride;
    const Index entries = (height - 1) * a.row_stride + (width - 1) * a.col_stride + 1;
    return std::pair(first + std::min<Index>(last_matrix, 0) * bytes,
                     first + (std::max<Index>(last_matrix, 0) + entries) * bytes);
  };
  const auto [a_begin, a_end] = range_of(call.a, call.n, call.n);
  const auto [begin, end] = range_of(call.b, call.n, call.nrhs);
  return begin < a_end && a_begin < end;
}

void require_result_apart(const BatchCall& call, bool retries) {
  const Stack& result = call.result;
  if (result.data == nullptr) return;
  require(!overlaps_itself(result, call.count, call.result_rows(), call.result_cols()),
          "the result's matrix stride must keep its matrices apart");
  const Stack& replaced = call.solves() ? call.b : call.a;
  require(!call.solves() || result.data != call.a.data, "the result of a solve cannot be A");
  if (result.data != replaced.data) return;
  require(call.routine != BatchRoutine::LogDeterminant && is_same(result, replaced, call.count),
          "the result begins where an input does, and must then have its shape and strides");
  require(!retries, "an automatic jitter retries from the inputs, so the result must be apart");
}

BatchCall call_for(const Batch& batch) {
  require(batch.routine >= BatchRoutine{} && batch.routine <= BatchRoutine::LogDeterminant,
          "there is no such routine");
  BatchCall call{.routine = batch.routine,
                 .precision = to_precision(to_element_type(batch.precision)),
                 .count = batch.count,
                 .n = batch.n,
                 .tolerance = batch.symmetry_tolerance.value_or(-1),
                 .jitter = SolverInternals::amount_of(batch.jitter)};
  call.goes_forward = batch.routine != BatchRoutine::BackSubstitution;
  call.goes_back = batch.routine != BatchRoutine::ForwardSubstitution;
  if (call.substitutions() == 1) call.routine = BatchRoutine::SolveWithFactor;
  if (call.solves()) call.nrhs = batch.nrhs;
  if (std::min({call.count, call.n, call.nrhs}) < 0 ||
      std::max(call.n, call.nrhs) > static_cast<Index>(Failure::last_index)) {
    throw InvalidArgument(
        fmt::format("a batch cannot have {} matrices of order {}, with {} "
                    "right-hand sides",
                    call.count, call.n, call.nrhs));
  }
  const bool retries = SolverInternals::is_automatic(batch.jitter);
  const bool is_definite = !call.is_general() && !call.is_factored();
  require(!batch.symmetry_tolerance || call.tolerance >= 0,
          "the symmetry tolerance is not 0 or more");
  require(
      is_definite || !(batch.symmetry_tolerance || retries || call.jitter != 0),
      "a jitter and the symmetry check are for positive definite matrices that are to be factored");
  if (call.count == 0) return call;
  require(call.n > 0 || call.routine != BatchRoutine::LogDeterminant,
          "a determinant needs matrices of order 1 or more");

  call.a = checked("A", batch.a, call.n, call.n);
  call.b = checked("B", batch.b, call.n, call.nrhs);
  if (call.routine != BatchRoutine::Check)
    call.result = checked("the result", batch.result, call.result_rows(), call.result_cols());
  require_result_apart(call, retries);
  call.may_overwrite_a = batch.may_overwrite_a && !retries &&
                         !overlaps_itself(call.a, call.count, call.n, call.n) &&
                         !may_b_overlap_a(call);
  call.checks_overflow = batch.checks_overflow;
  if (call.n > 0) {
    call.most_copies = std::max<Index>(
        1, allowed_workspace_bytes(call) / (call.n * call.n * element_bytes(call.precision)));
  }
  call.is_transposed = batch.uplo == Uplo::Upper && !call.is_general();
  if (call.is_transposed) call.a = transposed(call.a);
  if (call.is_transposed && !call.solves()) call.result = transposed(call.result);
  call.small_pivot = tuning::small_pivot(is_single(call.precision));
  call.singular_eigenvalue = singular_eigenvalue(call.precision, call.n) /
                             (call.is_general() ? tuning::rounding_margin : 1);
  return call;
}

}  // namespace

Posed::Posed(const Context& its_context, const Batch& given)
    : context(its_context), batch(given), call(call_for(given)), nearest(its_context) {
  Engine& engine = engine_of(context);
  require(engine.on_cluster() == nullptr,
          "a cluster takes no batches: give each rank a context of its own");
  if (call.routine == BatchRoutine::MixedSolve &&
      (call.nrhs == 0 || !engine.refines(call.precision, call.n, call.nrhs)))
    call.routine = BatchRoutine::Solve;
  if (engine.backend() == Backend::Cpu) return;
  Executor& executor = *engine.placer().executor();
  const Space space = executor.space_of(call.a.data != nullptr ? call.a.data : call.result.data);
  for (const Stack* other : {&call.b, &call.result}) {
    require(other->data == nullptr || executor.space_of(other->data) == space,
            "a batch's arrays must all be on the host, or all on one GPU");
  }
  on_gpu = is_device(space);
  if (on_gpu) {
    device = space;
  } else {
    nearest = Internals::make_context(engine.on_host());
  }
}

bool Posed::has_automatic_jitter() const { return SolverInternals::is_automatic(batch.jitter); }

bool Posed::is_direct() const {
  Engine& engine = engine_of(context);
  if (call.routine == BatchRoutine::Check) return true;
  if (call.routine == BatchRoutine::MixedSolve || engine.placer().has_budget() ||
      engine.arithmetic() == Arithmetic::Residues)
    return false;
  if (on_gpu && call.routine == BatchRoutine::SolveWithFactor && call.n > tuning::largest_direct)
    return call.nrhs <= tuning::most_direct_sides;
  if (on_gpu) {
    return call.n <=
               (call.is_general() ? tuning::largest_direct_general : tuning::largest_direct) &&
           call.flops() <= tuning::most_direct_flops;
  }
  const Index at_once = std::min<Index>(call.most_on_host_at_once(), CpuExecutor::thread_count());
  if (engine.backend() == Backend::Cpu && at_once == CpuExecutor::thread_count())
    return call.flops() <= tuning::most_flops_on_one_core;
  return call.flops() <= tuning::most_direct_host_flops * static_cast<double>(at_once);
}

BatchExecutor& Posed::executor() const {
  BatchExecutor* executor = engine_of(nearest).placer().executor()->batches();
  require(executor != nullptr, "a simulation takes no batches");
  return *executor;
}

void Posed::await_host_arrays(void* stream) const {
  if (on_gpu || context.backend() != Backend::Cuda) return;
  BatchExecutor& gpu = *engine_of(context).placer().executor()->batches();
  gpu.require_waitable({.stream = stream});
  gpu.wait({.stream = stream});
}

std::span<std::byte> Posed::workspace(std::span<std::byte> given, std::size_t bytes) const {
  if (bytes == 0) return {};
  if (given.empty())
    return engine_of(nearest).kept_memory().take(KeptMemory::Use::workspace, device, bytes);
  require_workspace(given, bytes);
  return given;
}

std::size_t allowed_workspace_bytes(const BatchCall& call) {
  return std::max<std::size_t>(
      call.count * call.n * call.n * element_bytes(call.precision) / tuning::workspace_divisor,
      tuning::least_piece_bytes);
}

void require_workspace(std::span<std::byte> workspace, std::size_t bytes) {
  if (workspace.size() < bytes) {
    throw InvalidArgument(
        fmt::format("the workspace has {} bytes, and the batch needs {}", workspace.size(), bytes));
  }
  require(bytes == 0 || (workspace.data() != nullptr &&
                         reinterpret_cast<std::uintptr_t>(workspace.data()) % 256 == 0),
          "the workspace must be aligned to 256 bytes, and not null");
}

}  // namespace tilesolve::detail
