#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>

#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

// As users write them, in the order of their enumerations.
inline constexpr std::array<std::string_view, 4> backend_names{"auto", "cuda", "cpu", "starpu"};
inline constexpr std::array<std::string_view, 3> arithmetic_names{"auto", "native", "residues"};

constexpr std::string_view name_of(Backend backend) {
  return backend_names.at(static_cast<std::size_t>(backend));
}

constexpr std::string_view name_of(Arithmetic arithmetic) {
  return arithmetic_names.at(static_cast<std::size_t>(arithmetic));
}

inline Arithmetic arithmetic_from_environment() {
  const char* value = std::getenv("TILESOLVE_ARITHMETIC");  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr || *value == '\0') return Arithmetic::Auto;
  const auto* name = std::ranges::find(arithmetic_names, value);
  if (name != arithmetic_names.end())
    return static_cast<Arithmetic>(name - arithmetic_names.begin());
  std::string choices;
  for (const std::string_view choice : arithmetic_names)
    choices.append(choices.empty() ? "" : ", ").append(choice);
  throw InvalidArgument("TILESOLVE_ARITHMETIC is '" + std::string(value) +
                        "', and must be one of " + choices);
}

}  // namespace tilesolve::detail
