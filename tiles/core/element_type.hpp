#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "tiles/core/scalar.hpp"
#include "tilesolve/errors.hpp"

namespace tilesolve::detail {

/// What an operand holds: numbers in one of the public precisions, row numbers, exponents, or
/// the bytes of residues.
enum class ElementType { Single, Double, ComplexSingle, ComplexDouble, Index, Int32, Byte };

constexpr ElementType to_element_type(Precision precision) {
  switch (precision) {
    case Precision::Single:
      return ElementType::Single;
    case Precision::Double:
      return ElementType::Double;
    case Precision::ComplexSingle:
      return ElementType::ComplexSingle;
    case Precision::ComplexDouble:
      return ElementType::ComplexDouble;
  }
  throw InvalidArgument("there is no precision " + std::to_string(static_cast<int>(precision)));
}

constexpr Precision to_precision(ElementType type) {
  switch (type) {
    case ElementType::Single:
      return Precision::Single;
    case ElementType::Double:
      return Precision::Double;
    case ElementType::ComplexSingle:
      return Precision::ComplexSingle;
    case ElementType::ComplexDouble:
      return Precision::ComplexDouble;
    case ElementType::Index:
    case ElementType::Int32:
    case ElementType::Byte:
      break;
  }
  throw std::logic_error("an operand of integers has no precision");
}

constexpr bool is_complex(ElementType type) {
  return type == ElementType::ComplexSingle || type == ElementType::ComplexDouble;
}

constexpr std::size_t element_bytes(ElementType type) {
  switch (type) {
    case ElementType::Index:
      return sizeof(Index);
    case ElementType::Int32:
      return sizeof(std::int32_t);
    case ElementType::Byte:
      return 1;
    default:
      return element_bytes(to_precision(type));
  }
}

}  // namespace tilesolve::detail
