add_library(tilesolve_c OBJECT batch.cpp call.cpp context.cpp definite.cpp general.cpp)
target_link_libraries(tilesolve_c PRIVATE fmt::fmt)
target_link_libraries(tilesolve PRIVATE tilesolve_c)
