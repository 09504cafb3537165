#include "lite/core/model_file.h"

#include <gmock/gmock.h>

#include "harness/harness.h"
#include "lite/optimizer/check.h"
#include "lite/optimizer/compact.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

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

// A graph with every operator of format_1.skiff, and most attributes away from their defaults.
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

// The same for the operators and functions that format_1.skiff lacks.
Graph FurtherOperators() {
  using enum Function;
  constexpr DataType kBool = DataType::kBool, kInt16 = DataType::kInt16, kInt64 = DataType::kInt64;
  TestGraph g, yes, no, body;
  const auto list = [&](const Dims& dims) { return g.b.Integers(dims); };
  const auto all = [&]<typename T>(const T& op, const std::vector<ValueId>& inputs) {
    return Take(g.b.AddNode(std::make_shared<T>(op), inputs));
  };
  const ValueId x = g.In({1, 2, 4, 4}), flat = Take(g.b.ReshapeTo(x, {-1}));
  std::vector<ValueId> parts;
  const auto keep = [&](ValueId id) {
    parts.push_back(Take(g.b.ReshapeTo(Take(g.b.Cast(id, DataType::kFloat32)), {-1})));
  };
  const auto first = [&](const Shape& shape) {
    return Take(g.b.ReshapeTo(
        g.Add(Slice({0}), {flat, list({0}), list({shape.Product()}), list({1})}), shape));
  };

  const ValueId whole = Take(g.b.Cast(g.Unary(kAffine, flat, 3, 4), kInt16));
  for (int i = static_cast<int>(kEqual); i <= static_cast<int>(kAtanh); ++i) {
    const auto function = static_cast<Function>(i);
    const ValueId a = !TakesFloats(function) ? whole
                      : function == kAcosh   ? g.Unary(kAffine, flat, 1, 2)
                                             : flat;
    keep(IsBinary(function)
             ? g.Binary(function, a, TakesFloats(function) ? first({}) : g.b.Scalar(2, kInt16))
             : g.Unary(function, a));
  }
  Cumulate running;
  std::tie(running.kind, running.axis, running.reverse) =
      std::tuple(Cumulate::Kind::kProduct, 2, true);
  Fourier fourier;
  fourier.inverse = true;
  Reinterpret bits;
  bits.type = DataType::kFloat16;
  Nms nms;
  std::tie(nms.candidates, nms.size_offset, nms.eta) = std::tuple(5, 1.0f, 0.9f);
  RoiAlign align;
  std::tie(align.rows, align.samples, align.least_size) = std::tuple(2, 3, 1.0f);
  Recurrent lstm;
  lstm.reverse = true;
  lstm.cell_clip = 0.3f;
  lstm.output = {{.function = kLeakyRelu, .p = 0.5f}};
  Pool pool;
  std::tie(pool.kind, pool.kernel, pool.window) =
      std::tuple(Pool::Kind::kSum, Dims{2, 2}, Window::Dense(2));
  Guard guard;
  guard.message = "never";
  const std::vector<ValueId> top = all(TopK(3, false), {x, list({2})});
  keep(g.Add(running, {x}));
  keep(g.Add(fourier, {first({5, 2})}));
  keep(g.Unary(kAffine, g.Add(bits, {g.Binary(kMul, whole, g.b.Scalar(2000, kInt16))}), 1, 0));
  keep(g.Add(GatherElements(3), {x, top[1]}));
  keep(g.Add(Scatter(Scatter::Kind::kMul, 3), {x, top[1], top[0]}));
  keep(all(nms,
           {first({1, 8, 4}), first({1, 2, 8}), g.b.Scalar(0.6), g.b.Scalar(-0.5), list({4})})[0]);
  keep(g.Add(Sample(Sample::Mode::kCubic, Sample::Border::kReflect), {x, first({1, 5, 2})}));
  keep(g.Add(align, {x, first({1, 4}), list({0})}));
  keep(all(lstm, {first({2, 2, 8}), first({2, 8}), first({2, 2}), first({2, 2}), first({6}),
                  list({2, 1})})[0]);
  keep(g.Add(guard, {g.Add(pool, {x}), Take(g.b.Cast(whole, kBool))}));
  keep(g.b.AddOptionalInput("offsets"));

  If branch;
  branch.bodies = {std::make_shared<Graph>(yes.Finish({yes.Unary(kExp, yes.In({2}))})),
                   std::make_shared<Graph>(no.Finish({no.In({2})}))};
  const ValueId odd =
      Take(body.b.Cast(body.Binary(kBitAnd, body.In({}, kInt64), body.b.Scalar(1, kInt64)), kBool));
  const ValueId next = body.Add(branch, {odd, body.In({2})});
  Loop loop(1);
  loop.bodies = {std::make_shared<Graph>(body.Finish({body.b.Scalar(1, kBool), next, next}))};
  keep(all(loop, {g.b.Scalar(3, kInt64), g.b.Scalar(1, kBool), first({2})})[1]);
  return g.Finish({g.Add(Concat(0), parts)});
}

