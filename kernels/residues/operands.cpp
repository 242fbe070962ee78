#include "kernels/residues/operands.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "tilesolve/errors.hpp"

namespace tilesolve::detail::residues {
namespace {

void require(bool holds, const char* need) {
  if (!holds) throw InvalidArgument(std::string("a product by residues needs ") + need);
}

void require_within(Index value, Index least, Index most, const char* name) {
  if (value >= least && value <= most) return;
  throw InvalidArgument(std::string("a product by residues needs ") + name + " from " +
                        std::to_string(least) + " to " + std::to_string(most) + ", not " +
                        std::to_string(value));
}

void validate_records(const Format& format, const Records& records) {
  require_within(records.rows, 0, most_rows, "a number of rows");
  require(records.fill == Fill::Full || records.rows == format.depth, "a triangle to be square");
  require(records.stride >= format.record_bytes(), "records that do not overlap");
  require(records.stride % 16 == 0 && reinterpret_cast<std::uintptr_t>(records.data) % 16 == 0,
          "records that are aligned to 16 bytes");
}

}  // namespace

void validate(const Format& format) {
  require_within(format.moduli, least_moduli, most_moduli(format.precision), "a number of moduli");
  require_within(format.depth, 0, most_depth, "a depth");
}

void validate(const Format& format, const Factor& factor, const Records& records) {
  validate(format);
  require(factor.rows >= 0 && factor.ld >= (factor.op == Op::NoTrans ? factor.rows : format.depth),
          "a factor whose columns do not overlap");
  validate_records(format, records);
  require(records.rows == factor.rows, "one record for each row");
}

void validate(const Product& product) {
  validate(product.format);
  validate_records(product.format, product.a);
  validate_records(product.format, product.b);
  require(
      std::ranges::count(std::array{product.a.fill, product.b.fill, product.fill}, Fill::Full) >= 2,
      "at most one of its matrices to be a triangle");
  require(product.ldc >= product.a.rows, "a result whose columns do not overlap");
}

}  // namespace tilesolve::detail::residues
