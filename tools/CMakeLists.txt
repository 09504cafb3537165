skiff_library(gflags gflags https://github.com/gflags/gflags/archive/refs/tags/v2.3.1.tar.gz)
skiff_headers(fmt fmt/format.h https://github.com/fmtlib/fmt/archive/refs/tags/12.2.0.tar.gz include)
target_compile_definitions(skiff_fmt INTERFACE FMT_HEADER_ONLY)
skiff_headers(json nlohmann/json.hpp
  https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz include)

skiff_headers(stb stb_image.h
  https://github.com/nothings/stb/archive/f58f558c120e9b32c217290b80bad1a0729fbb2c.tar.gz .)

add_library(skiff_command_line STATIC programs/command_line.cc programs/output_files.cc)
target_link_libraries(skiff_command_line PUBLIC gflags skiff_fmt)

add_library(skiff_input_files STATIC programs/npy.cc programs/photo.cc)
target_link_libraries(skiff_input_files PUBLIC skiff_command_line skiff PRIVATE skiff_core_headers skiff_stb)

add_library(skiff_run_flags STATIC programs/run_flags.cc)
target_link_libraries(skiff_run_flags PUBLIC skiff_input_files
  PRIVATE skiff_onnxruntime $<TARGET_NAME_IF_EXISTS:skiff_fpga_simulator>)

add_executable(skiff_run programs/skiff_run.cc programs/top_classes.cc)
target_link_libraries(skiff_run PRIVATE skiff_run_flags skiff_optimizer skiff_kernels_headers)

add_executable(skiff_bench programs/skiff_bench.cc)
target_link_libraries(skiff_bench PRIVATE skiff_run_flags skiff_json)

if(SKIFF_BUILD_TESTS)
  add_executable(skiff_call_cost call_cost/call_cost.cc)
  target_link_libraries(skiff_call_cost PRIVATE skiff)
endif()

if(SKIFF_BUILD_IMPORTERS)
  add_executable(skiff_opt programs/error_table.cc programs/paddle_lite_flags.cc
    programs/picture_flags.cc programs/sample_folder.cc programs/skiff_opt.cc)
  target_link_libraries(skiff_opt PRIVATE
    skiff_input_files skiff_importers skiff_quantizer skiff_kernels_headers)
endif()
