#include "tiles/io/hermitian_file.hpp"

#include <fmt/format.h>

#include "tiles/io/own_tiles.hpp"
#include "tiles/io/symmetry_check.hpp"
#include "tiles/io/transfer.hpp"
#include "tilesolve/context.hpp"

namespace tilesolve::io {
namespace {

// One pass over a file. It works on the lines as they lie, since a Hermitian matrix's rows are the
// conjugates of its columns. So "lower" is the triangle after the diagonal in each line.
template <Element T>
class HermitianPass {
 public:
  HermitianPass(HermitianFile& file, double jitter)
      : file_(file),
        reader_(*file.reader),
        n_(reader_.header().rows),
        jitter_(jitter),
        check_(reader_) {
    reader_.prepare();
    const Header& header = reader_.header();
    if (header.stored && header.mirror == Mirror::conjugate) {
      source_ = *header.stored;
      return;
    }
    source_ = (file.trust == Uplo::Upper) == header.by_rows ? Uplo::Lower : Uplo::Upper;
    const bool known = file.finding && file.finding->precision == precision_of<T>;
    compares_ = !file.trust && !known;
    either_serves_ = !file.trust && known && file.finding->triangles_are_equal;
  }

  // Reads the file once, from start to end. The first entry of each pair goes to the target, and
  // is fetched back when the second comes by.
  void load(Uplo uplo, const Matrix& a) {
    if (either_serves_) source_ = uplo;
    const bool reads_lower = compares_ || source_ == Uplo::Lower;
    const bool reads_upper = compares_ || source_ == Uplo::Upper;
    // The CPU gains from pieces that stay in its cache, and a GPU from few waits.
    const bool on_cpu = a.context().backend() == Backend::Cpu;
    const Index piece = on_cpu ? 1024 : n_;
    for_each_piece({0, n_}, lines_at_once(n_) / (on_cpu ? 4 : 1), [&](Span lines) {
      const Patch<T> patch =
          lines_.patch({reads_upper ? 0 : lines.begin, reads_lower ? n_ : lines.end}, lines);
      read(patch);
      for_each_piece({patch.rows.begin, lines.begin}, piece, [&](Span rows) {
        const Patch<T> early = patch.with_rows(rows);
        if (compares_) return compare_with_target(early, uplo, a);
        reader_.require_finite(early);
        write_patch(in_triangle(uplo, early), a);
      });
      write_diagonal_block(made_hermitian(patch.with_rows(lines)), uplo, a);
      for_each_piece({lines.end, patch.rows.end}, piece, [&](Span rows) {
        reader_.require_finite(patch.with_rows(rows));
        write_patch(in_triangle(uplo, patch.with_rows(rows)), a);
      });
    });
    check_.require_symmetry();
    if (compares_) file_.finding = {precision_of<T>, check_.found_only_equals()};
  }

  void load_columns(Index first, const Matrix& columns) {
    for_each_piece({first, first + columns.cols()}, 2 * lines_at_once(n_), [&](Span lines) {
      const Patch<T> patch = lines_.patch({0, n_}, lines);
      write_patch(filled(patch), columns, first);
    });
    check_.require_symmetry();
  }

  // For a rank of a cluster, which reads only its own tiles and, to compare, their mirror images.
  // The target is a triangle of the matrix, or its columns from `first` on.
  void load_own_tiles(std::optional<Uplo> uplo, const Matrix& a, Index first) {
    for (const Patch<T>& tile : own_tiles<T>(a, uplo)) {
      const Patch<T> values =
          filled(lines_.patch(tile.rows, {first + tile.cols.begin, first + tile.cols.end}));
      const bool is_cut = uplo && tile.rows.begin == tile.cols.begin;
      is_cut ? write_diagonal_block(values, *uplo, a) : write_patch(values, a, first);
    }
    check_.require_symmetry();
  }

 private:
  // Any rectangle.
  Patch<T> filled(const Patch<T>& block) {
    const Span diagonal = block.rows.within(block.cols);
    fill_beside_diagonal(block.with_rows(block.rows.within({0, block.cols.begin})), Uplo::Upper);
    if (diagonal.size() > 0) {
      const Patch<T> band = block.with_rows(diagonal);
      fill_beside_diagonal(band.with_cols({block.cols.begin, diagonal.begin}), Uplo::Lower);
      read(band.with_cols(diagonal));
      made_hermitian(band.with_cols(diagonal));
      fill_beside_diagonal(band.with_cols({diagonal.end, block.cols.end}), Uplo::Upper);
    }
    fill_beside_diagonal(block.with_rows(block.rows.within({block.cols.end, n_})), Uplo::Lower);
    return block;
  }

  void read(const Patch<T>& patch) {
    reader_.read(patch);
    if (reader_.header().by_rows) conjugate_all(patch);
  }

  Patch<T> adjoint_of(const Patch<T>& patch) {
    const Patch<T> adjoint = turned_.patch(patch.cols, patch.rows);
    adjoin(patch, adjoint);
    return adjoint;
  }

