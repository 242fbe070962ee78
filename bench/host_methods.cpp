#include <complex>
#include <memory>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include "bench/method.hpp"
#include "tiles/core/scalar.hpp"

namespace tilesolve::bench {
namespace {

using namespace detail;

auto pageable_array(const Problem& problem) {
  return std::make_unique_for_overwrite<std::byte[]>(problem.n * problem.n *  // NOLINT(*-c-arrays)
                                                     element_bytes(problem.precision));
}

Measurement on_own_triangle(Problem& problem) {
  const Matrix a = problem.context.allocate_triangle(problem.n, problem.precision, Uplo::Lower,
                                                     problem.tile_size);
  return measure_inverse(problem, a, Uplo::Lower, [&] { invert(a); });
}

Measurement on_host_array(Problem& problem) {
  const auto array = pageable_array(problem);
  const Matrix a = wrap(problem, array.get());
  return measure_inverse(problem, a, Uplo::Lower, [&] { invert(a); });
}

Measurement with_lapack(Problem& problem) {
  const auto array = pageable_array(problem);
  const auto n = static_cast<lapack_int>(problem.n);
  return measure_inverse(problem, wrap(problem, array.get()), Uplo::Lower, [&] {
    with_element_type(problem.precision, [&]<class T>() {
      T* a = reinterpret_cast<T*>(array.get());
      routine_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work,
                     LAPACKE_zpotrf_work)(LAPACK_COL_MAJOR, 'L', n, a, n);
      routine_for<T>(LAPACKE_spotri_work, LAPACKE_dpotri_work, LAPACKE_cpotri_work,
                     LAPACKE_zpotri_work)(LAPACK_COL_MAJOR, 'L', n, a, n);
    });
  });
}

}  // namespace

Methods host_methods() {
  return {{"tilesolve-triangle", on_own_triangle},
          {"tilesolve-host", on_host_array},
          {"openblas", with_lapack}};
}

}  // namespace tilesolve::bench
