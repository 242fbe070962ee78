#include "tiles/core/block.hpp"

#include <stdexcept>

namespace tilesolve::detail {
namespace {

Op op_of(const Block& block) {
  const bool conjugated = block.conjugated && is_complex(block.matrix->type);
  if (block.transposed) return conjugated ? Op::ConjTrans : Op::Trans;
  if (conjugated) throw std::logic_error("no kernel conjugates an operand without transposing it");
  return Op::NoTrans;
}

}  // namespace

View view_of(const Block& block, int device, const Locator& locate) {
  const TiledMatrix& matrix = *block.matrix;
  const Address corner = block.empty()
                             ? Address{nullptr, leading_dimension(matrix.rows), device}
                             : locate(matrix, block.stored_rows.begin, block.stored_cols.begin);
  return matrix.view(block.stored_rows, block.stored_cols, corner).with(op_of(block));
}

}  // namespace tilesolve::detail
