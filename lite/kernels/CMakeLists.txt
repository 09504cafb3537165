add_library(skiff_kernels_headers INTERFACE)
skiff_layer(skiff_kernels_headers kernels)
target_link_libraries(skiff_kernels_headers INTERFACE skiff_core_headers skiff_fpga_headers skiff_opencl_headers)

set(opencl_kernels
  opencl/copy.cc opencl/epilogue.cc opencl/map.cc opencl/product.cc opencl/reduce.cc
  opencl/shader.cc opencl/spatial.cc opencl/tiles.cc opencl/weights.cc
  opencl/library_product.cc opencl/tuner.cc opencl/winograd.cc)
# These only open devices and prepare launches.
set_source_files_properties(registry.cc ${opencl_kernels}
  PROPERTIES COMPILE_OPTIONS "${SKIFF_SMALL_CODE}")
# These plan, and hand whole blocks to the routines.
set_source_files_properties(cpu/attention.cc cpu/broadcasting.cc cpu/caches.cc cpu/conv.cc
  cpu/conv_transpose.cc cpu/device.cc cpu/normalization.cc cpu/resampler.cc cpu/resize.cc
  cpu/separable.cc cpu/winograd.cc cpu/bytes/conv.cc cpu/bytes/depthwise.cc host/carried.cc
  host/copy.cc host/nms.cc host/recurrent.cc host/top_k.cc
  PROPERTIES COMPILE_OPTIONS "${SKIFF_LEAN_CODE}")

add_library(skiff_kernels OBJECT
  registry.cc
  host/bytes.cc host/carried.cc host/conv.cc host/copy.cc host/elementwise.cc host/fourier.cc
  host/index.cc host/integer_conv.cc host/nms.cc
  host/number.cc host/pool.cc host/recurrent.cc host/reduce.cc host/resize.cc host/sample.cc
  host/top_k.cc
  cpu/arg_max.cc cpu/blocking.cc cpu/conv.cc cpu/conv_shape.cc cpu/conv_transpose.cc cpu/copy.cc
  cpu/device.cc cpu/direct_conv.cc cpu/elementwise.cc cpu/epilogue.cc cpu/integers.cc cpu/matmul.cc
  cpu/nms.cc cpu/program.cc cpu/recurrent.cc cpu/reduction.cc cpu/resize.cc cpu/sample.cc
  cpu/scatter.cc cpu/separable.cc cpu/sliding.cc cpu/winograd.cc cpu/broadcasting.cc
  cpu/bytes/conv.cc cpu/bytes/depthwise.cc cpu/bytes/dynamic.cc cpu/bytes/map.cc cpu/bytes/pool.cc
  cpu/bytes/weights.cc cpu/caches.cc cpu/half_weights.cc cpu/resampler.cc
  cpu/attention.cc cpu/normalization.cc cpu/softmax.cc ${opencl_kernels})
target_link_libraries(skiff_kernels PUBLIC skiff_kernels_headers)
set_property(SOURCE registry.cc APPEND PROPERTY COMPILE_DEFINITIONS SKIFF_FPGA=$<BOOL:${SKIFF_FPGA}>)
if(SKIFF_FPGA)
  target_sources(skiff_kernels PRIVATE fpga/conv.cc fpga/edges.cc fpga/elementwise.cc fpga/pooling.cc
    fpga/run.cc fpga/tiling.cc fpga/translation.cc)
endif()
# These leave their loops for the compiler to vectorize.
set_source_files_properties(cpu/arg_max.cc cpu/integers.cc host/conv.cc host/integer_conv.cc
  host/pool.cc host/sample.cc PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_property(TARGET skiff_kernels PROPERTY SKIFF_OBJECTS $<TARGET_OBJECTS:skiff_kernels>)

set(SKIFF_HALF_ROUTINES cpu/arm/half_gemm.cc)
set(SKIFF_BYTE_GEMM_ROUTINES cpu/bytes/simd/gemm.cc)
set(SKIFF_DOT_ROUTINES ${SKIFF_BYTE_GEMM_ROUTINES} cpu/bytes/simd/depthwise.cc)
set(SKIFF_ALL_ROUTINES ${SKIFF_DOT_ROUTINES}
  cpu/bytes/simd/map.cc cpu/bytes/simd/move.cc cpu/bytes/simd/table.cc
  cpu/simd/depthwise.cc cpu/simd/fold.cc cpu/simd/gemm.cc cpu/simd/map.cc cpu/simd/move.cc
  cpu/simd/overlap.cc cpu/simd/picture.cc cpu/simd/sample.cc cpu/simd/table.cc cpu/simd/winograd.cc)

# Compiles one of those lists for one instruction set. cpu/device.cc chooses among them at run time.
function(skiff_instruction_set name routines)
  add_library(skiff_simd_${name} OBJECT ${SKIFF_${routines}_ROUTINES})
  target_link_libraries(skiff_simd_${name} PRIVATE skiff_kernels_headers skiff_highway)
  target_compile_definitions(skiff_simd_${name} PRIVATE
    SKIFF_ISA=${name} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES HWY_DISABLE_F16C NDEBUG)
  # Optimized in every build, so that no shared inline function is emitted with these instructions.
  # Sanitizers take minutes over the unrolled tiles; the tests' guard pages cover this code instead.
  target_compile_options(skiff_simd_${name} PRIVATE -O2 -fno-sanitize=all ${ARGN})
  if(NOT SKIFF_BUILD_IMPORTERS)
    target_compile_options(skiff_simd_${name} PRIVATE -fno-exceptions)  # Spares their unwind tables.
  endif()
  set_property(TARGET skiff_kernels APPEND PROPERTY SKIFF_OBJECTS $<TARGET_OBJECTS:skiff_simd_${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Interleaves the long chains of several vectors, which would overflow the core's own window.
  set_property(SOURCE cpu/simd/map.cc APPEND PROPERTY COMPILE_OPTIONS
    "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  # With 16 registers, GCC spills a tile's sums if it allocates them loop by loop.
  set(unspilled $<$<CXX_COMPILER_ID:GNU>:-fira-region=one>)
  set(avx2 -mavx2 -mfma -mbmi -mbmi2)
  set(avx512 ${avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
  skiff_instruction_set(ssse3 ALL -mssse3)
  skiff_instruction_set(avx2 ALL ${avx2} ${unspilled})
  skiff_instruction_set(avxvnni DOT ${avx2} -mavxvnni)
  skiff_instruction_set(avx512 ALL ${avx512})
  skiff_instruction_set(avx512vnni DOT ${avx512} -mavx512vnni)
elseif(CMAKE_SIZEOF_VOID_P EQUAL 8)
  # Highway 1.0 asks for +crypto, but nothing here uses it, so cores without AES run this too.
  # Instructions are ordered for the cores that cannot reorder them.
  set(in_order -mtune=cortex-a53)
  skiff_instruction_set(neon ALL -march=armv8-a+crypto ${in_order})
  skiff_instruction_set(fp16 HALF -march=armv8.2-a+crypto+fp16 ${in_order})
  skiff_instruction_set(dotprod DOT -march=armv8.2-a+crypto+dotprod ${in_order})
  skiff_instruction_set(i8mm BYTE_GEMM -march=armv8.2-a+crypto+dotprod+i8mm -DSKIFF_BY_MATRICES
    ${in_order})
else()
  skiff_instruction_set(neon ALL -march=armv7-a -mfpu=neon -mtune=cortex-a7 -fno-math-errno
    $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()
