#include "tiles/routines/reductions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/scratch.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {
namespace {

template <class T>
T largest_or_nan(std::span<const T> values) {
  T largest = 0;
  for (const T value : values) {
    if (value > largest || std::isnan(value)) largest = value;
  }
  return largest;
}

// Quicker than a flow, which only a cluster needs.
std::vector<Scalar> local_diagonal(const Matrix& a) {
  const Storage& storage = storage_of(a);
  std::vector<Scalar> diagonal(std::min(a.rows(), a.cols()));
  with_element_type(a.precision(), [&]<class T>() {
    if (engine_of(a).backend() == Backend::Cuda && !storage.on_host()) {
      const auto* entries = reinterpret_cast<const T*>(engine_of(a).fetch_diagonal(storage));
      std::copy_n(entries, diagonal.size(), diagonal.begin());
      return;
    }
    // Unlike a wait, a read also follows the caller's stream, which may be writing the array.
    if (T first; engine_of(a).backend() == Backend::Cuda && !diagonal.empty())
      a.read(0, 0, 1, 1, &first, 1);
    engine_of(a).wait();
    for (Index k = 0, i = 0; i < std::ssize(diagonal); ++k) {
      const Address& tile = storage.home(k, k);
      for (Index j = 0; j < storage.tile_size && i < std::ssize(diagonal); ++j, ++i)
        diagonal[i] = reinterpret_cast<const T*>(tile.data)[j * (tile.ld + 1)];
    }
  });
  return diagonal;
}

}  // namespace

std::vector<double> reduced_rows(const RowFold& fold, Part part, const Matrix& a,
                                 const Block& seen) {
  const Matrix results = allocate_reals(a, seen.rows());
  run_flow(a,
           [&](Flow& flow) { algorithms::reduce_rows(flow, fold, part, seen, block_of(results)); });
  return values_of(results);
}

std::vector<Wide> row_sums(Part part, const Matrix& a, const Block& seen) {
  RowFold fold{Reduction::abs_sum};
  std::vector<double> scaled = reduced_rows(fold, part, a, seen);
  if (std::isinf(largest_of(scaled))) {
    fold.scale = 0x1p-64;  // more than any count of entries makes up for
    scaled = reduced_rows(fold, part, a, seen);
  }
  std::vector<Wide> sums(scaled.begin(), scaled.end());
  for (Wide& sum : sums) sum /= fold.scale;
  return sums;
}

Wide wide_norm(Norm kind, Part part, const Matrix& a) {
  const bool by_columns = kind == Norm::One && part == Part::Full;
  return largest_of(row_sums(part, a, by_columns ? transpose(block_of(a)) : block_of(a)));
}

std::vector<double> column_maxima(const Matrix& a) {
  return reduced_rows({Reduction::abs_max}, Part::Full, a, transpose(block_of(a)));
}

// A pass scales all columns alike, so it serves those whose squares then neither overflow nor
// vanish.
std::vector<double> column_lengths(const Matrix& a) {
  std::vector<double> lengths = column_maxima(a);
  std::map<int, std::vector<double>> squares_by_exponent;
  for (std::size_t j = 0; j < lengths.size(); ++j) {
    if (lengths[j] == 0 || !std::isfinite(lengths[j])) continue;
    const int exponent = std::ilogb(lengths[j]) / 300 * 300;
    std::vector<double>& squares = squares_by_exponent[exponent];
    if (squares.empty()) {
      const RowFold fold{.reduction = Reduction::squares, .scale = std::ldexp(1.0, -exponent)};
      squares = reduced_rows(fold, Part::Full, a, transpose(block_of(a)));
    }
    lengths[j] = std::ldexp(std::sqrt(squares[j]), exponent);
  }
  return lengths;
}

std::vector<double> diagonal_of(Uplo uplo, const Matrix& a) {
  if (engine_of(a).on_cluster() == nullptr) {
    std::vector<double> reals(a.rows());
    std::ranges::transform(local_diagonal(a), reals.begin(),
                           [](Scalar entry) { return entry.real(); });
    return reals;
  }
  const Matrix results = allocate_reals(a, a.rows());
  run_flow(a, [&](Flow& flow) {
    algorithms::diagonal(flow, as_lower(uplo, block_of(a)), block_of(results));
  });
  return values_of(results);
}

std::vector<Scalar> complex_diagonal_of(const Matrix& a) {
  if (engine_of(a).on_cluster() == nullptr) return local_diagonal(a);
  const Matrix results = allocate_reals(a, a.rows());
  std::vector<Scalar> diagonal(std::min(a.rows(), a.cols()));
  const auto parts = [&](Reduction part) {
    run_flow(a,
             [&](Flow& flow) { algorithms::diagonal(flow, block_of(a), block_of(results), part); });
    return values_of(results);
  };
  std::copy_n(parts(Reduction::diagonal).begin(), diagonal.size(), diagonal.begin());
  if (!is_complex(a.precision())) return diagonal;
  const std::vector<double> imaginary = parts(Reduction::imaginary_diagonal);
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i].imag(imaginary[i]);
  return diagonal;
}

void require_finite_inverse(std::span<const double> rows) {
  const auto bad = std::ranges::find_if(rows, [](double entry) { return !std::isfinite(entry); });
  if (bad != rows.end()) raise_if_bad(bad - rows.begin(), BadRow::InverseDiagonal);
}

void require_normal_diagonal(const Matrix& triangle) {
  const double least = is_single(triangle.precision()) ? std::numeric_limits<float>::min()
                                                       : std::numeric_limits<double>::min();
  const std::vector<Scalar> diagonal = complex_diagonal_of(triangle);
  const auto tiny = std::ranges::find_if(
      diagonal, [&](Scalar entry) { return entry != 0.0 && std::abs(entry) < least; });
  if (tiny == diagonal.end()) return;
  const Index column = tiny - diagonal.begin() + 1;
  throw Singular(fmt::format("the factor's diagonal entry {}, {:.3g}, is too small to divide by in "
                             "this precision; scale the system up",
                             column, std::abs(*tiny)),
                 column);
}

double largest_of(std::span<const double> values) { return largest_or_nan(values); }
Wide largest_of(std::span<const Wide> values) { return largest_or_nan(values); }

double middle_of(std::span<const double> values) {
  const auto [least, most] = std::ranges::minmax(values);
  return std::sqrt(least) * std::sqrt(most);
}

}  // namespace tilesolve::detail
