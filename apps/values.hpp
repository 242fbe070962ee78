#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "tilesolve/context.hpp"

// The values of options. Each function throws InvalidArgument, naming the option and what it takes.

namespace tilesolve::app {

Index parse_count(std::string_view name, std::string_view text, Index least);
/// Empty for "auto".
std::optional<double> parse_real_or_auto(std::string_view name, std::string_view text);
/// Like 512M or 1.5G, in powers of 1024.
std::size_t parse_bytes(std::string_view name, std::string_view text);
/// Like 2x4.
Grid parse_grid(std::string_view name, std::string_view text);
/// Like 0,2.
std::vector<int> parse_ids(std::string_view name, std::string_view text);
/// The position of `text` among `choices`.
std::size_t parse_choice(std::string_view name, std::string_view text,
                         const std::vector<std::string_view>& choices);

}  // namespace tilesolve::app
