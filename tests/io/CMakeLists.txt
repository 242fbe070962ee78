# As one file, since most of their build time would go on library headers.
add_library(tilesolve_io_tests OBJECT
  binary_test.cpp fuzz/exercise.cpp fuzz_seeds_test.cpp matrix_market_test.cpp saving_test.cpp
  symmetry_test.cpp table_test.cpp)
set_target_properties(tilesolve_io_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(tilesolve_io_tests PRIVATE GTest::gmock fmt::fmt)
target_compile_definitions(tilesolve_io_tests PRIVATE TILESOLVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tilesolve_io_tests PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

target_link_libraries(tilesolve_tests PRIVATE tilesolve_io_tests)
