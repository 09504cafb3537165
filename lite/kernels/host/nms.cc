#include "lite/kernels/host/nms.h"

#include <cmath>

#include "lite/core/ops/nms.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

struct Candidate {
  float score;
  int32_t index;
  int32_t compared = 0;  // How many of the boxes kept have lowered its score.

  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.score != b.score ? a.score < b.score : a.index > b.index;
  }
};

NmsKernel::Box BoxAt(const float* corners, float offset) {
  NmsKernel::Box box{0, 0, 0, 0, 1};
  for (int i = 0; i < 2; ++i) {
    std::tie(box[i], box[i + 2]) = std::minmax(corners[i], corners[i + 2]);
    box[4] *= box[i + 2] - box[i] + offset;
  }
  return box;
}

// Intersection over union.
float Overlap(const NmsKernel::Box& box, const float* other, int64_t step, float offset) {
  float shared = 1;
  for (int i = 0; i < 2; ++i) {
    const float side =
        std::min(box[i + 2], other[(i + 2) * step]) - std::max(box[i], other[i * step]);
    shared *= side >= 0 ? side + offset : 0;
  }
  return shared > 0 ? shared / (box[4] + other[4 * step] - shared) : 0;
}

bool TouchesFlatBox(const NmsKernel::Box& box, const float* others, int64_t step, int64_t count) {
  for (const float* other = others; other < others + count; ++other) {
    const auto meets = [&](int i) {
      return box[i] <= other[(i + 2) * step] && box[i + 2] >= other[i * step];
    };
    if (other[4 * step] == 0 && meets(0) && meets(1)) return true;
  }
  return false;
}

}  // namespace

bool NmsKernel::OverlapsAny(const Call& call, const Box& box, const float* others, int64_t step,
                            int64_t count, float limit) const {
  for (int64_t i = 0; i < count; ++i) {
    if (Overlap(box, others + i, step, call.op<Nms>().size_offset) > limit) return true;
  }
  return false;
}

void NmsKernel::Suppress(const Call& call, int64_t lane, int thread) const {
  const auto& op = call.op<Nms>();
  const Operands in = call.in();
  const int64_t count = in[1].shape[2], most = call.out().shape[2];
  const float* boxes = in[0].as() + lane / in[1].shape[1] * count * 4;
  const float least_score = *in[3].as();
  float most_overlap = *in[2].as();
  int64_t* indices = call.out().as<int64_t>() + lane * most;
  float* scores = call.out(1).as() + lane * most;

  Candidate *const heap = call.scratch<Candidate>(thread), *end = heap;
  auto* kept_boxes = reinterpret_cast<float*>(heap + count);
  for (int32_t i = 0; i < count; ++i) {
    const float score = in[1].as()[lane * count + i];
    if (score > least_score) *end++ = {score, i};
  }
  std::make_heap(heap, end);
  int32_t kept = 0;
  for (int64_t seen = 0; end != heap && kept < most && seen < op.candidates; ++seen) {
    std::pop_heap(heap, end);
    Candidate next = *--end;
    const float score = next.score;
    const Box box = BoxAt(boxes + next.index * int64_t{4}, op.size_offset);
    if (OverlapsAny(call, box, kept_boxes, most, kept, most_overlap)) continue;
    if (op.flat_boxes_overlap && box[4] == 0 && TouchesFlatBox(box, kept_boxes, most, kept)) {
      continue;
    }
    for (; op.sigma > 0 && next.compared < kept; ++next.compared) {
      const float overlap = Overlap(box, kept_boxes + next.compared, most, op.size_offset);
      next.score *= std::exp(overlap * overlap / (-2 * op.sigma));
    }
    if (!(next.score > least_score)) continue;
    if (next.score != score) {  // Another may now be better.
      *end++ = next;
      std::push_heap(heap, end);
      continue;
    }
    for (int i = 0; i < 5; ++i) kept_boxes[i * most + kept] = box[i];
    indices[kept] = next.index;
    scores[kept++] = score;
    if (most_overlap > 0.5f) most_overlap *= op.eta;
  }
  std::fill(indices + kept, indices + most, -1);
  std::fill(scores + kept, scores + most, 0.0f);
}

Needs NmsKernel::Plan(const Call& call) {
  return {.scratch_bytes = call.in()[1].shape[2] * int64_t{sizeof(Candidate) + sizeof(Box)}};
}

Status NmsKernel::Run(const Call& call) {
  const Shape& shape = call.in()[1].shape;
  call.pool.For(shape[0] * shape[1], shape[2] * 4 * kScalarCost,
                [&](int64_t lane, int64_t end, int thread) {
                  for (; lane < end; ++lane) Suppress(call, lane, thread);
                });
  return {};
}

template <>
std::unique_ptr<Kernel> KernelOf<Nms>() {
  return Create<NmsKernel>();
}

}  // namespace skiff::lite::host
