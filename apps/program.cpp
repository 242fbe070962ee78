#include "apps/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <thread>

#include "apps/commands.hpp"
#include "apps/job.hpp"
#include "apps/preload.hpp"

namespace tilesolve::app {
namespace {

enum ExitStatus { fine, check_failed, bad_input, bad_matrix, machine_failure };

template <class KindOfRun>
Outcome compute(const Options& options) {
  KindOfRun run(options);
  run.outcome.files = run.problem.files;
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
  run.outcome.arithmetic = run.context.arithmetic_used();
  run.outputs.commit();
  run.outcome.peak_device_bytes = run.context.statistics().peak_device_bytes;
  return run.outcome;
}

// Otherwise a file that we open would take the place of a closed stream, and get its text. Writing
// to the stand-in fails, as it would have.
void occupy_closed_streams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

// Under a tight `ulimit -v`, the threads that OpenBLAS starts as it loads try for ever to get their
// buffers, and its destructor would wait for them. Handlers that are registered later still run.
void exit_before_unloading_if_limited() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  on_exit(
      [](int status, void* /*nothing*/) {
        std::fflush(nullptr);
        std::_Exit(status);
      },
      nullptr);
}

// This process, which may be one rank of many. Rank 0 speaks for all.
class Process {
 public:
  explicit Process(Program program) : program_(program), launch_(launch_in_environment()) {}

  ExitStatus execute(const Options& options) {
    if (options.context.backend != Backend::Starpu) {
      if (launch_.ranks <= 1 || options.command == Command::Devices)
        return compute_and_print(options);
      throw InvalidArgument(fmt::format(
          "each of the {} ranks would do all the work; to share it, give --backend starpu",
          launch_.ranks));
    }
    job_.emplace(ContextOptions{Backend::Starpu, options.context.devices});
    if (const Grid grid = job_->grid(); launch_.ranks > 1 && grid.rows * grid.cols == 1) {
      throw InvalidArgument(
          fmt::format("the launcher started {} ranks, but MPI has not joined them; start the job "
                      "with the launcher of the MPI that StarPU was built with",
                      launch_.ranks));
    }
    ExitStatus status = fine;
    job_->together([&] {
      require_starpu_can_run(options);
      status = compute_and_print(options);
    });
    return status;
  }

  ExitStatus complain(ExitStatus status, const char* cause) const {
    // Without MPI, the ranks cannot compare errors. If rank 0 has one too, the launcher ends this
    // rank before it repeats that.
    if (!job_ && launch_.rank > 0) std::this_thread::sleep_for(std::chrono::seconds(5));
    if (speaks()) std::fprintf(stderr, "%s: %s\n", name_of(program_), cause);
    return status;
  }

 private:
  [[nodiscard]] bool speaks() const { return !job_ || job_->rank() == 0; }

  [[nodiscard]] ExitStatus compute_and_print(const Options& options) const {
    Outcome outcome;
    if (options.command == Command::Devices) {
      print_devices(options);
    } else {
      outcome = options.general ? compute<GeneralRun>(options) : compute<Run>(options);
      if (speaks()) (options.json ? print_json : print_text)(outcome);
    }
    if (std::fflush(stdout) != 0) throw DeviceError("cannot write to standard output");
    if (outcome.refusal) return complain(bad_matrix, outcome.refusal->what());
    for (const std::string& warning : outcome.warnings())
      complain(fine, ("warning: " + warning).c_str());
    if (auto failure = outcome.failed_check()) {
      if (options.output) *failure += "; the result was not saved";
      return complain(check_failed, failure->c_str());
    }
    return fine;
  }

  Program program_;
  Launch launch_;
  // No rank gets past its end before all have come to it, so none exits before rank 0 has spoken.
  std::optional<Context> job_;
};

}  // namespace

int run_program(Program program, int argc, const char* const* argv) noexcept {
  exit_before_unloading_if_limited();
  Process process(program);
  try {
    // First, since that program would inherit what follows.
    if (program == Program::Tilesolve && argc > 1 && std::string_view(argv[1]) == "run") {
      run_with_lapack_layer(argv + 2);
      return fine;
    }
    occupy_closed_streams();
    // So that a limit on a file's size is reported as a full disk is.
    std::signal(SIGXFSZ, SIG_IGN);
    const auto options = parse_options(program, argc, argv);
    return options ? process.execute(*options) : fine;
  } catch (const InvalidArgument& error) {
    return process.complain(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return process.complain(machine_failure, "the host is out of memory");
  } catch (const std::exception& error) {
    return process.complain(machine_failure, error.what());
  }
}

}  // namespace tilesolve::app
