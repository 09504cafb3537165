find_package(Protobuf REQUIRED)
protobuf_generate_cpp(onnx_sources onnx_headers onnx/onnx.proto)
protobuf_generate_cpp(paddle_sources paddle_headers paddle/paddle.proto)

add_library(skiff_importers_headers INTERFACE)
skiff_layer(skiff_importers_headers importers)

add_library(skiff_importers STATIC
  import.cc lower.cc scope.cc
  onnx/import.cc onnx/operators.cc onnx/spatial.cc onnx/tensors.cc ${onnx_sources}
  paddle/import.cc paddle/operators.cc paddle/spatial.cc paddle/weights.cc ${paddle_sources})
target_include_directories(skiff_importers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(skiff_importers
  PUBLIC skiff_importers_headers skiff_core_headers
  PRIVATE protobuf::libprotobuf-lite skiff)
