add_executable(residue_tests parts_test.cpp product_test.cpp same_bits_test.cpp support.cpp)
target_link_libraries(residue_tests PRIVATE tilesolve_residues GTest::gtest_main)
target_compile_options(residue_tests PRIVATE -O1)
if(TILESOLVE_HAVE_CUDA)
  target_sources(residue_tests PRIVATE gpu_machine.cpp)
  target_compile_definitions(residue_tests PRIVATE TILESOLVE_HAVE_CUDA)
  target_link_libraries(residue_tests PRIVATE tilesolve_cuda_residues)
endif()
# As one file, since most of their build time would go on library headers.
set_target_properties(residue_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

include(GoogleTest)
gtest_discover_tests(residue_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS medium)
