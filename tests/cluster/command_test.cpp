#include "tests/apps/command.hpp"

#include <csignal>
#include <filesystem>

#include "tests/support/dense.hpp"

namespace tilesolve::testing {
namespace {

using ::testing::HasSubstr;

TEST(Launcher, SeveralRanksNeedTheStarpuBackEnd) {
  for (const char* launch : {"OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=4",
                             "PMI_RANK=0 PMI_SIZE=4", "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4"})
    expect_refusal(run_built("potri", "8", launch), 2, "4 ranks would do all the work");
  // As in a batch script, outside srun.
  EXPECT_EQ(run_built("potri", "8 --json", "SLURM_PROCID=0 SLURM_NTASKS=4").json().at("ranks"), 1);
}

bool has_starpu() { return exists(build_folder() / "lib" / "libtilesolve_starpu.so"); }

TEST(Launcher, ABuildWithoutStarpuSaysSo) {
  if (has_starpu()) GTEST_SKIP() << "this build has StarPU";
  expect_refusal(run_built("potri", "8 --backend starpu"), 4, "this build has no StarPU module");
}

std::size_t count_of(const std::string& piece, const std::string& text) {
  std::size_t count = 0;
  for (auto at = text.find(piece); at != std::string::npos; at = text.find(piece, at + 1)) ++count;
  return count;
}

class MpiJob : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!has_starpu() || !std::filesystem::exists(TILESOLVE_MPIEXEC))
      GTEST_SKIP() << "needs StarPU and mpiexec";
  }

  /// Each rank runs the shell `script`, in which "$@" is the command.
  [[nodiscard]] Finished launch(int ranks, const std::string& arguments,
                                const std::string& script = "exec \"$@\"") const {
    return run_built(
        "tilesolve", arguments,
        fmt::format(
            "cd '{}'; {} TILESOLVE_JOB_SECONDS=120 '{}/tests/cluster/launch' '{}' {} bash {}",
            folder_.path(""), no_gpu, TILESOLVE_SOURCE_DIR, TILESOLVE_MPIEXEC, ranks,
            folder_.write("rank.sh", "rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\n" + script)));
  }

  /// Every rank must end with the status, and one must say why.
  Finished expect_all_end(int ranks, const std::string& arguments, int status,
                          const std::string& cause, const std::string& prelude = ":") {
    Finished job = launch(ranks, arguments + " --backend starpu",
                          prelude + "\n\"$@\"; echo \"status $?\" >&2");
    EXPECT_EQ(count_of(fmt::format("status {}\n", status), job.err), ranks) << job.err;
    EXPECT_EQ(count_of(cause, job.err), 1) << job.err;
    return job;
  }

  void write_matrix(const char* name, const Dense& values) {
    const Matrix a = alone_.allocate(values.rows, values.cols, Precision::Double);
    upload(values, a);
    save(folder_.path(name), a);
  }

  Dense read_matrix(const char* name) {
    const GeneralMatrixFile file(folder_.path(name));
    const Matrix a = alone_.allocate(file.rows(), file.cols(), file.precision());
    file.load(a);
    return download(a);
  }

  void expect_one_process_answer(int ranks, const std::string& arguments, Precision precision) {
    const Finished alone = run_built("tilesolve", arguments + " --json --output alone.npy",
                                     fmt::format("cd '{}'; {}", folder_.path(""), no_gpu));
    const Finished job = launch(ranks, arguments + " --json --output job.npy --backend starpu");
    ASSERT_EQ(job.status, 0) << job.err;
    EXPECT_EQ(count_of("Back end: starpu", job.err), 1) << job.err;
    EXPECT_EQ(job.json().at("backend"), "starpu");
    EXPECT_EQ(job.json().at("ranks"), ranks);
    const double log_determinant = alone.json().at("logdet");
    EXPECT_NEAR(job.json().at("logdet"), log_determinant,
                200 * detail::unit_roundoff(precision) * log_determinant);
    EXPECT_TRUE(agree(read_matrix("job.npy"), read_matrix("alone.npy"), Part::Full, precision));
  }

  ScratchFolder folder_;
  Context alone_{{Backend::Cpu}};
  Random random_;
};

TEST_F(MpiJob, FilesGoInAndOut) {
  const Dense a = random_positive_definite(random_, 45, Precision::Single);
  write_matrix("a.npy", a);
  write_matrix("b.npy", random_matrix(random_, 45, 3, Precision::Double));
  std::vector<float> triangle;
  std::string individuals;
  for_each_index(45, 45, Part::Upper, [&](Index i, Index j) {
    triangle.push_back(static_cast<float>(a(i, j).real()));
    if (i == j) individuals += fmt::format("family {}\n", i);
  });
  std::ignore = folder_.write("a.grm.id", individuals);
  std::ignore = folder_.write(
      "a.grm.bin", {reinterpret_cast<const char*>(triangle.data()), triangle.size() * 4});

  expect_one_process_answer(4, "invert --input a.npy --nb 8 --check full", Precision::Double);
  expect_one_process_answer(4, "invert --input a.grm.bin --nb 40 --diagonal", Precision::Single);
  expect_one_process_answer(3, "solve --input a.grm.bin --rhs b.npy --nb 8", Precision::Double);
  expect_one_process_answer(2, "factor --input a.npy --nb 8 --grid 2x1 --rcond", Precision::Double);
  expect_one_process_answer(1, "factor 45 8 --of-inverse --precision z", Precision::ComplexDouble);
}

