#include "tiles/io/phenotypes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tiles/io/numbers.hpp"
#include "tiles/io/table/names.hpp"

namespace tilesolve::io {
namespace {

// The share of a column's cells that are the samples' ids, alone or after their families'.
double share_in(Rows rows, Index column, const SampleIds& samples) {
  std::set<std::string> known;
  for (const Cells& row : rows) {
    if (std::ssize(row) <= column) continue;
    const std::string& id = row[column].text;
    const std::string pair = column > 0 ? row[column - 1].text + '\t' + id : id;
    if (samples.has(pair) || samples.has(id)) known.insert(samples.has(pair) ? pair : id);
  }
  return static_cast<double>(known.size()) / std::min(std::ssize(rows), samples.size());
}

// The first column of values that holds each sample's id once, if there is one.
std::optional<Index> column_of_ids(const ParsedValues& values, const Header& table,
                                   const SampleIds& samples) {
  for (Index col = 0; col < table.cols; ++col) {
    std::set<double> seen;
    const auto is_new_id = [&](double value) {
      return samples.has(fmt::format("{:.17g}", value)) && seen.insert(value).second;
    };
    Index row = 0;
    while (row < table.rows && is_new_id(values.real(row * table.cols + col))) ++row;
    if (row == samples.size()) return col;
  }
  return std::nullopt;
}

std::vector<Index> match_names(const std::filesystem::path& path, const Reading& reading,
                               std::vector<std::string> pairs, const SampleIds& samples,
                               const ParsedValues& values, Header& table) {
  const auto any_is_known = [&](const std::vector<std::string>& ids) {
    return std::ranges::any_of(ids, [&](const std::string& id) { return samples.has(id); });
  };
  auto& [names, traits, corner] = table.names;
  const bool has_families =
      reading.name_columns > 1 &&
      (is_sample_id_title(corner)
           ? std::ranges::count_if(reading.header, is_sample_id_title, &Cell::text) > 1
           : reading.header.empty() ||
                 (samples.has_families() && !corner.empty() && any_is_known(pairs)));
  // What R and pandas write where rows have no names can be ids by chance.
  const bool is_a_count = !reading.header.empty() && corner.empty() && count_start(names);
  const bool go_by_position =
      any_is_known(names) ? is_a_count
                          : count_start(names) || are_the_same_names(names, samples.names());
  if (!has_families && !is_sample_id_title(corner) && go_by_position) return {};

  const std::vector<std::string> ids = has_families ? std::move(pairs) : names;
  std::vector<Index> places = samples.places_among(ids, path);
  for (Index row = 0; row < table.rows; ++row) names[row] = ids[places[row]];
  if (has_families) corner = two_id_columns;
  bool has_warned = false;
  for (Index at = 0; at < values.size(); ++at) {
    if (std::isnan(values.real(at)))
      refuse(path, fmt::format("sample {} has NaN for a phenotype", excerpt(ids[at / table.cols])));
    if (values.real(at) != -9 || std::exchange(has_warned, true)) continue;
    table.warnings.push_back(fmt::format(
        "sample {} has -9, PLINK's mark for a missing phenotype; every -9 was taken as a number",
        excerpt(ids[at / table.cols])));
  }
  return places;
}

}  // namespace

bool is_sample_id_title(const std::string& title) {
  const std::string plain = lower_case(title);
  return plain == "fid" || plain == "iid";
}

double share_of_ids(Rows rows, const SampleIds& samples) {
  return std::max(share_in(rows, 0, samples), widest(rows) > 2 ? share_in(rows, 1, samples) : 0);
}

bool ids_are_second(Rows rows, bool first_may_be_family, const SampleIds& samples) {
  return share_in(rows, 1, samples) > 0.5 ||
         (first_may_be_family && share_in(rows, 0, samples) <= 0.5 && begin_like_ids(rows));
}

bool begin_like_ids(Rows rows) {
  std::set<std::pair<double, double>> seen;
  return std::ranges::all_of(rows, [&](const Cells& row) {
    if (row.size() < 3) return false;
    const double family = parse_real(row[0].text).value_or(-1);
    const double individual = parse_real(row[1].text).value_or(-1);
    return family >= 0 && individual > 0 && family == std::floor(family) &&
           individual == std::floor(individual) && seen.emplace(family, individual).second;
  });
}

std::vector<Index> match_samples(const std::filesystem::path& path, const Reading& reading,
                                 std::vector<std::string> ids, const Expectation& expected,
                                 const ParsedValues& values, Header& table) {
  const bool is_told = expected.format.row_names.has_value();
  if (std::ranges::any_of(table.names.cols, is_sample_id_title) && !is_told)
    refuse(path, reading.line_above, "FID and IID must be the first columns, in that order");
  std::vector<Index> places;
  if (!ids.empty())
    places = match_names(path, reading, std::move(ids), *expected.samples, values, table);
  if (!places.empty()) table.samples = expected.samples;
  // Where both kinds of id have been found, a column that looks like ids may be of ranks.
  if (table.names.corner == two_id_columns || table.cols < 2 || is_told) return places;
  if (const auto col = column_of_ids(values, table, *expected.samples)) {
    refuse(path, reading.first_line,
           fmt::format(
               "column {} holds the matrix's sample ids; put them first, under the title IID, or "
               "to solve for them too, give {}",
               reading.name_columns + *col + 1,
               expected.option("row-names", reading.name_columns > 0 ? "yes" : "no")));
  }
  return places;
}

}  // namespace tilesolve::io
