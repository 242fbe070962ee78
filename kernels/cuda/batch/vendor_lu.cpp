#include "kernels/cuda/batch/vendor_lu.hpp"

#include "kernels/cuda/blas.hpp"
#include "kernels/cuda/status.hpp"
#include "kernels/strided.hpp"
#include "kernels/tuning.hpp"

namespace tilesolve::detail::gpu {
namespace {

bool goes_one_by_one(const LuSystems& systems) {
  return systems.count <= tuning::most_for_cusolver(systems.n, systems.precision);
}

template <Element T>
Native<T>* first_entry(const Stack& stack, Index matrix) {
  return static_cast<Native<T>*>(stack.data) + matrix * stack.matrix_stride;
}

}  // namespace

void LuSystems::take_room(Stream& stream, Carver& carver, Index least_spare_bytes) {
  ipiv = carver.take<int>(count * n);
  info = carver.take<int>(count);
  factor_list = carver.take<void*>(count);
  side_list = carver.take<void*>(count);
  with_element_type(precision, [&]<class T>() {
    int length = 0;
    if (goes_one_by_one(*this)) {
      check(routine_for<T>(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize,
                           cusolverDnCgetrf_bufferSize, cusolverDnZgetrf_bufferSize)(
                stream.solver(), n, n, nullptr, static_cast<int>(factors.col_stride), &length),
            "sizing getrf's workspace");
    }
    spare = carver.take(std::max<Index>(length * sizeof(T), least_spare_bytes));
  });
}

LuSystems LuSystems::part(Index first, Index how_many) const {
  LuSystems some = *this;
  some.count = how_many;
  some.factors = from_matrix(first, factors, precision);
  some.sides = from_matrix(first, sides, precision);
  some.ipiv += first * n;
  return some;
}

void LuSystems::factor(Stream& stream) const {
  const auto lda = static_cast<int>(factors.col_stride);
  with_element_type(precision, [&]<class T>() {
    if (!goes_one_by_one(*this)) {
      return check(routine_for<T>(cublasSgetrfBatched, cublasDgetrfBatched, cublasCgetrfBatched,
                                  cublasZgetrfBatched)(stream.blas(precision), n,
                                                       reinterpret_cast<Native<T>**>(factor_list),
                                                       lda, ipiv, info, static_cast<int>(count)),
                   "getrf");
    }
    for (Index matrix = 0; matrix < count; ++matrix) {
      check(routine_for<T>(cusolverDnSgetrf, cusolverDnDgetrf, cusolverDnCgetrf, cusolverDnZgetrf)(
                stream.solver(), n, n, first_entry<T>(factors, matrix), lda,
                static_cast<Native<T>*>(spare), ipiv + matrix * n, info),
            "getrf");
    }
  });
}

void LuSystems::solve(Stream& stream) const {
  const cublasOperation_t op = is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const auto columns = static_cast<int>(nrhs);
  const auto lda = static_cast<int>(factors.col_stride);
  const auto ld = static_cast<int>(std::max<Index>(sides.col_stride, n));
  with_element_type(precision, [&]<class T>() {
    if (count > 1) {
      int bad_argument = 0;
      return check(
          routine_for<T>(cublasSgetrsBatched, cublasDgetrsBatched, cublasCgetrsBatched,
                         cublasZgetrsBatched)(stream.blas(precision), op, n, columns,
                                              reinterpret_cast<Native<T>**>(factor_list), lda, ipiv,
                                              reinterpret_cast<Native<T>**>(side_list), ld,
                                              &bad_argument, static_cast<int>(count)),
          "getrs");
    }
    check(routine_for<T>(cusolverDnSgetrs, cusolverDnDgetrs, cusolverDnCgetrs, cusolverDnZgetrs)(
              stream.solver(), op, n, columns, first_entry<T>(factors, 0), lda, ipiv,
              first_entry<T>(sides, 0), ld, info),
          "getrs");
  });
}

}  // namespace tilesolve::detail::gpu
