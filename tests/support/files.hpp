#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesolve::testing {

/// A folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] std::string write(const std::string& name, std::string_view content) const;
  [[nodiscard]] std::size_t file_count() const;

 private:
  std::filesystem::path folder_;
};

std::string content_of(const std::filesystem::path& path);

/// The build folder, which holds bin/ and lib/.
std::filesystem::path build_folder();

/// A row of reference.tsv.
struct PublicMatrix {
  std::filesystem::path path;
  std::optional<int> info;
  double log_determinant = 0;
  double trace_of_inverse = 0;
};

/// From the folder TILESOLVE_MATRICES, or else ../shared/matrices. Empty if that is not there.
std::vector<PublicMatrix> public_matrices();

}  // namespace tilesolve::testing
