find_package(GTest REQUIRED)
pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)

add_executable(tilesolve_tests
  api/accuracy_test.cpp api/blas_test.cpp api/checks_test.cpp api/cholesky_test.cpp
  api/context_test.cpp api/embedding_test.cpp api/failure_test.cpp api/general_checks_test.cpp
  api/jitter_test.cpp api/lu_test.cpp api/mixed_solve_test.cpp api/qr_test.cpp apps/general_test.cpp
  apps/potri_test.cpp apps/progress_bar_test.cpp apps/subcommands_test.cpp executors/trace_test.cpp
  kernels/large_tiles_test.cpp placement/panels_test.cpp placement/placement_test.cpp
  executors/direct_call_test.cpp rewrite/rewrite_test.cpp
  support/cases.cpp support/dense.cpp support/files.cpp support/guarded_executor.cpp
  support/machine.cpp support/oracle.cpp)
target_link_libraries(tilesolve_tests PRIVATE
  tilesolve_internal GTest::gmock_main nlohmann_json::nlohmann_json
  PkgConfig::LAPACKE PkgConfig::OpenBLAS)
target_compile_definitions(tilesolve_tests PRIVATE TILESOLVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tilesolve_tests PRIVATE -O1)  # halves their build time
add_dependencies(tilesolve_tests potri tilesolve_command)
if(TILESOLVE_HAVE_CUDA)  # cuSOLVER is the peer for accuracy
  target_compile_definitions(tilesolve_tests PRIVATE TILESOLVE_HAVE_CUDA)
  target_link_libraries(tilesolve_tests PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()

add_subdirectory(bindings)
add_subdirectory(cluster)
add_subdirectory(io)

add_test(NAME architecture.layers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/architecture/layers.py)

include(GoogleTest)
gtest_discover_tests(tilesolve_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
