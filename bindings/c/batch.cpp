#include "tilesolve/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "bindings/c/call.hpp"

using namespace tilesolve;
using namespace tilesolve::c_api;

namespace {

Batch batch_from(const tilesolve_context* context, const tilesolve_batch* pointer) {
  using enum BatchRoutine;
  constexpr std::array routines{
      Cholesky,          Inverse,         FactorOfInverse,     Solve,
      InverseFromFactor, SolveWithFactor, ForwardSubstitution, BackSubstitution,
      GeneralInverse,    GeneralSolve,    LogDeterminant};
  const Jitter& jitter = required(context, "context").jitter;
  const tilesolve_batch& given = required(pointer, "batch");
  const auto stack = is_row_major(given.layout) ? Stack::row_major : Stack::column_major;
  Batch batch{.routine = routines[position_in_enum(given.routine, TILESOLVE_CHOLESKY,
                                                   TILESOLVE_LOG_DETERMINANT, "routine")],
              .precision = precision_from(given.precision),
              .count = given.count,
              .n = given.n,
              .nrhs = given.nrhs,
              .a = stack(given.a, given.lda, given.stride_a),
              .b = stack(given.b, given.ldb, given.stride_b),
              .result = stack(given.result, given.ld_result, given.stride_result)};
  if (given.routine < TILESOLVE_GENERAL_INVERSE) batch.uplo = uplo_from(given.uplo);
  if (given.routine <= TILESOLVE_SOLVE) batch.jitter = jitter;
  if (given.symmetry_tolerance != 0) batch.symmetry_tolerance = given.symmetry_tolerance;
  return batch;
}

std::string about_matrix(Index matrix, std::string_view message) {
  return fmt::format("matrix {}: {}", matrix, message);
}

// Never an InvalidArgument, whose status says that no array has changed.
void raise_first_failure(const tilesolve_batch& batch, const BatchOutcome& outcome) {
  if (!outcome.first_failure) return;
  const Index matrix = outcome.first_failure->matrix;
  const Index info = outcome.info[matrix];
  try {
    std::rethrow_exception(outcome.first_failure->error);
  } catch (const Error& error) {
    if (batch.routine >= TILESOLVE_GENERAL_INVERSE || info > batch.n)
      throw Singular(about_matrix(matrix, error.what()), info);
    throw NotPositiveDefinite(about_matrix(matrix, error.what()), info);
  }
}

}  // namespace

int tilesolve_run_batch(tilesolve_context* context, const tilesolve_batch* batch, int32_t* info,
                        double* jitters) {
  return status_of([&] {
    const Batch posed = batch_from(context, batch);
    BatchOutcome outcome = run(context->context, posed);
    if (info != nullptr) std::ranges::copy(outcome.info, info);
    if (jitters != nullptr) {
      std::fill_n(jitters, posed.count,
                  batch->routine <= TILESOLVE_SOLVE ? context->fixed_jitter : 0);
      std::ranges::transform(outcome.details, jitters, &MixedSolution::jitter);
    }
    for (auto& [matrix, warning] : outcome.warnings) {
      warning.message = about_matrix(matrix, warning.message);
      if (context->warning_handler) context->warning_handler(warning);
    }
    raise_first_failure(*batch, outcome);
  });
}

int tilesolve_batch_workspace(const tilesolve_context* context, const tilesolve_batch* batch,
                              int64_t* bytes) {
  return status_of([&] {
    const Batch posed = batch_from(context, batch);
    required(bytes, "bytes") =
        static_cast<int64_t>(workspace_bytes(context->context, posed, Completion::InStreamOrder));
  });
}

int tilesolve_enqueue_batch(tilesolve_context* context, const tilesolve_batch* batch, void* stream,
                            int32_t* info, void* workspace, int64_t workspace_bytes) {
  return status_of([&] {
    const Batch posed = batch_from(context, batch);
    if (workspace_bytes < 0)
      throw InvalidArgument(fmt::format("workspace_bytes cannot be {}", workspace_bytes));
    enqueue(context->context, posed, stream, info,
            {static_cast<std::byte*>(workspace), static_cast<std::size_t>(workspace_bytes)});
  });
}
