set(here ${CMAKE_CURRENT_SOURCE_DIR})
set_directory_properties(PROPERTIES LABELS package)

add_test(NAME package.exports COMMAND ${here}/exports ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_test(NAME package.fetched COMMAND ${here}/fetched)
add_test(NAME package.fortran COMMAND ${here}/fortran ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_test(NAME package.other_build COMMAND ${here}/other_build ${PROJECT_BINARY_DIR})
foreach(check symbols examples layout)
  add_test(NAME package.released.${check}
    COMMAND ${here}/released ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${check})
endforeach()
set_tests_properties(package.fetched package.fortran package.released.layout
  PROPERTIES SKIP_RETURN_CODE 77)

if(TILESOLVE_INSTALL)
  add_test(NAME package.installed COMMAND ${here}/installed ${PROJECT_BINARY_DIR} install)
  add_test(NAME package.tarball COMMAND ${here}/installed ${PROJECT_BINARY_DIR} tarball)
  # Both write the build folder's install manifest.
  set_tests_properties(package.installed package.tarball PROPERTIES RESOURCE_LOCK manifest)
endif()
