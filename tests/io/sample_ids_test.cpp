#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::ElementsAre;

class Samples : public FileTest {
 protected:
  GeneralMatrixFile phenotypes(std::string_view text, const char* ids = "1 11\n1 12\n2 13\n") {
    std::ignore = folder_.write("a.rel.id", ids);
    return GeneralMatrixFile::right_hand_sides(
        folder_.write("y.phen", text), MatrixFile(folder_.write("a.rel", "1\n0\t2\n0\t0\t4\n")));
  }

  void expect_refused(const char* text, const char* cause) {
    EXPECT_THAT([&] { phenotypes(text); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)))
        << text;
  }

  const Values in_order_{0.5, 7, 3};
};

TEST_F(Samples, AreMatchedInAnyOrderWithOrWithoutAHeader) {
  for (const char* text :
       {"2 13 3\n1 11 0.5\n1 12 7\n", "FID IID y\n2 13 3\n1 11 0.5\n1 12 7\n",
        "#FID\tIID\ty\n2\t13\t3\n1\t11\t0.5\n1\t12\t7\n",
        "family,animal,y\n2,13,3\n1,11,0.5\n1,12,7\n", "#IID y\n13 3\n11 0.5\n12 7\n",
        "13 3\n11 0.5\n12 7\n", ",y\n13,3\n11,0.5\n12,7\n",
        "\"FID\" \"IID\" \"y\"\n\"1\" 2 13 3\n\"2\" 1 11 0.5\n\"3\" 1 12 7\n",
        ",IID,y\n0,13,3\n1,11,0.5\n2,12,7\n", "0.5\n7\n3\n", ",y\n0,0.5\n1,7\n2,3\n"}) {
    EXPECT_NO_THROW(EXPECT_EQ(values_in(phenotypes(text)), in_order_) << text) << text;
  }
  const GeneralMatrixFile two = phenotypes("2 13 3 30\n1 11 1 10\n1 12 2 20\n");
  EXPECT_EQ(values_in(two), (Values{1, 2, 3, 10, 20, 30}));
  EXPECT_THAT(two.names().rows, ElementsAre("1\t11", "1\t12", "2\t13"));
  EXPECT_THAT(two.warnings(), ElementsAre());
}

TEST_F(Samples, OfAnyKindOfId) {
  EXPECT_EQ(values_in(phenotypes("g 1 3\nf 1 0.5\nf 2 7\n", "f 1\nf 2\ng 1\n")), in_order_);
  EXPECT_EQ(values_in(phenotypes("c c 3\na a 0.5\nb b 7\n", "#IID\na\nb\nc\n")), in_order_);
  EXPECT_EQ(values_in(phenotypes("0 c 3\n0 a 0.5\n0 b 7\n", "0 a\n0 b\n0 c\n")), in_order_);
  EXPECT_EQ(values_in(phenotypes("3 3 3\n1 1 0.5\n2 2 7\n", "1 1\n2 2\n3 3\n")), in_order_);
  // Values that happen to be ids stay values.
  EXPECT_EQ(values_in(phenotypes("1 2\n1 2\n1 0\n", "1 1\n2 2\n3 3\n")),
            (Values{1, 1, 1, 2, 2, 0}));
}

