#include "tiles/algorithms/algorithms.hpp"
#include "tiles/routines/operands.hpp"
#include "tiles/routines/scratch.hpp"
#include "tiles/runtime/internals.hpp"
#include "tilesolve/errors.hpp"
#include "tilesolve/routines.hpp"

namespace tilesolve {
namespace {

using namespace detail;

void copy_part(Part part, const Matrix& a, const Matrix& b) {
  require_part(part, a);
  require_part(part, b);
  require_same_shape(a, b);
  const auto m = conformed({a, b});
  convert(part, m[0], m[1]);
}

void set_part(Part part, Scalar off_diagonal, Scalar diagonal, const Matrix& a) {
  require_part(part, a);
  require_scalars(a, {off_diagonal, diagonal});
  generate({.kind = Pattern::Kind::constant,
            .off_diagonal = {off_diagonal.real(), off_diagonal.imag()},
            .diagonal = {diagonal.real(), diagonal.imag()}},
           part, a);
}

}  // namespace

void lacpy(const Matrix& a, const Matrix& b) { copy_part(Part::Full, a, b); }
void lacpy(Uplo uplo, const Matrix& a, const Matrix& b) { copy_part(part_of(uplo), a, b); }

void laset(Scalar off_diagonal, Scalar diagonal, const Matrix& a) {
  set_part(Part::Full, off_diagonal, diagonal, a);
}

void laset(Uplo uplo, Scalar off_diagonal, Scalar diagonal, const Matrix& a) {
  set_part(part_of(uplo), off_diagonal, diagonal, a);
}

void mirror(Uplo uplo, const Matrix& a, Op op) {
  require_general(a);
  require_triangle(uplo, a);
  if (op == Op::NoTrans) throw InvalidArgument("mirror takes Trans or ConjTrans");
  const Symmetry symmetry = op == Op::Trans ? Symmetry::Symmetric : Symmetry::Hermitian;
  run_flow(a, [&](Flow& flow) { algorithms::mirror(flow, symmetry, part_of(uplo), block_of(a)); });
}

}  // namespace tilesolve
