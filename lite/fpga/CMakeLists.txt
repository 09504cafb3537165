add_library(skiff_fpga_headers INTERFACE)
skiff_layer(skiff_fpga_headers fpga)
target_link_libraries(skiff_fpga_headers INTERFACE skiff_core_headers)

add_library(skiff_fpga OBJECT
  accelerator.cc board.cc commands.cc compiler.cc device_file.cc dma_buffer.cc driver.cc scratch_plan.cc)
target_link_libraries(skiff_fpga PUBLIC skiff_fpga_headers)
# The host only prepares command lists, so small code serves it better than fast code.
target_compile_options(skiff_fpga PRIVATE "${SKIFF_SMALL_CODE}")