TEST_F(MpiJob, ABadPivotOnTheLastRankEndsAllAlike) {
  Dense a = random_positive_definite(random_, 30, Precision::Double);
  a(28, 28) = -1;
  write_matrix("a.npy", a);
  const Finished job =
      expect_all_end(4, "invert --input a.npy --nb 8 --json --output x.npy", 3, "fails at row 29");
  EXPECT_EQ(job.json().at("info"), 29);
  EXPECT_FALSE(std::filesystem::exists(folder_.path("x.npy")));
}

TEST_F(MpiJob, AFileThatOneRankLacksEndsAllAlike) {
  write_matrix("a.npy", random_positive_definite(random_, 30, Precision::Double));
  expect_all_end(3, "factor --input a.npy --nb 8", 2, "rank 2: a.npy: No such file",
                 "if ((rank == 2)); then mkdir elsewhere; cd elsewhere; fi");
}

TEST_F(MpiJob, TooLittleMemoryOnOneRankEndsAllAlike) {
  expect_all_end(2, "factor 30000", 4, "rank 1: a matrix of 30000 x 30000 needs",
                 "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1\n"
                 "if ((rank == 1)); then ulimit -v 2000000; fi");
}

TEST_F(MpiJob, StarpuIsNotLeftToAbortOverItsFolder) {
  expect_refusal(run_built("potri", "8 --backend starpu",
                           fmt::format("STARPU_PERF_MODEL_DIR={}/below timeout 60",
                                       folder_.write("file", ""))),
                 4, "StarPU cannot write to");
}

TEST_F(MpiJob, RanksThatMpiHasNotJoinedAreRefused) {
  expect_refusal(run_built("potri", "8 --backend starpu", "PMI_RANK=0 PMI_SIZE=4 timeout 60"), 2,
                 "MPI has not joined them");
}

TEST_F(MpiJob, StartsNoMoreWorkersThanThereIsRoomFor) {
  const Finished job =
      launch(2, "invert 8 --backend starpu", "STARPU_NCPU=4 OMP_NUM_THREADS=1 exec \"$@\"");
  EXPECT_THAT(job.err, HasSubstr("1 CPU worker"));
}

TEST_F(MpiJob, AKilledRankEndsTheJob) {
  const Finished job = launch(3, "invert 2048 128 --repeat 100000 --backend starpu",
                              "if ((rank == 1)); then ulimit -t 1; fi; exec \"$@\"");
  EXPECT_EQ(job.status, 128 + SIGKILL);
  EXPECT_THAT(job.err, HasSubstr("Killed"));
}

TEST_F(MpiJob, WhatItCannotDoIsRefusedByName) {
  const std::vector<std::pair<const char*, const char*>> refusals{
      {"solve 8 --general --rhs b.npy", "has no --general (GETRF)"},
      {"lstsq --input a.npy --rhs b.npy", "has no lstsq (GEQRF)"},
      {"invert 8 --dag a.dot", "has no --dag"},
      {"invert 8 --trace a.json", "has no --trace"},
      {"invert 8 --device-memory 1G", "has no --device-memory"},
      {"invert --input a.csv", "only from .npy and .grm.bin"},
      {"invert 8 --output a.mtx", "writes only .npy"},
      {"invert 8 --grid 2x2", "a 2x2 grid does not fit the job's 2 ranks"}};
  for (const auto& [arguments, cause] : refusals) expect_all_end(2, arguments, 2, cause);

  const Finished copies = launch(2, "invert 8");
  EXPECT_EQ(copies.status, 2);
  EXPECT_EQ(copies.out, "");
  EXPECT_THAT(copies.err, HasSubstr("give --backend starpu"));
}

TEST_F(MpiJob, NoRankHoldsHalfOfTheTriangle) {
  const auto peak_bytes = [&](const std::string& size) {
    const Finished job = launch(4, fmt::format("invert {} --backend starpu", size),
                                "exec time --format %M --output peak$rank \"$@\"");
    EXPECT_EQ(job.status, 0) << job.err;
    std::array<double, 4> peaks{};
    for (int rank = 0; rank < 4; ++rank)
      peaks.at(rank) = 1024 * std::stod(content_of(folder_.path(fmt::format("peak{}", rank))));
    return peaks;
  };
  const auto idle = peak_bytes("1");
  const auto busy = peak_bytes("6144 192");
  const double triangle = 6144.0 * 6145 / 2 * sizeof(double);
  for (int rank = 0; rank < 4; ++rank) {
    const double share = (busy.at(rank) - idle.at(rank)) / triangle;
    EXPECT_GT(share, 0.2);
    EXPECT_LT(share, 0.45);
  }
}

}  // namespace
}  // namespace tilesolve::testing
