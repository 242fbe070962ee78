#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <vector>

#include "tilesolve/cholesky.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/jitter.hpp"
#include "tilesolve/stack.hpp"

// One routine on many matrices of one size. This is also the fastest way in for one small matrix.
//
// Each matrix gets an info. One that fails has NaN for its result, and leaves the others right.
//      0      It succeeded.
//      1 to n That pivot is not positive and finite, or for LU, is zero or not finite.
//      n + 1  The result overflows.
//      -1     The symmetry check found a pair that differs.
//      -2     That check, or LU, found a NaN or an infinity in A.

namespace tilesolve {

/// Its arrays are all on the host, or all on one GPU of the context. Each has contiguous columns or
/// contiguous rows.
struct Batch {
  BatchRoutine routine = BatchRoutine::Inverse;
  Precision precision = Precision::Double;
  Index count = 1;
  Index n = 0;
  /// The columns of B, in a solve.
  Index nrhs = 0;
  Stack a{};
  Stack b{};
  /// It is either apart from the inputs, or the very stack that it replaces: B in a solve, and
  /// otherwise A.
  Stack result{};
  /// The triangle of A that is used, and that of a factor.
  Uplo uplo = Uplo::Lower;
  /// If set, both triangles are read, and a matrix fails if some |a_ij - conj(a_ji)| is over this
  /// share of sqrt(a_ii a_jj).
  std::optional<double> symmetry_tolerance{};
  /// For each matrix by itself. An automatic one retries from the inputs, so the result must be
  /// apart from them.
  Jitter jitter{};
  /// Lets a solve or a determinant factor A where it lies, which can save memory and time.
  bool may_overwrite_a = false;
  /// If not, a solution that overflows is no failure, and its other columns stay right.
  bool checks_overflow = true;
};

/// Matrices count from 0 here.
struct BatchOutcome {
  struct Failure {
    Index matrix;
    /// The entry that is to blame, from 0, if the info is -1.
    Index row, column;
    /// What a call on that matrix alone would have thrown.
    std::exception_ptr error;
  };
  struct Doubt {
    Index matrix;
    Warning warning;
  };

  std::vector<std::int32_t> info;
  std::optional<Failure> first_failure;
  /// These are always sought, and do not go to the context's handler.
  std::vector<Doubt> warnings;
  /// One for each matrix after MixedSolve or an automatic jitter, and otherwise none.
  std::vector<MixedSolution> details;
};

/// As in run(), and as in enqueue().
enum class Completion { Wait, InStreamOrder };

/// InStreamOrder if enqueue() would take the batch, not wait, and be as fast as run().
TILESOLVE_API Completion best_completion(const Context& context, const Batch& batch);

/// What the batch needs beside its arrays, in the same memory as theirs.
TILESOLVE_API std::size_t workspace_bytes(const Context& context, const Batch& batch,
                                          Completion completion);

/// Runs the batch in order with the context's stream, and waits. A matrix that fails is no error.
/// @param workspace Aligned to 256 bytes. If it is empty, the context provides one.
TILESOLVE_API BatchOutcome run(const Context& context, const Batch& batch,
                               std::span<std::byte> workspace = {});

/// Puts a batch of GPU arrays on a cudaStream_t, and returns. It neither waits nor allocates, so a
/// CUDA graph can capture it. It seeks no warnings, and refuses what would have to branch on the
/// host: an automatic jitter, MixedSolve and forced residues. For host arrays it waits, as run()
/// does.
/// @param[out] info One for each matrix, in the same memory as the arrays.
/// @param workspace Aligned to 256 bytes, and in use until the stream has passed the call.
TILESOLVE_API void enqueue(const Context& context, const Batch& batch, void* cuda_stream,
                           std::int32_t* info, std::span<std::byte> workspace);

}  // namespace tilesolve
