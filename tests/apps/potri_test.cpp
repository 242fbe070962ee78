#include <cmath>

#include "tests/apps/command.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

Finished potri(const std::string& arguments, const std::string& before = "") {
  return run_built("potri", arguments, before);
}

constexpr const char* small_matrix = "%%MatrixMarket matrix array real symmetric\n2 2\n4\n2\n2\n";

TEST(Command, RefusesBadArgumentsInOneLine) {
  for (const auto& [arguments, cause] : std::vector<std::pair<const char*, const char*>>{
           {"abc", "N must be"},
           {"-5", "-5"},
           {"1.5", "N must be"},
           {"99999999999999999999", "N must be"},
           {"100 0", "NB must be"},
           {"1 2 3", "3"},
           {"100000 1", "at least 196"},
           {"--precision q", "s, d, c, z"},
           {"--jitter nan", "--jitter"},
           {"--repeat 0", "--repeat"},
           {"--grid 2", "like 2x4"},
           {"--devices 0,,1", "like 0,2"},
           {"--device-memory lots", "like 512M"},
           {"--input /no/such.npy", "/no/such.npy"},
           {"--input /", "regular file"},
           {"--input a.npy --matrix min", "--matrix"},
           {"--output /no/such/x.npy", "cannot be written"},
           {"--input a.npy 64", "--nb"},
           {"--output x.doc", ".npy"},
           {"--trace /no/such/t.json", "cannot be written"},
           {"--frobnicate", "--frobnicate"}}) {
    SCOPED_TRACE(arguments);
    expect_refusal(potri(arguments, no_gpu), 2, cause);
  }
  expect_refusal(potri("8", "CHECK_RESULT=maybe"), 2, "CHECK_RESULT must be");
  expect_refusal(potri("8", "CHECK_RESULT_POTRS=2"), 2, "CHECK_RESULT_POTRS must be");
}

TEST(Command, RefusesWhatCannotFitWithWhatItNeeds) {
  expect_refusal(potri("20000000", no_gpu), 4, "PiB");
  expect_refusal(potri("1024 256 --device-memory 1M", no_gpu), 4, "needs 1572864 bytes");
  expect_refusal(potri("256 256 --device-memory 600K", no_gpu), 4, "needs 1572864 bytes");
}

TEST(Command, FallsBackToTheCpuUnlessToldNotTo) {
  const Finished run = potri("", no_gpu);
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, ContainsRegex("^Back end: cpu.*no GPU: [^\n]+\n$"));
  EXPECT_THAT(run.out, HasSubstr("N: 1024,"));
  EXPECT_THAT(run.out, ContainsRegex("\n\\[PDPOTRI\\] ELAPSED: [0-9.]+ ms, GFLOPS: [0-9.]+\n"));
  expect_refusal(potri("8 --backend cuda", no_gpu), 4, "cannot use a GPU");
}

TEST(Command, AnswersHelpAndVersion) {
  EXPECT_THAT(potri("--help").out, HasSubstr("CHECK_RESULT_POTRS"));
  EXPECT_EQ(potri("--version").out, fmt::format("potri (tilesolve) {}\n", version()));
}

TEST(Command, ExitsUnderATightLimitOnAddressSpace) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs far more";
#endif
  EXPECT_EQ(potri("--version", "timeout 20 prlimit --as=157286400").status, 0);
}

TEST(Command, TheVariablesSwitchTheChecks) {
  const auto checks = [](const char* variables) {
    const auto json = potri("20 --backend cpu --json", variables).json();
    return std::pair(json.at("potri_ratio").is_number(), json.at("potrs_ratio").is_number());
  };
  EXPECT_EQ(checks(""), std::pair(true, true));
  EXPECT_EQ(checks("CHECK_RESULT=0"), std::pair(false, false));
  EXPECT_EQ(checks("CHECK_RESULT_POTRS=0"), std::pair(true, false));
  EXPECT_EQ(checks("CHECK_RESULT=0 CHECK_RESULT_POTRS=1"), std::pair(false, true));
}

TEST(Command, AFullDiskLeavesTheOldOutputWhole) {
  const ScratchFolder folder;
  const std::string output = folder.write("x.npy", "old");
  const Finished run = potri("200 --backend cpu --output " + output, "trap '' XFSZ; ulimit -f 8;");
  EXPECT_EQ(run.status, 4);
  EXPECT_THAT(run.err, HasSubstr("x.npy: writing failed"));
  EXPECT_EQ(content_of(output), "old");
  EXPECT_EQ(folder.file_count(), 1);
}

TEST(Command, AFailedCheckLeavesTheOldOutputWhole) {
  const ScratchFolder folder;
  const std::string text = "1e-13,1,2\n1,1,1\n3,1,7\n";  // it needs pivoting
  const std::string path = folder.write("a.csv", text);
  const Finished run = run_built(
      "tilesolve", fmt::format("factor --general --no-pivoting --input {0} --output {0}", path),
      no_gpu);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("the result was not saved"));
  EXPECT_EQ(content_of(path), text);
  EXPECT_EQ(folder.file_count(), 1);
}

class CommandOn : public OnEachBackend {
 protected:
  static Finished run(const std::string& arguments) {
    return potri(arguments + " --json --backend " + backend());
  }
  static std::string backend() { return GetParam() == Backend::Cuda ? "cuda" : "cpu"; }
};
RUN_ON_EACH_BACKEND(CommandOn);

