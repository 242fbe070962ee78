// How the layer lives in a process. Each test starts one, and reads its standard error.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <utility>
#include <vector>

#include "tests/bindings/failing_new.hpp"
#include "tests/bindings/known_lu.hpp"
#include "tests/bindings/lapack.hpp"

extern "C" void dpotrf_(const char* uplo, const int* n, double* a, const int* lda, int* info);
extern "C" void dgesv_(const int* n, const int* nrhs, double* a, const int* lda, int* ipiv,
                       double* b, const int* ldb, int* info);

namespace tilesolve::testing {
namespace {

using Variables = std::initializer_list<std::pair<const char*, const char*>>;

template <class Body>
void expect_output(Variables variables, Body body, const std::string& pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    set_variable("TILESOLVE_MIN_N", "0");
    set_variable("TILESOLVE_NB", nullptr);
    set_variable("TILESOLVE_VERBOSE", "1");
    for (const auto& [name, value] : variables) set_variable(name, value);
    body();
    std::exit(0);  // NOLINT(concurrency-mt-unsafe)
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "^" + pattern + "$");
}

// Prints "right" if it is.
void factor(int n) {
  Padded<double> a(n, n, 'L', [](int i, int j) { return Complex(i == j ? 4 : 0); });
  int info = 0;
  dpotrf_("L", &n, a.data(), &a.ld, &info);
  if (info == 0 && a.holds([](int i, int j) { return Complex(i == j ? 2 : 0); })) {
    std::fputs("right\n", stderr);
  }
}

std::string served(int n) {
  return "tilesolve: dpotrf uplo=L n=" + std::to_string(n) +
         " info=0 on [a-z]+ in [0-9.]+ ms\nright\n";
}

const std::string spied = "spy: dpotrf\n";

TEST(LapackProcess, HandsSmallCallsToAPrivatelyLoadedLapack) {
  const auto body = [] {
    load_spy();
    factor(9);
    factor(10);
  };
  expect_output({{"TILESOLVE_MIN_N", "10"}}, body, spied + served(10));
}

TEST(LapackProcess, JudgesAnLuByItsShorterSide) {
  const auto body = [] {
    load_spy();
    Padded<double> a(30, 30, 'A', [](int i, int j) { return Complex(i == j ? 4 : 0); });
    std::vector<int> ipiv(30);
    lapack<double>("getrf", 30, 9, a.data(), a.ld, ipiv.data());
    lapack<double>("getrf", 9, 30, a.data(), a.ld, ipiv.data());
    lapack<double>("getrf", 30, 10, a.data(), a.ld, ipiv.data());
    lapack<double>("getrs", 'T', 10, 2, a.data(), a.ld, ipiv.data(), &a.at(0, 10), a.ld);
    lapack<double>("getri", 9, a.data(), a.ld, ipiv.data(), &a.at(0, 10), -1);
  };
  expect_output({{"TILESOLVE_MIN_N", "10"}}, body,
                "spy: dgetrf\nspy: dgetrf\ntilesolve: dgetrf m=30 n=10 info=0[^\n]*\n"
                "tilesolve: dgetrs trans=T n=10 nrhs=2 info=0[^\n]*\nspy: dgetri\n");
}

TEST(LapackProcess, FindsALapackIfTheProgramHasNone) {
  const auto body = [] {
    if (dlsym(RTLD_DEFAULT, "dsyev_") != nullptr) std::fputs("there is one\n", stderr);
    factor(9);
  };
  expect_output({{"TILESOLVE_MIN_N", nullptr}}, body, "right\n");
}

TEST(LapackProcess, KeepsItsBlasToItself) {
  const auto body = [] {
    factor(9);
    if (dlsym(RTLD_DEFAULT, "dgemm_") != nullptr) std::fputs("a BLAS is in view\n", stderr);
  };
  expect_output({{"TILESOLVE_VERBOSE", nullptr}}, body, "right\n");
}

TEST(LapackProcess, ReportsBadVariablesOnceAndGoesOn) {
  const auto body = [] {
    factor(9);
    factor(9);
  };
  expect_output({{"TILESOLVE_MIN_N", "1k"},
                 {"TILESOLVE_NB", "-4"},
                 {"TILESOLVE_BACKEND", "gpu"},
                 {"TILESOLVE_VERBOSE", "yes"}},
                body,
                "tilesolve: TILESOLVE_MIN_N=1k is ignored[^\n]*\n"
                "tilesolve: TILESOLVE_NB=-4 is ignored[^\n]*\n"
                "tilesolve: TILESOLVE_BACKEND=gpu is ignored: it must be auto, cuda or cpu\n"
                "tilesolve: TILESOLVE_VERBOSE=yes is ignored[^\n]*\nright\nright\n");
}

TEST(LapackProcess, HandsOverWhatTheLibraryRefuses) {
  const auto body = [] {
    factor(600);
    factor(9);
  };
  expect_output({{"TILESOLVE_NB", "1"}}, body,
                "[^\n]*system's LAPACK: a tile size of 1 gives[^\n]*\nright\n" + served(9));
}

TEST(LapackProcess, HandsOverIfThereIsNoGpu) {
  const auto body = [] {
    load_spy();
    factor(2100);
    factor(2100);
  };
  expect_output({{"CUDA_VISIBLE_DEVICES", ""}, {"TILESOLVE_BACKEND", "cuda"}}, body,
                "[^\n]*system's LAPACK: cannot use a GPU[^\n]*\n" + spied + spied);
}

TEST(LapackProcess, IsSilentByDefaultIfThereIsNoGpu) {
  const auto body = [] {
    load_spy();
    factor(2100);
  };
  expect_output({{"CUDA_VISIBLE_DEVICES", ""},
                 {"TILESOLVE_BACKEND", nullptr},
                 {"TILESOLVE_MIN_N", nullptr},
                 {"TILESOLVE_VERBOSE", nullptr}},
                body, spied);
}

TEST(LapackProcess, ServesLargeCallsByDefault) {
  const auto body = [] {
    load_spy();
    factor(100);
    factor(2100);
  };
  if (std::getenv("TILESOLVE_BACKEND") == nullptr) {  // NOLINT(concurrency-mt-unsafe)
    set_variable("TILESOLVE_BACKEND", "cpu");
  }
  expect_output({{"TILESOLVE_MIN_N", nullptr}}, body, spied + served(2100));
}

TEST(LapackProcess, HandsOverInAForkedChild) {
  const auto body = [] {
    factor(300);
    if (fork() == 0) {
      alarm(20);
      factor(300);
      _exit(0);
    }
    wait(nullptr);
    factor(300);
  };
  expect_output({{"TILESOLVE_NB", "64"}}, body, served(300) + "right\n" + served(300));
}

TEST(LapackProcess, WorksAfterAChangeOfDirectoryAndAtExit) {
  const auto body = [] {
    std::atexit([] { factor(50); });
    std::filesystem::current_path("/");
    factor(40);
  };
  expect_output({}, body, served(40) + "(" + served(50) + "|right\n)");
}

// Whichever allocation fails, the call is right, or is handed over unchanged, or says that it
// failed. `call(a)` gives `info`, and `is_sound(a, has_failed)` judges its results.
template <class Call, class Judge>
void fail_each_allocation(const Padded<double>& matrix, Call call, Judge is_sound) {
  int& handed_over = load_spy();
  int failed = 0;
  factor(matrix.rows);
  for (long good = 0;; ++good) {
    Padded<double> a = matrix;
    const int handed_over_before = handed_over;
    int info = 0;
    bool was_enough = false;
    {
      const FailingNew failing(good);
      info = call(a);
      was_enough = !FailingNew::has_failed();
    }
    failed += info < 0 ? 1 : 0;
    const bool fine = handed_over > handed_over_before ? a.is_identical_to(matrix)
                      : info == 0                      ? is_sound(a, false)
                                  : info == -1010 && std::isnan(a.at(0, 0)) && is_sound(a, true);
    if (!fine) _exit(1);
    if (was_enough) break;
  }
  if (handed_over > 0 && failed > 0) std::fputs("both were seen\n", stderr);
}

TEST(LapackProcess, NeverHidesThatMemoryRanOut) {
  const auto body = [] {
    fail_each_allocation(
        Padded<double>(20, 20, 'L', Known<double>::matrix),
        [](Padded<double>& a) {
          int info = 0;
          dpotrf_("L", &a.rows, a.data(), &a.ld, &info);
          return info;
        },
        [](const Padded<double>& a, bool has_failed) {
          return a.holds(Known<double>::factor, has_failed ? 0 : a.rows);
        });
  };
  expect_output({{"TILESOLVE_BACKEND", "cpu"}, {"TILESOLVE_NB", "8"}, {"TILESOLVE_VERBOSE", "0"}},
                body, ".*dpotrf failed part way.*both were seen\n");
}

TEST(LapackProcess, NeverHidesThatMemoryRanOutInAnLu) {
  const auto body = [] {
    const int n = 10;
    const int nrhs = 1;
    // B is the array's last column: a copy of the first, so that the solution is 1, 0, 0 and so on.
    const Dense matrix = KnownLu<double>{n, n}.matrix();
    const Dense system(n, n + 1, [&](int i, int j) { return matrix(i, j % n); });
    const auto solved = [&](int i, int j) {
      return j < n ? KnownLu<double>::factors(i, j) : Complex(i == 0 ? 1 : 0);
    };
    std::vector<int> ipiv(n);
    fail_each_allocation(
        system.padded<double>(),
        [&](Padded<double>& a) {
          int info = 0;
          std::ranges::fill(ipiv, 0);
          dgesv_(&n, &nrhs, a.data(), &a.ld, ipiv.data(), &a.at(0, n), &a.ld, &info);
          return info;
        },
        [&](Padded<double>& a, bool has_failed) {
          return ipiv.back() == n && std::isnan(a.at(0, n)) == has_failed &&
                 a.holds(solved, has_failed ? 0 : n);
        });
  };
  expect_output({{"TILESOLVE_BACKEND", "cpu"}, {"TILESOLVE_NB", "8"}, {"TILESOLVE_VERBOSE", "0"}},
                body, ".*dgesv failed part way.*both were seen\n");
}

}  // namespace
}  // namespace tilesolve::testing
