add_library(tilesolve_io OBJECT
  line_reader.cpp matrix_file.cpp matrix_market.cpp npy.cpp replacement_file.cpp save.cpp)
target_link_libraries(tilesolve_io PUBLIC fmt::fmt ZLIB::ZLIB)
