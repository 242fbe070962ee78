add_executable(bench_files files.cpp)
target_link_libraries(bench_files PRIVATE tilesolve fmt::fmt)
target_compile_options(bench_files PRIVATE -O1)  # what it times is in the library
