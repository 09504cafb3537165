#include "lite/kernels/cpu/bytes/simd/lanes.h"

namespace skiff::lite::cpu::SKIFF_ISA {

extern const ByteRoutines kByteRoutines;
constinit const ByteRoutines kByteRoutines = {
    .average = AveragePatch,
    .maximum = MaximumOfPatch,
    .combine = CombineBytes,
    .look_up = LookUp,
    .quantize = QuantizeFloats,
    .dequantize = DequantizeBytes,
    .extremes = FindExtremes,
    .copy = CopyBytes,
};

}  // namespace skiff::lite::cpu::SKIFF_ISA
