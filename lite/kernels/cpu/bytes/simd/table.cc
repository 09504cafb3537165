#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/bytes/simd/lanes.h"

namespace skiff::lite::cpu::SKIFF_ISA {

extern const ByteRoutines kByteRoutines;
constinit const ByteRoutines kByteRoutines = {
    .average = OnlyFor(AveragePatch, "Pool", "Resize"),
    .maximum = OnlyFor(MaximumOfPatch, "Pool", "Resize"),
    .combine = OnlyFor(CombineBytes, "IntegerBinary"),
    .look_up = LookUp,
    .quantize = QuantizeFloats,
    .dequantize = DequantizeBytes,
    .extremes = FindExtremes,
    .copy = CopyBytes,
};

}  // namespace skiff::lite::cpu::SKIFF_ISA
