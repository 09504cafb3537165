#include "lite/core/model_file.h"

#include <gmock/gmock.h>

#include "harness/harness.h"
#include "lite/optimizer/check.h"
#include "lite/optimizer/passes.h"

namespace skiff::lite {
namespace {

using testing::HasSubstr;

std::string SmallFile() {
  TestGraph g;
  ValueId y = g.Unary(Function::kClamp, g.Convolve(g.In({1, 4, 4, 2}), 3, 3), 0, 6);
  y = g.Add(Reduce(Reduce::Kind::kMean, {1, 2}), {g.Add(Transpose({0, 2, 1, 3}), {y})});
  const Graph graph = g.Finish({g.Add(Softmax(1, false), {Take(g.b.ReshapeTo(y, {1, -1}))})});
  return std::string(WriteModel(Take(Optimize(graph, AllKernels()))).view);
}

// From a block of exactly the file's size, so that the sanitizers see any read past it.
Result<Graph> Read(std::string_view file) {
  const std::shared_ptr<void> copy = AllocateHost(std::ssize(file));
  std::ranges::copy(file, static_cast<char*>(copy.get()));
  return ReadModel({{static_cast<char*>(copy.get()), file.size()}, copy});
}

std::string Refusal(std::string_view file) {
  const Result<Graph> read = Read(file);
  return read.ok() ? "accepted" : read.message();
}

TEST(ModelFile, WeightsAreAlignedAndUsedInPlace) {
  const Bytes file = WriteModel(Take(Read(SmallFile())));
  EXPECT_EQ(file.view, SmallFile());
  for (const Value& value : Take(ReadModel(file)).values) {
    if (!value.constant) continue;
    const int64_t offset = value.as<char>() - file.view.data();
    EXPECT_TRUE(offset > 0 && offset < std::ssize(file.view) && offset % 64 == 0);
  }
}

// A graph with every operator of format version 1, and most attributes away from their defaults.
Graph EveryOperator() {
  using enum Function;
  TestGraph g;
  const auto ramp = [&](const Shape& shape) {
    std::vector<float> elements(shape.Product());
    for (size_t i = 0; i < elements.size(); ++i) {
      elements[i] = static_cast<float>(i * 7 % 11) / 8 - 0.6f;
    }
    return g.Floats(shape, elements);
  };
  const auto list = [&](const Dims& dims) { return g.b.Integers(dims); };
  const Window window{{2, 1}, {1, 2}, {1, 0}, {0, 1}};
  Conv conv;
  ConvTranspose transposed;
  Pool pool;
  Resize resize;
  conv.window = transposed.window = pool.window = window;
  conv.groups = 2;
  transposed.output_padding = {1, 0};
  pool.kind = Pool::Kind::kAverageWithPads;
  pool.kernel = {2, 2};
  pool.rounding = Pool::Rounding::kUp;
  resize.axes = {1, 2};
  resize.coordinates = Resize::Coordinates::kAlignCorners;

  const ValueId x = g.In({kOpen, 4, 6, 6});
  ValueId y = g.Add(conv, {g.Add(Transpose({0, 2, 3, 1}), {x}), ramp({3, 2, 2, 18}), ramp({18})});
  y = g.Add(transposed, {g.Unary(kHardSwish, y, 0.2f, 0.5f), ramp({2, 2, 18, 5})});
  y = g.Add(resize, {g.Add(pool, {y}), list({5, 4})});
  y = g.Add(Pad({2}, Pad::Mode::kReflect), {y, list({1}), list({2}), g.b.Scalar(0)});
  y = g.Add(Slice({1}), {y, list({-1}), list({0}), list({-2})});
  y = g.Add(Regroup({1, 3}), {g.Add(Reduce(Reduce::Kind::kMean, {2}), {y})});
  y = g.Add(MatMul(), {g.Unary(kTanh, y), ramp({10, 3})});
  const ValueId shape =
      g.Add(Concat(0), {g.Add(Gather(0), {g.Add(ShapeOf(), {x}), list({0})}), list({1, 3})});
  y = g.Add(Expand(), {g.Add(Reshape(), {y, shape}), list({2, 1})});
  return g.Finish({g.Add(Softmax(2, true), {y})});
}

// A released file is never written again: add another for a new version.
TEST(ModelFile, Version1StillOpensAndRuns) {
  const Graph stored = Take(LoadModel(SKIFF_TESTS_DIR "/core/format_1.skiff"));
  const Value input = SampleInput(stored.values[stored.inputs.at(0)], 1, 0);
  const auto old = OpenExecutor(stored), fresh = OpenExecutor(EveryOperator(), "host");
  Take(old->Run({{input}}));
  Take(fresh->Run({{input}}));
  EXPECT_LT(RelativeError(old->output(0), fresh->output(0)), 1e-5);
}

TEST(ModelFile, EveryCutIsRefused) {
  const std::string file = SmallFile();
  for (size_t size = 1; size < file.size(); ++size) {
    ASSERT_THAT(Refusal(file.substr(0, size)), HasSubstr("cut off"));
  }
}

TEST(ModelFile, NewerFormatsAndOperatorsAreRefusedByName) {
  std::string file = SmallFile();
  file[offsetof(FileHeader, version)] = 9;
  EXPECT_THAT(Refusal(file), HasSubstr("version 9, which needs a newer release"));
  file = SmallFile();
  file.replace(file.find("Softmax"), 7, "Hardmax");
  EXPECT_THAT(Refusal(file), HasSubstr("operator Hardmax, which needs a newer release"));

  struct NextSoftmax : Op {
    const OpInfo& info() const override { return next; }
    Status Infer(const Operands&, std::span<Tensor>) const override { return {}; }
    const OpInfo next{.name = "Softmax", .version = Softmax::kInfo.version + 1};
  };
  Graph graph = Take(Read(SmallFile()));
  graph.nodes.back().op = std::make_shared<NextSoftmax>();
  EXPECT_THAT(Refusal(WriteModel(graph).view),
              HasSubstr("of operator Softmax, which needs a newer release"));
}

TEST(ModelFile, ADamagedGraphIsRefusedOrRunsSafely) {
  const std::string file = SmallFile();
  const auto graph_end = static_cast<int64_t>(
      sizeof(FileHeader) + reinterpret_cast<const FileHeader*>(file.data())->graph_bytes);
  int refused = 0;
  ForSeeds(4000, [&](TestGraph& g) {
    std::string damaged = file;
    damaged[g.Between(0, graph_end - 1)] =
        static_cast<char>(g.Coin() ? g.Between(0, 8) : g.Between(0, 255));
    Result<Graph> read = Read(damaged);
    refused += !read.ok();
    if (!read.ok()) return;
    const Graph graph = std::move(read).value();
    if (std::ranges::any_of(graph.values,
                            [](const Value& value) { return value.count() > 100'000; })) {
      return;
    }
    EXPECT_TRUE(TryOut(nullptr, graph, Take(OpenBackends("cpu"))).ok());
  });
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace skiff::lite
