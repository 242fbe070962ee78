#include "tiles/io/symmetry_check.hpp"

#include <fmt/format.h>

namespace tilesolve::io {
namespace {

bool is_zero_beside_diagonal(Reader& reader, bool below) {
  const Index n = reader.header().rows;
  PatchBuffer<Value> buffer;
  for (Index j = 0; j < n; ++j) {
    const Patch<Value> run = buffer.patch(below ? Span{j + 1, n} : Span{0, j}, {j, j + 1});
    reader.read(run);
    if (std::count(run.data, run.data + run.rows.size(), 0.0) != run.rows.size()) return false;
  }
  return true;
}

}  // namespace

bool has_entries_only_outside(Reader& reader, Uplo triangle) {
  if (reader.header().stored) return false;  // then one triangle stands for both
  reader.prepare();
  const bool below = (triangle == Uplo::Lower) != reader.header().by_rows;
  return is_zero_beside_diagonal(reader, below) && !is_zero_beside_diagonal(reader, !below);
}

void SymmetryCheck::read_scales() {
  for (Index i = 0; i < reader_.header().rows; ++i) {
    scales_.push_back(std::sqrt(std::abs(reader_.entry(i, i))));
  }
}

std::string SymmetryCheck::advice() const {
  for (const bool below : {true, false}) {
    if (!is_zero_beside_diagonal(reader_, below)) continue;
    const bool lower = below != reader_.header().by_rows;
    return fmt::format("the {} triangle is all zero, so to use the other, give --uplo {}",
                       lower ? "lower" : "upper", lower ? "upper" : "lower");
  }
  return "to use one triangle alone, name it with --uplo";
}

void SymmetryCheck::require_symmetry() const {
  constexpr const char* general_advice = "to take the matrix as it is, give --general";
  if (worst_.i < 0) return;
  if (worst_.i == worst_.j) {
    const Value value = reader_.entry(worst_.i, worst_.i);
    refuse(reader_.path(),
           fmt::format("the matrix is not Hermitian: diagonal entry {} is {}{:+}i, not real; {}",
                       worst_.i + 1, value.real(), value.imag(), general_advice));
  }
  Index i = std::max(worst_.i, worst_.j);
  Index j = std::min(worst_.i, worst_.j);
  if (reader_.header().by_rows) std::swap(i, j);
  refuse(reader_.path(),
         fmt::format("the matrix is not {}: entry {}, but {}; {}; {}",
                     is_complex(reader_.header().precision) ? "Hermitian" : "symmetric",
                     reader_.describe(i, j), reader_.describe(j, i), advice(), general_advice));
}

}  // namespace tilesolve::io
