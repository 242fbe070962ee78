// Usage: mpirun -np RANKS bench_cluster [N [ROUNDS]]
// Inverts one matrix with ScaLAPACK at its best block size and grid, and with our defaults, on the
// same ranks, with one computing thread each. The two take turns, and both results are checked.

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "tilesolve/cluster.hpp"

extern "C" {
void Cblacs_get(int, int, int*);
void Cblacs_gridinit(int*, const char*, int, int);
void Cblacs_gridinfo(int, int*, int*, int*, int*);
void Cblacs_gridexit(int);
int numroc_(const int*, const int*, const int*, const int*, const int*);
void pdpotrf_(const char*, const int*, double*, const int*, const int*, const int*, int*);
void pdpotri_(const char*, const int*, double*, const int*, const int*, const int*, int*);
}

namespace {

using namespace tilesolve;

const TestMatrix& problem() {
  static const TestMatrix random(TestMatrix::Kind::Random);
  return random;
}

// Of the slowest rank.
template <class Work>
double seconds_to_invert(const Matrix& a, Work work) {
  problem().load(Uplo::Lower, a);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

class Scalapack {
 public:
  Scalapack(int n, int block, Grid grid) : n_(n), context_(cluster_context(MPI_COMM_WORLD, grid)) {
    Cblacs_get(-1, 0, &blacs_);
    Cblacs_gridinit(&blacs_, "Row", grid.rows, grid.cols);
    int row = 0;
    int col = 0;
    Cblacs_gridinfo(blacs_, &grid.rows, &grid.cols, &row, &col);
    const int zero = 0;
    // A power of two as the leading dimension would cost it cache misses.
    const int ld = numroc_(&n, &block, &row, &zero, &grid.rows) + 8;
    local_.resize(static_cast<std::size_t>(ld) * numroc_(&n, &block, &col, &zero, &grid.cols));
    descriptor_ = {1, blacs_, n, n, block, block, 0, 0, ld};
  }
  Scalapack(const Scalapack&) = delete;
  Scalapack& operator=(const Scalapack&) = delete;
  ~Scalapack() { Cblacs_gridexit(blacs_); }

  Matrix matrix() { return wrap_block_cyclic(context_, local_.data(), descriptor_); }

  double seconds() {
    int info = 0;
    const double taken = seconds_to_invert(matrix(), [&] {
      const int one = 1;
      pdpotrf_("L", &n_, local_.data(), &one, &one, descriptor_.data(), &info);
      if (info == 0) pdpotri_("L", &n_, local_.data(), &one, &one, descriptor_.data(), &info);
    });
    if (info != 0) throw Error(fmt::format("ScaLAPACK gave info = {}", info));
    return taken;
  }

 private:
  int n_;
  Context context_;
  int blacs_ = 0;
  std::array<int, 9> descriptor_{};
  std::vector<double> local_;
};

std::string setting_of(const Matrix& a) {
  const Grid grid = a.context().grid();
  return fmt::format("NB {}, grid {}x{}", a.tile_size(), grid.rows, grid.cols);
}

std::unique_ptr<Scalapack> fastest_scalapack(int n, int ranks, bool prints) {
  std::unique_ptr<Scalapack> best;
  double best_seconds = 0;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows != 0) continue;
    for (const int block : {64, 128, 256, 512}) {
      auto candidate = std::make_unique<Scalapack>(n, block, Grid{rows, ranks / rows});
      const double seconds = candidate->seconds();
      const std::string setting = setting_of(candidate->matrix());
      if (prints) fmt::print("trying ScaLAPACK, {}: {:.3f} s\n", setting, seconds);
      if (best && seconds >= best_seconds) continue;
      best = std::move(candidate);
      best_seconds = seconds;
    }
  }
  return best;
}

// Returns the median.
double checked_result(const char* name, const Matrix& inverse, std::vector<double> times) {
  const double ratio = inverse_ratio(problem(), Uplo::Lower, inverse);
  if (!ratio_passes(ratio)) throw Error(fmt::format("{} fails the check, with {}", name, ratio));
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  if (inverse.context().rank() == 0) {
    fmt::print("{}, {}: median {:.3f} s, from {:.3f} to {:.3f}; residual ratio {:.2f}\n", name,
               setting_of(inverse), median, times.front(), times.back(), ratio);
  }
  return median;
}

void compare(int n, int rounds) {
  Context context({Backend::Starpu});
  const bool prints = context.rank() == 0;
  if (prints) fmt::print("N = {}; {}\n", n, context.description());
  const auto peer = fastest_scalapack(n, context.grid().rows * context.grid().cols, prints);
  const Matrix a = context.allocate_triangle(n, Precision::Double);
  std::vector<double> theirs;
  std::vector<double> ours;
  for (int round = 0; round < rounds; ++round) {
    theirs.push_back(peer->seconds());
    ours.push_back(seconds_to_invert(a, [&] { invert(a); }));
  }
  const double their_time = checked_result("ScaLAPACK", peer->matrix(), theirs);
  const double our_time = checked_result("tilesolve", a, ours);
  if (prints) fmt::print("ScaLAPACK's time over ours: {:.2f}\n", their_time / our_time);
}

}  // namespace

int main(int argc, char** argv) {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread reads the environment yet
  setenv("STARPU_NCPU", "1", 1);
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  // NOLINTEND(concurrency-mt-unsafe)
  openblas_set_num_threads(1);
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  try {
    const int n = argc > 1 ? std::atoi(argv[1]) : 8192;
    const int rounds = argc > 2 ? std::atoi(argv[2]) : 3;
    if (n < 1 || rounds < 1) throw InvalidArgument("N and ROUNDS must be positive numbers");
    compare(n, rounds);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_cluster: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
