add_library(skiff_core_headers INTERFACE)
skiff_layer(skiff_core_headers core)
target_include_directories(skiff_core_headers SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/tailoring)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/model_generated.h
  COMMAND ${SKIFF_FLATC} --cpp -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/model.fbs
  DEPENDS model.fbs)

add_library(skiff_core OBJECT
  arena.cc builder.cc control_flow.cc cores.cc executor.cc executor_report.cc extract.cc graph.cc
  mapped_file.cc memory_plan.cc model_reader.cc model_writer.cc
  compact_constant.cc half_safety.cc islands.cc placement.cc port_notes.cc shape.cc status.cc tensor.cc thread_pool.cc
  ${generated}/model_generated.h)
set_source_files_properties(cores.cc executor_report.cc half_safety.cc islands.cc mapped_file.cc
  port_notes.cc status.cc PROPERTIES COMPILE_OPTIONS "${SKIFF_SMALL_CODE}")
set_source_files_properties(arena.cc builder.cc control_flow.cc executor.cc
  model_reader.cc placement.cc PROPERTIES COMPILE_OPTIONS "${SKIFF_LEAN_CODE}")
target_include_directories(skiff_core SYSTEM PRIVATE ${generated})
target_link_libraries(skiff_core PUBLIC skiff_core_headers PRIVATE skiff_flatbuffers)
