#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/cases.hpp"
#include "tests/support/files.hpp"

namespace tilesolve::testing {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

using Values = std::vector<Value>;
using Texts = std::vector<std::string>;

/// Reads files that a test spells out.
class FileTest : public ::testing::Test {
 protected:
  Values read_path(const std::string& path, const MatrixFile::Options& options = {}) {
    const MatrixFile file(path, options);
    const Matrix a = context_.allocate_triangle(file.size(), file.precision(), Uplo::Lower, 200);
    file.load(Uplo::Lower, a);
    return download(a).values;
  }

  Values read(std::string_view content, const MatrixFile::Options& options = {}) {
    return read_path(folder_.write("input", content), options);
  }

  /// Column by column.
  Values read_general(std::string_view content, std::optional<Index> rows = std::nullopt) {
    const GeneralMatrixFile file(folder_.write("input", content), rows);
    EXPECT_EQ(file.rows(), rows.value_or(file.rows()));
    return values_in(file);
  }

  Values values_in(const GeneralMatrixFile& file) {
    const Matrix a = context_.allocate(file.rows(), file.cols(), file.precision());
    file.load(a);
    return download(a).values;
  }

  void expect_refusal(std::string_view content, const char* cause,
                      const MatrixFile::Options& options = {}) {
    EXPECT_THAT([&] { read(content, options); },
                ThrowsMessage<InvalidArgument>(AllOf(HasSubstr("input: "), HasSubstr(cause))))
        << content.substr(0, 200);
  }

  void expect_rhs_refusal(std::string_view content, const char* cause) {
    EXPECT_THAT([&] { read_general(content, 3); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)))
        << content;
  }

  const Values matrix_{4, 1, -0.5, 1, 3, 2, -0.5, 2, 9};
  const Values real_{4, 1, 1, 3};
  const Values complex_{4, {1, 2}, {1, -2}, 9};
  ScratchFolder folder_;
  Context context_{{Backend::Cpu}};
};

inline std::string market(std::string_view rest) {
  return fmt::format("%%MatrixMarket matrix {}", rest);
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::string npy(std::string_view type, std::string_view order, std::string_view shape,
                const std::vector<T>& values, char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, order, shape);
  std::string data = bytes_of(values);
  for (std::size_t at = 0; type[0] == '>' && at < data.size(); at += sizeof(T)) {
    std::reverse(&data[at], &data[at + sizeof(T)]);
  }
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

/// As complex128.
inline std::string npy(const Dense& a, bool by_rows, char byte_order = '<', char version = 1) {
  std::vector<double> numbers;
  for_each_index(by_rows ? a.cols : a.rows, by_rows ? a.rows : a.cols, Part::Full,
                 [&](Index i, Index j) {
                   const Value value = by_rows ? a(j, i) : a(i, j);
                   numbers.insert(numbers.end(), {value.real(), value.imag()});
                 });
  return npy(fmt::format("{}c16", byte_order), by_rows ? "False" : "True",
             fmt::format("({}, {})", a.rows, a.cols), numbers, version);
}

/// Symmetric, with entries of every size that a double can have.
inline Dense wild_symmetric(Random& random, Index n) {
  Dense a = random_matrix(random, n, n, Precision::Double);
  for_each_index(n, n, Part::Lower, [&](Index i, Index j) {
    const Index exponent = between(random, 0, 3) == 0 ? between(random, -1074, 1023) : 0;
    a(j, i) = a(i, j) = std::ldexp(a(i, j).real(), static_cast<int>(exponent));
  });
  return a;
}

inline bool coin(Random& random) { return between(random, 0, 1) == 1; }

}  // namespace tilesolve::testing
