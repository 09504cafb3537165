#include "harness/harness.h"

namespace skiff::lite {
namespace {

struct ConvCase {
  Window window;
  Dims kernel, size;
};

ConvCase RandomWindow(TestGraph& g, int axes, int64_t largest) {
  ConvCase made{Window::Dense(axes), {}, {}};
  for (int i = 0; i < axes; ++i) {
    made.kernel.push_back(g.OneOf<int64_t>({1, 2, 3, 3, 3, 4, 5, 5, 7}));
    made.window.strides[i] = g.OneOf<int64_t>({1, 1, 1, 2, 2, 3});
    made.window.dilations[i] = g.OneOf<int64_t>({1, 1, 1, 1, 2, 3});
    made.window.pad_begin[i] = g.Between(0, made.kernel[i]);
    made.window.pad_end[i] = g.Between(0, made.kernel[i]);
    const int64_t extent = (made.kernel[i] - 1) * made.window.dilations[i] + 1;
    made.size.push_back(
        std::max<int64_t>(extent - made.window.pad_begin[i] - made.window.pad_end[i], 1) +
        g.Between(0, largest));
  }
  return made;
}

template <typename Op>
Graph ConvGraph(TestGraph& g, Op op, const ConvCase& with, int64_t channels, int64_t outputs,
                int64_t groups) {
  op.window = with.window;
  op.groups = groups;
  const Shape weights = with.kernel + Dims{channels, outputs * groups};
  std::vector<ValueId> inputs{g.In(Dims{g.Between(1, 2)} + with.size + Dims{channels * groups}),
                              g.Between(0, 5) == 0 ? g.In(weights) : g.Weights(weights)};
  if (g.Coin()) inputs.push_back(g.Weights({outputs * groups}));
  return g.Finish({g.Epilogue(g.Add(op, inputs))});
}

TEST(Conv, DenseAndGrouped) {
  ForSeeds(150, [](TestGraph& g) {
    const ConvCase with = RandomWindow(g, g.OneOf({1, 2, 2, 2}), 9);
    const int64_t channels = g.Between(1, 18), outputs = g.Channels();
    ExpectMatchesHost(ConvGraph(g, Conv(), with, channels, outputs, g.OneOf({1, 1, 2, 3})));
  });
}

TEST(Conv, TakesAPictureInPlanes) {
  ForSeeds(60, [](TestGraph& g) {
    ConvCase with = RandomWindow(g, 2, 40);
    with.kernel[1] = std::max<int64_t>(with.kernel[1], 2);
    with.size[1] += 3;
    Conv op;
    op.window = with.window;
    const int64_t channels = g.Between(2, 3), outputs = g.Channels() + 1;
    const ValueId planes = g.In(Dims{g.Between(1, 2), channels} + with.size);
    ValueId y = g.Add(op, {g.Add(Transpose({0, 2, 3, 1}), {planes}),
                           g.Weights(with.kernel + Dims{channels, outputs})});
    if (g.Coin()) y = g.Convolve(g.Unary(Function::kAbs, y), 3, outputs, outputs);
    ExpectMatchesHost(g.Finish({y}), {.kernel = "Transpose+"});
  });
}

TEST(Conv, Pointwise) {
  ForSeeds(150, [](TestGraph& g) {
    const ConvCase with{Window::Dense(2), {1, 1}, {g.Between(1, 15), g.Between(1, 15)}};
    const int64_t channels = g.Channels(), outputs = g.Channels();
    ExpectMatchesHost(ConvGraph(g, Conv(), with, channels, outputs, 1), {.kernel = "Conv"});
  });
}

TEST(Conv, Depthwise) {
  ForSeeds(200, [](TestGraph& g) {
    const ConvCase with = RandomWindow(g, g.OneOf({1, 2, 2, 2}), 20);
    ExpectMatchesHost(ConvGraph(g, Conv(), with, 1, 1, g.Channels()), {.kernel = "depthwise"});
  });
}

TEST(Conv, Winograd) {
  ForSeeds(30, [](TestGraph& g) {
    ConvCase with{Window::Dense(2), {3, 3}, {g.Between(12, 20), g.Between(12, 40)}};
    with.window.pad_begin = {g.Between(0, 2), g.Between(0, 2)};
    with.window.pad_end = {g.Between(0, 2), g.Between(0, 2)};
    const int64_t channels = g.OneOf({23, 32, 49, 70, 130}),
                  outputs = g.OneOf({21, 24, 32, 37, 52, 70});
    ExpectMatchesHost(ConvGraph(g, Conv(), with, channels, outputs, 1), {.kernel = "winograd"});
  });
}

// Kernels that are cut into several pieces, and tiles that interleave or span one axis.
TEST(Conv, WinogradInPieces) {
  struct Form {
    Dims kernel, strides, dilations, size;
  };
  ForSeeds(24, [](TestGraph& g) {
    const Form form =
        std::to_array<Form>({{{3, 3}, {2, 2}, {1, 1}, {65, 65}},
                             {{4, 4}, {2, 2}, {1, 1}, {34, 34}},
                             {{5, 5}, {1, 1}, {1, 1}, {20, 24}},
                             {{3, 3}, {1, 1}, {2, 3}, {20, 30}},
                             {{1, 7}, {1, 1}, {1, 1}, {6, 38}},
                             {{3, 3}, {2, 1}, {2, 1}, {15, 34}},
                             {{5, 1}, {1, 1}, {1, 1}, {150, 1}},
                             {{3}, {1}, {5}, {530}},
                             {{10}, {3}, {1}, {600}},
                             {{3, 7}, {1, 2}, {1, 1}, {18, 38}}})[(CurrentSeed() + 9) % 10];
    ConvCase with{Window::Dense(form.kernel.size()), form.kernel, form.size};
    with.window.strides = form.strides;
    with.window.dilations = form.dilations;
    for (int i = 0; i < form.kernel.size(); ++i) {
      with.window.pad_begin[i] = g.Between(0, 1) * std::min<int64_t>(form.kernel[i] / 2, 1);
      with.window.pad_end[i] = g.Between(0, form.strides[i] > 1 ? 0 : form.kernel[i] / 2);
    }
    Conv op;
    op.window = with.window;
    const int64_t channels = g.OneOf({64, 78}), outputs = g.OneOf({88, 93, 104});
    ValueId y = g.Add(op, {g.In(Dims{g.Between(1, 2)} + with.size + Dims{channels}),
                           g.Weights(with.kernel + Dims{channels, outputs}), g.Weights({outputs})});
    if (g.Coin()) y = g.Binary(Function::kAdd, y, g.In(g.ShapeOf(y)));
    if (g.Coin()) y = g.Unary(Function::kLeakyRelu, y, 0.25f);  // This runs on the finished block.
    ExpectMatchesHost(g.Finish({y}), {.kernel = "winograd", .cpu_only = true});
  });
}

TEST(Conv, Transposed) {
  ForSeeds(120, [](TestGraph& g) {
    ConvCase with = RandomWindow(g, g.OneOf({1, 2, 2, 2}), 5);
    ConvTranspose op;
    const bool tiles = g.Between(0, 3) == 0;
    for (int i = 0; i < with.kernel.size(); ++i) {
      with.window.pad_begin[i] = g.Between(0, (with.kernel[i] - 1) / 2);
      with.window.pad_end[i] = g.Between(0, (with.kernel[i] - 1) / 2);
      op.output_padding.push_back(tiles ? 0 : g.Between(0, with.window.strides[i] - 1));
    }
    if (tiles) {
      with.window = Window::Dense(with.kernel.size());
      with.window.strides = with.kernel;
      if (g.Coin()) with.window.padding = Window::Padding::kSameUpper;
      op.forward_pads = g.Coin();
      for (int i = 0; i < with.size.size() && g.Coin(); ++i) {
        op.output_size.push_back(with.size[i] * with.kernel[i] + g.Between(0, 1));
      }
    }
    const int64_t channels = g.Between(1, 12), outputs = g.Coin() ? g.Between(1, 4) : g.Channels();
    ExpectMatchesHost(ConvGraph(g, op, with, channels, outputs, g.OneOf({1, 1, 2})));
  });
}

// Large enough to be cut into bands, slabs of weights and several tasks a thread.
TEST(Conv, Large) {
  struct Size {
    int64_t side, kernel, channels, outputs, groups;
  };
  for (const Size& size : {Size{90, 5, 3, 20, 1},
                           {7, 1, 700, 300, 1},
                           {4, 2, 200, 150, 1},
                           {3, 5, 91, 45, 1},
                           {70, 3, 40, 40, 40},
                           {60, 1, 24, 100, 1},
                           {7, 3, 160, 150, 1},
                           {1, 1, 900, 500, 1},
                           {50, 3, 24, 24, 1}}) {
    TestGraph g(size.side);
    const ValueId x = g.In({1, size.side, size.side + 1, size.channels});
    ExpectMatchesHost(
        g.Finish({g.Epilogue(g.Convolve(x, size.kernel, size.outputs, size.groups))}));
  }
}

TEST(Conv, SeparableBlocksRunInBands) {
  ForSeeds(80, [](TestGraph& g) {
    const int64_t channels = g.Channels() + 1, parts = g.Between(0, 3);
    const ConvCase with = RandomWindow(g, 2, g.OneOf({4, 30, 70}));
    const Shape shape =
        Dims{g.Between(1, 2)} + with.size + Dims{parts == 0 ? channels : g.Between(2, 4)};
    // Open, so that the kernel claims the block whatever its size.
    ValueId y = g.In({kOpen, kOpen, kOpen, shape.back()});
    const auto activate = [&](ValueId x) {
      x = g.Unary(g.OneOf({Function::kClamp, Function::kHardSwish, Function::kTanh}), x, -0.2f,
                  0.8f);
      return g.Coin() ? x : g.Binary(Function::kPRelu, x, g.Weights({g.ShapeOf(x).back()}));
    };
    if (parts != 0) y = activate(g.Convolve(y, g.OneOf({1, 3}), channels));
    Conv depthwise;
    depthwise.window = with.window;
    depthwise.groups = channels;
    y = g.Add(depthwise, {y, g.Weights(with.kernel + Dims{1, channels})});
    if (g.Coin()) y = activate(y);
    if (parts != 1) y = activate(g.Convolve(y, 1, g.Channels()));
    ExpectMatchesHost(g.Finish({y}), {.shapes = {{shape}}, .kernel = "bands"});
  });
}

TEST(Conv, AnInvertedResidualDoesNotOverwriteItsInput) {
  TestGraph g;
  const ValueId x = g.Unary(Function::kAbs, g.In({2, 50, 40, 12}));
  const ValueId y = g.Convolve(g.Convolve(g.Convolve(x, 1, 72), 3, 72, 72), 1, 12);
  ExpectMatchesHost(g.Finish({g.Binary(Function::kAdd, x, y)}), {.kernel = "Conv+3 nodes (bands)"});
}

TEST(Conv, ThreeAxes) {
  ForSeeds(60, [](TestGraph& g) {
    ConvCase with = RandomWindow(g, 3, 3);
    if (g.Coin()) with.window.padding = Window::Padding::kSameUpper;
    const int64_t channels = g.Between(1, 3), outputs = g.Between(1, 9);
    ExpectMatchesHost(ConvGraph(g, Conv(), with, channels, outputs, g.Between(1, 2)));
  });
}

TEST(Conv, ThreeOpenAxesAndThenAPool) {
  TestGraph g;
  Conv conv;
  Pool pool;
  conv.window = pool.window = {{2, 1, 2}, {1, 1, 1}, {1, 0, 1}, {1, 1, 0}};
  pool.kernel = {2, 2, 2};
  const ValueId y =
      g.Add(conv, {g.In({kOpen, kOpen, kOpen, kOpen, 2}), g.Weights({3, 2, 3, 2, 5})});
  ExpectMatchesHost(
      g.Finish({g.Add(pool, {y})}),
      {.shapes = {{{1, 5, 4, 6, 2}}, {{3, 2, 7, 3, 2}}, {{0, 4, 4, 4, 2}}, {{1, 1, 1, 2, 2}}}});
}

TEST(Pool, EveryKindAndRounding) {
  ForSeeds(150, [](TestGraph& g) {
    const ConvCase with = RandomWindow(g, g.OneOf({1, 2, 2, 3}), 12);
    Pool pool;
    pool.kind = static_cast<Pool::Kind>(g.Between(0, static_cast<int>(Pool::Kind::kLast)));
    pool.rounding = g.OneOf({Pool::Rounding::kDown, Pool::Rounding::kUpAlways});
    pool.kernel = with.kernel;
    pool.window = with.window;
    pool.adaptive = g.Between(0, 5) == 0;
    const ValueId x = g.In(Dims{g.Between(1, 2)} + with.size + Dims{g.Channels()});
    // Windows that are all padding give -FLT_MAX, which would hide every other error.
    ExpectMatchesHost(g.Finish({g.Unary(Function::kClamp, g.Add(pool, {x}), -2, 2)}),
                      {.allow_host = pool.adaptive || pool.kind == Pool::Kind::kSum});
  });
}

}  // namespace
}  // namespace skiff::lite
