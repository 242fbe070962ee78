#include "bindings/python/batches.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <span>
#include <tuple>

#include "bindings/python/buffer.hpp"
#include "tilesolve/batch.hpp"

namespace tilesolve::python {
namespace {

namespace nb = nanobind;

// For a batch this small, the context's own workspace saves a query and an allocation.
constexpr Index most_own_entries = Index{1} << 17;

// As _native.pyi's _Request.
using Request = std::tuple<BatchRoutine, const Buffer*, const Buffer*, const Buffer*, bool,
                           std::optional<double>, std::optional<double>, bool, bool>;

Batch batch_for(const Request& request) {
  const auto& [routine, a, b, result, lower, tolerance, jitter, may_overwrite_a, checks_overflow] =
      request;
  if (a == nullptr) throw InvalidArgument("there is no a");
  return {.routine = routine,
          .precision = a->precision(),
          .count = a->count(),
          .n = a->rows(),
          .nrhs = b != nullptr ? b->cols() : 0,
          .a = a->stack(),
          .b = b != nullptr ? b->stack() : Stack{},
          .result = result != nullptr ? result->stack() : Stack{},
          .uplo = lower ? Uplo::Lower : Uplo::Upper,
          .symmetry_tolerance = tolerance,
          .jitter = jitter ? Jitter::fixed(*jitter) : Jitter::automatic(),
          .may_overwrite_a = may_overwrite_a,
          .checks_overflow = checks_overflow};
}

// Memory from the framework's allocator. It is made and dropped with the GIL held.
class Workspace {
 public:
  explicit Workspace(nb::handle allocate) : allocate_(allocate) {}

  std::span<std::byte> take(std::size_t bytes) {
    if (bytes == 0) return {};
    const nb::gil_scoped_acquire locked;
    memory_ = nb::cast<Imported>(allocate_(bytes));
    return {static_cast<std::byte*>(const_cast<void*>(memory_.data())), bytes};
  }

 private:
  nb::handle allocate_;
  Imported memory_;
};

std::optional<BatchOutcome> run_batch(Session& session, Stream stream, const Request& request,
                                      nb::handle allocate) {
  const Batch batch = batch_for(request);
  Workspace workspace(allocate);
  BatchOutcome outcome = result_of(session, stream, [&](Context& context) {
    if (allocate.is_none() || batch.count * batch.n * (batch.n + batch.nrhs) <= most_own_entries)
      return run(context, batch);
    return run(context, batch, workspace.take(workspace_bytes(context, batch, Completion::Wait)));
  });
  if (!outcome.first_failure && outcome.warnings.empty() && outcome.details.empty())
    return std::nullopt;
  return outcome;
}

void enqueue_batch(Session& session, Stream stream, const Request& request, nb::handle allocate,
                   const Imported& info) {
  const Batch batch = batch_for(request);
  Workspace workspace(allocate);
  session.without_waiting([&](Context& context) {
    enqueue(context, batch, reinterpret_cast<void*>(stream),  // NOLINT(performance-no-int-to-ptr)
            static_cast<std::int32_t*>(const_cast<void*>(info.data())),
            workspace.take(workspace_bytes(context, batch, Completion::InStreamOrder)));
  });
}

bool suits_stream(Session& session, const Request& request) {
  Completion best{};
  session.without_waiting(
      [&](Context& context) { best = best_completion(context, batch_for(request)); });
  return best == Completion::InStreamOrder;
}

void bind_outcome(nb::module_& module) {
  nb::class_<BatchOutcome::Failure>(module, "Failure")
      .def_ro("matrix", &BatchOutcome::Failure::matrix)
      .def_ro("row", &BatchOutcome::Failure::row)
      .def_ro("column", &BatchOutcome::Failure::column)
      .def("throw", [](const BatchOutcome::Failure& self) { std::rethrow_exception(self.error); });
  nb::class_<BatchOutcome>(module, "Outcome")
      .def_prop_ro("info",
                   [](const BatchOutcome& self) {
                     return nb::bytes(self.info.data(), std::span(self.info).size_bytes());
                   })
      .def_ro("first_failure", &BatchOutcome::first_failure)
      .def_prop_ro("doubt_count", [](const BatchOutcome& self) { return self.warnings.size(); })
      .def_prop_ro("first_doubt",
                   [](const BatchOutcome& self) {
                     return std::pair(self.warnings.at(0).matrix, self.warnings.at(0).warning);
                   })
      .def_prop_ro("details", [](const BatchOutcome& self) {
        std::vector<double> table;
        for (const MixedSolution& one : self.details)
          table.insert(table.end(), {one.jitter, 1.0 * one.iterations, one.fell_back ? 1.0 : 0.0});
        return nb::bytes(table.data(), std::span(table).size_bytes());
      });
}

}  // namespace

void bind_batches(nb::module_& module, nb::class_<Session>& session) {
  nb::enum_<BatchRoutine>(module, "Routine")
      .value("cholesky", BatchRoutine::Cholesky)
      .value("inverse", BatchRoutine::Inverse)
      .value("factor_of_inverse", BatchRoutine::FactorOfInverse)
      .value("solve", BatchRoutine::Solve)
      .value("mixed_solve", BatchRoutine::MixedSolve)
      .value("check", BatchRoutine::Check)
      .value("inverse_from_factor", BatchRoutine::InverseFromFactor)
      .value("solve_with_factor", BatchRoutine::SolveWithFactor)
      .value("forward_substitution", BatchRoutine::ForwardSubstitution)
      .value("back_substitution", BatchRoutine::BackSubstitution)
      .value("general_inverse", BatchRoutine::GeneralInverse)
      .value("general_solve", BatchRoutine::GeneralSolve)
      .value("log_determinant", BatchRoutine::LogDeterminant);
  bind_outcome(module);
  session.def("run", run_batch, nb::arg(), nb::arg(), nb::arg().none())
      .def("enqueue", enqueue_batch)
      .def("suits_stream", suits_stream);
}

}  // namespace tilesolve::python
