#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {

extern const Routines kRoutines;
constinit const Routines kRoutines = {
    .lanes = kLanes,
    .tile_columns = std::max(kTileVectors * kLanes, kPanel),
    .gemm = RunGemm,
    .depthwise = RunDepthwise,
    .pool = RunPool,
    .winograd_input = WinogradInput,
    .winograd_weights = WinogradWeights,
    .winograd_output = WinogradOutput,
    .map = Map,
    .fold_columns = FoldColumns,
    .fold_rows = FoldRows,
    .softmax = RunSoftmax,
    .transpose = RunTranspose,
    .interpolate = Interpolate,
    .sample = SampleLinearly,
    .overlaps_any = OverlapsAny,
};

}  // namespace skiff::lite::cpu::SKIFF_ISA