TEST_P(CommandOn, ReportsAKnownInverse) {
  const Finished finished =
      run("301 64 --matrix min --precision z --uplo upper --repeat 2 --check full");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const auto json = finished.json();
  EXPECT_EQ(json.at("n"), 301);
  EXPECT_EQ(json.at("nb"), 64);
  EXPECT_EQ(json.at("precision"), "z");
  EXPECT_EQ(json.at("arithmetic"), "native");
  EXPECT_EQ(json.at("backend"), backend());
  EXPECT_EQ(json.at("info"), 0);
  EXPECT_NEAR(json.at("logdet"), 0, 1e-10);
  EXPECT_NEAR(json.at("trace_inverse"), 601, 1e-9);
  EXPECT_NEAR(json.at("gflops").get<double>() * json.at("seconds").get<double>(),
              4e-9 * std::pow(301, 3), 1e-9);
}

TEST_P(CommandOn, TakesItsArithmeticFromTheOptionOrTheEnvironment) {
  const auto used = [&](const std::string& arguments, const std::string& variable) {
    const Finished finished = run_built("potri", arguments + " --json --backend " + backend(),
                                        "TILESOLVE_ARITHMETIC=" + variable);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.json().at("arithmetic");
  };
  EXPECT_EQ(used("100 32 --arithmetic residues", ""), "residues");
  EXPECT_EQ(used("3 --arithmetic residues", ""), "residues");
  EXPECT_EQ(used("100 32", "residues"), "residues");
  EXPECT_EQ(used("100 32 --arithmetic native", "residues"), "native");
  EXPECT_EQ(used("100 100", "residues"), "native");  // one tile has no products
  expect_refusal(run_built("potri", "100 --backend " + backend(), "TILESOLVE_ARITHMETIC=int8"), 2,
                 "TILESOLVE_ARITHMETIC is 'int8', and must be one of auto, native, residues");
  const Finished refused = run("300 --matrix kernel --arithmetic residues");
  EXPECT_EQ(refused.status, 3);
  EXPECT_EQ(refused.json().at("arithmetic"), "residues");
}

TEST_P(CommandOn, TakesTheTilesThatSuitCholeskyOnAGpu) {
  if (GetParam() == Backend::Cpu) GTEST_SKIP() << "it is too large for the CPU";
  const Finished finished = run("16384 --matrix random --precision s --devices 0");
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(finished.json().at("nb"), 2048);
}

TEST_P(CommandOn, TakesAnEmptyMatrix) {
  const Finished finished = run("0");
  EXPECT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(finished.json().at("logdet"), 0);
}

TEST_P(CommandOn, RefusesAnIndefiniteMatrixAndSavesNothing) {
  const ScratchFolder folder;
  const Finished finished = run("50 8 --matrix min --jitter -0.5 --output " + folder.path("x.npy"));
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("not positive definite"));
  EXPECT_EQ(finished.json().at("info"), 2);
  EXPECT_TRUE(finished.json().at("logdet").is_null());
  EXPECT_EQ(folder.file_count(), 0);
}

TEST_P(CommandOn, CanReplaceItsInputByTheInverse) {
  const ScratchFolder folder;
  const std::string path = folder.write("a.mtx", small_matrix);
  EXPECT_EQ(run(fmt::format("--input {0} --output {0} --nb 1", path)).status, 0);
  EXPECT_EQ(content_of(path),
            "%%MatrixMarket matrix array real general\n2 2\n0.5\n-0.5\n-0.5\n1\n");
}

TEST_P(CommandOn, RunsOnAGridUnderABudgetAndDrawsIt) {
  const ScratchFolder folder;
  const Finished finished =
      run(fmt::format("500 50 {} --device-memory 200K --dag {} --trace {}",
                      GetParam() == Backend::Cuda ? "--devices 0,0,0,0" : "--grid 2x2",
                      folder.path("g.dot"), folder.path("t.json")));
  ASSERT_EQ(finished.status, 0) << finished.err;
  const auto json = finished.json();
  EXPECT_EQ(json.at("grid"), "2x2");
  EXPECT_GT(json.at("bytes_copied"), 0);
  EXPECT_LE(json.at("peak_device_bytes"), 200 * 1024);
  EXPECT_THAT(content_of(folder.path("g.dot")), HasSubstr("lauum(9,9)"));
  EXPECT_GT(nlohmann::json::parse(content_of(folder.path("t.json"))).at("traceEvents").size(),
            json.at("tasks"));
}

// The table has no column for these, whose triangles disagree or which hold a NaN.
bool is_unusable(const std::string& name) {
  return std::ranges::any_of(
      std::array{"/general/", "skew", "nist_ex1", "cholmod_cha", "comments_west0067"},
      [&](const char* mark) { return name.find(mark) != std::string::npos; });
}

TEST_P(CommandOn, MatchesTheReferencesOfThePublicMatrices) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  for (const auto& [path, info, log_determinant, trace] : matrices) {
    // Starting a GPU takes a second, and the small files test the reader alone.
    if (GetParam() == Backend::Cuda && !path.parent_path().string().ends_with("spd") &&
        !path.parent_path().string().ends_with("indefinite")) {
      continue;
    }
    SCOPED_TRACE(path);
    const Finished finished = run("--input '" + path.string() + "'");
    ASSERT_EQ(finished.status, is_unusable(path) ? 2 : info == 0 ? 0 : 3) << finished.err;
    if (finished.status == 2) continue;
    const auto json = finished.json();
    EXPECT_EQ(json.at("info").get<int>(), info);
    if (info != 0) continue;
    EXPECT_NEAR(json.at("logdet"), log_determinant, 1e-7 * std::abs(log_determinant));
    EXPECT_NEAR(json.at("trace_inverse"), trace, 1e-7 * trace);
  }
}

}  // namespace
}  // namespace tilesolve::testing
