// Graphs and files past a limit, or that a fuzzer found to be harmful.
#include <gmock/gmock.h>

#include "harness/harness.h"
#include "lite/core/model_file.h"

namespace skiff::lite {
namespace {

using testing::HasSubstr;
constexpr DataType kBool = DataType::kBool, kInt64 = DataType::kInt64;

template <typename Outcome>
std::string Refusal(const Outcome& outcome) {
  return outcome.ok() ? "accepted" : outcome.message();
}

std::string Word(uint32_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

// Gives `body`, whose one state is a list, a loop of `trips` around it.
Graph Looped(Graph body, int64_t trips, bool as_body = false) {
  TestGraph g;
  if (as_body) g.In({}, kInt64);
  Loop loop(1);
  loop.bodies = {std::make_shared<Graph>(std::move(body))};
  const ValueId yes = g.b.Scalar(1, kBool);
  const ValueId last = g.Add(loop, {g.b.Scalar(trips, kInt64), yes, g.In({kOpen})});
  return as_body ? g.Finish({yes, last}) : g.Finish({last});
}

Graph Repeating(const Shape& state) {
  TestGraph body;
  body.In({}, kInt64);
  const ValueId x = body.In(state);
  return body.Finish({body.b.Scalar(1, kBool), x});
}

Status RunOn(const Graph& graph, int64_t length) {
  std::vector<float> x(length);
  return OpenExecutor(graph)->Run({{{.shape = {length}, .data = x.data()}}});
}

TEST(Limits, ACountedLoopPastTheLimitIsRefused) {
  EXPECT_EQ(Refusal(RunOn(Looped(Repeating({kOpen}), 100), 1)), "accepted");
  EXPECT_THAT(Refusal(RunOn(Looped(Repeating({kOpen}), Loop::kMaxTrips + 1), 1)),
              HasSubstr("past the limit of 10000000 trips"));
}

TEST(Limits, TripsOfAnInnerLoopAddUp) {
  // The inner loop takes 2 trips, and then as many as it could have on its own.
  TestGraph middle;
  const ValueId trip = middle.In({}, kInt64), yes = middle.b.Scalar(1, kBool);
  const ValueId trips = middle.Add(Gather(0), {middle.b.Integers({2, Loop::kMaxTrips}), trip});
  Loop inner(1);
  inner.bodies = {std::make_shared<Graph>(Repeating({kOpen}))};
  const Graph body = middle.Finish({yes, middle.Add(inner, {trips, yes, middle.In({kOpen})})});
  EXPECT_THAT(Refusal(RunOn(Looped(body, 2), 1)), HasSubstr("past the limit"));
}

TEST(Limits, ALoopKeepsTheShapeThatItDeclares) {
  EXPECT_EQ(Refusal(RunOn(Looped(Repeating({3}), 0), 3)), "accepted");
  EXPECT_THAT(Refusal(RunOn(Looped(Repeating({3}), 0), 2)), HasSubstr("changes shape, to [2]"));
}

TEST(Limits, BodiesNestThirtyOneDeep) {
  Graph body = Repeating({kOpen});
  for (int depth = 1; depth < 31; ++depth) body = Looped(body, 1, true);
  EXPECT_EQ(Refusal(RunOn(Take(ReadModel(WriteModel(Looped(body, 1)))), 1)), "accepted");
  EXPECT_THAT(Refusal(ReadModel(WriteModel(Looped(Looped(body, 1, true), 1)))),
              HasSubstr("nested more than 31 deep"));
}

TEST(Limits, APaddedImageIsATensor) {
  constexpr int64_t kFar = 1 << 20;
  TestGraph g;
  Conv conv;
  conv.window = {{1, 1}, {kFar, kFar}, {0, 0}, {0, 0}, Window::Padding::kSameUpper};
  EXPECT_THAT(Refusal(g.b.Add(conv, {g.In({1, 2, 2, 1}), g.Weights({64, 64, 1, 1})})),
              HasSubstr("its padded input: shape"));
}

TEST(Limits, AnImageOfOnlyPaddingIsConvolvedButNotPooled) {
  const Tensor empty{.shape = {1, 0, 1, 2}};
  Conv conv;
  Pool pool;
  conv.window = Window::Dense(2);
  conv.window.pad_begin = conv.window.pad_end = {1, 0};
  conv.groups = 2;
  pool.window = conv.window;
  pool.kernel = {2, 1};

  TestGraph g, other;
  const ValueId x = g.In({1, kOpen, 1, 2});
  const auto convolved = OpenExecutor(
      g.Finish({g.Add(conv, {x, g.Weights({1, 1, 1, 2}), g.Floats({2}, {3, 4})})}), "cpu");
  Take(convolved->Run({&empty, 1}));
  EXPECT_THAT(ElementsOf(convolved->output(0)), testing::ElementsAre(3, 4, 3, 4));
  const auto pooled = OpenExecutor(other.Finish({other.Add(pool, {other.In({1, kOpen, 1, 2})})}));
  EXPECT_THAT(Refusal(pooled->Run({&empty, 1})), HasSubstr("nothing to pool"));
}

TEST(Limits, ScalesAreFloat32) {
  TestGraph g;
  Resize resize;
  resize.axes = {0};
  EXPECT_THAT(Refusal(g.b.Add(resize, {g.In({4}), g.In({1}, DataType::kFloat16)})),
              HasSubstr("sizes or scales"));
}

TEST(Limits, AFileHasAtMostTenThousandOutputs) {
  TestGraph g;
  Graph graph = g.Finish({g.In({1})});
  const auto with_outputs = [&](int count) {
    graph.outputs.resize(count, graph.outputs[0]);
    graph.output_names.resize(count);
    return Refusal(ReadModel(WriteModel(graph)));
  };
  EXPECT_EQ(with_outputs(10'000), "accepted");
  EXPECT_THAT(with_outputs(10'001), HasSubstr("limit of 10000 inputs or outputs"));
}

TEST(Limits, AFileMayHaveNoCycleNorAnyIndexOutsideItsValues) {
  TestGraph g;
  const Graph valid = g.Finish({g.Unary(Function::kExp, g.Unary(Function::kAbs, g.In({1})))});
  for (const ValueId id : {valid.nodes[0].outputs[0], valid.outputs[0], -1, 3, INT32_MAX}) {
    Graph graph = valid;
    graph.nodes[0].inputs[0] = id;
    EXPECT_THAT(Refusal(ReadModel(WriteModel(graph))), HasSubstr("wrongly connected")) << id;
  }
}

TEST(Limits, WeightsMustBeAsLongAsTheirOperatorReads) {
  TestGraph g;
  const Graph valid =
      g.Finish({g.Add(MatMul(), {g.In({2, 4}), g.Weights({4, 8}), g.Weights({8})})});
  for (const int input : {1, 2}) {
    Graph graph = valid;
    --graph.values[graph.nodes[0].inputs[input]].shape[0];
    EXPECT_THAT(Refusal(ReadModel(WriteModel(graph))), HasSubstr("damaged (node")) << input;
  }
}

// Constants that the loader must copy could take memory by the square of the file's size.
TEST(Limits, CopiedConstantsMayNotOverlap) {
  constexpr int kCount = 100, kLongest = 1000;
  Graph graph;
  const std::vector<int64_t> zeros(kLongest);
  for (int i = 0; i < kCount; ++i) {
    graph.Add({{kInt64, {}, {kLongest}, const_cast<int64_t*>(zeros.data())}, "", true});
  }
  // Four bytes into a string, no int64 is aligned.
  std::string file = "four" + std::string(WriteModel(graph).view);
  const auto read = [&] { return Refusal(ReadModel({std::string_view(file).substr(4), nullptr})); };
  ASSERT_EQ(read(), "accepted");
  for (int i = 0; i < kCount; ++i) {
    file.replace(file.find(Word(1) + Word(kLongest)) + 4, 4, Word(kLongest - 1 - i));
  }
  EXPECT_THAT(read(), HasSubstr("its constants overlap"));
}

// A list whose offsets all lead to one long name would take memory by the square of its size.
TEST(Limits, AFileMayNotShareItsTexts) {
  TestGraph g;
  Graph graph = g.Finish({g.In({1})});
  constexpr uint32_t kCount = 1000, kLength = 10'001;
  graph.outputs.resize(kCount, graph.outputs[0]);
  graph.output_names.resize(kCount);
  graph.output_names[0].assign(kLength, 'n');
  std::string file(WriteModel(graph).view);
  ASSERT_EQ(Refusal(ReadModel({file, nullptr})), "accepted");
  const size_t name = file.find(Word(kLength) + "nnnn"), list = file.rfind(Word(kCount), name);
  for (size_t at = list + 4; at <= list + 4 * size_t{kCount}; at += 4) {
    file.replace(at, 4, Word(name - at));
  }
  EXPECT_THAT(Refusal(ReadModel({file, nullptr})), HasSubstr("its graph cannot be read"));
}

}  // namespace
}  // namespace skiff::lite
