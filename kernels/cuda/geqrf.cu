#include "kernels/column.hpp"
#include "kernels/cuda/mailbox.cuh"

// QR of a strip in one launch. Each thread keeps one row in its registers, in double precision.
// For each column, one sum over all rows gives its length and its products with the columns after
// it.

namespace tilesolve::detail::gpu {
namespace {

struct Sum {
  __device__ double operator()(double one, double other) const { return one + other; }
};

struct Largest {
  __device__ double operator()(double one, double other) const { return fmax(one, other); }
};

// Each lane has term(0) to term(31). Lane i gets the fold of all the lanes' term(i).
template <int Bit, int First, class Term, class Fold>
__device__ double across_warp(const Term& term, Fold fold) {
  if constexpr (Bit == 0) {
    return term(First);
  } else {
    const double low = across_warp<Bit / 2, First>(term, fold);
    const double high = across_warp<Bit / 2, First + Bit>(term, fold);
    const bool keeps_high = (threadIdx.x & Bit) != 0;
    return fold(keeps_high ? high : low, __shfl_xor_sync(whole_warp, keeps_high ? low : high, Bit));
  }
}

// A row of the strip is as many doubles as a warp has lanes.
template <class T>
class QrStrip {
 public:
  using Wide = std::conditional_t<is_real<T>, double, cuda::std::complex<double>>;
  static constexpr int parts = is_real<T> ? 1 : 2;
  static constexpr int most_columns = warp_size / parts;
  static_assert(most_columns == qr_strip_width(!is_real<T>));

  struct Shared {
    double of_warps[strip_warps][warp_size];
    double of_blocks[strip_warps][warp_size];
    Wide products[most_columns];
    Wide diagonal_row[most_columns];
    double scales[most_columns];
    /// What scales the column into v, and then the multiples of v that the other columns lose.
    Wide multiples[most_columns];
  };

  __device__ QrStrip(const QrPanel& panel, Strip strip, const Mailbox& mailbox, Shared& shared)
      : panel_(panel),
        first_(static_cast<int>(strip.begin)),
        width_(static_cast<int>(strip.width())),
        mailbox_(mailbox),
        shared_(shared) {}

  __device__ void run() {
#pragma unroll
    for (int col = 0; col < most_columns; ++col)
      row_[col] = has_row() && col < width_ ? Wide(entry(thread(), col)) : Wide(0);
    set_aside_rows_above();
    mailbox_.clear();
    scale_columns();
#pragma unroll 1
    for (int j = 0; j < width_; ++j) {
      sum_products(j);
      if (threadIdx.x < most_columns) find_reflector(j);
      __syncthreads();
      reflect(j);
    }
  }

 private:
  __device__ static int thread() { return blockIdx.x * strip_threads + threadIdx.x; }
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ static int warp() { return threadIdx.x / warp_size; }
  __device__ bool has_row() const { return first_ + thread() < panel_.a.rows; }
  __device__ T& entry(int row, int col) const {
    return at<T>(panel_.a, first_ + row, first_ + col);
  }
  // The diagonal row is posted as if by one more block.
  __device__ static int post_at(int round, int block) {
    return (round * (gridDim.x + 1) + block) * warp_size;
  }

  __device__ static double part_of(Wide value, int index) {
    return index % parts == 0 ? to_entry(value).real : to_entry(value).imag;
  }
  __device__ static Wide widened(Entry entry) { return from_parts<Wide>(entry.real, entry.imag); }

  __device__ void set_aside_rows_above() const {
    for (int k = thread(); k < first_ * width_; k += gridDim.x * strip_threads) {
      T& above = entry(k % first_ - first_, k / first_);
      at<T>(panel_.r, k % first_, first_ + k / first_) = above;
      above = T(0);
    }
  }

  // Leaves in shared_.products the fold of each term over all threads, for the first warp to read.
  // The order is fixed, so all blocks get the same bits.
  template <class Term, class Fold>
  __device__ void fold_over_rows(int round, const Term& term, Fold fold) const {
    const auto fold_table = [&](const double(&table)[strip_warps][warp_size]) {
      double total = 0;
#pragma unroll
      for (int w = 0; w < strip_warps; w += 4) {
        total = fold(total, fold(fold(table[w][lane()], table[w + 1][lane()]),
                                 fold(table[w + 2][lane()], table[w + 3][lane()])));
      }
      return total;
    };
    shared_.of_warps[warp()][lane()] = across_warp<warp_size / 2, 0>(term, fold);
    __syncthreads();
    if (warp() == 0)
      mailbox_.post(post_at(round, blockIdx.x) + lane(),
                    __double_as_longlong(fold_table(shared_.of_warps)));

    constexpr int at_once = 4;
    double total = 0;
    for (int block = warp(); block < gridDim.x; block += at_once * strip_warps) {
      Word words[at_once];
      mailbox_.await(post_at(round, block) + lane(), strip_warps * warp_size,
                     (gridDim.x - block + strip_warps - 1) / strip_warps, words);
#pragma unroll
      for (const Word word : words) total = fold(total, __longlong_as_double(word));
    }
    shared_.of_blocks[warp()][lane()] = total;
    __syncthreads();
    if (warp() == 0)
      reinterpret_cast<double*>(shared_.products)[lane()] = fold_table(shared_.of_blocks);
    __syncwarp();
  }

