#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <complex>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <type_traits>
#include <utility>

#include "tests/bindings/known_problem.hpp"

namespace tilesolve::testing {

/// Calls a LAPACK routine as C programs do, with no lengths for the flags, and returns `info`.
template <class T, class... Arguments>
int lapack(const char* routine, Arguments... arguments) {
  constexpr bool is_real = std::is_floating_point_v<T>;
  constexpr char letter = is_real ? (sizeof(T) == 4 ? 's' : 'd') : (sizeof(T) == 8 ? 'c' : 'z');
  const auto address_of = []<class Argument>(Argument& argument) -> const void* {
    if constexpr (std::is_pointer_v<Argument>) {
      return argument;
    } else {
      return &argument;
    }
  };
  void* symbol = dlsym(RTLD_DEFAULT, (letter + std::string(routine) + "_").c_str());
  int info = 12345;
  reinterpret_cast<void (*)(decltype(address_of(arguments))..., int*)>(symbol)(
      address_of(arguments)..., &info);
  return info;
}

/// Loads the spy privately, as R loads its LAPACK, and gives its count of calls.
inline int& load_spy() {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  void* spy = dlopen((program.parent_path() / "../lib/libspy_lapack.so").c_str(), RTLD_NOW);
  return *static_cast<int*>(dlsym(spy, "spy_calls"));
}

/// Takes effect only before the process's first call. Null unsets the variable.
inline void set_variable(const char* name, const char* value) {
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);  // NOLINT(concurrency-mt-unsafe)
}

template <class T>
class LapackContract : public ::testing::Test {
 protected:
  using Real = decltype(std::abs(T{}));
  static constexpr int n = 150;

  void SetUp() override {
    set_variable("TILESOLVE_MIN_N", "0");
    setenv("TILESOLVE_NB", "32", 0);  // NOLINT(concurrency-mt-unsafe)
    load_spy() = 0;
  }
  void TearDown() override { EXPECT_EQ(load_spy(), 0) << "a call was handed over"; }

  static void expect_one_hand_over() { EXPECT_EQ(std::exchange(load_spy(), 0), 1); }
};

}  // namespace tilesolve::testing