  // A block beside the diagonal, or its adjoint if that is the one in the triangle.
  Patch<T> in_triangle(Uplo uplo, const Patch<T>& block) {
    const bool is_lower = block.rows.begin >= block.cols.end;
    return is_lower == (uplo == Uplo::Lower) ? block : adjoint_of(block);
  }

  void compare_with_target(const Patch<T>& early, Uplo uplo, const Matrix& a) {
    const Patch<T> second = in_triangle(uplo, early);
    const Patch<T> first = spare_.patch(second.rows, second.cols);
    read_patch(a, first);
    if (!differ(second, first)) return;
    reader_.require_finite(early);
    if (source_ == Uplo::Upper) write_patch(second, a);
  }

  bool differ(const Patch<T>& one, const Patch<T>& other) {
    bool any = false;
    for (Index j = one.cols.begin; j < one.cols.end && !one.empty(); ++j) {
      if (std::memcmp(one.column(j), other.column(j), one.rows.size() * sizeof(T)) == 0) continue;
      any = true;
      check_.compare(one.rows, j, one.column(j), other.column(j));
    }
    return any;
  }

  void fill_beside_diagonal(const Patch<T>& block, Uplo side) {
    const bool is_source = either_serves_ || side == source_;
    if (is_source || compares_) {
      read(block);
      reader_.require_finite(block);
    }
    if (is_source && !compares_) return;
    const Patch<T> opposite = spare_.patch(block.cols, block.rows);
    read(opposite);
    reader_.require_finite(opposite);
    if (compares_) differ(block, adjoint_of(opposite));
    if (!is_source) adjoin(opposite, block);
  }

  Patch<T> made_hermitian(const Patch<T>& block) {
    for (Index j = block.cols.begin; j < block.cols.end; ++j) {
      block(j, j) = diagonal_entry(j);
      const Span used = block.rows.within(source_ == Uplo::Lower ? Span{j + 1, n_} : Span{0, j});
      for (Index i = used.begin; i < used.end; ++i) {
        if (!is_finite(block(i, j))) reader_.refuse_entry(i, j, precision_of<T>);
        if (compares_) {
          if (!is_finite(block(j, i))) reader_.refuse_entry(j, i, precision_of<T>);
          check_.compare(i, j, block(i, j), detail::conjugate(block(j, i)));
        }
        block(j, i) = detail::conjugate(block(i, j));
      }
    }
    return block;
  }

  // In double precision, so that the jitter is added before any rounding.
  T diagonal_entry(Index i) {
    const Value value = reader_.entry(i, i);
    const T result = converted<T>(value.real() + jitter_);
    if (!is_finite(value) || !is_finite(converted<T>(value.real())))
      reader_.refuse_entry(i, i, precision_of<T>);
    if (!is_finite(result))
      refuse(reader_.path(),
             fmt::format("with a jitter of {}, diagonal entry {} overflows in this precision",
                         jitter_, i + 1));
    check_.compare(i, i, value, std::conj(value));
    return result;
  }

  // A target that stores both triangles keeps the other.
  static void write_diagonal_block(const Patch<T>& block, Uplo uplo, const Matrix& a) {
    if (a.triangle()) return write_patch(block, a);
    for (Index j = block.cols.begin; j < block.cols.end; ++j) {
      const Span rows =
          uplo == Uplo::Lower ? Span{j, block.rows.end} : Span{block.rows.begin, j + 1};
      write_patch(Patch<T>{&block(rows.begin, j), block.ld, rows, {j, j + 1}}, a);
    }
  }

  HermitianFile& file_;
  Reader& reader_;
  Index n_;
  double jitter_;
  Uplo source_ = Uplo::Lower;  // the triangle whose values are used
  bool compares_ = false;
  bool either_serves_ = false;
  SymmetryCheck check_;
  PatchBuffer<T> lines_;
  PatchBuffer<T> turned_;
  PatchBuffer<T> spare_;
};

}  // namespace

void HermitianFile::load(Uplo uplo, const Matrix& a, double jitter) {
  const Index n = reader->header().rows;
  if (a.rows() != n || a.cols() != n || a.triangle().value_or(uplo) != uplo) {
    refuse(reader->path(), fmt::format("the target must be {0} x {0}, and store that triangle", n));
  }
  a.context().together([&] {
    detail::with_element_type(a.precision(), [&]<class T>() {
      HermitianPass<T> pass(*this, jitter);
      is_on_cluster(a) ? pass.load_own_tiles(uplo, a, 0) : pass.load(uplo, a);
    });
  });
}

void HermitianFile::load_columns(Index first, const Matrix& columns, double jitter) {
  const Index n = reader->header().rows;
  if (columns.rows() != n || columns.triangle() || first < 0 || first > n - columns.cols()) {
    refuse(reader->path(),
           fmt::format("the target must be whole columns of a matrix of size {}", n));
  }
  columns.context().together([&] {
    detail::with_element_type(columns.precision(), [&]<class T>() {
      HermitianPass<T> pass(*this, jitter);
      is_on_cluster(columns) ? pass.load_own_tiles({}, columns, first)
                             : pass.load_columns(first, columns);
    });
  });
}

}  // namespace tilesolve::io
