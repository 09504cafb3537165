#include "lite/core/control_flow.h"

#include "lite/core/executor.h"
#include "lite/core/ops/control.h"

namespace skiff::lite {
namespace {

Result<bool> IsTrue(const Tensor& condition) {
  SKIFF_TRY(RequireCondition(condition));
  return *condition.as<uint8_t>() != 0;
}

void Append(std::vector<std::byte>& buffer, const Tensor& tensor) {
  buffer.insert(buffer.end(), tensor.as<std::byte>(), tensor.as<std::byte>() + tensor.bytes());
}

}  // namespace

ControlFlow::ControlFlow() = default;
ControlFlow::~ControlFlow() = default;

void ControlFlow::ForBodies(FunctionRef<void(Executor&)> visit) const {
  for (const auto& body : bodies_) {
    if (body) visit(*body);
  }
}

Result<Executor*> ControlFlow::Body(const Executor& outer, const Node& node, int index) {
  if (!bodies_[index]) bodies_[index] = SKIFF_TRY(outer.CreateInner(node.op->bodies[index]));
  return bodies_[index].get();
}

Result<bool> ControlFlow::Run(const Executor& outer, Graph& graph, const Node& node) {
  const Operands in = graph.In(node);
  arguments_.resize(in.size() - 1);
  for (int i = 1; i < in.size(); ++i) arguments_[i - 1] = in[i];
  results_.resize(node.outputs.size());
  SKIFF_TRY(node.As<If>() ? RunIf(outer, in, node) : RunLoop(outer, in, node));
  bool reshaped = false;
  for (size_t i = 0; i < results_.size(); ++i) {
    Value& value = graph.values[node.outputs[i]];
    reshaped |= value.shape != results_[i].shape;
    value.shape = results_[i].shape;
    value.data = results_[i].data;
  }
  return reshaped;
}

Status ControlFlow::RunIf(const Executor& outer, const Operands& in, const Node& node) {
  Executor& body = *SKIFF_TRY(Body(outer, node, SKIFF_TRY(IsTrue(in[0])) ? 0 : 1));
  SKIFF_TRY(body.Run(arguments_));
  for (int i = 0; i < std::ssize(results_); ++i) results_[i] = body.output(i);
  return {};
}

Status ControlFlow::RunLoop(const Executor& outer, const Operands& in, const Node& node) {
  const Loop& loop = *node.As<Loop>();
  const int states = loop.states, outputs = loop.output_count();
  const Graph& graph = *node.op->bodies[0];
  buffers_.resize(outputs);
  for (int i = 0; i < outputs; ++i) {
    buffers_[i].clear();
    results_[i].shape = Shape{0} + loop.Row(i, graph.values[graph.outputs[i + 1]]);
    std::ranges::replace(results_[i].shape, kOpen, 0);
  }

  Executor& body = *SKIFF_TRY(Body(outer, node, 0));
  const bool counted = graph.values[graph.outputs[0]].constant;
  int64_t trip = 0;
  arguments_[0] = {.type = DataType::kInt64, .data = &trip};
  for (bool going = SKIFF_TRY(IsTrue(in[1])); going && trip < in[0].Integer(0); ++trip) {
    // The body's runs also count the trips that enclosing loops have caused.
    const int64_t to_come = counted && trip > 0 ? in[0].Integer(0) - trip : 1;
    SKIFF_REQUIRE(to_come <= Loop::kMaxTrips - body.runs(), "it is past the limit of ",
                  Loop::kMaxTrips, " trips; check the values of the model's inputs");
    SKIFF_TRY(body.Run(arguments_));  // Which copies the states that are its own outputs.
    going = SKIFF_TRY(IsTrue(body.output(0)));
    for (int i = 0; i < states; ++i) arguments_[i + 1] = body.output(i + 1);
    for (int i = states; i < outputs; ++i) SKIFF_TRY(Collect(loop, i, body.output(i + 1), trip));
  }

  for (int i = 0; i < outputs; ++i) {
    if (i < states) results_[i] = arguments_[i + 1];
    // Later nodes were placed for the declared shape.
    SKIFF_REQUIRE(i >= states || Fits(results_[i], graph.values[graph.inputs[i + 1]]),
                  "a state changes shape, to ", results_[i].shape);
    if (i < states && trip > 0) continue;
    // With no trips the states are the node's inputs, whose memory may soon be reused.
    if (i < states) Append(buffers_[i], results_[i]);
    results_[i].data = buffers_[i].data();
  }
  return {};
}

Status ControlFlow::Collect(const Loop& loop, int output, const Tensor& piece, int64_t trip) {
  Shape& shape = results_[output].shape;
  const Shape row = loop.Row(output, piece);
  SKIFF_REQUIRE(trip == 0 || shape == Shape{shape[0]} + row,
                "a value that it collects changes shape, to ", piece.shape);
  shape = Shape{shape[0] + (row.size() < piece.rank() ? piece.shape[0] : 1)} + row;
  SKIFF_TRY(CheckShape(shape));
  Append(buffers_[output], piece);
  return {};
}

}  // namespace skiff::lite
