#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include "tiles/core/gpu_options.hpp"
#include "tilesolve/context.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

// As users write them, in the order of their enumerations.
inline constexpr std::array<std::string_view, 4> backend_names{"auto", "cuda", "cpu", "starpu"};
inline constexpr std::array<std::string_view, 3> arithmetic_names{"auto", "native", "residues"};
inline constexpr std::array<std::string_view, 3> copy_route_names{"auto", "peer", "staged"};

constexpr std::string_view name_of(Backend backend) {
  return backend_names.at(static_cast<std::size_t>(backend));
}

constexpr std::string_view name_of(Arithmetic arithmetic) {
  return arithmetic_names.at(static_cast<std::size_t>(arithmetic));
}

/// The enumerator that the variable names, or the first if it is unset or empty.
template <class Enum>
Enum choice_from_environment(const char* variable, std::span<const std::string_view> names) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
  if (value == nullptr || *value == '\0') return Enum{};
  if (const auto name = std::ranges::find(names, value); name != names.end())
    return static_cast<Enum>(name - names.begin());
  std::string choices;
  for (const std::string_view choice : names)
    choices.append(choices.empty() ? "" : ", ").append(choice);
  throw InvalidArgument(std::string(variable) + " is '" + value + "', and must be one of " +
                        choices);
}

inline Arithmetic arithmetic_from_environment() {
  return choice_from_environment<Arithmetic>("TILESOLVE_ARITHMETIC", arithmetic_names);
}

inline CopyRoute copy_route_from_environment() {
  return choice_from_environment<CopyRoute>("TILESOLVE_COPY_ROUTE", copy_route_names);
}

}  // namespace tilesolve::detail