// The same for format_2.skiff: both compact forms in both layouts, and the operators on bytes.
Graph QuantizedOperators() {
  TestGraph g;
  // Steps of 1/100 through the 255 levels of a byte, or of 1/512 through more than a byte has.
  const auto ramp = [&](const Shape& shape, int64_t levels = 255) {
    std::vector<float> elements(shape.Product());
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
      const int64_t level = i * 37 % levels - levels / 2;
      elements[i] = static_cast<float>(level) / (levels == 255 ? 100.0f : 512.0f);
    }
    return g.Floats(shape, elements);
  };
  const auto whole = [&](const Shape& shape, DataType type, float scale, float shift = 0) {
    return Take(g.b.Cast(g.Unary(Function::kAffine, ramp(shape), scale, shift), type));
  };
  // The inputs of a node on ByteWeights, with `between` after the weights.
  const auto weighted = [&](ValueId x, const Shape& shape, std::vector<ValueId> between = {}) {
    between.insert(between.begin(), {x, whole(shape, DataType::kInt8, 90)});
    between.insert(between.end(), {g.Unary(Function::kAffine, ramp({shape.back()}), 1e-3f, 3e-3f),
                                   whole({shape.back()}, DataType::kInt32, 100),
                                   whole({shape.back()}, DataType::kInt8, 5)});
    return between;
  };
  std::vector<ValueId> parts;
  const auto keep = [&](ValueId id) { parts.push_back(Take(g.b.ReshapeTo(id, {-1}))); };

  IntegerConv conv;
  std::tie(conv.window, conv.input_zero, conv.range) =
      std::tuple(Window{{1, 1}, {1, 1}, {1, 0}, {0, 1}}, 120, ByteRange{110, 5, 250});
  IntegerBinary sum;
  std::tie(sum.a_zero, sum.b_zero, sum.a_weight, sum.b_weight, sum.multiplier, sum.range) =
      std::tuple(110, 128, 300, 200, 0.002f, ByteRange{100, 1, 254});
  Pool pool;
  std::tie(pool.kind, pool.kernel, pool.window) =
      std::tuple(Pool::Kind::kAverage, Dims{2, 2}, Window::Dense(2));
  Resize resize;
  resize.axes = {1, 2};
  pool.rescale = resize.rescale = {100, 1.25f, {105, 2, 253}};
  const ValueId x = g.In({1, 4, 4, 2}), rows = Take(g.b.ReshapeTo(x, {2, 16}));
  ValueId q = g.Add(conv, weighted(g.Add(Quantize({0.01f, 120}), {x}), {2, 2, 2, 5}));
  q = g.Add(sum, {q, g.Add(Lookup(), {q, whole({256}, DataType::kUInt8, 90, 128)})});
  q = g.Add(resize, {g.Add(pool, {q}), g.b.Integers({2, 4})});
  keep(g.Add(Dequantize({0.05f, 105}), {q}));

  std::vector<ValueId> product = weighted(rows, {16, 8});
  product.push_back(ramp({8}));
  DynamicMatMul dynamic;
  dynamic.whole_range = true;
  const ValueId gates = Take(g.b.ReshapeTo(g.Add(dynamic, product), {2, 1, 8}));
  keep(g.Add(Recurrent(),
             weighted(gates, {2, 8}, {ramp({1, 2}), ramp({1, 2}), ramp({6}), g.b.Integers({2})})));
  for (const int64_t levels : {255, 1021}) {
    keep(g.Add(MatMul(), {rows, ramp({16, 17}, levels)}));
    keep(g.Binary(Function::kMul, Take(g.b.ReshapeTo(x, {32, 1})), ramp({32, 9}, levels)));
  }
  return g.Finish({g.Add(Concat(0), parts)});
}

