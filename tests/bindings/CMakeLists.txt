# The C API and the LAPACK layer are tested from outside, through the shared libraries.

set_directory_properties(PROPERTIES LABELS bindings)

add_executable(c_api_tests c_api_batch_test.cpp c_api_general_test.cpp c_api_test.cpp failing_new.cpp)
target_link_libraries(c_api_tests PRIVATE tilesolve::tilesolve GTest::gmock_main PkgConfig::OpenBLAS)
target_compile_options(c_api_tests PRIVATE -O0)
add_dependencies(c_api_tests potri)
if(TILESOLVE_HAVE_CUDA)
  target_compile_definitions(c_api_tests PRIVATE TILESOLVE_HAVE_CUDA)
  target_link_libraries(c_api_tests PRIVATE CUDA::cudart_static)
endif()

add_library(spy_lapack MODULE spy_lapack.cpp)

add_executable(lapack_tests failing_new.cpp lapack_contract_test.cpp lapack_general_test.cpp
  lapack_process_test.cpp)
target_link_libraries(lapack_tests PRIVATE tilesolve::lapack GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(lapack_tests PRIVATE -O0)
add_dependencies(lapack_tests spy_lapack potri)

add_executable(lapack_indirect_client lapack_indirect_client.cpp)
target_link_options(lapack_indirect_client PRIVATE LINKER:--as-needed)
target_link_libraries(lapack_indirect_client PRIVATE tilesolve::lapack ${CMAKE_DL_LIBS})
add_test(NAME lapack.stays_linked COMMAND lapack_indirect_client)

add_dependencies(tilesolve_test_programs c_api_tests lapack_indirect_client lapack_tests)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(lib ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

function(add_test_on backend name)
  add_test(NAME ${name}.${backend} COMMAND ${here}/on_backend $<TARGET_FILE:potri> ${backend} ${ARGN})
  set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

foreach(backend cpu cuda)
  add_test_on(${backend} c_api $<TARGET_FILE:c_api_tests>)
  add_test_on(${backend} lapack.layer $<TARGET_FILE:lapack_tests>)
  if(NOT TILESOLVE_SANITIZE)  # a sanitized library cannot be preloaded into these programs
    foreach(letter s d c z)
      add_test_on(${backend} lapack.suite.${letter} ${here}/lapack_suite ${lib} ${letter})
      add_test_on(${backend} lapack.suite.${letter}.residues ${here}/lapack_suite ${lib} ${letter} residues)
    endforeach()
    add_test_on(${backend} lapack.r ${here}/r_client ${lib})
  endif()
endforeach()

if(NOT TILESOLVE_SANITIZE)
  add_test_on(cpu lapack.suite.hand_over ${here}/lapack_suite ${lib} z hand-over)
endif()
