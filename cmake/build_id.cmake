# Defines tilesolve_build_id, which gives a library or module the name of its build: the version,
# and a digest of the sources and the compiler's settings. The build runs this file as a script.

if(CMAKE_SCRIPT_MODE_FILE)
  set(digests "${SETTINGS}")
  foreach(source IN LISTS SOURCES)
    file(SHA256 ${source} digest)
    string(APPEND digests ${digest})
  endforeach()
  string(SHA256 digest "${digests}")
  string(SUBSTRING ${digest} 0 12 digest)
  file(WRITE ${OUTPUT} "#include \"tiles/executors/build_id.hpp\"\n"
                       "const char* const build_of_tilesolve = \"${VERSION}+${digest}\";\n")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  bindings/lapack/*.?pp include/*.hpp kernels/*.?pp kernels/*.cu kernels/*.cuh tiles/*.?pp tiles/*.cu)
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
string(SHA256 settings
  "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
set(output ${PROJECT_BINARY_DIR}/build_id.cpp)
add_custom_command(OUTPUT ${output}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DVERSION=${PROJECT_VERSION} -DSETTINGS=${settings}
          "-DSOURCES=${sources}" -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS ${sources} ${CMAKE_CURRENT_LIST_FILE}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)

add_library(tilesolve_build_id OBJECT ${output})
set_target_properties(tilesolve_build_id PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # not for linters
