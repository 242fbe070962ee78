add_library(tilesolve_starpu MODULE
  cluster.cpp codelet.cpp failure.cpp ranks.cpp runtime.cpp submission.cpp)
target_link_libraries(tilesolve_starpu PRIVATE
  tilesolve_build_id tilesolve_placement tilesolve_host_kernels tilesolve_host_system
  PkgConfig::StarPU MPI::MPI_CXX Threads::Threads)
target_link_options(tilesolve_starpu PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

if(TILESOLVE_STARPU_HAS_CUDA)
  target_sources(tilesolve_starpu PRIVATE gpu_worker.cpp ../cudastf/gpu_memory.cpp)
  target_link_libraries(tilesolve_starpu PRIVATE tilesolve_cuda_kernels OpenMP::OpenMP_CXX)
else()
  target_sources(tilesolve_starpu PRIVATE no_gpu_worker.cpp)
  target_compile_definitions(tilesolve_starpu PRIVATE STARPU_DONT_INCLUDE_CUDA_HEADERS)
endif()
