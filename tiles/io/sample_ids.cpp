#include "tiles/io/sample_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "tiles/io/line_reader.hpp"
#include "tiles/io/refusal.hpp"

namespace tilesolve::io {

std::filesystem::path id_file_of(std::filesystem::path matrix) {
  const std::string extension = matrix.extension();
  if (lower_case(extension) == ".bin" || lower_case(extension) == ".gz") matrix.replace_extension();
  return matrix += std::ranges::count_if(extension, is_capital) > 1 ? ".ID" : ".id";
}

SampleIds::SampleIds(const std::filesystem::path& matrix) : path_(id_file_of(matrix)) {
  if (std::error_code error; !is_regular_file(path_, error))
    refuse(matrix, fmt::format("its size comes from {}, which is not there", path_.string()));
  for (LineReader lines(path_); lines.next();) {
    const auto words = words_of(lines.line());
    if (words[0] == "#IID" || words.size() == 1) has_families_ = false;
    if (names_.empty() && (words[0] == "#FID" || words[0] == "#IID")) continue;
    names_.emplace_back(words[has_families_ ? 1 : 0]);
    ids_.push_back(has_families_ ? fmt::format("{}\t{}", words[0], words[1]) : names_.back());
  }
  if (std::unordered_set(names_.begin(), names_.end()).size() < names_.size()) {
    names_ = ids_;
    for (std::string& name : names_) std::ranges::replace(name, '\t', ':');
  }
  for (Index row = 0; row < size(); ++row) {
    rows_.emplace(ids_[row], row);
    rows_.emplace(names_[row], row);
  }
}

std::string SampleIds::key_of(const std::string& id) const {
  return has_families_ ? id : id.substr(id.find('\t') + 1);
}

std::vector<Index> SampleIds::places_among(std::span<const std::string> ids,
                                           const std::filesystem::path& source) const {
  std::vector<Index> places(size(), -1);
  for (Index place = 0; place < std::ssize(ids); ++place) {
    const auto found = rows_.find(key_of(ids[place]));
    if (found == rows_.end()) {
      refuse(source, fmt::format("sample {}, in row {}, is not in {}", excerpt(ids[place]),
                                 place + 1, path_.string()));
    }
    Index& known = places[found->second];
    if (known >= 0) {
      refuse(source, fmt::format("sample {} is repeated, in rows {} and {}", excerpt(ids[place]),
                                 known + 1, place + 1));
    }
    known = place;
  }
  if (const auto missing = std::ranges::find(places, -1); missing != places.end()) {
    refuse(source, fmt::format("sample {} of {} is missing; the file lacks {} of the {} samples",
                               excerpt(ids_[missing - places.begin()]), path_.string(),
                               std::ranges::count(places, -1), size()));
  }
  return places;
}

}  // namespace tilesolve::io
