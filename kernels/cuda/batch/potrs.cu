#include "kernels/batch/dependence.hpp"
#include "kernels/cuda/batch/steps.hpp"
#include "kernels/cuda/data_flow.cuh"
#include "kernels/cuda/square.cuh"
#include "kernels/cuda/trsv.cuh"

// Solves with the factors: forwards through L, and then back through its adjoint, which with its
// rows and columns reversed is a lower triangle too.

namespace tilesolve::detail::gpu {
namespace {

// For a square's width of right-hand sides. Unknowns are rows here: X^T conj(L) L^T = B^T.
template <class T, class Number>
class Substitution {
  using Sums = Square<T, Number>;

 public:
  __device__ Substitution(const BatchCall& call, const Factors& factors, const Notes& notes,
                          Index matrix, int group)
      : call_(call), factors_(factors), notes_(notes), matrix_(matrix), group_(group) {}

  __device__ void run(typename Sums::Shared& shared, int step, Progress progress) const {
    const int squares = factors_.squares();
    const bool is_first = step < squares;
    const bool is_last = !is_first || call_.substitutions() == 1;
    const bool is_forward = is_first && call_.goes_forward;
    const auto square_at = [&](int some_step) {
      const int along = some_step - (is_first ? 0 : squares);
      return is_forward ? along : squares - 1 - along;
    };
    const int j = square_at(step);
    const auto l = [&](int row, int col) {
      return factors_.matrix<T>(matrix_).transposed_if(!is_forward).square(Sums::side, row, col);
    };
    const bool conjugates = is_forward == call_.is_transposed;
    const auto in_order = [&](const Stack& stack) {
      return is_forward ? side_of(stack, j) : side_of(stack, j).with_cols_reversed();
    };
    const Strided<T> x = in_order(call_.result);

    Sums sums(shared);
    if (!is_first) progress.await(squares);
    sums.load(is_first ? in_order(call_.b) : x);
    if (is_first) {
      sums.for_each([&](int row, int /*col*/, Number value) {
        if (!is_finite(value)) is_not_finite(row) = true;
      });
    }
    for (int earlier = is_first ? 0 : squares; earlier < step; ++earlier) {
      const int k = square_at(earlier);
      progress.await(earlier + 1);
      sums.subtract_product({side_of(call_.result, k)},
                            {is_forward ? l(j, k) : l(j, k).with_rows_reversed()}, conjugates);
    }
    bool overflows[2]{};
    sums.solve(is_forward ? l(j, j) : l(j, j).backwards(), conjugates, false, x,
               [&](int h, int /*col*/, T entry) {
                 overflows[h] |= !is_finite(entry);
                 return true;
               });
    progress.reach(step + 1);
    for (const int h : {0, 1}) {
      if (is_last && overflows[h] && !is_not_finite(Sums::row_of(h)))
        note(notes_.states[matrix_].failure, call_.overflow());
    }
  }

 private:
  __device__ Strided<T> side_of(const Stack& stack, int j) const {
    return matrix_of<T>(transposed(stack), matrix_, call_.nrhs, call_.n)
        .square(Sums::side, group_, j);
  }

  __device__ bool& is_not_finite(int row) const {
    return notes_.is_not_finite[matrix_ * call_.nrhs + Index{group_} * Sums::side + row];
  }

  const BatchCall& call_;
  const Factors& factors_;
  const Notes& notes_;
  Index matrix_;
  int group_;
};

template <class T, class Number>
__global__ __launch_bounds__(square_threads<T>, squares_at_once<T>(168)) void potrs_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Factors factors,
    const __grid_constant__ Notes notes, int* counters, int groups) {
  __shared__ typename Square<T, Number>::Shared shared;
  const int chains = static_cast<int>(factors.count) * groups;
  draw_tasks(counters, Index{call.substitutions()} * factors.squares() * chains, [&](int task) {
    const int chain = task % chains;
    Substitution<T, Number>(call, factors, notes, chain / groups, chain % groups)
        .run(shared, task / chains, Progress(counters[1 + chain]));
  });
}

// One strip of one of a vector's sweeps. They change direction, and each starts from the last.
template <class T>
class Sweep {
  using Number = Wide<T>;

 public:
  __device__ Sweep(const Factors& factors, const Sweeps& sweeps, Index vector, int step)
      : factors_(factors),
        number_(step / strips(factors.n)),
        strip_(step % strips(factors.n)),
        is_forward_((number_ % 2 == 0) != sweeps.starts_back),
        unknowns_(static_cast<Unknown<Number>*>(sweeps.unknowns) +
                  (vector * sweeps.each + number_) * factors.n) {}

  static constexpr int strips(int n) { return ceil_div(n, VectorStrip<T>::side); }
  __device__ int number() const { return number_; }

  /// What the last sweep found in that row.
  __device__ Number last(int row) const { return unknowns_[-1 - in_order(row)].await(); }

