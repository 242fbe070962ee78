// The forms in which tables are read.

#include <fmt/ranges.h>

#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

class Tables : public FileTest {
 protected:
  // Each form must give the matrix, whatever its line ends, and with the usual clutter around it.
  void expect_matrix(std::initializer_list<const char*> forms, const Texts& names = {}) {
    for (const std::string form : forms) {
      for (const std::string& text : {form, "\xEF\xBB\xBF" + form, with_line_ends(form, "\r\n"),
                                      with_line_ends(form, "\r"), form.substr(0, form.size() - 1),
                                      "\n" + form + " \n\n", "# one, two\n% 3\n" + form + "# end\n",
                                      "Covariance of daily returns in 2024\n\n" + form}) {
        SCOPED_TRACE(text);
        EXPECT_NO_THROW({
          EXPECT_EQ(read(text), matrix_);
          EXPECT_EQ(MatrixFile(folder_.path("input")).names().cols, names);
        });
      }
    }
  }

  static std::string with_line_ends(std::string_view text, const char* end) {
    std::string result;
    for (const char letter : text) result += letter == '\n' ? end : std::string{letter};
    return result;
  }
};

TEST_F(Tables, PlainOnesInEveryDialect) {
  expect_matrix({
      "4,1,-0.5\n1,3,2\n-0.5,2,9\n",
      "4, 1, -.5\n+1, 3., 2\n\n-5e-1, 2, 9\n",
      "4,1,-0.5,\n1,3,2,\n-0.5,2,9,\n,,,\n",
      "4\t1\t-0.5\t\n1\t3\t2\t\n-0.5\t2\t9\t\n",
      "  4.0e+00  1e+00 -5.0e-01\n  1.0D+00 \t 3e+00  2.0e+00\n -5.0e-01  2e+00  9.0e+00\n",
      "4;1;-0,5\n1;3;2\n-0,5;2;9,0\n",
      "4;1;-0.5\n1;3;2\n-0.5;2;9\n",
      "4,0 1,0 -0,5\n1,0 3,0 2,0\n-0,5 2,0 9,0\n",
      "4,1,\"-0,5\"\n1,3,2\n\"-0,5\",2,9\n",
      "\"4\",\"1\",\"-0.5\"\n\"1\",\"3\",\"2\"\n\"-0.5\",\"2\",\"9\"\n",
      "Title,,\n4,1,-0.5\n1,3,2\n-0.5,2,9\n",
      "sep=;\nRows;3\n\n4;1;-0,5\n1;3;2\n-0,5;2;9\n",
  });
}

TEST_F(Tables, WithNames) {
  expect_matrix(
      {
          "a,b,c\n4,1,-0.5\n1,3,2\n-0.5,2,9\n",
          "a,4,1,-0.5\nb,1,3,2\nc,-0.5,2,9\n",
          ",a,b,c\na,4,1,-0.5\nb,1,3,2\nc,-0.5,2,9\n",
          "id\ta\tb\tc\na\t4\t1\t-0.5\nb\t1\t3\t2\nc\t-0.5\t2\t9\n",
          "#id a b c\na 4 1 -0.5\nb 1 3 2\nc -0.5 2 9\n",
          "\"a\" \"b\" \"c\"\n\"a\" 4 1 -0.5\n\"b\" 1 3 2\n\"c\" -0.5 2 9\n",
          "\"\";\"a\";\"b\";\"c\"\n\"1\";4;1;-0,5\n\"2\";1;3;2\n\"3\";-0,5;2;9\n",
          ",a,b,c\n0,4,1,-0.5\n1,1,3,2\n2,-0.5,2,9\n",
          ",a,b,c,\n,m,m,kg,\na,4,1,-0.5,\nb,1,3,2,\nc,-0.5,2,9,\n",
      },
      {"a", "b", "c"});
  expect_matrix({",#a,b;c,% d\n#a,4,1,-0.5\nb;c,1,3,2\n% d,-0.5,2,9\n"}, {"#a", "b;c", "% d"});
}

