#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tiles/io/own_tiles.hpp"
#include "tiles/io/replacement_file.hpp"
#include "tiles/io/save_together.hpp"
#include "tiles/io/text.hpp"
#include "tiles/io/transfer.hpp"
#include "tiles/io/writer.hpp"
#include "tilesolve/io.hpp"

namespace tilesolve {
namespace {

using namespace io;

const Writer& writer_for(const std::filesystem::path& path) {
  std::string name = lower_case(path.filename().string());
  if (name.ends_with(".npy")) return npy_writer;
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  if (name.ends_with(".mtx")) return matrix_market_writer;
  if (name.ends_with(".csv")) return csv_writer;
  if (name.ends_with(".tsv")) return tsv_writer;
  refuse(path, "the name must end in .npy, .mtx, .csv or .tsv; the last three may add .gz");
}

// The lines that a file is to have, a few at a time.
template <Element T>
class LineSource {
 public:
  LineSource(const Matrix& a, Form form, Uplo uplo, bool by_rows)
      : a_(a), form_(form), lower_(uplo == Uplo::Lower), by_rows_(by_rows) {}

  Patch<T> lines(Span which) {
    const Patch<T> patch = buffer_.patch({0, by_rows_ ? a_.cols() : a_.rows()}, which);
    if (form_ == Form::general || form_ == Form::vector) {
      read_stored(patch);
      return patch;
    }
    const Patch<T> early = patch.with_rows({0, which.begin});
    const Patch<T> late = patch.with_rows({which.end, a_.rows()});
    const bool stores_late = lower_ != by_rows_;
    read_stored(stores_late ? late : early);
    read_stored(patch.with_rows(which));
    complete_diagonal_block(patch.with_rows(which), form_, stores_late);
    read_other(stores_late ? early : late);
    return patch;
  }

 private:
  void read_across(const Patch<T>& block) {
    const Patch<T> opposite = opposite_.patch(block.cols, block.rows);
    read_patch(a_, opposite);
    transpose(opposite, block);
  }

  void read_stored(const Patch<T>& block) { by_rows_ ? read_across(block) : read_patch(a_, block); }

  void read_other(const Patch<T>& block) {
    if (form_ == Form::triangular)
      return block.for_each([&](Index i, Index j) { block(i, j) = 0; });
    by_rows_ ? read_patch(a_, block) : read_across(block);
    conjugate_all(block);
  }

  const Matrix& a_;
  Form form_;
  bool lower_;
  bool by_rows_;
  PatchBuffer<T> buffer_;
  PatchBuffer<T> opposite_;
};

void require_savable(const std::filesystem::path& path, Form form, Uplo uplo, const Matrix& a,
                     const Names& names) {
  if (form == Form::triangular || form == Form::hermitian) {
    if (a.cols() != a.rows() || a.triangle().value_or(uplo) != uplo) {
      refuse(path, "the matrix to save must be square, and store that triangle");
    }
  } else if (a.triangle()) {
    refuse(path, "the matrix to save stores only one triangle");
  }
  if (form == Form::vector && a.cols() != 1) refuse(path, "the vector to save must be one column");
  if ((!names.rows.empty() && std::ssize(names.rows) != a.rows()) ||
      (!names.cols.empty() && std::ssize(names.cols) != a.cols())) {
    refuse(path, fmt::format("{} row names and {} column names do not fit a {} x {} matrix",
                             names.rows.size(), names.cols.size(), a.rows(), a.cols()));
  }
}

using FinishedFiles = std::vector<std::unique_ptr<ReplacementFile>>;

void add_matrix(FinishedFiles& files, Form form, const std::filesystem::path& path, Uplo uplo,
                const Matrix& a, const Names& names) {
  const Writer& writer = writer_for(path);
  require_savable(path, form, uplo, a, names);
  const Header header{.rows = a.rows(),
                      .cols = a.cols(),
                      .precision = a.precision(),
                      .is_vector = form == Form::vector,
                      .by_rows = writer.by_rows,
                      .names = names};
  if (is_on_cluster(a)) {
    if (&writer != &npy_writer) refuse(path, "the StarPU back end writes only .npy files");
    return save_together(path, writer.beginning(header), form, uplo, a);
  }
  auto file = std::make_unique<ReplacementFile>(path);
  file->write(writer.beginning(header));
  detail::with_element_type(a.precision(), [&]<class T>() {
    LineSource<T> source(a, form, uplo, writer.by_rows);
    std::string text;
    const Index count = lines_at_once(header.line_length());
    for_each_piece({0, header.line_count()}, count, [&](Span lines) {
      const Patch<T> patch = source.lines(lines);
      for_each_piece(lines, count / 8, [&](Span some) {  // since text is several times as large
        text.clear();
        const Patch<T> part{patch.empty() ? patch.data : patch.column(some.begin), patch.ld,
                            patch.rows, some};
        file->write(writer.spell(header, part, text));
      });
    });
  });
  file->finish();
  files.push_back(std::move(file));
}

void save_as(Form form, const std::filesystem::path& path, Uplo uplo, const Matrix& a,
             const Names& names) {
  FinishedFiles files;
  add_matrix(files, form, path, uplo, a, names);
  ReplacementFile::replace_together(files);
}

}  // namespace

void require_writable_matrix_file(const std::filesystem::path& path) {
  writer_for(path);
  const ReplacementFile trial(path);
}

void save(const std::filesystem::path& path, const Matrix& a, const Names& names) {
  save_as(Form::general, path, {}, a, names);
}

void save_vector(const std::filesystem::path& path, const Matrix& a, const Names& names) {
  save_as(Form::vector, path, {}, a, names);
}

void save_triangular(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                     const Names& names) {
  save_as(Form::triangular, path, uplo, a, names);
}

void save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                    const Names& names) {
  save_as(Form::hermitian, path, uplo, a, names);
}

struct OutputFiles::State {
  FinishedFiles files;
};

OutputFiles::OutputFiles() : state_(std::make_unique<State>()) {}
OutputFiles::~OutputFiles() = default;

void OutputFiles::save(const std::filesystem::path& path, const Matrix& a, const Names& names) {
  add_matrix(state_->files, Form::general, path, {}, a, names);
}

void OutputFiles::save_vector(const std::filesystem::path& path, const Matrix& a,
                              const Names& names) {
  add_matrix(state_->files, Form::vector, path, {}, a, names);
}

void OutputFiles::save_triangular(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                                  const Names& names) {
  add_matrix(state_->files, Form::triangular, path, uplo, a, names);
}

void OutputFiles::save_hermitian(const std::filesystem::path& path, Uplo uplo, const Matrix& a,
                                 const Names& names) {
  add_matrix(state_->files, Form::hermitian, path, uplo, a, names);
}

void OutputFiles::save_text(const std::filesystem::path& path, std::string_view text) {
  auto file = std::make_unique<ReplacementFile>(path);
  file->write(text);
  file->finish();
  state_->files.push_back(std::move(file));
}

void OutputFiles::commit() { ReplacementFile::replace_together(std::exchange(state_->files, {})); }

}  // namespace tilesolve
