#include "kernels/batch/checks.hpp"
#include "kernels/batch/dependence.hpp"
#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/fragment.cuh"
#include "kernels/tuning.hpp"

// A whole call on matrices that stay in shared memory. Each has a thread for each row, and a block
// takes as many as fill a warp. Factoring, inverting and multiplying all have one inner loop: a
// thread takes eight sums of its own row's entries times those of eight other rows. Between these
// stages a triangle is mirrored, so that the eight are always neighbours, and one load.

namespace tilesolve::detail::gpu {
namespace {

constexpr int strip_width = 8;
constexpr int sides_at_once = 4;

// Where one matrix's things lie in shared memory, in bytes.
template <class T>
struct Room {
  int ld;
  int vectors;
  int scales;
  int flags;
  int bytes;

  constexpr explicit Room(int n)
      // The padding keeps columns aligned, and spreads a row over the banks.
      : ld(round_up(n, strip_width) + 16 / sizeof(T)),
        vectors(n * ld * sizeof(T)),
        scales(vectors + n * sides_at_once * sizeof(T)),
        flags(scales + round_up(n * sizeof(RealOf<T>), 16)),
        bytes(flags + 16) {}
};

template <class T>
class Resident {
  using R = RealOf<T>;
  template <int width>
  struct alignas(width * sizeof(T) < 16 ? sizeof(T) : 16) Values {
    T at[width];
  };
  using Strip = Values<strip_width>;

  struct Flags {
    Failure failure;
    bool is_not_finite[sides_at_once];
  };

 public:
  __device__ Resident(const BatchCall& call, Index matrix, const Room<T>& room, std::byte* shared)
      : call_(call),
        matrix_(matrix),
        n_(blockDim.x),
        i_(threadIdx.x),
        ld_(room.ld),
        a_(reinterpret_cast<T*>(shared)),
        vectors_(reinterpret_cast<T*>(shared + room.vectors)),
        scales_(reinterpret_cast<R*>(shared + room.scales)),
        flags_(*reinterpret_cast<Flags*>(shared + room.flags)) {}

  __device__ void run() {
    load();
    bool is_suspect = false;
    if (call_.is_factored()) {
      a(i_, i_) = 1 / real_part(a(i_, i_));
    } else {
      factor();
      is_suspect = batch::is_small_root(call_, root_, scales_[i_]);
    }
    if (call_.inverts_factor()) {
      mirror();
      is_suspect = !(invert_factor() * n_ < call_.singular_eigenvalue);
    }
    Finding finding;
    if (__syncthreads_or(call_.judges() && is_suspect && !flags_.failure)) finding = judge();
    if (call_.inverts()) {
      mirror();
      multiply_inverses();
    }
    if (call_.solves()) solve();
    __syncthreads();
    store();
    if (i_ == 0) call_.deliver(matrix_, flags_.failure ? Finding{flags_.failure} : finding);
  }

 private:
  __device__ T& a(int i, int j) const { return a_[i + j * ld_]; }
  __device__ Strip strip(int top, int j) const { return reinterpret_cast<const Strip&>(a(top, j)); }

  // sums -= a(i, k) a(top + c, k), with the second conjugated or not.
  __device__ void subtract_products(Strip& sums, int top, int k, bool conjugates) const {
    const T own = a(i_, k);
    const Strip others = strip(top, k);
#pragma unroll
    for (int c = 0; c < strip_width; ++c)
      sums.at[c] = minus_product(sums.at[c], own, conjugate(others.at[c], conjugates));
  }

  // Neighbouring threads take neighbouring entries, whichever way the matrix is stored.
  __device__ void load() {
    const Strided<T> source = matrix_of<T>(call_.a, matrix_, n_, n_);
    const bool runs_down = source.runs_down();
    const Strided<T> lines = source.transposed_if(!runs_down);
    for (int first = 0; first < n_; first += 2 * strip_width) {
      Values<2 * strip_width> values;
#pragma unroll
      for (int c = 0; c < 2 * strip_width; ++c) {
        if (first + c < n_) values.at[c] = lines(i_, first + c);
      }
#pragma unroll
      for (int c = 0; c < 2 * strip_width; ++c) {
        if (first + c < n_) (runs_down ? a(i_, first + c) : a(first + c, i_)) = values.at[c];
      }
    }
    scales_[i_] = batch::scale_of(a(i_, i_));
    if (i_ == 0) flags_ = {};
    __syncthreads();
    if (call_.checks_symmetry()) check_symmetry();
    if (call_.jitter == 0 && call_.jitters == nullptr) return;
    __syncthreads();
    a(i_, i_) = static_cast<R>(real_part(a(i_, i_)) + call_.jitter_of(matrix_));
    scales_[i_] = batch::scale_of(a(i_, i_));
  }

