// Names, the caller's buffers, state, shared threads, releasing memory, cancelling and the log.
#include <thread>

#include "public_model.h"

namespace skiff {
namespace {

using enum lite::Function;
using lite::kOpen;
using lite::TestGraph;
using lite::ValueId;
using testing::ElementsAre;
using testing::HasSubstr;

// Inputs x and total. Outputs: 2 * x - total, and x + total.
Model Accumulator(const lite::Shape& shape) {
  TestGraph g;
  const ValueId x = g.In(shape), total = g.In(shape);
  lite::Graph graph =
      g.Finish({g.Binary(kSub, g.Unary(kAffine, x, 2, 0), total), g.Binary(kAdd, x, total)});
  graph.output_names = {"y", "sum"};
  return ModelOf(graph);
}

constexpr float kX[] = {1, 2}, kTens[] = {10, 20};

TEST(Predictor, TakesInputsAndGivesOutputsByName) {
  Predictor p;
  ASSERT_OK(p.Open(Accumulator({2})));
  ASSERT_OK(p.Run({"x1", "x0"}, {Tensor(kTens, {2}), Tensor(kX, {2})}));
  EXPECT_THAT(FloatsOf(p.output("y")), ElementsAre(-8, -16));
  EXPECT_EQ(p.output("z").data(), nullptr);
  const Tensor x(kX, {2});
  EXPECT_THAT(p.Run({"x0", "x9"}, {x, x}).message(), HasSubstr("no input 'x9'"));
  EXPECT_THAT(p.Run({"x0", "x0"}, {x, x}).message(), HasSubstr("'x0' is given twice"));
  EXPECT_THAT(p.Run({"x1"}, {x}).message(), HasSubstr("'x0' has no data"));
}

TEST(Predictor, WritesIntoTheCallersBuffers) {
  Predictor p;
  ASSERT_OK(p.Open(Accumulator({kOpen})));
  float y[3] = {0, 0, -1};
  ASSERT_OK(p.SetOutput(0, y, sizeof y));
  ASSERT_OK(p.Run({Tensor(kX, {2}), Tensor(kTens, {2})}));
  EXPECT_THAT(y, ElementsAre(-8, -16, -1));
  EXPECT_EQ(p.output(0).data(), y);

  // The other output still needs the input that this one replaces.
  const int64_t before = lite::AllocationCount();
  ASSERT_OK(p.Run({Tensor(y, {2}), Tensor(kTens, {2})}));
  EXPECT_EQ(lite::AllocationCount(), before);
  EXPECT_THAT(y, ElementsAre(-26, -52, -1));
  EXPECT_THAT(FloatsOf(p.output(1)), ElementsAre(2, 4));

  const float four[4] = {};
  EXPECT_THAT(p.Run({Tensor(four, {4}), Tensor(four, {4})}).message(),
              HasSubstr("output 'y' takes 16 bytes, not 12"));
  ASSERT_OK(p.SetOutput(0, reinterpret_cast<char*>(y) + 1, 8));
  EXPECT_THAT(p.Run({Tensor(kX, {2}), Tensor(kX, {2})}).message(), HasSubstr("aligned"));
  ASSERT_OK(p.SetOutput(0, nullptr, 0));
  ASSERT_OK(p.Run({Tensor(kX, {2}), Tensor(kX, {2})}));
  EXPECT_THAT(FloatsOf(p.output(0)), ElementsAre(1, 2));
  EXPECT_THAT(y, ElementsAre(-26, -52, -1));
  EXPECT_THAT(p.SetOutput(2, y, 4).message(), HasSubstr("no such output"));
}

TEST(Predictor, CopiesOutputsThatNoKernelWritesWhole) {
  TestGraph g;
  const ValueId x = g.In({2}), twice = g.Unary(kAffine, x, 2, 0);
  const ValueId last =
      g.Add(lite::Slice({0}), {twice, g.b.Integers({1}), g.b.Integers({2}), g.b.Integers({1})});
  Predictor p;
  ASSERT_OK(p.Open(ModelOf(g.Finish({twice, twice, last, g.Floats({2}, {7, 8}), x}))));
  float out[10] = {};
  for (size_t i = 0; i < 5; ++i) ASSERT_OK(p.SetOutput(i, out + 2 * i, 8));
  ASSERT_OK(p.Run({Tensor(kX, {2})}));
  EXPECT_THAT(out, ElementsAre(2, 4, 2, 4, 4, 0, 7, 8, 1, 2));
}

TEST(Predictor, KeepsStateBetweenRuns) {
  Predictor p;
  ASSERT_OK(p.Open(Accumulator({2})));
  ASSERT_OK(p.BindState("sum", "x1"));
  const Tensor x(kX, {2});
  for (int run = 1; run <= 4; ++run) {
    const int64_t before = lite::AllocationCount();
    ASSERT_OK(p.Run({x}));
    EXPECT_TRUE(run == 1 || lite::AllocationCount() == before);
    EXPECT_THAT(FloatsOf(p.output("y")), ElementsAre(3 - run, 6 - 2 * run));
    EXPECT_THAT(FloatsOf(p.output("sum")), ElementsAre(run, 2 * run));
  }
  EXPECT_FALSE(p.Run({Tensor(kX, {1})}).ok());
  ASSERT_OK(p.ReleaseMemory());
  ASSERT_OK(p.Run({x, Tensor()}));
  EXPECT_THAT(FloatsOf(p.output("sum")), ElementsAre(5, 10));

  float sum[2];
  ASSERT_OK(p.SetOutput(1, sum, sizeof sum));
  ASSERT_OK(p.Run({x, Tensor(kTens, {2})}));
  sum[0] = sum[1] = 0;  // The caller's copy is not the state.
  ASSERT_OK(p.Run({"x0"}, {x}));
  EXPECT_THAT(sum, ElementsAre(12, 24));
  p.ResetState();
  ASSERT_OK(p.Run({x}));
  EXPECT_THAT(sum, ElementsAre(1, 2));
  EXPECT_THAT(p.BindState("sum", "none").message(), HasSubstr("no such input"));
}

TEST(Predictor, StateMayGrow) {
  TestGraph g;
  const ValueId x = g.In({1}), past = g.In({kOpen});
  Predictor p;
  ASSERT_OK(p.Open(ModelOf(g.Finish({g.Add(lite::Concat(0), {past, x}), g.b.Integers({1})}))));
  EXPECT_THAT(p.BindState(1, 1).message(), HasSubstr("is int64[1], but input 'x1' is float32[?]"));
  ASSERT_OK(p.BindState(0, 1));
  EXPECT_THAT(p.Run({Tensor(kX, {1})}).message(), HasSubstr("give its first value"));
  std::vector<float> expected;
  for (int run = 0; run < 100; ++run) {
    expected.push_back(static_cast<float>(run));
    ASSERT_OK(p.Run({Tensor(&expected.back(), {1}), run == 0 ? Tensor(kX, {0}) : Tensor()}));
    ASSERT_EQ(FloatsOf(p.output(0)), expected);
  }
}

Model Convolutions() {
  TestGraph g;
  return ModelOf(g.Finish({g.Convolve(g.Convolve(g.In({1, 24, 24, 16}), 3, 32), 3, 16)}));
}

TEST(Predictor, SeveralShareAPoolAndRunAtOnce) {
  const Model model = Convolutions();
  std::vector<Predictor> predictors(4);
  {
    ThreadPool pool;
    EXPECT_THAT(pool.Create(0).message(), HasSubstr("from 1 to"));
    ASSERT_OK(pool.Create(3, "unpinned"));
    for (Predictor& p : predictors) ASSERT_OK(p.Open(model, {.pool = pool}));
  }
  EXPECT_EQ(predictors[0].threads(), 3);
  std::vector<std::jthread> callers;
  callers.reserve(predictors.size());
  for (Predictor& p : predictors) {
    callers.emplace_back([&] {
      const std::vector<float> x(24 * 24 * 16, static_cast<float>(&p - predictors.data()));
      const Tensor input(x.data(), {1, 24, 24, 16});
      Predictor alone;
      ASSERT_OK(alone.Open(model));
      ASSERT_OK(alone.Run({input}));
      for (int run = 0; run < 10; ++run) {
        ASSERT_OK(p.Run({input}));
        ASSERT_EQ(FloatsOf(p.output(0)), FloatsOf(alone.output(0)));
      }
    });
  }
}

TEST(Predictor, ReleasesItsMemoryAndLogsEachPlan) {
  std::vector<std::string> lines;
  Predictor p;
  ASSERT_OK(
      p.Open(Accumulator({kOpen}), {.log = [&](const char* line) { lines.emplace_back(line); }}));
  const auto run = [&](int64_t size) { return p.Run({Tensor(kX, {size}), Tensor(kX, {size})}); };
  for (int64_t size : {2, 2, 1}) ASSERT_OK(run(size));
  EXPECT_THAT(lines,
              ElementsAre("opened on cpu with 1 thread(s)", HasSubstr("float32[2] float32[2]"),
                          HasSubstr("float32[1] float32[1]")));
  EXPECT_GT(p.arena_bytes(), 0);
  ASSERT_OK(p.ReleaseMemory());
  EXPECT_EQ(p.arena_bytes(), 0);
  EXPECT_EQ(p.output(0).data(), nullptr);
  ASSERT_OK(run(1));
  EXPECT_THAT(FloatsOf(p.output(1)), ElementsAre(2));
}

TEST(Predictor, SuspendEndsLaterRunsToo) {
  Predictor p;
  ASSERT_OK(p.Open(Accumulator({2})));
  ASSERT_OK(p.BindState("sum", "x1"));
  const Tensor x(kX, {2});
  p.Cancel();
  ASSERT_OK(p.Run({x}));
  p.Suspend();
  for (int run = 0; run < 2; ++run) EXPECT_TRUE(p.Run({x}).cancelled());
  p.Resume();
  EXPECT_FALSE(p.Run({"x9"}, {x}).cancelled());
  ASSERT_OK(p.Run({x}));
  EXPECT_THAT(FloatsOf(p.output("sum")), ElementsAre(2, 4));
}

TEST(Predictor, AModelsOwnMessageIsNoCancel) {
  TestGraph g;
  lite::Guard guard;
  guard.message = "the run was cancelled";
  const ValueId x = g.In({1});
  Predictor p;
  ASSERT_OK(p.Open(
      ModelOf(g.Finish({g.Add(guard, {x, lite::Take(g.b.Cast(x, lite::DataType::kBool))})}))));
  const float zero = 0;
  const Status status = p.Run({Tensor(&zero, {1})});
  EXPECT_THAT(status.message(), HasSubstr(guard.message));
  EXPECT_FALSE(status.cancelled());
}

TEST(Predictor, AnotherThreadCancelsALoop) {
  TestGraph body, g;
  body.In({}, lite::DataType::kInt64);
  lite::Loop loop(1);
  const ValueId sines = body.Unary(kSin, body.In({4096}));
  loop.bodies = {
      std::make_shared<lite::Graph>(body.Finish({body.b.Scalar(1, lite::DataType::kBool), sines}))};
  const ValueId trips = g.In({}, lite::DataType::kInt64);
  Predictor p;
  ASSERT_OK(p.Open(ModelOf(
      g.Finish({g.Add(loop, {trips, g.b.Scalar(1, lite::DataType::kBool), g.Weights({4096})})}))));
  int64_t count = lite::Loop::kMaxTrips;
  {
    const std::jthread canceller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) p.Cancel();
    });
    const Status status = p.Run({Tensor(&count, DataType::kInt64, {})});
    EXPECT_TRUE(status.cancelled()) << status.message();
  }
  EXPECT_FALSE(p.Run({}).cancelled());
  count = 2;
  ASSERT_OK(p.Run({Tensor(&count, DataType::kInt64, {})}));
}

}  // namespace
}  // namespace skiff
