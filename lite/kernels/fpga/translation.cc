#include "lite/kernels/fpga/translation.h"

#include <cmath>

#include "lite/core/ops/list.h"

namespace skiff::lite::fpga {
namespace {

bool IsView(const Node& node, const Shape& input) {
  const auto* transpose = node.As<Transpose>();
  if (transpose == nullptr) return node.As<Reshape>() || node.As<Regroup>();
  Dims moved;
  for (const int64_t axis : transpose->permutation) {
    if (input[axis] != 1) moved.push_back(axis);
  }
  return std::ranges::is_sorted(moved);
}

bool TakesWeights(const Operands& in) {
  for (int i = 1; i < in.size(); ++i) {
    if (!in[i].constant) return false;
  }
  const ByteWeights w = IntegerConv::Weights(in);
  // Tiles are filled out with weights that cancel the offset.
  return std::all_of(w.multipliers.as(), w.multipliers.as() + w.columns(),
                     [](float multiplier) { return std::isfinite(multiplier); }) &&
         std::count(w.offsets.as<int8_t>(), w.offsets.as<int8_t>() + w.offsets.count(), -128) == 0;
}

class Translator {
 public:
  Translator(const Call& call, const Build& build) : call_(call), build_(build) {
    for (int n = 0; n < std::ssize(call.nodes); ++n) {
      for (const ValueId id : call.nodes[n].inputs) {
        if (Uses& uses = uses_[id]; uses.last != n) uses = {uses.count + 1, n};
      }
    }
  }

  Translation Run() && {
    while (result_.nodes < std::ssize(call_.nodes) && AddGroup(result_.nodes)) {
      result_.nodes += result_.groups.back().count;
    }
    return std::move(result_);
  }

 private:
  struct Uses {
    int count = 0, last = -1;  // Of the nodes that read it.
  };

  Job& job() { return result_.job; }

  int AddBuffer(const Buffer& buffer, Translation::Home home) {
    job().buffers.push_back(buffer);
    result_.homes.push_back(std::move(home));
    last_reads_.push_back(0);
    return static_cast<int>(job().buffers.size()) - 1;
  }

  void Bind(ValueId id, int buffer) {
    buffers_[id] = buffer;
    last_reads_[buffer] = std::max(last_reads_[buffer], uses_[id].last);
  }

  int BufferOf(ValueId id) {
    if (buffers_.contains(id)) return buffers_[id];
    const Value& value = call_.graph.values[id];
    Translation::Home home{id};
    if (value.constant) {
      home = {-1, -1, {id, value.bytes(), [&value](int8_t* to) {
                         std::copy_n(value.as<int8_t>(), value.bytes(), to);
                       }}};
    }
    Bind(id, AddBuffer({value.bytes(), true}, std::move(home)));
    return buffers_[id];
  }

  // A sum, product or lookup may overwrite an operand that dies with it.
  int ResultBuffer(int n, ValueId id) {
    const Node& node = call_.nodes[n];
    const int64_t bytes = call_.graph.values[id].bytes();
    if (call_.Writes(id)) return AddBuffer({.bytes = bytes, .kept = true}, {id});
    for (const ValueId input : node.inputs) {
      if (!node.As<IntegerBinary>() && !node.As<Lookup>()) break;
      const int index = BufferOf(input);
      const Buffer& buffer = job().buffers[index];
      if (!buffer.given && !buffer.kept && buffer.bytes == bytes && last_reads_[index] == n) {
        return index;
      }
    }
    return AddBuffer({bytes}, {});
  }

  // Adds node `n`, and a lookup that only maps its result.
  bool AddGroup(int n) {
    const Node& node = call_.nodes[n];
    const ValueId own = node.outputs[0];
    const Operands in = call_.in(n);
    if (in[0].count() == 0 || call_.graph.values[own].count() == 0) return false;
    const bool view = IsView(node, in[0].shape);
    if (view && !call_.Writes(own)) {
      Bind(own, BufferOf(node.inputs[0]));
      result_.groups.push_back({n, 1, -1});
      return true;
    }
    const bool fuses = !node.As<Lookup>() && n + 1 < std::ssize(call_.nodes) &&
                       call_.nodes[n + 1].As<Lookup>() && call_.nodes[n + 1].inputs[0] == own &&
                       uses_[own].count == 1 && !call_.Writes(own);
    const Node& last = call_.nodes[n + (fuses ? 1 : 0)];
    const int output = ResultBuffer(n, last.outputs[0]);
    const auto input = [&](int i) { return BufferOf(node.inputs[i]); };
    const auto weights = [&](Packing packing) {
      const int64_t bytes = packing.bytes;
      return AddBuffer({bytes, true}, {-1, n, std::move(packing)});
    };
    const auto lower = view || node.As<Lookup>()  ? LowerFlatCopy
                       : node.As<IntegerConv>()   ? LowerConv
                       : node.As<Pool>()          ? LowerPool
                       : node.As<IntegerBinary>() ? LowerBinary
                       : node.As<Transpose>()     ? LowerShuffle
                                                  : LowerCopy;
    Layer layer = lower({build_, *node.op, in, call_.graph.values[own], input, output, weights});
    if (layer.empty() || !Fits(layer, build_)) return false;
    if (last.As<Lookup>()) LookUp(layer, last.inputs[1]);
    Bind(last.outputs[0], output);
    result_.groups.push_back({n, fuses ? 2 : 1, static_cast<int>(job().layers.size())});
    job().layers.push_back(std::move(layer));
    return true;
  }

  void LookUp(Layer& layer, ValueId table) {
    for (Sweep& sweep : layer) {
      for (Pass& pass : sweep.passes) pass.command.flags |= Computation::kLooksUp;
    }
    if (std::exchange(table_, table) == table) return;
    constexpr int kEntries = 256;
    Computation fill{{Opcode::kTable}};
    fill.columns = kEntries;
    fill.x_step = fill.target_x_step = 1;
    layer.insert(layer.begin(), {1, {{BufferOf(table), 0, 0, kEntries}}, {}, {{fill}}});
  }

  const Call& call_;
  const Build& build_;
  std::map<ValueId, Uses> uses_;  // By the claimed nodes.
  std::map<ValueId, int> buffers_;
  std::vector<int> last_reads_;  // By buffer.
  ValueId table_ = -1;           // The one that the lanes hold.
  Translation result_;
};

}  // namespace

bool CoreTakes(const Graph& graph, const Node& node) {
  if (node.inputs.empty()) return false;
  const Operands in = graph.In(node);
  if (!IsByte(in[0].type)) return false;
  if (const auto* conv = node.As<IntegerConv>()) return !conv->gives_floats && TakesWeights(in);
  if (const auto* pool = node.As<Pool>()) {
    return in[0].rank() <= 4 && std::isfinite(pool->rescale.multiplier);
  }
  if (const auto* binary = node.As<IntegerBinary>()) return std::isfinite(binary->multiplier);
  if (node.As<Lookup>()) return in[1].constant;
  const auto* transpose = node.As<Transpose>();
  return IsView(node, in[0].shape) ||
         (transpose && IsShuffle(transpose->permutation, in[0].shape)) || node.As<Concat>() ||
         node.As<Slice>() || node.As<Pad>() || node.As<Expand>();
}

Translation Translate(const Call& call, const Build& build) {
  return Translator(call, build).Run();
}

}  // namespace skiff::lite::fpga
