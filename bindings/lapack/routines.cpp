#include <algorithm>
#include <cstddef>
#include <cstdio>

#include "bindings/lapack/arguments.hpp"
#include "bindings/lapack/linkage.hpp"
#include "bindings/lapack/request.hpp"
#include "bindings/lapack/settings.hpp"
#include "bindings/lapack/tuning.hpp"

namespace tilesolve::lapack {
namespace {

bool is_large(const Request& request) {
  const bool is_bound_by_the_bus =
      request.only_solves() && request.nrhs < tuning::many_right_hand_sides;
  return request.order() >= settings().min_n.value_or(is_bound_by_the_bus
                                                          ? tuning::least_order_of_thin_solve
                                                          : tuning::least_order);
}

void advise_workspace(const Request& request) {
  constexpr Index most = 1 << 30;  // as a float too, it fits an int
  const Index size = std::clamp<Index>(tuning::getri_workspace_columns * request.n, 1, most);
  request.set_entry(request.work, 0, static_cast<double>(size));
}

// Returns false to leave the call to the system's LAPACK.
bool serve(const Request& request, int& info) {
  info = -first_bad_argument(request);
  if (info != 0) {
    report_bad_argument(request, -info);
    return true;
  }
  const bool is_empty = request.order() == 0 || (request.only_solves() && request.nrhs == 0);
  if (!is_empty && !is_large(request)) return false;
  if (!is_empty && !request.is_query()) {
    const auto work = find_worker();
    if (work == nullptr || !work(request, settings(), info)) return false;
  }
  if (request.routine == Routine::getri) advise_workspace(request);
  return true;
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

#define TILESOLVE_GENERAL(letter, type)                                                           \
  extern "C" TILESOLVE_API void letter##getrf_(const int* m, const int* n, void* a,               \
                                               const int* lda, int* ipiv, int* info) {            \
    dispatch({.routine = Routine::getrf, .precision = Precision::type, .n = *n, .m = *m, .a = a,  \
              .lda = *lda, .ipiv = ipiv},                                                         \
             info, m, n, a, lda, ipiv, info);                                                     \
  }                                                                                               \
  extern "C" TILESOLVE_API void letter##getrs_(const char* trans, const int* n, const int* nrhs,  \
                                               void* a, const int* lda, int* ipiv, void* b,       \
                                               const int* ldb, int* info) {                       \
    dispatch({.routine = Routine::getrs, .precision = Precision::type, .trans = *trans, .n = *n,  \
              .nrhs = *nrhs, .a = a, .lda = *lda, .ipiv = ipiv, .b = b, .ldb = *ldb},             \
             info, trans, n, nrhs, a, lda, ipiv, b, ldb, info, flag_length);                      \
  }                                                                                               \
  extern "C" TILESOLVE_API void letter##gesv_(const int* n, const int* nrhs, void* a,             \
                                              const int* lda, int* ipiv, void* b, const int* ldb, \
                                              int* info) {                                        \
    dispatch({.routine = Routine::gesv, .precision = Precision::type, .n = *n, .nrhs = *nrhs,     \
              .a = a, .lda = *lda, .ipiv = ipiv, .b = b, .ldb = *ldb},                            \
             info, n, nrhs, a, lda, ipiv, b, ldb, info);                                          \
  }                                                                                               \
  extern "C" TILESOLVE_API void letter##getri_(const int* n, void* a, const int* lda, int* ipiv,  \
                                               void* work, const int* lwork, int* info) {         \
    dispatch({.routine = Routine::getri, .precision = Precision::type, .n = *n, .a = a,           \
              .lda = *lda, .ipiv = ipiv, .work = work, .lwork = *lwork},                          \
             info, n, a, lda, ipiv, work, lwork, info);                                           \
  }

#define TILESOLVE_ROUTINES(letter, type)                                                          \
  TILESOLVE_GENERAL(letter, type)                                                                 \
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
