#include "tiles/batches/one_by_one.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "tiles/batches/direct.hpp"
#include "tiles/batches/outcome.hpp"
#include "tiles/core/tuning.hpp"
#include "tiles/routines/reductions.hpp"
#include "tiles/solvers/internals.hpp"
#include "tilesolve/lu.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve::detail {
namespace {

using Routine = BatchRoutine;

// Whether A is factored in the workspace, and not in the result or where it lies.
bool needs_copy(const Posed& posed) {
  const BatchCall& call = posed.call;
  if (call.routine == Routine::SolveWithFactor) return false;
  return (call.solves() || call.routine == Routine::LogDeterminant) && !call.may_overwrite_a;
}

BatchCall check_of(BatchCall call, const Stack& copy) {
  call.routine = Routine::Check;
  call.nrhs = 0;
  call.jitter = 0;
  call.result = copy;
  return call;
}

std::size_t check_bytes(const Posed& posed) {
  return Direct(posed, check_of(posed.call.piece(0, 1), {})).workspace_bytes();
}

Matrix wrap(Context context, Precision precision, const Stack& a, Index rows, Index cols,
            Index tile_size = 0) {
  return a.row_stride == 1
             ? context.wrap(a.data, precision, rows, cols, a.col_stride, tile_size)
             : context.wrap_row_major(a.data, precision, rows, cols, a.row_stride, tile_size);
}

class OneMatrix final : private Source {
 public:
  OneMatrix(const Posed& posed, Index matrix, std::span<std::byte> workspace, BatchOutcome& outcome)
      : posed_(posed),
        call_(posed.call.piece(matrix, 1)),
        matrix_(matrix),
        uplo_(posed.batch.uplo),
        workspace_(workspace),
        outcome_(outcome),
        work_(call_.solves() || call_.routine == Routine::LogDeterminant ? call_.a : call_.result) {
    if (!needs_copy(posed)) return;
    work_ = Stack::column_major(workspace.data() + check_bytes(posed), call_.n, 0);
    if (call_.a.row_stride != 1) work_ = transposed(work_);
  }

  void run() {
    try {
      posed_.context.run_to_end([&] { call_.is_general() ? run_general() : run_definite(); });
    } catch (const NumericalError& error) {
      const bool is_pivot = dynamic_cast<const NotPositiveDefinite*>(&error) != nullptr ||
                            (call_.is_general() && !is_factored_);
      record_error(outcome_, matrix_, is_pivot ? error.info() : call_.n + 1,
                   std::current_exception());
    }
    if (!has_failed()) return;
    const double nan = std::numeric_limits<double>::quiet_NaN();
    const Scalar value(nan, is_complex(call_.precision) ? nan : 0);
    if (call_.result_cols() > 0) laset(value, value, result(posed_.nearest));
    posed_.nearest.wait();
  }

 private:
  [[nodiscard]] bool has_failed() const { return outcome_.info[matrix_] != 0; }
  void fail(Flaw flaw) const { record_failure(outcome_, call_, matrix_, Failure::of(flaw)); }

  [[nodiscard]] Matrix square(const Context& context, const Stack& seen) const {
    Engine& engine = engine_of(context);
    const bool is_cholesky = !call_.is_general() && call_.routine != Routine::MixedSolve;
    return wrap(context, call_.precision, posed_.as_given(seen), call_.n, call_.n,
                is_cholesky ? tuning::definite_tile_size(call_.n, engine.backend(),
                                                         engine.placer().has_budget())
                            : 0);
  }
  [[nodiscard]] Matrix result(const Context& context) const {
    if (call_.result.data == work_.data) return square(context, work_);
    return wrap(context, call_.precision, call_.result, call_.result_rows(), call_.result_cols());
  }

  // One pass checks A, and copies its triangle to where the work is done.
  void load_triangle(bool checks) const {
    BatchCall check = check_of(call_, work_.data == call_.a.data ? Stack{} : work_);
    if (!checks) check.tolerance = -1;
    if (check.checks_symmetry() || check.result.data != nullptr)
      Direct(posed_, check).run(workspace_, outcome_, matrix_);
  }

  // For an automatic jitter's retries.
  void load(Uplo /*uplo*/, const Matrix& /*a*/) const override {
    posed_.context.wait();
    load_triangle(false);
  }
  void load_columns(Index /*first*/, const Matrix& /*columns*/) const override {
    throw InvalidArgument("a jitter's source holds one triangle, and has no whole columns");
  }

  void run_definite() {
    load_triangle(true);
    if (has_failed()) return;
    const Matrix a = square(posed_.context, work_);
    const Jitter jitter =
        posed_.has_automatic_jitter() ? Jitter::automatic(*this) : posed_.batch.jitter;
    MixedSolution details;
    switch (call_.routine) {
      case Routine::Inverse:
        details.jitter = invert(a, uplo_, jitter).jitter;
        break;
      case Routine::InverseFromFactor:
        potri(uplo_, a);
        break;
      case Routine::FactorOfInverse:
        details.jitter = factor_of_inverse(a, uplo_, jitter).jitter();
        break;
      case Routine::MixedSolve:
        solve([&](const Matrix& x) { details = solve_mixed(a, x, uplo_, jitter); });
        break;
      default:
        if (!call_.is_factored()) details.jitter = cholesky(a, uplo_, jitter).jitter();
        if (call_.solves()) solve([&](const Matrix& x) { substitute(a, x); });
    }
    posed_.context.wait();
    if (!outcome_.details.empty()) outcome_.details[matrix_] = details;
    if (!call_.solves()) fill_other_triangle();
  }

