#include "tests/io/fuzz/exercise.hpp"

#include <fstream>
#include <stdexcept>

#include "tiles/io/reader.hpp"

namespace tilesolve::testing {
namespace {

constexpr std::size_t fuzzing_room = std::size_t{4} << 20;

void insist(bool holds, const char* claim) {
  if (!holds) throw std::logic_error(claim);
}

// The last corner of a matrix must be the same in one piece as entry by entry.
void read_a_corner(io::Reader& reader) {
  const io::Header& header = reader.header();
  insist(header.names.rows.empty() || std::ssize(header.names.rows) == header.rows, "row names");
  insist(header.names.cols.empty() || std::ssize(header.names.cols) == header.cols, "column names");
  reader.prepare();
  const auto last = [](Index count) { return io::Span{std::max<Index>(count - 12, 0), count}; };
  io::PatchBuffer<float> narrow;
  reader.read(narrow.patch(last(header.line_length()), last(header.line_count())));
  io::PatchBuffer<io::Value> wide;
  const auto patch = wide.patch(last(header.line_length()), last(header.line_count()));
  reader.read(patch);
  patch.for_each([&](Index i, Index j) {
    const io::Value alone = reader.entry(i, j);
    insist(io::is_finite(alone) ? alone == patch(i, j) : !io::is_finite(patch(i, j)), "entries");
  });
}

template <class Open>
bool is_accepted(const std::filesystem::path& folder, Open open) {
  try {
    read_a_corner(*open());
    return true;
  } catch (const Error& error) {
    insist(std::string_view(error.what()).starts_with(folder.string()), "a message names its file");
    return false;
  }
}

}  // namespace

bool exercise_reader(std::string_view format, std::string_view content,
                     const std::filesystem::path& folder) {
  const auto file_with = [&](const char* name, std::string_view bytes) {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  };
  if (format == "grm") {
    const std::size_t end = content.find('\0');
    file_with("a.grm.id", content.substr(0, end));
    const auto path = file_with("a.grm.bin", content.substr(end + 1));
    const bool as_text = is_accepted(folder, [&] { return io::open_grm_text(path, fuzzing_room); });
    return is_accepted(folder, [&] { return io::open_grm(path); }) || as_text;
  }
  const auto path = file_with("a", content);
  if (format == "npy") return is_accepted(folder, [&] { return io::open_npy(path); });
  if (format == "mtx") {
    return is_accepted(folder, [&] { return io::open_matrix_market(path, fuzzing_room); });
  }
  file_with("ids.id", "1 11\n1 12\nf a\n");
  const auto samples = std::make_shared<const io::SampleIds>(folder / "ids");
  bool accepted = false;
  for (const io::Expectation& expected :
       {io::Expectation{true, {}, fuzzing_room}, io::Expectation{false, 3, fuzzing_room},
        io::Expectation{false, {}, fuzzing_room},
        io::Expectation{.rows = 3, .room = fuzzing_room, .samples = samples},
        io::Expectation{.room = fuzzing_room, .format = {true, true, ',', ','}}}) {
    accepted |= is_accepted(folder, [&] { return io::open_reader(path, expected); });
  }
  return accepted;
}

}  // namespace tilesolve::testing
