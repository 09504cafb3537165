// Going forward, whatever reads dequantized bytes stays on the bytes as far as it can. Each
// Quantize then looks back for the node that can give its bytes directly.
#include <cmath>
#include <set>

#include "lite/core/ops/list.h"
#include "lite/optimizer/byte_tables.h"
#include "lite/optimizer/byte_weights.h"
#include "lite/optimizer/channel_line.h"
#include "lite/optimizer/grid.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/rewrite.h"

namespace skiff::lite {
namespace {

using Id = Result<ValueId>;
using MaybeLevels = std::optional<Levels>;
using enum Function;
constexpr ValueId kKeep = Rewrite::kKeep;

// The bytes that a Quantize wants, less what the clamps before it rule out.
struct Wanted {
  Quantization grid;
  uint8_t low = 0, high = 255;

  ByteRange range() const { return {grid.zero, low, high}; }
  float ValueOf(uint8_t level) const { return static_cast<float>(level - grid.zero) * grid.scale; }
  uint8_t Nearest(float value) const {
    const float level = std::rint(value / grid.scale) + static_cast<float>(grid.zero);
    return static_cast<uint8_t>(level > static_cast<float>(low) ? std::min<float>(level, high)
                                                                : low);
  }
  Rescale From(const Quantization& input) const {
    return {input.zero, input.scale / grid.scale, range()};
  }
};

// Whether each element of its result is one of an input's, or a Pad's filler.
bool Picks(const Node& node) {
  if (const auto* pool = node.As<Pool>()) return pool->kind == Pool::Kind::kMax;
  if (const auto* resize = node.As<Resize>()) {
    return resize->mode != Resize::Mode::kLinear && resize->axes.size() <= 2;
  }
  return node.As<Concat>() || node.As<Expand>() || node.As<Gather>() || node.As<Pad>() ||
         node.As<Regroup>() || node.As<Reshape>() || node.As<Slice>() || node.As<Transpose>();
}

class Lowering {
 public:
  explicit Lowering(const Graph& graph) : readers_(graph.CountReaders()) {}

  Id Apply(const Rewrite& r) {
    for (size_t i = 0; i < r.in.size(); ++i) {
      if (readers_[r.node.inputs[i]] > 1) shared_.insert(r.in[i]);
    }
    if (const auto followed = SKIFF_TRY(tables_.Follow(r.b, r.node, r.in))) return *followed;
    if (const auto* op = r.node.As<Quantize>()) return Quantized(r.b, r.in[0], {op->quantization});
    if (r.node.As<ShapeOf>()) return r.b.Add(r.node.op, {tables_.SourceOf(r.in[0])});
    if (r.node.As<Conv>() || r.node.As<MatMul>()) return Linear(r);
    return Picks(r.node) && tables_.Follows(r.in[0]) ? PickBytes(r) : kKeep;
  }

 private:
  Id PickBytes(const Rewrite& r) {
    std::vector<ValueId> inputs = r.in;
    std::optional<Quantization> grid;
    for (ValueId& id : std::span(inputs).first(r.node.As<Concat>() ? inputs.size() : 1)) {
      const MaybeLevels levels = SKIFF_TRY(tables_.LevelsOf(r.b, id));
      if (!levels || levels->grid != grid.value_or(levels->grid)) return kKeep;
      grid = levels->grid;
      id = levels->id;
    }
    if (!grid) return kKeep;
    if (r.node.As<Pad>()) {
      const Value filler = r.b[SKIFF_TRY(r.b.Cast(inputs[3], DataType::kFloat32))];
      const auto level = filler.constant ? LevelOf(*filler.as(), *grid) : std::nullopt;
      if (!level) return kKeep;
      inputs[3] = r.b.Scalar(*level, DataType::kUInt8);
    }
    const DataType type = r.b[r.in[0]].type;
    if (type == DataType::kUInt8) return kKeep;
    return tables_.Restore(r.b, {SKIFF_TRY(r.b.Add(r.node.op, inputs)), *grid}, type);
  }

  // It gives floats until a Quantize asks for bytes.
  Id Linear(const Rewrite& r) {
    Builder& b = r.b;
    const auto* conv = r.node.As<Conv>();
    const bool has_bias = r.in.size() > 2;
    if (b[r.in[0]].type != DataType::kFloat32 || b.RankOf(r.in[1]) > (conv ? 4 : 2)) return kKeep;
    const MaybeLevels x =
        tables_.Follows(r.in[0]) ? SKIFF_TRY(tables_.LevelsOf(b, r.in[0])) : std::nullopt;
    if (!x || (has_bias && !b.IsConstant(r.in[2]))) {
      if (conv == nullptr) return Dynamic(r, *r.node.As<MatMul>());
      return conv->groups == 1 && conv->IsPointwise({b.values().data(), r.in}) ? Dynamic(r, *conv)
                                                                               : kKeep;
    }
    const std::optional<IntegerWeights> weights =
        SKIFF_TRY(StaticWeights(b, b[r.in[1]], has_bias ? b[r.in[2]].as() : nullptr, x->grid));
    if (!weights) return kKeep;
    IntegerConv op;
    if (conv != nullptr) std::tie(op.window, op.groups) = std::pair(conv->window, conv->groups);
    op.input_zero = x->grid.zero;
    op.gives_floats = true;
    const ValueId result = SKIFF_TRY(b.Add(op, After(x->id, weights->Operands(b))));
    weights_.emplace(result, *weights);
    return result;
  }

