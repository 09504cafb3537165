protobuf_generate_cpp(onnx_sources onnx_headers onnx/onnx.proto)
target_sources(skiff_importers PRIVATE ${onnx_sources}
  onnx/attention.cc onnx/axes.cc onnx/control.cc onnx/dynamic.cc onnx/fork.cc onnx/frame.cc
  onnx/halves.cc onnx/import.cc onnx/indexing.cc onnx/math.cc onnx/microsoft.cc onnx/packed.cc onnx/quantized.cc
  onnx/random.cc onnx/recurrent.cc onnx/resize.cc onnx/shapes.cc onnx/signal.cc onnx/spatial.cc
  onnx/statistics.cc onnx/tensors.cc)
