#include "kernels/host/dispatch.hpp"

#include <mutex>

#include "kernels/host/columns.hpp"
#include "kernels/host/entrywise.hpp"
#include "kernels/host/laswp.hpp"
#include "kernels/host/leaves.hpp"
#include "kernels/recursive.hpp"
#include "kernels/residue_calls.hpp"
#include "kernels/residues/host.hpp"

namespace tilesolve::detail::host {
namespace {

template <Element T>
void run_as(const Call& call) {
  const Operation& operation = call.operation;
  const auto& [a, b, c, d] = call.operands;
  Leaves<T> kernels;
  Columns<T> columns;
  switch (operation.kernel) {
    case Kernel::gemm:
      return Blas<T>::gemm(operation, a, b, c);
    case Kernel::herk:
      return Blas<T>::herk(operation, a, c);
    case Kernel::hemm:
      return Blas<T>::hemm(operation, a, b, c);
    case Kernel::trsm:
      return Blas<T>::trsm(operation, a.square(), b);
    case Kernel::trmm:
      return Blas<T>::trmm(operation, a, b);
    case Kernel::potrf:
    case Kernel::trtri:
    case Kernel::lauum:
      return recursive::run(kernels, operation, a);
    case Kernel::lacpy:
      for (Index col = 0; col < a.cols; ++col) copy_column(operation.part, a, b, col);
      return;
    case Kernel::generate:
      return generate<T>(operation, a);
    case Kernel::geadd:
      return geadd<T>(call);
    case Kernel::mirror:
      return mirror<T>(operation, a);
    case Kernel::reduce_rows:
      return reduce_rows<T>(call);
    case Kernel::max_abs:
      return max_abs<T>(operation.part, a, *operation.report);
    case Kernel::scan_diagonal:
      return scan_diagonal<T>(a, *operation.report);
    case Kernel::getrf:
      return panels::getrf(columns, LuPanel(call), tuning::host_lu_strip);
    case Kernel::plan_swaps:
      return plan_swaps(operation, a, b);
    case Kernel::laswp:
      return laswp<T>(call);
    case Kernel::geqrf:
      return panels::geqrf(columns, QrPanel(call), 1);
    case Kernel::scale_rows:
      return columns.scale_rows(operation.conjugates, a, b);
    case Kernel::balance:
      for (Index i = 0; i < c.rows; ++i) balance_entry(a, b, c, i);
      return;
    case Kernel::to_residues: {
      const auto [format, factor, records, scaling] = Conversion(call);
      return residues::host::convert(format, factor, records, scaling);
    }
    case Kernel::residue_gemm:
    case Kernel::residue_herk:
      return residues::host::multiply(product_of(call));
    case Kernel::add_non_finite:
      return add_non_finite<T>(call);
    case Kernel::count:
      return;
  }
}

// OpenBLAS's thread count is one for the process, so contexts on several threads share this.
struct BlasThreads {
  std::mutex mutex;
  int holders = 0;
  int to_restore = 1;
} blas_threads;

// An OpenMP build of OpenBLAS goes by each calling thread's own OpenMP setting instead.
bool blas_has_own_threads() { return openblas_get_parallel() == OPENBLAS_THREAD; }

}  // namespace

void run(const Call& call) noexcept {
  with_element_type(call.precision(), [&]<class T>() { run_as<T>(call); });
}

const char* describe_blas() { return openblas_get_config(); }

SerialBlas::SerialBlas() {
  const std::scoped_lock lock(blas_threads.mutex);
  if (blas_threads.holders++ > 0 || !blas_has_own_threads()) return;
  blas_threads.to_restore = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::scoped_lock lock(blas_threads.mutex);
  if (--blas_threads.holders > 0 || !blas_has_own_threads()) return;
  openblas_set_num_threads(blas_threads.to_restore);
}

}  // namespace tilesolve::detail::host
