#include "skiff/plugin.h"

#include "lite/optimizer/passes.h"
#include "public_model.h"

namespace skiff {
namespace {

using enum lite::Function;
using lite::kOpen;
using lite::TestGraph;
using lite::ValueId;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr float kX[] = {1, 2, 3, 4};

// y = -Repeat(x + 1).
Model Repeating() {
  TestGraph g;
  lite::Custom repeat;
  repeat.name = "Repeat";
  repeat.outputs = {{.shape = {kOpen}}};
  repeat.attributes = {{.name = "note", .text = "a"}, {.name = "times", .numbers = {{2}, {-0.1}}}};
  const ValueId repeated = g.Add(repeat, {g.Unary(kAffine, g.In({kOpen}), 1, 1)});
  return ModelOf(g.Finish({g.Unary(kAffine, repeated, -1, 0)}));
}

const char* CompileRepeat(const skiff_graph& graph, std::span<skiff_tensor> outputs,
                          Kernel& kernel) {
  const skiff_attribute times = FindAttribute(graph.nodes[0], "times");
  EXPECT_THAT(std::vector(times.numbers, times.numbers + times.number_count), ElementsAre(2, -0.1));
  EXPECT_STREQ(FindAttribute(graph.nodes[0], "note").text, "a");
  EXPECT_EQ(FindAttribute(graph.nodes[0], "absent").number_count, 0);
  outputs[0].dims[0] = graph.values[graph.inputs[0]].tensor.dims[0] * 2;
  kernel = [](std::span<const Tensor> in, std::span<const Tensor> out) {
    for (size_t i = 0; i < out[0].size(); ++i) out[0].writable()[i] = in[0].floats()[i / 2];
    return nullptr;
  };
  return nullptr;
}

TEST(Plugin, AnOperatorSetsItsOwnShape) {
  Predictor p;
  EXPECT_THAT(p.Open(Repeating()).message(), HasSubstr("no plug-in takes its operator, Repeat"));
  ASSERT_OK(p.Open(Repeating(), {.plugins = {MakeOperator("Other", {}),
                                             MakeOperator("Repeat", CompileRepeat)}}));
  ASSERT_OK(p.Run({Tensor(kX, {2})}));
  EXPECT_THAT(FloatsOf(p.output(0)), ElementsAre(-2, -2, -3, -3));
  ASSERT_OK(p.Run({Tensor(kX + 3, {1})}));
  EXPECT_THAT(FloatsOf(p.output(0)), ElementsAre(-5, -5));
  EXPECT_STREQ(p.step(1)->target, "plugin");
  EXPECT_STREQ(p.step(1)->kernel, "Custom (Repeat)");
  ASSERT_OK(p.Run({Tensor(kX, {0})}));
  EXPECT_THAT(p.output(0).shape(), ElementsAre(0));
}

TEST(Plugin, ItsFailuresEndTheRunAndLeaveThePredictorUsable) {
  enum { kRefuses, kThrows, kLeavesOpen, kChangesRank, kFailsToRun, kWorks } fault = kRefuses;
  const auto compile = [&](const skiff_graph& graph, std::span<skiff_tensor> outputs,
                           Kernel& kernel) -> const char* {
    if (fault == kRefuses) return "no room";
    if (fault == kThrows) throw std::runtime_error("thrown");
    if (fault != kLeavesOpen) CompileRepeat(graph, outputs, kernel);
    if (fault == kChangesRank) outputs[0].rank = 99;
    kernel = [&, repeat = kernel](auto in, auto out) {
      return fault == kFailsToRun ? "device lost" : repeat(in, out);
    };
    return nullptr;
  };
  Predictor p;
  ASSERT_OK(p.Open(Repeating(), {.plugins = {MakeOperator("Repeat", compile)}}));
  for (const char* message :
       {"plug-in 'Repeat': no room", "plug-in 'Repeat': thrown", "set every open size",
        "where the file has float32[?]", "device lost"}) {
    EXPECT_THAT(p.Run({Tensor(kX, {1})}).message(), HasSubstr(message));
    fault = decltype(fault)(fault + 1);
  }
  ASSERT_OK(p.Run({Tensor(kX, {1})}));
  EXPECT_THAT(FloatsOf(p.output(0)), ElementsAre(-2, -2));
  EXPECT_THAT(p.Open(Repeating(), {.plugins = {nullptr}}).message(), HasSubstr("lacks a name"));
}

TEST(Plugin, AnExceptionFromAcceptsIsReportedByName) {
  const auto accepts = [](const skiff_graph&) -> bool { throw std::runtime_error("thrown"); };
  EXPECT_THAT(
      Predictor().Open(Repeating(), {.plugins = {MakeEngine("fussy", accepts, {})}}).message(),
      HasSubstr("plug-in 'fussy': thrown"));
  const auto log = [](const char*) { throw std::runtime_error("no log"); };
  TestGraph g;
  EXPECT_STREQ(Predictor().Open(ModelOf(g.Finish({g.In({1})})), {.log = log}).message(), "no log");
}

TEST(Plugin, AnEngineTakesRunsOfNodesAndSeesPlainWeights) {
  TestGraph g;
  const ValueId weights = g.Floats({2, 2}, {1, 2, 3, 4});
  const auto product = [&](ValueId x) { return g.Add(lite::MatMul(), {x, weights}); };
  const ValueId first = product(g.In({kOpen, 2})), third = product(product(first));
  const ValueId last = product(g.Unary(kAbs, third));
  const Model model =
      ModelOf(lite::Take(lite::Optimize(g.Finish({last, first}), lite::AllKernels())));

  std::vector<std::string> compiled;
  const auto alive = std::make_shared<int>();
  const auto compile = [&](const skiff_graph& graph, std::span<skiff_tensor> outputs,
                           Kernel& kernel) {
    compiled.push_back(lite::Cat(graph.node_count, ">", outputs.size()));
    std::vector<std::vector<float>> matrices;
    std::vector<int64_t> written;
    for (const skiff_node& node : std::span(graph.nodes, graph.node_count)) {
      matrices.push_back(FloatsOf(Tensor(graph.values[node.inputs[1]].tensor)));
      const std::span ids(graph.outputs, graph.output_count);
      written.push_back(std::ranges::find(ids, node.outputs[0]) - ids.begin());
    }
    kernel = [=, held = alive](std::span<const Tensor> in, std::span<const Tensor> out) {
      std::vector<float> x = FloatsOf(in[0]);
      for (size_t n = 0; n < matrices.size(); ++n) {
        const std::vector<float>& w = matrices[n];
        for (size_t i = 0; i < x.size(); i += 2) {
          x[i + 1] = std::exchange(x[i], x[i] * w[0] + x[i + 1] * w[2]) * w[1] + x[i + 1] * w[3];
        }
        if (written[n] < std::ssize(out)) std::ranges::copy(x, out[written[n]].writable());
      }
      return nullptr;
    };
    return nullptr;
  };
  const auto accepts = [](const skiff_graph& graph) {
    return graph.nodes->op == std::string_view("MatMul") && graph.nodes->input_count == 2;
  };
  Predictor plain, p;
  ASSERT_OK(plain.Open(model));
  ASSERT_OK(p.Open(model, {.plugins = {MakeEngine("products", accepts, compile)}}));
  for (int64_t rows : {1, 1, 2}) {
    for (Predictor* each : {&plain, &p}) ASSERT_OK(each->Run({Tensor(kX, {rows, 2})}));
    for (size_t i : {0, 1}) EXPECT_EQ(FloatsOf(p.output(i)), FloatsOf(plain.output(i)));
  }
  EXPECT_THAT(compiled, ElementsAre("3>2", "1>1", "3>2", "1>1"));
  EXPECT_EQ(alive.use_count(), 3);
  p = {};
  EXPECT_EQ(alive.use_count(), 1);
}

}  // namespace
}  // namespace skiff
