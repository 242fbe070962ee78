#include "tiles/io/phenotypes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "tiles/io/numbers.hpp"
#include "tiles/io/table/names.hpp"

namespace tilesolve::io {

bool is_sample_id_title(const std::string& title) {
  const std::string plain = lower_case(title);
  return plain == "fid" || plain == "iid";
}

double share_of_ids(Rows rows, Index column, const SampleIds& samples) {
  std::set<std::string> known;
  for (const Cells& row : rows) {
    if (std::ssize(row) <= column) continue;
    const std::string& id = row[column].text;
    const std::string pair = column > 0 ? row[column - 1].text + '\t' + id : id;
    if (samples.has(pair) || samples.has(id)) known.insert(samples.has(pair) ? pair : id);
  }
  return static_cast<double>(known.size()) / std::min(std::ssize(rows), samples.size());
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

std::vector<Index> match_samples(const std::filesystem::path& path, RowLabels labels,
                                 const SampleIds& samples, const ParsedValues& values,
                                 Header& table) {
  const auto any_is_known = [&](const std::vector<std::string>& ids) {
    return std::ranges::any_of(ids, [&](const std::string& id) { return samples.has(id); });
  };
  auto& [names, traits, corner] = table.names;
  const bool has_families =
      labels.columns > 1 &&
      (is_sample_id_title(corner)
           ? std::ranges::count_if(labels.header, is_sample_id_title, &Cell::text) > 1
           : labels.header.empty() ||
                 (samples.has_families() && !corner.empty() && any_is_known(labels.ids)));
  // What R and pandas write where rows have no names can be ids by chance.
  const bool is_a_count = !labels.header.empty() && corner.empty() && count_start(names);
  const bool go_by_position =
      any_is_known(names) ? is_a_count
                          : count_start(names) || are_the_same_names(names, samples.names());
  if (!has_families && !is_sample_id_title(corner) && go_by_position) return {};

  const std::vector<std::string> ids = has_families ? std::move(labels.ids) : names;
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

}  // namespace tilesolve::io
