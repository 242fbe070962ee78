# As one file, since most of their build time would go on library headers.
add_library(tilesolve_io_tests OBJECT
  binary_test.cpp command_test.cpp doubtful_table_test.cpp fuzz/exercise.cpp fuzz_seeds_test.cpp
  matrix_market_test.cpp sample_ids_test.cpp saving_test.cpp symmetry_test.cpp table_test.cpp)
set_target_properties(tilesolve_io_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(tilesolve_io_tests PRIVATE GTest::gmock fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(tilesolve_io_tests PRIVATE TILESOLVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(tilesolve_io_tests PRIVATE -O0 $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

target_link_libraries(tilesolve_tests PRIVATE tilesolve_io_tests)

if(TILESOLVE_PYTHON)  # whose environment has pandas
  add_test(NAME io.written_tables COMMAND ${tilesolve_python_executable}
    ${CMAKE_CURRENT_SOURCE_DIR}/written_tables.py $<TARGET_FILE:tilesolve_command>)
  set_tests_properties(io.written_tables PROPERTIES LABELS python SKIP_RETURN_CODE 77
    ENVIRONMENT "OPENBLAS_NUM_THREADS=1;OMP_NUM_THREADS=1")
endif()
