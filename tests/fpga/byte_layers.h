// Layers on bytes whose results keep a wide spread, however many follow one another.
#pragma once

#include "harness/test_graph.h"

namespace skiff::lite {

template <typename T>
ValueId Constant(TestGraph& g, DataType type, const Shape& shape, const std::vector<T>& elements) {
  return Take(g.b.Constant(
      type, shape, {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)}));
}

// With random weights, and padding that keeps the size.
inline ValueId Convolve(TestGraph& g, ValueId x, int64_t kernel, int64_t outputs,
                        int64_t groups = 1, int64_t stride = 1) {
  const Shape shape = g.ShapeOf(x);
  const int axes = shape.size() - 2;
  IntegerConv conv;
  conv.groups = groups;
  conv.window = Window::Dense(axes);
  conv.window.strides = Dims::Filled(axes, stride);
  conv.window.pad_begin = conv.window.pad_end = Dims::Filled(axes, kernel / 2);
  conv.input_zero = conv.range.zero = 128;
  const Shape filter = Dims::Filled(axes, kernel) + Shape{shape.back() / groups, outputs};
  const int64_t rows = filter.Product() / outputs;
  std::vector<int8_t> weights(filter.Product()), offsets(outputs);
  std::vector<int32_t> terms(outputs);
  for (int8_t& offset : offsets) offset = static_cast<int8_t>(g.Between(-20, 20));
  for (int64_t i = 0; i < filter.Product(); ++i) {
    weights[i] = static_cast<int8_t>(g.Between(-128, 127));
    terms[i % outputs] -= 128 * (weights[i] + offsets[i % outputs]);
  }
  const std::vector<float> multipliers(outputs, 0.013f / std::sqrt(static_cast<float>(rows)));
  return g.Add(conv,
               {x, Constant(g, DataType::kInt8, filter, weights), g.Floats({outputs}, multipliers),
                Constant(g, DataType::kInt32, {outputs}, terms),
                Constant(g, DataType::kInt8, {outputs}, offsets)});
}

inline ValueId Combine(TestGraph& g, ValueId a, ValueId b, bool multiplies = false) {
  IntegerBinary op;
  op.multiplies = multiplies;
  op.a_zero = op.range.zero = 128;
  op.b_zero = 120;
  op.a_weight = 16384;
  op.b_weight = -9001;
  op.multiplier = multiplies ? 0.02f : 5e-5f;
  return g.Add(op, {a, b});
}

inline ValueId Average(TestGraph& g, ValueId x) {
  Pool pool;
  pool.kind = Pool::Kind::kAverage;
  pool.adaptive = true;
  pool.kernel = {1, 1};
  pool.window = Window::Dense(2);
  return g.Add(pool, {x});
}

inline ValueId LookUp(TestGraph& g, ValueId x) {
  std::vector<uint8_t> table(256);
  for (uint8_t& entry : table) entry = g.Between(0, 255);
  return g.Add(Lookup(), {x, Constant(g, DataType::kUInt8, {256}, table)});
}

inline ValueId Shuffle(TestGraph& g, ValueId x) {
  const Shape shape = g.ShapeOf(x);
  x = g.Add(Reshape(), {x, g.b.Integers(shape.Sub(0, 3) + Dims{2, shape[3] / 2})});
  return g.Add(Reshape(), {g.Add(Transpose({0, 1, 2, 4, 3}), {x}), g.b.Integers(shape)});
}

}  // namespace skiff::lite
