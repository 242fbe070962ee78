add_executable(potri invert.cpp options.cpp outcome.cpp pictures.cpp potri.cpp values.cpp)
target_link_libraries(potri PRIVATE tilesolve CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
