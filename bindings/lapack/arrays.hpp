#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "bindings/lapack/request.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::lapack {

/// A request's A and B, by entry or as the library's matrices.
template <Element T>
class Arrays {
 public:
  static constexpr T nan{std::numeric_limits<float>::quiet_NaN()};

  Arrays(const Request& request, Context& context, Index tile_size)
      : request_(request), context_(context), tile_size_(tile_size) {}

  [[nodiscard]] Matrix a() const {
    return context_.wrap(&at(0, 0), request_.m, request_.n, request_.lda, tile_size_);
  }
  [[nodiscard]] Matrix b() const {
    return context_.wrap(column_of_b(0), request_.n, request_.nrhs, request_.ldb, tile_size_);
  }
  void wait() const { context_.wait(); }

  [[nodiscard]] T& at(Index i, Index j) const {
    return static_cast<T*>(request_.a)[i + j * request_.lda];
  }

  /// Counted from 1, or 0 if there is none.
  [[nodiscard]] int first_zero_on_diagonal() const {
    return first_on_diagonal([](T entry) { return entry == T(0); });
  }
  [[nodiscard]] bool has_finite_diagonal() const {
    return first_on_diagonal([](T entry) { return !std::isfinite(std::abs(entry)); }) == 0;
  }
  template <class Test>
  [[nodiscard]] int first_on_diagonal(Test test) const {
    for (int i = 0; i < request_.order(); ++i) {
      if (test(at(i, i))) return i + 1;
    }
    return 0;
  }

  void spoil_b() const {
    for (Index j = 0; j < request_.nrhs; ++j) std::fill_n(column_of_b(j), request_.n, nan);
  }

 private:
  [[nodiscard]] T* column_of_b(Index j) const {
    return static_cast<T*>(request_.b) + j * request_.ldb;
  }

  const Request& request_;
  Context& context_;
  Index tile_size_;
};

}  // namespace tilesolve::lapack
