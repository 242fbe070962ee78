# What the host code needs. scripts/setup installs all of it on Debian and Ubuntu.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)

if(NOT TILESOLVE_STATIC_DEPENDENCIES)
  find_package(fmt REQUIRED)
  find_package(ZLIB REQUIRED)
  return()
endif()

# The export lists hide what is linked in, so it cannot meet another copy in the same process.
find_path(TILESOLVE_FMT_INCLUDE_DIR fmt/format.h REQUIRED)
add_library(fmt::fmt INTERFACE IMPORTED)
target_include_directories(fmt::fmt INTERFACE ${TILESOLVE_FMT_INCLUDE_DIR})
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)

find_library(TILESOLVE_OPENBLAS_ARCHIVE libopenblas.a HINTS ${OpenBLAS_LIBRARY_DIRS} REQUIRED)
set_target_properties(PkgConfig::OpenBLAS PROPERTIES
  INTERFACE_LINK_LIBRARIES "${TILESOLVE_OPENBLAS_ARCHIVE};Threads::Threads")

add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--as-needed)
