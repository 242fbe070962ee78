#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "tests/support/cases.hpp"
#include "tiles/runtime/internals.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Warnings : public OnEachMachine {
 protected:
  // The columns that `work` is warned of.
  static std::vector<Index> warned_of(const std::function<void()>& work) {
    std::vector<Index> columns;
    context().set_warning_handler([&](const Warning& warning) {
      EXPECT_EQ(warning.kind, Warning::Kind::NearlySingular);
      columns.push_back(warning.column);
    });
    EXPECT_NO_THROW(work());
    context().set_warning_handler({});
    return columns;
  }

  static void expect_each_call_to_warn(const Case& c, const Dense& a, const auto& columns) {
    const auto triangle = [&] { return Placed(c, a, c.uplo); };
    EXPECT_THAT(warned_of([&] { cholesky(triangle().matrix(), c.uplo); }), columns);
    EXPECT_THAT(warned_of([&] { invert(triangle().matrix(), c.uplo); }), columns);
    EXPECT_THAT(warned_of([&] { factor_of_inverse(triangle().matrix(), c.uplo); }), columns);
    EXPECT_THAT(warned_of([&] { Lu(Placed(c, a).matrix()); }), columns);
  }
};
RUN_ON_EACH_MACHINE(Warnings);

TEST_P(Warnings, RestOnTheDiagonalAsItLiesOnTheDevices) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    const Dense a = c.positive_definite();
    const Placed placed(c, a, c.uplo);
    const auto& storage = detail::storage_of(placed.matrix());
    if (storage.on_host()) return;
    const std::byte* diagonal = detail::engine_of(placed.matrix()).fetch_diagonal(storage);
    detail::with_element_type(c.precision, [&]<class T>() {
      for (Index i = 0; i < c.n; ++i)
        ASSERT_EQ(reinterpret_cast<const T*>(diagonal)[i], detail::narrow<T>(a(i, i))) << i;
    });
  });
}

TEST_P(Warnings, NameTheLaterOfTwoColumnsThatDifferByRounding) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    if (c.n < 2) return;
    const Index earlier = between(c.random, 0, c.n - 2);
    const Index later = between(c.random, earlier + 1, c.n - 1);
    Dense a = c.positive_definite();
    for (Index i = 0; i < c.n; ++i) a(i, earlier) = a(earlier, i) = a(i, later) = a(later, i) = 0;
    a(earlier, earlier) = a(earlier, later) = a(later, earlier) = 1;
    a(later, later) = 1 + 16 * detail::unit_roundoff(c.precision);
    expect_each_call_to_warn(c, a, ElementsAre(later + 1));
  });
}

TEST_P(Warnings, AreNotGivenForUnits) {
  for_each_case(GetParam(), guarded(), [](const Case& c) {
    Dense a = c.positive_definite();
    std::vector<int> exponents(c.n);
    for (int& exponent : exponents) exponent = static_cast<int>(between(c.random, -13, 13));
    for_each_index(c.n, c.n, Part::Full, [&](Index i, Index j) {
      a(i, j) *= std::ldexp(1.0, exponents[i] + exponents[j]);
    });
    expect_each_call_to_warn(c, a, IsEmpty());
  });
}

TEST(WarningHandler, MayThrowAndLeavesTheContextUsable) {
  Context context({Backend::Cpu});
  context.set_warning_handler([](const Warning& warning) { throw Error(warning.message); });
  std::array a{1.0, 1.0, 1.0, 1 + 0x1p-50};
  EXPECT_THROW(cholesky(context.wrap(a.data(), 2, 2, 2)), Error);
  a = {4, 0, 0, 4};
  EXPECT_DOUBLE_EQ(cholesky(context.wrap(a.data(), 2, 2, 2)).log_determinant(), std::log(16));
}

}  // namespace
}  // namespace tilesolve::testing
