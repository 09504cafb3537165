add_library(skiff_api OBJECT abi.cc)
target_include_directories(skiff_api PRIVATE include)
target_link_libraries(skiff_api PRIVATE skiff_kernels_headers)

get_target_property(kernel_objects skiff_kernels SKIFF_OBJECTS)
set(objects $<TARGET_OBJECTS:skiff_api> $<TARGET_OBJECTS:skiff_core> $<TARGET_OBJECTS:skiff_opencl>
  $<$<BOOL:${SKIFF_FPGA}>:$<TARGET_OBJECTS:skiff_fpga>> ${kernel_objects})
add_library(skiff STATIC ${objects})
add_library(skiff_shared SHARED ${objects})
foreach(library skiff skiff_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME skiff)
  target_include_directories(${library} INTERFACE include)
  target_compile_features(${library} INTERFACE cxx_std_20)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_link_options(skiff_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(skiff::skiff ALIAS skiff)
add_library(skiff::shared ALIAS skiff_shared)