  static std::vector<ValueId> After(ValueId x, std::vector<ValueId> rest) {
    rest.insert(rest.begin(), x);
    return rest;
  }

  static Id Dynamic(const Rewrite& r, const auto& marked) {
    if (!marked.dynamic || !r.b.IsConstant(r.in[1])) return kKeep;
    Value matrix = r.b[r.in[1]];
    matrix.shape = matrix.shape.Sub(matrix.rank() - 2, matrix.rank());
    // One range for the whole input rounds so coarsely that it is part of the model's results.
    const std::optional<IntegerWeights> weights =
        SKIFF_TRY(DynamicWeights(r.b, matrix, marked.whole_range));
    if (!weights) return kKeep;
    std::vector<ValueId> inputs = After(r.in[0], weights->Operands(r.b));
    inputs.push_back(r.in.size() > 2 ? r.in[2]
                                     : r.b.Floats(std::vector<float>(weights->units.size())));
    DynamicMatMul op;
    op.whole_range = marked.whole_range;
    return r.b.Add(op, inputs);
  }

  Id Quantized(Builder& b, ValueId x, const Wanted& wanted) {
    if (const Node* producer = b.Producer(x);
        producer && depth_ < kMostDepth && !shared_.contains(x) && !tables_.Follows(x)) {
      const std::string name = b.name();
      b.SetName(producer->name);
      ++depth_;
      const ValueId direct = SKIFF_TRY(Directly(b, Node(*producer), wanted));
      --depth_;
      b.SetName(name);
      if (direct != kKeep) return direct;
    }
    if (wanted.low > 0 || wanted.high < 255) {
      const Instruction clamp{
          .function = kClamp, .p = wanted.ValueOf(wanted.low), .q = wanted.ValueOf(wanted.high)};
      x = SKIFF_TRY(tables_.Add(b, {std::make_shared<Elementwise>(std::vector{clamp}), {x}}));
    }
    return tables_.Add(b, {std::make_shared<Quantize>(wanted.grid), {x}});
  }

  Id Directly(Builder& b, const Node& node, const Wanted& wanted) {
    if (const auto weights = weights_.find(node.outputs[0]); weights != weights_.end()) {
      IntegerConv op = *node.As<IntegerConv>();
      op.gives_floats = false;
      op.range = wanted.range();
      return b.Add(op, After(node.inputs[0], weights->second.Operands(b, wanted.grid.scale)));
    }
    if (const Instruction* step = OnlyInstruction(&node)) {
      if (step->function != kClamp) {
        const ValueId combined = SKIFF_TRY(Binary(b, node, step->function, wanted));
        return combined != kKeep ? combined : Scaled(b, node, wanted);
      }
      return Quantized(
          b, node.inputs[0],
          {wanted.grid, wanted.Nearest(std::min(step->p, step->q)), wanted.Nearest(step->q)});
    }
    if (!Picks(node)) return Averaged(b, node, wanted);
    // These two would have more quantized than they keep.
    if (node.As<Slice>() || node.As<Gather>()) return kKeep;
    std::vector<ValueId> inputs = node.inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (i > 0 && !node.As<Concat>() && !(node.As<Pad>() && i == 3)) continue;
      inputs[i] = SKIFF_TRY(Quantized(b, inputs[i], wanted));
    }
    return b.Add(node.op, inputs);
  }

  Id Binary(Builder& b, const Node& node, Function function, const Wanted& wanted) {
    constexpr double kLargerWeight = 1 << 14;
    if (function != kAdd && function != kSub && function != kMul) return kKeep;
    const MaybeLevels x = SKIFF_TRY(tables_.LevelsOf(b, node.inputs[0]));
    const MaybeLevels y = SKIFF_TRY(tables_.LevelsOf(b, node.inputs[1]));
    if (!x || !y) return kKeep;
    IntegerBinary op;
    op.multiplies = function == kMul;
    std::tie(op.a_zero, op.b_zero) = std::pair(x->grid.zero, y->grid.zero);
    op.range = wanted.range();
    double unit = static_cast<double>(x->grid.scale) * y->grid.scale;
    if (!op.multiplies) {
      unit = std::max(x->grid.scale, y->grid.scale) / kLargerWeight;
      op.a_weight = static_cast<int16_t>(std::rint(x->grid.scale / unit));
      op.b_weight =
          static_cast<int16_t>(std::rint(y->grid.scale / (function == kSub ? -unit : unit)));
    }
    op.multiplier = static_cast<float>(unit / wanted.grid.scale);
    return b.Add(op, {x->id, y->id});
  }

