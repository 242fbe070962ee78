find_package(GTest REQUIRED)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)

add_executable(tilesolve_tests
  apps/general_test.cpp apps/gpu_report_test.cpp apps/potri_test.cpp apps/progress_bar_test.cpp
  apps/subcommands_test.cpp
  checks/checks_test.cpp checks/extreme_scales_test.cpp checks/general_checks_test.cpp
  executors/direct_call_test.cpp executors/host_system_test.cpp executors/nvidia_driver_test.cpp
  executors/trace_test.cpp
  kernels/large_tiles_test.cpp
  placement/grid_test.cpp placement/panels_test.cpp placement/placement_test.cpp
  rewrite/rewrite_test.cpp
  routines/blas_test.cpp routines/failure_test.cpp
  runtime/arithmetic_test.cpp runtime/context_test.cpp runtime/embedding_test.cpp
  runtime/residue_guard_test.cpp
  solvers/accuracy_test.cpp solvers/batch_test.cpp solvers/cholesky_test.cpp solvers/factor_test.cpp
  solvers/jitter_test.cpp solvers/lu_test.cpp solvers/mixed_solve_test.cpp solvers/qr_test.cpp
  solvers/residue_accuracy_test.cpp solvers/warnings_test.cpp
  support/cases.cpp support/dense.cpp support/files.cpp support/guarded_executor.cpp
  support/machine.cpp support/oracle.cpp)
target_link_libraries(tilesolve_tests PRIVATE
  tilesolve_internal tilesolve_host_system GTest::gmock_main nlohmann_json::nlohmann_json
  PkgConfig::LAPACKE PkgConfig::OpenBLAS)
target_compile_definitions(tilesolve_tests PRIVATE TILESOLVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tilesolve_tests PRIVATE -O1)  # halves their build time
add_dependencies(tilesolve_tests potri tilesolve_command)
add_dependencies(tilesolve_test_programs tilesolve_tests)
if(TILESOLVE_HAVE_CUDA)  # cuSOLVER is the peer for accuracy
  target_compile_definitions(tilesolve_tests PRIVATE TILESOLVE_HAVE_CUDA)
  target_link_libraries(tilesolve_tests PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()

add_subdirectory(bindings)
add_subdirectory(cluster)
add_subdirectory(io)
add_subdirectory(residues)
add_dependencies(tilesolve_test_programs residue_tests)

add_test(NAME architecture.layers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/architecture/layers.py)
set_tests_properties(architecture.layers PROPERTIES LABELS quick)

if(TILESOLVE_HAVE_CUDA)  # scheduler.cu says why
  add_test(NAME architecture.no_memory_pool COMMAND ${CMAKE_NM} --undefined-only $<TARGET_FILE:tilesolve_scheduler>)
  set_tests_properties(architecture.no_memory_pool PROPERTIES
    PASS_REGULAR_EXPRESSION cudaDeviceEnablePeerAccess FAIL_REGULAR_EXPRESSION MemPool LABELS slow)
endif()

include(GoogleTest)
# Those that start CUDA or MPI, take large matrices, or repeat the same code on one more grid.
string(JOIN : slow *cuda* *MpiJob* *Accuracy* *LargeTiles* *LargeTriangles* *LargeAndTall* *PublicMatrices*
  *_residues *_staged *_fewer */cpu_1x2 */cpu_2x1 */cpu_1x3 */cpu_2x4 */cpu_2x2 */cpu_1x1_tight)
# The quick tests keep one machine with slabs and one with replicas, and a few long tests go too.
string(JOIN : medium */cpu_1x1 */cpu_1x1_tight_slabs *Misaligned* *SlightlyOff* *OverThirtyPercent*
  *Repeats*)
set(discovery DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
gtest_discover_tests(tilesolve_tests ${discovery} TEST_FILTER -${medium}:${slow} PROPERTIES LABELS quick)
gtest_discover_tests(tilesolve_tests ${discovery} TEST_FILTER ${medium}-${slow} PROPERTIES LABELS medium)
gtest_discover_tests(tilesolve_tests ${discovery} TEST_FILTER ${slow} PROPERTIES LABELS slow)
