find_package(Protobuf REQUIRED)

add_library(skiff_importers_headers INTERFACE)
skiff_layer(skiff_importers_headers importers)

add_library(skiff_importers STATIC
  attributes.cc conversion.cc import.cc port_quantization.cc scope.cc weights_file.cc wrong_kind.cc
  lower/activations.cc lower/appends.cc lower/arithmetic.cc lower/control.cc lower/einsum.cc
  lower/expr.cc lower/indexing.cc lower/linear.cc lower/noise.cc lower/quantize.cc lower/sequence.cc
  lower/shapes.cc lower/spatial.cc lower/statistics.cc)
target_include_directories(skiff_importers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Importers spend their time in the kernels that fold constants, so this only shortens the build.
target_compile_options(skiff_importers PRIVATE $<$<CONFIG:Release>:-Og>)
# Rules do arithmetic on a model's numbers before the operators check the results.
target_compile_options(skiff_importers PRIVATE -fwrapv)
target_link_libraries(skiff_importers
  PUBLIC skiff_importers_headers skiff_core_headers
  PRIVATE protobuf::libprotobuf-lite skiff)

skiff_precompile(skiff_importers <filesystem> <lite/importers/lower/lower.h> <lite/importers/scope.h>
  <google/protobuf/message_lite.h> <google/protobuf/generated_message_util.h>)

include(onnx/sources.cmake)
include(paddle/sources.cmake)
include(tflite/sources.cmake)
