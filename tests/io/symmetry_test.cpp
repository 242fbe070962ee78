#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

using Symmetry = FileTest;

TEST_F(Symmetry, AsymmetryBeyondRoundingNeedsATriangleToTrust) {
  EXPECT_EQ(read(market("array real general\n2 2\n4\n1\n1.0000001\n3\n")), real_);
  const std::string upper_only = market("array real general\n2 2\n4\n0\n1\n3\n");
  expect_refusal(upper_only, "entry (2, 1) is 0, but (1, 2) is 1");
  EXPECT_EQ(read(upper_only, {.trust = Uplo::Upper}), real_);
  EXPECT_EQ(read(market("array real general\n2 2\n3\n1\nnan\n2\n"), {Uplo::Lower, 1}), real_);
}

TEST_F(Symmetry, AnotherJitterNeedsNoSecondReading) {
  const MatrixFile file(folder_.write("a.csv", "3,1\n1,2\n"), {.jitter = 5});
  std::filesystem::remove(folder_.path("a.csv"));
  const Matrix a = context_.allocate(2, 2, Precision::Double);
  file.with_jitter(1).load_columns(0, a);
  EXPECT_EQ(download(a).values, real_);
  file.load_columns(0, a);
  EXPECT_EQ(download(a).values, (Values{8, 1, 1, 7}));
}

TEST_F(Symmetry, RoundingIsOnTheScaleOfTheDiagonal) {
  EXPECT_EQ(read("0.02 0.00000103\n0.00000100 0.01\n"), (Values{0.02, 1e-6, 1e-6, 0.01}));
  expect_refusal("2e-6 1.03e-6\n1e-6 1e-6\n", "not symmetric");
  expect_refusal("1 0.5001\n0.5 1\n", "not symmetric");
}

TEST_F(Symmetry, TheMessageHasTheWorstPairAndAnyZeroTriangle) {
  expect_refusal(
      "9,1,2\n1.1,9,3\n2,5,9\n",
      "entry (3, 2) is 5, but (2, 3) is 3; to use one triangle alone, name it with --uplo");
  expect_refusal("4,0\n1,3\n",
                 "the upper triangle is all zero, so to use the other, give --uplo lower");
  expect_refusal(market("array real general\n2 2\n4\n0\n1\n3\n"),
                 "the lower triangle is all zero, so to use the other, give --uplo upper");
  expect_refusal("4,Inf\n1,3\n", "entry (1, 2) is inf");
  expect_refusal("4,1\nNaN,3\n", "entry (2, 1) is nan", {.trust = Uplo::Lower});
  EXPECT_EQ(read("4,1\nNaN,3\n", {.trust = Uplo::Upper}), real_);
}

TEST_F(Symmetry, ValuesMustFitThePrecision) {
  expect_refusal("1e308\n", "with a jitter of 1e+308", {.jitter = 1e308});
  const Matrix single = context_.allocate_triangle(1, Precision::Single);
  const MatrixFile huge(folder_.write("huge", market("array real general\n1 1\n1e300\n")));
  EXPECT_THAT([&] { huge.load(Uplo::Lower, single); },
              ThrowsMessage<InvalidArgument>(HasSubstr("overflows")));
  const MatrixFile complex(
      folder_.write("z", market("array complex hermitian\n2 2\n4 0\n1 2\n9 0")));
  EXPECT_THAT([&] { complex.load(Uplo::Lower, context_.allocate_triangle(2, Precision::Double)); },
              ThrowsMessage<InvalidArgument>(HasSubstr("complex precision")));
}

// Large enough to take several slabs of lines, in either order.
class LargeFiles : public OnEachBackend {
 protected:
  static constexpr Index n = 420;

  std::string path_of(const Dense& values, bool by_rows) {
    return folder_.write("a.npy", npy(values, by_rows));
  }

  Dense loaded(const MatrixFile& file, Uplo uplo) {
    const Matrix a = context().allocate_triangle(n, Precision::ComplexDouble, uplo, 100);
    file.load(uplo, a);
    return download(a);
  }

  Dense in_slabs(const MatrixFile& file) {
    Dense whole(n, 0);
    for (Index first = 0; first < n; first += n / 3) {
      const Matrix columns = context().allocate(n, n / 3, Precision::ComplexDouble, 100);
      file.load_columns(first, columns);
      std::ranges::copy(download(columns).values, std::back_inserter(whole.values));
    }
    return whole;
  }

