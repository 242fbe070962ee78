// Usage: mpirun -np RANKS bench_cluster [N [ROUNDS [inverse|lu|qr]]]
// Runs one routine with ScaLAPACK at its best block size and grid, and with our defaults, on the
// same ranks, with one computing thread each. The two take turns, and both results are checked.

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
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
void pdgetrf_(const int*, const int*, double*, const int*, const int*, const int*, int*, int*);
void pdgeqrf_(const int*, const int*, double*, const int*, const int*, const int*, double*, double*,
              const int*, int*);
}

namespace {

using namespace tilesolve;

enum class Routine { Inverse, Lu, Qr };

// Every rank has all of these.
struct Result {
  Matrix a;
  std::vector<Index> ipiv = std::vector<Index>(a.rows());
  std::vector<double> tau = std::vector<double>(a.rows());
};

const TestMatrix definite(TestMatrix::Kind::Random);
const RandomMatrix general;

// Of the slowest rank.
template <class Work>
double seconds_for(Routine routine, const Matrix& a, Work work) {
  routine == Routine::Inverse ? definite.load(Uplo::Lower, a) : general.load_columns(0, a);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

Matrix column_beside(const Matrix& a) {
  return a.context().allocate(a.rows(), 1, Precision::Double, a.tile_size());
}

double ratio_of(Routine routine, const Result& result) {
  const Matrix& a = result.a;
  if (routine == Routine::Inverse) return inverse_ratio(definite, Uplo::Lower, a);
  if (routine == Routine::Lu) return lu_ratio(general, a, result.ipiv);
  const std::array columns{column_beside(a), column_beside(a), column_beside(a)};
  const auto& [tau, b, x] = columns;
  tau.write(0, 0, a.rows(), 1, result.tau.data(), a.rows());
  laset(1, 1, b);
  lacpy(b, x);
  unmqr(Side::Left, Op::Trans, a, tau, x);
  trsm(Side::Left, Uplo::Upper, Op::NoTrans, Diag::NonUnit, 1, a, x);
  return general_solution_ratio(general, x, b);
}

double our_seconds(Routine routine, Result& result) {
  const Matrix& a = result.a;
  return seconds_for(routine, a, [&] {
    if (routine == Routine::Inverse) invert(a);
    if (routine == Routine::Lu) getrf(a, result.ipiv);
    if (routine != Routine::Qr) return;
    const Matrix tau = column_beside(a);
    geqrf(a, tau);
    tau.read(0, 0, a.rows(), 1, result.tau.data(), a.rows());
  });
}

class Scalapack {
 public:
  Scalapack(int n, int block, Grid grid)
      : n_(n), block_(block), grid_(grid), context_(cluster_context(MPI_COMM_WORLD, grid)) {
    Cblacs_get(-1, 0, &blacs_);
    Cblacs_gridinit(&blacs_, "Row", grid.rows, grid.cols);
    Cblacs_gridinfo(blacs_, &grid.rows, &grid.cols, &row_, &col_);
    const int zero = 0;
    // A power of two as the leading dimension would cost it cache misses.
    const int ld = numroc_(&n, &block, &row_, &zero, &grid.rows) + 8;
    const int cols = numroc_(&n, &block, &col_, &zero, &grid.cols);
    local_.resize(static_cast<std::size_t>(ld) * cols);
    ipiv_.resize(ld + block);
    tau_.resize(cols + 1);
    work_.resize(static_cast<std::size_t>(block) * (ld + cols + block));
    descriptor_ = {1, blacs_, n, n, block, block, 0, 0, ld};
  }
  Scalapack(const Scalapack&) = delete;
  Scalapack& operator=(const Scalapack&) = delete;
  ~Scalapack() { Cblacs_gridexit(blacs_); }

  Matrix matrix() { return wrap_block_cyclic(context_, local_.data(), descriptor_); }

  double seconds(Routine routine) {
    int info = 0;
    const double taken = seconds_for(routine, matrix(), [&] { info = run(routine); });
    if (info != 0) throw Error(fmt::format("ScaLAPACK gave info = {}", info));
    return taken;
  }

  // Its pivots lie with their rows, and tau with its columns.
  Result result() {
    Result whole{matrix()};
    for (int i = 0; i < n_; ++i) {
      const auto local = [&](int owners) { return i / block_ / owners * block_ + i % block_; };
      if (i / block_ % grid_.rows == row_ && col_ == 0) whole.ipiv[i] = ipiv_[local(grid_.rows)];
      if (i / block_ % grid_.cols == col_ && row_ == 0) whole.tau[i] = tau_[local(grid_.cols)];
    }
    MPI_Allreduce(MPI_IN_PLACE, whole.ipiv.data(), n_, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, whole.tau.data(), n_, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
  }

 private:
  int run(Routine routine) {
    const int one = 1;
    const auto length = static_cast<int>(work_.size());
    const int* descriptor = descriptor_.data();
    double* a = local_.data();
    int info = 0;
    if (routine == Routine::Lu) {
      pdgetrf_(&n_, &n_, a, &one, &one, descriptor, ipiv_.data(), &info);
    } else if (routine == Routine::Qr) {
      pdgeqrf_(&n_, &n_, a, &one, &one, descriptor, tau_.data(), work_.data(), &length, &info);
    } else {
      pdpotrf_("L", &n_, a, &one, &one, descriptor, &info);
      if (info == 0) pdpotri_("L", &n_, a, &one, &one, descriptor, &info);
    }
    return info;
  }

  int n_;
  int block_;
  Grid grid_;
  Context context_;
  int blacs_ = 0;
  int row_ = 0;
  int col_ = 0;
  std::array<int, 9> descriptor_{};
  std::vector<double> local_;
  std::vector<int> ipiv_;
  std::vector<double> tau_;
  std::vector<double> work_;
};

std::string setting_of(const Matrix& a) {
  const Grid grid = a.context().grid();
  return fmt::format("NB {}, grid {}x{}", a.tile_size(), grid.rows, grid.cols);
}

std::unique_ptr<Scalapack> fastest_scalapack(Routine routine, int n, int ranks, bool prints) {
  std::unique_ptr<Scalapack> best;
  double best_seconds = 0;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows != 0) continue;
    for (const int block : {64, 128, 256, 512}) {
      auto candidate = std::make_unique<Scalapack>(n, block, Grid{rows, ranks / rows});
      const double seconds = candidate->seconds(routine);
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
double checked_result(const char* name, Routine routine, const Result& result,
                      std::vector<double> times) {
  const double ratio = ratio_of(routine, result);
  if (!ratio_passes(ratio)) throw Error(fmt::format("{} fails the check, with {}", name, ratio));
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  if (result.a.context().rank() == 0) {
    fmt::print("{}, {}: median {:.3f} s, from {:.3f} to {:.3f}; residual ratio {:.2g}\n", name,
               setting_of(result.a), median, times.front(), times.back(), ratio);
  }
  return median;
}

void compare(Routine routine, int n, int rounds) {
  Context context({Backend::Starpu});
  const bool prints = context.rank() == 0;
  if (prints) fmt::print("N = {}; {}\n", n, context.description());
  const auto peer =
      fastest_scalapack(routine, n, context.grid().rows * context.grid().cols, prints);
  Result result{routine == Routine::Inverse ? context.allocate_triangle(n, Precision::Double)
                                            : context.allocate(n, n, Precision::Double)};
  std::vector<double> theirs;
  std::vector<double> ours;
  for (int round = 0; round < rounds; ++round) {
    theirs.push_back(peer->seconds(routine));
    ours.push_back(our_seconds(routine, result));
  }
  const double their_time = checked_result("ScaLAPACK", routine, peer->result(), theirs);
  const double our_time = checked_result("tilesolve", routine, result, ours);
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
    const std::map<std::string, Routine> routines{
        {"inverse", Routine::Inverse}, {"lu", Routine::Lu}, {"qr", Routine::Qr}};
    const auto routine = routines.find(argc > 3 ? argv[3] : "inverse");
    if (routine == routines.end()) throw InvalidArgument("the routine must be inverse, lu or qr");
    compare(routine->second, n, rounds);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_cluster: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
