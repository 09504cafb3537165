# With SKIFF_LIBFUZZER these are fuzzers. Otherwise they replay a fixed round of mutations.
add_library(skiff_fuzz_driver OBJECT target.cc mutations.cc)
target_include_directories(skiff_fuzz_driver PUBLIC ..)
target_compile_options(skiff_fuzz_driver PUBLIC $<$<CONFIG:Release>:-O1>)
if(SKIFF_LIBFUZZER)
  target_sources(skiff_fuzz_driver PRIVATE libfuzzer.cc)
  target_compile_options(skiff_fuzz_driver PRIVATE -fno-sanitize=all -O1)
  # target.cc has its own operator new.
  target_link_options(skiff_fuzz_driver INTERFACE -fsanitize=fuzzer -fno-sanitize-link-c++-runtime)
  skiff_precompile(skiff_kernels <lite/core/kernel.h>)  # Here all its sources have the same flags.
else()
  target_sources(skiff_fuzz_driver PRIVATE replay.cc)
endif()

add_custom_target(skiff_fuzzers)
function(skiff_fuzzer name)
  add_executable(skiff_fuzz_${name} ${name}_target.cc)
  target_link_libraries(skiff_fuzz_${name} PRIVATE skiff_fuzz_driver ${ARGN})
  add_dependencies(skiff_fuzzers skiff_fuzz_${name})
endfunction()

skiff_fuzzer(cache skiff skiff_opencl_headers)
skiff_fuzzer(model skiff skiff_kernels_headers)
target_sources(skiff_fuzz_model PRIVATE graph_mutations.cc ../harness/guarded.cc)

if(SKIFF_BUILD_TOOLS)
  skiff_fuzzer(npy skiff_input_files)
  target_include_directories(skiff_fuzz_npy PRIVATE ${PROJECT_SOURCE_DIR}/tools/programs)
endif()

if(SKIFF_BUILD_IMPORTERS)
  add_library(skiff_fuzz_import OBJECT import.cc)
  target_include_directories(skiff_fuzz_import PRIVATE ..)
  target_link_libraries(skiff_fuzz_import PUBLIC skiff_importers skiff_optimizer skiff_kernels_headers)
  foreach(format onnx paddle tflite)
    skiff_fuzzer(${format} skiff_fuzz_import)
  endforeach()
endif()
