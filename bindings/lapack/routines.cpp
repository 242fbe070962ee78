#include <algorithm>
#include <cstddef>
#include <cstdio>

#include "bindings/lapack/linkage.hpp"
#include "bindings/lapack/request.hpp"
#include "bindings/lapack/settings.hpp"

namespace tilesolve::lapack {
namespace {

// Counted from 1, or 0 if all are good.
int first_bad_argument(const Request& request) {
  const auto is_either = [](char flag, char one, char other) {
    return upper_case(flag) == one || upper_case(flag) == other;
  };
  const bool has_diag = request.routine == Routine::trtri;
  const int least_ld = std::max(request.n, 1);
  if (!is_either(request.uplo, 'L', 'U')) return 1;
  if (!is_either(request.diag, 'N', 'U')) return 2;
  if (request.n < 0) return has_diag ? 3 : 2;
  if (request.nrhs < 0) return 3;
  if (request.lda < least_ld) return has_diag || request.solves() ? 5 : 4;
  if (request.solves() && request.ldb < least_ld) return 7;
  return 0;
}

// The defaults are measured: see docs/lapack.md.
bool is_large(const Request& request) {
  const bool is_bound_by_the_bus = request.routine == Routine::potrs && request.nrhs < 1024;
  return request.n >= settings().min_n.value_or(is_bound_by_the_bus ? 4096 : 2048);
}

// Returns false to leave the call to the system's LAPACK.
bool serve(const Request& request, int& info) {
  info = -first_bad_argument(request);
  if (info != 0) {
    report_bad_argument(request, -info);
    return true;
  }
  if (request.n == 0 || (request.routine == Routine::potrs && request.nrhs == 0)) return true;
  const auto work = is_large(request) ? find_worker() : nullptr;
  return work != nullptr && work(request, settings(), info);
}

template <class... Arguments>
void dispatch(const Request& request, int* info, Arguments... arguments) {
  if (serve(request, *info)) return;
  if (void* routine = system_routine(request)) {
    return reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
  }
  std::fprintf(stderr, "tilesolve: no LAPACK was found to do %s\n", name_of(request).data());
  *info = failure_info;
}

// Fortran passes each flag's length after the other arguments. C callers often leave these out,
// so ours are never read.
constexpr std::size_t flag_length = 1;

}  // namespace

// clang-format off
#define TILESOLVE_ON_TRIANGLE(letter, type, name)                                                 \
  extern "C" TILESOLVE_API void letter##name##_(const char* uplo, const int* n, void* a,          \
                                                const int* lda, int* info) {                      \
    dispatch({.routine = Routine::name, .precision = Precision::type, .uplo = *uplo, .n = *n,     \
              .a = a, .lda = *lda},                                                               \
             info, uplo, n, a, lda, info, flag_length);                                           \
  }

#define TILESOLVE_SOLVER(letter, type, name)                                                      \
  extern "C" TILESOLVE_API void letter##name##_(const char* uplo, const int* n, const int* nrhs,  \
                                                void* a, const int* lda, void* b, const int* ldb, \
                                                int* info) {                                      \
    dispatch({.routine = Routine::name, .precision = Precision::type, .uplo = *uplo, .n = *n,     \
              .nrhs = *nrhs, .a = a, .lda = *lda, .b = b, .ldb = *ldb},                           \
             info, uplo, n, nrhs, a, lda, b, ldb, info, flag_length);                             \
  }

#define TILESOLVE_ROUTINES(letter, type)                                                          \
  TILESOLVE_ON_TRIANGLE(letter, type, potrf)                                                      \
  TILESOLVE_ON_TRIANGLE(letter, type, potri)                                                      \
  TILESOLVE_ON_TRIANGLE(letter, type, lauum)                                                      \
  TILESOLVE_SOLVER(letter, type, potrs)                                                           \
  TILESOLVE_SOLVER(letter, type, posv)                                                            \
  extern "C" TILESOLVE_API void letter##trtri_(const char* uplo, const char* diag, const int* n,  \
                                               void* a, const int* lda, int* info) {              \
    dispatch({.routine = Routine::trtri, .precision = Precision::type, .uplo = *uplo,             \
              .diag = *diag, .n = *n, .a = a, .lda = *lda},                                       \
             info, uplo, diag, n, a, lda, info, flag_length, flag_length);                        \
  }
// clang-format on

TILESOLVE_ROUTINES(s, Single)
TILESOLVE_ROUTINES(d, Double)
TILESOLVE_ROUTINES(c, ComplexSingle)
TILESOLVE_ROUTINES(z, ComplexDouble)

}  // namespace tilesolve::lapack
