#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "kernels/residues/operands.hpp"

namespace tilesolve::detail::residues::tests {

using Bytes = std::vector<std::byte>;

/// Holds any entry exactly, and products of any two without overflow.
using Number = std::complex<long double>;

/// op(X), with X in an array that has gaps between its columns and is aligned only to its parts.
class Array {
 public:
  /// Filled with NaN.
  Array(Precision precision, Index rows, Index cols, Op op = Op::NoTrans);

  /// Each part is uniform within +-1.
  static Array random(Precision precision, Index rows, Index cols, Op op, unsigned seed);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Number at(Index row, Index col) const;
  void set(Index row, Index col, Number value);

  /// Sets each entry to `function(row, col)`.
  template <class Function>
  void assign(Function function) {
    for (Index col = 0; col < cols_; ++col) {
      for (Index row = 0; row < rows_; ++row) set(row, col, function(row, col));
    }
  }

  [[nodiscard]] Bytes& bytes() { return bytes_; }
  [[nodiscard]] const Bytes& bytes() const { return bytes_; }
  /// In a copy of bytes().
  [[nodiscard]] Factor factor_in(const std::byte* copy) const;

  /// Compares the gaps too. Any NaN equals any other.
  [[nodiscard]] testing::AssertionResult has_bits_of(const Array& other) const;

 private:
  [[nodiscard]] Index part_bytes() const { return is_single(precision_) ? 4 : 8; }
  [[nodiscard]] Index first_part(Index row, Index col) const;
  [[nodiscard]] double part(Index index) const;
  void set_part(Index index, long double value);

  Precision precision_;
  Index rows_;
  Index cols_;
  Op op_;
  Index ld_;
  Bytes bytes_;
};

/// A factor's records, with gaps between them.
struct Converted {
  Format format;
  Index rows;
  Fill fill = Fill::Full;
  Index stride = format.record_bytes() + 16;
  Bytes bytes = Bytes(rows * stride, std::byte{0x55});

  [[nodiscard]] Records records_in(std::byte* copy) const { return {copy, stride, rows}; }
  [[nodiscard]] Shift shift(Index row) const;
};

struct Options {
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  Fill fill = Fill::Full;
  bool conjugates_a = false;
  bool conjugates_b = false;
  /// So many records at the start of each factor are left out.
  Index skipped = 0;
};

/// Runs the kernels on the host, or on copies in a GPU.
class Machine {
 public:
  virtual ~Machine() = default;

  Converted convert(const Format& format, const Array& x, const std::vector<int>& exponents = {},
                    int sign = 1, Fill fill = Fill::Full);
  void multiply(const Converted& a, const Converted& b, Array& c, const Options& options = {});

 protected:
  /// Valid until finish().
  virtual std::byte* copy_in(const void* data, std::size_t bytes) = 0;
  /// Copies a result out.
  virtual void finish(void* result, const std::byte* copy, std::size_t bytes) = 0;

  virtual void run(const Format& format, const Factor& x, const Records& records,
                   const InnerScaling& scaling) = 0;
  virtual void run(const Product& product) = 0;
};

enum class Where { Host, Portable, Fused };

std::unique_ptr<Machine> make_host();

/// Whether TILESOLVE_REQUIRE_GPU is 1.
bool is_gpu_required();

/// Null if there is no such GPU. If one is required, having none at all fails the test.
std::unique_ptr<Machine> make_gpu(Where where);

/// Runs a test in each precision and place that it is instantiated for.
class OnMachine : public testing::TestWithParam<std::tuple<Where, Precision>> {
 public:
  static std::string name_of(const testing::TestParamInfo<ParamType>& info);

 protected:
  void SetUp() override;

  [[nodiscard]] static Precision precision() { return std::get<1>(GetParam()); }
  [[nodiscard]] static Format format_of(Index depth) {
    return {.precision = precision(), .depth = depth};
  }
  [[nodiscard]] static Array random(Index rows, Index cols, unsigned seed, Op op = Op::NoTrans) {
    return Array::random(precision(), rows, cols, op, seed);
  }

  std::unique_ptr<Machine> machine;
};

inline auto every_precision() {
  return testing::Values(Precision::Single, Precision::Double, Precision::ComplexSingle,
                         Precision::ComplexDouble);
}

}  // namespace tilesolve::detail::residues::tests
