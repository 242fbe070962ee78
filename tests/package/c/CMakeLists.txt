# An outside project in C alone, which uses the C API and the LAPACK layer.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(tilesolve 0.1 REQUIRED)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wstrict-prototypes -Werror)

add_executable(c_client client.c)
target_link_libraries(c_client PRIVATE tilesolve::tilesolve)

add_executable(lapack_client lapack_client.c)
target_link_libraries(lapack_client PRIVATE tilesolve::lapack)