  void substitute(const Matrix& factor, const Matrix& x) const {
    if (call_.substitutions() == 2) return potrs(uplo_, factor, x);
    solve_with_lower(uplo_, call_.goes_forward ? Op::NoTrans : Op::ConjTrans, factor, x);
  }

  void fill_other_triangle() const {
    if (call_.inverts()) {
      mirror(uplo_, square(posed_.nearest, work_));
    } else if (call_.n > 1) {
      // As the kernels see it, that is the upper triangle of the square that begins in column 1.
      Stack beside = work_;
      beside.data = static_cast<std::byte*>(beside.data) +
                    beside.col_stride * static_cast<Index>(element_bytes(call_.precision));
      laset(Uplo::Upper, 0, 0,
            wrap(posed_.nearest, call_.precision, beside, call_.n - 1, call_.n - 1));
    }
    posed_.nearest.wait();
  }

  void run_general() {
    BatchCall check = check_of(call_, {});
    check.tolerance = HUGE_VAL;  // which leaves the search for entries that are not finite
    Direct(posed_, check).run(workspace_, outcome_, matrix_);
    if (has_failed()) return;
    const Matrix given = square(posed_.nearest, call_.a);
    if (work_.data != call_.a.data) lacpy(given, square(posed_.nearest, work_));
    posed_.nearest.wait();

    const Matrix a = square(posed_.context, work_);
    std::vector<Index> ipiv(call_.n);
    try {
      getrf(a, ipiv);
    } catch (const Singular&) {
      // A determinant may be zero, but not the result of factors that have overflowed.
      if (call_.routine != Routine::LogDeterminant || log_determinant(a, ipiv).sign != 0.0) throw;
    }
    is_factored_ = true;
    if (call_.solves()) return solve([&](const Matrix& x) { getrs(Op::NoTrans, a, ipiv, x); });
    if (call_.routine == Routine::GeneralInverse) return getri(a, ipiv);
    const Determinant determinant = log_determinant(a, ipiv);
    with_element_type(call_.precision, [&]<class T>() {
      const std::array values{narrow<T>(determinant.sign), narrow<T>(determinant.log_magnitude)};
      result(posed_.nearest).write(0, 0, 2, 1, values.data(), 2);
    });
  }

  // A column of X may hold a NaN or an infinity only if that of B does.
  template <class Solve>
  void solve(Solve solve_in_place) const {
    if (call_.nrhs == 0) return;
    const Matrix x = result(posed_.nearest);
    if (call_.b.data != call_.result.data)
      lacpy(wrap(posed_.nearest, call_.precision, call_.b, call_.n, call_.nrhs), x);
    std::vector<double> before;
    if (call_.checks_overflow) before = column_maxima(x);
    solve_in_place(result(posed_.context));
    posed_.context.wait();
    if (!call_.checks_overflow) return;
    const std::vector<double> after = column_maxima(x);
    for (Index j = 0; j < call_.nrhs; ++j) {
      if (std::isfinite(before[j]) && !std::isfinite(after[j])) return fail(Flaw::overflow);
    }
  }

  const Posed& posed_;
  BatchCall call_;
  Index matrix_;
  Uplo uplo_;
  std::span<std::byte> workspace_;
  BatchOutcome& outcome_;
  Stack work_;  // where A is factored, as the kernels see it
  bool is_factored_ = false;
};

// While it exists, the context's warnings go to the outcome.
class CaughtWarnings {
 public:
  CaughtWarnings(Engine& engine, BatchOutcome& outcome, Index matrix)
      : engine_(engine), usual_(engine.set_warning_handler([&outcome, matrix](const Warning& w) {
          outcome.warnings.push_back({matrix, w});
        })) {}
  ~CaughtWarnings() { engine_.set_warning_handler(std::move(usual_)); }
  CaughtWarnings(const CaughtWarnings&) = delete;
  CaughtWarnings& operator=(const CaughtWarnings&) = delete;

 private:
  Engine& engine_;
  WarningHandler usual_;
};

}  // namespace

std::size_t one_by_one_workspace_bytes(const Posed& posed) {
  const BatchCall& call = posed.call;
  return check_bytes(posed) +
         (needs_copy(posed) ? call.n * call.n * element_bytes(call.precision) : 0);
}

void run_one_by_one(const Posed& posed, std::span<std::byte> workspace, BatchOutcome& outcome) {
  posed.executor().require_waitable({posed.device, engine_of(posed.context).stream()});
  for (Index matrix = 0; matrix < posed.call.count; ++matrix) {
    const CaughtWarnings caught(engine_of(posed.context), outcome, matrix);
    OneMatrix(posed, matrix, workspace, outcome).run();
  }
}

}  // namespace tilesolve::detail
