#pragma once

#include <complex>
#include <limits>

#include "bindings/lapack/request.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::lapack {

/// A request's A and B, by entry or as the library's matrices.
class Arrays {
 public:
  Arrays(const Request& request, Context& context, Index tile_size)
      : request_(request), context_(context), tile_size_(tile_size) {}

  [[nodiscard]] Matrix a() const { return wrap(request_.a, request_.m, request_.n, request_.lda); }
  [[nodiscard]] Matrix b() const {
    return wrap(request_.b, request_.n, request_.nrhs, request_.ldb);
  }
  void wait() const { context_.wait(); }

  /// Counted from 1, or 0 if there is none.
  [[nodiscard]] int first_zero_on_diagonal() const {
    return first_on_diagonal([](std::complex<double> entry) { return entry == 0.0; });
  }
  [[nodiscard]] bool has_finite_diagonal() const {
    const double largest = request_.is_single() ? std::numeric_limits<float>::max()
                                                : std::numeric_limits<double>::max();
    return first_on_diagonal([&](auto entry) { return !(std::abs(entry) <= largest); }) == 0;
  }
  template <class Test>
  [[nodiscard]] int first_on_diagonal(Test test) const {
    for (Index i = 0; i < request_.order(); ++i) {
      if (test(request_.entry(request_.a, i + i * request_.lda))) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  void set_a_to_nan(Index i, Index j) const {
    request_.set_entry(request_.a, i + j * request_.lda, nan);
  }
  void fill_b_with_nan() const {
    for (Index j = 0; j < request_.nrhs; ++j) {
      for (Index i = 0; i < request_.n; ++i)
        request_.set_entry(request_.b, i + j * request_.ldb, nan);
    }
  }

 private:
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  [[nodiscard]] Matrix wrap(void* array, Index rows, Index cols, Index ld) const {
    return context_.wrap(array, request_.precision, rows, cols, ld, tile_size_);
  }

  const Request& request_;
  Context& context_;
  Index tile_size_;
};

}  // namespace tilesolve::lapack
