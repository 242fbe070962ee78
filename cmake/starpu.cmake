# Sets TILESOLVE_HAVE_STARPU, and if so finds StarPU-MPI and MPI. TILESOLVE_STARPU_HAS_CUDA says
# whether the cluster module can use GPUs. PKG_CONFIG_PATH chooses among several StarPUs.

set(TILESOLVE_HAVE_STARPU OFF)
if(NOT TILESOLVE_STARPU OR SKBUILD)  # a wheel does not hold the module
  return()
endif()

pkg_search_module(StarPU QUIET IMPORTED_TARGET starpumpi-1.4 starpumpi-1.3)
if(StarPU_FOUND)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(NOT StarPU_FOUND OR NOT MPI_CXX_FOUND)
  message(STATUS "tilesolve: building without the cluster module, which needs StarPU-MPI and MPI")
  return()
endif()
set(TILESOLVE_HAVE_STARPU ON)

find_file(starpu_config starpu_config.h PATHS ${StarPU_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${starpu_config} starpu_uses_cuda REGEX "^#define STARPU_USE_CUDA 1")
set(TILESOLVE_STARPU_HAS_CUDA OFF)
set(workers "CPUs only")
if(starpu_uses_cuda AND TILESOLVE_HAVE_CUDA)
  set(TILESOLVE_STARPU_HAS_CUDA ON)
  set(workers "CPUs and GPUs")
endif()
message(STATUS "tilesolve: building the cluster module on StarPU ${StarPU_VERSION}, for ${workers}")
