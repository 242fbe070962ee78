# Installs the licences of what a self-contained wheel holds, from the conda environment
# TILESOLVE_NOTICES_FROM, in which it is built.

set(notices tilesolve/notices)
set(packages cli11 fmt libgomp libstdcxx-devel_linux-64 nlohmann_json openblas zlib)
if(TILESOLVE_HAVE_CUDA)
  list(APPEND packages cccl cuda-cudart-static_linux-64 cuda-nvtx-dev)
endif()

set(list "This package holds code of the following, in conda-forge's builds. Their licences are in the\n"
         "folders here. libgomp and libstdcxx are parts of GCC, whose source is at https://gcc.gnu.org.\n\n")
foreach(name IN LISTS packages)
  file(GLOB record ${TILESOLVE_NOTICES_FROM}/conda-meta/${name}-[0-9]*.json)
  file(READ ${record} record)
  foreach(field version license extracted_package_dir)
    string(JSON ${field} GET "${record}" ${field})
  endforeach()
  list(APPEND list "${name} ${version}: ${license}\n")
  set(folder ${extracted_package_dir}/info/licenses)
  if(license MATCHES GCC-exception)
    set(folder ${TILESOLVE_NOTICES_FROM}/share/licenses/gcc)
  endif()
  install(DIRECTORY ${folder}/ DESTINATION ${notices}/${name} COMPONENT python)
endforeach()

# nanobind comes from pip. It brings robin_map, whose licence stands in its header.
file(GLOB licence ${nanobind_folder}/../../nanobind-*.dist-info/licenses/LICENSE)
install(FILES ${licence} ${nanobind_folder}/../ext/robin_map/include/tsl/robin_map.h
  DESTINATION ${notices}/nanobind COMPONENT python)
list(APPEND list "nanobind ${nanobind_VERSION}, from its own package: BSD-3-Clause, and MIT for robin_map\n")

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/README.txt ${list})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/README.txt DESTINATION ${notices} COMPONENT python)
