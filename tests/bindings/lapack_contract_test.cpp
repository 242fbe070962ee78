// What LAPACK promises and its own test programs do not check.

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <limits>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/bindings/lapack.hpp"

namespace {
std::string complaint;
}

extern "C" [[gnu::visibility("default")]] void xerbla_(const char* name, const int* position,
                                                       std::size_t length) {
  complaint = std::string(name, length) + std::to_string(*position);
}

namespace tilesolve::testing {
namespace {

TYPED_TEST_SUITE(LapackContract, ElementTypes);

TYPED_TEST(LapackContract, TouchesOnlyItsTriangleWithFlagsInEitherCase) {
  using T = TypeParam;
  const Known<T> known{this->n};
  const int n = known.n;
  const auto inverse = [&](int i, int j) { return known.inverse(i, j); };
  for (const auto& [uplo, part] : {std::pair{'L', 'L'}, {'l', 'L'}, {'U', 'U'}, {'u', 'U'}}) {
    SCOPED_TRACE(uplo);
    Padded<T> a(n, n, part, known.matrix);
    Padded<T> b(n, 3, 'A', known.rhs);
    Padded<T> other_a = a;
    Padded<T> other_b = b;
    EXPECT_EQ(lapack<T>("potrf", uplo, n, a.data(), a.ld), 0);
    EXPECT_EQ(lapack<T>("potrs", uplo, n, 3, a.data(), a.ld, b.data(), b.ld), 0);
    EXPECT_TRUE(a.holds(known.factor));
    EXPECT_TRUE(b.holds(known.solution));
    EXPECT_EQ(lapack<T>("potri", uplo, n, a.data(), a.ld), 0);
    EXPECT_TRUE(a.holds(inverse));

    EXPECT_EQ(lapack<T>("posv", uplo, n, 3, other_a.data(), a.ld, other_b.data(), b.ld), 0);
    EXPECT_TRUE(other_a.holds(known.factor));
    EXPECT_TRUE(other_b.holds(known.solution));
    EXPECT_EQ(lapack<T>("trtri", uplo, uplo == part ? 'N' : 'n', n, other_a.data(), a.ld), 0);
    EXPECT_EQ(lapack<T>("lauum", uplo, n, other_a.data(), a.ld), 0);
    EXPECT_TRUE(other_a.holds(inverse));
  }
}

TYPED_TEST(LapackContract, UnitDiagonalIsNeitherReadNorWritten) {
  using T = TypeParam;
  const int n = this->n;
  for (const char uplo : {'L', 'U'}) {
    Padded<T> a(n, n, uplo, [](int i, int j) { return i == j ? 0 : Known<T>::matrix(i, j); });
    EXPECT_EQ(lapack<T>("trtri", uplo, 'u', n, a.data(), a.ld), 0);
    EXPECT_TRUE(a.holds([](int i, int j) { return i == j + 1 ? -Known<T>::r : 0; }));
  }
}

TYPED_TEST(LapackContract, FailedFactorizationLeavesTheLeadingFactorAndB) {
  using T = TypeParam;
  const int n = this->n;
  for (const char uplo : {'L', 'U'}) {
    for (const int row : {0, 5, 31, 32, 70, 127, n - 1}) {
      for (const float entry : {-1.0F, 0.0F, std::nanf("")}) {
        SCOPED_TRACE(::testing::Message() << uplo << " row " << row << " entry " << entry);
        Padded<T> a(n, n, uplo, Known<T>::matrix);
        Padded<T> b(n, 2, 'A', Known<T>::rhs);
        a.at(row, row) = entry;
        Padded<T> other_a = a;
        const Padded<T> old_b = b;
        EXPECT_EQ(lapack<T>("potrf", uplo, n, a.data(), a.ld), row + 1);
        EXPECT_TRUE(a.holds(Known<T>::factor, row));
        EXPECT_EQ(lapack<T>("posv", uplo, n, 2, other_a.data(), a.ld, b.data(), b.ld), row + 1);
        EXPECT_TRUE(other_a.holds(Known<T>::factor, row));
        EXPECT_TRUE(b.is_identical_to(old_b));
      }
    }
  }
}

TYPED_TEST(LapackContract, SingularTriangleIsLeftAlone) {
  using T = TypeParam;
  const int n = this->n;
  for (const char uplo : {'L', 'U'}) {
    Padded<T> a(n, n, uplo, Known<T>::factor);
    a.at(3, 3) = std::nanf("");  // only a zero counts
    a.at(40, 40) = a.at(90, 90) = 0;
    const Padded<T> before = a;
    EXPECT_EQ(lapack<T>("trtri", uplo, 'N', n, a.data(), a.ld), 41);
    EXPECT_EQ(lapack<T>("potri", uplo, n, a.data(), a.ld), 41);
    EXPECT_TRUE(a.is_identical_to(before));
  }
}

TYPED_TEST(LapackContract, OverflowIsNoErrorAndTrapsNothing) {
  using T = TypeParam;
  const int n = this->n;
  Padded<T> a(n, n, 'L', Known<T>::factor);
  a.at(n - 1, n - 1) = std::sqrt(std::numeric_limits<typename TestFixture::Real>::min()) / 1000;
  feenableexcept(FE_OVERFLOW | FE_INVALID);
  const int info = lapack<T>("potri", 'L', n, a.data(), a.ld);
  const int traps = fedisableexcept(FE_ALL_EXCEPT);
  EXPECT_EQ(info, 0);
  EXPECT_EQ(traps, FE_OVERFLOW | FE_INVALID);
  EXPECT_FALSE(std::isfinite(std::abs(a.at(n - 1, n - 1))));
}

TYPED_TEST(LapackContract, DiagonalThatOnlyLapackAcceptsIsHandedOver) {
  using T = TypeParam;
  const int n = this->n;
  Padded<T> a(n, n, 'L', Known<T>::matrix);
  a.at(50, 50) = std::numeric_limits<float>::infinity();
  const Padded<T> before = a;
  lapack<T>("potrf", 'L', n, a.data(), a.ld);
  this->expect_one_hand_over();
  lapack<T>("potri", 'L', n, a.data(), a.ld);
  this->expect_one_hand_over();
  EXPECT_TRUE(a.is_identical_to(before));
}

TYPED_TEST(LapackContract, EmptyProblemsReturnAtOnce) {
  using T = TypeParam;
  T* const none = nullptr;
  for (const char* routine : {"potrf", "potri", "lauum"}) {
    EXPECT_EQ(lapack<T>(routine, 'L', 0, none, 1), 0);
  }
  EXPECT_EQ(lapack<T>("trtri", 'L', 'N', 0, none, 1), 0);
  EXPECT_EQ(lapack<T>("posv", 'L', 0, 4, none, 1, none, 1), 0);
  EXPECT_EQ(lapack<T>("potrs", 'L', 4, 0, none, 4, none, 4), 0);

  Padded<T> a(4, 4, 'L', Known<T>::matrix);
  EXPECT_EQ(lapack<T>("posv", 'L', 4, 0, a.data(), a.ld, none, 4), 0);
  EXPECT_TRUE(a.holds(Known<T>::factor)) << "posv factors even with nothing to solve";
}

// LAPACK's own programs check the other routines' positions.
TEST(LapackArguments, GoToTheProgramsXerbla) {
  const auto expect = [](int info, const char* expected) {
    EXPECT_EQ(std::exchange(complaint, ""), expected);
    EXPECT_EQ(info, '0' - expected[6]);
  };
  double* const none = nullptr;
  expect(lapack<double>("lauum", 'x', -1, none, 0), "DLAUUM1");
  expect(lapack<float>("lauum", 'L', -1, none, 0), "SLAUUM2");
  expect(lapack<Complex>("lauum", 'L', 0, none, 0), "ZLAUUM4");
  expect(lapack<std::complex<float>>("posv", 'u', 2, 1, none, 2, none, 1), "CPOSV 7");
  expect(lapack<double>("getri", 2, none, 2, none, none, 1), "DGETRI6");
  expect(lapack<double>("getri", 2, none, 1, none, none, -1), "DGETRI3");
}

using LapackThreads = LapackContract<double>;

TEST_F(LapackThreads, MayCallAtOnce) {
  std::vector<std::jthread> threads;
  for (int size = n; size < n + 4; ++size) {
    threads.emplace_back([size] {
      for (int round = 0; round < 5; ++round) {
        Padded<double> a(size, size, 'L', Known<double>::matrix);
        const int bad_row = size % 2 == 0 ? size : 0;
        if (bad_row > 0) a.at(bad_row - 1, bad_row - 1) = -1;
        EXPECT_EQ(lapack<double>("potrf", 'L', size, a.data(), a.ld), bad_row);
        EXPECT_TRUE(a.holds(Known<double>::factor, size - 1));
      }
    });
  }
}

}  // namespace
}  // namespace tilesolve::testing