Graph StreamingOperators() {
  TestGraph body, g;
  body.In({}, DataType::kInt64);
  Noise noise;
  noise.stream = 7;
  noise.seeded = true;
  Loop loop(0, 1);
  loop.bodies = {std::make_shared<Graph>(body.Finish(
      {body.b.Scalar(1, DataType::kBool), body.Add(noise, {body.b.Integers({2, 3})})}))};
  const ValueId rows =
      g.Add(loop, {g.b.Scalar(2, DataType::kInt64), g.b.Scalar(1, DataType::kBool)});
  const ValueId sum = g.Binary(Function::kAdd, rows, g.Add(Carry(), {g.In({4, 3})}));
  return g.Finish({g.Add(Carry(), {sum, sum})});
}

std::string CompactFile() {
  return std::string(
      WriteModel(Take(PrepareForKernels(QuantizedOperators(), AllKernels())), FindCompact).view);
}

// A released file is never written again: add another for new operators or a new version.
TEST(ModelFile, ReleasedFilesStillOpenAndRun) {
  for (const auto& [name, graph] :
       {std::pair("format_1", EveryOperator()), std::pair("format_1_further", FurtherOperators()),
        std::pair("format_1_streaming", StreamingOperators()),
        std::pair("format_2", QuantizedOperators())}) {
    const Graph stored = Take(LoadModel(Cat(SKIFF_TESTS_DIR, "/core/", name, ".skiff")));
    const Value input = SampleInput(stored.values[stored.inputs.at(0)], 1, 0);
    const auto old = OpenExecutor(stored), fresh = OpenExecutor(graph, "host");
    Take(old->Run({{input}}));
    Take(fresh->Run({{input}}));
    EXPECT_LT(RelativeError(old->output(0), fresh->output(0)), 1e-5) << name;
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

TEST(ModelFile, CompactConstantsNeedTheirVersionAndAllTheirBytes) {
  std::string file = CompactFile();
  auto* header = reinterpret_cast<FileHeader*>(file.data());
  header->version = 1;
  EXPECT_THAT(Refusal(file), HasSubstr("a constant's storage is wrong"));
  header->version = 2;
  header->file_bytes -= 3 * kAlignment;
  EXPECT_THAT(Refusal(file), HasSubstr("a constant lies outside the weights"));
}

void ExpectDamageIsSafe(const std::string& file) {
  const auto graph_end = static_cast<int64_t>(
      sizeof(FileHeader) + reinterpret_cast<const FileHeader*>(file.data())->graph_bytes);
  int refused = 0;
  ForSeeds(3000, [&](TestGraph& g) {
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

TEST(ModelFile, ADamagedGraphIsRefusedOrRunsSafely) {
  ExpectDamageIsSafe(SmallFile());
  ExpectDamageIsSafe(std::string(WriteModel(FurtherOperators()).view));
  ExpectDamageIsSafe(CompactFile());
}

}  // namespace
}  // namespace skiff::lite
