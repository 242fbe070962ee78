#include <cub/block/block_reduce.cuh>

#include "kernels/batch/dependence.hpp"
#include "kernels/batch/pivots.hpp"
#include "kernels/cuda/batch/patch.cuh"
#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/batch/vendor_lu.hpp"
#include "kernels/tuning.hpp"

// Where a general batch is factored, and the steps around NVIDIA's LU, which checks nothing.

namespace tilesolve::detail::gpu {
namespace {

struct Work {
  Failure* failures;
  bool* is_not_finite;  // by column of B
  Finding* dependences;
  LuSystems systems;
};

constexpr int scan_threads = 256;
constexpr int judged_vectors = 4;  // for each matrix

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

// A block takes a patch of the lower triangle, and its image.
template <class T>
__global__ __launch_bounds__(patch_threads) void transpose_kernel(Stack stack, int n) {
  __shared__ Patch<T> patches[2];
  const Place place(n);
  const Strided<T> a = matrix_of<T>(stack, place.matrix, n, n);
  const Strided<T> squares[]{a.square(patch_side, place.i, place.j),
                             a.square(patch_side, place.j, place.i)};
  for (const int k : {0, 1}) read_patch(squares[k], patches[k]);
  __syncthreads();
  for (const int k : {0, 1}) {
    for_own_entries(squares[k],
                    [&](int /*turn*/, int i, int j) { squares[k](i, j) = patches[1 - k][j][i]; });
  }
}

template <class T>
struct Keep {
  __device__ T operator()(Index /*matrix*/, int /*i*/, int /*j*/, T entry) const { return entry; }
};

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
  LuSystems systems;
  __device__ T operator()(Index matrix, int i, int j, T /*entry*/) const {
    if (i == 0 && j == 0) systems.point_at<T>(matrix);
    return i == j;
  }
};

template <class T>
struct StoreSolution {
  BatchCall call;
  Work work;
  __device__ T operator()(Index matrix, int i, int j, T entry) const {
    if (!is_finite(entry) && !work.is_not_finite[matrix * work.systems.nrhs + j])
      note(work.failures[matrix], call.overflow(i));
    return entry;
  }
};

template <class T>
__global__ __launch_bounds__(scan_threads) void scan_kernel(const __grid_constant__ BatchCall call,
                                                            const __grid_constant__ Work work) {
  const BlockTeam team;
  const Index matrix = blockIdx.x;
  const Strided<T> lu = matrix_of<T>(work.systems.factors, matrix, call.n, call.n);
  const batch::LuPivots pivots = cub::BlockReduce<batch::LuPivots, scan_threads>().Sum(
      batch::scan_pivots(team, call, lu, work.systems.ipiv + matrix * call.n, 1));

  bool is_suspect = false;
  if (team.rank == 0) {
    work.failures[matrix].merge(pivots.failure(call));
    is_suspect = pivots.is_suspect(call) && !work.failures[matrix];
    if (call.routine == BatchRoutine::LogDeterminant)
      batch::write_determinant(pivots, matrix_of<T>(call.result, matrix, 2, 1));
  }
  if (!__syncthreads_or(is_suspect)) return;
  T* vectors = static_cast<T*>(work.systems.spare) + judged_vectors * matrix * call.n;
  const Finding finding =
      batch::judge_general(team, call, lu, reinterpret_cast<RealOf<T>*>(vectors), vectors + call.n);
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

// The same memory, with contiguous columns.
Stack by_columns(const Stack& squares) {
  return squares.row_stride == 1 ? squares : transposed(squares);
}

class General {
 public:
  General(Stream& stream, const BatchCall& call, std::byte* workspace)
      : stream_(stream),
        call_(call),
        route_(lu_route(stream, call)),
        workspace_(workspace),
        carver_(workspace) {
    if (route_ == LuRoute::in_shared) return;
    if (route_ == LuRoute::vendor) take_what_begins_as_zeros();
    Stack& factors = work_.systems.factors;
    if (inverts()) {
      factors = by_columns(call.result);
    } else {
      factors = call.may_overwrite_a ? by_columns(call.a) : take_matrices(call.n);
    }
    if (route_ == LuRoute::vendor) take_the_rest();
  }

  [[nodiscard]] std::size_t workspace_bytes() const { return carver_.bytes(); }

  template <class T>
  void run() const {
    if (route_ == LuRoute::in_shared) return lu_in_shared(stream_, call_);
    if (route_ == LuRoute::vendor) return run_by_vendor<T>();
    load<T>(Keep<T>{});
    lu_in_global(stream_, call_, work_.systems.factors);
  }

 private:
  [[nodiscard]] bool inverts() const { return call_.routine == BatchRoutine::GeneralInverse; }
  [[nodiscard]] Index column_bytes() const { return call_.n * element_bytes(call_.precision); }
  [[nodiscard]] Index inverted_at_once() const {
    return std::clamp<Index>(std::max(call_.count / tuning::inverted_parts,
                                      tuning::least_inverted_bytes / (call_.n * column_bytes())),
                             1, call_.count);
  }

  Stack take_matrices(Index cols) {
    return Stack::column_major(carver_.take(call_.count * cols * column_bytes()), call_.n,
                               call_.n * cols);
  }

  void take_what_begins_as_zeros() {
    const Index count = call_.count;
    LuSystems& systems = work_.systems;
    systems = {call_.precision, count, static_cast<int>(call_.n), call_.sides()};
    work_.failures = carver_.take<Failure>(count);
    work_.is_not_finite = carver_.take<bool>(count * systems.nrhs);
    work_.dependences = carver_.take<Finding>(count);
    zeroed_bytes_ = carver_.bytes();
  }

  void take_the_rest() {
    LuSystems& systems = work_.systems;
    systems.sides = inverts() ? by_columns(call_.result) : take_matrices(call_.nrhs);
    systems.is_transposed = inverts() && call_.result.row_stride != 1;  // X^T solves A^T X^T = I
    const Index spare_columns =
        std::max(judged_vectors * call_.count, inverts() ? inverted_at_once() * call_.n : 0);
    systems.take_room(stream_, carver_, spare_columns * column_bytes());
  }

  template <class T, class Change>
  void load(Change change) const {
    const Stack& factors = work_.systems.factors;
    const bool is_in_place = factors.data == call_.a.data;
    if (is_in_place && call_.a.row_stride != 1) {
      launch(transpose_kernel<T>, stream_, blocks_for_triangles(call_), patch_threads, factors,
             static_cast<int>(call_.n));
    }
    copy<T>(is_in_place ? factors : call_.a, factors, call_.count, call_.n, change);
  }

  template <class T>
  void run_by_vendor() const {
    const LuSystems& systems = work_.systems;
    check(cudaMemsetAsync(workspace_, 0, zeroed_bytes_, stream_.get()), "clearing a workspace");
    load<T>(LoadMatrix<T>{work_});
    systems.factor(stream_);
    launch(scan_kernel<T>, stream_, call_.count, scan_threads, call_, work_);
    if (inverts()) {
      invert<T>();
    } else if (systems.nrhs > 0) {
      copy<T>(call_.b, systems.sides, call_.count, systems.nrhs, LoadSides<T>{work_});
      systems.solve(stream_);
    }
    if (systems.nrhs > 0) {
      copy<T>(systems.sides, inverts() ? systems.sides : call_.result, call_.count, systems.nrhs,
              StoreSolution<T>{call_, work_});
    }
    const int threads_each = static_cast<int>(std::min<Index>(patches_along(4 * call_.n), 1024));
    launch(finish_kernel<T>, stream_, ceil_div(call_.count * threads_each, patch_threads),
           patch_threads, call_, work_, threads_each);
  }

  // The factors lie where their inverses are to go, so they move out, a few at a time.
  template <class T>
  void invert() const {
    const Index n = call_.n;
    for (Index first = 0; first < call_.count; first += inverted_at_once()) {
      LuSystems some = work_.systems.part(first, std::min(inverted_at_once(), call_.count - first));
      some.factors = Stack::column_major(some.spare, n, n * n);
      copy<T>(some.sides, some.factors, some.count, n, Keep<T>{});
      copy<T>(some.sides, some.sides, some.count, n, LoadIdentity<T>{some});
      some.solve(stream_);
    }
  }

  template <class T, class Change>
  void copy(const Stack& from, const Stack& to, Index count, Index cols, Change change) const {
    const Index blocks = ceil_div(count * call_.n * cols, patch_threads);
    launch(copy_kernel<T, Change>, stream_, blocks_for(stream_, blocks), patch_threads, from, to,
           count, static_cast<int>(call_.n), static_cast<int>(cols), change);
  }

  Stream& stream_;
  const BatchCall& call_;
  LuRoute route_;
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
