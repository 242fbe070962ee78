#include "tests/support/files.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/support/cases.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class Files : public ::testing::Test {
 protected:
  Dense read_path(const std::string& path, const MatrixFile::Options& options = {}) {
    const MatrixFile file(path, options);
    const Matrix a = context_.allocate_triangle(file.size(), file.precision(), Uplo::Lower, 200);
    file.load(Uplo::Lower, a);
    return download(a);
  }

  std::vector<Value> read(std::string_view content, const MatrixFile::Options& options = {}) {
    return read_path(folder_.write("input", content), options).values;
  }

  void expect_refusal(std::string_view content, const char* cause) {
    EXPECT_THAT([&] { read(content); },
                ThrowsMessage<InvalidArgument>(AllOf(HasSubstr("input: "), HasSubstr(cause))));
  }

  static std::string market(std::string_view rest) {
    return fmt::format("%%MatrixMarket matrix {}", rest);
  }

  template <class T>
  static std::string npy(std::string_view type, std::string_view order, std::string_view shape,
                         std::vector<T> values, char version = 1) {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, order, shape);
    std::string data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    for (std::size_t at = 0; type[0] == '>' && at < data.size(); at += sizeof(T)) {
      std::reverse(&data[at], &data[at + sizeof(T)]);
    }
    return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + header + data;
  }

  const std::vector<Value> real_{4, 1, 1, 3};
  const std::vector<Value> complex_{4, {1, 2}, {1, -2}, 9};
  ScratchFolder folder_;
  Context context_{{Backend::Cpu}};
};

TEST_F(Files, MatrixMarketFormsGiveTheSameMatrix) {
  for (const char* rest : {
           "array real general\n2 2\n4\n1\n1\n3\n",
           "array integer symmetric\n% comment\n\n2 2\n4\n1\n3",
           "array unsigned-integer symmetric\n2 2\n4\n1\n3\n",
           "ARRAY Real Symmetric\r\n 2\t2 \r\n+4.\r\n0.1D+01\r\n.3e1\r\n\r\n",
           "coordinate real general\n2 2 4\n2 2 3\n1 2 1\n2 1 1\n1 1 4\n",
           "coordinate real symmetric\n2 2 4\n1 1 1\n2 1 1\n2 2 3\n1 1 3\n",
           "coordinate real symmetric\n2 2 4\n1 1 4\n1 2 1\n2 2 3\n2 2 1e-400\n",
       }) {
    EXPECT_EQ(read(market(rest)), real_) << rest;
    EXPECT_EQ(read("\xEF\xBB\xBF" + market(rest)), real_) << rest;
  }
  for (const char* rest : {
           "array complex general\n2 2\n4 0\n1 2\n1 -2\n9 0\n",
           "array complex hermitian\n2 2\n4 0\n1 2\n9 0\n",
           "coordinate complex hermitian\n2 2 3\n1 1 4 0\n2 1 1 2\n2 2 9 0\n",
           "coordinate complex hermitian\n2 2 3\n1 1 4 0\n1 2 1 -2\n2 2 9 0\n",
       }) {
    EXPECT_EQ(read(market(rest)), complex_) << rest;
  }
  EXPECT_EQ(read(market("coordinate pattern general\n2 2 2\n1 1\n2 2\n")),
            (std::vector<Value>{1, 0, 0, 1}));
}

TEST_F(Files, BrokenMatrixMarketIsRefusedWithThePlace) {
  expect_refusal("", "empty");
  expect_refusal(market("array real general\r1 1\r4\r"), "carriage return");
  expect_refusal("4,1\n1,3\n", "line 1: expected a .npy file or a %%MatrixMarket banner");
  expect_refusal(market("array real lower\n2 2\n"), "\"lower\"");
  expect_refusal(market("array real general\n2 3\n"), "2 x 3, not square");
  expect_refusal(market("array real general\n-2 -2\n"), "line 2: a size is negative");
  expect_refusal(market("array real general\n2 2\n4\n1\n1\n"), "after 3 of its 4 entries");
  expect_refusal(market("array real symmetric\n2 2\n4\n1\n1\n3\n"), "line 6: there is more");
  expect_refusal(market("array real symmetric\n2 2\n4\n1,5\n3\n"),
                 "line 4: \"1,5\" is not a number");
  expect_refusal(market("array real symmetric\n2 2\n4\nnan\n3\n"), "entry (2, 1) is nan");
  expect_refusal(market("array real symmetric\n2 2\n4\n1\n1e999\n"), "entry (2, 2) is inf");
  expect_refusal(market("coordinate real general\n2 2 1\n0 1 4\n"), "line 3: entry (0, 1)");
  expect_refusal(market("coordinate real general\n2 2 1\n1 1\n"), "should be 3 numbers");
  expect_refusal(market("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n"),
                 "both (2, 1) and (1, 2)");
  expect_refusal(market("array complex symmetric\n2 2\n4 0\n1 2\n9 0\n"), "not Hermitian");
  expect_refusal(market("array complex hermitian\n2 2\n4 1\n1 2\n9 0\n"),
                 "entry 1 is 4+1i, not real");
  expect_refusal(market("array real general\n1 1\n") + std::string(2 << 20, '1'), "limit");
}

