#include "tests/support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tilesolve::testing {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "tilesolve-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string ScratchFolder::write(const std::string& name, std::string_view content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

std::size_t ScratchFolder::file_count() const {
  return std::distance(fs::directory_iterator(folder_), {});
}

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

fs::path build_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::vector<PublicMatrix> public_matrices() {
  const char* chosen = std::getenv("TILESOLVE_MATRICES");  // NOLINT(concurrency-mt-unsafe)
  const fs::path folder = chosen != nullptr ? chosen : TILESOLVE_SOURCE_DIR "/../shared/matrices";
  std::ifstream table(folder / "reference.tsv");
  std::vector<PublicMatrix> matrices;
  std::string line;
  std::getline(table, line);
  while (std::getline(table, line)) {
    std::istringstream cells(line);
    std::string name;
    std::string skipped;
    int info = 0;
    cells >> name >> skipped >> skipped >> skipped;
    PublicMatrix& matrix = matrices.emplace_back(PublicMatrix{folder / name, {}});
    if (cells >> info) matrix.info = info;
    cells >> matrix.log_determinant >> matrix.trace_of_inverse;
  }
  return matrices;
}

}  // namespace tilesolve::testing
