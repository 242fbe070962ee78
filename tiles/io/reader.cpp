#include "tiles/io/reader.hpp"

#include <fmt/format.h>

namespace tilesolve::io {

void Reader::name_samples(SampleIds samples) {
  if (samples.size() != header_.rows || samples.size() != header_.cols) {
    refuse(path_, fmt::format("the matrix is {} x {}, but {} lists {} individuals", header_.rows,
                              header_.cols, samples.path().string(), samples.size()));
  }
  header_.names = {samples.names(), samples.names()};
  header_.samples = std::make_shared<SampleIds>(std::move(samples));
}

void Reader::read(const AnyPatch& patch) {
  std::visit(
      [&](const auto& typed) {
        if (typed.empty()) return;
        read_stored(patch);
        if (header_.stored) add_mirror_image(typed);
      },
      patch);
}

Span Reader::stored_part(Index line) const {
  return {header_.stored == Uplo::Lower ? line : 0,
          header_.stored == Uplo::Upper ? line + 1 : header_.line_length()};
}

template <Element T>
void Reader::add_mirror_image(const Patch<T>& patch) {
  const bool lacks_upper = header_.stored == Uplo::Lower;
  const Index n = header_.rows;
  const auto beyond = [&](Span other, bool later) {
    return later ? Span{other.begin + 1, n} : Span{0, other.end - 1};
  };
  const Span rows = patch.rows.within(beyond(patch.cols, !lacks_upper));
  const Span cols = patch.cols.within(beyond(patch.rows, lacks_upper));
  PatchBuffer<T> buffer;
  const Patch<T> image = buffer.patch(cols, rows);
  if (image.empty()) return;
  read_stored(image);
  image.for_each([&](Index j, Index i) {
    if (lacks_upper ? i < j : i > j) patch(i, j) = mirrored(header_.mirror, image(j, i));
  });
}

Value Reader::entry(Index i, Index j) {
  Value value;
  read(Patch<Value>{&value, 1, {i, i + 1}, {j, j + 1}});
  return value;
}

std::string Reader::describe(Index i, Index j) {
  const Value value = entry(i, j);
  if (header_.by_rows) std::swap(i, j);
  return fmt::format("({}, {}) is {}{}", i + 1, j + 1, value.real(),
                     value.imag() == 0 ? "" : fmt::format("{:+}i", value.imag()));
}

void Reader::refuse_entry(Index i, Index j, Precision precision) {
  const Value value = entry(i, j);
  const char* cause = "overflows in this precision";
  if (value.imag() != 0 && !is_complex(precision)) cause = "needs a complex precision";
  if (!is_finite(value)) cause = "is not finite";
  refuse(path_, fmt::format("entry {}, which {}", describe(i, j), cause));
}

}  // namespace tilesolve::io
