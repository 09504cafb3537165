#include "fuzz/graph_mutations.h"

#include "fuzz/mutations.h"
#include "lite/core/model_file.h"
#include "lite/core/ops/list.h"

namespace skiff::fuzz {
namespace {

using namespace lite;  // NOLINT(google-build-using-namespace)

constexpr int64_t kLargestConstant = 1 << 15;

// The node's operator with other attributes. Those that are out of range keep their defaults.
template <typename... Ops>
std::shared_ptr<Op> Remade(const Node& node, std::vector<int64_t> words, OpList<Ops...>) {
  Op* made = nullptr;
  ((made = node.As<Ops>() ? new Ops : made), ...);
  std::shared_ptr<Op> op(made);
  Archive attributes(std::move(words));
  op->Fields(attributes);
  op->bodies = node.op->bodies;
  return op;
}

void MutateOperator(Node& node, Dice& dice) {
  std::vector<int64_t> words = AttributesOf(node);
  if (!words.empty() && (!node.IsControlFlow() || dice.Below(4) == 0)) {
    int64_t& word = dice.Among(words);
    word = word > 1 << 24 ? std::bit_cast<uint32_t>(dice.OddFloat()) : dice.Near(word);
  }
  const std::shared_ptr<Op> op = Remade(node, words, AllOps());
  if (!op->bodies.empty()) {
    std::shared_ptr<const Graph>& body = dice.Among(op->bodies);
    const auto copy = std::make_shared<Graph>(*body);
    MutateGraph(*copy, dice);
    body = copy;
  }
  node.op = op;
}

// A constant's bytes repeat to fill it.
void Become(Value& value, Tensor tensor) {
  if (!CheckShape(tensor.shape).ok()) return;
  if (tensor.rank() < 2) tensor.place = {};
  if (value.constant) {
    if (tensor.count() == kOpen || tensor.bytes() > kLargestConstant) return;
    const std::shared_ptr<void> memory = AllocateHost(tensor.bytes());
    for (int64_t i = 0, size = value.bytes(), end = tensor.bytes(); i < end; ++i) {
      static_cast<char*>(memory.get())[i] = size > 0 ? value.as<char>()[i % size] : '\0';
    }
    value.Own(memory);
  }
  std::tie(value.type, value.place, value.shape) =
      std::tie(tensor.type, tensor.place, tensor.shape);
}

// Every dimension of one size, so that the operands may still fit each other.
void ResizeAll(Graph& graph, int64_t from, int64_t to) {
  for (Value& value : graph.values) {
    Tensor tensor = value;
    std::ranges::replace(tensor.shape, from, to);
    if (tensor.shape != value.shape) Become(value, tensor);
  }
}

void MutateElements(Value& constant, Dice& dice) {
  std::string bytes(constant.as<char>(), constant.bytes());
  if (constant.type == DataType::kInt64 && !bytes.empty()) {
    const int64_t at = dice.Below(constant.count()), number = dice.Near(constant.Integer(at));
    bytes.replace(at * 8, 8, reinterpret_cast<const char*>(&number), 8);
  } else if (!MutateWords(bytes, dice) && !bytes.empty()) {
    bytes[0] = static_cast<char>(dice.Near(bytes[0]));
  }
  constant.Own(AllocateHost(constant.bytes()));
  std::ranges::copy(bytes, constant.as<char>());
}

void MutateSource(Graph& graph, Dice& dice) {
  std::vector<ValueId> sources = graph.inputs;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (graph.values[id].constant) sources.push_back(id);
  }
  if (sources.empty()) return;
  const ValueId id = dice.Among(sources);
  Value& value = graph.values[id];
  Tensor tensor = value;
  const int64_t change = dice.Below(12);
  if (change < 6 && tensor.rank() > 0) {
    int64_t& dim = dice.Among(tensor.shape);
    const int64_t size = dice.Near(dim);
    if (change < 3) return ResizeAll(graph, dim, size);
    dim = size;
  } else if (change == 6) {
    tensor.shape = dice.Coin() && tensor.rank() > 0 ? tensor.shape.Sub(1, tensor.rank())
                                                    : Shape{1} + tensor.shape;
  } else if (change == 7) {
    tensor.type = static_cast<DataType>(dice.Below(static_cast<int>(DataType::kLast) + 1));
  } else if (change == 8) {
    tensor.place.layout = tensor.place.layout == Layout::kPlain ? Layout::kPanels : Layout::kPlain;
  } else if (change == 9 && value.constant) {
    value = {{.type = value.type, .shape = value.shape}};
    graph.inputs.insert(graph.inputs.begin(), id);
    graph.notes = nullptr;
    return;
  } else if (value.constant) {
    return MutateElements(value, dice);
  }
  Become(value, tensor);
}

void Rewire(Graph& graph, Node& node, Dice& dice) {
  const auto id = static_cast<ValueId>(dice.Below(node.outputs[0] + 1));
  const int64_t change = dice.Below(6);
  if (change == 0 || node.inputs.empty()) {
    node.inputs.push_back(id);
  } else if (change == 1) {
    node.inputs.pop_back();
  } else if (change == 2 && !graph.outputs.empty()) {
    dice.Among(graph.outputs) = id;
  } else {
    dice.Among(node.inputs) = id;
  }
}

}  // namespace

void MutateGraph(Graph& graph, Dice& dice) {
  const int64_t change = graph.nodes.empty() ? 0 : dice.Below(8);
  if (change < 4) return MutateSource(graph, dice);
  Node& node = dice.Among(graph.nodes);
  change < 7 ? MutateOperator(node, dice) : Rewire(graph, node, dice);
}

}  // namespace skiff::fuzz
