# Alone, it builds against an installed Skiff: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(ocr LANGUAGES CXX)

if(NOT TARGET skiff::shared)
  find_package(skiff REQUIRED)
endif()
find_library(STB_LIBRARY stb REQUIRED)

add_executable(ocr ocr.cc)
target_link_libraries(ocr PRIVATE skiff::shared ${STB_LIBRARY})
