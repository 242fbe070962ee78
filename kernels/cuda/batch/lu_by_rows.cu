#include <bit>

#include "kernels/batch/dependence.hpp"
#include "kernels/batch/pivots.hpp"
#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/device.cuh"
#include "kernels/tuning.hpp"

// A whole call on general matrices, each with a thread for each row: right-looking LU in strips,
// which carries the right-hand sides along. Those stay in shared memory, and if it fits, so does A.

namespace tilesolve::detail::gpu {
namespace {

constexpr int warp_size = 32;

// A wider strip passes over the matrix less often, which counts where that is in global memory.
template <class T, bool in_shared>
struct alignas(16) Strip {
  static constexpr int width = in_shared || sizeof(T) == 16 ? 8 : 16;
  T at[width];
};

// Orders the candidates for a pivot: by their size, and then the earlier row first. Its last bits
// say where the candidate is.
struct Key {
  using Code = unsigned long long;
  static constexpr int last_row = tuning::largest_lu_by_rows - 1;
  static constexpr int warps = tuning::largest_lu_by_rows / warp_size;

  Code code = 0;

  __device__ static Key of(double size, int row, int warp) {
    constexpr Code places = (last_row + 1) * warps;
    // Rounding up keeps the least size above zero. The top bit beats a thread with no candidate.
    const Code bits = (__double_as_longlong(size) & ~0ULL >> 1) + places - 1;
    return {min(bits, ~0ULL >> 1) / places * places | 1ULL << 63 |
            ((last_row - row) * warps + warp)};
  }
  __device__ int row() const { return last_row - static_cast<int>(code / warps & last_row); }
  __device__ int warp() const { return static_cast<int>(code % warps); }

  __device__ Key greatest_among(int lanes) const {
    Code best = code;
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      best = max(best, __shfl_xor_sync(~0U, best, distance));
    return {best};
  }
};

// Where one matrix's things lie in shared memory, in bytes.
template <class T, bool in_shared>
struct Room {
  using Row = Strip<T, in_shared>;

  int threads;
  int warps;  // as a power of two
  int ld;
  int sides, scratch, candidates, keys, ipiv, square, origins, is_not_finite, failure, bytes;

  explicit Room(const BatchCall& call)
      : threads(call.n < warp_size ? std::bit_ceil<unsigned>(call.n) : round_up(call.n, warp_size)),
        warps(std::bit_ceil<unsigned>(ceil_div(threads, warp_size))),
        ld(call.n | 1) {  // which spreads a row over the banks
    Carver carver(nullptr, 16);
    carver.skip<T>(in_shared ? ld * call.n : 0);
    sides = carver.skip<T>(ld * call.sides());
    scratch = carver.skip(threads * std::max(sizeof(Row), sizeof(batch::LuPivots)));
    candidates = carver.skip<Row>(2 * warps);
    keys = carver.skip<Key>(2 * warps);
    ipiv = carver.skip<int>(call.n);
    square = carver.skip<Row>(Row::width);
    origins = carver.skip<int>(call.n);
    is_not_finite = carver.skip<bool>(call.sides());
    failure = carver.skip<Failure>(1);
    bytes = carver.bytes();
  }
};

template <class T, bool in_shared>
class LuByRows {
  using Values = Strip<T, in_shared>;
  static constexpr int width = Values::width;

 public:
  __device__ LuByRows(const BatchCall& call, const Stack& factors, Index matrix,
                      const Room<T, in_shared>& room, std::byte* shared)
      : call_(call),
        room_(room),
        shared_(shared),
        matrix_(matrix),
        n_(call.n),
        i_(threadIdx.x),
        a_{in_shared ? part<T>(0) : matrix_of<T>(factors, matrix, n_, n_).data, 1,
           in_shared ? room.ld : factors.col_stride, n_, n_},
        x_{part<T>(room.sides), 1, room.ld, n_, static_cast<int>(call.sides())},
        failure_(*part<Failure>(room.failure)) {}

