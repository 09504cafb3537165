#include "lite/optimizer/compare.h"

#include "lite/core/half.h"
#include "lite/core/ops/convert.h"
#include "lite/core/ops/integer_conv.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

// One of the call's values, in host memory and of its declared type.
Result<Value> Fetch(const Call& call, const Value& held) {
  if (held.place.memory == Target::kHost) return held;
  Value copy = held;
  copy.place = {};
  copy.Own(AllocateHost(copy.bytes()));
  if (held.count() == 0) return copy;
  const bool half = held.place.precision == Precision::kFloat16;
  std::vector<uint16_t> halves(half ? held.count() : 0);
  SKIFF_TRY(call.device.Download(held.data, half ? halves.data() : copy.data, held.bytes()));
  SKIFF_TRY(call.device.Wait());
  std::ranges::transform(halves, copy.as(), HalfToFloat);
  return copy;
}

Result<std::vector<Value>> FetchAll(const Call& call, std::span<const ValueId> ids) {
  std::vector<Value> values;
  for (ValueId id : ids) values.push_back(SKIFF_TRY(Fetch(call, call.graph.values[id])));
  return values;
}

double ToleranceOf(const Call& call) {
  // Where a sum nearly cancels, the roundings of its terms weigh heavily.
  constexpr double kOfHalves = 5e-2, kOfRoundedInputs = 1e-1;
  const Node& first = call.nodes[0];
  // The host rounds this product's input to bytes, and a device does not.
  if (first.As<DynamicMatMul>() && MemoryOf(call.device.target()) != Target::kHost) {
    return kOfRoundedInputs;
  }
  const auto in_half = [](const Value& value) {
    return value.place.precision == Precision::kFloat16;
  };
  return in_half(call.graph.values[first.outputs[0]]) || in_half(call.out()) ? kOfHalves
                                                                             : kMostRelativeError;
}

std::vector<ValueId> ResultsOf(const Call& call) {
  std::vector<ValueId> results;
  for (const Node& node : call.nodes) {
    std::ranges::copy_if(node.outputs, std::back_inserter(results),
                         [&](ValueId id) { return call.Writes(id); });
  }
  return results;
}

// The largest relative error among the call's results.
Result<double> ErrorOf(const Call& call, std::span<const Value> results, const Backends& host) {
  const std::vector<ValueId> outputs = ResultsOf(call);
  std::vector<ValueId> inputs;
  AddFreeValues(call.graph.values, call.nodes, outputs, inputs);
  const std::vector<Value> operands = SKIFF_TRY(FetchAll(call, inputs));
  const auto part =
      std::make_shared<Graph>(Extract(call.graph.values, call.nodes, inputs, outputs));
  for (Value& value : part->values) {
    if (value.constant) value = SKIFF_TRY(Fetch(call, value));
    if (value.place.memory != Target::kHost) value.place = {};
  }
  const auto reference = SKIFF_TRY(Executor::Create(part, {host, call.pool.threads()}));
  SKIFF_TRY(reference->Run(std::vector<Tensor>(operands.begin(), operands.end())));
  double error = 0;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    error = std::max(error, RelativeError(results[i], reference->output(i)));
  }
  return error;
}

std::string LabelOf(const Call& call) {
  const Node &first = call.nodes.front(), &last = call.nodes.back();
  return &first == &last ? first.Label()
                         : Cat(first.Label(), ", run together up to ", last.Label());
}

}  // namespace

Result<Comparison> CompareWithHost(std::shared_ptr<const Graph> graph, const Backends& backends,
                                   int threads, std::span<const Tensor> inputs) {
  const Backends host{backends.kernels, {backends.devices.back()}};
  Comparison found;
  const auto inspect = [&](const Tensor& tensor, const std::string& label) {
    const Oddities odd = OdditiesIn(tensor);
    if (odd.nan && found.nan.empty()) found.nan = label;
    if (odd.infinity && found.infinite.empty()) found.infinite = label;
  };
  const auto observe = [&](const Call& call) -> Status {
    const Node& first = call.nodes[0];
    if (first.As<IoCopy>() || first.As<Calib>() || call.out().place.layout != Layout::kPlain) {
      return {};
    }
    ++found.kernel_calls;
    const std::vector<Value> results = SKIFF_TRY(FetchAll(call, ResultsOf(call)));
    for (const Value& result : results) inspect(result, LabelOf(call));
    if (call.device.target() == Target::kHost || !found.differs.empty()) return {};
    if (const double error = SKIFF_TRY(ErrorOf(call, results, host)); error > ToleranceOf(call)) {
      found.differs = Cat(LabelOf(call), ", on ", NameOf(call.device.target()), ", by ",
                          std::to_string(error * 100), "%");
    }
    return {};
  };
  for (size_t i = 0; i < std::min(inputs.size(), graph->inputs.size()); ++i) {
    inspect(inputs[i], Cat("input '", graph->values[graph->inputs[i]].name, "'"));
  }
  const int outputs = static_cast<int>(graph->outputs.size());
  const auto executor = SKIFF_TRY(Executor::Create(
      std::move(graph),
      {.backends = backends, .threads = threads, .separate_tensors = true, .observer = observe}));
  SKIFF_TRY(executor->Run(inputs));
  for (int i = 0; i < outputs; ++i) {
    const Oddities odd = OdditiesIn(executor->output(i));
    found.outputs_finite &= !odd.nan && !odd.infinity;
  }
  return found;
}

}  // namespace skiff::lite
