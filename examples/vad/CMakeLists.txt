# Alone, it builds against an installed Skiff: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 4.4)
project(vad LANGUAGES CXX)

if(NOT TARGET skiff::shared)
  find_package(skiff REQUIRED)
endif()
find_library(SNDFILE_LIBRARY sndfile REQUIRED)
find_library(SAMPLERATE_LIBRARY samplerate REQUIRED)

add_executable(vad vad.cc)
target_link_libraries(vad PRIVATE skiff::shared ${SNDFILE_LIBRARY} ${SAMPLERATE_LIBRARY})