TEST_F(Tables, WithNamesThatEndInNumbers) {
  expect_matrix(
      {"\tLine 1\tLine 2\tLine 3\nLine 1\t4\t1\t-0.5\nLine 2\t1\t3\t2\nLine 3\t-0.5\t2\t9\n",
       "Line 1\t4\t1\t-0.5\nLine 2\t1\t3\t2\nLine 3\t-0.5\t2\t9\n"},
      {"Line 1", "Line 2", "Line 3"});
  EXPECT_EQ(read_general("name,Year 1\nPlot 1,10\nPlot 2,11\nPlot 3,15\n", 3),
            (Values{10, 11, 15}));
  EXPECT_EQ(read_general("\ty\nLine 1\t3\nLine 2\t5\nLine 3\t7.5\n", 3), (Values{3, 5, 7.5}));
}

TEST_F(Tables, WithNumbersAsNames) {
  expect_matrix(
      {
          "\"\",\"7\",\"5\",\"60\"\n\"7\",4,1,-0.5\n\"5\",1,3,2\n\"60\",-0.5,2,9\n",
          "\"7\",\"5\",\"60\"\n4,1,-0.5\n1,3,2\n-0.5,2,9\n",
          ",7,5,60\n7,4,1,-0.5\n5,1,3,2\n60,-0.5,2,9\n",
          "id,7,5,60\n7,4,1,-0.5\n5,1,3,2\n60,-0.5,2,9\n",
          "7 5 60\n7 4 1 -0.5\n5 1 3 2\n60 -0.5 2 9\n",
          "7,5,60\n4,1,-0.5\n1,3,2\n-0.5,2,9\n",
          "Three long words\n\"7\" \"5\" \"60\"\n4 1 -0.5\n1 3 2\n-0.5 2 9\n",
          "7,4,1,-0.5\n5,1,3,2\n60,-0.5,2,9\n",
      },
      {"7", "5", "60"});
  expect_matrix(
      {
          ",0,1,2\n0,4,1,-0.5\n1,1,3,2\n2,-0.5,2,9\n",
          "Unnamed: 0,0,1,2\n0,4,1,-0.5\n1,1,3,2\n2,-0.5,2,9\n",
          "id,0,1,2\na,4,1,-0.5\nb,1,3,2\nc,-0.5,2,9\n",
          "0,1,2\n4,1,-0.5\n1,3,2\n-0.5,2,9\n",
      },
      {"0", "1", "2"});
  expect_matrix({",1,2,X\n1,4,1,-0.5\n2,1,3,2\nX,-0.5,2,9\n", "1,4,1,-0.5\n2,1,3,2\nX,-0.5,2,9\n"},
                {"1", "2", "X"});
  EXPECT_EQ(read(",0.5,1,2,5\n0.5,1,0,0,0\n1,0,1,0,0\n2,0,0,1,0\n5,0,0,0,1\n").size(), 16);
}

TEST_F(Tables, OneTriangle) {
  expect_matrix({"4\n1 3\n-0.5 2 9\n", "4,,\n1,3,\n-0.5,2,9\n", "4;NA;NA\n1;3;NA\n-0,5;2;9\n",
                 "4,1,-0.5\n,3,2\n,,9\n", "4 1 -0.5\nNA 3 2\nNA NA 9\n"});
  expect_matrix({",a,b,c\na,4\nb,1,3\nc,-0.5,2,9\n", "a 4\nb 1 3\nc -0.5 2 9\n",
                 "a b c\n4\n1 3\n-0.5 2 9\n", "\ta\tb\tc\na\t4\t1\t-0.5\nb\t\t3\t2\nc\t\t\t9\n"},
                {"a", "b", "c"});
  EXPECT_EQ(read("4\n1,3\n", {.trust = Uplo::Upper}), real_);
  EXPECT_EQ(read("3\n1 3\n0 0 3\n0 0 0 3\n").size(), 16);  // which is also 3, then 9 values
}

