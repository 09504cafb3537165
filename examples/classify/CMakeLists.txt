# Alone, it builds against an installed Skiff: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(classify LANGUAGES C CXX)
set(CMAKE_C_STANDARD 23)

if(NOT TARGET skiff::shared)
  find_package(skiff REQUIRED)
endif()
find_library(STB_LIBRARY stb REQUIRED)

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE skiff::shared ${STB_LIBRARY})

add_executable(classify_c classify.c)
target_link_libraries(classify_c PRIVATE skiff::shared ${STB_LIBRARY} m)
