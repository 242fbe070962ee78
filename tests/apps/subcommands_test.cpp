#include <cmath>
#include <sstream>

#include "tests/apps/command.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

// Column by column.
std::vector<double> numbers_in(const std::string& matrix_market_path) {
  std::istringstream text(content_of(matrix_market_path));
  std::string line;
  std::getline(text, line);
  std::getline(text, line);
  return {std::istream_iterator<double>(text), {}};
}

class Subcommands : public OnEachBackend {
 protected:
  static Finished run(const std::string& arguments, const std::string& before = "") {
    return run_built(
        "tilesolve",
        arguments + (GetParam() == Backend::Cuda ? " --backend cuda" : " --backend cpu"), before);
  }

  // Also expects the values that it saves.
  nlohmann::json run_on_file(const std::string& arguments, const std::vector<double>& expected) {
    const Finished finished =
        run(fmt::format("{} --input {} --nb 2 --json --output {}", arguments, input, output));
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, Not(HasSubstr("warning")));
    EXPECT_THAT(numbers_in(output), Pointwise(DoubleNear(1e-14), expected)) << arguments;
    return finished.json();
  }

  [[nodiscard]] std::string column_of_ones(Index n) const {
    std::string text = fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", n);
    for (Index i = 0; i < n; ++i) text += "1\n";
    return folder.write("ones.mtx", text);
  }

  ScratchFolder folder;
  // Its inverse is (21, -10, 4; -10, 20, -8; 4, -8, 16) / 64.
  std::string input =
      folder.write("a.mtx", "%%MatrixMarket matrix array real symmetric\n3 3\n4\n2\n0\n5\n2\n5\n");
  std::string output = folder.path("x.mtx");
};
RUN_ON_EACH_BACKEND(Subcommands);

TEST_P(Subcommands, InvertGivesTheDiagonalAndRcond) {
  const auto json = run_on_file("invert --diagonal --rcond", {21 / 64.0, 20 / 64.0, 16 / 64.0});
  EXPECT_NEAR(json.at("trace_inverse"), 57 / 64.0, 1e-14);
  EXPECT_NEAR(json.at("rcond"), 64 / (9.0 * 38), 1e-14);
  EXPECT_LT(json.at("potri_ratio"), 5);
  EXPECT_EQ(json.at("jitter"), 0);
}

TEST_P(Subcommands, FactorPutsZerosInTheOtherTriangle) {
  const auto json = run_on_file("factor", {2, 1, 0, 0, 2, 1, 0, 0, 2});
  EXPECT_NEAR(json.at("logdet"), std::log(64), 1e-14);
  EXPECT_TRUE(json.at("rcond").is_null());
  EXPECT_LT(run_on_file("factor --uplo upper --check full", {2, 0, 0, 1, 2, 0, 0, 1, 2})
                .at("potrs_ratio"),
            5);
}

TEST_P(Subcommands, TheFactorOfTheInverseIsUpperWhicheverTriangleIsRead) {
  const double r = std::sqrt(21);
  const double s = std::sqrt(5);
  for (const char* options : {"", " --uplo lower --check full"}) {
    const auto json = run_on_file(std::string("factor --of-inverse --rcond") + options,
                                  {r / 8, 0, 0, -1.25 / r, s / r, 0, 0.5 / r, -2 / (r * s), 1 / s});
    EXPECT_NEAR(json.at("logdet"), std::log(64), 1e-14);
    EXPECT_NEAR(json.at("rcond"), 64 / (9.0 * 38), 1e-14);
    EXPECT_LT(json.at("potri_ratio"), 5);
  }
}

TEST_P(Subcommands, SolveTakesSeveralRightHandSides) {
  const std::string rhs =
      folder.write("b.mtx", "%%MatrixMarket matrix array real general\n3 2\n8\n18\n19\n4\n2\n0\n");
  const auto direct = run_on_file("solve --rhs " + rhs, {1, 2, 3, 1, 0, 0});
  EXPECT_EQ(direct.at("nrhs"), 2);
  EXPECT_TRUE(direct.at("iterations").is_null());
  const auto mixed = run_on_file(
      "solve --mixed --arithmetic native --rcond --repeat 2 --rhs " + rhs, {1, 2, 3, 1, 0, 0});
  EXPECT_GT(mixed.at("iterations"), 0);
  EXPECT_EQ(mixed.at("fell_back"), false);
  EXPECT_NEAR(mixed.at("rcond"), 64 / (9.0 * 38), 1e-14);
  EXPECT_LT(mixed.at("potrs_ratio"), 5);
}

