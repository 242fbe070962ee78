#include "bindings/c/call.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>

namespace tilesolve::c_api {
namespace {

// Of a fixed size, so that running out of memory can be reported.
thread_local std::array<char, 512> last_error{};
thread_local Index last_info = 0;

}  // namespace

int conclude(int status, const char* message, Index info) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  last_info = info;
  return status;
}

void refuse_null(const char* name) { throw InvalidArgument(fmt::format("{} is null", name)); }

int position_in_enum(int constant, int first, int last, const char* kind) {
  if (constant < first || constant > last) {
    throw InvalidArgument(fmt::format("{0} is {1}, and must be of enum tilesolve_{0}: {2} to {3}",
                                      kind, constant, first, last));
  }
  return constant - first;
}

Precision precision_from(int constant) {
  constexpr std::array precisions{Precision::Single, Precision::Double, Precision::ComplexSingle,
                                  Precision::ComplexDouble};
  return precisions[position_in_enum(constant, TILESOLVE_SINGLE, TILESOLVE_COMPLEX_DOUBLE,
                                     "precision")];
}

bool is_row_major(int layout) {
  return position_in_enum(layout, TILESOLVE_ROW_MAJOR, TILESOLVE_COLUMN_MAJOR, "layout") == 0;
}

Uplo uplo_from(int constant) {
  const bool upper = position_in_enum(constant, TILESOLVE_UPPER, TILESOLVE_LOWER, "uplo") == 0;
  return upper ? Uplo::Upper : Uplo::Lower;
}

Matrix Call::wrap(const char* name, const void* data, Index rows, Index cols, Index ld) const {
  const Precision type = precision_from(precision);
  const bool by_rows = is_row_major(layout);
  void* array = const_cast<void*>(data);
  try {
    const Index nb = context->tile_size;
    return by_rows ? context->context.wrap_row_major(array, type, rows, cols, ld, nb)
                   : context->context.wrap(array, type, rows, cols, ld, nb);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace tilesolve::c_api

const char* tilesolve_last_error() { return tilesolve::c_api::last_error.data(); }
int64_t tilesolve_last_info() { return tilesolve::c_api::last_info; }
