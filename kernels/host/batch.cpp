#include "kernels/host/batch.hpp"

#include "kernels/host/batch_definite.hpp"
#include "kernels/host/batch_general.hpp"

namespace tilesolve::detail::host {

std::size_t batch_scratch_bytes(const BatchCall& call) {
  return with_element_type(call.precision,
                           [&]<class T>() { return Scratch<T>(call, nullptr).bytes; });
}

void run_batch(const BatchCall& call, Index begin, Index end, std::byte* scratch) noexcept {
  with_element_type(call.precision, [&]<class T>() {
    const Scratch<T> parts(call, scratch);
    for (Index matrix = begin; matrix < end; ++matrix) {
      const Finding finding = call.is_general() ? General<T>(call, matrix, parts).run()
                                                : Definite<T>(call, matrix, parts).run();
      call.deliver(matrix, finding);
      if (!finding.failure || call.routine == BatchRoutine::Check) continue;
      const auto result = matrix_of<T>(call.result, matrix, call.result_rows(), call.result_cols());
      for_each_in(result, [&](Index i, Index j) { result(i, j) = not_a_number<T>(); });
    }
  });
}

std::vector<double> scales_of(const BatchCall& call, Index matrix) {
  std::vector<double> scales(call.n);
  gather_diagonals(call.piece(matrix, 1), scales.data());
  for (double& scale : scales) scale = batch::scale_of(scale);
  return scales;
}

Failure check_strip(const BatchCall& call, const double* scales, Index strip) noexcept {
  const Index begin = strip * checked_strip_width;
  return with_element_type(call.precision, [&]<class T>() {
    return load_columns(call, matrix_of<T>(call.a, 0, call.n, call.n), scales, begin,
                        std::min(begin + checked_strip_width, call.n),
                        matrix_of<T>(call.result, 0, call.n, call.n));
  });
}

void gather_diagonals(const BatchCall& call, double* diagonals) {
  with_element_type(call.precision, [&]<class T>() {
    for (Index matrix = 0; matrix < call.count; ++matrix) {
      const Strided<T> a = matrix_of<T>(call.a, matrix, call.n, call.n);
      for (Index i = 0; i < call.n; ++i) *diagonals++ = real_part(a(i, i));
    }
  });
}

}  // namespace tilesolve::detail::host
