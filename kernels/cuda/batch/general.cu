#include <cub/block/block_reduce.cuh>

#include "kernels/batch/dependence.hpp"
#include "kernels/batch/pivots.hpp"
#include "kernels/cuda/batch/patch.cuh"
#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/batch/vendor_lu.hpp"
#include "kernels/tuning.hpp"

// The steps around NVIDIA's LU, which takes column-major arrays and checks nothing.

namespace tilesolve::detail::gpu {
namespace {

struct Work {
  Failure* failures;
  bool* is_not_finite;  // by column of B
  Finding* dependences;
  void* units;
  void* vectors;
  LuSystems systems;
};

constexpr int narrow_team = 32;
constexpr int wide_team = 256;

// Sets target(i, j) = change(matrix, i, j, source(i, j)), in each matrix. Small ones lie in a few
// cache lines, so a thread just takes an entry. Larger ones pass through shared memory.
template <class T, class Change>
__global__ __launch_bounds__(patch_threads) void copy_kernel(Stack from, Stack to, Index count,
                                                             int rows, int cols, Change change) {
  if (rows < patch_side || cols < patch_side) {
    const Index entries = Index{rows} * cols;
    for (Index k = Index{blockIdx.x} * blockDim.x + threadIdx.x; k < count * entries;
         k += Index{gridDim.x} * blockDim.x) {
      const Index matrix = k / entries;
      const int j = static_cast<int>((k - matrix * entries) / rows);
      const int i = static_cast<int>(k - matrix * entries - Index{j} * rows);
      matrix_of<T>(to, matrix, rows, cols)(i, j) =
          change(matrix, i, j, matrix_of<T>(from, matrix, rows, cols)(i, j));
    }
    return;
  }
  __shared__ Patch<T> patch;
  const Index down = patches_along(rows);
  const Index patches = down * patches_along(cols);
  for (Index k = blockIdx.x; k < count * patches; k += gridDim.x) {
    const Index matrix = k / patches;
    const int row = static_cast<int>(k % patches % down);
    const int col = static_cast<int>(k % patches / down);
    __syncthreads();
    read_patch(matrix_of<T>(from, matrix, rows, cols).square(patch_side, row, col), patch);
    __syncthreads();
    const Strided<T> target = matrix_of<T>(to, matrix, rows, cols).square(patch_side, row, col);
    for_own_entries(target, [&](int /*turn*/, int i, int j) {
      target(i, j) = change(matrix, row * patch_side + i, col * patch_side + j, patch[i][j]);
    });
  }
}

template <class T>
struct LoadMatrix {
  Work work;
  __device__ T operator()(Index matrix, int i, int j, T entry) const {
    if (!is_finite(entry)) note(work.failures[matrix], Failure::of(Flaw::not_finite));
    if (i == 0 && j == 0) work.systems.point_at<T>(matrix);
    return entry;
  }
};

template <class T>
struct LoadSides {
  Work work;
  __device__ T operator()(Index matrix, int /*i*/, int j, T entry) const {
    if (!is_finite(entry)) work.is_not_finite[matrix * work.systems.nrhs + j] = true;
    return entry;
  }
};

template <class T>
struct LoadIdentity {
  __device__ T operator()(Index /*matrix*/, int i, int j, T /*entry*/) const { return i == j; }
};

template <class T>
struct StoreSolution {
  Work work;
  __device__ T operator()(Index matrix, int i, int j, T entry) const {
    if (!is_finite(entry) && !work.is_not_finite[matrix * work.systems.nrhs + j])
      note(work.failures[matrix], Failure::of(Flaw::overflow, i));
    return entry;
  }
};

// A thread takes a small matrix, and a block a larger one.
template <class T, int threads_each>
__global__ __launch_bounds__(std::max(threads_each, patch_threads)) void scan_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Work work) {
  const std::conditional_t<threads_each == 1, batch::Alone, BlockTeam> team{};
  const Index matrix = (Index{blockIdx.x} * blockDim.x + threadIdx.x) / threads_each;
  if (matrix >= call.count) return;
  const Strided<T> lu = matrix_of<T>(work.systems.factors, matrix, call.n, call.n);
  batch::LuPivots pivots =
      batch::scan_pivots(team, call, lu, work.systems.ipiv + matrix * call.n, 1);
  if constexpr (threads_each > 1)
    pivots = cub::BlockReduce<batch::LuPivots, threads_each>().Sum(pivots);

  bool is_suspect = false;
  if (team.rank == 0) {
    work.failures[matrix].merge(pivots.failure(call));
    is_suspect = pivots.is_suspect(call) && !work.failures[matrix];
    if (call.routine == BatchRoutine::LogDeterminant)
      batch::write_determinant(pivots, matrix_of<T>(call.result, matrix, 2, 1));
  }
  if (!(threads_each > 1 ? __syncthreads_or(is_suspect) : is_suspect)) return;
  const Finding finding =
      batch::judge_general(team, call, lu, static_cast<RealOf<T>*>(work.units) + matrix * call.n,
                           static_cast<T*>(work.vectors) + 3 * matrix * call.n);
  if (team.rank == 0) work.dependences[matrix] = finding;
}

template <class T>
__global__ void finish_kernel(const __grid_constant__ BatchCall call,
                              const __grid_constant__ Work work, int threads_each) {
  const Index thread = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index matrix = thread / threads_each;
  if (matrix >= call.count) return;
  const Failure failure = work.failures[matrix];
  if (failure) {
    const Strided<T> result =
        matrix_of<T>(call.result, matrix, call.result_rows(), call.result_cols());
    for (Index k = thread % threads_each; k < result.rows * result.cols; k += threads_each)
      result(k % result.rows, k / result.rows) = not_a_number<T>();
  }
  if (thread % threads_each == 0)
    call.deliver(matrix, failure ? Finding{failure} : work.dependences[matrix]);
}

class General {
 public:
  General(Stream& stream, const BatchCall& call, std::byte* workspace)
      : stream_(stream), call_(call), workspace_(workspace), carver_(workspace) {
    const Index count = call.count;
    const Index n = call.n;
    const auto bytes = static_cast<Index>(element_bytes(call.precision));
    const auto matrices = [&](Index cols) {
      return Stack::column_major(carver_.take(count * n * cols * bytes), n, n * cols);
    };
    LuSystems& systems = work_.systems;
    systems = {.precision = call.precision, .count = count, .n = static_cast<int>(n)};
    if (call.routine != BatchRoutine::LogDeterminant) systems.nrhs = call.result_cols();

    work_.failures = carver_.take<Failure>(count);
    work_.is_not_finite = carver_.take<bool>(count * systems.nrhs);
    work_.dependences = carver_.take<Finding>(count);
    zeroed_bytes_ = carver_.bytes();
    work_.units = carver_.take(count * n * bytes);
    work_.vectors = carver_.take(3 * count * n * bytes);
    systems.factors = matrices(n);
    systems.sides = call.solves() ? matrices(call.nrhs) : call.result;
    if (!call.solves() && call.result.row_stride != 1) {  // X^T solves A^T X^T = I
      systems.sides = transposed(call.result);
      systems.is_transposed = true;
    }
    systems.take_room(stream, carver_);
  }

