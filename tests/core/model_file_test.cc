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