  __device__ void run() const {
    load();
    for (int left = 0; left < n_; left += width) {
      factor_strip(left);
      eliminate<true>(a_, left + width, left);
      eliminate<true>(x_, 0, left);
    }
    for (int left = (n_ - 1) / width * width; left >= 0 && x_.cols > 0; left -= width) {
      if (i_ >= left && i_ < left + width) square()[i_ - left] = row_of(a_, left);
      __syncthreads();
      eliminate<false>(x_, 0, left);
    }

    const batch::LuPivots pivots = scan_pivots();
    if (i_ == 0) note(failure_, pivots.failure(call_));
    note_overflow();
    __syncthreads();
    const Failure failure = failure_;
    const bool is_suspect = !failure && pivots.is_suspect(call_);
    Finding finding;
    if (__syncthreads_or(is_suspect))
      finding = judge(call_, a_, part<int>(room_.ipiv), part<T>(room_.scratch));
    store(failure, pivots);
    if (i_ == 0) call_.deliver(matrix_, is_suspect ? finding : Finding{failure});
  }

 private:
  template <class Part>
  __device__ Part* part(int offset) const {
    return reinterpret_cast<Part*>(shared_ + offset);
  }
  // The rows of the strip's diagonal square.
  __device__ Values* square() const { return part<Values>(room_.square); }
  // Where each row was before the strip's swaps.
  __device__ int* origins() const { return part<int>(room_.origins); }
  __device__ bool* is_not_finite() const { return part<bool>(room_.is_not_finite); }

  // Whether a thread moves a row or a column. In a square, neighbours take neighbouring entries.
  __device__ bool goes_by_rows(const Strided<T>& m) const { return m.runs_down() || m.cols != n_; }

  // Calls `visit(i, j, entry)`.
  template <class Visitor>
  __device__ void for_own_entries(const Strided<T>& m, Visitor visit) const {
    const bool by_rows = goes_by_rows(m);
    const Strided<T> lines = m.transposed_if(!by_rows);
    for (int first = 0; first < lines.cols && i_ < n_; first += width) {
      const Values values = row_of(lines, first);
#pragma unroll
      for (int c = 0; c < width; ++c) {
        if (first + c < lines.cols)
          visit(by_rows ? i_ : first + c, by_rows ? first + c : i_, values.at[c]);
      }
    }
  }

  __device__ Values row_of(const Strided<T>& m, int left) const {
    Values values;
#pragma unroll
    for (int c = 0; c < width; ++c)
      values.at[c] = i_ < n_ && left + c < m.cols ? m(i_, left + c) : T{};
    return values;
  }

  __device__ void load() const {
    if (i_ == 0) failure_ = {};
    for (int j = i_; j < x_.cols; j += blockDim.x) is_not_finite()[j] = false;
    __syncthreads();
    bool are_finite = true;
    for_own_entries(in_shared ? matrix_of<T>(call_.a, matrix_, n_, n_) : a_,
                    [&](int i, int j, T entry) {
                      are_finite &= is_finite(entry);
                      if (in_shared) a_(i, j) = entry;
                    });
    if (!are_finite) note(failure_, Failure::of(Flaw::not_finite));
    if (call_.solves()) {
      for_own_entries(matrix_of<T>(call_.b, matrix_, n_, x_.cols), [&](int i, int j, T entry) {
        if (!is_finite(x_(i, j) = entry)) is_not_finite()[j] = true;
      });
    } else {
      for (int j = 0; j < x_.cols && i_ < n_; ++j) x_(i_, j) = i_ == j;
    }
    __syncthreads();
  }

  // A row stays with its thread, which keeps track of where the swaps have taken it.
  __device__ void factor_strip(int left) const {
    Values own = row_of(a_, left);
    int row = i_;
#pragma unroll
    for (int c = 0; c < width; ++c) {
      const int j = left + c;
      if (j >= n_) break;
      const bool is_candidate = row >= j && row < n_;
      const Key key = is_candidate ? Key::of(taxicab(own.at[c]), row, i_ / warp_size) : Key{};
      const Key best = find_pivot(key, own, c % 2);
      const Values& pivot = part<Values>(room_.candidates)[c % 2 * room_.warps + best.warp()];
      if (i_ == 0) part<int>(room_.ipiv)[j] = best.row();
      row = row == best.row() ? j : row == j ? best.row() : row;
      if (!is_candidate || row == j || taxicab(pivot.at[c]) == 0) continue;
      own.at[c] = quotient(own.at[c], pivot.at[c]);
#pragma unroll
      for (int d = c + 1; d < width; ++d)
        own.at[d] = minus_product(own.at[d], own.at[c], pivot.at[d]);
    }
    if (i_ >= left && i_ < n_) {
#pragma unroll
      for (int c = 0; c < width; ++c) {
        if (left + c < n_) a_(row, left + c) = own.at[c];
      }
      if (row < left + width) square()[row - left] = own;
      origins()[row] = i_;
    }
    __syncthreads();
  }

