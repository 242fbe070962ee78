// Files as users really have them, given to the command. They lie in tables/.

#include "tests/apps/command.hpp"

#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

class UsersFiles : public FileTest {
 protected:
  Finished run(const std::string& arguments) {
    return run_built("tilesolve", fmt::format("{} --backend cpu --output {}", arguments, output_),
                     "cd '" TILESOLVE_SOURCE_DIR "/tests/io/tables';");
  }

  // Column by column.
  Finished expect(const std::string& arguments, const std::vector<double>& expected) {
    SCOPED_TRACE(arguments);
    Finished finished = run(arguments);
    EXPECT_EQ(finished.status, 0) << finished.err;
    if (finished.status != 0) return finished;
    std::vector<double> found;
    for (const Value value : values_in(GeneralMatrixFile(output_))) found.push_back(value.real());
    EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-12), expected));
    return finished;
  }

  static void expect_refusal(const Finished& finished, const char* cause) {
    testing::expect_refusal(finished, 2, cause);
  }

  std::string output_ = folder_.path("x.npy");
  const std::string copy_ = "solve --input identity4.csv --rhs ";
  const std::string fit_ = "lstsq --rhs y4.csv --input ";
};

TEST_F(UsersFiles, MarksBetweenThousandsAndDecimalCommas) {
  expect(copy_ + "thousands_german.csv", {1200.5, 2300.25, 900.75, 4100.1});
  expect(copy_ + "thousands_tab.tsv", {1200.5, 2300.25, 1900.75, 4100.1});
  expect_refusal(run(copy_ + "thousands_space.csv"), "--rhs-delimiter none");
  expect(copy_ + "thousands_space.csv --rhs-delimiter none", {1200.5, 2300.25, 1900.75, 4100.1});
  expect(copy_ + "r_decimal_comma.txt", {12.5, 23.25, 19.75, 41.1});
}

TEST_F(UsersFiles, NoColumnIsDropped) {
  expect_refusal(run(copy_ + "fractions_headed_index.csv"),
                 "fractions_headed_index.csv: line 2: the first column may be row names or values; "
                 "give --rhs-row-names no for 4 x 2, or --rhs-row-names yes for 4 x 1");
  expect(copy_ + "fractions_headed_index.csv --rhs-row-names no",
         {0.012, -0.003, 0.007, 0.021, 1.5, 2.5, 3.1, 1});
  expect(fit_ + "unicode_minus.csv", {2, 1});
  expect(fit_ + "true_false.csv", {2, 1});
  expect_refusal(run(fit_ + "quoted_values.csv"), "--row-names no");
  expect(fit_ + "quoted_values.csv --row-names no", {2, 1});
  expect_refusal(run(fit_ + "percent_column.csv"), "line 2: cell 1 is \"1,5");
}

TEST_F(UsersFiles, NoIndexOrHeaderIsFitted) {
  EXPECT_THAT(expect(fit_ + "saved_index.csv", {2, 1}).err,
              HasSubstr("the first 2 columns were taken as names"));
  expect(fit_ + "r_row_subset.tsv", {2, 1});
  const std::string years = "lstsq --input year_header_x.csv --rhs year_header_y.csv";
  expect_refusal(run(years), "--header yes");
  expect(years + " --header yes", {1, 2});
  expect("invert --input index_and_names.csv", {0.5, 0, 0, 0.25});
  expect("invert --input tenors.csv", {0.5, 0, 0, 0.25});
}

TEST_F(UsersFiles, RowsThatDoNotBelongTogether) {
  expect_refusal(run("lstsq --input empty_rows_x.csv --rhs empty_rows_y.csv"),
                 "empty_rows_x.csv: line 2: this row is empty");
  expect_refusal(run("solve --input hash_header.csv --rhs hash_header_y.csv"),
                 R"(row 1 is "b", but the matrix's is "a")");
  const std::string x = folder_.write("x.csv", ",p\n0,1.5\n1,2.5\n2,3.25\n4,7\n");
  const std::string y = folder_.write("y.csv", ",y\n0,3\n1,5\n2,6.5\n3,9\n");
  expect_refusal(run(fmt::format("lstsq --input {} --rhs {}", x, y)),
                 R"(row 4 is "3", but the matrix's is "4")");
}

TEST_F(UsersFiles, WhatProgramsPrint) {
  expect_refusal(run("invert --input matlab_scale_line.txt"),
                 "line 1: \"1.0e-03 *\" is the scale factor");
  expect("invert --input fortran_exponent.txt", {1, 0, 0, 0.5});
}

TEST_F(UsersFiles, AnEmptyTriangleIsWarnedOf) {
  EXPECT_THAT(expect("invert --uplo lower --input upper_only.mtx", {0.25, 0, 0, 1 / 3.0}).err,
              HasSubstr("warning: upper_only.mtx: only the upper triangle has entries"));
  for (const char* input : {"upper --input upper_only.mtx", "lower --input identity4.csv"})
    EXPECT_THAT(run(std::string("invert --uplo ") + input).err,
                ::testing::Not(HasSubstr("warning")));
}

TEST_F(UsersFiles, PhenotypesAreMatchedByIdAndKeepTheirIds) {
  for (const std::string matrix : {"three.grm.bin", "three.rel", "three.grm.gz"}) {
    output_ = folder_.path("x.npy");
    for (const char* command : {"solve", "solve --general", "lstsq"})
      expect(fmt::format("{} --rhs shuffled.phen --input {}", command, matrix), {1, 1, 1});
    output_ = folder_.path("x.csv");
    EXPECT_EQ(run("solve --mixed --rhs shuffled.phen --input " + matrix).status, 0);
    EXPECT_THAT(
        content_of(output_),
        AllOf(::testing::StartsWith("\"FID\",\"IID\",\"y\"\n\"1\",\"11\",1.0\n\"2\",\"12\","),
              ::testing::EndsWith("\n\"3\",\"13\",1.0\n")));
  }
}

TEST_F(UsersFiles, TheOutputSaysHowEachTableWasRead) {
  EXPECT_THAT(
      run(copy_ + "thousands_german.csv").out,
      HasSubstr(
          "identity4.csv: 4 x 4, header: no, row names: no, delimiter: comma, decimal: point\n"
          "thousands_german.csv: 4 x 1, header: yes, row names: yes, delimiter: semicolon, "
          "decimal: comma\n"));
  const auto json =
      run("solve 4 --json --rhs r_decimal_comma.txt --rhs-decimal , --rhs-delimiter space").json();
  EXPECT_TRUE(json.at("input_table").is_null());
  EXPECT_EQ(json.at("rhs_table"), nlohmann::json::parse(R"({"rows": 4, "cols": 1, "header": true,
      "row_names": true, "delimiter": "space", "decimal": "comma"})"));
  expect_refusal(run("invert --header yes"), "--input");
  expect_refusal(run("invert --input tenors.csv --delimiter colon"), "semicolon");
}

}  // namespace
}  // namespace tilesolve::testing
