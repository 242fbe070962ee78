#include "tests/support/general.hpp"

#include <cmath>

#include "tests/apps/command.hpp"
#include "tests/support/machine.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class GeneralCommands : public OnEachBackend {
 protected:
  static Finished run(const std::string& arguments) {
    return run_built("tilesolve", arguments + (GetParam() == Backend::Cuda ? " --backend cuda"
                                                                           : " --backend cpu"));
  }

  static nlohmann::json passing(const std::string& arguments) {
    const Finished finished = run(arguments + " --json");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, Not(HasSubstr("warning")));
    return finished.json();
  }

  static Dense values_in(const std::string& path) {
    const GeneralMatrixFile file(path);
    const Matrix a = Context({.backend = Backend::Cpu})
                         .allocate(file.rows(), file.cols(), Precision::ComplexDouble);
    file.load(a);
    return download(a);
  }

  // Column by column.
  static void expect_values(const std::string& path, const std::vector<double>& expected) {
    const Dense found = values_in(path);
    ASSERT_EQ(found.values.size(), expected.size());
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_LT(std::abs(found.values[i] - expected[i]), 1e-14) << i;
  }

  ScratchFolder folder;
  // Its determinant is -8, and it cannot be factored without a swap.
  std::string input = folder.write("a.csv", ",x,y,z\np,0,2,0\nq,4,0,0\nr,2,1,1\n");
  std::string output = folder.path("out.csv");
};
RUN_ON_EACH_BACKEND(GeneralCommands);

TEST_P(GeneralCommands, InvertExchangesTheNames) {
  const auto json = passing(fmt::format(
      "invert --general --input {} --nb 2 --rcond --check full --output {}", input, output));
  expect_values(output, {0, 0.5, -0.5, 0.25, 0, -0.5, 0, 0, 1});
  const Names names = GeneralMatrixFile(output).names();
  EXPECT_THAT(names.rows, ::testing::ElementsAre("x", "y", "z"));
  EXPECT_THAT(names.cols, ::testing::ElementsAre("p", "q", "r"));
  EXPECT_NEAR(json.at("logdet"), std::log(8), 1e-14);
  EXPECT_EQ(json.at("sign"), -1);
  EXPECT_EQ(json.at("trace_inverse"), 1);
  EXPECT_NEAR(json.at("rcond"), 1 / 6.0, 1e-14);
}

TEST_P(GeneralCommands, FactorSavesLapacksStorageAndPivots) {
  const std::string command = fmt::format("factor --general --input {} --output {}", input, output);
  const std::string pivots = folder.path("ipiv.npy");
  EXPECT_EQ(passing(command + " --check full --pivots " + pivots).at("ipiv"),
            (std::vector{2, 2, 3}));
  expect_values(output, {4, 0, 0.5, 0, 2, 0.5, 0, 0, 1});
  expect_values(pivots, {2, 2, 3});
  EXPECT_THAT(run(command).err, HasSubstr("--pivots FILE saves the swaps"));
  EXPECT_THAT(run("factor 5 --general --output " + output).err, Not(HasSubstr("warning")));

  const auto wide =
      passing("factor --general --input " + folder.write("wide.csv", "1,5,2\n4,7,9\n"));
  EXPECT_EQ(wide.at("m"), 2);
  EXPECT_EQ(wide.at("n"), 3);
  EXPECT_TRUE(wide.at("logdet").is_null());
}

TEST_P(GeneralCommands, SolveNamesXAfterTheColumns) {
  const std::string command =
      fmt::format("solve --general --input {} --output {} --rhs ", input, output);
  passing(command + folder.write("b.csv", "id,trait\np,4\nq,4\nr,7\n"));
  expect_values(output, {1, 2, 3});
  EXPECT_THAT(GeneralMatrixFile(output).names().rows, ::testing::ElementsAre("x", "y", "z"));
  expect_refusal(run(command + folder.write("b.csv", "id,trait\nq,4\np,4\nr,7\n")), 2,
                 "the matrix's order");
}

