set(INSTALL_GTEST OFF)
skiff_library(GTest googletest https://github.com/google/googletest/archive/refs/tags/v1.18.0.tar.gz)

add_library(skiff_harness OBJECT
  harness/allocation_count.cc harness/guarded.cc harness/harness.cc harness/opencl_turn.cc
  harness/test_graph.cc)
target_include_directories(skiff_harness PUBLIC .)
target_compile_options(skiff_harness PUBLIC $<$<CONFIG:Release>:-O1>)
target_link_libraries(skiff_harness PUBLIC
  skiff_optimizer skiff_kernels_headers skiff GTest::gmock GTest::gtest_main)

add_executable(skiff_tests
  api/api_test.cc api/picture_test.cc api/plugin_test.cc api/predictor_test.cc
  core/control_flow_test.cc core/cores_test.cc core/executor_test.cc core/memory_plan_test.cc core/model_file_test.cc
  core/large_graph_test.cc core/limits_test.cc core/placement_test.cc core/thread_pool_test.cc
  kernels/caches_test.cc kernels/copy_test.cc kernels/elementwise_test.cc kernels/host_reference_test.cc
  kernels/bytes_test.cc optimizer/integers_test.cc harness/quantized_graph.cc
  kernels/index_test.cc kernels/matmul_test.cc kernels/recurrent_test.cc kernels/reduce_test.cc
  kernels/opencl_tuner_test.cc kernels/sample_test.cc kernels/window_test.cc
  optimizer/compact_test.cc
  random/random_graph.cc random/random_graphs_test.cc
  optimizer/check_test.cc optimizer/optimizer_test.cc optimizer/quantizer_test.cc)
target_compile_definitions(skiff_tests PRIVATE SKIFF_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(skiff_tests PRIVATE skiff_harness skiff_fpga_headers)

# The part of skiff_tests that is worth a cross build on every change.
add_executable(skiff_kernel_tests EXCLUDE_FROM_ALL
  api/picture_test.cc core/cores_test.cc core/thread_pool_test.cc harness/quantized_graph.cc kernels/bytes_test.cc
  kernels/elementwise_test.cc kernels/matmul_test.cc kernels/reduce_test.cc kernels/window_test.cc)
target_link_libraries(skiff_kernel_tests PRIVATE skiff_harness)
target_link_libraries(skiff_tests PRIVATE skiff_quantizer)

if(SKIFF_FPGA)
  target_sources(skiff_tests PRIVATE fpga/board_test.cc)
endif()
if(TARGET skiff_fpga_simulator)
  target_sources(skiff_harness PRIVATE harness/simulated_fpga.cc)
  target_link_libraries(skiff_harness PUBLIC skiff_fpga_simulator)
  target_sources(skiff_tests PRIVATE fpga/faults_test.cc fpga/networks_test.cc)
elseif(SKIFF_FPGA AND NOT CMAKE_CROSSCOMPILING)
  message(WARNING "Verilator is not installed, so no test runs the FPGA's core")
endif()

add_library(skiff_networks OBJECT EXCLUDE_FROM_ALL harness/quantized_graph.cc reliability/networks.cc)
target_include_directories(skiff_networks PUBLIC .)
target_compile_options(skiff_networks PUBLIC $<$<CONFIG:Release>:-O1>)
target_link_libraries(skiff_networks PUBLIC
  skiff_optimizer skiff_kernels_headers skiff GTest::gmock GTest::gtest_main)

if(NOT CMAKE_CROSSCOMPILING)
  # Apart from skiff_tests, since it stands in for mmap and pthread_create.
  add_executable(skiff_reliability_tests
    reliability/guest_test.cc reliability/shortage_test.cc reliability/threads_test.cc)
  target_compile_definitions(skiff_reliability_tests PRIVATE SKIFF_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(skiff_reliability_tests PRIVATE skiff_networks skiff_harness ${CMAKE_DL_LIBS})
  target_link_options(skiff_reliability_tests PRIVATE LINKER:--wrap=mmap,--wrap=munmap)

  add_executable(skiff_stress_bench reliability/stress_bench.cc)
  target_link_libraries(skiff_stress_bench PRIVATE skiff_networks skiff_harness)
endif()

# What the tsan preset builds.
add_executable(skiff_race_tests EXCLUDE_FROM_ALL
  core/thread_pool_test.cc harness/test_graph.cc reliability/threads_test.cc)
target_link_libraries(skiff_race_tests PRIVATE skiff_networks)

# Linking the spy makes it the libOpenCL.so.1 that the runtime opens.
add_library(skiff_opencl_spy SHARED opencl/spy.cc)
set_target_properties(skiff_opencl_spy PROPERTIES
  OUTPUT_NAME OpenCL SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spy)
target_include_directories(skiff_opencl_spy PRIVATE .)
target_compile_definitions(skiff_opencl_spy PRIVATE
  SKIFF_MULTIARCH_LOADER="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libOpenCL.so.1")
target_link_libraries(skiff_opencl_spy PRIVATE skiff_opencl_headers ${CMAKE_DL_LIBS})

add_executable(skiff_opencl_tests
  opencl/cache_test.cc opencl/calls_test.cc opencl/faults_test.cc opencl/spied.cc
  opencl/storage_test.cc opencl/tuning_test.cc)
target_link_libraries(skiff_opencl_tests PRIVATE skiff_harness skiff_opencl_spy)

foreach(tests skiff_harness skiff_tests skiff_kernel_tests skiff_opencl_tests)
  skiff_precompile(${tests} <gmock/gmock.h> <harness/harness.h>)
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(fuzz)
endif()
