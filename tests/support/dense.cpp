#include "tests/support/dense.hpp"

#include <algorithm>
#include <cmath>

#include "tests/support/lapack.hpp"

namespace tilesolve::testing {

using namespace detail;

Index between(Random& random, Index least, Index most) {
  return std::uniform_int_distribution<Index>(least, most)(random);
}

Dense random_matrix(Random& random, Index rows, Index cols, Precision precision) {
  Dense a(rows, cols);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const auto number = [&] {
    return is_single(precision) ? static_cast<float>(uniform(random)) : uniform(random);
  };
  for (Value& value : a.values) value = {number(), is_complex(precision) ? number() : 0};
  return a;
}

Dense random_positive_definite(Random& random, Index n, Precision precision) {
  Dense a = random_matrix(random, n, n, precision);
  for_each_index(n, n, Part::Lower, [&](Index i, Index j) { a(j, i) = std::conj(a(i, j)); });
  // The rest has a norm of about 1.7 sqrt(n).
  for (Index i = 0; i < n; ++i) a(i, i) = std::ceil(3 * std::sqrt(n)) + static_cast<double>(i % 3);
  return a;
}

Dense download(const Matrix& matrix) {
  Dense a(matrix.rows(), matrix.cols());
  with_element_type(matrix.precision(), [&]<class T>() {
    std::vector<T> values(a.values.size());
    matrix.read(0, 0, a.rows, a.cols, values.data(), a.rows);
    std::ranges::transform(values, a.values.begin(), [](T value) { return Value(value); });
  });
  if (const auto uplo = matrix.triangle()) {
    for_each_index(a.rows, a.cols, part_of(*uplo), [&](Index i, Index j) {
      if (i != j) a(j, i) = std::conj(a(i, j));
    });
  }
  return a;
}

void upload(const Dense& values, const Matrix& matrix) {
  with_element_type(matrix.precision(), [&]<class T>() {
    std::vector<T> narrowed(values.values.size());
    std::ranges::transform(values.values, narrowed.begin(), narrow<T>);
    matrix.write(0, 0, values.rows, values.cols, narrowed.data(), values.rows);
  });
}

Dense lapack_factor(Uplo uplo, Dense a) {
  EXPECT_EQ(LAPACKE_zpotrf(LAPACK_COL_MAJOR, letter(uplo), a.n(), a.values.data(), a.ld()), 0);
  return a;
}

// Through the lower form, since the upper one in OpenBLAS 0.3.21 reads past the end of the array.
Dense lapack_lauum(Uplo uplo, Dense a) {
  const auto mirror = [&] {
    if (uplo == Uplo::Lower) return;
    const Dense original = a;
    for_each_index(a.rows, a.cols, Part::Full,
                   [&](Index i, Index j) { a(i, j) = std::conj(original(j, i)); });
  };
  mirror();
  EXPECT_EQ(LAPACKE_zlauum(LAPACK_COL_MAJOR, 'L', a.n(), a.values.data(), a.ld()), 0);
  mirror();
  return a;
}

Dense lapack_inverse(Uplo uplo, const Dense& a) {
  Dense x = lapack_factor(uplo, a);
  EXPECT_EQ(LAPACKE_ztrtri(LAPACK_COL_MAJOR, letter(uplo), 'N', x.n(), x.values.data(), x.ld()), 0);
  return lapack_lauum(uplo, x);
}

Dense lapack_solution(Dense a, Dense b) {
  EXPECT_EQ(LAPACKE_zposv(LAPACK_COL_MAJOR, 'L', a.n(), b.n(), a.values.data(), a.ld(),
                          b.values.data(), b.ld()),
            0);
  return b;
}

Dense lapack_substitution(Op op, const Dense& a, Dense b) {
  const Dense l = lapack_factor(Uplo::Lower, a);
  const Value one = 1;
  cblas_ztrsm(CblasColMajor, CblasLeft, CblasLower, flag(op), CblasNonUnit, b.m(), b.n(), &one,
              l.values.data(), l.ld(), b.values.data(), b.ld());
  return b;
}

double log_determinant_of(const Dense& a) {
  const Dense factor = lapack_factor(Uplo::Lower, a);
  double sum = 0;
  for (Index i = 0; i < a.rows; ++i) sum += 2 * std::log(factor(i, i).real());
  return sum;
}

void expect_close(double found, double expected, Precision precision) {
  EXPECT_NEAR(found, expected, 50 * detail::unit_roundoff(precision) * std::abs(expected));
}

Dense blas_product(Op op_a, const Dense& a, Op op_b, const Dense& b, Value alpha, Value beta,
                   Dense c) {
  cblas_zgemm(CblasColMajor, flag(op_a), flag(op_b), c.m(), c.n(),
              op_a == Op::NoTrans ? a.n() : a.m(), &alpha, a.values.data(), a.ld(), b.values.data(),
              b.ld(), &beta, c.values.data(), c.ld());
  return c;
}

::testing::AssertionResult agree(const Dense& found, const Dense& expected, Part part,
                                 Precision precision, double roundoffs) {
  if (found.rows != expected.rows || found.cols != expected.cols) {
    return ::testing::AssertionFailure() << "the shapes differ";
  }
  double largest = 0;
  for_each_index(found.rows, found.cols, part,
                 [&](Index i, Index j) { largest = std::max(largest, std::abs(expected(i, j))); });
  const double tolerance = roundoffs * unit_roundoff(precision) * largest;
  auto result = ::testing::AssertionSuccess();
  for_each_index(found.rows, found.cols, part, [&](Index i, Index j) {
    if (!result || std::abs(found(i, j) - expected(i, j)) <= tolerance) return;
    result = ::testing::AssertionFailure() << "entry (" << i << ", " << j << ") is " << found(i, j)
                                           << ", not " << expected(i, j) << " +- " << tolerance;
  });
  return result;
}

}  // namespace tilesolve::testing