  // A scale and shift by channel is a depthwise convolution of bytes. Of floats, a last product
  // with a constant takes over the Quantize's division.
  Id Scaled(Builder& b, const Node& node, const Wanted& wanted) {
    const Shape shape = b.ShapeOfValue(node.outputs[0]);
    const auto stops = [&](ValueId id) { return tables_.Follows(id) || shared_.contains(id); };
    const ChannelLine line = SKIFF_TRY(PeelChannelLine(b, node.outputs[0], stops));
    const MaybeLevels x =
        tables_.Follows(line.x) ? SKIFF_TRY(tables_.LevelsOf(b, line.x)) : std::nullopt;
    if (x && (shape.size() == 3 || shape.size() == 4)) {
      const Value taps = b[SKIFF_TRY(b.Widen(line.scale, shape.size() - 1, 0))];
      if (const auto weights = SKIFF_TRY(StaticWeights(b, taps, b[line.shift].as(), x->grid))) {
        IntegerConv op;
        op.window = Window::Dense(shape.size() - 2);
        op.groups = shape.back();
        op.input_zero = x->grid.zero;
        op.range = wanted.range();
        return b.Add(op, After(x->id, weights->Operands(b, wanted.grid.scale)));
      }
    }
    const float inverse = 1 / wanted.grid.scale;
    if (OnlyInstruction(&node)->function != kMul || !b.IsConstant(node.inputs[1]) || inverse == 1) {
      return kKeep;
    }
    const ValueId factor = SKIFF_TRY(b.Unary(kAffine, node.inputs[1], inverse));
    return Quantized(b, SKIFF_TRY(b.Binary(kMul, node.inputs[0], factor)),
                     {{1, wanted.grid.zero}, wanted.low, wanted.high});
  }

  Id Averaged(Builder& b, const Node& node, const Wanted& wanted) {
    const MaybeLevels x = SKIFF_TRY(tables_.LevelsOf(b, node.inputs[0]));
    if (!x) return kKeep;
    if (const auto* op = node.As<Resize>(); op != nullptr && op->axes.size() <= 2) {
      Resize resize = *op;
      resize.rescale = wanted.From(x->grid);
      return b.Add(resize, {x->id, node.inputs[1]});
    }
    Pool pool;
    const int axes = b.RankOf(x->id) - 2;
    if (const auto* op = node.As<Pool>()) {
      if (axes == 3) return kKeep;  // Only in float can it be cut into the tuned kernels' two axes.
      pool = *op;
    } else if (const auto* mean = node.As<Reduce>();
               mean != nullptr && mean->kind == Reduce::Kind::kMean && (axes == 1 || axes == 2) &&
               std::ranges::is_permutation(mean->axes, Dims::Iota(axes, 1))) {
      pool.kind = Pool::Kind::kAverage;
      pool.kernel = Dims::Filled(axes, 1);
      pool.window = Window::Dense(axes);
      pool.adaptive = true;
    } else {
      return kKeep;
    }
    pool.rescale = wanted.From(x->grid);
    return b.Add(pool, {x->id});
  }

  static constexpr int kMostDepth = 256;  // Of looking back, which recurses.

  const std::vector<int> readers_;
  int depth_ = 0;
  ByteTables tables_;
  std::set<ValueId> shared_;                   // Floats that are needed anyway.
  std::map<ValueId, IntegerWeights> weights_;  // Behind each IntegerConv that gives floats.
};

// Rewrites give one result, so this changes the nodes in place.
Status LowerRecurrentLayers(Graph& graph, Kernels kernels) {
  for (Node& node : graph.nodes) {
    if (!node.As<Recurrent>() || !node.As<Recurrent>()->dynamic) continue;
    Builder b(kernels);
    const auto weights = SKIFF_TRY(DynamicWeights(b, graph.In(node)[Recurrent::kWeights]));
    if (!weights) continue;
    std::vector<ValueId> operands = weights->Operands(b);
    for (ValueId& id : operands) id = graph.Add(b[id]);
    node.inputs[Recurrent::kWeights] = operands[0];
    node.inputs.insert(node.inputs.end(), operands.begin() + 1, operands.end());
  }
  return {};
}

}  // namespace

bool IsQuantized(const Node& node) {
  const auto within = [](const auto& body) {
    return std::ranges::any_of(body->nodes, IsQuantized);
  };
  return node.As<Quantize>() || node.As<Dequantize>() || node.As<Lookup>() ||
         (node.As<Conv>() && node.As<Conv>()->dynamic) ||
         (node.As<MatMul>() && node.As<MatMul>()->dynamic) ||
         (node.As<Recurrent>() && node.As<Recurrent>()->dynamic) ||
         std::ranges::any_of(node.op->bodies, within);
}

Result<Graph> LowerToIntegers(const Graph& graph, Kernels kernels) {
  if (std::ranges::none_of(graph.nodes, IsQuantized)) return graph;
  Lowering lowering(graph);
  Graph result =
      SKIFF_TRY(ApplyRule(graph, kernels, [&](const Rewrite& r) { return lowering.Apply(r); }));
  SKIFF_TRY(LowerRecurrentLayers(result, kernels));
  // Padding and reshapes that a Quantize stood between are now side by side.
  return MergeMoves(result, kernels);
}

}  // namespace skiff::lite
