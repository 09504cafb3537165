add_library(skiff_optimizer_headers INTERFACE)
skiff_layer(skiff_optimizer_headers optimizer)

add_library(skiff_optimizer STATIC
  compact.cc round_weights.cc
  byte_tables.cc byte_weights.cc channel_line.cc lower_to_integers.cc
  check.cc compare.cc flatten_volumes.cc fold_into_weights.cc fuse_elementwise.cc graphviz.cc
  grid.cc merge_duplicates.cc merge_moves.cc passes.cc prepare_for_kernels.cc rewrite.cc samples.cc
  simplify.cc sink_transposes.cc)
target_link_libraries(skiff_optimizer
  PUBLIC skiff_optimizer_headers skiff_core_headers
  PRIVATE skiff)
skiff_precompile(skiff_optimizer <lite/core/builder.h> <lite/core/executor.h> <lite/core/ops/list.h>)

add_subdirectory(quantizer)