TEST_F(Tables, SizeFirst) {
  expect_matrix({"3\n4\n1\n-0.5\n1\n3\n2\n-0.5\n2\n9\n", "3\n4 1 -0.5\n1 3 2\n-0.5 2 9\n",
                 "  3\n4 1 -0.5 1\n3 2 -0.5 2\n9\n", "3 4 1 -0.5 1 3 2 -0.5 2 9\n",
                 "3\n4\n1 3\n-0.5 2 9\n"});
  EXPECT_EQ(read("2\n4 1\n1 3\n"), real_);
  EXPECT_EQ(read("2.0e+00\n4.0e+00\n1.0e+00\n1.0e+00\n3.0e+00\n"), real_);
  EXPECT_EQ(read("4\n"), Values{4});
  EXPECT_EQ(read("1\n4\n"), Values{4});
  expect_refusal("100000\n1\n2\n",
                 "line 1: this says that N is 100000, but the file ends after 2 of");
  expect_refusal("2\n4\n1\n1\n3\n5\n", "line 6: there are more than the 4 values");
  expect_refusal("2\n4\nNA\n1\n3\n", "line 3: a cell is empty or NA");
  expect_refusal("4\n4\n1 3\n-0.5 2 9\n", "N is 4, but 3 rows follow");
}

TEST_F(Tables, ComplexOnes) {
  for (const char* text :
       {" (4.0e+00+0.0e+00j)  (1e+00-2e+00j)\n (1+2j)  (9+0j)\n", "4,1-2i\n1+2i,9\n",
        ",a,b\na,(4+0j),(1+-2j)\nb,(1+2j),(9+0j)\n", "4\n1,0+2,0i;9\n"}) {
    EXPECT_EQ(read(text), complex_) << text;
  }
}

TEST_F(Tables, MarksBetweenThousandsAreNotTakenForDecimalOnes) {
  expect_refusal("1,200\t30\n30\t4,500\n",
                 "\"1,200\" may have a decimal mark or one between thousands");
  expect_refusal("1.200;30\n30;4.500\n", "between thousands");
  expect_refusal("1.25;0,5\n0,5;4\n", "use one decimal mark");
  expect_refusal("4,0.5\n0.5,\"1,20\"\n", "use one decimal mark");
  for (const char* text :
       {"1.200;0,5\n0,5;4\n", "\"1,200\",0.5\n0.5,4\n", "1.200,0;0,5\n0,5;4\n",
        "1'200\t0.5\n0.5\t4\n", "1 200,0\t0,5\n0,5\t4\n", "1\u202f200;0,5\n0,5;4\n"}) {
    EXPECT_EQ(read(text), (Values{1200, 0.5, 0.5, 4})) << text;
  }
  EXPECT_EQ(read("1,200;1\n1;4,500\n"), (Values{1.2, 1, 1, 4.5}));
}

