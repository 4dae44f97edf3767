cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)
find_package(cotan 0.1 REQUIRED)

set(example ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/regression.c)
add_executable(from_c ${example})
target_link_libraries(from_c PRIVATE cotan::static)

configure_file(${example} regression.cpp COPYONLY)
add_executable(from_cpp regression.cpp)
target_compile_options(from_cpp PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(from_cpp PRIVATE cotan::cotan)