  // Each warp offers its best row. Two sets of places take turns, which saves a barrier.
  __device__ Key find_pivot(Key key, const Values& own, int turn) const {
    Key* keys = part<Key>(room_.keys) + turn * room_.warps;
    const Key best = key.greatest_among(min(blockDim.x, warp_size));
    if (key.code == best.code && (key.code != 0 || i_ % warp_size == 0)) {
      keys[i_ / warp_size] = key;
      part<Values>(room_.candidates)[turn * room_.warps + i_ / warp_size] = own;
    }
    __syncthreads();
    const int warp = i_ & (room_.warps - 1);
    return (warp * warp_size < blockDim.x ? keys[warp] : Key{}).greatest_among(room_.warps);
  }

  // Column j's unknowns in the strip, by its square of L or of U.
  template <bool forward>
  __device__ Values solved(const Strided<T>& m, int j, int left) const {
    Values x;
#pragma unroll
    for (int c = 0; c < width; ++c) {
      const int row = min(left + c, n_ - 1);
      const T entry = m(forward ? origins()[row] : row, j);
      x.at[c] = left + c < n_ ? entry : T{};
    }
#pragma unroll
    for (int step = 0; step < width; ++step) {
      const int c = forward ? step : width - 1 - step;
      if (!forward && left + c >= n_) continue;
      if (!forward) x.at[c] = quotient(x.at[c], square()[c].at[c]);
#pragma unroll
      for (int d = 0; d < width; ++d) {
        if (forward ? d > c : d < c) x.at[d] = minus_product(x.at[d], square()[d].at[c], x.at[c]);
      }
    }
    return x;
  }

  // One strip's step of a substitution, in the columns from `begin` on. First a thread takes a
  // column, and finds the strip's unknowns. Then it takes a row, and subtracts their products. On
  // the way forward, both read each row where it was, and so make the swaps.
  template <bool forward>
  __device__ void eliminate(const Strided<T>& m, int begin, int left) const {
    Values* unknowns = part<Values>(room_.scratch);
    for (int first = begin; first < m.cols; first += blockDim.x) {
      const int count = min(static_cast<int>(blockDim.x), m.cols - first);
      if (i_ < count) unknowns[i_] = solved<forward>(m, first + i_, left);
      __syncthreads();
      if (forward ? i_ >= left + width && i_ < n_ : i_ < left) {
        subtract_products(&m(forward ? origins()[i_] : i_, first), &m(i_, first), m.col_stride,
                          count, row_of(a_, left));
      }
      __syncthreads();
      for (int k = i_; k < count * width; k += blockDim.x) {
        if (left + k % width < n_)
          m(left + k % width, first + k / width) = unknowns[k / width].at[k % width];
      }
      __syncthreads();
    }
  }

  // The next few entries are fetched during the work on these.
  __device__ void subtract_products(const T* from, T* to, Index stride, int count,
                                    const Values& own) const {
    constexpr int at_once = in_shared ? 4 : width / 2;
    const Values* unknowns = part<Values>(room_.scratch);
    T next[at_once];
    const auto fetch = [&](int j) {
#pragma unroll
      for (int k = 0; k < at_once; ++k) next[k] = from[min(j + k, count - 1) * stride];
    };
    const auto less_products = [&](T sum, int j) {
      const Values x = unknowns[j];
#pragma unroll
      for (int c = 0; c < width; ++c) sum = minus_product(sum, own.at[c], x.at[c]);
      return sum;
    };
    int j = 0;
    for (fetch(0); j + at_once <= count; j += at_once) {
      T sums[at_once];
#pragma unroll
      for (int k = 0; k < at_once; ++k) sums[k] = next[k];
      fetch(j + at_once);
#pragma unroll
      for (int k = 0; k < at_once; ++k) sums[k] = less_products(sums[k], j + k);
#pragma unroll
      for (int k = 0; k < at_once; ++k) to[(j + k) * stride] = sums[k];
    }
#pragma unroll
    for (int k = 0; k < at_once - 1; ++k) {
      if (j + k < count) to[(j + k) * stride] = less_products(next[k], j + k);
    }
  }

  __device__ batch::LuPivots scan_pivots() const {
    auto* shares = part<batch::LuPivots>(room_.scratch);
    shares[i_] = batch::scan_pivots(BlockTeam{}, call_, a_, part<int>(room_.ipiv), 0);
    for (int distance = 1; distance < n_; distance *= 2) {
      __syncthreads();
      if ((i_ & (2 * distance - 1)) == 0 && i_ + distance < n_)
        shares[i_] = shares[i_] + shares[i_ + distance];
    }
    __syncthreads();
    return shares[0];
  }

