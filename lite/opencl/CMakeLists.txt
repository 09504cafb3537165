add_library(skiff_opencl_headers INTERFACE)
skiff_layer(skiff_opencl_headers opencl)
target_link_libraries(skiff_opencl_headers INTERFACE skiff_core_headers skiff_khronos)

# Each cl/NAME.cl becomes the string cl::NAME, without its comments and indents.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB sources CONFIGURE_DEPENDS cl/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(strings "")
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  file(READ ${source} text)
  string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n[ \n]+" "\n" text "${text}")
  string(APPEND strings "inline constexpr char ${name}[] = R\"cl(${text})cl\";\n")
endforeach()
file(CONFIGURE OUTPUT ${generated}/cl_sources.h @ONLY
  CONTENT "#pragma once\nnamespace skiff::lite::opencl::cl {\n@strings@}\n")
target_include_directories(skiff_opencl_headers SYSTEM INTERFACE ${generated})

add_library(skiff_opencl OBJECT cache.cc clblast.cc driver.cc gpu.cc memory.cc programs.cc traits.cc)
target_link_libraries(skiff_opencl PUBLIC skiff_opencl_headers)
# The host only prepares launches, so small code serves it better than fast code.
target_compile_options(skiff_opencl PRIVATE "${SKIFF_SMALL_CODE}")