  __device__ void check_symmetry() const {
    const auto tolerance = static_cast<R>(call_.tolerance);
    const R scale = scales_[i_];
    // Each pair falls to one thread, and all threads have as many.
    bool is_flawless = true;
#pragma unroll 4
    for (int distance = 0; distance <= n_ / 2; ++distance) {
      const int j = i_ - distance + (distance > i_ ? n_ : 0);
      is_flawless &= batch::is_plainly_flawless(a(i_, j), a(j, i_), scale * scales_[j], tolerance);
    }
    if (!__syncthreads_or(!is_flawless)) return;
    Failure failure;
    for (int j = 0; j <= i_; ++j) {
      const Flaw flaw = batch::flaw_of_pair(a(i_, j), a(j, i_), scale * scales_[j], tolerance);
      if (flaw != Flaw::none) failure.merge(Failure::of(flaw, i_, j));
    }
    note(flags_.failure, failure);
  }

  // Left-looking. It leaves the reciprocals of the factor's diagonal in their places.
  __device__ void factor() {
    for (int left = 0; left < n_; left += strip_width) {
      Strip sums;
#pragma unroll
      for (int c = 0; c < strip_width; ++c) sums.at[c] = left + c <= i_ ? a(i_, left + c) : T{};
      if (i_ >= left) {
#pragma unroll 4
        for (int k = 0; k < left; ++k) subtract_products(sums, left, k, true);
      }
#pragma unroll
      for (int c = 0; c < strip_width; ++c) {
        if (left + c < n_) eliminate(sums, left, c);
      }
      __syncthreads();
#pragma unroll
      for (int c = 0; c < strip_width; ++c) {
        if (left + c <= i_) a(i_, left + c) = sums.at[c];
      }
      __syncthreads();
    }
    if (!batch::is_good_root(root_)) note(flags_.failure, Failure::of(Flaw::pivot, i_));
    __syncthreads();
  }

  // The column is passed round before it is scaled, which saves a barrier.
  __device__ void eliminate(Strip& sums, int left, int c) {
    if (left + c <= i_) a(i_, left + c) = sums.at[c];
    __syncthreads();
    const Strip column = strip(left, left + c);
    const R scale = reciprocal_root(real_part(column.at[c]));
    sums.at[c] = sums.at[c] * scale;
#pragma unroll
    for (int d = c + 1; d < strip_width; ++d)
      sums.at[d] = minus_product(sums.at[d], sums.at[c], conjugate(column.at[d] * scale));
    if (left + c != i_) return;
    root_ = real_part(sums.at[c]);
    sums.at[c] = scale;
  }

  __device__ void mirror() const {
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < i_; ++j) a(j, i_) = a(i_, j);
    __syncthreads();
  }

  // Given L^T above the diagonal, solves for this thread's row of X L = I, from right to left.
  // Returns the squared length of that row of the scaled X.
  __device__ R invert_factor() const {
    R squares = 0;
    bool overflows = false;
    for (int left = (n_ - 1) / strip_width * strip_width; left >= 0; left -= strip_width) {
      Strip sums;
#pragma unroll
      for (int c = 0; c < strip_width; ++c) sums.at[c] = left + c == i_;
#pragma unroll 4
      for (int k = left + strip_width; k <= i_; ++k) subtract_products(sums, left, k, false);
#pragma unroll
      for (int c = strip_width - 1; c >= 0; --c) {
        if (left + c > i_) continue;
        const Strip column = strip(left, left + c);
        const T x = sums.at[c] * real_part(column.at[c]);
#pragma unroll
        for (int d = 0; d < c; ++d) sums.at[d] = minus_product(sums.at[d], x, column.at[d]);
        if (left + c < i_) a(i_, left + c) = x;
        squares += squared_magnitude(x * scales_[left + c]);
        if (left + c == 0) overflows = !is_finite(x);  // any earlier overflow has spread to it
      }
    }
    if (overflows && call_.is_reversed()) note(flags_.failure, Failure::of(Flaw::overflow, i_));
    return squares;
  }

  // Given X^T on and above the diagonal, puts X^H X on and below it.
  __device__ void multiply_inverses() const {
    R diagonal = 0;
    for (int left = 0; left <= i_; left += strip_width) {
      Strip sums{};
#pragma unroll 4
      for (int k = n_ - 1; k >= i_; --k) subtract_products(sums, left, k, true);
#pragma unroll
      for (int c = 0; c < strip_width; ++c) {
        if (left + c < i_) a(i_, left + c) = T{} - conjugate(sums.at[c]);
        if (left + c == i_) diagonal = -real_part(sums.at[c]);
      }
    }
    __syncthreads();
    a(i_, i_) = diagonal;
    if (!isfinite(diagonal)) note(flags_.failure, Failure::of(Flaw::overflow, i_));
  }