TEST_F(Files, AsymmetryBeyondRoundingNeedsATriangleToTrust) {
  EXPECT_EQ(read(market("array real general\n2 2\n4\n1\n1.0000001\n3\n")), real_);
  const std::string upper_only = market("array real general\n2 2\n4\n0\n1\n3\n");
  expect_refusal(upper_only, "entry (2, 1) is 0, but (1, 2) is 1");
  EXPECT_EQ(read(upper_only, {.trust = Uplo::Upper}), real_);
  EXPECT_EQ(read(market("array real general\n2 2\n3\n1\nnan\n2\n"), {Uplo::Lower, 1}), real_);
}

TEST_F(Files, NpyFormsGiveTheSameMatrix) {
  EXPECT_EQ(read(npy<double>("<f8", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<double>(">f8", "True", "(2, 2)", {4, 1, 1, 3}, 2)), real_);
  EXPECT_EQ(read(npy<float>("<f4", "False", "(2L, 2L)", {4, 1, 1, 3}, 3)), real_);
  EXPECT_EQ(read(npy<std::int32_t>(">i4", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<std::uint8_t>("|u1", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<double>("<c16", "True", "(2, 2)", {4, 0, 1, 2, 1, -2, 9, 0})), complex_);
  EXPECT_EQ(read(npy<float>(">c8", "False", "(2, 2)", {4, 0, 1, -2, 1, 2, 9, 0})), complex_);
}

TEST_F(Files, BrokenNpyIsRefused) {
  expect_refusal(npy<double>("<f8", "False", "(2, 2)", {4, 1, 1}), "cut short");
  expect_refusal(npy<double>("<f8", "False", "(999999999999, 999999999999)", {4}), "cut short");
  expect_refusal(npy<double>("<f8", "False", "(4,)", {4, 1, 1, 3}), "4 x 1, not square");
  expect_refusal(npy<double>("<f8", "False", "(1, 2, 2)", {4, 1, 1, 3}), "shape");
  expect_refusal(npy<double>("|O", "False", "(2, 2)", {4, 1, 1, 3}), "type \"|O\"");
  expect_refusal(npy<double>("<f8", "False", "(1, 1)", {4}, 9), "version 9");
  expect_refusal("\x93NUM", "header is cut short");
}

TEST_F(Files, ValuesMustFitThePrecision) {
  const Matrix single = context_.allocate_triangle(1, Precision::Single);
  const MatrixFile huge(folder_.write("huge", market("array real general\n1 1\n1e300\n")));
  EXPECT_THAT([&] { huge.load(Uplo::Lower, single); },
              ThrowsMessage<InvalidArgument>(HasSubstr("overflows")));
  const MatrixFile complex(
      folder_.write("z", market("array complex hermitian\n2 2\n4 0\n1 2\n9 0")));
  EXPECT_THAT([&] { complex.load(Uplo::Lower, context_.allocate_triangle(2, Precision::Double)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("complex precision")));
}

TEST_F(Files, SavedMatricesComeBackToTheLastBit) {
  GuardedContext machine = make_context({.grid = {2, 2}});
  for_each_case({}, machine, [&](const Case& c) {
    const std::array names{"a.npy", "a.mtx", "a.mtx.gz"};
    const std::string path = folder_.path(names.at(between(c.random, 0, 2)));
    const Dense a = c.positive_definite();
    save_hermitian(path, c.uplo, Placed(c, a, c.uplo).matrix());
    EXPECT_EQ(read_path(path).values, a.values) << path;

    const Placed target(c, Dense(c.n, c.n), c.uplo);
    MatrixFile(path).load(c.uplo, target.matrix());
    EXPECT_TRUE(agree(target.result(), a, part_of(c.uplo), c.precision, 0));
  });
}

TEST_F(Files, ALargerFileIsReadInPanelsAndNotWhenCutShort) {
  Random random(1);
  const Dense a = random_positive_definite(random, 700, Precision::ComplexDouble);
  const Matrix x = context_.allocate_triangle(a.rows, Precision::ComplexDouble, Uplo::Upper, 96);
  upload(a, x);
  const std::string path = folder_.path("a.mtx.gz");
  save_hermitian(path, Uplo::Upper, x);
  invert(x, Uplo::Upper);
  EXPECT_TRUE(ratio_passes(inverse_ratio(MatrixFile(path), Uplo::Upper, x)));

  const std::string bytes = content_of(path);
  expect_refusal(bytes.substr(0, bytes.size() / 2), "cut short");
  expect_refusal(bytes.substr(0, bytes.size() - 3), "cut short");
}

TEST_F(Files, UnusableOutputsAreRefusedAndLeaveNothingBehind) {
  EXPECT_THROW(require_writable_matrix_file(folder_.path("a.xlsx")), InvalidArgument);
  EXPECT_THROW(require_writable_matrix_file(folder_.path("missing/a.npy")), InvalidArgument);
  require_writable_matrix_file(folder_.path("a.npy"));
  EXPECT_EQ(folder_.file_count(), 0);
}

}  // namespace
}  // namespace tilesolve::testing
