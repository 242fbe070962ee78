add_subdirectory(residues)

add_library(tilesolve_host_kernels STATIC host/batch.cpp host/dispatch.cpp)
target_link_libraries(tilesolve_host_kernels PUBLIC tilesolve_core PRIVATE tilesolve_residues PkgConfig::OpenBLAS)

if(TILESOLVE_HAVE_CUDA)
  add_subdirectory(cuda/residues)
  add_library(tilesolve_cuda_kernels STATIC
    cuda/copy.cpp cuda/dispatch.cpp cuda/large_gemm.cpp cuda/stream.cpp cuda/vendor_panels.cpp
    cuda/workspaces.cpp cuda/batch/batch.cpp cuda/batch/vendor_lu.cpp
    cuda/batch/general.cu cuda/batch/lu_by_rows.cu cuda/batch/potri.cu cuda/batch/potrs.cu
    cuda/batch/resident.cu cuda/batch/triangles.cu
    cuda/entrywise.cu cuda/geqrf.cu cuda/getrf.cu cuda/half_gemm.cu cuda/lacpy.cu cuda/laswp.cu
    cuda/potrf.cu cuda/reduce_rows.cu cuda/reports.cu cuda/residue_calls.cu cuda/trsm.cu cuda/trsv.cu)
  target_link_libraries(tilesolve_cuda_kernels
    PUBLIC tilesolve_core CUDA::cudart_static CUDA::cublas CUDA::cublasLt CUDA::cusolver
    PRIVATE tilesolve_cccl tilesolve_cuda_residues OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})

  # From CMake 3.31 on, a unity build would join these too, and their private names would clash.
  file(GLOB_RECURSE device_sources *.cu)
  set_source_files_properties(${device_sources} DIRECTORY . cuda/residues
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
