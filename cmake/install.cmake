# The installed tree, its CMake package and the tarball. No path in them names the prefix.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(commands potri tilesolve_command)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tilesolve)

# The link path finds a CUDA or an OpenBLAS that lies outside the system's folders.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(${tilesolve_libraries} PROPERTIES INSTALL_RPATH "$ORIGIN")
set(command_rpath "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib")  # installed, and in the build tree
list(REMOVE_DUPLICATES command_rpath)
set_target_properties(${commands} PROPERTIES INSTALL_RPATH "${command_rpath}")
# To make room for another path at installation, CMake would pad the build's with empty entries, which
# search the current folder.
set_target_properties(${tilesolve_libraries} ${commands} PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

set_target_properties(tilesolve PROPERTIES INTERFACE_INCLUDE_DIRECTORIES
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>;$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
set_target_properties(tilesolve_lapack PROPERTIES EXPORT_NAME lapack)

set(modules ${tilesolve_libraries})
list(REMOVE_ITEM modules tilesolve tilesolve_lapack)
install(TARGETS tilesolve tilesolve_lapack EXPORT tilesolve)
install(TARGETS ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
if(TILESOLVE_HAVE_STARPU)
  set_target_properties(tilesolve_starpu_calibrate PROPERTIES
    INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS tilesolve_starpu_calibrate DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(FILES bindings/lapack/tilesolve_lapack.jl DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS ${commands})
install(DIRECTORY include/tilesolve TYPE INCLUDE)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

# Every dependency is private, so the exported targets are the whole package.
install(EXPORT tilesolve NAMESPACE tilesolve:: FILE tilesolveConfig.cmake
  DESTINATION ${package_folder})
write_basic_package_version_file(tilesolveConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tilesolveConfigVersion.cmake DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*/|[.]git)")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