  /// As VectorStrip's, with rows in the matrix's order.
  template <class Given, class Found>
  __device__ void run(Index matrix, bool is_conjugated, Given given, Found found) const {
    const Strided<T> l = factors_.matrix<T>(matrix);
    VectorStrip<T>(is_forward_ ? l : l.transposed().backwards(), is_forward_ == is_conjugated,
                   factors_.hold_reciprocals ? Diagonal::reciprocals : Diagonal::real, unknowns_,
                   strip_)
        .run([&](int row) { return given(in_order(row)); },
             [&](int row, Number value) { found(in_order(row), value); });
  }

 private:
  __device__ int in_order(int row) const { return is_forward_ ? row : factors_.n - 1 - row; }

  const Factors& factors_;
  int number_;
  int strip_;
  bool is_forward_;
  Unknown<Number>* unknowns_;
};

template <class T>
__global__ __launch_bounds__(VectorStrip<T>::threads) void vectors_kernel(
    const __grid_constant__ BatchCall call, const __grid_constant__ Factors factors,
    const __grid_constant__ Notes notes, const __grid_constant__ Sweeps sweeps) {
  const int vectors = static_cast<int>(call.count * call.nrhs);
  draw_tasks(sweeps.drawn, Index{sweeps.each} * Sweep<T>::strips(factors.n) * vectors,
             [&](int task) {
               const int vector = task % vectors;
               const Index matrix = vector / call.nrhs;
               const auto entry = [&](const Stack& stack, int row) -> T& {
                 return matrix_of<T>(stack, matrix, call.n, call.nrhs)(row, vector % call.nrhs);
               };
               volatile bool& is_not_finite = notes.is_not_finite[vector];
               const Sweep<T> sweep(factors, sweeps, vector, task / vectors);
               const auto given = [&](int row) {
                 if (sweep.number() == 1) return sweep.last(row);
                 const T value = entry(call.b, row);
                 if (!is_finite(value)) {
                   is_not_finite = true;
                   __threadfence();
                 }
                 return widen(value);
               };
               const auto found = [&](int row, Wide<T> value) {
                 if (sweep.number() < sweeps.each - 1) return;
                 entry(call.result, row) = shrink<T>(value);
                 if (is_finite(shrink<T>(value))) return;
                 __threadfence();
                 if (!is_not_finite) note(notes.states[matrix].failure, call.overflow());
               };
               sweep.run(matrix, call.is_transposed, given, found);
             });
}

// As batch::judge_definite.
template <class T>
__global__ __launch_bounds__(VectorStrip<T>::threads) void iterate_kernel(
    const __grid_constant__ Factors factors, const __grid_constant__ Notes notes,
    const __grid_constant__ Sweeps sweeps) {
  if (*notes.has_suspects == 0) return;
  const int count = static_cast<int>(factors.count);
  draw_tasks(sweeps.drawn, Index{sweeps.each} * Sweep<T>::strips(factors.n) * count, [&](int task) {
    const Index matrix = task % count;
    if (!notes.states[matrix].is_suspect) return;
    const auto* scales = static_cast<const RealOf<T>*>(notes.scales) + matrix * factors.n;
    const Sweep<T> sweep(factors, sweeps, matrix, task / count);
    const auto given = [&](int row) -> Wide<T> {
      const double scale = scales[row];
      if (sweep.number() == 0) return batch::noise(row) * scale;
      return sweep.number() == 2 ? sweep.last(row) * scale * scale : sweep.last(row);
    };
    const auto found = [&](int row, Wide<T> value) {
      if (sweep.number() % 2 == 0) return;
      static_cast<T*>(sweep.number() == 1 ? notes.y : notes.z)[matrix * factors.n + row] =
          shrink<T>(value);
    };
    sweep.run(matrix, false, given, found);
  });
}

template <class T>
unsigned blocks_for_sweeps(const Stream& stream, int n, const Sweeps& sweeps, Index vectors) {
  return blocks_for(stream, sweeps.each * Sweep<T>::strips(n) * vectors);
}

}  // namespace

void solve_by_squares(Stream& stream, const BatchCall& call, const Factors& factors,
                      const Notes& notes, int* counters) {
  with_square_types(stream, factors.precision, [&]<class T, class Number>() {
    const auto groups = static_cast<int>(ceil_div(call.nrhs, Square<T, Number>::side));
    launch(potrs_kernel<T, Number>, stream,
           blocks_for(stream, call.substitutions() * factors.squares() * factors.count * groups),
           square_threads<T>, call, factors, notes, counters, groups);
  });
}

void solve_by_vectors(Stream& stream, const BatchCall& call, const Factors& factors,
                      const Notes& notes, const Sweeps& sweeps) {
  with_number_type(factors.precision, [&]<class T>() {
    launch(vectors_kernel<T>, stream,
           blocks_for_sweeps<T>(stream, factors.n, sweeps, call.count * call.nrhs),
           VectorStrip<T>::threads, call, factors, notes, sweeps);
  });
}

void iterate_on_suspects(Stream& stream, const Factors& factors, const Notes& notes,
                         const Sweeps& sweeps) {
  with_number_type(factors.precision, [&]<class T>() {
    launch(iterate_kernel<T>, stream,
           blocks_for_sweeps<T>(stream, factors.n, sweeps, factors.count), VectorStrip<T>::threads,
           factors, notes, sweeps);
  });
}

}  // namespace tilesolve::detail::gpu
