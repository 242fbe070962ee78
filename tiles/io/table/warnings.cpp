#include "tiles/io/table/warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "tiles/io/numbers.hpp"
#include "tiles/io/phenotypes.hpp"
#include "tiles/io/table/labels.hpp"

namespace tilesolve::io {
namespace {

// As np.float64(1.5), R$1.50 and EUR 17 do.
bool wraps_a_number(std::string_view name) {
  if (name.ends_with(')')) name.remove_suffix(1);
  const std::size_t at = name.find_last_of("($ ");
  if (at == std::string_view::npos || !parse_real(name.substr(at + 1))) return false;
  return name[at] != ' ' || (at == 3 && std::ranges::all_of(name.substr(0, at), is_capital));
}

bool may_be_a_variable(const std::vector<std::string>& names) {
  const auto is_quantity = [](const std::string& name) {
    return !unit_of(name).value_or("").empty() || wraps_a_number(name);
  };
  return std::ranges::all_of(names, is_quantity) ||
         std::unordered_set<std::string_view>(names.begin(), names.end()).size() < names.size();
}

bool first_column_counts(const ParsedValues& values, const Header& table) {
  if (table.rows < 4 || table.cols < 2 || (values.real(0) != 0 && values.real(0) != 1))
    return false;
  for (Index row = 1; row < table.rows; ++row) {
    if (values.real(row * table.cols) != values.real(0) + static_cast<double>(row)) return false;
  }
  return true;
}

}  // namespace

void warn_of_columns(const Reading& reading, const Expectation& expected,
                     const ParsedValues& values, Header& table) {
  const auto& [rows, cols, corner] = table.names;
  auto& warnings = table.warnings;
  // Without families among the matrix's ids, nothing shows that a titled first column is theirs.
  const bool are_ids = is_sample_id_title(corner) || corner == two_id_columns ||
                       (table.samples && (table.samples->has_families() || corner.empty()));
  if (reading.name_columns > 1 && !are_ids)
    warnings.push_back(
        fmt::format("the first {} columns were taken as names", reading.name_columns));
  if (expected.square || expected.format.row_names) return;

  const bool is_labelled = !cols.empty() && (corner.empty() || is_index_title(lower_case(corner)));
  if (!rows.empty() && !table.samples && !is_labelled && may_be_a_variable(rows)) {
    warnings.push_back(fmt::format(
        "the column that begins with {} was taken as row names, not values; {} confirms that",
        excerpt(rows[0]), option_for(expected, "row-names", "yes")));
  }
  const auto index = std::ranges::find_if(cols, is_index_title, lower_case);
  if (index != cols.end() || first_column_counts(values, table)) {
    warnings.push_back(
        fmt::format("column {} looks like an index, but was taken as values; {} confirms that",
                    cols.empty() ? "1" : excerpt(index == cols.end() ? cols[0] : *index),
                    option_for(expected, "row-names", reading.name_columns > 0 ? "yes" : "no")));
  }
}

void warn_of_scale(std::string_view line, Header& table) {
  const std::string text = lower_case(line);
  const auto has = [&](const char* power) { return text.find(power) != std::string::npos; };
  if (std::ranges::any_of(std::array{"10^", "1e-", "1e+", "1.0e"}, has))
    table.warnings.push_back(excerpt(line) + " may give a scale factor, which was not applied");
}

}  // namespace tilesolve::io
