add_executable(bench_residues products.cpp)
target_link_libraries(bench_residues PRIVATE tilesolve_cuda_residues)
target_compile_options(bench_residues PRIVATE -O1)  # what it times is on the GPU
