#include <fmt/ranges.h>

#include "tests/io/file_test.hpp"
#include "tiles/io/reader.hpp"

namespace tilesolve::testing {
namespace {

using MatrixMarketFiles = FileTest;

TEST_F(MatrixMarketFiles, FormsGiveTheSameMatrix) {
  for (const char* rest : {
           "array real general\n2 2\n4\n1\n1\n3\n",
           "array integer symmetric\n% comment\n\n2 2\n4\n1\n3",
           "array unsigned-integer symmetric\n2 2\n4\n1\n3\n",
           "ARRAY Real Symmetric\r\n 2\t2 \r\n+4.\r\n0.1D+01\r\n.3e1\r\n\r\n",
           "array real symmetric\r2 2\r4\r1\r3\r",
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

TEST_F(MatrixMarketFiles, BrokenOnesAreRefusedWithThePlace) {
  expect_refusal("", "empty");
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
  expect_refusal(market("array real general\n1 1\n") + std::string(65 << 20, '1'),
                 "line 3: the line is longer than the limit of 64 MiB");
}

TEST_F(MatrixMarketFiles, OneThatLacksItsBannerIsNotTakenForATable) {
  const std::string path = folder_.write("a.mtx", "2 2 2\n1 1 4\n2 2 3\n");
  EXPECT_THAT([&] { read_path(path); }, ThrowsMessage<InvalidArgument>(
                                            HasSubstr("line 1: expected a %%MatrixMarket banner")));
}

TEST_F(MatrixMarketFiles, AnyShapeServesAsRightHandSides) {
  EXPECT_EQ(read_general(market("array real general\n3 2\n1\n2\n3\n4\n5\n6\n"), 3),
            (Values{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(read_general("%%MatrixMarket vector array real general\n2\n7\n8\n", 2), (Values{7, 8}));
  EXPECT_EQ(read_general("%%MatrixMarket vector coordinate real general\n3 1\n2 5\n", 3),
            (Values{0, 5, 0}));
  for (const char* rest :
       {"array real skew-symmetric\n2 2\n5\n", "coordinate real skew-symmetric\n2 2 1\n1 2 -5\n"}) {
    EXPECT_EQ(read_general(market(rest)), (Values{0, 5, -5, 0}));
  }
  EXPECT_EQ(read_general(market("array complex hermitian\n2 2\n4 0\n1 2\n9 0\n")), complex_);
  EXPECT_EQ(read_general(market("array complex symmetric\n2 2\n4 0\n1 2\n9 0\n")),
            (Values{4, {1, 2}, {1, 2}, 9}));
}

TEST_F(MatrixMarketFiles, AnImpossibleHeaderIsRefusedOnOpening) {
  for (const char* rest : {"array real general\n50000 50000\n1\n",
                           "coordinate real general\n9 9 1000000000000\n1 1 1\n"}) {
    EXPECT_THAT([&] { MatrixFile(folder_.write("a", market(rest))); },
                ThrowsMessage<InvalidArgument>(HasSubstr("line 2: the file is cut short")));
  }
  const std::string sparse =
      folder_.write("a", market("coordinate real general\n9000 9000 1\n1 1 1\n"));
  EXPECT_THROW(io::open_matrix_market(sparse, 10000), OutOfMemory);
}

TEST_F(MatrixMarketFiles, AFaultIsReportedByEveryLoad) {
  const MatrixFile file(folder_.write("a", market("array real symmetric\n2 2\n4\nx\n3\n")));
  const Matrix a = context_.allocate_triangle(2, Precision::Double);
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT([&] { file.load(Uplo::Lower, a); },
                ThrowsMessage<InvalidArgument>(HasSubstr("line 4")));
  }
}

TEST_F(MatrixMarketFiles, GzipThatIsCutShortIsRefusedWhereItEnds) {
  Random random(1);
  const Dense a = wild_symmetric(random, 100);
  const Matrix x = context_.allocate_triangle(a.rows, Precision::Double);
  upload(a, x);
  for (const char* name : {"a.mtx.gz", "a.csv.gz"}) {
    save_hermitian(folder_.path(name), Uplo::Lower, x);
    const std::string bytes = content_of(folder_.path(name));
    EXPECT_EQ(read(bytes), a.values);
    expect_refusal(bytes.substr(0, bytes.size() / 2), "the gzip data are damaged or cut short");
    expect_refusal(bytes.substr(0, bytes.size() / 2), "input: line ");
    expect_refusal(bytes.substr(0, bytes.size() - 3), "cut short");
  }
}

TEST_F(MatrixMarketFiles, RandomOnesComeBackToTheLastBit) {
  Random random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const Index n = between(random, 1, 20);
    const Dense a = wild_symmetric(random, n);
    const bool sparse = coin(random);
    const bool whole = coin(random);
    Texts lines;
    for_each_index(n, n, whole ? Part::Full : Part::Lower, [&](Index i, Index j) {
      std::string number = fmt::format("{:.16E}", a(i, j).real());
      if (coin(random)) std::ranges::replace(number, 'E', 'D');
      if (!whole && coin(random)) std::swap(i, j);
      lines.push_back(sparse ? fmt::format(" {}\t{} {}", i + 1, j + 1, number) : number);
    });
    if (sparse) std::ranges::shuffle(lines, random);
    const std::string text = market(fmt::format(
        "{} real {}\n{} {} {}\n{}", sparse ? "coordinate" : "array",
        whole ? "general" : "symmetric", n, n, sparse ? std::to_string(lines.size()) : "",
        fmt::join(lines, coin(random) ? "\n" : "\r\n")));
    ASSERT_EQ(read(text), a.values) << text;
  }
}

}  // namespace
}  // namespace tilesolve::testing
