find_library(TILESOLVE_SCALAPACK NAMES scalapack scalapack-openmpi scalapack-mpich)
if(NOT TILESOLVE_SCALAPACK)
  return()
endif()

add_executable(bench_cluster beside_scalapack.cpp)
target_link_libraries(bench_cluster PRIVATE
  tilesolve fmt::fmt MPI::MPI_CXX PkgConfig::OpenBLAS ${TILESOLVE_SCALAPACK})
target_compile_options(bench_cluster PRIVATE -O1)  # what it times is in the libraries