  // By powers of two, which change neither v nor tau, so that no square overflows.
  __device__ void scale_columns() {
    fold_over_rows(
        0, [&](int index) { return fabs(part_of(row_[index / parts], index)); }, Largest());
    if (threadIdx.x < most_columns)
      shared_.scales[threadIdx.x] = scale_for(pivot_size(shared_.products[threadIdx.x]));
    __syncthreads();
#pragma unroll
    for (int col = 0; col < most_columns; ++col) row_[col] *= shared_.scales[col];
  }

  __device__ void sum_products(int j) const {
    const int diagonal_post = post_at(j + 1, gridDim.x);
    auto* diagonal_row = reinterpret_cast<double*>(shared_.diagonal_row);
    if (thread() == j) {
#pragma unroll
      for (int col = 0; col < most_columns; ++col) shared_.diagonal_row[col] = row_[col];
    }
    __syncwarp();
    if (thread() < warp_size)
      mailbox_.post(diagonal_post + lane(), __double_as_longlong(diagonal_row[lane()]));
    const Wide x = thread() > j ? conjugate(row_[0]) : Wide(0);
    fold_over_rows(
        j + 1, [&](int index) { return part_of(x * row_[index / parts], index); }, Sum());
    if (warp() == 0 && blockIdx.x > 0)
      diagonal_row[lane()] = __longlong_as_double(mailbox_.await(diagonal_post + lane()));
    __syncwarp();
  }

  // Each thread here takes one column, and finishes its entry in row j of R.
  __device__ void find_reflector(int j) const {
    const int col = threadIdx.x;
    const Householder h(to_entry(shared_.diagonal_row[0]), to_entry(shared_.products[0]).real);
    const Wide top = shared_.diagonal_row[col];
    const Wide multiple =
        conjugate(widened(h.tau)) * (top + conjugate(widened(h.scale)) * shared_.products[col]);
    shared_.multiples[col] = col == 0 ? widened(h.scale) : multiple;
    if (blockIdx.x != 0 || j + col >= width_) return;
    const Wide scaled = col == 0 ? Wide(h.beta) : top - multiple;
    at<T>(panel_.r, first_ + j, first_ + j + col) = T(scaled * (1 / shared_.scales[j + col]));
    if (col == 0) at<T>(panel_.tau, first_ + j, 0) = T(widened(h.tau));
  }

  // The row's entries move up by one as they are updated, so that column j is always row_[0].
  __device__ void reflect(int j) {
    const Wide v = thread() > j ? row_[0] * shared_.multiples[0] : Wide(thread() == j ? 1 : 0);
    if (has_row()) entry(thread(), j) = T(v);
#pragma unroll
    for (int col = 1; col < most_columns; ++col)
      row_[col - 1] = row_[col] - v * shared_.multiples[col];
  }

  const QrPanel& panel_;
  int first_;
  int width_;
  const Mailbox& mailbox_;
  Shared& shared_;
  Wide row_[most_columns];
};

template <class T>
__global__ __launch_bounds__(strip_threads,
                             1) void geqrf_kernel(const __grid_constant__ QrPanel panel,
                                                  Strip strip,
                                                  const __grid_constant__ Mailbox mailbox) {
  using Shared = typename QrStrip<T>::Shared;
  __shared__ alignas(16) std::byte shared[sizeof(Shared)];
  QrStrip<T>(panel, strip, mailbox, reinterpret_cast<Shared&>(shared)).run();
}

}  // namespace

void geqrf_strip(Stream& stream, const QrPanel& panel, Strip strip) {
  const int blocks = blocks_for_strip(panel.a, strip);
  const Mailbox mailbox(stream, static_cast<int>(strip.width() + 1) * (blocks + 1) * warp_size);
  with_device_type(panel.a.precision(), [&]<class T>() {
    launch_cooperative(geqrf_kernel<T>, stream, blocks, panel, strip, mailbox);
  });
}

}  // namespace tilesolve::detail::gpu
