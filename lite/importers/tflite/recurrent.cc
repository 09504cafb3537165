// Recurrent layers. Their states are variable tensors. Those of whole sequences start each run at
// zero, since Keras writes its stateless layers so.
#include <cmath>

#include "lite/importers/tflite/rules.h"

namespace skiff::lite::tflite {
namespace {

Recurrent::Activation Steps(Activation activation) {
  const auto clamp = [](float low, float high) {
    return Recurrent::Activation{{.function = Function::kClamp, .p = low, .q = high}};
  };
  switch (activation) {
    case Activation::kNone: return {};
    case Activation::kRelu: return clamp(0, INFINITY);
    case Activation::kReluN1To1: return clamp(-1, 1);
    case Activation::kRelu6: return clamp(0, 6);
    case Activation::kTanh: return {{Function::kTanh}};
    default:
      Unsupported("activation ", static_cast<int>(activation),
                  " is not supported; use tanh or ReLU");
  }
}

Expr Applied(const Expr& x, Activation activation) {
  return activation == Activation::kTanh ? Tanh(x) : Activated(x, activation);
}

Expr Bounded(const Expr& x, float limit) { return limit > 0 ? Clipped(x, -limit, limit) : x; }

// One direction of a layer. The numbers say which of the node's inputs is where.
struct Direction {
  N n;
  Activation activation;
  float cell_clip = 0, projection_clip = 0;
  int weights = 1, state = 0;
  // A second sequence, if the layer has weights for one.
  MaybeExpr side = {};
  int side_weights = 0;
  bool reverse = false;
};
// From [steps, batch, features] to the same.
using Cell = Expr (*)(const Direction&, const Expr&);

Expr Rnn(const Direction& d, const Expr& x) {
  N n = d.n;
  Recurrent op;
  op.cell = Recurrent::Cell::kPlain;
  op.reverse = d.reverse;
  op.gate = op.candidate = Steps(d.activation);
  Expr gates = MatrixProduct(x, n[d.weights], false, true) + n[d.weights + 2];
  if (d.side) gates = gates + MatrixProduct(*d.side, n[d.side_weights], false, true);
  const RecurrentOutputs out =
      Recur(op, {gates, Swapped(n[d.weights + 1], 0, 1), n.State(d.state)});
  n.SetState(d.state, out.h);
  return out.steps;
}

// Where an LSTM's operands lie after its first weights. There is one for each gate.
enum : uint8_t { kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15, kNorms = 19 };

// Joins the operands of the input, forget, output and candidate gates. A layer with no input gate
// uses one minus its forget gate, which is the sigmoid of the negated sum.
Expr Gates(N n, int first, const Dims& order = {0, 1, 3, 2}, int coupled_sign = -1) {
  Exprs parts;
  for (int64_t gate : order) {
    const int input = first + static_cast<int>(gate);
    parts.push_back(gate == 0 && !n.Has(input) ? n[input + 1] * coupled_sign : n[input]);
  }
  return Joined(parts, 0);
}

// With a projection or layer normalization, which Recurrent lacks. Normalization takes the biases.
RecurrentOutputs LstmLoop(const Direction& d, const RecurrentInputs& in, bool normalized) {
  N n = d.n;
  const Expr batch = in.gates.Dim(1), units = in.weights.Dim(1) / 4, count = in.gates.Dim(0);
  const Expr first_h = in.h.value_or(Expanded(Scalar(n.b, 0), {batch, in.weights.Dim(0)}));
  const Expr first_c = in.c.value_or(Expanded(Scalar(n.b, 0), {batch, units}));
  const Exprs peepholes = in.extra ? SplitEvenly(*in.extra, 0, 3) : Exprs{};
  const Exprs biases = SplitEvenly(Gates(n, d.weights + kBiases), 0, 4);
  const Exprs norms =
      normalized ? SplitEvenly(Gates(n, d.weights + kNorms, {0, 1, 3, 2}, 1), 0, 4) : Exprs{};
  const MaybeExpr projection = n.Optional(d.weights + kProjection);
  const MaybeExpr projection_bias = n.Optional(d.weights + kProjection + 1);
  const Expr sequence = d.reverse ? Flipped(in.gates, 0) : in.gates;
  const Exprs last =
      TensorsOf(Repeat(count, {first_h, first_c}, [&](const Expr& step, const Items& states) {
        const Exprs sums = SplitEvenly(
            Gathered(sequence, step, 0) + MatrixProduct(states[0].tensor(), in.weights), 1, 4);
        Expr c = states[1].tensor();
        const auto gate = [&](size_t i) {
          const Expr sum = i < peepholes.size() ? sums[i] + c * peepholes[i] : sums[i];
          return normalized ? Standardize(sum, {1}, 1e-8).value * norms[i] + biases[i] : sum;
        };
        c = Bounded(Sigmoid(gate(1)) * c + Sigmoid(gate(0)) * Applied(gate(3), d.activation),
                    d.cell_clip);
        Expr h = Sigmoid(gate(2)) * Applied(c, d.activation);
        if (projection) {
          h = Bounded(Scaled(MatrixProduct(h, *projection, false, true), {}, projection_bias),
                      d.projection_clip);
        }
        return Trip{{h, c}, {h}};
      }));
  const Expr steps = Reshaped(last[2], {count, first_h.DimList()});
  return {d.reverse ? Flipped(steps, 0) : steps, last[0], last[1]};
}

Expr Lstm(const Direction& d, const Expr& x) {
  N n = d.n;
  // Only the layers with one direction have room for normalization.
  const bool normalized = std::ssize(n.inputs) == 24 && n.Has(d.weights + kNorms + 1);
  Exprs operands{x, Swapped(Gates(n, d.weights), 0, 1)};
  if (!normalized) operands.push_back(Gates(n, d.weights + kBiases));
  Expr gates = Run(MatMul(), operands), weights = Gates(n, d.weights + kRecurrent);
  if (d.side) gates = gates + MatrixProduct(*d.side, Gates(n, d.side_weights), false, true);
  if (weights.rank() == 1) {  // Each unit feeds only itself.
    const Expr units = weights.Dim(0) / 4;
    weights = Where(OneHot(Iota(weights.Dim(0)) % units, units), Widened(weights, 0, 1), 0);
  }
  RecurrentInputs in{gates, Swapped(weights, 0, 1), n.State(d.state), n.State(d.state + 1)};
  if (n.Has(d.weights + kPeepholes + 1)) in.extra = Gates(n, d.weights + kPeepholes, {0, 1, 2});
  Recurrent op;
  op.reverse = d.reverse;
  op.cell_clip = d.cell_clip;
  op.candidate = op.output = Steps(d.activation);
  const bool plain = !normalized && !n.Has(d.weights + kProjection);
  const RecurrentOutputs out = plain ? Recur(op, in) : LstmLoop(d, in, normalized);
  n.SetState(d.state, out.h);
  n.SetState(d.state + 1, out.c);
  return out.steps;
}

Direction LstmDirection(N n, int state) {
  const auto [activation, cell_clip, projection_clip] = n.options.First(Activation{}, 0.0f, 0.0f);
  return {n, activation, cell_clip, projection_clip, 1, state};
}

Direction RnnDirection(N n, int activation_slot) {
  return {.n = n, .activation = n.options.Field(activation_slot, Activation{}), .state = 4};
}

Expr OneStep(Cell cell, const Direction& d) {
  return Squeezed(cell(d, Widened(d.n[0], 1, 0)), {0});
}

Expr Ordered(const Expr& x, bool time_major) { return time_major ? x : Swapped(x, 0, 1); }

Expr OneWay(Cell cell, const Direction& d, bool time_major) {
  return Ordered(cell(d, Ordered(d.n[0], time_major)), time_major);
}

// A second sequence without weights of its own is the backward direction's input instead. Its
// weights follow it.
Results BothWays(Cell cell, Direction forward, int backward_weights, int backward_state, int side,
                 int gates, bool time_major, bool merged) {
  N n = forward.n;
  const bool weighted = n.Has(side + gates);
  if (weighted) forward.side = Ordered(n[side], time_major);
  forward.side_weights = side + 1;
  Direction backward = forward;
  std::tie(backward.weights, backward.state, backward.side_weights, backward.reverse) =
      std::tuple(backward_weights, backward_state, side + 1 + gates, true);
  const Expr x = Ordered(n[n.Has(side) && !weighted ? side : 0], time_major);
  const Exprs both{OneWay(cell, forward, time_major), Ordered(cell(backward, x), time_major)};
  return merged ? Exprs{Joined(both, 2)} : both;
}

// Inputs: x, h, the weights of both, the bias and c. Its last two outputs are its working space.
Results BasicLstm(N n) {
  const Expr joined = Joined({n[0], n[1]}, -1);
  const Expr sums = MatrixProduct(joined, n[2], false, true) + n[3];
  const Exprs gates = SplitEvenly(sums, -1, 4);
  const Expr c = Sigmoid(gates[0]) * Tanh(gates[1]) + Sigmoid(gates[2]) * n[4];
  return {Sigmoid(gates[3]) * Tanh(c), c, joined, sums};
}

// Each filter's state holds its last few responses to the input.
Results Svdf(N n) {
  const auto [rank, activation] = n.options.First(0, Activation{});
  const Expr response = Widened(MatrixProduct(n[0], n[1], false, true), 0, 1);
  const Expr shape = List{response.DimList(0, 2), n[2].Dim(1)}.In(n.b);
  const MaybeExpr state = n.State(4);
  const Expr before = state ? Reshaped(*state, shape) : Expanded(response.Like(0), shape);
  const Expr memory = Joined({SlicedAlong(before, 2, 1), response}, 2);
  n.SetState(4, AsMatrix(memory, 1));
  const Expr y = Sum(Unflattened(memory * n[2], 1, {-1, rank}), {2, 3});
  return Applied(Scaled(y, {}, n.Optional(3)), activation);
}

}  // namespace

Rules RecurrentRules() {
  return {
      {"BIDIRECTIONAL_SEQUENCE_LSTM",
       SKIFF_RULE(BothWays(Lstm, LstmDirection(n, 35), 18, 37, 39, 4, n.options.Field(4, true),
                           n.options.Field(3, false)))},
      {"BIDIRECTIONAL_SEQUENCE_RNN",
       SKIFF_RULE(BothWays(Rnn, RnnDirection(n, 1), 5, 8, 9, 1, n.options.Field(0, false),
                           n.options.Field(2, false)))},
      {"LSTM",
       SKIFF_RULE(n.options.Field(3, false) ? BasicLstm(n) : OneStep(Lstm, LstmDirection(n, 18)))},
      {"RNN", SKIFF_RULE(OneStep(Rnn, RnnDirection(n, 0)))},
      {"SVDF", Svdf},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM",
       SKIFF_RULE(OneWay(Lstm, LstmDirection(n, 18), n.options.Field(3, false)))},
      {"UNIDIRECTIONAL_SEQUENCE_RNN",
       SKIFF_RULE(OneWay(Rnn, RnnDirection(n, 1), n.options.Field(0, false)))},
  };
}

}  // namespace skiff::lite::tflite
