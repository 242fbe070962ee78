#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

using NpyFiles = FileTest;

TEST_F(NpyFiles, FormsGiveTheSameMatrix) {
  EXPECT_EQ(read(npy<double>("<f8", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<std::uint16_t>(">f2", "False", "(2, 2)", {0x4400, 0x3c00, 0x3c00, 0x4200})),
            real_);
  EXPECT_EQ(read(npy<std::int64_t>("<i8", "True", "(2,2,)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<double>(">f8", "True", "(2, 2)", {4, 1, 1, 3}, 2)), real_);
  EXPECT_EQ(read(npy<float>("<f4", "False", "(2L, 2L)", {4, 1, 1, 3}, 3)), real_);
  EXPECT_EQ(read(npy<std::int32_t>(">i4", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<std::uint8_t>("|u1", "False", "(2, 2)", {4, 1, 1, 3})), real_);
  EXPECT_EQ(read(npy<double>("<c16", "True", "(2, 2)", {4, 0, 1, 2, 1, -2, 9, 0})), complex_);
  EXPECT_EQ(read(npy<float>(">c8", "False", "(2, 2)", {4, 0, 1, -2, 1, 2, 9, 0})), complex_);
}

TEST_F(NpyFiles, BrokenOnesAreRefused) {
  expect_refusal(npy<double>("<f8", "False", "(2, 2)", {4, 1, 1}), "cut short");
  expect_refusal(npy<double>("<f8", "False", "(999999999999, 999999999999)", {4}), "cut short");
  expect_refusal(npy<double>("<f8", "False", "(4,)", {4, 1, 1, 3}), "4 x 1, not square");
  expect_refusal(npy<double>("<f8", "False", "(1, 2, 2)", {4, 1, 1, 3}), "shape");
  expect_refusal(npy<double>("|O", "False", "(2, 2)", {4, 1, 1, 3}), "type \"|O\"");
  expect_refusal(npy<double>("<f8", "False", "(1, 1)", {4}, 9), "version 9");
  expect_refusal("\x93NUM", "header is cut short");
}

TEST_F(NpyFiles, TheTypeDecidesThePrecision) {
  for (const auto& [type, precision] :
       std::vector<std::pair<const char*, Precision>>{{"<f2", Precision::Single},
                                                      {"<f4", Precision::Single},
                                                      {"<f8", Precision::Double},
                                                      {"<c8", Precision::ComplexSingle},
                                                      {"<c16", Precision::ComplexDouble},
                                                      {"|i1", Precision::Double},
                                                      {"<u4", Precision::Double},
                                                      {"|b1", Precision::Double}}) {
    const std::string path = folder_.write("a", npy<double>(type, "False", "(1, 1)", {0, 0}));
    EXPECT_EQ(MatrixFile(path).precision(), precision) << type;
  }
}

TEST_F(NpyFiles, VectorsKeepTheirOneDimension) {
  EXPECT_EQ(read_general(npy<std::int8_t>("|i1", "False", "(3,)", {1, -2, 3}), 3),
            (Values{1, -2, 3}));
  EXPECT_TRUE(GeneralMatrixFile(folder_.path("input")).is_vector());
  EXPECT_EQ(read_general(npy<std::uint16_t>("<f2", "False", "(2, 1)", {0x8001, 0x7bff}), 2),
            (Values{-0x1p-24, 65504}));
  EXPECT_FALSE(GeneralMatrixFile(folder_.path("input")).is_vector());

  std::array values{1.0, 2.0};
  save_vector(folder_.path("v.npy"), context_.wrap(values.data(), 2, 1, 2));
  EXPECT_THAT(content_of(folder_.path("v.npy")), HasSubstr("'shape': (2,), }"));
}

TEST_F(NpyFiles, AFileMayBeReplacedWhileInUseButNotChanged) {
  const std::string path =
      folder_.write("a.npy", npy<double>("<f8", "False", "(2, 2)", {4, 1, 1, 3}));
  const Matrix a = context_.allocate_triangle(2, Precision::Double);
  const MatrixFile replaced(path);
  TestMatrix(TestMatrix::Kind::Min).load(Uplo::Lower, a);
  save_hermitian(path, Uplo::Lower, a);
  replaced.load(Uplo::Lower, a);
  EXPECT_EQ(download(a).values, real_);

  const MatrixFile shortened(path);
  std::filesystem::resize_file(path, 130);
  EXPECT_THAT([&] { shortened.load(Uplo::Lower, a); },
              ThrowsMessage<InvalidArgument>(HasSubstr("changed while")));
}

TEST_F(NpyFiles, RandomOnesComeBackToTheLastBit) {
  Random random(3);
  for (int trial = 0; trial < 60; ++trial) {
    const auto spelled = [&](const Dense& a) {
      const auto version = static_cast<char>(between(random, 1, 3));
      return npy(a, trial % 2 == 0, trial % 4 < 2 ? '<' : '>', version);
    };
    const Index n = between(random, 0, 30);
    const Dense general =
        random_matrix(random, n, between(random, 0, 30), Precision::ComplexDouble);
    ASSERT_EQ(read_general(spelled(general)), general.values);
    const Dense hermitian = random_positive_definite(random, n, Precision::ComplexDouble);
    ASSERT_EQ(read(spelled(hermitian)), hermitian.values);
  }
}

class GrmFiles : public FileTest {
 protected:
  std::string pair(std::string_view ids, const std::vector<float>& triangle) {
    std::ignore = folder_.write("a.grm.id", ids);
    return folder_.write("a.grm.bin", bytes_of(triangle));
  }
};

TEST_F(GrmFiles, TheTriangleIsByRowsAndTheIdsAreNames) {
  const std::string path = pair("f1\ta\r\nf1\tb\r\n\r\nf2 c", {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(read_path(path), (Values{1, 2, 4, 2, 3, 5, 4, 5, 6}));
  EXPECT_EQ(read_path(path, {.trust = Uplo::Upper}), read_path(path));
  EXPECT_EQ(MatrixFile(path).precision(), Precision::Double);
  EXPECT_EQ(MatrixFile(path).names().cols, (Texts{"a", "b", "c"}));
  EXPECT_EQ(MatrixFile(pair("#FID IID\nf 1\ng 1\n", {4, 1, 3})).names().rows,
            (Texts{"f:1", "g:1"}));
}

TEST_F(GrmFiles, BrokenOnesAreRefused) {
  const auto expect = [&](const std::string& path, const char* cause) {
    EXPECT_THAT([&] { read_path(path); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect(folder_.write("alone.grm.bin", "1234"), "alone.grm.id, which is not there");
  expect(pair("f a\nf b\n", {4, 1}), "takes 12 bytes, but this file has 8");
  expect(pair("f a\n", {4, 1, 3}), "takes 4 bytes, but this file has 12");
  expect(pair("f a\nf b\n", {4, NAN, 3}), "entry (2, 1) is nan");
}

TEST_F(GrmFiles, RandomOnesComeBackToTheLastBit) {
  Random random(4);
  for (int trial = 0; trial < 20; ++trial) {
    const Index n = trial == 0 ? 450 : between(random, 1, 40);
    const Dense a = random_positive_definite(random, n, Precision::Single);
    std::string ids;
    std::vector<float> triangle;
    for_each_index(n, n, Part::Upper, [&](Index j, Index i) {
      triangle.push_back(static_cast<float>(a(i, j).real()));
      if (i == j) ids += fmt::format("0\t{}\n", i);
    });
    const std::string path = pair(ids, triangle);
    ASSERT_EQ(read_path(path), a.values);
    const Matrix whole = context_.allocate(n, n, Precision::Single);
    MatrixFile(path).load_columns(0, whole);
    ASSERT_EQ(download(whole).values, a.values);
  }
}

}  // namespace
}  // namespace tilesolve::testing
