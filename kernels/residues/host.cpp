#include "kernels/residues/host.hpp"

#include <cstring>

#include "kernels/residues/reconstruction.hpp"
#include "kernels/residues/reduction.hpp"
#include "kernels/residues/scaling.hpp"

namespace tilesolve::detail::residues::host {
namespace {

template <class K>
void convert_row(const Format& format, const Factor& factor, Index row, const InnerScaling& scaling,
                 std::byte* record) {
  SumOfSquares squares;
  for (Index inner = 0; inner < format.depth; ++inner) {
    for (const auto part : entry_of<K>(factor, row, inner)) squares.add(part, scaling.at(inner));
  }
  const Shift shift = squares.shift(squared_norm_limit(format));
  std::memset(record, 0, format.record_bytes());
  const Shift header = factor.header_for(shift);
  std::memcpy(record, &header, sizeof(header));
  if (shift == not_finite) return;

  const EntryReductions& reductions = moduli_of(format).entries;
  for (Index inner = 0; inner < format.depth; ++inner) {
    const auto scaled = scale_entry<K>(entry_of<K>(factor, row, inner), shift + scaling.at(inner),
                                       dither_of(factor.first_row + row, inner));
    for (int plane = 0; plane < format.planes(); ++plane) {
      record[format.plane_offset(plane) + inner] =
          static_cast<std::byte>(reduce_entry<K>(scaled, reductions[plane]));
    }
  }
}

const std::int8_t* plane_of(const Format& format, const Records& records, Index row, int plane) {
  return reinterpret_cast<const std::int8_t*>(
      records.record(row) + format.plane_offset(records.stored_plane(format, plane)));
}

template <class K>
EntryResidues<K> multiply_rows(const Product& product, const SumReductions& reductions, Index row,
                               Index col) {
  const Format& format = product.format;
  EntryResidues<K> residues{};
  for (int plane = 0; plane < format.planes(); ++plane) {
    const std::int8_t* a = plane_of(format, product.a, row, plane);
    const std::int8_t* b = plane_of(format, product.b, col, plane);
    std::int32_t sum = 0;
    for (Index inner = 0; inner < format.depth; ++inner) sum += a[inner] * b[inner];
    residues[plane / 4] |= reduce_sum(sum, reductions[plane]) << (plane % 4 * 8);
  }
  return residues;
}

}  // namespace

void convert(const Format& format, const Factor& factor, const Records& records,
             const InnerScaling& scaling) {
  validate(format, factor, records);
  with_kind(format, [&]<class K>() {
    for (Index row = 0; row < factor.rows; ++row) {
      convert_row<K>(format, factor, row, scaling, records.record(row));
    }
  });
}

void multiply(const Product& product) {
  validate(product);
  const SumReductions& reductions = moduli_of(product.format).sums;
  with_kind(product.format, [&]<class K>() {
    const Update<K> update(product);
    for (Index col = 0; col < product.b.rows; ++col) {
      for (Index row = 0; row < product.a.rows; ++row) {
        if (!touches(product.fill, row, col)) continue;
        update.apply(row, col, multiply_rows<K>(product, reductions, row, col),
                     shift_of(product.a, row) + shift_of(product.b, col));
      }
    }
  });
}

}  // namespace tilesolve::detail::residues::host