TEST_P(Subcommands, AComplexRightHandSideMakesTheSolveComplex) {
  const std::string rhs =
      folder.write("b.mtx", "%%MatrixMarket matrix array complex general\n3 1\n8 4\n18 2\n19 0\n");
  EXPECT_EQ(run_on_file("solve --rhs " + rhs, {1, 1, 2, 0, 3, 0}).at("precision"), "z");
}

TEST_P(Subcommands, AMixedSolveSaysThatItFellBack) {
  const Finished finished =
      run("solve 200 64 --matrix kernel --jitter 1e-10 --mixed --arithmetic native --json --rhs " +
          column_of_ones(200));
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.json().at("fell_back"), true);
  EXPECT_THAT(finished.err, HasSubstr("fell back to a factorization in double precision"));
}

TEST_P(Subcommands, EachRefusesASingularMatrixUnlessItMayJitter) {
  for (const std::string& command :
       {std::string("invert"), std::string("invert --diagonal"), std::string("factor"),
        std::string("factor --of-inverse"), "solve --rhs " + column_of_ones(400),
        "solve --mixed --rhs " + column_of_ones(400)}) {
    SCOPED_TRACE(command);
    const Finished refused = run(command + " 400 96 --matrix kernel --json");
    EXPECT_EQ(refused.status, 3);
    EXPECT_THAT(refused.err,
                HasSubstr(fmt::format("at row {}; ", refused.json().at("info").get<int>())));
    EXPECT_THAT(refused.err, HasSubstr("--jitter auto"));
    const Finished mended = run(command + " 400 96 --matrix kernel --json --jitter auto");
    EXPECT_EQ(mended.status, 0) << mended.err;
    EXPECT_NEAR(mended.json().at("jitter"), 1e-10, 1e-20);
  }
}

TEST_P(Subcommands, AnAnswerWithNoCorrectDigitIsWarnedOf) {
  // The last pivot is one unit in the last place, and is found exactly.
  const std::string nearly = folder.write(
      "n.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n1\n1.0000000000000002\n");
  for (const std::string& command :
       {std::string("invert"), std::string("factor"), "solve --mixed --rhs " + column_of_ones(2)}) {
    const Finished finished = run(fmt::format("{} --input {}", command, nearly));
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.err, HasSubstr("no correct digit")) << command;
  }
  EXPECT_THAT(run("invert --input " + nearly, "CHECK_RESULT_POTRS=0").err,
              HasSubstr("no correct digit"));
  // With room to spare, since the factor of the inverse takes the columns in reverse.
  const std::string close = folder.write(
      "c.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n1\n1.000000000000001\n");
  for (const std::string& command :
       {std::string("invert"), std::string("invert --diagonal"), std::string("factor --of-inverse"),
        std::string("invert --general"), std::string("factor --general --repeat 2"),
        "solve --general --rhs " + column_of_ones(2), "solve --rhs " + column_of_ones(2)}) {
    const Finished finished = run(fmt::format("{} --input {}", command, close), "CHECK_RESULT=0");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr("column 2 depends on the others")) << command;
  }
}

TEST_P(Subcommands, TheChecksWarnOfAGeneralMatrixThatIsSingularWithNoSmallPivot) {
  const int n = 60;  // L L^T, where L has -0.5 under a unit diagonal
  std::string text = fmt::format("%%MatrixMarket matrix array real symmetric\n{0} {0}\n", n);
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) text += fmt::format("{}\n", 0.25 * j + (i == j ? 1 : -0.5));
  }
  EXPECT_THAT(run("invert --general --input " + folder.write("a.mtx", text)).err,
              HasSubstr("no correct digit"));
}

TEST_P(Subcommands, MixedUnitsAreNoCauseForAWarning) {
  input =
      folder.write("u.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1e-20\n0\n1e20\n");
  const Finished finished = run("invert --diagonal --rcond --json --input " + input);
  EXPECT_THAT(finished.err, Not(HasSubstr("warning")));
  EXPECT_NEAR(finished.json().at("rcond"), 1e-40, 1e-54);
}

