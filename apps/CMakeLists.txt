add_library(tilesolve_app STATIC
  devices.cpp factor.cpp general.cpp invert.cpp job.cpp options.cpp outcome.cpp pictures.cpp
  preload.cpp problem.cpp program.cpp run.cpp solve.cpp solve_driver.cpp timed_run.cpp values.cpp)
target_link_libraries(tilesolve_app
  PUBLIC tilesolve
  PRIVATE CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(tilesolve_app PRIVATE $<$<CONFIG:Release>:-O1>)  # builds sooner; nothing here is hot

add_executable(potri potri.cpp)
target_link_libraries(potri PRIVATE tilesolve_app)

# The library has the plain name.
add_executable(tilesolve_command tilesolve.cpp)
set_target_properties(tilesolve_command PROPERTIES OUTPUT_NAME tilesolve)
target_link_libraries(tilesolve_command PRIVATE tilesolve_app)
add_dependencies(tilesolve_command tilesolve_lapack)  # which it preloads
