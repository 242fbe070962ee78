# What each shared library exports, and under which name.

set(tilesolve_libraries tilesolve tilesolve_lapack tilesolve_lapack_worker)
if(TILESOLVE_HAVE_CUDA)
  list(APPEND tilesolve_libraries tilesolve_cuda)
endif()
if(TILESOLVE_HAVE_STARPU)
  list(APPEND tilesolve_libraries tilesolve_starpu)
endif()

foreach(library IN LISTS tilesolve_libraries)
  set(script ${CMAKE_CURRENT_LIST_DIR}/exports/${library}.map)
  # Never unloaded: OpenMP's threads and CUDA's exit handlers would outlive their code.
  target_link_options(${library} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete)
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${script})
endforeach()

# Programs were built against this name, so it stays whatever the version becomes. A wheel cannot hold
# the symbolic links.
if(NOT SKBUILD)
  set_target_properties(tilesolve PROPERTIES SOVERSION 0.1)
endif()
