#include "random/random_graph.h"

#include "fpga/byte_layers.h"
#include "harness/quantized_graph.h"
#include "random/shape_tracker.h"

namespace skiff::lite {
namespace {

using enum Function;

// A layer that does not suit its input throws, and another is drawn.
class Grower {
 public:
  Grower(TestGraph& g, bool quantized)
      : g_(g), q_(g), quantized_(quantized), tracker_(g, large_ ? 30000 : 4000) {}

  RandomCase Grow() && {
    values_ = {FirstInput()};
    int layers = 0;
    for (int64_t wanted = g_.Between(1, 8), tries = 0; layers < wanted && tries < 40; ++tries) {
      layers += TryLayer() ? 1 : 0;
    }
    std::vector<ValueId> outputs{values_.back()};
    while (OneIn(3)) outputs.push_back(AnyValue());
    for (ValueId id : values_) {
      const Node* node = g_.b.Producer(id);
      if (node && node->As<Quantize>() && g_.b.Producer(node->inputs[0])) outputs.push_back(id);
    }
    for (ValueId id : outputs) g_.b.AddOutput(Cat("y", id), id);
    std::vector shapes{tracker_.InputShapes(0), tracker_.InputShapes(1)};
    if (shapes[0] != shapes[1]) shapes.push_back(tracker_.InputShapes(0));
    return {g_.Finish({}), shapes, std::max(layers, 1)};
  }

 private:
  using Shapes = ShapeTracker::Shapes;

  bool OneIn(int count) { return g_.Between(1, count) == 1; }
  int RankOf(ValueId x) const { return g_.b.RankOf(x); }
  bool IsBytes(ValueId x) const { return g_.b[x].type == DataType::kUInt8; }
  ValueId AnyValue() { return values_[g_.Between(0, std::ssize(values_) - 1)]; }
  static void Need(bool condition) {
    if (!condition) throw std::runtime_error("unsuitable");
  }
  int64_t AnyAxis(ValueId x) {
    Need(RankOf(x) > 0);
    return g_.Between(0, RankOf(x) - 1);
  }
  int64_t ChannelsOf(ValueId x) const {
    Need(RankOf(x) > 0 && g_.ShapeOf(x).back() > 0 && g_.ShapeOf(x).back() <= 160);
    return g_.ShapeOf(x).back();
  }
  int64_t AnyChannels() { return large_ || g_.Coin() ? g_.Channels() : g_.Between(1, 20); }

  ValueId FirstInput() {
    const int rank = g_.OneOf({4, 4, 4, 4, 4, 4, 3, 3, 2, 5});
    const int64_t side = rank == 5 ? 4 : large_ ? 20 : 9;
    const int64_t channels = OneIn(4) ? g_.Between(2, 3) : AnyChannels();
    const bool open = g_.Coin();
    Shapes shapes;
    for (int axis = 0; axis < rank; ++axis) {
      const bool fixed = axis == (planar_ ? 1 : rank - 1);
      const int64_t most = axis == 0 && rank > 2 ? 2 : side;
      const int64_t size = fixed ? channels : g_.Between(most > 9 ? 8 : 1, most);
      shapes[0].push_back(size);
      shapes[1].push_back(fixed || !open || OneIn(4) ? size : g_.Between(1, most));
    }
    if (open && OneIn(12)) shapes[1][0] = 0;
    if (g_.Coin()) std::swap(shapes[0], shapes[1]);
    const ValueId x =
        tracker_.In(shapes, quantized_ && g_.Coin() ? DataType::kUInt8 : DataType::kFloat32);
    tracker_.ShapesOf(x);
    return x;
  }

  // Later layers and the outputs may read any value inside a layer too.
  bool TryLayer() try {
    const auto first = static_cast<ValueId>(g_.b.values().size());
    const ValueId x = OneIn(6) ? AnyValue() : values_.back();
    const ValueId y = IsBytes(x) ? ByteLayer(x) : quantized_ && g_.Coin() ? q_.Bytes(x) : Layer(x);
    tracker_.ShapesOf(y);
    for (ValueId id = first; id <= y; ++id) {
      if (g_.b.Producer(id) && g_.b[id].type != DataType::kInt64) values_.push_back(id);
    }
    return y >= first;
  } catch (const std::runtime_error&) {
    tracker_.Skip();
    return false;
  }

