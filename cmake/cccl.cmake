# Defines tilesolve_cccl: the headers of a CCCL that has CUDASTF, which the toolkit's own lacks.
# They come from an installed copy, else from conda-forge, else from NVIDIA's release.

set(cccl_version 3.2.0)
set(cccl_prefix ${PROJECT_BINARY_DIR}/_deps/cccl-${cccl_version})

function(is_recent_cccl result folder)
  set(version 0)
  if(EXISTS ${folder}/cuda/std/__cccl/version.h)
    file(STRINGS ${folder}/cuda/std/__cccl/version.h line REGEX "define CCCL_VERSION ")
    string(REGEX MATCH "[0-9]+" version "${line}")
  endif()
  if(version LESS 3002000)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

macro(find_cccl)
  find_path(TILESOLVE_CCCL_INCLUDE_DIR cuda/experimental/stf.cuh
    HINTS ${CCCL_ROOT} ENV CCCL_ROOT ENV CONDA_PREFIX ${CUDAToolkit_INCLUDE_DIRS} ${cccl_prefix}
    PATH_SUFFIXES cccl include include/cccl
    VALIDATOR is_recent_cccl)
endmacro()

find_cccl()
if(NOT TILESOLVE_CCCL_INCLUDE_DIR)
  find_program(TILESOLVE_CONDA NAMES micromamba mamba conda)
  if(TILESOLVE_CONDA)
    message(NOTICE "tilesolve: installing CCCL ${cccl_version} from conda-forge in ${cccl_prefix}")
    execute_process(
      COMMAND ${TILESOLVE_CONDA} create --yes --quiet --no-deps --prefix ${cccl_prefix}
              --override-channels --channel conda-forge cccl=${cccl_version}
      OUTPUT_QUIET)
    find_cccl()
  endif()
endif()

if(TILESOLVE_CCCL_INCLUDE_DIR)
  set(cccl_folders ${TILESOLVE_CCCL_INCLUDE_DIR})
else()
  message(NOTICE "tilesolve: downloading CCCL ${cccl_version} "
                 "(-DTILESOLVE_CUDA=OFF builds for the CPU alone, without it)")
  include(FetchContent)
  FetchContent_Declare(cccl
    URL https://github.com/NVIDIA/cccl/archive/refs/tags/v${cccl_version}.tar.gz
    DOWNLOAD_EXTRACT_TIMESTAMP ON
    SOURCE_SUBDIR headers-only)  # no such folder, so CCCL's own build stays out of ours
  FetchContent_MakeAvailable(cccl)
  set(cccl_folders cudax/include libcudacxx/include cub thrust)
  list(TRANSFORM cccl_folders PREPEND ${cccl_SOURCE_DIR}/)
endif()

# With -I, so that these come before the toolkit's older CCCL.
add_library(tilesolve_cccl INTERFACE)
target_include_directories(tilesolve_cccl INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${cccl_folders}>")
target_compile_options(tilesolve_cccl INTERFACE
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>")
