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
    if (request.abi != Abi::plain) return false;  // that LAPACK knows which xerbla is its own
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

template <class Int, class... Arguments>
void dispatch(const Request& request, Int* info, Arguments... arguments) {
  if (int result = 0; serve(request, result)) {
    *info = result;
    return;
  }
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
#define TILESOLVE_ON_TRIANGLE(symbol, type, name)                                                  \
  extern "C" TILESOLVE_API void symbol(const char* uplo, const Int* n, void* a, const Int* lda,    \
                                       Int* info) {                                                \
    dispatch({.abi = abi, .routine = Routine::name, .precision = Precision::type, .uplo = *uplo,   \
              .n = *n, .a = a, .lda = *lda},                                                       \
             info, uplo, n, a, lda, info, flag_length);                                            \
  }

#define TILESOLVE_SOLVER(symbol, type, name)                                                       \
  extern "C" TILESOLVE_API void symbol(const char* uplo, const Int* n, const Int* nrhs, void* a,   \
                                       const Int* lda, void* b, const Int* ldb, Int* info) {       \
    dispatch({.abi = abi, .routine = Routine::name, .precision = Precision::type, .uplo = *uplo,   \
              .n = *n, .nrhs = *nrhs, .a = a, .lda = *lda, .b = b, .ldb = *ldb},                   \
             info, uplo, n, nrhs, a, lda, b, ldb, info, flag_length);                              \
  }

#define TILESOLVE_IN_PRECISION(type, head, tail)                                                   \
  TILESOLVE_ON_TRIANGLE(head##potrf##tail, type, potrf)                                            \
  TILESOLVE_ON_TRIANGLE(head##potri##tail, type, potri)                                            \
  TILESOLVE_ON_TRIANGLE(head##lauum##tail, type, lauum)                                            \
  TILESOLVE_SOLVER(head##potrs##tail, type, potrs)                                                 \
  TILESOLVE_SOLVER(head##posv##tail, type, posv)                                                   \
  extern "C" TILESOLVE_API void head##trtri##tail(const char* uplo, const char* diag,              \
                                                  const Int* n, void* a, const Int* lda,           \
                                                  Int* info) {                                     \
    dispatch({.abi = abi, .routine = Routine::trtri, .precision = Precision::type, .uplo = *uplo,  \
              .diag = *diag, .n = *n, .a = a, .lda = *lda},                                        \
             info, uplo, diag, n, a, lda, info, flag_length, flag_length);                         \
  }                                                                                                \
  extern "C" TILESOLVE_API void head##getrf##tail(const Int* m, const Int* n, void* a,             \
                                                  const Int* lda, Int* ipiv, Int* info) {          \
    dispatch({.abi = abi, .routine = Routine::getrf, .precision = Precision::type, .n = *n,        \
              .m = *m, .a = a, .lda = *lda, .ipiv = ipiv},                                         \
             info, m, n, a, lda, ipiv, info);                                                      \
  }                                                                                                \
  extern "C" TILESOLVE_API void head##getrs##tail(const char* trans, const Int* n,                 \
                                                  const Int* nrhs, void* a, const Int* lda,        \
                                                  Int* ipiv, void* b, const Int* ldb, Int* info) { \
    dispatch({.abi = abi, .routine = Routine::getrs, .precision = Precision::type,                 \
              .trans = *trans, .n = *n, .nrhs = *nrhs, .a = a, .lda = *lda, .ipiv = ipiv, .b = b,  \
              .ldb = *ldb},                                                                        \
             info, trans, n, nrhs, a, lda, ipiv, b, ldb, info, flag_length);                       \
  }                                                                                                \
  extern "C" TILESOLVE_API void head##gesv##tail(const Int* n, const Int* nrhs, void* a,           \
                                                 const Int* lda, Int* ipiv, void* b,               \
                                                 const Int* ldb, Int* info) {                      \
    dispatch({.abi = abi, .routine = Routine::gesv, .precision = Precision::type, .n = *n,         \
              .nrhs = *nrhs, .a = a, .lda = *lda, .ipiv = ipiv, .b = b, .ldb = *ldb},              \
             info, n, nrhs, a, lda, ipiv, b, ldb, info);                                           \
  }                                                                                                \
  extern "C" TILESOLVE_API void head##getri##tail(const Int* n, void* a, const Int* lda,           \
                                                  Int* ipiv, void* work, const Int* lwork,         \
                                                  Int* info) {                                     \
    dispatch({.abi = abi, .routine = Routine::getri, .precision = Precision::type, .n = *n,        \
              .a = a, .lda = *lda, .ipiv = ipiv, .work = work, .lwork = *lwork},                   \
             info, n, a, lda, ipiv, work, lwork, info);                                            \
  }

#define TILESOLVE_ROUTINES(name, prefix, suffix)                                                   \
  namespace name {                                                                                 \
  constexpr Abi abi = Abi::name;                                                                   \
  using Int = Integer<abi>;                                                                        \
  TILESOLVE_IN_PRECISION(Single, prefix##s, suffix)                                                \
  TILESOLVE_IN_PRECISION(Double, prefix##d, suffix)                                                \
  TILESOLVE_IN_PRECISION(ComplexSingle, prefix##c, suffix)                                         \
  TILESOLVE_IN_PRECISION(ComplexDouble, prefix##z, suffix)                                         \
  }
// clang-format on

TILESOLVE_ROUTINES(plain, , _)
TILESOLVE_ROUTINES(ilp64, , _64_)              // NumPy 1's wheels, and Julia
TILESOLVE_ROUTINES(scipy, scipy_, _)           // SciPy's wheels
TILESOLVE_ROUTINES(scipy_ilp64, scipy_, _64_)  // NumPy 2's wheels

}  // namespace tilesolve::lapack