  ValueId Layer(ValueId x) {
    switch (g_.Between(0, 15)) {
      case 0:
      case 1:
      case 2: return Epilogue(Spatial(x, [&](ValueId y) { return Convolution(y); }));
      case 3:
      case 4: return Separable(x);
      case 5: return Epilogue(Product(x));
      case 6: return Epilogue(Attention(x));
      case 7: return Epilogue(Normalization(x));
      case 8: return Epilogue(Spatial(x, [&](ValueId y) { return Pooling(y); }));
      case 9: return Epilogue(g_.Coin() ? Statistic(x) : Resizing(x));
      case 10:
      case 11: return Epilogue(Arithmetic(x));
      default: return Move(x);
    }
  }

  ValueId ByteLayer(ValueId x) {
    switch (g_.Between(0, 11)) {
      case 0:
      case 1: return ByteConvolution(x);
      case 2: {
        const ValueId y = ByteConvolution(x);
        return Combine(g_, y, Peer(y));
      }
      case 3: return Combine(g_, x, Peer(x), g_.Coin());
      case 4: return g_.Coin() ? LookUp(g_, x) : Pooling(x);
      case 5:
      case 6: return Move(x);
      case 7: return Layer(q_.Floats(x, q_.AnyGrid()));
      case 8: {
        const ValueId other = q_.Floats(Peer(x), q_.AnyGrid());
        return q_.Bytes(g_.Binary(g_.OneOf({kAdd, kSub, kMul}), q_.Floats(x, q_.AnyGrid()), other));
      }
      default: return q_.Bytes(Layer(q_.Floats(x, q_.AnyGrid())));
    }
  }

  ValueId ByteConvolution(ValueId x) {
    Need(RankOf(x) == 3 || RankOf(x) == 4);
    const int64_t channels = ChannelsOf(x), kernel = g_.OneOf({1, 1, 2, 3, 3, 5});
    const bool depthwise = OneIn(3);
    return Convolve(g_, x, kernel, depthwise ? channels : AnyChannels(), depthwise ? channels : 1,
                    g_.OneOf({1, 1, 2}));
  }

  // A value of x's type that broadcasts to it: an earlier one, x itself, or a new input.
  ValueId Peer(ValueId x) {
    Shapes shapes = tracker_.ShapesOf(x);
    for (int tries = OneIn(4) ? 0 : 6; tries > 0; --tries) {
      const ValueId other = AnyValue();
      if (IsBytes(other) == IsBytes(x) && tracker_.ShapesOf(other) == shapes) return other;
    }
    if (OneIn(5)) return x;
    // An axis that broadcasts in only one run makes a kernel decline what it has claimed.
    while (RankOf(x) > 0 && OneIn(3)) {
      const int64_t axis = AnyAxis(x);
      shapes[g_.Between(0, 1)][axis] = 1;
      if (!OneIn(3)) shapes[0][axis] = shapes[1][axis] = 1;
    }
    return tracker_.In(shapes, g_.b[x].type);
  }

