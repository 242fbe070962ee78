add_library(tilesolve_io OBJECT
  binary_reader.cpp grm.cpp hermitian_file.cpp line_reader.cpp matrix_file.cpp matrix_market.cpp
  npy.cpp numbers.cpp open_reader.cpp phenotypes.cpp reader.cpp refusal.cpp replacement_file.cpp
  same_rows.cpp sample_ids.cpp save.cpp save_together.cpp symmetry_check.cpp table/cells.cpp
  table/choice.cpp table/cut.cpp table/labels.cpp table/names.cpp table/readings.cpp
  table/records.cpp table/table_reader.cpp table/table_writer.cpp)
target_link_libraries(tilesolve_io PUBLIC fmt::fmt ZLIB::ZLIB tilesolve_host_system)

# Most of these files' build time would go on library headers.
set_target_properties(tilesolve_io PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(tilesolve_io PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
