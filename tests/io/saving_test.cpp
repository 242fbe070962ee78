#include <fcntl.h>
#include <unistd.h>

#include "tests/apps/command.hpp"
#include "tests/io/file_test.hpp"

namespace tilesolve::testing {
namespace {

class SavedFiles : public OnEachBackend {};
RUN_ON_EACH_BACKEND(SavedFiles);

TEST_P(SavedFiles, ComeBackToTheLastBit) {
  const ScratchFolder folder;
  GuardedContext machine = make_context({.backend = GetParam(), .grid = {2, 2}});
  std::size_t count = 0;
  for_each_case({.device_memory = tight_budget}, machine, [&](const Case& c) {
    const std::array names{"a.npy", "a.mtx", "a.csv", "a.mtx.gz", "a.TSV"};
    const std::string path = folder.path(names.at(count++ % (c.n == 0 ? 2 : names.size())));
    SCOPED_TRACE(path);
    const auto saved = [&](const Dense& like) {
      const Placed target(c, Dense(like.rows, like.cols));
      GeneralMatrixFile(path).load(target.matrix());
      return target.result().values;
    };
    Dense a = c.positive_definite();
    const Placed source(c, a, c.uplo);
    save_hermitian(path, c.uplo, source.matrix());
    EXPECT_EQ(saved(a), a.values);
    const Placed target(c, Dense(c.n, c.n), c.uplo);
    MatrixFile(path).load(c.uplo, target.matrix());
    EXPECT_TRUE(agree(target.result(), a, part_of(c.uplo), c.precision, 0));

    save_triangular(path, c.uplo, source.matrix());
    for_each_index(c.n, c.n, flipped(part_of(c.uplo)),
                   [&](Index i, Index j) { a(i, j) *= i == j ? 1 : 0; });
    EXPECT_EQ(saved(a), a.values);

    const Dense b = c.general(c.n, c.side());
    save(path, Placed(c, b).matrix());
    EXPECT_EQ(saved(b), b.values);
  });
}

class Saving : public FileTest {
 protected:
  std::array<double, 4> values_{4, -0.1, -0.1, 1e-300};
  const Matrix a_ = context_.wrap(values_.data(), 2, 2, 2);
};

TEST_F(Saving, NamesStayTextInASpreadsheet) {
  const std::string path = folder_.path("a.csv");
  save(path, a_, {{"=1+1", "007"}, {"@x", "a \"b\", c"}, "-id"});
  EXPECT_EQ(content_of(path),
            "\"'-id\",\"'@x\",\"a \"\"b\"\", c\"\n\"'=1+1\",4.0,-0.1\n\"007\",-0.1,1e-300\n");
  std::array complex{Value(-1, -2), Value(0.5, 0)};
  save(folder_.path("a.tsv"), context_.wrap(complex.data(), 1, 2, 1));
  EXPECT_EQ(content_of(folder_.path("a.tsv")), "(-1-2j)\t(0.5+0j)\n");
}

TEST_F(Saving, AnyNamesSurviveTheRoundTrip) {
  const Texts pieces{"=",  "+", "-", "@",  "'", "\"",  ",",  ";", "\t", " ",
                     "\n", "#", "%", "\\", "1", "0.5", "NA", "é", "a"};
  Random random(6);
  const auto draw = [&] {
    std::string name;
    for (Index count = between(random, 1, 4); count > 0; --count)
      name += pieces[between(random, 0, std::ssize(pieces) - 1)];
    return name;
  };
  for (int trial = 0; trial < 150; ++trial) {
    const Texts labels = trial == 2 || trial == 1 ? Texts{"\"", ","} : Texts{draw(), draw()};
    const Names names{trial % 3 == 1 ? Texts{} : labels, trial % 3 == 2 ? Texts{} : labels};
    const std::string path = folder_.path(coin(random) ? "a.csv" : "a.tsv");
    save(path, a_, names);
    SCOPED_TRACE(content_of(path));
    ASSERT_EQ(GeneralMatrixFile(path, 2).names().rows, names.rows);
    ASSERT_EQ(GeneralMatrixFile(path, 2).names().cols, names.cols);
    ASSERT_EQ(MatrixFile(path).names().rows, labels);
    ASSERT_EQ(read_path(path), Values(values_.begin(), values_.end()));
  }
}

TEST_F(Saving, UnusableOutputsAreRefusedAndLeaveNothingBehind) {
  for (const std::string& name :
       Texts{"a.xlsx", "a.npy.gz", "missing/a.npy", std::string(300, 'a') + ".npy"}) {
    EXPECT_THROW(require_writable_matrix_file(folder_.path(name)), InvalidArgument) << name;
  }
  EXPECT_THROW(save(folder_.path("a.csv"), a_, {{"one name"}}), InvalidArgument);
  EXPECT_THROW(save_vector(folder_.path("a.npy"), a_), InvalidArgument);
  EXPECT_THROW(save(folder_.path("a.npy"), context_.allocate_triangle(2, Precision::Double)),
               InvalidArgument);
  require_writable_matrix_file(folder_.path("a.npy"));
  EXPECT_EQ(folder_.file_count(), 0);
}

TEST_F(Saving, KeepsALinkAndThePermissions) {
  namespace fs = std::filesystem;
  const std::string link = folder_.path("link.csv");
  fs::create_symlink("target.csv", link);
  save(link, a_);
  const fs::perms permissions =
      fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(link, permissions);
  save(link, a_);
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(folder_.path("target.csv")).permissions(), permissions);
}

bool has_unnamed_files(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_WRONLY | O_TMPFILE, 0600);
  return descriptor >= 0 && close(descriptor) == 0;
}

