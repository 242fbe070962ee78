#include "apps/program.hpp"

#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "apps/commands.hpp"

namespace tilesolve::app {
namespace {

enum ExitStatus { fine, check_failed, bad_input, bad_matrix, machine_failure };

ExitStatus complain(Program program, ExitStatus status, const char* cause) {
  std::fprintf(stderr, "%s: %s\n", name_of(program), cause);
  return status;
}

template <class KindOfRun>
Outcome compute(const Options& options) {
  KindOfRun run(options);
  try {
    if (options.command == Command::Invert) run_invert(run);
    if (options.command == Command::Factor) run_factor(run);
    if (options.command == Command::Solve || options.command == Command::LeastSquares)
      run_solve(run);
  } catch (const NotPositiveDefinite& error) {
    const char* hint = options.automatic_jitter
                           ? "; --jitter auto goes no further, but --jitter X adds any amount"
                           : "; if it is nearly singular, --jitter auto may mend that, and if it "
                             "is indefinite, give --general";
    run.outcome.refusal.emplace(error.what() + std::string(hint), error.info());
  } catch (const NumericalError& error) {
    run.outcome.refusal = error;
  }
  run.outcome.peak_device_bytes = run.context.statistics().peak_device_bytes;
  return run.outcome;
}

ExitStatus execute(Program program, const Options& options) {
  Outcome outcome;
  if (options.command == Command::Devices) {
    print_devices(options);
  } else {
    outcome = options.general ? compute<GeneralRun>(options) : compute<Run>(options);
    (options.json ? print_json : print_text)(outcome);
  }
  if (std::fflush(stdout) != 0)
    return complain(program, machine_failure, "cannot write to standard output");
  if (outcome.refusal) return complain(program, bad_matrix, outcome.refusal->what());
  for (const std::string& warning : outcome.warnings())
    complain(program, fine, ("warning: " + warning).c_str());
  if (auto failure = outcome.failed_check()) {
    if (options.output) *failure += "; the result was not saved";
    return complain(program, check_failed, failure->c_str());
  }
  return fine;
}

}  // namespace

int run_program(Program program, int argc, const char* const* argv) noexcept {
  try {
    const auto options = parse_options(program, argc, argv);
    return options ? execute(program, *options) : fine;
  } catch (const InvalidArgument& error) {
    return complain(program, bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return complain(program, machine_failure, "the host is out of memory");
  } catch (const std::exception& error) {
    return complain(program, machine_failure, error.what());
  }
}

}  // namespace tilesolve::app