  __device__ void note_overflow() const {
    bool overflows = false;
    for (int j = 0; j < x_.cols && i_ < n_; ++j)
      overflows |= !is_finite(x_(i_, j)) && !is_not_finite()[j];
    if (overflows) note(failure_, call_.overflow(i_));
  }

  // Only this needs the later swaps in the columns of L.
  __device__ __noinline__ static Finding judge(const BatchCall& call, Strided<T> lu,
                                               const int* ipiv, T* vectors) {
    const int j = threadIdx.x;
    for (int i = (j / width + 1) * width; i < lu.cols; ++i) {
      const T entry = lu(i, j);
      lu(i, j) = lu(ipiv[i], j);
      lu(ipiv[i], j) = entry;
    }
    __syncthreads();
    return batch::judge_general(BlockTeam{}, call, lu, reinterpret_cast<RealOf<T>*>(vectors),
                                vectors + lu.cols);
  }

  __device__ void store(Failure failure, const batch::LuPivots& pivots) const {
    const Strided<T> result =
        matrix_of<T>(call_.result, matrix_, call_.result_rows(), call_.result_cols());
    if (call_.routine == BatchRoutine::LogDeterminant) {
      if (i_ == 0) batch::write_determinant(pivots, result);
      if (i_ == 0 && failure) result(0, 0) = result(1, 0) = not_a_number<T>();
      return;
    }
    const bool by_rows = goes_by_rows(result);
    const Strided<T> from = x_.transposed_if(!by_rows);
    const Strided<T> to = result.transposed_if(!by_rows);
#pragma unroll 4
    for (int j = 0; j < to.cols && i_ < n_; ++j)
      to(i_, j) = failure ? not_a_number<T>() : from(i_, j);
  }

  const BatchCall& call_;
  const Room<T, in_shared>& room_;
  std::byte* shared_;
  Index matrix_;
  int n_;
  int i_;
  Strided<T> a_;
  Strided<T> x_;
  Failure& failure_;
};

// The bounds leave a thread 128 registers.
template <class T, bool in_shared>
__global__ __launch_bounds__(tuning::largest_lu_by_rows) void lu_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Stack factors,
    const __grid_constant__ Room<T, in_shared> room) {
  extern __shared__ __align__(16) std::byte lu_shared[];
  const Index matrix = Index{blockIdx.x} * blockDim.y + threadIdx.y;
  if (matrix >= call.count) return;  // barriers do not wait for threads that have left
  LuByRows<T, in_shared>(call, factors, matrix, room, lu_shared + threadIdx.y * room.bytes).run();
}

int matrices_in_block(int threads_each) { return std::max(warp_size / threads_each, 1); }

template <bool in_shared>
bool fits(const Stream& stream, const BatchCall& call) {
  std::size_t bytes = 0;
  with_number_type(call.precision, [&]<class T>() {
    const Room<T, in_shared> room(call);
    bytes = std::size_t{1} * room.bytes * matrices_in_block(room.threads);
  });
  return bytes <= stream.most_shared_bytes();
}

template <bool in_shared>
void launch_lu(Stream& stream, const BatchCall& call, const Stack& factors) {
  with_number_type(call.precision, [&]<class T>() {
    const Room<T, in_shared> room(call);
    const int matrices = matrices_in_block(room.threads);
    launch_with_shared(lu_kernel<T, in_shared>, stream, ceil_div(call.count, matrices),
                       dim3(room.threads, matrices), matrices * room.bytes, call, factors, room);
  });
}

}  // namespace

LuRoute lu_route(const Stream& stream, const BatchCall& call) {
  if (call.n > tuning::largest_lu_by_rows || call.sides() > tuning::most_sides_by_rows(call.n))
    return LuRoute::vendor;
  if (fits<true>(stream, call)) return LuRoute::in_shared;
  if (call.count == 1 && call.n > tuning::largest_lone_lu_by_rows) return LuRoute::vendor;
  return fits<false>(stream, call) ? LuRoute::in_global : LuRoute::vendor;
}

void lu_in_shared(Stream& stream, const BatchCall& call) { launch_lu<true>(stream, call, {}); }

void lu_in_global(Stream& stream, const BatchCall& call, const Stack& factors) {
  launch_lu<false>(stream, call, factors);
}

}  // namespace tilesolve::detail::gpu
