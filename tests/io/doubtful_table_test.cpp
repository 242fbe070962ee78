// Tables that are broken or ambiguous: what is refused, what is warned of, and what settles them.

#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

class DoubtfulTables : public FileTest {};

TEST_F(DoubtfulTables, RowsMustBeInTheOrderOfTheColumns) {
  expect_refusal(",a,b\nb,4,1\na,1,3\n", R"(line 2: row 1 is named "b", but column 1 is "a")");
  expect_refusal("id,1,2\n2,4,1\n1,1,3\n", "row 1 is named \"2\"");
  expect_refusal("\"X1\" \"X2\"\n\"2\" 4 1\n\"1\" 1 3\n", "row 1 is named \"2\"");
  EXPECT_EQ(read("\"\",\"CD4.\",\"CD4..1\"\n\"CD4+\",4,1\n\"CD4-\",1,3\n"), real_);
  expect_refusal("#id,A,B\nB,4,1\nA,1,3\n", "row 1 is named \"B\"");
  EXPECT_EQ(read("\"\",\"V1\",\"V2\"\n\"1\",4,1\n\"2\",1,3\n"), real_);
}

TEST_F(DoubtfulTables, BrokenOnesAreRefusedWithThePlace) {
  expect_refusal(",a,b\n", "no row of numbers");
  expect_refusal(std::string("4\0,\0", 4), "UTF-16 with no byte-order mark");
  expect_refusal("PK\3\4", "workbook");
  expect_refusal("4,,0\n1,3,2\n0,2,9\n", "line 1: entry (1, 2) is empty or NA");
  expect_refusal("4,1,0\n1,3,NA\n0,2,9\n", "line 2: entry (2, 3) is empty or NA",
                 {.trust = Uplo::Lower});
  expect_refusal("4,,\n1,3,\n,2,9\n", "line 3: entry (3, 1) is empty or NA");
  expect_refusal("4,1,0\n1,3,2\n0,2", "line 3: entry (3, 3) is missing");
  expect_refusal("4\n1,3\n0,2,9\n0,0", "line 4: entry (4, 3) is missing");
  expect_refusal("4,1,0\n1,3,2\n", "2 x 3, not square");
  expect_refusal("a,b\n4,1\n", "1 x 2, not square");
  expect_refusal(",a,b,c\na,4\nb,1,3\n", "line 1: the header has 4 cells");
  expect_refusal("a,4,1\nb,1,3\nTotal,5,4\n", "which begins with \"Total\"");
  expect_refusal("4,1\n1,3\nSource: ours\n", "line 3: cell 1 is \"Source: ours\"");
  expect_refusal("a,b,note\n4,1,fine\n1,3,good\n", "line 2: cell 3 is \"fine\"");
  expect_refusal("4,x,0\n1,3,2\n0,2,9\n", "line 1: cell 2 is \"x\"");
  expect_refusal("4,\u20141\n-1,3\n", "line 1: cell 2 is");
  expect_refusal("4,1\n(1),3\n", "line 2: cell 1 is \"(1)\"");
  expect_refusal("4,\"1\n1,3\n", "line 1: a quote is opened and not closed");
}

// What is left of a symmetric matrix without its first row and column is symmetric too.
TEST_F(DoubtfulTables, ADamagedFirstCellDoesNotMakeAHeader) {
  for (const char* cell : {"", "NA", "#DIV/0!", "about 4", "4x"}) {
    expect_refusal(fmt::format("{},0.5,0.25\n0.5,3,2\n0.25,2,9\n", cell), "line 1: ");
    if (*cell != '\0') expect_refusal(fmt::format("{},1,2\n1,3,2\n2,2,9\n", cell), "line 1: ");
  }
  expect_refusal(
      "x,0.5,0.25\n0.5,3,2\n0.25,2,9\n",
      "cell 1 is \"x\", which is not a plain number; if this line is a header, give --header yes");
  expect_refusal("NA,0,1\n0,2.5,0.5\n1,0.5,3.5\n", "line 1: entry (1, 1) is empty or NA");
  expect_refusal("1,8,0,2\n2,0,7,1\n3,2,1,6\n", "not square");
  expect_refusal("a,b,c\n,1,2\n1,3,2\n2,2,9\n", "line 2: entry (1, 1) is empty");
  expect_refusal("0.5,3,2\n0.25,2,9\n", "not square");
  expect_refusal("0.5,0.25\n0.5,3,2\n0.25,2,9\n", "line 1: ");
}

