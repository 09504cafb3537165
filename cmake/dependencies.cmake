# Dependencies come from the system, or else as a pinned release. The runtime's are headers only.
include(FetchContent)
find_package(Threads REQUIRED)

function(skiff_headers name header url subdirectory)
  find_path(SKIFF_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  if(SKIFF_${name}_INCLUDE_DIR)
    set(directory ${SKIFF_${name}_INCLUDE_DIR})
  else()
    # SOURCE_SUBDIR names no project, so nothing of it is built.
    FetchContent_Declare(${name} URL ${url} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    set(directory ${${name}_SOURCE_DIR}/${subdirectory})
  endif()
  add_library(skiff_${name} INTERFACE)
  target_include_directories(skiff_${name} SYSTEM INTERFACE ${directory})
endfunction()

# A cross build finds no compiled library, so it builds one from source: Debian's, if apt has it.
function(skiff_library name debian_source url)
  if(NOT CMAKE_CROSSCOMPILING)
    find_package(${name} QUIET)
  endif()
  if(NOT ${name}_FOUND)
    set(source ${PROJECT_BINARY_DIR}/sources/${debian_source})
    if(NOT EXISTS ${source})
      execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/apt_unpack ${source} source ${debian_source}
        OUTPUT_QUIET ERROR_QUIET)
    endif()
    if(NOT EXISTS ${source})
      FetchContent_Declare(${name} URL ${url} SOURCE_SUBDIR none)
      FetchContent_MakeAvailable(${name})
      FetchContent_GetProperties(${name} SOURCE_DIR source)
    endif()
    set(CMAKE_POLICY_VERSION_MINIMUM 3.10)  # CMake would refuse gflags.
    set(CMAKE_POLICY_DEFAULT_CMP0063 NEW)
    string(APPEND CMAKE_CXX_FLAGS " -w")
    add_subdirectory(${source} ${debian_source} EXCLUDE_FROM_ALL)
  endif()
endfunction()

skiff_headers(highway hwy/highway.h https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz .)
skiff_headers(khronos CL/cl.h
  https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2025.06.13.tar.gz .)

# flatc runs on the build machine, and its output needs headers of the same version.
find_program(SKIFF_FLATC flatc REQUIRED)
execute_process(COMMAND ${SKIFF_FLATC} --version OUTPUT_VARIABLE flatc_version)
string(REGEX MATCH "[0-9.]+" flatc_version "${flatc_version}")
skiff_headers(flatbuffers flatbuffers/flatbuffers.h
  https://github.com/google/flatbuffers/archive/refs/tags/v${flatc_version}.tar.gz include)
