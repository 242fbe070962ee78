add_library(tilesolve_lapack_worker MODULE worker.cpp)
target_link_libraries(tilesolve_lapack_worker PRIVATE tilesolve tilesolve_build_id)

add_library(tilesolve_lapack SHARED arguments.cpp linkage.cpp routines.cpp settings.cpp)
add_library(tilesolve::lapack ALIAS tilesolve_lapack)
target_link_libraries(tilesolve_lapack PRIVATE tilesolve_build_id ${CMAKE_DL_LIBS})
target_compile_definitions(tilesolve_lapack PRIVATE
  TILESOLVE_WORKER_FILE="$<TARGET_FILE_NAME:tilesolve_lapack_worker>")
add_dependencies(tilesolve_lapack tilesolve_lapack_worker)
configure_file(tilesolve_lapack.jl ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tilesolve_lapack.jl COPYONLY)

# Under --as-needed, a program that reaches LAPACK only through another library would drop the layer.
set(layer_file "$<TARGET_LINKER_FILE:$<TARGET_NAME:tilesolve_lapack>>")
target_link_options(tilesolve_lapack INTERFACE
  "LINKER:--push-state,--no-as-needed,${layer_file},--pop-state")

# Preloaded, it would put the system's C++ runtime ahead of a newer one that the program brings.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ TILESOLVE_HAVE_STATIC_RUNTIME)
if(TILESOLVE_HAVE_STATIC_RUNTIME AND NOT TILESOLVE_SANITIZE)
  target_link_options(tilesolve_lapack PRIVATE -static-libstdc++ -static-libgcc)
endif()

if(TILESOLVE_BENCHMARKS)
  add_executable(bench_lapack crossover.cpp)
  target_link_libraries(bench_lapack PRIVATE tilesolve_lapack ${CMAKE_DL_LIBS})
endif()