TEST_P(Subcommands, AMixedSolveRefusesWhatOnlyRoundingMakesDefinite) {
  // In single precision the last entry rounds up, and the one before it down.
  input = folder.write(
      "s.mtx", "%%MatrixMarket matrix array real symmetric\n2 2\n1\n1.00000005\n1.00000009\n");
  const std::string in_range =
      folder.write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n1.00000005\n");
  EXPECT_EQ(run(fmt::format("solve --mixed --input {} --rhs {}", input, in_range)).status, 3);
}

TEST_P(Subcommands, ASolutionThatOverflowsIsNotSaved) {
  const std::string tiny =
      folder.write("t.mtx", "%%MatrixMarket matrix array real symmetric\n1 1\n1e-200\n");
  const std::string huge =
      folder.write("h.mtx", "%%MatrixMarket matrix array real general\n1 1\n1e200\n");
  const Finished finished = run(
      fmt::format("solve --input {} --rhs {} --output {}", tiny, huge, output), "CHECK_RESULT=0");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("overflows"));
  EXPECT_FALSE(std::filesystem::exists(output));
}

TEST_P(Subcommands, DevicesNamesTheBackEnd) {
  const auto json = run("devices --json").json();
  EXPECT_EQ(json.at("backend"), GetParam() == Backend::Cuda ? "cuda" : "cpu");
  if (GetParam() == Backend::Cpu) return;
  EXPECT_GT(json.at("gpus").at(0).at("memory_bytes"), 1 << 30);
  EXPECT_THAT(run("devices").out,
              HasSubstr("GPU 0: " + json.at("gpus").at(0).at("name").get<std::string>()));
}

TEST(Tilesolve, RefusesBadCommandLinesInOneLine) {
  const ScratchFolder folder;
  const std::string pair =
      folder.write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n2\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, const char*>>{
           {"", "invert, factor, solve, lstsq, devices, info or run"},
           {"inverse 8", "not \"inverse\""},
           {"solve 8", "--rhs"},
           {"solve 3 --rhs " + pair, "2 x 1, and need the matrix's 3 rows"},
           {fmt::format("solve 2 --rhs {0} --dag {0}", pair), "another option"},
           {"factor --diagonal", "--diagonal"},
           {"invert --mixed", "--mixed"},
           {"invert --jitter some", "auto or a finite number"}}) {
    SCOPED_TRACE(arguments);
    expect_refusal(run_built("tilesolve", arguments, no_gpu), 2, cause);
  }
}

TEST(Tilesolve, AnswersWithNoGpuAndNoMatrix) {
  EXPECT_THAT(run_built("tilesolve", "--help").out, HasSubstr("devices"));
  EXPECT_THAT(run_built("tilesolve", "solve --help").out, HasSubstr("--mixed"));
  EXPECT_EQ(run_built("tilesolve", "--version").out, fmt::format("tilesolve {}\n", version()));
  const Finished devices = run_built("tilesolve", "devices", no_gpu);
  EXPECT_EQ(devices.status, 0);
  EXPECT_THAT(devices.out, HasSubstr("no GPU: "));
}

TEST(Tilesolve, MatchesRightHandSidesToTheMatrixsNames) {
  const ScratchFolder folder;
  const std::string a = folder.write("a.csv", ",ann,bo\nann,4,0\nbo,0,16\n");
  const auto solve = [&](const char* rhs) {
    return run_built("tilesolve",
                     fmt::format("solve --input {} --rhs {} --output {}", a,
                                 folder.write("b.csv", rhs), folder.path("x.csv")),
                     no_gpu);
  };
  expect_refusal(solve(",height\nbo,16\nann,2\n"), 2,
                 R"(row 1 is "bo", but the matrix's is "ann")");
  for (const char* rhs : {",height\nann,2\nbo,16\n", ",height\n0,2\n1,16\n"}) {
    EXPECT_EQ(solve(rhs).status, 0);
    EXPECT_EQ(content_of(folder.path("x.csv")), "\"\",\"height\"\n\"ann\",0.5\n\"bo\",1.0\n");
  }
}

}  // namespace
}  // namespace tilesolve::testing
