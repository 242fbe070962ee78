#include <fstream>

#include "tiles/io/line_reader.hpp"
#include "tiles/io/reader.hpp"
#include "tiles/io/text.hpp"

namespace tilesolve::io {
namespace {

bool is_matrix_market(const std::filesystem::path& path, const std::string& name) {
  // Without its banner, a coordinate file would pass for a table of three columns.
  if (name.ends_with(".mtx") || name.ends_with(".mtx.gz")) return true;
  LineReader lines(path);
  if (!lines.next()) return false;
  const std::string start = lower_case(trimmed(lines.line()).substr(0, 14));
  return start.starts_with("%%matrixmarket") || start.starts_with("%matrixmarket");
}

// A table may have this name too, but does not begin with the indices of entry (1, 1).
bool is_grm_text(const std::filesystem::path& path, const std::string& name) {
  if (!name.ends_with(".grm.gz") && !name.ends_with(".grm")) return false;
  LineReader lines(path);
  const auto words = words_of(lines.next() ? lines.line() : "");
  return words.size() == 4 && words[0] == "1" && words[1] == "1";
}

// PLINK's relationship matrix is a bare table, square or triangular.
std::unique_ptr<Reader> open_rel(const std::filesystem::path& path, Expectation expected) {
  expected.square = expected.hermitian = true;
  expected.format.header = expected.format.header.value_or(false);
  expected.format.row_names = expected.format.row_names.value_or(false);
  auto reader = open_table(path, expected);
  reader->name_samples(SampleIds(path));
  return reader;
}

}  // namespace

std::unique_ptr<Reader> open_reader(const std::filesystem::path& path,
                                    const Expectation& expected) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse(path, error.message());
  if (!is_regular_file(status)) {
    refuse(path, "this is not a regular file, which is needed because it is read more than once");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, system_cause());
  std::string start(4, '\0');
  file.read(start.data(), std::ssize(start));

  const std::string name = lower_case(path.filename().string());
  if (name.ends_with(".grm.bin")) return open_grm(path);
  if (start == "\x93NUM") return open_npy(path);
  if (name.ends_with(".npz"))
    refuse(path, "this is an archive; save the one array with numpy.save");
  if (start == "PK\3\4") refuse(path, "this is a workbook or an archive; save the matrix as CSV");
  if (is_matrix_market(path, name)) return open_matrix_market(path, expected.room);
  if (is_grm_text(path, name)) return open_grm_text(path, expected.room);
  if ((name.ends_with(".rel") || name.ends_with(".rel.gz")) && exists(id_file_of(path), error))
    return open_rel(path, expected);
  return open_table(path, expected);
}

}  // namespace tilesolve::io
