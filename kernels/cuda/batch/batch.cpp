#include "kernels/cuda/batch/batch.hpp"

#include <array>

#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/core/tiled_matrix.hpp"

namespace tilesolve::detail::gpu {
namespace {

// A call on matrices that are too large for shared memory: its steps, and their workspace.
class BySquares {
 public:
  BySquares(const BatchCall& call, std::byte* workspace)
      : call_(call), workspace_(workspace), carver_(workspace) {
    const Index count = call.count;
    const auto entry_bytes = static_cast<Index>(element_bytes(call.precision));
    factors_ = {call.precision, call.routine == BatchRoutine::SolveWithFactor ? call.a : call.result,
                count, static_cast<int>(call.n), call.inverts_factor()};

    notes_.states = carver_.take<MatrixState>(count);
    notes_.has_suspects = carver_.take<int>(1);
    potrf_counters_ = carver_.take<int>(1 + count * factors_.squares());
    trtri_counters_ = carver_.take<int>(1 + count * factors_.squares());
    for (int*& counters : iteration_counters_) counters = carver_.take<int>(1 + count);
    if (call.solves()) {
      const Index groups = ceil_div(call.nrhs, square_side(is_complex(call.precision)));
      solve_counters_ = carver_.take<int>(1 + count * groups);
      is_not_finite_ = carver_.take<bool>(count * call.nrhs);
    }
    zeroed_bytes_ = carver_.bytes();

    if (call.routine == BatchRoutine::Check) return;
    const Index real_bytes = entry_bytes / (is_complex(call.precision) ? 2 : 1);
    if (call.inverts()) notes_.diagonal = carver_.take(count * call.n * real_bytes);
    if (call.is_factored()) return;
    notes_.scales = carver_.take(count * call.n * real_bytes);
    notes_.y = carver_.take(count * call.n * entry_bytes);
    notes_.z = carver_.take(count * call.n * entry_bytes);
    if (call.solves()) {
      const Index entries = call.n * call.n;
      factors_.stack =
          Stack::column_major(carver_.take(count * entries * entry_bytes), call.n, entries);
    }
  }

  [[nodiscard]] std::size_t workspace_bytes() const { return carver_.bytes(); }

  void run(Stream& stream) const {
    check(cudaMemsetAsync(workspace_, 0, zeroed_bytes_, stream.get()), "clearing a workspace");
    if (call_.routine != BatchRoutine::SolveWithFactor)
      load_triangles(stream, call_, factors_, notes_);
    const bool factors = !call_.is_factored() && call_.routine != BatchRoutine::Check;
    if (factors) fused_potrf(stream, factors_, potrf_counters_);
    if (call_.inverts_factor())
      invert_factors(stream, factors_, notes_, trtri_counters_);
    if (factors) scan_factors(stream, call_, factors_, notes_);
    if (factors && call_.judges()) iterate_on_suspects(stream);
    if (call_.inverts()) multiply_inverses(stream, factors_, notes_);
    if (call_.solves() && call_.nrhs > 0) {
      solve_systems(stream, factors_,
                    {.b = call_.b,
                     .x = call_.result,
                     .nrhs = call_.nrhs,
                     .is_conjugated = call_.is_transposed,
                     .counters = solve_counters_,
                     .is_not_finite = is_not_finite_},
                    notes_);
    }
    finish_results(stream, call_, notes_);
  }

 private:
  void iterate_on_suspects(Stream& stream) const {
    const auto vectors = [&](void* data) { return Stack::column_major(data, call_.n, call_.n); };
    for (const int step : {0, 1}) {
      solve_systems(stream, factors_,
                    {.b = vectors(notes_.y),
                     .x = vectors(step == 0 ? notes_.y : notes_.z),
                     .nrhs = 1,
                     .is_for_suspects = true,
                     .counters = iteration_counters_.at(step)},
                    notes_);
    }
  }

  const BatchCall& call_;
  std::byte* workspace_;
  Carver carver_;
  std::size_t zeroed_bytes_ = 0;
  Factors factors_{};
  Notes notes_{};
  int* potrf_counters_ = nullptr;
  int* trtri_counters_ = nullptr;
  std::array<int*, 2> iteration_counters_{};
  int* solve_counters_ = nullptr;
  bool* is_not_finite_ = nullptr;
};

}  // namespace

std::size_t batch_workspace_bytes(Stream& stream, const BatchCall& call) {
  if (call.is_general()) return general_workspace_bytes(stream, call);
  return is_resident(call) ? 0 : BySquares(call, nullptr).workspace_bytes();
}

void run_batch(Stream& stream, const BatchCall& call, std::byte* workspace) {
  if (call.is_general()) return run_general(stream, call, workspace);
  BatchCall ordered = call;
  ordered.a = call.in_order_of_elimination(call.a);
  ordered.result = call.in_order_of_elimination(call.result);
  if (is_resident(call)) return run_resident(stream, ordered);
  BySquares(ordered, workspace).run(stream);
}

}  // namespace tilesolve::detail::gpu