TEST_P(GeneralCommands, LstsqFitsALineAndFindsTheShortestSolution) {
  const auto lstsq = [&](const char* a, const char* b) {
    return passing(fmt::format("lstsq --input {} --rhs {} --output {}",
                               folder.write("design.csv", a), folder.write("y.csv", b), output));
  };
  EXPECT_NEAR(lstsq("1,-1\n1,0\n1,1\n", "1\n5\n3\n").at("residual_norm"), std::sqrt(6), 1e-14);
  expect_values(output, {3, 1});
  EXPECT_EQ(lstsq("3.0,4.0\n", "50\n").at("residual_norm"), 0);
  expect_values(output, {6, 8});
  // pandas numbers columns that have no names, in both files.
  lstsq("0,1,2\n1.0,0.0,0.0\n0.0,0.5,0.0\n0.0,0.0,1.0\n0.0,0.0,1.0\n", "0\n2.0\n1.5\n4.0\n6.0\n");
  expect_values(output, {2, 3, 5});
}

TEST_P(GeneralCommands, GiveStatusThreeAndTheColumn) {
  const std::string singular = folder.write("s.csv", "1,2,5\n2,4,1\n4,8,3\n");
  const std::string rhs = " --rhs " + folder.write("b.csv", "1\n2\n3\n");
  for (const std::string& command : std::vector<std::string>{
           "invert --general", "factor --general", "solve --general" + rhs, "lstsq" + rhs}) {
    const Finished finished =
        run(fmt::format("{} --input {} --json --output {}", command, singular, output));
    EXPECT_EQ(finished.status, 3) << command;
    EXPECT_THAT(finished.err, HasSubstr("column 2"));
    EXPECT_EQ(finished.json().at("info"), 2);
    EXPECT_FALSE(std::filesystem::exists(output));
  }
  EXPECT_THAT(run("invert --general --no-pivoting --input " + input).err,
              HasSubstr("needs pivoting"));
}

TEST_P(GeneralCommands, RunOnGeneratedMatricesInEachPrecisionAndUnderABudget) {
  for (const char precision : {'s', 'd', 'c', 'z'}) {
    const auto json = passing(fmt::format(
        "invert 300 64 --general --matrix unsymmetric --precision {} --device-memory 400K",
        precision));
    EXPECT_LT(json.at("potri_ratio"), 5);
    EXPECT_EQ(json.at("sign").is_array(), precision == 'c' || precision == 'z');
  }
  EXPECT_NEAR(passing("factor 100 32 --general --no-pivoting").at("logdet"),
              passing("factor 100 32").at("logdet"), 1e-10);
}

TEST_P(GeneralCommands, FailTheCheckWhereNoPivotingIsUnstable) {
  const std::string tiny_pivot = folder.write("t.csv", "1e-14,0.3,0.7\n0.9,0.1,0.2\n0.3,0.8,0.6\n");
  const std::string rhs = " --rhs " + folder.write("b.csv", "1\n2\n3\n");
  for (const std::string& command : std::vector<std::string>{"invert", "factor", "solve" + rhs}) {
    EXPECT_EQ(run(fmt::format("{} --general --no-pivoting --input {} --output {}", command,
                              tiny_pivot, output))
                  .status,
              1)
        << command;
    EXPECT_FALSE(std::filesystem::exists(output));
  }
}

TEST_P(GeneralCommands, RefuseWhatDoesNotGoTogether) {
  const std::string tall = folder.write("tall.csv", "0,1\n1.5,2\n3,4\n");
  for (const char* option : {"--jitter 1", "--uplo lower", "--diagonal"}) {
    expect_refusal(run(fmt::format("invert --general {}", option)), 2, "excludes");
  }
  expect_refusal(run("factor --no-pivoting"), 2, "--general");
  expect_refusal(run("invert --matrix unsymmetric"), 2, "--general");
  expect_refusal(run("lstsq --rhs " + input), 2, "--input");
  expect_refusal(run(fmt::format("lstsq --input {0} --rhs {0}", tall)), 2,
                 "may be column names or values");
  expect_refusal(run("invert --general --input " + folder.write("row.csv", "1,2,5\n")), 2,
                 "not square");
  EXPECT_THAT(run("invert --input " + input).err, HasSubstr("give --general"));
}

