#include "tests/cluster/job.hpp"

namespace tilesolve::testing {

int own_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int rank_count() {
  int count = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  return count;
}

std::vector<Context> every_grid() {
  std::vector<Context> contexts;
  for (int rows = 1; rows <= rank_count(); ++rows) {
    if (rank_count() % rows == 0)
      contexts.push_back(cluster_context(MPI_COMM_WORLD, {rows, rank_count() / rows}));
  }
  return contexts;
}

Matrix holding(Context& context, const Dense& values, Precision precision, Index tile_size,
               std::optional<Uplo> triangle) {
  Matrix matrix = triangle ? context.allocate_triangle(values.rows, precision, *triangle, tile_size)
                           : context.allocate(values.rows, values.cols, precision, tile_size);
  upload(values, matrix);
  return matrix;
}

}  // namespace tilesolve::testing

int main(int argc, char** argv) {
  using namespace tilesolve;
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();

  // Programs end like this, with a context and a matrix that outlive MPI.
  Context context({Backend::Starpu});
  const Matrix a = context.allocate(4, 4, Precision::Double, 2);
  MPI_Finalize();
  try {
    laset(0, 1, a);
  } catch (const InvalidArgument&) {
    return status;
  }
  return 1;
}
