#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "tests/bindings/known_problem.hpp"
#include "tilesolve/tilesolve.h"

namespace tilesolve::testing {

template <class T>
constexpr int precision_for = std::is_same_v<T, float>     ? TILESOLVE_SINGLE
                              : std::is_same_v<T, double>  ? TILESOLVE_DOUBLE
                              : std::is_same_v<T, Complex> ? TILESOLVE_COMPLEX_DOUBLE
                                                           : TILESOLVE_COMPLEX_SINGLE;
constexpr int by_columns = TILESOLVE_COLUMN_MAJOR;
constexpr int lower = TILESOLVE_LOWER;

inline int backend_under_test() {
  const char* name = std::getenv("TILESOLVE_BACKEND");  // NOLINT(concurrency-mt-unsafe)
  return name != nullptr && std::string_view(name) == "cuda" ? TILESOLVE_CUDA : TILESOLVE_CPU;
}

class CApi : public ::testing::Test {
 protected:
  static constexpr int n = 150;

  void SetUp() override {
    ASSERT_EQ(tilesolve_create(&context, backend_under_test(), nullptr, 0, 0), 0)
        << tilesolve_last_error();
  }
  void TearDown() override { tilesolve_destroy(context); }

  int invert(Padded<double>& a) const {
    return tilesolve_invert(context, TILESOLVE_DOUBLE, by_columns, lower, a.rows, a.data(), a.ld,
                            nullptr);
  }
  static bool is_inverse(const Padded<double>& a) {
    return a.holds([&](int i, int j) { return Known<double>{a.rows}.inverse(i, j); });
  }

  tilesolve_context* context = nullptr;
};

inline void expect_refusal(int status, const char* cause) {
  EXPECT_EQ(status, TILESOLVE_INVALID_ARGUMENT) << cause;
  EXPECT_THAT(tilesolve_last_error(), ::testing::HasSubstr(cause));
}

}  // namespace tilesolve::testing
