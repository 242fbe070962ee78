#include "tiles/batches/direct.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "tiles/batches/outcome.hpp"
#include "tiles/batches/tuning.hpp"
#include "tiles/executors/cpu/cpu_executor.hpp"
#include "tiles/solvers/automatic_jitter.hpp"

namespace tilesolve::detail {
namespace {

Dependence dependence_of(const BatchCall& call, const Finding& finding) {
  return {finding.dependent_column, finding.eigenvalue, call.precision};
}

// One matrix's tries with an automatic jitter.
class Tries {
 public:
  Tries(const BatchCall& call, std::span<const double> diagonal)
      : call_(call), amounts_(call.precision, diagonal) {}

  // Given what the last try found, returns whether it takes another.
  bool go_on_after(const Finding& finding) {
    if (last_error_) return false;
    const auto error = curable_error(finding);
    failure_ = error ? Failure{} : finding.failure;
    if (error && !amounts_.grow()) last_error_ = amounts_.last_error(*error);
    return error.has_value();
  }

  // A NaN makes it fail for certain, and so have NaN for its result.
  [[nodiscard]] double amount() const { return last_error_ ? std::nan("") : amounts_.amount(); }

  void record(BatchOutcome& outcome, Index matrix) const {
    if (last_error_)
      return record_error(outcome, matrix, last_error_->info(),
                          std::make_exception_ptr(*last_error_));
    if (failure_) return record_failure(outcome, call_, matrix, failure_);
    outcome.details[matrix].jitter = amounts_.amount();
    if (const auto warning = amounts_.warning()) outcome.warnings.push_back({matrix, *warning});
  }

 private:
  // If a larger amount might mend it.
  [[nodiscard]] std::optional<NotPositiveDefinite> curable_error(const Finding& finding) const {
    if (finding.failure.flaw() == Flaw::pivot)
      return not_definite(call_.given_row(finding.failure.row()));
    if (finding.failure || amounts_.tolerates(dependence_of(call_, finding))) return std::nullopt;
    return as_error(dependence_of(call_, finding));
  }

  const BatchCall& call_;
  AutomaticJitter amounts_;
  std::optional<NotPositiveDefinite> last_error_;
  Failure failure_;
};

}  // namespace

Direct::Direct(const Posed& posed, const BatchCall& call)
    : posed_(posed), call_(call), executor_(posed.executor()) {
  const auto bytes_for = [&](Index count) {
    return executor_.workspace_bytes(call.piece(0, count), posed.device);
  };
  const double by_time =
      tuning::most_flops_in_piece(posed.on_gpu, CpuExecutor::thread_count()) / call.work();
  piece_size_ =
      std::min(call.count,
               static_cast<Index>(std::clamp<double>(by_time, 1, tuning::most_matrices_in_piece)));
  workspace_bytes_ = bytes_for(piece_size_);

  const std::size_t allowed = allowed_workspace_bytes(call);
  if (workspace_bytes_ > allowed) {
    for (Index too_many = std::exchange(piece_size_, 1); too_many - piece_size_ > 1;) {
      const Index middle = std::midpoint(piece_size_, too_many);
      (bytes_for(middle) <= allowed ? piece_size_ : too_many) = middle;
    }
    piece_size_ = ceil_div(call.count, ceil_div(call.count, piece_size_));  // all about as large
    workspace_bytes_ = bytes_for(piece_size_);
  }
  // A smaller last piece may go another way.
  if (const Index rest = call.count % piece_size_; rest > 0)
    workspace_bytes_ = std::max(workspace_bytes_, bytes_for(rest));
}

void Direct::enqueue(void* stream, std::int32_t* info, std::span<std::byte> workspace) const {
  BatchCall call = call_;
  call.info = info;
  for (Index first = 0; first < call.count; first += piece_size_) {
    executor_.run(call.piece(first, std::min(piece_size_, call.count - first)),
                  {posed_.device, stream, workspace});
  }
}

void Direct::run(std::span<std::byte> workspace, BatchOutcome& outcome, Index offset) const {
  Engine& engine = engine_of(posed_.context);
  const Launch launch{posed_.device, engine.stream(), workspace};
  executor_.require_waitable(launch);
  for (Index first = 0; first < call_.count; first += piece_size_) {
    if (first > 0 && engine.interrupt().is_requested()) Interrupt::raise();
    const BatchCall piece = call_.piece(first, std::min(piece_size_, call_.count - first));
    if (posed_.has_automatic_jitter() && piece.routine != BatchRoutine::Check) {
      run_with_automatic_jitter(piece, launch, outcome, offset + first);
      continue;
    }
    for (const auto& [number, finding] : run_piece(piece, launch)) {
      const Index matrix = offset + first + number;
      if (finding.failure) {
        record_failure(outcome, piece, matrix, finding.failure);
      } else {
        outcome.warnings.push_back(
            {matrix, as_warning(dependence_of(piece, finding), piece.precision)});
      }
    }
  }
}

Direct::Findings Direct::run_piece(BatchCall piece, const Launch& launch) const {
  // The first finding's place holds the flag. All are zeros between calls.
  const std::span<std::byte> memory =
      engine_of(posed_.nearest)
          .kept_memory()
          .take(KeptMemory::Use::findings, pinned_host, (1 + piece.count) * sizeof(Finding));
  piece.has_findings = reinterpret_cast<int*>(memory.data());
  piece.findings = reinterpret_cast<Finding*>(memory.data()) + 1;
  if (*piece.has_findings != 0) std::ranges::fill(memory, std::byte{});  // the last call threw
  executor_.run(piece, launch);
  executor_.wait(launch);

  Findings found;
  for (Index matrix = 0; *piece.has_findings != 0 && matrix < piece.count; ++matrix) {
    if (piece.findings[matrix])
      found.emplace_back(matrix, std::exchange(piece.findings[matrix], {}));
  }
  *piece.has_findings = 0;
  return found;
}

// Every round runs the whole piece again, with a larger amount for each matrix that needs one.
void Direct::run_with_automatic_jitter(BatchCall piece, const Launch& launch, BatchOutcome& outcome,
                                       Index offset) const {
  Findings found = run_piece(piece, launch);
  if (found.empty()) return;
  auto* jitters = reinterpret_cast<double*>(
      engine_of(posed_.nearest)
          .kept_memory()
          .take(KeptMemory::Use::jitters, pinned_host, piece.count * (1 + piece.n) * sizeof(double))
          .data());
  double* diagonals = std::fill_n(jitters, piece.count, 0.0);
  piece.jitters = jitters;
  executor_.gather_diagonals(piece, launch, diagonals);
  executor_.wait(launch);

  std::map<Index, Tries> tries;
  for (const auto& [matrix, finding] : found)
    tries.try_emplace(matrix, piece, std::span(diagonals + matrix * piece.n, piece.n));

  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const auto& [matrix, finding] : found) {
      const auto own = tries.find(matrix);
      if (own == tries.end() || !own->second.go_on_after(finding)) continue;
      jitters[matrix] = own->second.amount();
      has_changed = true;
    }
    if (has_changed) found = run_piece(piece, launch);
  }
  for (const auto& [matrix, own] : tries) own.record(outcome, offset + matrix);
}

}  // namespace tilesolve::detail
