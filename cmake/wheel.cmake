# For a build that pip starts. pip brings CMake, Ninja and the Python packages, but not these.
find_program(SKIFF_FLATC flatc)
find_program(Protobuf_PROTOC_EXECUTABLE protoc)
find_path(Protobuf_INCLUDE_DIR google/protobuf/message_lite.h)
find_package(nlohmann_json QUIET)
find_package(Python QUIET COMPONENTS Interpreter Development.Module)
set(needs
  SKIFF_FLATC=flatc Protobuf_PROTOC_EXECUTABLE=protoc Protobuf_INCLUDE_DIR=Protobuf
  nlohmann_json_FOUND=nlohmann-json Python_FOUND=Python.h)
foreach(need ${needs})
  string(REGEX MATCH "(.*)=(.*)" need ${need})
  if(NOT ${CMAKE_MATCH_1})
    list(APPEND missing ${CMAKE_MATCH_2})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  message(FATAL_ERROR "Building Skiff needs ${missing}. On Debian or Ubuntu, run this and try again:\n"
    " sudo apt-get install python3-dev flatbuffers-compiler libflatbuffers-dev protobuf-compiler"
    " libprotobuf-dev nlohmann-json3-dev libhwy-dev opencl-c-headers libgflags-dev libfmt-dev libstb-dev")
endif()

# So that the wheel needs only the C library where it is installed.
list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
set(GFLAGS_SHARED OFF)
add_link_options(-static-libstdc++)

set(CMAKE_DISABLE_FIND_PACKAGE_verilator ON)  # The FPGA's simulator is for those who work on its RTL.
