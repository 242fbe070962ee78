add_library(tilesolve_starpu MODULE
  calibration.cpp cluster.cpp codelet.cpp copies.cpp failure.cpp memory_watch.cpp ranks.cpp
  runtime.cpp submission.cpp)
target_link_libraries(tilesolve_starpu PRIVATE
  tilesolve_build_id tilesolve_placement tilesolve_host_kernels tilesolve_host_system
  PkgConfig::StarPU MPI::MPI_CXX Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tilesolve_starpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

# The module looks for this program beside itself.
add_executable(tilesolve_starpu_calibrate calibrate_main.cpp)
set_target_properties(tilesolve_starpu_calibrate PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
target_compile_definitions(tilesolve_starpu_calibrate PRIVATE STARPU_DONT_INCLUDE_CUDA_HEADERS)
target_link_libraries(tilesolve_starpu_calibrate PRIVATE PkgConfig::StarPU)
add_dependencies(tilesolve_starpu tilesolve_starpu_calibrate)

if(TILESOLVE_STARPU_HAS_CUDA)
  target_sources(tilesolve_starpu PRIVATE
    gpu_worker.cpp ../cudastf/gpu_memory.cpp ../cudastf/residue_costs.cpp)
  target_link_libraries(tilesolve_starpu PRIVATE tilesolve_cuda_kernels OpenMP::OpenMP_CXX)
else()
  target_sources(tilesolve_starpu PRIVATE no_gpu_worker.cpp)
  target_compile_definitions(tilesolve_starpu PRIVATE STARPU_DONT_INCLUDE_CUDA_HEADERS)
endif()