TEST_F(Tables, RightHandSides) {
  for (const char* text :
       {"3\n5\n7.5\n", "3,5,7.5\n", "ID,y\n70,3\n4,5\n9,7.5\n", "\"x\"\n3\n5\n7,5\n",
        "3,00\n5,00\n7,50\n", "id,0\n0,3\n1,5\n2,7.5\n", "3,\n5,\n7.5,\n", "3\n3\n5\n7.5\n",
        "y\n3\n5\n7.5\n", "0\n3\n5\n7.5\n", ",0\n0,3\n1,5\n2,7.5\n", "id,0\na,3\nb,5\nc,7.5\n",
        "a 3\nb 5\nc 7.5\n", "\"\";\"x\"\n\"1\";3\n\"2\";5\n\"3\";7,5\n",
        "\"x\"\n\"1\" 3\n\"2\" 5\n\"3\" 7.5\n", "x\n1\t3\n2\t5\n3\t7.5\n",
        "Yield, in 2024\n3\n5\n7.5\n", "Report\n\"\"\ny\n3\n5\n7.5\n"}) {
    EXPECT_NO_THROW(EXPECT_EQ(read_general(text, 3), (Values{3, 5, 7.5})) << text) << text;
  }
  for (const char* text :
       {"1, 4\n2, 5\n3, 6\n", "1,4.0\n2,5\n3,6\n", "u,v\n1,4\n2,5\n3,6\n", "0,1\n1,4\n2,5\n3,6\n",
        "3\n1 4\n2 5\n3 6\n", ",v,u\nu,1,4\nv,2,5\nw,3,6\n"}) {
    EXPECT_NO_THROW(EXPECT_EQ(read_general(text, 3), (Values{1, 2, 3, 4, 5, 6})) << text) << text;
  }
  expect_rhs_refusal("0,3.5\n1,5\n2,7\n", "may be row names or values");
  EXPECT_EQ(read_general("x\n7 3.5\n5 5\n60 7\n", 3), (Values{3.5, 5, 7}));  // some rows from R
  expect_rhs_refusal("1,4\n2,5\n3,6\n", "either two columns, or one with decimal commas");
  expect_rhs_refusal("y\n1\n2,5\n3,6\n", "either two columns, or one with decimal commas");
  expect_rhs_refusal("0\n1.5\n\"\"\n3\n", "is empty or NA");
  expect_rhs_refusal("u,v\n1,\n2,\n3,\n", "the header has 2 cells");
  expect_rhs_refusal("u\tv\tw\n1\t4\t\n2\t5\t\n3\t6\t\n", "the header has 3 cells");
  expect_rhs_refusal("FID IID y\n1 4\n2 5\n3 6\n", "the header has 3 cells");
  expect_rhs_refusal("1,4\n2,\n3,6\n", "line 2: entry (2, 2) is missing");
  expect_rhs_refusal("1,4\n2,5\n3,nan\n", "entry (3, 2) is nan");
  expect_rhs_refusal("y\nNA\n2\n3\n", "line 2: entry (1, 1) is empty or NA");
  expect_rhs_refusal("1,050\n2,300\n7\n", "between thousands");
  expect_rhs_refusal("0 1 2\n3 3\n3 0.2\n5 2\n", "line 2: entry (2, 3) is missing");
  expect_rhs_refusal("y\n1\nNA\n3\n", "line 3: entry (2, 1) is empty or NA");
}

TEST_F(Tables, ATitleMayEndInANumber) {
  for (const char* title : {"Table 1\n\n", "N = 250\n\n"}) {
    SCOPED_TRACE(title);
    for (const char* table : {"   a b c\na 4 1 -0.5\nb 1 3 2\nc -0.5 2 9\n",
                              "   0 1 2\n0 4 1 -0.5\n1 1 3 2\n2 -0.5 2 9\n"})
      EXPECT_EQ(read(std::string(title) + table), matrix_) << table;
    for (const char* table : {"y\na 3\nb 5\nc 7.5\n", "name y\na 3\nb 5\nc 7.5\n"})
      EXPECT_EQ(read_general(std::string(title) + table, 3), (Values{3, 5, 7.5})) << table;
  }
}

TEST_F(Tables, AHeaderOfNumbersMayFollowAnotherLine) {
  for (const char* text :
       {"site,rain,rain\n,2001,2002\na,1.5,2\nb,2.5,3\n", "Yield, t/ha\n,0,1\n0,1.5,2\n1,2.5,3\n"})
    EXPECT_EQ(read_general(text), (Values{1.5, 2.5, 2, 3})) << text;
  EXPECT_EQ(read("Table 1\n   a b\na 4 1\nb 1 3\n"), real_);
}

TEST_F(Tables, ATitleOfTwoCellsDoesNotHideTheHeader) {
  for (const char* text :
       {"Export,today\nid,y\n8,3\n8,5\n9,7\n", "Yield, 2024\n,y\n8,3\n8,5\n9,7\n"})
    EXPECT_EQ(read_general(text), (Values{3, 5, 7})) << text;
}

