// The tuned kernels slide windows over two axes. A third becomes part of the batch.
#include "lite/core/ops/list.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/rewrite.h"

namespace skiff::lite {
namespace {

using Id = Result<ValueId>;

Window WithoutDepth(const Window& window) {
  return {window.strides.Sub(1, 3), window.dilations.Sub(1, 3), window.pad_begin.Sub(1, 3),
          window.pad_end.Sub(1, 3), window.padding};
}

Id Cut(Builder& b, ValueId x, int64_t axis, int64_t start, int64_t end, int64_t step = 1) {
  return b.Add(Slice({axis}), {x, b.Integers({start}), b.Integers({end}), b.Integers({step})});
}

// Reshapes x to the first `count` dimensions of `front`, and then those of `back` from `first` on.
Id Restored(Builder& b, ValueId x, ValueId front, int count, ValueId back, int first) {
  const ValueId head = SKIFF_TRY(Cut(b, SKIFF_TRY(b.Add(ShapeOf(), {front})), 0, 0, count));
  const ValueId tail = SKIFF_TRY(Cut(b, SKIFF_TRY(b.Add(ShapeOf(), {back})), 0, first, kMaxRank));
  Reshape reshape;
  reshape.allow_zero = true;
  return b.Add(reshape, {x, SKIFF_TRY(b.Add(Concat(0), {head, tail}))});
}

// The sum, over the kernel's layers, of a flat convolution of the planes that each layer meets.
Id FlatConv(const Rewrite& r, const Conv& op, const WindowAxis& depth) {
  Builder& b = r.b;
  if (depth.in == kOpen && op.window.padding != Window::Padding::kExplicit) return Rewrite::kKeep;
  Conv flat = op;
  flat.window = WithoutDepth(op.window);
  ValueId padded = r.in[0], sum = -1, planes = -1;
  if (depth.pad_begin + depth.pad_end > 0) {
    padded = SKIFF_TRY(
        b.Add(Pad({1}, Pad::Mode::kConstant),
              {padded, b.Integers({depth.pad_begin}), b.Integers({depth.pad_end}), b.Scalar(0)}));
  }
  for (int64_t layer = 0; layer < depth.kernel; ++layer) {
    const int64_t later = (depth.kernel - 1 - layer) * depth.dilation;
    planes = SKIFF_TRY(
        Cut(b, padded, 1, layer * depth.dilation, later > 0 ? -later : INT32_MAX, depth.stride));
    std::vector<ValueId> inputs = r.in;
    inputs[0] = SKIFF_TRY(b.Add(Regroup({2, 1, 1, 1}), {planes}));
    inputs[1] = SKIFF_TRY(
        b.Add(Gather(0), {r.in[1], b.Scalar(static_cast<double>(layer), DataType::kInt32)}));
    if (layer > 0) inputs.resize(2);
    const ValueId term = SKIFF_TRY(b.Add(flat, inputs));
    sum = layer == 0 ? term : SKIFF_TRY(b.Binary(Function::kAdd, term, sum));
  }
  return Restored(b, sum, planes, 2, sum, 1);
}

// Pools each plane, and then across the planes.
Id FlatPool(const Rewrite& r, const Pool& op) {
  Builder& b = r.b;
  // An average of bytes would be rescaled and rounded twice.
  if (op.adaptive || (b[r.in[0]].type == DataType::kUInt8 && op.kind != Pool::Kind::kMax)) {
    return Rewrite::kKeep;
  }
  Pool within = op, across = op;
  within.kernel = op.kernel.Sub(1, 3);
  within.window = WithoutDepth(op.window);
  const Window& window = op.window;
  across.kernel = {op.kernel[0], 1};
  across.window = {{window.strides[0], 1},
                   {window.dilations[0], 1},
                   {window.pad_begin[0], 0},
                   {window.pad_end[0], 0},
                   window.padding};
  const ValueId pooled =
      SKIFF_TRY(b.Add(within, {SKIFF_TRY(b.Add(Regroup({2, 1, 1, 1}), {r.in[0]}))}));
  const ValueId volume = SKIFF_TRY(Restored(b, pooled, r.in[0], 2, pooled, 1));
  const ValueId result =
      SKIFF_TRY(b.Add(across, {SKIFF_TRY(b.Add(Regroup({1, 1, 2, 1}), {volume}))}));
  return Restored(b, result, result, 2, pooled, 1);
}

}  // namespace

Result<Graph> FlattenVolumes(const Graph& graph, Kernels kernels) {
  return ApplyRule(graph, kernels, [&](const Rewrite& r) -> Id {
    if (r.b.RankOf(r.in[0]) != 5) return Rewrite::kKeep;
    if (const auto* conv = r.node.As<Conv>()) {
      return FlatConv(r, *conv, conv->Measure(graph.In(r.node))[0]);
    }
    if (const auto* pool = r.node.As<Pool>()) return FlatPool(r, *pool);
    return Rewrite::kKeep;
  });
}

}  // namespace skiff::lite