TEST_F(Samples, FaultsAreRefusedByName) {
  expect_refused("1 11 1\n2 13 3\n", "sample \"1 12\" of");
  expect_refused("1 11 1\n1 12 2\n2 13 3\n2 14 4\n", "sample \"2 14\", in row 4, is not in");
  expect_refused("1 11 1\n1 12 2\n9 13 3\n", "sample \"9 13\"");
  expect_refused("FID IID y\n7 7 1\n8 8 2\n9 9 3\n", "sample \"7 7\"");
  expect_refused("1 11 1\n1 12 2\n1 11 3\n", "sample \"1 11\" is repeated, in rows 1 and 3");
  expect_refused("1 11 1\n1 12 NA\n2 13 3\n",
                 "line 2: entry (2, 1) is empty or NA, in the row of \"1 12\"");
  expect_refused("2 13 NA\n1 11 1\n1 12 2\n", "in the row of \"2 13\"");
  for (const char* text : {"IID,y\n11,1.5\n12,\n13,3\n", "FID,IID,y\n1,11,1\n2,13,3\n1,12,\n"})
    expect_refused(text, "12\"");
  expect_refused("2 13 3\n1 11 nan\n1 12 2\n", "sample \"1 11\" has NaN");
  expect_refused("2 13 3\n1 11 .\n1 12 2\n", "in the row of \"1 11\"");
  expect_refused("id,y\n7,1\n8,2\n9,3\n", "sample \"7\", in row 1, is not in");
  expect_refused("y,IID\n3,13\n1,11\n2,12\n", "must be the first columns");
  expect_refused("IID FID y\n13 2 3\n11 1 1\n12 1 2\n", "must be the first columns");
  EXPECT_THAT(phenotypes("1 12 -9\n1 11 1\n2 13 3\n").warnings(),
              ElementsAre(HasSubstr("sample \"1 12\" has -9")));
}

TEST_F(Samples, InALaterColumnAreNotSolvedFor) {
  expect_refused("y sample\n1.5 13\n2.5 11\n3.5 12\n", "column 2 holds the matrix's sample ids");
  expect_refused("age y eid\n40 1.5 13\n51 2.5 11\n33 3.5 12\n", "column 3 holds");
  const char* alone = "#IID\n11\n12\n13\n";
  EXPECT_THAT([&] { phenotypes(",0,1,2\n0,13,13,3\n1,11,11,0.5\n2,12,12,7\n", alone); },
              ThrowsMessage<InvalidArgument>(HasSubstr("holds the matrix's sample ids")));
  EXPECT_THAT(phenotypes("age eid y\n40 13 3\n51 11 0.5\n33 12 7\n", alone).warnings(),
              ElementsAre(HasSubstr("the first 2 columns were taken as names")));
}

TEST_F(Samples, IdsThatDoNotMatchAreNotSolvedFor) {
  for (const char* text : {"7 7 1\n8 8 2\n9 9 3\n", "2.0 13.0 3\n1.0 11.0 1\n1.0 12.0 2\n",
                           "herd cow y\n2 13 3\n1 11 1\n1 19 2\n", "cow y\n13 3\n11 1\n19 2\n"}) {
    expect_refused(text, "--rhs-row-names yes for 3 x 1");
  }
}

TEST_F(Samples, TextMatricesMustAgreeWithTheirIds) {
  std::ignore = folder_.write("a.grm.id", "f a\nf b\n");
  std::ignore = folder_.write("a.rel.id", "f a\nf b\n");
  const auto expect = [&](const char* name, const char* text, const char* cause) {
    EXPECT_THAT([&] { read_path(folder_.write(name, text)); },
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  for (const auto& [name, text] :
       {std::pair{"a.grm", "1 1 9 4\n2 1 9 1\n2 2 9 3\n"}, {"a.rel", "4\t1\n1\t3\n"}}) {
    EXPECT_EQ(read_path(folder_.write(name, text)), real_);
    EXPECT_THAT(MatrixFile(folder_.path(name)).names().rows, ElementsAre("a", "b"));
  }
  EXPECT_EQ(read_path(folder_.write("no_ids.rel", "4\t1\n1\t3\n")), real_);
  expect("a.rel", "4\n", "a.rel.id lists 2 individuals");
  expect("a.grm", "1 1 9 4\n2 1 9 1\n", "ends before entry (2, 2)");
  expect("a.grm", "1 1 9 4\n2 2 9 3\n", "line 2: expected 2, 1,");
  expect("a.grm", "1 1 9 4\n2 1 9 1\n2 2 9 3\n3 1 9 0\n", "line 4: the file goes on");
  expect("no_ids.grm", "1 1 9 4\n", "no_ids.grm.id, which is not there");
}

}  // namespace
}  // namespace tilesolve::testing