TEST_F(DoubtfulTables, NoColumnOfValuesIsLostAsNames) {
  for (const char* header : {"y,2020,2021\n", "y,0,1\n"}) {
    EXPECT_EQ(read_general(std::string(header) + "1.5,1,0\n2.5,0,1\n3.5,1,0\n", 3),
              (Values{1.5, 2.5, 3.5, 1, 0, 1, 0, 1, 0}));
    expect_rhs_refusal(std::string(header) + "7,1,0\n5,0,1\n9,1,0\n", "may be row names or values");
  }
  for (const char* cell : {"1.5%", "$5", "12 kg", "5 m2", "(7)", "EUR 5.50", "EUR 17",
                           "np.float64(1.5)", "1.5 (0.1)"}) {
    expect_rhs_refusal(fmt::format("u,v\n{0},1\n{0},2\n{0},3\n", cell), "line 2: cell 1 is");
  }
  for (const auto& [cell, value] :
       {std::pair{"\"1,200.50\"", 1200.5}, {"TRUE", 1}, {"1 234", 1234}}) {
    EXPECT_EQ(read_general(fmt::format("u,v\n{0},1\n{0},2\n{0},3\n", cell), 3),
              (Values{value, value, value, 1, 2, 3}));
  }
  EXPECT_EQ(read_general("day,y\n2024-01-01,3\n2024-01-02,5\n2024-01-03,7\n", 3),
            (Values{3, 5, 7}));
  for (const char* text :
       {"id,y\n8,3\n8,5\n9,7\n", "id,y\n1,3\n2,5\nX,7\n", "id,y\n1M,3\n3M,5\n6M,7\n",
        "10_A\t3\n11_A\t5\n12_A\t7\n", "\"1\" 3\n\"2\" 5\n\"X\" 7\n",
        "2020Q4,3\n2021Q1,5\n2021Q2,7\n", "day,y\n1 Jan 2024,3\n2 Jan 2024,5\n3 Jan 2024,7\n",
        "day;y\n01.01.2024;3\n02.01.2024;5\n03.01.2024;7\n"})
    EXPECT_EQ(read_general(text, 3), (Values{3, 5, 7})) << text;
}

TEST_F(DoubtfulTables, NoColumnIsDroppedOrFittedWithoutAWord) {
  const auto warnings = [&](const char* text, const TableFormat& format = {}) {
    return GeneralMatrixFile(folder_.write("t.csv", text), 4, format).warnings();
  };
  const char* as_names = "--rhs-row-names no for 4 x 2; without that, it is 4 x 1";
  const char* as_values = "--rhs-row-names yes for 4 x 1; without that, it is 4 x 2";
  for (const auto& [text, warning, has_names] :
       {std::tuple{"size,y\n5k,1\n6M,2\n7k,3\n8B,4\n", as_names, true},
        {"ill,y\nyes,1\nno,2\nyes,3\nno,4\n", as_names, true},
        {"x\n7 3.5\n5 5\n60 7\n2 1\n", as_names, true},
        {"X,y\n1,7\n2,5\n3,9\n4,1\n", as_values, false},
        {"cow,y\n71,0.5\n20,5.5\n35,9.1\n48,1.2\n", as_values, false},
        {"y,Unnamed: 0\n7,0\n5,1\n9,2\n1,3\n", "\"Unnamed: 0\" looks like an index", false}}) {
    EXPECT_THAT(warnings(text), ::testing::ElementsAre(HasSubstr(warning)));
    EXPECT_EQ(warnings(text, {.row_names = has_names}), Texts{});
  }
  EXPECT_EQ(warnings("day,y\n2024-01-01,3\n2024-01-02,5\n2024-01-03,7\n2024-01-04,1\n"), Texts{});
  EXPECT_THAT(
      GeneralMatrixFile(folder_.write("t.csv", "40,45,70\n1.5,2,3\n4,5,6.5\n")).warnings(),
      ::testing::ElementsAre(HasSubstr("--header yes for 2 x 3; without that, it is 3 x 3")));
}

TEST_F(DoubtfulTables, AScaleFactorIsNotPassedOver) {
  for (const char* line :
       {"1.0e+03 *", "a = 1e3*", "1.0e+03 \u00d7", "Common scale factor is 1000"})
    expect_refusal(fmt::format("{}\n\n4 1\n1 3\n", line), "is the scale factor");
  EXPECT_THAT(MatrixFile(folder_.write("a.txt", "Covariance (x 10^-3)\n\n4 1\n1 3\n")).warnings(),
              ::testing::ElementsAre(HasSubstr("may give a scale factor")));
}

TEST_F(DoubtfulTables, CommasAreNotTakenForDecimalOnesAgainstTheShape) {
  expect_rhs_refusal("u,v\n1,10\n2,20\n3,05\n", "either two columns, or one with decimal commas");
  EXPECT_EQ(read("\"Covariance, 2024\"\n4,1\n1,3\n"), real_);
  expect_refusal("V1\n4,25\n", "either two columns, or one with decimal commas");
}

