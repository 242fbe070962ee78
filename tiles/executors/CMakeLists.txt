add_library(tilesolve_host_system STATIC host_system.cpp)
target_link_libraries(tilesolve_host_system PRIVATE OpenMP::OpenMP_CXX)

add_library(tilesolve_executors STATIC
  cpu/cpu_batches.cpp cpu/cpu_executor.cpp cpu/job_graph.cpp cpu/threads.cpp cuda_libraries.cpp inventory.cpp
  module_loader.cpp nvidia_driver.cpp trace/recording.cpp trace/simulator.cpp)
target_compile_definitions(tilesolve_executors PRIVATE
  TILESOLVE_CUDA_MAJOR=$<IF:$<BOOL:${TILESOLVE_HAVE_CUDA}>,${CUDAToolkit_VERSION_MAJOR},0>
  TILESOLVE_CUDA_MINOR=$<IF:$<BOOL:${TILESOLVE_HAVE_CUDA}>,${CUDAToolkit_VERSION_MINOR},0>)
target_link_libraries(tilesolve_executors
  PUBLIC tilesolve_core
  PRIVATE tilesolve_build_id tilesolve_host_kernels tilesolve_host_system OpenMP::OpenMP_CXX
          fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

if(TILESOLVE_HAVE_STARPU)
  add_subdirectory(starpu)
endif()

if(NOT TILESOLVE_HAVE_CUDA)
  return()
endif()

# The scheduler has no kernel of its own, so one architecture is enough.
add_library(tilesolve_scheduler STATIC cudastf/scheduler.cu)
set_target_properties(tilesolve_scheduler PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_compile_definitions(tilesolve_scheduler PRIVATE NDEBUG)  # its assertions would abort
target_link_libraries(tilesolve_scheduler PRIVATE tilesolve_cccl CUDA::cuda_driver)

add_library(tilesolve_cuda MODULE
  cudastf/borrowed_streams.cpp cudastf/cuda_executor.cpp cudastf/gpu_memory.cpp cudastf/job_timer.cpp cudastf/residue_costs.cpp)
target_link_libraries(tilesolve_cuda PRIVATE
  tilesolve_build_id tilesolve_scheduler tilesolve_cuda_kernels tilesolve_host_system OpenMP::OpenMP_CXX)
target_link_options(tilesolve_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

foreach(target tilesolve_executors tilesolve_cuda)
  target_compile_definitions(${target} PRIVATE TILESOLVE_HAVE_NVTX)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endforeach()