// What a killed process would leave.
TEST_F(Saving, NothingChangesBeforeTheCommit) {
  const std::string old = folder_.write("a.csv", "old");
  OutputFiles outputs;
  outputs.save(old, a_);
  outputs.save_text(folder_.path("note"), "new");
  EXPECT_EQ(content_of(old), "old");
  if (has_unnamed_files(folder_.path(""))) {
    EXPECT_EQ(folder_.file_count(), 1);
  }
  outputs.commit();
  EXPECT_EQ(read_path(old), Values(values_.begin(), values_.end()));
  EXPECT_EQ(content_of(folder_.path("note")), "new");
  EXPECT_EQ(folder_.file_count(), 2);
}

TEST_F(Saving, AFailedRenameUndoesThoseBeforeIt) {
  const std::string old = folder_.write("a.csv", "old");
  OutputFiles outputs;
  for (const char* name : {"a.csv", "new.csv", "blocked.csv"}) outputs.save(folder_.path(name), a_);
  std::filesystem::create_directory(folder_.path("blocked.csv"));
  EXPECT_THAT([&] { outputs.commit(); },
              ThrowsMessage<DeviceError>(HasSubstr("blocked.csv: writing failed: Is a directory")));
  EXPECT_EQ(content_of(old), "old");
  EXPECT_EQ(folder_.file_count(), 2);
}

// A limit on a file's size stands in for a full disk. Only the last file of each case exceeds it.
TEST_F(Saving, AFullDiskLeavesEveryOldFileWhole) {
  std::string wide;
  for (int col = 0; col < 2000; ++col) wide += "1.5 ";
  std::ignore = folder_.write("wide.txt", wide);
  const Texts names{"o.npy", "o.csv", "p.csv", "dag", "trace"};
  for (const auto& [arguments, failed] :
       {std::pair{"invert 100 --output o.npy", "o.npy"},
        {"invert 100 --output o.csv", "o.csv"},
        {"invert 8 1 --output o.npy --dag dag", "dag"},
        {"invert 8 1 --output o.npy --trace trace", "trace"},
        {"invert 100 100 --dag dag --trace trace --output o.npy", "o.npy"},
        {"factor --general --input wide.txt --pivots p.csv --dag dag --output o.npy", "o.npy"}}) {
    SCOPED_TRACE(arguments);
    for (const std::string& name : names) std::ignore = folder_.write(name, "old");
    const Finished run = run_built("tilesolve", fmt::format("{} --backend cpu", arguments),
                                   fmt::format("cd '{}'; ulimit -f 8;", folder_.path("")));
    EXPECT_EQ(run.status, 4);
    EXPECT_THAT(run.err, HasSubstr(fmt::format("{}: writing failed: File too large", failed)));
    for (const std::string& name : names) EXPECT_EQ(content_of(folder_.path(name)), "old") << name;
    EXPECT_EQ(folder_.file_count(), names.size() + 1);
  }
}

TEST_F(Saving, AClosedStreamCostsNoFileAndAPipeTakesAPicture) {
  const auto in_shell = [&](const char* rest) {
    return run_built("tilesolve", "invert 6 --backend cpu",
                     fmt::format(R"(cd '{}'; sh -c '"$0" "$@" {}')", folder_.path(""), rest));
  };
  EXPECT_EQ(in_shell("--output o.csv 2>&-").status, 0);
  EXPECT_EQ(MatrixFile(folder_.path("o.csv")).size(), 6);
  EXPECT_EQ(in_shell(">&-").status, 4);
  EXPECT_THAT(in_shell("--dag /dev/stdout | cat").out, HasSubstr("digraph"));
}

}  // namespace
}  // namespace tilesolve::testing