TEST_F(Tables, InUtf16OfEitherByteOrder) {
  std::u16string names;
  for (int i = 0; i < 100; ++i) names += u"\U0001F600é";  // so that a read ends inside a pair
  std::string bytes = bytes_of<char16_t>([&] {
    const std::u16string text = u"\uFEFF" + names + u"\tb\r\n4\t1\r\n1\t3\r\n";
    return std::vector(text.begin(), text.end());
  }());
  for (int order = 0; order < 2; ++order) {
    EXPECT_EQ(read(bytes), real_);
    EXPECT_EQ(MatrixFile(folder_.path("input")).names().cols[0],
              std::filesystem::path(names).string());
    for (std::size_t at = 0; at < bytes.size(); at += 2) std::swap(bytes[at], bytes[at + 1]);
  }
}

TEST_F(Tables, ThePublicOneMatchesItsReference) {
  const std::vector<PublicMatrix> matrices = public_matrices();
  if (matrices.empty()) GTEST_SKIP() << "the public matrices are not there";
  const auto table = std::ranges::find_if(
      matrices, [](const PublicMatrix& matrix) { return matrix.path.extension() == ".csv"; });
  ASSERT_NE(table, matrices.end());
  const MatrixFile file(table->path);
  const Matrix a = context_.allocate_triangle(file.size(), file.precision());
  file.load(Uplo::Lower, a);
  const auto inversion = invert(a, Uplo::Lower);
  EXPECT_NEAR(inversion.log_determinant / table->log_determinant, 1, 1e-7);
  EXPECT_NEAR(inversion.trace_of_inverse / table->trace_of_inverse, 1, 1e-7);
}

// The fast way of reading a number must round as the C library does.
TEST_F(Tables, NumbersOfAnyLengthRoundCorrectly) {
  Random random(7);
  std::string text;
  Values expected;
  for (int count = 0; count < 20000; ++count) {
    std::string number = coin(random) ? "-" : "";
    const Index length = between(random, 1, 22);
    const Index point = between(random, 0, length);
    for (Index i = 0; i < length; ++i)
      number += (i == point ? "." : "") + std::to_string(between(random, 0, 9));
    if (coin(random)) number += fmt::format("e{}", between(random, -30, 30));
    text += (count == 0 ? "" : " ") + number;
    expected.emplace_back(std::strtod(number.c_str(), nullptr));
  }
  EXPECT_TRUE(read_general(text) == expected);
}

struct Style {
  char separator;
  bool decimal_comma, header, row_names, corner, triangle, trailing;
  const char* line_end;
};

std::string spell_table(const Dense& a, const Style& style) {
  std::string text;
  const auto add_line = [&](const Texts& cells) {
    text += fmt::format("{}{}{}", fmt::join(cells, std::string{style.separator}),
                        std::string(style.trailing ? 1 : 0, style.separator), style.line_end);
  };
  Texts names(style.corner && style.row_names ? 1 : 0, "\"\"");
  for (Index i = 0; i < a.rows; ++i) names.push_back(fmt::format("\"{}\"", 3 * i + 1));
  if (style.header) add_line(names);
  for (Index i = 0; i < a.rows; ++i) {
    Texts cells(style.row_names ? 1 : 0, fmt::format("\"{}\"", 3 * i + 1));
    for (Index j = 0; j < (style.triangle ? i + 1 : a.cols); ++j) {
      cells.push_back(fmt::format("{:.16e}", a(i, j).real()));
      if (style.decimal_comma) std::ranges::replace(cells.back(), '.', ',');
    }
    add_line(cells);
  }
  return text;
}

TEST_F(Tables, RandomOnesComeBackToTheLastBit) {
  Random random(8);
  for (int trial = 0; trial < 300; ++trial) {
    const Dense a = wild_symmetric(random, trial % 125 == 0 ? 150 : between(random, 2, 7));
    const char separator = ",;\t "[trial % 4];
    const Style style{
        separator,    separator != ',' && coin(random),
        coin(random), coin(random),
        coin(random), coin(random),
        coin(random), std::array{"\n", "\r\n", "\r", "\n\n"}.at(between(random, 0, 3))};
    const std::string text = spell_table(a, style);
    SCOPED_TRACE(text.substr(0, 1000));
    ASSERT_NO_THROW(ASSERT_TRUE(read(text) == a.values));
  }
}

}  // namespace
}  // namespace tilesolve::testing
