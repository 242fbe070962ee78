#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "tests/cluster/job.hpp"
#include "tests/support/files.hpp"

namespace tilesolve::testing {
namespace {

// Each rank has a folder of its own. What the ranks save together goes to that of rank 0.
class ClusterFiles : public ::testing::Test {
 protected:
  ClusterFiles() {
    shared_.resize(4096);
    MPI_Bcast(shared_.data(), static_cast<int>(shared_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    shared_.resize(shared_.find('\0'));
  }
  ~ClusterFiles() override { MPI_Barrier(MPI_COMM_WORLD); }

  std::string file_of(const Dense& values, Precision precision) {
    save(own_.path("in.npy"), holding(alone_, values, precision, 0));
    return own_.path("in.npy");
  }

  ScratchFolder own_;
  std::string shared_ = own_.path("shared.npy");
  Context alone_{{Backend::Cpu}};
  Context job_{{Backend::Starpu}};
  Random random_;
};

std::size_t bytes_read_so_far() {
  std::string name;
  std::size_t bytes = 0;
  std::ifstream("/proc/thread-self/io") >> name >> bytes;
  return bytes;
}

TEST_F(ClusterFiles, AreSavedAsOneProcessSavesThem) {
  constexpr Precision precision = Precision::ComplexSingle;
  const Dense square = random_matrix(random_, 23, 23, precision);
  const Dense tall = random_matrix(random_, 23, 7, precision);
  const auto expect_same_bytes = [&](const Dense& values, const auto& save_as) {
    save_as(own_.path("alone.npy"), holding(alone_, values, precision, 5));
    save_as(shared_, holding(job_, values, precision, 5));
    EXPECT_EQ(content_of(shared_), content_of(own_.path("alone.npy")));
  };
  expect_same_bytes(tall, [](const auto& path, const Matrix& a) { save(path, a); });
  expect_same_bytes(random_matrix(random_, 23, 1, precision),
                    [](const auto& path, const Matrix& a) { save_vector(path, a); });
  for (const Uplo uplo : both_triangles) {
    expect_same_bytes(square, [&](auto path, const Matrix& a) { save_hermitian(path, uplo, a); });
    expect_same_bytes(square, [&](auto path, const Matrix& a) { save_triangular(path, uplo, a); });
  }
  EXPECT_EQ(own_.file_count(), own_rank() == 0 ? 2 : 1);
}

TEST_F(ClusterFiles, AreLoadedAsOneProcessLoadsThem) {
  constexpr Precision precision = Precision::ComplexDouble;
  const auto expect_same_values = [&](Index cols, const auto& load) {
    const Matrix expected = holding(alone_, Dense(23, cols), precision, 5);
    const Matrix found = holding(job_, Dense(23, cols), precision, 5);
    load(expected);
    load(found);
    EXPECT_EQ(download(found).values, download(expected).values);
  };
  const Dense hermitian = random_positive_definite(random_, 23, precision);
  for (const auto trust : {std::optional<Uplo>(), {Uplo::Lower}, {Uplo::Upper}}) {
    Dense values = hermitian;
    if (trust) values(20, 1) = values(8, 9) = 7;
    const MatrixFile file(file_of(values, precision), {.trust = trust, .jitter = 0.5});
    for (const Uplo uplo : both_triangles)
      expect_same_values(23, [&](const Matrix& a) { file.load(uplo, a); });
    expect_same_values(9, [&](const Matrix& a) { file.load_columns(3, a); });
  }
  const GeneralMatrixFile general(file_of(random_matrix(random_, 23, 7, precision), precision));
  expect_same_values(7, [&](const Matrix& a) { general.load(a); });
}

TEST_F(ClusterFiles, ARankReadsOnlyItsOwnTiles) {
  const Dense values = random_positive_definite(random_, 800, Precision::Double);
  const MatrixFile file(file_of(values, Precision::Double), {.trust = Uplo::Lower});
  const Matrix a = job_.allocate_triangle(800, Precision::Double, Uplo::Lower, 50);
  const std::size_t before = bytes_read_so_far();
  if (before == 0) GTEST_SKIP() << "the kernel does not count reads";
  file.load(Uplo::Lower, a);
  const double triangle = 800.0 * 800 / 2 * sizeof(double);
  EXPECT_LT(bytes_read_so_far() - before, 1.25 * triangle / rank_count());

  // A check reads both triangles' worth, and its calls read a little of /proc.
  potrf(Uplo::Lower, a);
  const std::size_t before_check = bytes_read_so_far();
  EXPECT_LT(solve_ratio(file, Uplo::Lower, a), 5);
  EXPECT_LT(bytes_read_so_far() - before_check, 1.25 * 2 * triangle / rank_count());
}

TEST_F(ClusterFiles, ABadEntryThatOneRankReadsIsRefusedByAll) {
  const Matrix a = job_.allocate_triangle(23, Precision::Double, Uplo::Lower, 5);
  Dense values = random_positive_definite(random_, 23, Precision::Double);
  values(17, 6) += 1;
  expect_error<InvalidArgument>(
      [&] { MatrixFile(file_of(values, Precision::Double)).load(Uplo::Lower, a); },
      "not symmetric: entry (18, 7)");
  values(17, 6) = std::nan("");
  expect_error<InvalidArgument>(
      [&] { MatrixFile(file_of(values, Precision::Double)).load(Uplo::Lower, a); },
      "(18, 7) is nan");
}

TEST_F(ClusterFiles, AFailedWriteOnOneRankLeavesTheOldFile) {
  const Matrix a = job_.allocate(24, 24, Precision::Double, 3);
  laset(1, 2, a);
  save(shared_, a);
  const std::string old = content_of(shared_);
  laset(3, 4, a);
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit tight{1000, original.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  if (is_last_rank()) setrlimit(RLIMIT_FSIZE, &tight);
  expect_error<DeviceError>([&] { save(shared_, a); },
                            from_last_rank() + shared_ + ": writing failed");
  setrlimit(RLIMIT_FSIZE, &original);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(content_of(shared_), old);
  EXPECT_EQ(own_.file_count(), own_rank() == 0 ? 1 : 0);
  expect_error<InvalidArgument>([&] { save(shared_ + ".csv", a); }, "writes only .npy");
}

}  // namespace
}  // namespace tilesolve::testing
