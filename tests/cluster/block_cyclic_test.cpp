#include "tests/cluster/job.hpp"

namespace tilesolve::testing {
namespace {

// The indices that fall to one row or column of the grid, in their local order.
std::vector<Index> dealt_to(int place, int places, int first_place, int n, int block) {
  std::vector<Index> indices;
  for (int i = 0; i < n; ++i) {
    if ((i / block + first_place) % places == place) indices.push_back(i);
  }
  return indices;
}

// Inverts in a padded local array, whose first block is in the grid's last row and column.
void expect_inverse_in_place(MPI_Comm communicator, Grid grid, GridOrder order) {
  constexpr int n = 31;
  constexpr int block = 4;
  constexpr Value padding = 99;
  const Context context = cluster_context(communicator, grid, order);
  const bool by_rows = order == GridOrder::RowMajor;
  const int rank = context.rank();
  const auto rows =
      dealt_to(by_rows ? rank / grid.cols : rank % grid.rows, grid.rows, grid.rows - 1, n, block);
  const auto cols =
      dealt_to(by_rows ? rank % grid.cols : rank / grid.rows, grid.cols, grid.cols - 1, n, block);
  const auto local_part = [&](const Dense& whole) {
    Dense local(std::ssize(rows) + 3, std::ssize(cols));
    for_each_index(local.rows, local.cols, Part::Full, [&](Index i, Index j) {
      local(i, j) = i < std::ssize(rows) && rows[i] >= cols[j] ? whole(rows[i], cols[j]) : padding;
    });
    return local;
  };

  Random random;
  const Dense a = random_positive_definite(random, n, Precision::ComplexDouble);
  Dense local = local_part(a);
  const std::array descriptor{1, 0, n, n, block, block, grid.rows - 1, grid.cols - 1, local.ld()};
  invert(wrap_block_cyclic(context, local.values.data(), descriptor));
  const Dense expected = local_part(lapack_inverse(Uplo::Lower, a));
  for_each_index(local.rows, local.cols, Part::Full, [&](Index i, Index j) {
    EXPECT_LT(std::abs(local(i, j) - expected(i, j)), 1e-15) << i << ", " << j;
  });
}

TEST(BlockCyclic, IsWorkedOnInPlace) {
  for (const Context& context : every_grid()) {
    for (const GridOrder order : {GridOrder::RowMajor, GridOrder::ColumnMajor})
      expect_inverse_in_place(MPI_COMM_WORLD, context.grid(), order);
  }
}

TEST(BlockCyclic, TakesAnyCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, own_rank() % 2, -own_rank(), &half);
  int size = 0;
  MPI_Comm_size(half, &size);
  expect_inverse_in_place(half, {size, 1}, GridOrder::RowMajor);
  if (rank_count() > 1) {
    const Context world({Backend::Starpu});
    expect_error<InvalidArgument>([&] { return cluster_context(half, {size, 1}); }, "same ranks");
  }
  MPI_Comm_free(&half);
}

TEST(BlockCyclic, AnEmptyLocalArrayMayBeginWhereAnotherDoes) {
  // Only rank 0 has a column of B, which comes before A in one workspace.
  const int n = 2 * rank_count();
  const Context context = cluster_context(MPI_COMM_WORLD, {1, rank_count()});
  std::vector<double> workspace(3 * n);
  const Matrix b =
      wrap_block_cyclic(context, workspace.data(), std::array{1, 0, n, 1, 2, 2, 0, 0, n});
  const std::array square{1, 0, n, n, 2, 2, 0, 0, n};
  double* local = workspace.data() + (own_rank() == 0 ? n : 0);
  const Matrix a = wrap_block_cyclic(context, local, square);
  laset(0, 4, a);
  laset(2, 2, b);
  posv(Uplo::Lower, a, b);
  EXPECT_EQ(download(b).values, std::vector<Value>(n, 0.5));
  expect_error<InvalidArgument>(
      [&] { potrs(Uplo::Lower, a, wrap_block_cyclic(context, local, square)); },
      "also be an input");
}

TEST(BlockCyclic, BadDescriptorsAreRefusedOnAllRanks) {
  const Context context = cluster_context(MPI_COMM_WORLD, {1, rank_count()});
  std::vector<double> local(64);
  const auto expect_refusal = [&](double* array, std::array<int, 9> descriptor,
                                  const std::string& cause) {
    expect_error<InvalidArgument>([&] { return wrap_block_cyclic(context, array, descriptor); },
                                  cause);
  };
  expect_refusal(local.data(), {501, 0, 8, 8, 2, 2, 0, 0, 8}, "dense matrix");
  expect_refusal(local.data(), {1, 0, 8, 8, 2, 4, 0, 0, 8}, "must be square");
  expect_refusal(local.data(), {1, 0, -8, 8, 2, 2, 0, 0, 8}, "cannot be -8 x 8");
  expect_refusal(local.data(), {1, 0, 8, 8, 2, 2, 1, 0, 8}, "no place (1, 0)");
  expect_refusal(local.data(), {1, 0, 8, 8, 2, 2, 0, 0, is_last_rank() ? 7 : 8},
                 from_last_rank() + "the leading dimension 7");
  expect_refusal(is_last_rank() ? nullptr : local.data(), {1, 0, 8, 8, 2, 2, 0, 0, 8},
                 from_last_rank() + "the array is null");
}

}  // namespace
}  // namespace tilesolve::testing
