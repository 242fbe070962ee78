#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tiles/io/table/cells.hpp"

namespace tilesolve::io {

/// In quotes, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string spell_name(const std::string& name);
/// Undoes that.
std::string name_in(const Cell& cell);

/// The first row whose name is that of another column, and not of its own.
std::optional<std::size_t> first_out_of_order(const std::vector<std::string>& rows,
                                              const std::vector<std::string>& cols);

/// Of two lists that agree in most places, the first place where they do not.
std::optional<std::size_t> first_exception(const std::vector<std::string>& one,
                                           const std::vector<std::string>& other);

/// In any order, and whether or not R has made variables' names of them.
bool are_the_same_names(const std::vector<std::string>& one, const std::vector<std::string>& other);

/// 0 or 1, if the names count up from it.
std::optional<Index> count_start(const std::vector<std::string>& names);

}  // namespace tilesolve::io
