#pragma once

#include <algorithm>
#include <numbers>

#include "kernels/batch/dependence.hpp"
#include "kernels/host/batch_parts.hpp"
#include "kernels/host/leaves.hpp"
#include "kernels/recursive.hpp"

namespace tilesolve::detail::host {

/// A routine on one positive definite matrix of a batch.
template <Element T>
class Definite {
  using R = RealOf<T>;

 public:
  Definite(const BatchCall& call, Index matrix, const Scratch<T>& scratch)
      : call_(call),
        matrix_(matrix),
        n_(call.n),
        scratch_(scratch),
        l_(call.routine == BatchRoutine::Solve
               ? Strided<T>{scratch.factors, 1, n_, n_, static_cast<int>(n_)}
               : square_of(call.solves() ? call.a : call.result)),
        stored_(l_) {}

  Finding run() {
    Finding finding;
    if (call_.routine != BatchRoutine::SolveWithFactor) finding.failure = load();
    if (finding || call_.routine == BatchRoutine::Check) return finding;
    if (!call_.is_factored()) finding = factor();
    if (finding.failure) return finding;

    Failure overflow;
    if (call_.solves()) {
      overflow = solve();
    } else if (call_.inverts_factor()) {
      overflow = invert();
    }
    if (overflow) return {overflow};
    if (!call_.solves()) fill_other_triangle();
    return finding;
  }

 private:
  [[nodiscard]] Strided<T> square_of(const Stack& stack) const {
    return matrix_of<T>(stack, stack.data == nullptr ? 0 : matrix_, n_, n_);
  }

  Failure load() {
    const Strided<T> a = square_of(call_.a);
    for (Index i = 0; i < n_; ++i) scratch_.scales[i] = batch::scale_of(a(i, i));
    Failure failure = load_columns(call_, a, scratch_.scales, 0, n_, l_);
    if (call_.is_reversed()) {
      Leaves<T>::flip(stored_.lower(), stored_.view);
      std::reverse(scratch_.scales, scratch_.scales + n_);
      if (failure)
        failure = Failure::of(failure.flaw(), n_ - 1 - failure.col(), n_ - 1 - failure.row());
    }
    if (const double jitter = call_.jitter_of(matrix_); jitter != 0) {
      for (Index i = 0; i < n_; ++i) {
        l_(i, i) = static_cast<R>(real_part(l_(i, i)) + jitter);
        scratch_.scales[i] = batch::scale_of(l_(i, i));
      }
    }
    return failure;
  }

  Finding factor() {
    Report pivots;
    Leaves<T> kernels(false);
    recursive::potrf(kernels, stored_.lower(), stored_.view, &pivots);
    if (pivots.has_bad_row()) return {Failure::of(Flaw::pivot, pivots.first_bad_row)};
    if (!call_.judges() || !is_suspect()) return {};
    return batch::judge_definite(batch::Alone{}, call_, triangle(false), scratch_.scales,
                                 scratch_.vectors);
  }

  // The scaled matrix's other eigenvalues have a product under e, since their sum is under n. So
  // its determinant bounds the least one, which clears most small matrices for certain. An inverse
  // is judged whenever that fails: it costs little beside the rest.
  [[nodiscard]] bool is_suspect() const {
    double determinant = 1;
    bool has_small_pivot = false;
    for (Index i = 0; i < n_; ++i) {
      const R root = real_part(l_(i, i));
      determinant *= squared_magnitude(root / scratch_.scales[i]);
      has_small_pivot |= batch::is_small_root(call_, root, scratch_.scales[i]);
    }
    return (has_small_pivot || call_.inverts_factor()) &&
           determinant * call_.singular_eigenvalue < std::numbers::e;
  }

  [[nodiscard]] batch::Triangle<T> triangle(bool is_conjugated) const {
    return {l_, Part::Lower, Diagonal::real, is_conjugated};
  }

  Failure invert() {
    Leaves<T> kernels;
    recursive::trtri(kernels, stored_.lower(), Diag::NonUnit, stored_.view);
    if (call_.inverts()) recursive::lauum(kernels, stored_.lower(), stored_.view);
    // An overflow spreads to the first column of X, and to the diagonal of X^H X.
    for (Index i = 0; i < n_; ++i) {
      if (!is_finite(l_(i, call_.inverts() ? i : 0))) return Failure::of(Flaw::overflow, i);
    }
    if (call_.is_reversed()) Leaves<T>::flip(stored_.lower(), stored_.view);
    return {};
  }

  void fill_other_triangle() const {
    for_each_below(n_, 0, n_, [&, inverts = call_.inverts()](Index i, Index j) {
      l_(j, i) = inverts ? conjugate(l_(i, j)) : T{};
    });
  }

  [[nodiscard]] Failure solve() const {
    const Strided<T> b = matrix_of<T>(call_.b, matrix_, n_, call_.nrhs);
    const Strided<T> x = matrix_of<T>(call_.result, matrix_, n_, call_.nrhs);
    const bool overflows = solve_watching(b, x, scratch_.was_finite, [&] {
      if (n_ * call_.nrhs > tuning::most_plain_unknowns) return solve_by_blas(x);
      by_columns(x, scratch_.vectors, [&, l = triangle(call_.is_transposed)](T* vector) {
        if (call_.goes_forward) batch::substitute(batch::Alone{}, l, vector);
        if (call_.goes_back) batch::substitute(batch::Alone{}, l.adjoint(), vector);
      });
    });
    return overflows ? call_.overflow() : Failure{};
  }

  // Each transposition on the way to BLAS conjugates the system, which conjugating X undoes.
  void solve_by_blas(const Strided<T>& x) const {
    const Stored<T> unknowns(x);
    const auto conjugate_if_needed = [&] {
      if (!is_real<T> && (call_.is_transposed != stored_.is_transposed) != unknowns.is_transposed)
        for_each_in(x, [&](Index i, Index j) { x(i, j) = conjugate(x(i, j)); });
    };
    const Operation trsm{.part = stored_.lower(),
                         .side = unknowns.is_transposed ? Side::Right : Side::Left};
    const auto substitute = [&](bool is_plain) {
      Blas<T>::trsm(trsm, stored_.view.with(is_plain ? Op::NoTrans : Op::ConjTrans), unknowns.view);
    };
    const bool is_plain_first = stored_.is_transposed == unknowns.is_transposed;
    conjugate_if_needed();
    if (call_.goes_forward) substitute(is_plain_first);
    if (call_.goes_back) substitute(!is_plain_first);
    conjugate_if_needed();
  }

  const BatchCall& call_;
  Index matrix_;
  Index n_;
  const Scratch<T>& scratch_;
  Strided<T> l_;  // where the work is done
  Stored<T> stored_;
};

}  // namespace tilesolve::detail::host