TEST_F(DoubtfulTables, RightHandSidesMustBeInTheMatrixsOrder) {
  const auto match = [&](const char* a, const char* b) {
    GeneralMatrixFile(folder_.write("b.csv", b), 2)
        .require_rows_of(MatrixFile(folder_.write("a.csv", a)));
  };
  const char* only_columns = "\"\",\"a\",\"b\"\n\"1\",4,1\n\"2\",1,3\n";
  const char* mangled = "\"X101\",\"X102\"\n4,1\n1,3\n";
  for (const auto& [a, b, cause] :
       {std::tuple{only_columns, ",y\nb,1.5\na,2.5\n", "row 1 is \"b\""},
        {mangled, "id,y\n102,1.5\n101,2.5\n", "row 1 is \"102\""},
        {mangled, "animal,y\n102,1.5\n101,2.5\n", "holds the matrix's row names"}}) {
    EXPECT_THAT(([&, a = a, b = b] { match(a, b); }),
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  }
  EXPECT_NO_THROW(match(only_columns, ",y\na,1.5\nb,2.5\n"));
  EXPECT_NO_THROW(match(only_columns, ",y\n0,1.5\n1,2.5\n"));
  EXPECT_NO_THROW(match(only_columns, "time,y\n1,1.5\n2,2.5\n"));
  EXPECT_NO_THROW(match(mangled, "id,y\n101,1.5\n102,2.5\n"));
}

TEST_F(DoubtfulTables, RowsAreNeverLostAsTitlesUnderAnotherDelimiter) {
  for (const char* text : {"4 1\n1\n", "4,1,0\n7\n", "a,4,1\nb,1,3\n5\n", "4;1\n1;x\n"})
    expect_refusal(text, "line ");
  expect_rhs_refusal("n;a;b;c\nw;x;y;1,5\nv;x;y;2,5\nu;x;y;3,5\n", "line 2: cell 2 is");
  expect_rhs_refusal("1\t\t3\n4\t5\t\n\t7\t8\n", "entry (1, 2) is empty");
}

TEST_F(DoubtfulTables, NoRowIsDroppedOrAddedWithoutAWord) {
  for (const auto& [text, warning] :
       {std::pair{"id,y\na,<0.1\nb,2.5\nc,3.5\n", "line 2: \"a,<0.1\" has as many cells as a row"},
        {"Table 1\nname,2001\na,1.5\nb,2.5\n", "line 2 was taken as values"}}) {
    EXPECT_THAT(GeneralMatrixFile(folder_.write("t.csv", text)).warnings(),
                ::testing::Contains(HasSubstr(warning)));
  }
}

TEST_F(DoubtfulTables, ARowWithAFaultIsNoTitle) {
  for (const auto& [text, line] : {std::pair{"id,u,v\na,n.d.,0.5\nb,1,2\nc,3,4\n", 2},
                                   {",y\na,1.5\nb,<0.1\nc,2.5\n", 3},
                                   {"a,1.5\nb,n.d.\nc,3.5\n", 2},
                                   {"day,x,y\nMon,1.5,\nTue,2.5,\nWed,3.5,2\nThu,1,4\n", 2},
                                   {"name,x\na,\nb,1.5\nc,2\n", 2},
                                   {"name,x\na,1.5\nb,\nc,3.5\n", 3},
                                   {"name,x\na,1.5\nb,2.5\nc,\n", 4},
                                   {"0,n.d.\n1,2.5\n", 1},
                                   {"1.5,2.5,\n3,1,4\n2,7,1\n", 1},
                                   {"a,4,1\n5\n", 1}}) {
    EXPECT_THAT(([&, text = text] { read_general(text); }),
                ThrowsMessage<InvalidArgument>(HasSubstr(fmt::format("line {}: ", line))))
        << text;
  }
}

TEST_F(DoubtfulTables, ALastLineBeyondManyTitlesIsNotTakenForASize) {
  std::string text;
  for (int line = 0; line < 250; ++line) text += "no numbers\n";
  expect_refusal(text + "3\n", "no row of numbers");
}

TEST_F(DoubtfulTables, EachOptionSettlesWhatTheRefusalNamesItFor) {
  const auto expect = [&](const char* text, const char* advice, const TableFormat& format,
                          const Values& values) {
    const std::string path = folder_.write("t.txt", text);
    EXPECT_THAT([&] { GeneralMatrixFile{path}; },
                ThrowsMessage<InvalidArgument>(HasSubstr(advice)));
    EXPECT_EQ(values_in(GeneralMatrixFile(path, std::nullopt, format)), values) << text;
  };
  expect("1,4\n2,5\n", "--delimiter comma", {.delimiter = ','}, {1, 2, 4, 5});
  expect("1,4\n2,5\n", "--delimiter none", {.delimiter = '\n'}, {1.4, 2.5});
  expect("1,200\t3\n", "--decimal point", {.decimal = '.'}, {1200, 3});
  expect("1,200\t3\n", "--decimal comma", {.decimal = ','}, {1.2, 3});
  expect("2019,2020\n1.5,0.5\n", "--header yes for 1 x 2", {.header = true}, {1.5, 0.5});
  expect("2019,2020\n1.5,0.5\n", "--header no for 2 x 2", {.header = false},
         {2019, 1.5, 2020, 0.5});
  const char* counted = "t,y\n1,0.5\n2,1.5\n3,2.5\n";
  expect(counted, "--row-names yes for 3 x 1", {.row_names = true}, {0.5, 1.5, 2.5});
  expect(counted, "--row-names no for 3 x 2", {.row_names = false}, {1, 2, 3, 0.5, 1.5, 2.5});
  expect("sex,y\nM,1\nM,2\n", "--row-names yes", {.row_names = true}, {1, 2});
}

TEST_F(DoubtfulTables, WhatIsGivenIsNotSecondGuessed) {
  const auto open = [&](const char* text, const TableFormat& format) {
    return GeneralMatrixFile(folder_.write("t.txt", text), std::nullopt, format);
  };
  EXPECT_EQ(values_in(open("id,y\n7,1\n", {.row_names = false})), (Values{7, 1}));
  EXPECT_EQ(values_in(open("0.5 0.1\n0.2 1\n", {.header = true, .row_names = true})), Values{1});
  EXPECT_EQ(open("# a b\n0.5 0.1\n", {.header = true}).names().cols, (Texts{"a", "b"}));
  EXPECT_EQ(values_in(open("Yield\n\n1.5\n2\n", {.header = false})), (Values{1.5, 2}));
  EXPECT_THROW(open("a,b\n1,2\n", {.header = false}), InvalidArgument);
  EXPECT_THROW(open("a,1\nb,2\n", {.row_names = false}), InvalidArgument);
  EXPECT_THROW(open("1;2\n", {.delimiter = ','}), InvalidArgument);
  EXPECT_THROW(open("1.5\n", {.decimal = ','}), InvalidArgument);
  EXPECT_THROW(open("1:2\n", {.delimiter = ':'}), InvalidArgument);

  const TableFormat found = open(";a\nx;0,5\n", {}).table_format().value();
  EXPECT_EQ(std::tuple(found.header, found.row_names, found.delimiter, found.decimal),
            std::tuple(true, true, ';', ','));
}

TEST_F(DoubtfulTables, WhatLiesBeyondTheFirstLinesIsCheckedToo) {
  std::string start;
  for (int row = 0; row < 300; ++row) start += "1;2\n";
  EXPECT_EQ(read_general(start + "1;2,5\n").back(), 2.5);
  for (const char* row : {"1;2;3\n", "1\n", "x;2\n", "1;5%\n"}) {
    EXPECT_THAT([&] { read_general(fmt::format("{0}{1}{0}", start, row)); },
                ThrowsMessage<InvalidArgument>(HasSubstr("line 301: ")));
  }
}

TEST_F(DoubtfulTables, RowsSkippedInOneFileMustBeSkippedInTheOther) {
  const auto pair = [&](const char* x, const char* y) {
    GeneralMatrixFile::right_hand_sides(folder_.write("y.csv", y),
                                        GeneralMatrixFile(folder_.write("x.csv", x)));
  };
  const char* gap_after_one = "a,b\n1.5,2\n,\n3,1\n";
  EXPECT_NO_THROW(pair(gap_after_one, "y\n1\n\n2\n"));
  EXPECT_NO_THROW(pair("a,b\n1.5,2\n3,1\n,\n", "y\n1\n2\n\n"));
  EXPECT_NO_THROW(pair("a,b\n1.5,2\n3,1\n", "y\n\n1\n\n2\n"));
  EXPECT_THROW(pair(gap_after_one, "y\n1\n2\n"), InvalidArgument);
  EXPECT_THROW(pair(gap_after_one, "y\n\n1\n2\n"), InvalidArgument);
  EXPECT_THROW(pair("a,b\n1.5,2\n#7,7\n3,1\n", "y\n#7\n1\n2\n"), InvalidArgument);
}

}  // namespace
}  // namespace tilesolve::testing
