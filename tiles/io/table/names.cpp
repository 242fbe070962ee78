#include "tiles/io/table/names.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "tiles/io/numbers.hpp"

namespace tilesolve::io {
namespace {

// Apostrophes are looked past, so that a name that has its own survives the round trip.
bool starts_like_formula(std::string_view name) {
  const std::size_t at = name.find_first_not_of("' \t\r\n");
  return at != std::string_view::npos &&
         std::string_view("=+-@").find(name[at]) != std::string::npos;
}

// What is left of a name after R has made it a variable's, as "X1" of "1" and "a.b" of "a-b".
std::string essence_of(const std::string& name) {
  std::string essence = lower_case(name);
  std::erase_if(essence, [](char letter) {
    return static_cast<unsigned char>(letter) < 128 && !is_letter(letter) && !is_digit(letter);
  });
  if (essence.size() > 1 && essence[0] == 'x' && is_digit(essence[1])) essence.erase(0, 1);
  return essence;
}

std::vector<std::string> essences_of(std::vector<std::string> names) {
  std::ranges::transform(names, names.begin(), essence_of);
  return names;
}

std::optional<std::size_t> first_displaced(const std::vector<std::string>& rows,
                                           const std::vector<std::string>& cols) {
  const std::unordered_set<std::string_view> known(cols.begin(), cols.end());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != cols[i] && known.contains(rows[i])) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string spell_name(const std::string& name) {
  std::string spelled = starts_like_formula(name) ? "\"'" : "\"";
  for (const char letter : name) spelled.append(letter == '"' ? 2 : 1, letter);
  return spelled + '"';
}

std::string name_in(const Cell& cell) {
  return cell.text.substr(cell.text.starts_with('\'') && starts_like_formula(cell.text) ? 1 : 0);
}

std::optional<std::size_t> first_out_of_order(const std::vector<std::string>& rows,
                                              const std::vector<std::string>& cols) {
  if (rows.size() != cols.size()) return std::nullopt;
  const auto found = first_displaced(rows, cols);
  const std::vector<std::string> plain_rows = essences_of(rows);
  const std::vector<std::string> plain_cols = essences_of(cols);
  if (count_start(plain_rows) && count_start(plain_cols)) return std::nullopt;
  // Where only punctuation tells two names apart, R numbers them, and the essences say nothing.
  const auto are_distinct = [](const std::vector<std::string>& names) {
    return std::unordered_set(names.begin(), names.end()).size() == names.size();
  };
  if (found || !are_distinct(plain_rows) || !are_distinct(plain_cols)) return found;
  return first_displaced(plain_rows, plain_cols);
}

std::optional<std::size_t> first_exception(const std::vector<std::string>& one,
                                           const std::vector<std::string>& other) {
  if (one.size() != other.size()) return std::nullopt;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < one.size(); ++i) {
    // R and pandas number a name that repeats, as "a.1".
    const bool is_numbered =
        one[i].starts_with(other[i] + '.') || other[i].starts_with(one[i] + '.');
    if (!is_numbered && essence_of(one[i]) != essence_of(other[i])) places.push_back(i);
  }
  if (places.empty() || 2 * places.size() >= one.size()) return std::nullopt;
  return places.front();
}

bool are_the_same_names(const std::vector<std::string>& one,
                        const std::vector<std::string>& other) {
  std::array lists{essences_of(one), essences_of(other)};
  for (auto& list : lists) std::ranges::sort(list);
  return lists[0] == lists[1];
}

std::optional<Index> count_start(const std::vector<std::string>& names) {
  if (names.empty()) return std::nullopt;
  const Index start = names[0] == "0" ? 0 : 1;
  for (Index i = 0; i < std::ssize(names); ++i) {
    if (names[i] != std::to_string(start + i)) return std::nullopt;
  }
  return start;
}

}  // namespace tilesolve::io
