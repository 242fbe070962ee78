#pragma once

#include <array>
#include <exception>
#include <string>

#include "tilesolve/types.hpp"

namespace tilesolve::detail::starpu {

/// An exception as plain bytes, which can go to another rank.
struct Failure {
  enum class Kind { argument, memory, device, interrupted, not_positive_definite, singular, other };

  static Failure of(const std::exception_ptr& error) noexcept;
  /// Throws the library's error of that kind.
  [[noreturn]] void raise(const std::string& prefix) const;

  Kind kind = Kind::other;
  Index info = 0;
  std::array<char, 4096> message{};
};

}  // namespace tilesolve::detail::starpu
