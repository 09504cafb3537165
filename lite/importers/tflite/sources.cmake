add_custom_command(
  OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h
  COMMAND ${SKIFF_FLATC} --cpp -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_LIST_DIR}/tflite.fbs
  DEPENDS tflite/tflite.fbs)
target_sources(skiff_importers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h
  tflite/control.cc tflite/detection.cc tflite/fields.cc tflite/frame.cc tflite/import.cc
  tflite/indexing.cc tflite/math.cc tflite/mediapipe.cc tflite/operator_codes.cc
  tflite/recurrent.cc tflite/shapes.cc tflite/spatial.cc tflite/stablehlo.cc tflite/tensors.cc
  tflite/variables.cc)
target_link_libraries(skiff_importers PRIVATE skiff_flatbuffers)
# Otherwise the FlexBuffers header needs the compiled library, to parse numbers in strings.
set_source_files_properties(tflite/fields.cc PROPERTIES
  COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0 SKIP_PRECOMPILE_HEADERS ON)
