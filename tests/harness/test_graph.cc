#include "harness/test_graph.h"

#include "lite/optimizer/samples.h"

namespace skiff::lite {

Shape TestGraph::AnyShape(int rank) {
  Shape shape;
  for (int i = 0; i < rank; ++i) shape.push_back(Between(1, 5));
  if (rank > 0) shape[Coin() ? rank - 1 : Between(0, rank - 1)] = Channels();
  return shape;
}

ValueId TestGraph::In(const Shape& shape, DataType type) {
  return Take(b.AddInput(Cat("x", inputs_++), type, shape));
}

ValueId TestGraph::Weights(const Shape& shape) {
  return b.AddConstant(SampleInput({{.shape = shape}, "", true}, 1, random_()));
}

ValueId TestGraph::Floats(const Shape& shape, const std::vector<float>& elements) {
  return Take(b.ReshapeTo(b.Floats(elements), shape));
}

ValueId TestGraph::Convolve(ValueId x, int64_t kernel, int64_t outputs, int64_t groups) {
  Conv conv;
  conv.window = Window::Dense(2);
  conv.window.padding = Window::Padding::kSameUpper;
  conv.groups = groups;
  const int64_t channels = ShapeOf(x).back() / groups;
  // Scaled so that a stack of these keeps its values near 1.
  const float scale = 1.7f / std::sqrt(static_cast<float>(kernel * kernel * channels));
  return Add(conv,
             {x, Unary(Function::kAffine, Weights({kernel, kernel, channels, outputs}), scale),
              Weights({outputs})});
}

ValueId TestGraph::Epilogue(ValueId x) {
  using enum Function;
  const Shape shape = ShapeOf(x);
  for (int64_t steps = Between(0, 3); steps > 0; --steps) {
    switch (Between(0, 7)) {
      case 0: x = Unary(kClamp, x, -0.25f, Coin() ? 1.5f : INFINITY); break;
      case 1: x = Unary(kHardSwish, x, 0.3f, 0.5f); break;
      case 2: x = Unary(kAffine, x, 1.25f, -0.5f); break;
      case 3: x = Binary(kAdd, x, In(shape)); break;
      case 4: x = Binary(kAdd, Unary(kAbs, In(shape)), x); break;
      case 5: x = Binary(kMul, x, Unary(kSigmoid, x)); break;
      case 6:
        x = Coin() ? Binary(kPRelu, x, Weights({shape.back()})) : Unary(kLeakyRelu, x, 0.1f);
        break;
      default: x = Binary(kSub, In({}), x); break;
    }
  }
  return x;
}

Graph TestGraph::Finish(std::initializer_list<ValueId> outputs) {
  for (const ValueId id : outputs) b.AddOutput(Cat("y", id), id);
  return std::move(b).Finish();
}

namespace {
unsigned current_seed = 0;
}  // namespace

unsigned CurrentSeed() { return current_seed; }

void ForSeeds(int count, FunctionRef<void(TestGraph&)> test) {
  const char* rounds = std::getenv("SKIFF_TEST_ROUNDS");
  const double limit = count * (rounds != nullptr ? std::strtod(rounds, nullptr) : 1);
  const char* first = std::getenv("SKIFF_TEST_FIRST_SEED");  // To go straight to a failure.
  for (unsigned seed = first != nullptr ? std::strtoul(first, nullptr, 10) : 0;
       seed < limit && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    TestGraph graph(seed);
    current_seed = seed;
    test(graph);
  }
  current_seed = 0;
}

}  // namespace skiff::lite
