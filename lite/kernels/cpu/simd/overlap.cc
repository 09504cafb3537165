// The inner loop of non-maximum suppression. It rounds as the host's does, so both keep the same
// boxes.
#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {

bool OverlapsAny(const float* box, const float* others, int64_t step, int64_t count,
                 float size_offset, float limit) {
  const auto any = [&](int64_t i, auto lanes) SKIFF_INLINE {
    const auto side = [&](int axis) SKIFF_INLINE {
      const V length = AtMost(Splat(box[axis + 2]), lanes.Load(others + (axis + 2) * step + i)) -
                       AtLeast(Splat(box[axis]), lanes.Load(others + axis * step + i));
      return hn::IfThenElseZero(length >= Splat(0), length + Splat(size_offset));
    };
    const V shared = side(0) * side(1),
            joined = Splat(box[4]) + lanes.Load(others + 4 * step + i) - shared;
    const V overlap = hn::IfThenElseZero(shared > Splat(0), Divide(shared, joined));
    return !hn::AllFalse(kTag, lanes.Or(overlap, Splat(limit)) > Splat(limit));
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    if (any(i, Whole())) return true;
  }
  return i < count && any(i, Part(count - i));
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
