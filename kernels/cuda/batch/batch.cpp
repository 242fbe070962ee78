#include "kernels/cuda/batch/batch.hpp"

#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/status.hpp"
#include "tiles/core/tiled_matrix.hpp"
#include "tiles/core/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

// A call on matrices that are too large for shared memory: its steps, and their workspace.
class BySquares {
 public:
  BySquares(const BatchCall& call, std::byte* workspace)
      : call_(call),
        workspace_(workspace),
        carver_(workspace),
        factors_{call.precision, call.solves() ? call.a : call.result, call.count,
                 static_cast<int>(call.n), call.inverts_factor()} {
    take_what_begins_as_zeros();
    zeroed_bytes_ = carver_.bytes();
    take_the_rest();
  }

  [[nodiscard]] std::size_t workspace_bytes() const { return carver_.bytes(); }

  void run(Stream& stream) const {
    check(cudaMemsetAsync(workspace_, 0, zeroed_bytes_, stream.get()), "clearing a workspace");
    if (call_.routine != BatchRoutine::SolveWithFactor)
      load_triangles(stream, call_, factors_, notes_);
    if (factors()) fused_potrf(stream, factors_, potrf_counters_);
    if (call_.inverts_factor()) invert_factors(stream, factors_, notes_, trtri_counters_);
    if (factors()) scan_factors(stream, call_, factors_, notes_);
    if (factors() && call_.judges()) iterate_on_suspects(stream, factors_, notes_, iteration_);
    if (call_.inverts()) multiply_inverses(stream, factors_, notes_);
    if (call_.nrhs > tuning::few_vectors) {
      solve_by_squares(stream, call_, factors_, notes_, solve_counters_);
    } else if (call_.nrhs > 0) {
      solve_by_vectors(stream, call_, factors_, notes_, solve_);
    }
    finish_results(stream, call_, notes_);
  }

 private:
  [[nodiscard]] bool factors() const {
    return !call_.is_factored() && call_.routine != BatchRoutine::Check;
  }
  [[nodiscard]] Index parts() const { return is_complex(call_.precision) ? 2 : 1; }

  Sweeps take_sweeps(int each, Index vectors) {
    return {each, !call_.goes_forward, carver_.take<double>(each * vectors * call_.n * parts()),
            carver_.take<int>(1)};
  }

  void take_what_begins_as_zeros() {
    const Index count = call_.count;
    notes_.states = carver_.take<MatrixState>(count);
    notes_.has_suspects = carver_.take<int>(1);
    notes_.is_not_finite = carver_.take<bool>(count * call_.nrhs);
    potrf_counters_ = carver_.take<int>(1 + 2 * count * factors_.squares());
    trtri_counters_ = carver_.take<int>(1 + count * factors_.squares());
    if (factors()) iteration_ = take_sweeps(4, count);
    if (call_.nrhs > tuning::few_vectors) {
      const Index groups = ceil_div(call_.nrhs, square_side(is_complex(call_.precision)));
      solve_counters_ = carver_.take<int>(1 + count * groups);
    } else {
      solve_ = take_sweeps(call_.substitutions(), count * call_.nrhs);
    }
  }

  void take_the_rest() {
    const auto entry_bytes = static_cast<Index>(element_bytes(call_.precision));
    const Index vector_bytes = call_.count * call_.n * entry_bytes;
    if (call_.inverts()) notes_.diagonal = carver_.take(vector_bytes / parts());
    if (!factors()) return;
    notes_.scales = carver_.take(vector_bytes / parts());
    notes_.y = carver_.take(vector_bytes);
    notes_.z = carver_.take(vector_bytes);
    if (!call_.solves() || call_.may_overwrite_a) return;
    const Index ld = call_.n + Factors::spare_rows;
    factors_.are_paired = true;
    factors_.stack = Stack::column_major(
        carver_.take(ceil_div(call_.count, 2) * ld * call_.n * entry_bytes), ld, ld * call_.n);
  }

  const BatchCall& call_;
  std::byte* workspace_;
  Carver carver_;
  Factors factors_;
  std::size_t zeroed_bytes_ = 0;
  Notes notes_{};
  int* potrf_counters_ = nullptr;
  int* trtri_counters_ = nullptr;
  int* solve_counters_ = nullptr;
  Sweeps iteration_{};
  Sweeps solve_{};
};

}  // namespace

std::size_t batch_workspace_bytes(Stream& stream, const BatchCall& call) {
  if (call.is_general()) return general_workspace_bytes(stream, call);
  return is_resident(stream, call) ? 0 : BySquares(call, nullptr).workspace_bytes();
}

void run_batch(Stream& stream, const BatchCall& call, std::byte* workspace) {
  if (call.is_general()) return run_general(stream, call, workspace);
  BatchCall ordered = call;
  ordered.a = call.in_order_of_elimination(call.a);
  ordered.result = call.in_order_of_elimination(call.result);
  if (is_resident(stream, call)) return run_resident(stream, ordered);
  BySquares(ordered, workspace).run(stream);
}

}  // namespace tilesolve::detail::gpu
