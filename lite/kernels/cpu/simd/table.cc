#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {

extern const PictureRoutines kPictureRoutines;
extern const Routines kRoutines;
constinit const Routines kRoutines = {
    .lanes = kLanes,
    .tile_columns = std::max(kTileVectors * kLanes, kPanel),
    .gemm = OnlyFor(RunGemm, "Conv", "ConvTranspose", "MatMul", "Recurrent"),
    .depthwise = OnlyFor(RunDepthwise, "Conv"),
    .pool = OnlyFor(RunPool, "Pool"),
    .winograd_input = OnlyFor(WinogradInput, "winograd"),
    .winograd_weights = OnlyFor(WinogradWeights, "winograd"),
    .winograd_output = OnlyFor(WinogradOutput, "winograd"),
    .map = Map,
    .fold_columns = OnlyFor(FoldColumns, "Reduce", "TopK"),
    .fold_rows = OnlyFor(FoldRows, "Reduce", "TopK"),
    .spread = OnlyFor(Spread, "normalization"),
    .standardize = OnlyFor(Standardize, "normalization"),
    .softmax = OnlyFor(RunSoftmax, "Softmax"),
    .lstm = OnlyFor(RunLstm, "Recurrent"),
    .transpose = RunTranspose,
    .interpolate = OnlyFor(Interpolate, "Resize"),
    .sample = OnlyFor(SampleLinearly, "Sample"),
    .overlaps_any = OnlyFor(OverlapsAny, "Nms"),
    .picture = OnlyFor(&kPictureRoutines, "picture"),
};

}  // namespace skiff::lite::cpu::SKIFF_ISA