TEST_P(GeneralCommands, RefuseATableThatCanBeReadInTwoWays) {
  const auto expect = [&](const std::string& command, const char* table, const char* cause) {
    expect_refusal(run(command + " --input " + folder.write("t.csv", table)), 2, cause);
  };
  expect("invert --general", "2,1,3\n,4,5\n,,6\n", "entry (2, 1) is empty");
  expect("factor --general", "4,1.5,2.5,0.5\n7,0.3,1.1,2.2\n9,2.5,0.7,1.9\n",
         "either 3 x 4, or 3 x 3");
  expect("factor --general", "2\n1\n3\n4\n5\n", "either 5 x 1, or 2 x 2");

  const std::string rhs = " --rhs " + folder.write("b.csv", "0\n2\n3\n5\n");
  expect("solve --general" + rhs, "1,2.5\n3,4\n5,6\n7,9\n", "tilesolve lstsq");
  expect("lstsq" + rhs, "index,one\n101.5,1\n99.2,1\n98,1\n97,1\n", "row names or values");
  expect("lstsq" + rhs, ",x,y\na,1,2\nb,3,5\nc,4,1\nTotal,8,8\n", "may be made of the others");
  expect("lstsq" + rhs, "sex,one\nM,1\nF,1\nF,1\nM,1\n", "may be categories");
  expect("lstsq" + rhs, "0,1,2\n1.5,2,3\n4,5.5,1\n2,2,7.5\n", "--header yes for 3 x 3");
  expect("lstsq" + rhs, "1,2,3\n1.5,2.0,3.0\n4.0,5.5,1.0\n2.0,2.0,7.5\n", "--header no for 4 x 3");
  expect("lstsq" + rhs, "400,410\n1.5,2\n4,5.5\n2,2\n1,9\n", "t.csv holds names");
}

TEST_P(GeneralCommands, SolveThePublicMatricesToLapacksResiduals) {
  const std::vector<PublicMatrix> known = public_matrices();
  if (known.empty()) GTEST_SKIP() << "the public matrices are not here";
  const std::filesystem::path home = known[0].path.parent_path().parent_path() / "general";
  Random random(8);
  for (const char* name : {"jpwh_991.mtx", "west0067.mtx", "young1c.mtx", "well1033.mtx.gz"}) {
    const Dense a = values_in(home / name);
    std::string rhs = home / "well1033_rhs1.mtx.gz";
    if (a.rows == a.cols) {
      const Matrix b = Context({.backend = Backend::Cpu}).allocate(a.rows, 3, Precision::Double);
      upload(random_matrix(random, a.rows, 3, Precision::Double), b);
      save(rhs = folder.path("b.npy"), b);
    }
    const auto json = passing(fmt::format("{} --input {} --rhs {} --nb 128 --output {}",
                                          a.rows == a.cols ? "solve --general" : "lstsq",
                                          (home / name).string(), rhs, output));
    const Dense b = values_in(rhs);
    Dense factors = a;
    Dense solution = b;
    if (a.rows == a.cols) {
      std::vector<int> ipiv(a.rows);
      LAPACKE_zgesv(LAPACK_COL_MAJOR, a.n(), b.n(), factors.values.data(), a.ld(), ipiv.data(),
                    solution.values.data(), b.ld());
      const double ratio = getrs_ratio(Op::NoTrans, a, values_in(output), b, Precision::Double);
      EXPECT_LT(ratio,
                std::max(1.0, 3 * getrs_ratio(Op::NoTrans, a, solution, b, Precision::Double)))
          << name;
      continue;
    }
    LAPACKE_zgels(LAPACK_COL_MAJOR, 'N', a.m(), a.n(), 1, factors.values.data(), a.ld(),
                  solution.values.data(), b.ld());
    EXPECT_NEAR(json.at("residual_norm"), cblas_dznrm2(a.m() - a.n(), &solution(a.cols, 0), 1),
                1e-11);
    // Its condition number is 166.
    EXPECT_TRUE(agree(values_in(output), trapezoid(Part::Full, solution, a.cols, 1), Part::Full,
                      Precision::Double, 5 * 166));
  }
}

}  // namespace
}  // namespace tilesolve::testing