  void expect_every_way(const MatrixFile& file, Uplo first, const Dense& expected) {
    EXPECT_TRUE(loaded(file, first).values == expected.values);
    EXPECT_TRUE(in_slabs(file).values == expected.values);
    EXPECT_TRUE(loaded(file, first == Uplo::Lower ? Uplo::Upper : Uplo::Lower).values ==
                expected.values);
  }

  [[nodiscard]] Dense changed(Part part, Value (*change)(Value)) const {
    Dense result = a_;
    for_each_index(n, n, part,
                   [&](Index i, Index j) { result(i, j) = i == j ? a_(i, j) : change(a_(i, j)); });
    return result;
  }

  Context& context() { return context_ ? *context_ : context_.emplace(ContextOptions{GetParam()}); }

  Random random_{5};
  const Dense a_ = random_positive_definite(random_, n, Precision::ComplexDouble);
  ScratchFolder folder_;
  std::optional<Context> context_;
};
RUN_ON_EACH_BACKEND(LargeFiles);

TEST_P(LargeFiles, EveryPassGivesTheTriangleThatCounts) {
  const Dense rounded = changed(Part::Upper, [](Value value) { return value * (1 + 1e-7); });
  for (const bool by_rows : {false, true}) {
    expect_every_way(MatrixFile(path_of(a_, by_rows)), Uplo::Lower, a_);
    const std::string path = path_of(rounded, by_rows);
    for (const Uplo uplo : both_triangles) expect_every_way(MatrixFile(path), uplo, a_);
    EXPECT_TRUE(in_slabs(MatrixFile(path)).values == a_.values);
    for (const Uplo trust : both_triangles) {
      const Dense half = changed(flipped(part_of(trust)), [](Value) { return Value(NAN); });
      expect_every_way(MatrixFile(path_of(half, by_rows), {trust}), trust, a_);
    }
  }
}

TEST_P(LargeFiles, AFaultFarFromTheDiagonalIsNamed) {
  for (const bool by_rows : {false, true}) {
    for (const auto& [row, col, value, cause] :
         std::vector<std::tuple<Index, Index, double, const char*>>{
             {400, 3, NAN, "entry (401, 4) is nan"},
             {3, 400, INFINITY, "entry (4, 401) is inf"},
             {400, 3, 7, "entry (401, 4) is 7, but (4, 401) is"}}) {
      Dense faulty = a_;
      faulty(row, col) = value;
      const MatrixFile file(path_of(faulty, by_rows));
      const auto is_refused = ThrowsMessage<InvalidArgument>(HasSubstr(cause));
      EXPECT_THAT([&] { loaded(file, by_rows ? Uplo::Lower : Uplo::Upper); }, is_refused);
      EXPECT_THAT([&] { in_slabs(file); }, is_refused);
    }
  }
}

TEST_P(LargeFiles, LongLinesGoInPieces) {
  constexpr Index side = 1150;
  std::vector<std::int32_t> entries(side * side);
  for (Index at = 0; at < side * side; ++at) entries[at] = (at % side + 1) * (at / side + 1);
  const MatrixFile file(folder_.write("a.npy", npy("<i4", "False", "(1150, 1150)", entries)));
  const Matrix a = context().allocate_triangle(side, Precision::Double);
  file.load(Uplo::Lower, a);
  std::vector<double> found(entries.begin(), entries.end());
  for (Index j = 0; j < side; ++j) std::fill_n(&found[j + j * side], side - j, 0);
  a.read(0, 0, side, side, found.data(), side);
  EXPECT_TRUE(std::equal(entries.begin(), entries.end(), found.begin()));
}

TEST_P(LargeFiles, AreSavedInEveryForm) {
  const auto saved = [&](const std::string& path) {
    const Matrix back = context().allocate(n, n, Precision::ComplexDouble, 100);
    GeneralMatrixFile(path).load(back);
    return download(back).values;
  };
  for (const Uplo uplo : both_triangles) {
    const Matrix x = context().allocate_triangle(n, Precision::ComplexDouble, uplo, 100);
    upload(a_, x);
    const std::string path = folder_.path("x.npy");
    save_hermitian(path, uplo, x);
    EXPECT_TRUE(saved(path) == a_.values);
    save_triangular(path, uplo, x);
    EXPECT_TRUE(saved(path) ==
                changed(flipped(part_of(uplo)), [](Value) { return Value(); }).values);
    if (uplo == Uplo::Lower) continue;
    save_hermitian(folder_.path("x.mtx"), uplo, x);
    EXPECT_TRUE(saved(folder_.path("x.mtx")) == a_.values);
  }
}

}  // namespace
}  // namespace tilesolve::testing
