# Sets TILESOLVE_HAVE_CUDA, and if so finds the toolkit and CUDASTF.

set(TILESOLVE_HAVE_CUDA OFF)
if(NOT TILESOLVE_CUDA)
  message(STATUS "tilesolve: building without the GPU module, as TILESOLVE_CUDA is off")
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  find_program(TILESOLVE_NVCC nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER $ENV{CUDACXX})
  elseif(TILESOLVE_NVCC)
    set(CMAKE_CUDA_COMPILER ${TILESOLVE_NVCC})
  else()
    message(WARNING "tilesolve: no nvcc was found, so this build leaves out the GPU module, and runs "
                    "on the CPU alone. Set CUDACXX to the nvcc of CUDA 12.9 or 13, or take the wheel "
                    "that scripts/wheel makes. -DTILESOLVE_CUDA=OFF ends this warning.")
    return()
  endif()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
string(REGEX MATCH "release ([0-9.]+)" nvcc_release "${nvcc_banner}")
if(NOT nvcc_release OR CMAKE_MATCH_1 VERSION_LESS 12.9 OR CMAKE_VERSION VERSION_LESS 3.25)
  message(WARNING "tilesolve: this build leaves out the GPU module, and runs on the CPU alone. The "
                  "module needs CUDA 12.9 and CMake 3.25 or later; here are nvcc ${nvcc_release} "
                  "and CMake ${CMAKE_VERSION}.")
  return()
endif()

# Machine code for the common GPUs. The driver compiles the PTX for any other.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90-real 100-real 120-real CACHE STRING "GPUs to build for")
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # Debian 12's CMake 3.25.1 does not know the flag
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
endif()
find_package(CUDAToolkit 12.9 REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/cccl.cmake)
set(TILESOLVE_HAVE_CUDA ON)