  [[nodiscard]] std::size_t workspace_bytes() const { return carver_.bytes(); }

  template <class T>
  void run() const {
    const LuSystems& systems = work_.systems;
    check(cudaMemsetAsync(workspace_, 0, zeroed_bytes_, stream_.get()), "clearing a workspace");
    copy<T>(call_.a, systems.factors, call_.n, LoadMatrix<T>{work_});
    systems.factor(stream_);
    if (call_.n <= tuning::largest_judged_alone) {
      launch(scan_kernel<T, 1>, stream_, (call_.count - 1) / patch_threads + 1, patch_threads,
             call_, work_);
    } else if (call_.n <= 2 * narrow_team) {
      launch(scan_kernel<T, narrow_team>, stream_, call_.count, narrow_team, call_, work_);
    } else {
      launch(scan_kernel<T, wide_team>, stream_, call_.count, wide_team, call_, work_);
    }
    if (systems.nrhs > 0) {
      if (call_.solves()) {
        copy<T>(call_.b, systems.sides, systems.nrhs, LoadSides<T>{work_});
      } else {
        copy<T>(systems.sides, systems.sides, systems.nrhs, LoadIdentity<T>{});
      }
      systems.solve(stream_);
      copy<T>(systems.sides, call_.solves() ? call_.result : systems.sides, systems.nrhs,
              StoreSolution<T>{work_});
    }
    const int threads_each = static_cast<int>(std::min<Index>(patches_along(4 * call_.n), 1024));
    launch(finish_kernel<T>, stream_, (call_.count * threads_each - 1) / patch_threads + 1,
           patch_threads, call_, work_, threads_each);
  }

 private:
  template <class T, class Change>
  void copy(const Stack& from, const Stack& to, Index cols, Change change) const {
    const Index blocks = (call_.count * call_.n * cols - 1) / patch_threads + 1;
    launch(copy_kernel<T, Change>, stream_, blocks_for(stream_, blocks), patch_threads, from, to,
           call_.count, static_cast<int>(call_.n), static_cast<int>(cols), change);
  }

  Stream& stream_;
  const BatchCall& call_;
  std::byte* workspace_;
  Carver carver_;
  std::size_t zeroed_bytes_ = 0;
  Work work_{};
};

}  // namespace

std::size_t general_workspace_bytes(Stream& stream, const BatchCall& call) {
  return General(stream, call, nullptr).workspace_bytes();
}

void run_general(Stream& stream, const BatchCall& call, std::byte* workspace) {
  with_number_type(call.precision,
                   [&]<class T>() { General(stream, call, workspace).template run<T>(); });
}

}  // namespace tilesolve::detail::gpu
