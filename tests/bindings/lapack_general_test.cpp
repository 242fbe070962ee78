// What LAPACK promises of LU, and its own test programs do not check.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "tests/bindings/known_lu.hpp"
#include "tests/bindings/lapack.hpp"

namespace tilesolve::testing {
namespace {

template <class T>
class LapackGeneral : public LapackContract<T> {
 protected:
  static constexpr int n = LapackContract<T>::n;

  int getrf() { return lapack<T>("getrf", n, n, a.data(), a.ld, ipiv.data()); }
  int getrs(char trans) {
    return lapack<T>("getrs", trans, n, b.cols, a.data(), a.ld, ipiv.data(), b.data(), b.ld);
  }
  int gesv() { return lapack<T>("gesv", n, b.cols, a.data(), a.ld, ipiv.data(), b.data(), b.ld); }
  int getri(int lwork = n) {
    return lapack<T>("getri", n, a.data(), a.ld, ipiv.data(), work.data(), lwork);
  }

  const KnownLu<T> known{n, n};
  const Dense matrix = known.matrix();
  const Dense solution = known.solution(n);
  Padded<T> a = matrix.padded<T>();
  Padded<T> b = (matrix * solution).padded<T>();
  std::vector<int> ipiv = std::vector<int>(n);
  std::vector<T> work = std::vector<T>(n);
};
TYPED_TEST_SUITE(LapackGeneral, ElementTypes);

TYPED_TEST(LapackGeneral, FactorsAnyShapeWithinItsArrays) {
  using T = TypeParam;
  for (const auto& [m, n] : {std::pair{150, 70}, {70, 150}, {1, 40}, {40, 1}}) {
    const KnownLu<T> known{m, n};
    Padded<T> a = known.matrix().template padded<T>();
    std::vector<int> ipiv(std::min(m, n) + 1, -7);
    EXPECT_EQ(lapack<T>("getrf", m, n, a.data(), a.ld, ipiv.data()), 0);
    EXPECT_TRUE(a.holds(known.factors));
    EXPECT_EQ(ipiv.back(), -7);
    ipiv.pop_back();
    EXPECT_EQ(ipiv, known.ipiv());
  }
}

TYPED_TEST(LapackGeneral, SolvesAndInvertsWithFlagsInEitherCase) {
  using T = TypeParam;
  EXPECT_EQ(this->gesv(), 0);
  EXPECT_TRUE(this->a.holds(this->known.factors));
  EXPECT_TRUE(this->b.holds(this->solution));
  for (const auto& [flag, trans] : {std::pair{'n', 'N'}, {'t', 'T'}, {'c', 'C'}}) {
    this->b = (this->matrix.op(trans) * this->solution).template padded<T>();
    EXPECT_EQ(this->getrs(flag), 0);
    EXPECT_TRUE(this->b.holds(this->solution)) << flag;
  }
  EXPECT_EQ(this->getri(), 0);
  const Dense inverse(this->a);
  EXPECT_TRUE(this->a.holds(inverse));
  EXPECT_TRUE(
      (inverse * (this->matrix * this->solution)).template padded<T>().holds(this->solution));
  EXPECT_EQ(this->ipiv, this->known.ipiv());
}

TYPED_TEST(LapackGeneral, FirstZeroPivotIsReportedAndNothingElseIsLost) {
  set_column(this->a, 40, 0);
  set_column(this->a, 90, 0);
  const Dense singular(this->a);
  const auto old_b = this->b;
  EXPECT_EQ(this->gesv(), 41);
  EXPECT_TRUE(this->b.is_identical_to(old_b));

  const auto factors = this->a;
  EXPECT_EQ(this->getri(), 41);
  EXPECT_TRUE(this->a.is_identical_to(factors));

  const Dense both(factors);
  const int n = this->n;
  const Dense l(n, n, [&](int i, int j) { return i > j ? both(i, j) : Complex(i == j ? 1 : 0); });
  const Dense u(n, n, [&](int i, int j) { return i <= j ? both(i, j) : 0; });
  Dense expected = singular * this->solution;
  for (int j = 0; j < expected.cols; ++j) {
    Complex* column = &expected.values[j * n];
    for (int i = 0; i < n; ++i) std::swap(column[i], column[this->ipiv[i] - 1]);
  }
  EXPECT_TRUE((l * (u * this->solution)).template padded<TypeParam>().holds(expected))
      << "it is unfinished";
}

TYPED_TEST(LapackGeneral, NanIsPassedOnWithValidPivots) {
  set_column(this->a, 40, std::nanf(""));
  EXPECT_EQ(this->gesv(), 0);
  EXPECT_TRUE(std::isnan(std::real(this->b.at(0, 0))));
  for (int i = 0; i < this->n; ++i) {
    EXPECT_TRUE(this->ipiv[i] > i && this->ipiv[i] <= this->n) << i << ": " << this->ipiv[i];
  }
  const auto factors = this->a;
  this->getri();
  this->expect_one_hand_over();
  EXPECT_TRUE(this->a.is_identical_to(factors));
}

TYPED_TEST(LapackGeneral, ZeroPivotCountsEvenAfterAnInfiniteOne) {
  using T = TypeParam;
  this->a = Padded<T>(this->n, this->n, 'A', [](int i, int j) { return Complex(i == j ? 1 : 0); });
  this->a.at(5, 5) = std::numeric_limits<float>::infinity();
  this->a.at(60, 60) = 0;
  EXPECT_EQ(this->getrf(), 61);
}

TYPED_TEST(LapackGeneral, InverseThatOverflowsIsNoError) {
  EXPECT_EQ(this->getrf(), 0);
  const int last = this->n - 1;
  this->a.at(last, last) = this->a.at(last - 1, last - 1) =
      std::numeric_limits<typename TestFixture::Real>::min();
  EXPECT_EQ(this->getri(), 0);
  EXPECT_TRUE(std::ranges::any_of(Dense(this->a).values,
                                  [](Complex entry) { return !std::isfinite(std::abs(entry)); }));
}

TYPED_TEST(LapackGeneral, NorIsASolveWithASubnormalPivot) {
  EXPECT_EQ(this->getrf(), 0);
  this->a.at(0, 0) = std::numeric_limits<typename TestFixture::Real>::denorm_min();
  const auto factors = this->a;
  EXPECT_EQ(this->getrs('N'), 0);
  EXPECT_TRUE(this->a.is_identical_to(factors));
}

TYPED_TEST(LapackGeneral, SwapWithAnEarlierRowIsHandedOver) {
  EXPECT_EQ(this->getrf(), 0);
  this->ipiv[50] = 50;
  const auto factors = this->a;
  const auto old_b = this->b;
  this->getrs('N');
  this->expect_one_hand_over();
  this->getri();
  this->expect_one_hand_over();
  EXPECT_TRUE(this->a.is_identical_to(factors));
  EXPECT_TRUE(this->b.is_identical_to(old_b));
}

TYPED_TEST(LapackGeneral, WorkspaceQueryOnlyAnswers) {
  using T = TypeParam;
  T* const none = nullptr;
  for (const auto& [n, size] : {std::pair{0, 1}, {1000, 64000}}) {
    T answer(std::nanf(""));
    answer *= answer;  // in both parts
    EXPECT_EQ(lapack<T>("getri", n, none, 1000, none, &answer, -1), 0);
    EXPECT_EQ(answer, T(size));
  }
  EXPECT_EQ(this->getri(this->n - 1), -6);
  EXPECT_EQ(this->getri(-2), -6);
  EXPECT_TRUE(this->a.holds(this->matrix));
}

TYPED_TEST(LapackGeneral, EmptyProblemsReturnAtOnce) {
  using T = TypeParam;
  T* const none = nullptr;
  EXPECT_EQ(lapack<T>("getrf", 0, 4, none, 1, none), 0);
  EXPECT_EQ(lapack<T>("getrf", 4, 0, none, 4, none), 0);
  EXPECT_EQ(lapack<T>("getrs", 'N', 4, 0, none, 4, none, none, 4), 0);
  EXPECT_EQ(lapack<T>("gesv", 0, 4, none, 1, none, none, 1), 0);
  EXPECT_EQ(lapack<T>("getri", 0, none, 1, none, this->work.data(), 1), 0);

  this->b.cols = 0;
  EXPECT_EQ(this->gesv(), 0);
  EXPECT_TRUE(this->a.holds(this->known.factors)) << "gesv factors even with nothing to solve";
}

}  // namespace
}  // namespace tilesolve::testing
