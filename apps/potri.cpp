#include <cstdio>
#include <exception>
#include <new>

#include "apps/invert.hpp"

namespace {

enum ExitStatus { fine, check_failed, bad_input, bad_matrix, machine_failure };

ExitStatus complain(ExitStatus status, const char* cause) {
  std::fprintf(stderr, "potri: %s\n", cause);
  return status;
}

ExitStatus run(int argc, const char* const* argv) {
  using namespace tilesolve::app;
  const auto options = parse_options(argc, argv);
  if (!options) return fine;

  const Outcome outcome = run_inversion(*options);
  (options->json ? print_json : print_text)(outcome);
  if (std::fflush(stdout) != 0) return complain(machine_failure, "cannot write to standard output");
  if (outcome.refusal) return complain(bad_matrix, outcome.refusal->what());
  if (auto failure = outcome.failed_check()) {
    if (options->output) *failure += "; the result was not saved";
    return complain(check_failed, failure->c_str());
  }
  return fine;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const tilesolve::InvalidArgument& error) {
    return complain(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return complain(machine_failure, "the host is out of memory");
  } catch (const std::exception& error) {
    return complain(machine_failure, error.what());
  }
}
