#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tilesolve/types.hpp"

namespace tilesolve::io {

/// The corner above row names that are a family's id, a tab, and an individual's id.
inline constexpr std::string_view two_id_columns = "FID\tIID";

/// Where GCTA and PLINK put the ids: a.grm.id for a.grm.bin, and a.rel.id for a.rel.
std::filesystem::path id_file_of(std::filesystem::path matrix);

/// The individuals for whom the rows of a relationship matrix stand.
class SampleIds {
 public:
  /// Reads the file that goes with `matrix`.
  explicit SampleIds(const std::filesystem::path& matrix);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index size() const { return std::ssize(names_); }
  [[nodiscard]] bool has_families() const { return has_families_; }
  /// The individuals' ids, or family:individual if those repeat.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// An `id` is one of names(), or a family and an individual with a tab between.
  [[nodiscard]] bool has(const std::string& id) const { return rows_.contains(key_of(id)); }
  /// For each row of the matrix, its place among the `ids` of the file `source`. Refuses an id
  /// that is missing, extra or repeated.
  [[nodiscard]] std::vector<Index> places_among(std::span<const std::string> ids,
                                                const std::filesystem::path& source) const;

 private:
  [[nodiscard]] std::string key_of(const std::string& id) const;

  std::filesystem::path path_;
  std::vector<std::string> ids_;
  std::vector<std::string> names_;
  std::unordered_map<std::string, Index> rows_;
  bool has_families_ = true;
};

}  // namespace tilesolve::io
