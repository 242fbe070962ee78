#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "tilesolve/context.hpp"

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

}  // namespace tilesolve::detail
