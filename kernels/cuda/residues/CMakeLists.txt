# Hopper's own instructions exist on no other GPU, so the fused kernel is built for that one alone.
add_library(tilesolve_fused_residues OBJECT fused.cu)
set_target_properties(tilesolve_fused_residues PROPERTIES CUDA_ARCHITECTURES 90a-real)

add_library(tilesolve_cuda_residues STATIC
  convert.cu portable.cu routes.cpp $<TARGET_OBJECTS:tilesolve_fused_residues>)

foreach(target tilesolve_fused_residues tilesolve_cuda_residues)
  target_link_libraries(${target}
    PUBLIC tilesolve_residues CUDA::cudart_static CUDA::cublas CUDA::cublasLt)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
endforeach()
