# The Python package: laid out in python/ of the build folder for the tests, and installed by pip.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

set(package ${PROJECT_BINARY_DIR}/python/tilesolve)

nanobind_add_module(tilesolve_python STABLE_ABI NB_SUPPRESS_WARNINGS
  batches.cpp buffer.cpp general.cpp module.cpp session.cpp)
target_link_libraries(tilesolve_python PRIVATE tilesolve ${CMAKE_DL_LIBS})

# Only a header is taken from jaxlib, and nothing is linked.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(*jaxlib.__path__)"
  OUTPUT_VARIABLE jaxlib_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS ${jaxlib_folder}/include/xla/ffi/api/c_api.h)
  target_sources(tilesolve_python PRIVATE xla.cpp)
  target_include_directories(tilesolve_python SYSTEM PRIVATE ${jaxlib_folder}/include)
  set_source_files_properties(xla.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  message(WARNING "${Python_EXECUTABLE} has no jaxlib, so JAX will not be able to trace tilesolve")
  target_sources(tilesolve_python PRIVATE no_xla.cpp)
endif()

set_target_properties(tilesolve_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
if(TARGET nanobind-static)  # not ours to lint
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

file(GLOB sources CONFIGURE_DEPENDS tilesolve/*.py tilesolve/*.pyi tilesolve/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS tilesolve_python DESTINATION tilesolve COMPONENT python)
  install(TARGETS tilesolve tilesolve_lapack tilesolve_lapack_worker
    LIBRARY DESTINATION tilesolve/lib COMPONENT python)
  install(FILES ../lapack/tilesolve_lapack.jl DESTINATION tilesolve/lib COMPONENT python)
  install(TARGETS potri tilesolve_command DESTINATION tilesolve/bin COMPONENT python)
  if(TILESOLVE_HAVE_CUDA)
    # Where pip puts NVIDIA's wheels for CUDA 13, and for CUDA 12.
    set(nvidia $ORIGIN/../../nvidia)
    set_property(TARGET tilesolve_cuda APPEND PROPERTY
      INSTALL_RPATH ${nvidia}/cu13/lib ${nvidia}/cublas/lib ${nvidia}/cusolver/lib)
    install(TARGETS tilesolve_cuda DESTINATION tilesolve/lib COMPONENT python)
  endif()
  if(TILESOLVE_NOTICES_FROM)
    include(notices.cmake)
  endif()
endif()

if(TILESOLVE_TESTS)  # deferred until the top folder has enabled testing
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL include tests/python/tests.cmake)
  set(tilesolve_python_executable ${Python_EXECUTABLE} CACHE INTERNAL "")
endif()
