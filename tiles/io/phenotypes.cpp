#include "tiles/io/phenotypes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tiles/io/table/names.hpp"

namespace tilesolve::io {

bool is_sample_id_title(const std::string& title) {
  const std::string plain = lower_case(title);
  return plain == "fid" || plain == "iid";
}

bool holds_sample_ids(Rows rows, Index column, const std::string& title, const SampleIds& samples) {
  std::set<std::string> known;
  for (const Cells& row : rows) {
    if (std::ssize(row) <= column) continue;
    const std::string& id = row[column].text;
    const std::string pair = column > 0 ? row[column - 1].text + '\t' + id : id;
    if (samples.has(pair) || samples.has(id)) known.insert(samples.has(pair) ? pair : id);
  }
  if (!title.empty()) return known.size() == rows.size();
  return 2 * std::ssize(known) > std::min(std::ssize(rows), samples.size());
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
  if (!has_families && !is_sample_id_title(corner) && (is_a_count || !any_is_known(names)))
    return {};

  const std::vector<std::string> ids = has_families ? std::move(labels.ids) : names;
  std::vector<Index> places = samples.places_among(ids, path);
  for (Index row = 0; row < table.rows; ++row) names[row] = ids[places[row]];
  if (has_families) corner = two_id_columns;
  for (Index at = 0; at < values.size(); ++at) {
    if (values.real(at) != -9) continue;
    table.warnings.push_back(fmt::format(
        "sample {} has -9, PLINK's mark for a missing phenotype; every -9 was taken as a number",
        excerpt(ids[at / table.cols])));
    break;
  }
  return places;
}

}  // namespace tilesolve::io
