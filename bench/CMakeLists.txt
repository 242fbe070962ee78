pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)

add_executable(bench_measure host_methods.cpp measure.cpp method.cpp)
target_link_libraries(bench_measure PRIVATE
  tilesolve CLI11::CLI11 fmt::fmt PkgConfig::LAPACKE PkgConfig::OpenBLAS)
if(TILESOLVE_HAVE_CUDA)
  target_sources(bench_measure PRIVATE general_methods.cpp gpu_methods.cpp toolkit_methods.cpp)
  target_compile_definitions(bench_measure PRIVATE TILESOLVE_HAVE_CUDA)
  target_link_libraries(bench_measure PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver)
endif()

add_executable(bench_simulate kernel_times.cpp simulate.cpp)
target_link_libraries(bench_simulate PRIVATE tilesolve_internal tilesolve_host_system CLI11::CLI11)

add_subdirectory(files)
if(TILESOLVE_HAVE_CUDA)
  add_subdirectory(residues)
endif()
if(TILESOLVE_HAVE_STARPU)
  add_subdirectory(cluster)
endif()
