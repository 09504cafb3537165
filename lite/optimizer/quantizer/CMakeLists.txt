add_library(skiff_quantizer STATIC
  assemble.cc budget.cc equalize.cc errors.cc influence.cc judge.cc layer_weights.cc moments.cc
  plan.cc quantizer.cc ranges.cc samples.cc statistics.cc units.cc)
target_link_libraries(skiff_quantizer PUBLIC skiff_optimizer PRIVATE skiff)
# These loop over every weight or activation, and rely on the compiler's vectors.
set_source_files_properties(layer_weights.cc moments.cc statistics.cc PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-fno-trapping-math>" SKIP_PRECOMPILE_HEADERS ON)
skiff_precompile(skiff_quantizer <lite/core/builder.h> <lite/core/executor.h> <lite/core/ops/list.h>)
