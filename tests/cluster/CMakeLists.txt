# The commands are tested from outside, and the library from within a job.
target_sources(tilesolve_tests PRIVATE command_test.cpp throttle_test.cpp)
target_compile_definitions(tilesolve_tests PRIVATE TILESOLVE_MPIEXEC="${MPIEXEC_EXECUTABLE}")
if(NOT TILESOLVE_HAVE_STARPU OR NOT MPIEXEC_EXECUTABLE)
  return()
endif()
set(launch ${CMAKE_CURRENT_SOURCE_DIR}/launch ${MPIEXEC_EXECUTABLE})

add_executable(tilesolve_cluster_tests
  block_cyclic_test.cpp failure_test.cpp file_test.cpp general_test.cpp job.cpp routines_test.cpp
  ../support/dense.cpp ../support/files.cpp)
set_target_properties(tilesolve_cluster_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(tilesolve_cluster_tests PRIVATE
  tilesolve GTest::gmock MPI::MPI_CXX PkgConfig::LAPACKE PkgConfig::OpenBLAS)
target_compile_definitions(tilesolve_cluster_tests PRIVATE
  TILESOLVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tilesolve_cluster_tests PRIVATE
  -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(TILESOLVE_HAVE_CUDA)
  target_sources(tilesolve_cluster_tests PRIVATE gpu_test.cpp)
  target_link_libraries(tilesolve_cluster_tests PRIVATE CUDA::cudart_static)
endif()

add_dependencies(tilesolve_test_programs tilesolve_cluster_tests)

foreach(ranks 1 2 3 4)
  add_test(NAME cluster.ranks_${ranks}
    COMMAND ${launch} ${ranks} $<TARGET_FILE:tilesolve_cluster_tests> --gtest_brief=1)
  set_tests_properties(cluster.ranks_${ranks} PROPERTIES PROCESSORS ${ranks} TIMEOUT 300 LABELS cluster)
endforeach()
