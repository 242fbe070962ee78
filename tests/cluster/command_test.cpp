#include "tests/apps/command.hpp"

#include <csignal>
#include <filesystem>

#include "tests/support/dense.hpp"
#include "tiles/executors/starpu/gpu_choice.hpp"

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
    const char* figure = arguments.starts_with("lstsq") ? "residual_norm" : "logdet";
    const double expected = alone.json().at(figure);
    EXPECT_NEAR(job.json().at(figure), expected, 200 * detail::unit_roundoff(precision) * expected);
    EXPECT_TRUE(agree(read_matrix("job.npy"), read_matrix("alone.npy"), Part::Full, precision));
  }

  /// Of four ranks' peak resident memory, above that of a job with nothing to do.
  void expect_shares_of(double entries, const std::string& arguments) {
    const auto peak_bytes = [&](const std::string& command) {
      const Finished job = launch(4, command + " --backend starpu",
                                  "exec time --format %M --output peak$rank \"$@\"");
      EXPECT_EQ(job.status, 0) << job.err;
      std::array<double, 4> peaks{};
      for (int rank = 0; rank < 4; ++rank)
        peaks.at(rank) = 1024 * std::stod(content_of(folder_.path(fmt::format("peak{}", rank))));
      return peaks;
    };
    const auto idle = peak_bytes("invert 1");
    const auto busy = peak_bytes(arguments);
    for (int rank = 0; rank < 4; ++rank) {
      const double share = (busy.at(rank) - idle.at(rank)) / (entries * sizeof(double));
      EXPECT_GT(share, 0.2) << arguments;
      EXPECT_LT(share, 0.45) << arguments;
    }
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

TEST_F(MpiJob, GeneralFilesGoInAndOut) {
  Dense a = random_matrix(random_, 45, 45, Precision::Double);
  for_each_index(8, 8, Part::Full, [&](Index i, Index j) { a(i, j) = 0; });
  for (Index i = 0; i < 45; ++i) a(i, (i + 20) % 45) += 20;
  write_matrix("a.npy", a);
  write_matrix("tall.npy", random_matrix(random_, 45, 19, Precision::Double));
  write_matrix("b.npy", random_matrix(random_, 45, 3, Precision::Double));

  expect_one_process_answer(4, "invert --general --input a.npy --nb 8 --check full",
                            Precision::Double);
  expect_one_process_answer(3, "solve --general --input a.npy --rhs b.npy --nb 8 --rcond",
                            Precision::Double);
  expect_one_process_answer(2, "factor --general --input a.npy --nb 8 --grid 2x1 --pivots p.npy",
                            Precision::Double);
  EXPECT_EQ(read_matrix("p.npy")(0, 0), 26.0);
  expect_one_process_answer(4, "lstsq --input tall.npy --rhs b.npy --nb 8", Precision::Double);

  for (Index i = 0; i < 45; ++i) a(i, 30) = 0;
  write_matrix("a.npy", a);
  expect_all_end(4, "invert --general --input a.npy --nb 8", 3, "column 31 is exactly zero");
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

// No check before the call knows of this limit, which stands for another program taking the memory.
TEST_F(MpiJob, MemoryThatRunsOutInACallEndsTheJob) {
  const Finished job =
      launch(2, "invert 2048 512 --backend starpu",
             "if ((rank == 1)); then export STARPU_LIMIT_CPU_MEM=1; fi; exec \"$@\"");
  EXPECT_EQ(job.status, 4);
  EXPECT_THAT(job.err, HasSubstr("rank 1 ran out of host memory in the middle of a call"));
}

// StarPU says when it measures the host, and only the helper is told to keep quiet about it.
TEST_F(MpiJob, StarpuMeasuresTheHostInAnotherProcess) {
  const std::filesystem::path lib = folder_.path("lib");
  std::filesystem::create_directory(lib);
  for (const char* file : {"libtilesolve.so.0.1", "libtilesolve_starpu.so"})
    std::filesystem::copy_file(build_folder() / "lib" / file, lib / file);
  const std::string command = fmt::format("STARPU_SILENT=0 LD_PRELOAD={} exec \"$@\"",
                                          (lib / "libtilesolve.so.0.1").string());
  EXPECT_THAT(launch(1, "invert 8 --backend starpu", command).err, HasSubstr("cannot start"));

  const std::string helper = folder_.write(
      "lib/tilesolve_starpu_calibrate",
      fmt::format("#!/bin/sh\nSTARPU_SILENT=1 exec '{}/lib/tilesolve_starpu_calibrate'",
                  build_folder().string()));
  std::filesystem::permissions(helper, std::filesystem::perms::owner_all);
  const Finished job = launch(2, "invert 8 --backend starpu", command);
  EXPECT_EQ(job.status, 0) << job.err;
  EXPECT_EQ(count_of("calibrating", job.err), 0) << job.err;

  std::ignore = folder_.write("lib/tilesolve_starpu_calibrate", "#!/bin/sh\n");
  EXPECT_EQ(count_of("calibrating", launch(1, "invert 8 --backend starpu", command).err), 1);
}

TEST(StarpuGpus, RanksTakeThemInTurnWithinStarpusLimit) {
  using detail::starpu::choose_gpu;
  EXPECT_EQ(choose_gpu({}, 3, 4, 4, 5).gpu, 1);
  EXPECT_EQ(choose_gpu({}, 3, 4, 4, 5).sharers, 2);
  EXPECT_EQ(choose_gpu({3, 1}, 8, 4, 0, 1).gpu, 3);
  EXPECT_THAT([] { choose_gpu({}, 8, 4, 4, 8); },
              ::testing::ThrowsMessage<DeviceError>(HasSubstr("--enable-maxcudadev=8")));
  EXPECT_THROW(choose_gpu({2}, 2, 4, 0, 1), InvalidArgument);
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
  expect_shares_of(6144.0 * 6145 / 2, "invert 6144 192");
}

TEST_F(MpiJob, NoRankHoldsHalfOfAGeneralMatrix) {
  expect_shares_of(5120.0 * 5120, "invert 5120 160 --general --matrix unsymmetric");
}

TEST_F(MpiJob, NoRankHoldsHalfOfATallMatrix) {
  const Matrix a = alone_.allocate(12000, 2048, Precision::Double);
  RandomMatrix().load_columns(0, a);
  save(folder_.path("a.npy"), a);
  write_matrix("b.npy", random_matrix(random_, 12000, 1, Precision::Double));
  expect_shares_of(12000.0 * 2048, "lstsq --input a.npy --rhs b.npy");
}

}  // namespace
}  // namespace tilesolve::testing
