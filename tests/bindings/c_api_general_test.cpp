#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "tests/bindings/c_api.hpp"
#include "tests/bindings/known_lu.hpp"

#ifdef TILESOLVE_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace tilesolve::testing {
namespace {

template <class T>
class CApiGeneral : public CApi {
 protected:
  template <class Body>
  void in_each_layout(Body body) {
    for (const int each : {TILESOLVE_COLUMN_MAJOR, TILESOLVE_ROW_MAJOR}) {
      SCOPED_TRACE(each);
      layout_ = each;
      body();
    }
  }
  template <class Routine, class... Arguments>
  void call(Routine routine, Arguments... arguments) {
    EXPECT_EQ(routine(context, precision_for<T>, layout_, arguments...), 0)
        << tilesolve_last_error();
  }
  [[nodiscard]] Padded<T> array(const Dense& values) const {
    return values.padded<T>(layout_ == TILESOLVE_ROW_MAJOR);
  }
  [[nodiscard]] Padded<T> blank(int rows, int cols) const {
    return array({rows, cols, [](int /*i*/, int /*j*/) { return 7; }});
  }

 private:
  int layout_ = 0;
};
TYPED_TEST_SUITE(CApiGeneral, ElementTypes);

TYPED_TEST(CApiGeneral, LuFactorsAnyShapeWithAndWithoutPivoting) {
  this->in_each_layout([&] {
    for (const auto& [m, n] : {std::pair{150, 70}, {70, 150}}) {
      const KnownLu<TypeParam> known{m, n};
      auto a = this->array(known.matrix());
      std::vector<std::int64_t> ipiv(70);
      this->call(tilesolve_getrf, TILESOLVE_PARTIAL_PIVOTING, m, n, a.data(), a.ld, ipiv.data());
      EXPECT_TRUE(a.holds(known.factors));
      EXPECT_EQ(ipiv, known.template ipiv<std::int64_t>());

      a = this->array(known.unswapped());
      a.at(1, 0) = TypeParam(2) * a.at(0, 0);  // which pivoting would bring to the top
      this->call(tilesolve_getrf, TILESOLVE_NO_PIVOTING, m, n, a.data(), a.ld, ipiv.data());
      EXPECT_NEAR(std::abs(a.at(1, 0)), 2, 1e-6);
      for (int i = 0; i < 70; ++i) EXPECT_EQ(ipiv[i], i + 1);
    }
  });
}

TYPED_TEST(CApiGeneral, LuSolvesInvertsAndGivesTheDeterminant) {
  const int n = this->n;
  const KnownLu<TypeParam> known{n, n};
  const Dense matrix = known.matrix();
  const Dense x = known.solution(n);
  this->in_each_layout([&] {
    auto a = this->array(matrix);
    auto b = this->array(matrix * x);
    std::vector<std::int64_t> ipiv(n);
    this->call(tilesolve_gesv, n, 3, a.data(), a.ld, ipiv.data(), b.data(), b.ld);
    EXPECT_TRUE(a.holds(known.factors));
    EXPECT_TRUE(b.holds(x));
    for (int op = 0; op < 3; ++op) {
      b = this->array(matrix.op("NTC"[op]) * x);
      this->call(tilesolve_getrs, TILESOLVE_NO_TRANS + op, n, 3, a.data(), a.ld, ipiv.data(),
                 b.data(), b.ld);
      EXPECT_TRUE(b.holds(x)) << op;
    }

    double size = 0;
    double real = 0;
    double imag = 7;
    this->call(tilesolve_log_determinant, n, a.data(), a.ld, ipiv.data(), &size, &real, &imag);
    EXPECT_LT(std::abs(Complex(real, imag) * std::exp(size) / known.determinant() - 1.0), 1e-4);

    this->call(tilesolve_getri, n, a.data(), a.ld, ipiv.data());
    EXPECT_TRUE(this->array(Dense(a) * (matrix * x)).holds(x));
  });
}

TYPED_TEST(CApiGeneral, QrIsFormedAndAppliedOnEitherSide) {
  const int m = this->n;
  const int n = 20;
  const Dense matrix = KnownLu<TypeParam>{m, n}.matrix();
  this->in_each_layout([&] {
    auto a = this->array(matrix);
    std::vector<TypeParam> tau(n);
    this->call(tilesolve_geqrf, m, n, a.data(), a.ld, tau.data());
    const Dense r(m, n, [&](int i, int j) { return i <= j ? a.at(i, j) : 0; });

    auto q = this->blank(m, n);
    this->call(tilesolve_ungqr, m, n, n, a.data(), a.ld, tau.data(), q.data(), q.ld);
    EXPECT_TRUE(this->array(Dense(q) * r).holds(matrix));
    EXPECT_TRUE(this->array(Dense(q).op('C') * Dense(q)).holds([](int i, int j) {
      return Complex(i == j ? 1 : 0);
    }));

    const auto product = [&](int side, int op, const Dense& values) {
      auto c = this->array(values);
      this->call(tilesolve_unmqr, side, op, c.rows, c.cols, n, a.data(), a.ld, tau.data(), c.data(),
                 c.ld);
      return c;
    };
    EXPECT_TRUE(product(TILESOLVE_LEFT, TILESOLVE_NO_TRANS, r).holds(matrix));
    EXPECT_TRUE(product(TILESOLVE_LEFT, TILESOLVE_CONJ_TRANS, matrix).holds(r));
    EXPECT_TRUE(product(TILESOLVE_RIGHT, TILESOLVE_NO_TRANS, matrix.op('C')).holds(r.op('C')));
    EXPECT_TRUE(product(TILESOLVE_RIGHT, TILESOLVE_CONJ_TRANS, r.op('C')).holds(matrix.op('C')));
  });
}

TYPED_TEST(CApiGeneral, LeastSquaresGivesTheResidualsOrTheShortestSolution) {
  const int m = this->n;
  const int n = 20;
  // Its last row is zero, so what B has there is the residual.
  const Dense above = KnownLu<TypeParam>{m - 1, n}.matrix();
  const Dense tall(m, n, [&](int i, int j) { return i < m - 1 ? above(i, j) : 0; });
  const Dense solution = KnownLu<TypeParam>::solution(n);
  this->in_each_layout([&] {
    auto a = this->array(tall);
    auto b = this->array(tall * solution);
    for (int j = 0; j < 3; ++j) b.at(m - 1, j) = static_cast<float>(j + 1);
    const auto old_b = b;
    auto x = this->blank(n, 3);
    std::vector<double> norms(3);
    this->call(tilesolve_gels, m, n, 3, a.data(), a.ld, b.data(), b.ld, x.data(), x.ld,
               norms.data());
    EXPECT_TRUE(x.holds(solution));
    EXPECT_TRUE(b.is_identical_to(old_b));
    EXPECT_THAT(norms, ::testing::Pointwise(::testing::DoubleNear(1e-5), {1, 2, 3}));

    const Dense shortest = tall * solution;  // since it is a sum of the wide matrix's rows
    a = this->array(tall.op('C'));
    b = this->array(tall.op('C') * shortest);
    x = this->blank(m, 3);
    this->call(tilesolve_gels, n, m, 3, a.data(), a.ld, b.data(), b.ld, x.data(), x.ld, nullptr);
    EXPECT_TRUE(x.holds(shortest));
  });
}

using CApiSingular = CApiGeneral<double>;

TEST_F(CApiSingular, GivesTheColumnAndKeepsTheOtherArrays) {
  const int d = TILESOLVE_DOUBLE;
  Padded<double> singular = KnownLu<double>{n, n}.matrix().padded<double>();
  set_column(singular, 76, 0);
  const Dense values = KnownLu<double>::solution(n);
  Padded<double> a = singular;
  Padded<double> b = values.padded<double>();
  Padded<double> x = b;
  std::vector<std::int64_t> ipiv(n);
  const auto expect_singular = [](int status) {
    EXPECT_EQ(status, TILESOLVE_SINGULAR);
    EXPECT_EQ(tilesolve_last_info(), 77);
    EXPECT_THAT(tilesolve_last_error(), ::testing::HasSubstr("column 77"));
  };
  expect_singular(
      tilesolve_gesv(context, d, by_columns, n, 3, a.data(), a.ld, ipiv.data(), b.data(), b.ld));
  const Padded<double> factors = a;
  expect_singular(tilesolve_getri(context, d, by_columns, n, a.data(), a.ld, ipiv.data()));
  EXPECT_TRUE(a.is_identical_to(factors));

  double size = 0;
  double sign = 1;
  EXPECT_EQ(tilesolve_log_determinant(context, d, by_columns, n, a.data(), a.ld, ipiv.data(), &size,
                                      &sign, nullptr),
            TILESOLVE_SUCCESS);
  EXPECT_EQ(size, -INFINITY);
  EXPECT_EQ(sign, 0);

  expect_singular(tilesolve_gels(context, d, by_columns, n, n, 3, singular.data(), a.ld, b.data(),
                                 b.ld, x.data(), x.ld, nullptr));
  EXPECT_TRUE(b.holds(values));
  EXPECT_TRUE(x.holds(values));
}

TEST_F(CApi, NamesABadArgumentOfLuOrQr) {
  const int z = TILESOLVE_COMPLEX_DOUBLE;
  std::vector<Complex> values(12, 1);
  Complex* const a = values.data();
  Complex* const b = a + 4;
  Complex* const tau = a + 8;
  std::vector<std::int64_t> from_zero{0, 1};
  std::int64_t* const ipiv = from_zero.data();
  const int plain = TILESOLVE_NO_TRANS;
  const int left = TILESOLVE_LEFT;
  expect_refusal(tilesolve_getrf(context, z, by_columns, 1, 2, 2, a, 2, ipiv), "pivoting is 1");
  expect_refusal(tilesolve_gesv(context, z, by_columns, 2, 1, a, 2, nullptr, b, 2), "ipiv is null");
  expect_refusal(tilesolve_gesv(context, z, by_columns, 2, 1, a, 2, ipiv, b, 1), "B: the leading");
  expect_refusal(tilesolve_getrs(context, z, by_columns, 'N', 2, 1, a, 2, ipiv, b, 2), "op is 78");
  expect_refusal(tilesolve_getri(context, z, by_columns, 2, a, 2, ipiv), "rows count from 1");
  expect_refusal(tilesolve_geqrf(context, z, by_columns, 2, 2, a, 2, nullptr), "tau: the array is");
  expect_refusal(tilesolve_unmqr(context, z, by_columns, plain, left, 2, 2, 2, a, 2, tau, b, 2),
                 "side is 111");
  expect_refusal(
      tilesolve_unmqr(context, z, by_columns, left, TILESOLVE_TRANS, 2, 2, 2, a, 2, tau, b, 2),
      "on complex data");
  expect_refusal(tilesolve_ungqr(context, z, by_columns, 2, 2, 3, a, 2, tau, b, 2), "k is 3");
  expect_refusal(tilesolve_ungqr(context, z, by_columns, 2, 2, 2, a, 2, tau, a, 2), "an input");
  expect_refusal(tilesolve_gels(context, z, by_columns, 2, 2, 1, a, 2, b, 2, b, 2, nullptr),
                 "an input");
  expect_refusal(tilesolve_gels(nullptr, z, by_columns, 2, 2, 1, a, 2, b, 2, tau, 2, nullptr),
                 "context is null");
  EXPECT_THAT(values, ::testing::Each(Complex(1)));

  const int partial = TILESOLVE_PARTIAL_PIVOTING;
  EXPECT_EQ(tilesolve_getrf(context, z, by_columns, partial, 0, 2, nullptr, 0, nullptr), 0);
  EXPECT_EQ(tilesolve_geqrf(context, z, by_columns, 2, 0, nullptr, 2, nullptr), 0);
}

#ifdef TILESOLVE_HAVE_CUDA
TEST_F(CApi, FactorsAGpuArrayWithItsVectorsOnTheHost) {
  if (backend_under_test() != TILESOLVE_CUDA) GTEST_SKIP() << "this needs a GPU";
  const int d = TILESOLVE_DOUBLE;
  const int by_rows = TILESOLVE_ROW_MAJOR;
  const Dense matrix = KnownLu<double>{n, n}.matrix();
  const Dense x = KnownLu<double>::solution(n);
  Padded<double> a = matrix.padded<double>(true);
  Padded<double> b = (matrix * x).padded<double>(true);
  const std::size_t bytes = a.values.size() * sizeof(double);
  void* array = nullptr;
  ASSERT_EQ(cudaMalloc(&array, bytes), cudaSuccess);

  std::vector<std::int64_t> ipiv(n);
  cudaMemcpy(array, a.data(), bytes, cudaMemcpyHostToDevice);
  EXPECT_EQ(tilesolve_gesv(context, d, by_rows, n, 3, array, a.ld, ipiv.data(), b.data(), b.ld), 0);
  EXPECT_TRUE(b.holds(x));

  std::vector<double> tau(n);
  cudaMemcpy(array, a.data(), bytes, cudaMemcpyHostToDevice);
  EXPECT_EQ(tilesolve_geqrf(context, d, by_rows, n, n, array, a.ld, tau.data()), 0);
  cudaMemcpy(a.data(), array, bytes, cudaMemcpyDeviceToHost);
  const Dense r(n, n, [&](int i, int j) { return i <= j ? a.at(i, j) : 0; });
  b = (r * x).padded<double>(true);
  EXPECT_EQ(tilesolve_unmqr(context, d, by_rows, TILESOLVE_LEFT, TILESOLVE_NO_TRANS, n, 3, n, array,
                            a.ld, tau.data(), b.data(), b.ld),
            0);
  EXPECT_TRUE(b.holds(matrix * x));
  cudaFree(array);
}
#endif

}  // namespace
}  // namespace tilesolve::testing
