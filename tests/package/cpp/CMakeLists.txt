# An outside project in C++. It finds an installed tilesolve, or fetches one from TILESOLVE_URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(TILESOLVE_URL)
  include(FetchContent)
  FetchContent_Declare(tilesolve GIT_REPOSITORY ${TILESOLVE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tilesolve)
else()
  find_package(tilesolve 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE tilesolve::tilesolve)

# Shows what a target of the project's own is compiled with.
add_executable(bystander bystander.cpp)