  // A constant that broadcasts to x.
  ValueId Parameter(ValueId x) {
    Shape shape = g_.ShapeOf(x);
    const int64_t style = g_.Between(0, 4);
    if (style == 0 || shape.empty()) return g_.b.Scalar(g_.OneOf({0.0, 1.0, -0.5, 0.3, 2.0}));
    const int64_t kept = style == 1 ? AnyAxis(x) : planar_ && RankOf(x) > 1 ? 1 : RankOf(x) - 1;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] <= 0 || (axis != kept && (style != 1 || g_.Coin()))) shape[axis] = 1;
    }
    return g_.Weights(style > 2 ? shape.Sub(kept, shape.size()) : shape);
  }

  ValueId EitherWay(Function function, ValueId a, ValueId b) {
    return g_.Coin() ? g_.Binary(function, a, b) : g_.Binary(function, b, a);
  }
  ValueId Plus(ValueId x, double amount) { return g_.Binary(kAdd, x, g_.b.Scalar(amount)); }

  ValueId Arithmetic(ValueId x) {
    switch (g_.Between(0, 13)) {
      case 0: return g_.Unary(kClamp, x, g_.OneOf({0.0f, -0.4f}), g_.OneOf({0.8f, INFINITY}));
      case 1: return g_.Unary(g_.OneOf({kAffine, kLeakyRelu, kHardSwish}), x, 0.3f, 0.5f);
      case 2: return g_.Unary(g_.OneOf({kAbs, kTanh, kSigmoid, kErf, kSin}), x);
      case 3:
      case 4: return EitherWay(g_.OneOf({kAdd, kSub, kMul, kMul, kMin, kMax}), x, Parameter(x));
      case 5:
      case 6: return EitherWay(g_.OneOf({kAdd, kAdd, kAdd, kSub, kMax}), x, Peer(x));
      case 7: return EitherWay(kMul, x, g_.Unary(kSigmoid, g_.Coin() ? x : Peer(x)));
      case 8: return g_.Binary(kPRelu, x, Parameter(x));
      case 9: {
        const ValueId gated = EitherWay(kMul, x, g_.Unary(kClamp, Plus(x, 3), 0, 6));
        return g_.Binary(kDiv, gated, g_.b.Scalar(6));
      }
      case 10: {
        const ValueId gate = Plus(g_.Unary(kErf, g_.Binary(kDiv, x, g_.b.Scalar(M_SQRT2))), 1);
        return g_.Binary(kMul, EitherWay(kMul, x, gate), g_.b.Scalar(0.5));
      }
      case 11:
        return g_.Binary(kDiv, x, Plus(g_.Unary(kAbs, g_.Coin() ? Peer(x) : Parameter(x)), 1));
      case 12: {
        const ValueId mask = g_.Binary(kLess, tracker_.In(tracker_.ShapesOf(x)), g_.b.Scalar(0));
        return g_.Binary(kAdd, g_.Binary(kIf, x, mask), g_.Binary(kUnless, Peer(x), mask));
      }
      default: return g_.Binary(kPow, g_.Unary(kTanh, x), g_.b.Scalar(g_.OneOf({2.0, 3.0})));
    }
  }

  ValueId Epilogue(ValueId x) {
    while (g_.Coin()) x = Arithmetic(x);
    return x;
  }

  // As an importer writes a layer that works on channels last.
  ValueId Spatial(ValueId x, FunctionRef<ValueId(ValueId)> layer) {
    Need(RankOf(x) >= 3 && RankOf(x) <= 5);
    if (!planar_) return layer(x);
    const Dims order = Dims{0} + Dims::Iota(RankOf(x) - 2, 2) + Dims{1};
    return g_.Add(Transpose(InversePermutation(order)), {layer(g_.Add(Transpose(order), {x}))});
  }

  // Sums of them stay near 1. Layers may share them, and some are computed in the run.
  ValueId Weights(const Shape& shape) {
    Need(shape.Product() <= (large_ ? 40000 : 6000));
    for (ValueId known : weights_) {
      if (g_.ShapeOf(known) == shape && g_.Coin()) return known;
    }
    const float scale = 1.7f / std::sqrt(static_cast<float>(shape.Product(0, shape.size() - 1)));
    if (OneIn(16)) return g_.Unary(kAffine, tracker_.In({shape, shape}), scale);
    std::vector<float> elements(quantized_ ? 0 : shape.Product());
    for (float& element : elements) {
      element = static_cast<float>(g_.Between(-999, 999)) * scale / 999;
    }
    const ValueId made = quantized_ ? q_.Weights(shape, OneIn(3)) : g_.Floats(shape, elements);
    tracker_.ShapesOf(made);
    weights_.push_back(made);
    return made;
  }

  template <typename T>
  ValueId Linear(const T& op, ValueId x, const Shape& weights) {
    std::vector<ValueId> inputs{x, Weights(weights)};
    if (!OneIn(3)) inputs.push_back(g_.Weights({weights.back()}));
    return g_.Add(op, inputs);
  }

  Window AnyWindow(const Dims& kernel) {
    Window window = Window::Dense(kernel.size());
    const bool plain = g_.Coin();
    for (int i = 0; i < kernel.size(); ++i) {
      window.strides[i] = plain ? 1 : g_.OneOf({1, 1, 2, 2, 3});
      window.dilations[i] = plain || kernel[i] == 1 ? 1 : g_.OneOf({1, 1, 1, 2});
      const int64_t reach = (kernel[i] - 1) * window.dilations[i];
      window.pad_begin[i] = plain ? reach / 2 : g_.Between(0, reach);
      window.pad_end[i] = plain ? reach - reach / 2 : g_.Between(0, reach);
    }
    if (OneIn(6)) window.padding = static_cast<Window::Padding>(g_.Between(1, 2));
    return window;
  }

  ValueId ConvolveWith(ValueId x, const Dims& kernel, int64_t outputs, int64_t groups) {
    Conv conv;
    conv.window = AnyWindow(kernel);
    conv.groups = groups;
    if (OneIn(8)) x = Padding(x, g_.Between(1, kernel.size()));
    return Linear(conv, x, kernel + Shape{ChannelsOf(x) / groups, outputs});
  }

  ValueId Convolution(ValueId x) {
    const int64_t channels = ChannelsOf(x);
    Dims kernel = Dims::Filled(RankOf(x) - 2, g_.OneOf({1, 2, 3, 3, 3, 3, 5}));
    if (OneIn(4)) kernel[g_.Between(0, kernel.size() - 1)] = g_.Between(1, 7);
    const auto groups = g_.OneOf<int64_t>({1, 1, 1, 1, 1, channels, 2 - channels % 2});
    const int64_t outputs = groups == 1 ? (OneIn(3) ? channels : AnyChannels())
                                        : groups * g_.OneOf({1, 1, 2, groups > 2 ? 1 : 8});
    if (!OneIn(7)) return ConvolveWith(x, kernel, outputs, groups);
    ConvTranspose op;
    op.window = AnyWindow(kernel);
    op.groups = groups;
    if (OneIn(3)) (op.window = Window::Dense(kernel.size())).strides = kernel;
    return Linear(op, x, kernel + Shape{channels / groups, outputs});
  }

  ValueId Separable(ValueId x) {
    Need(RankOf(x) == 4);
    const auto stage = [&](ValueId from, int64_t side, bool depthwise) {
      return Epilogue(Spatial(from, [&](ValueId y) {
        const int64_t channels = ChannelsOf(y);
        return ConvolveWith(y, {side, side}, depthwise ? channels : AnyChannels(),
                            depthwise ? channels : 1);
      }));
    };
    if (!OneIn(4)) x = stage(x, g_.OneOf({1, 1, 3}), false);
    x = stage(x, g_.OneOf({3, 3, 3, 5, 2}), true);
    return OneIn(4) ? x : stage(x, 1, false);
  }

  ValueId Flipped(ValueId x) {
    Need(RankOf(x) >= 2);
    const int rank = RankOf(x);
    return g_.Add(Transpose(Dims::Iota(rank - 2) + Dims{rank - 1, rank - 2}), {x});
  }

  // Each row of a, times each row of b.
  ValueId Scores(ValueId a, ValueId b) {
    const int64_t depth = std::max<int64_t>(g_.ShapeOf(a).back(), 8);
    return g_.Binary(kDiv, g_.Add(MatMul(), {a, Flipped(b)}),
                     g_.b.Scalar(static_cast<double>(depth) / 2));
  }

  ValueId Product(ValueId x) {
    const int64_t channels = ChannelsOf(x);
    if (OneIn(4)) return Scores(x, Peer(x));
    return Linear(MatMul(), x, {channels, OneIn(3) ? channels : AnyChannels()});
  }

  ValueId Attention(ValueId x) {
    Need(RankOf(x) >= 2);
    const ValueId keys = g_.Coin() ? x : Peer(x);
    const ValueId values =
        g_.Coin() ? keys : Linear(MatMul(), keys, {ChannelsOf(x), AnyChannels()});
    ValueId scores =
        OneIn(4) ? g_.Add(MatMul(), {g_.Unary(kAffine, x, 0.1f), Flipped(keys)}) : Scores(x, keys);
    scores = Epilogue(scores);
    const int64_t axis = RankOf(scores) - (OneIn(10) ? 2 : 1);
    return g_.Add(MatMul(), {g_.Add(Softmax(axis, false), {scores}), values});
  }

  ValueId Normalization(ValueId x) {
    const int rank = RankOf(x);
    Need(rank >= 2);
    const Dims axes = OneIn(8)                 ? Dims{AnyAxis(x)}
                      : rank == 2 || g_.Coin() ? Dims{rank - 1}
                                               : Dims::Iota(rank - 2, planar_ ? 2 : 1);
    const Reduce mean(Reduce::Kind::kMean, axes);
    const ValueId centred = OneIn(3) ? x : g_.Binary(kSub, x, g_.Add(mean, {x}));
    const ValueId squares =
        g_.Coin() ? g_.Binary(kMul, centred, centred) : g_.Binary(kPow, centred, g_.b.Scalar(2));
    const ValueId spread = g_.Unary(kSqrt, Plus(g_.Add(mean, {squares}), 0.25));
    const ValueId y = g_.Coin() ? g_.Binary(kDiv, centred, spread)
                                : EitherWay(kMul, centred, g_.Binary(kDiv, g_.b.Scalar(1), spread));
    return g_.Coin() ? y : g_.Binary(kAdd, g_.Binary(kMul, y, Parameter(y)), Parameter(y));
  }

  ValueId Pooling(ValueId x) {
    Need(RankOf(x) >= 3 && RankOf(x) <= 5);
    Pool pool = q_.AnyPool(RankOf(x) - 2);
    if (pool.kind == Pool::Kind::kSum) pool.kind = Pool::Kind::kAverageWithEvenPads;
    if (OneIn(3)) pool.rounding = Pool::Rounding::kUp;
    return g_.Add(pool, {x});
  }

  ValueId Statistic(ValueId x) {
    using enum Reduce::Kind;
    if (OneIn(3)) return g_.Add(Softmax(AnyAxis(x), g_.Coin()), {x});
    Dims axes{AnyAxis(x)};
    for (int64_t more = AnyAxis(x); !axes.Contains(more); more = AnyAxis(x)) axes.push_back(more);
    const Shapes shapes = tracker_.ShapesOf(x);
    const auto [least, most] =
        std::minmax({shapes[0].Pick(axes).Product(), shapes[1].Pick(axes).Product()});
    const Reduce::Kind kind = g_.OneOf({kMean, kMean, most < 5 ? kSum : kMean, kMax, kMin});
    const ValueId y = g_.Add(Reduce(least > 0 ? kind : kMean, axes), {x});
    return g_.Coin() ? y : EitherWay(g_.OneOf({Function::kAdd, Function::kSub}), x, y);
  }

  ValueId Resizing(ValueId x) {
    Need(RankOf(x) >= 3 && RankOf(x) <= 5);
    Resize resize;
    resize.axes = Dims::Iota(RankOf(x) - 2, planar_ ? 2 : 1);
    resize.mode = static_cast<Resize::Mode>(g_.Coin() ? 0 : g_.Between(1, 4));
    resize.coordinates = static_cast<Resize::Coordinates>(g_.Between(0, 3));
    Dims sizes = resize.axes;
    for (int64_t& size : sizes) size = g_.Between(1, 9);
    const std::vector<float> scales(sizes.size(), g_.OneOf({2.0f, 1.5f}));
    return g_.Add(resize, {x, g_.Coin() ? g_.b.Integers(sizes) : g_.b.Floats(scales)});
  }

  ValueId Padding(ValueId x, int64_t axis) {
    const Pad pad({axis}, static_cast<Pad::Mode>(g_.OneOf({0, 0, 0, 1, 2})));
    const double filler = g_.OneOf({0, 0, IsBytes(x) ? 128 : -1});
    return g_.Add(pad, {x, g_.b.Integers({g_.Between(0, 2)}), g_.b.Integers({g_.Between(0, 2)}),
                        g_.b.Scalar(filler, g_.b[x].type)});
  }

  ValueId Move(ValueId x) {
    const int rank = RankOf(x);
    const int64_t axis = AnyAxis(x), size = g_.ShapeOf(x)[axis];
    const Dims ones = Dims::Filled(rank, 1), zeros = Dims::Filled(axis, 0);
    switch (g_.Between(0, 10)) {
      case 0: {
        Dims order = Dims::Iota(rank);
        for (int64_t& entry : order) std::swap(entry, order[AnyAxis(x)]);
        return g_.Add(Transpose(order), {x});
      }
      case 1:
      case 2: {
        const int64_t step = g_.OneOf({1, 1, 1, 2, -1});
        const int64_t start = step < 0 ? -1 : g_.Between(0, std::max<int64_t>(size / 2, 0));
        const int64_t end = step < 0 ? INT32_MIN : g_.Coin() ? INT32_MAX : start + g_.Between(1, 8);
        return g_.Add(Slice({axis}),
                      {x, g_.b.Integers({start}), g_.b.Integers({end}), g_.b.Integers({step})});
      }
      case 3: return g_.Add(Concat(axis), {Peer(x), x});
      case 4: return g_.Add(Concat(axis), {x, Peer(x), x});
      case 5: return Padding(x, axis);
      case 6:
        Need(axis > 0);
        return g_.Add(Regroup(ones.Sub(0, axis - 1) + Dims{2} + ones.Sub(axis + 1, rank)), {x});
      case 7:
        Need(rank < 5);
        return g_.Add(Regroup(ones.Sub(0, axis) + Dims{0} + ones.Sub(axis, rank)), {x});
      case 8: {  // A shuffle.
        Need(size > 0 && size % 2 == 0);
        const Dims after = g_.ShapeOf(x).Sub(axis + 1, rank);
        Need(after.Product() > 0);
        Dims order = Dims::Iota(rank + 1);
        std::swap(order[axis], order[axis + 1]);
        const ValueId split = Take(g_.b.ReshapeTo(x, zeros + Dims{2, size / 2} + after));
        return Take(g_.b.ReshapeTo(g_.Add(Transpose(order), {split}), zeros + Dims{size} + after));
      }
      case 9: {
        Reshape restore;
        restore.allow_zero = true;
        const ValueId shape = g_.Add(lite::ShapeOf(), {x});
        if (g_.Coin()) return g_.Add(Expand(), {Peer(x), shape});
        const ValueId flat = g_.Add(Regroup({rank}), {x});
        return g_.Add(restore, {IsBytes(x) ? LookUp(g_, flat) : Epilogue(flat), shape});
      }
      default:
        Need(size > 0);
        return g_.Add(Gather(axis), {x, g_.b.Integers({g_.Between(-size, size - 1), 0})});
    }
  }

  TestGraph& g_;
  QuantizedGraph q_;
  const bool quantized_;
  const bool planar_ = g_.Coin();
  const bool large_ = OneIn(12);  // Enough for threads to share a layer.
  ShapeTracker tracker_;
  std::vector<ValueId> values_, weights_;
};

}  // namespace

RandomCase MakeRandomCase(TestGraph& g, bool quantized) { return Grower(g, quantized).Grow(); }

}  // namespace skiff::lite