  __device__ __noinline__ static Finding judge(const BatchCall& call, Strided<T> l, const R* scales,
                                               T* vectors) {
    return batch::judge_definite(BlockTeam{}, call, {l, Part::Lower, Diagonal::reciprocals}, scales,
                                 vectors);
  }
  __device__ Finding judge() const {
    const Strided<T> l{a_, 1, ld_, n_, n_};
    return judge(call_, l.transposed_if(call_.inverts_factor()), scales_, vectors_);
  }

  __device__ void solve() const {
    if (call_.nrhs == 1) return solve_columns<1>(0);
    for (int first = 0; first < call_.nrhs; first += sides_at_once)
      solve_columns<sides_at_once>(first);
  }

  template <int width>
  __device__ void solve_columns(int first) const {
    const Strided<T> b = matrix_of<T>(call_.b, matrix_, n_, call_.nrhs);
    const Strided<T> x = matrix_of<T>(call_.result, matrix_, n_, call_.nrhs);
    __syncthreads();
    if (i_ == 0) flags_ = {flags_.failure};
    __syncthreads();
    Values<width> own;
#pragma unroll
    for (int c = 0; c < width; ++c) {
      own.at[c] = first + c < b.cols ? b(i_, first + c) : T{};
      if (!is_finite(own.at[c])) flags_.is_not_finite[c] = true;
    }
    for (int j = 0; j < n_ && call_.goes_forward; ++j)
      substitute(own, j, i_ > j, conjugate(a(i_, j), call_.is_transposed));
    __syncthreads();
    for (int j = n_ - 1; j >= 0 && call_.goes_back; --j)
      substitute(own, j, i_ < j, conjugate(a(j, i_), !call_.is_transposed));
#pragma unroll
    for (int c = 0; c < width; ++c) {
      if (first + c >= x.cols) continue;
      x(i_, first + c) = own.at[c];
      if (!is_finite(own.at[c]) && !flags_.is_not_finite[c]) note(flags_.failure, call_.overflow());
    }
  }

  // `entry` is the triangle's, in this thread's row and column j.
  template <int width>
  __device__ void substitute(Values<width>& own, int j, bool is_later, T entry) const {
    Values<width>& known = reinterpret_cast<Values<width>*>(vectors_)[j];
    if (i_ == j) {
#pragma unroll
      for (T& value : own.at) value = value * real_part(entry);
      known = own;
    }
    __syncthreads();
    if (!is_later) return;
    const Values<width> values = known;
#pragma unroll
    for (int c = 0; c < width; ++c) own.at[c] = minus_product(own.at[c], entry, values.at[c]);
  }

  __device__ T entry_of_result(int i, int j) const {
    if (i < j) return call_.inverts() ? conjugate(a(j, i)) : T{};
    return i == j && call_.routine == BatchRoutine::Cholesky ? T(root_) : a(i, j);
  }

  __device__ void store() const {
    const Strided<T> result = matrix_of<T>(call_.result, matrix_, n_, call_.result_cols());
    if (flags_.failure) {
      for (int j = 0; j < result.cols; ++j) result(i_, j) = not_a_number<T>();
    } else if (call_.solves()) {
      return;
    } else if (result.runs_down()) {
#pragma unroll 8
      for (int j = 0; j < n_; ++j) result(i_, j) = entry_of_result(i_, j);
    } else {
#pragma unroll 8
      for (int i = 0; i < n_; ++i) result(i, i_) = entry_of_result(i, i_);
    }
  }

  const BatchCall& call_;
  Index matrix_;
  int n_;
  int i_;
  int ld_;
  T* a_;
  T* vectors_;
  R* scales_;
  Flags& flags_;
  R root_ = 0;  // this row's diagonal entry of the factor
};

template <class T>
__global__ __launch_bounds__(tuning::largest_resident) void resident_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Room<T> room) {
  extern __shared__ __align__(16) std::byte resident_shared[];
  const Index matrix = Index{blockIdx.x} * blockDim.y + threadIdx.y;
  if (matrix >= call.count) return;  // barriers do not wait for threads that have left
  Resident<T>(call, matrix, room, resident_shared + threadIdx.y * room.bytes).run();
}

}  // namespace

bool is_resident(const Stream& stream, const BatchCall& call) {
  if (call.n > tuning::largest_resident || call.routine == BatchRoutine::Check ||
      (call.solves() && call.nrhs > tuning::most_resident_sides))
    return false;
  std::size_t bytes = 0;
  with_number_type(call.precision,
                   [&]<class T>() { bytes = Room<T>(static_cast<int>(call.n)).bytes; });
  return bytes <= std::min(tuning::most_resident_bytes, stream.most_shared_bytes());
}

void run_resident(Stream& stream, const BatchCall& call) {
  const int n = static_cast<int>(call.n);
  const int matrices = std::max(32 / n, 1);
  with_number_type(call.precision, [&]<class T>() {
    const Room<T> room(n);
    launch_with_shared(resident_kernel<T>, stream, ceil_div(call.count, matrices),
                       dim3(n, matrices), matrices * room.bytes, call, room);
  });
}

}  // namespace tilesolve::detail::gpu
