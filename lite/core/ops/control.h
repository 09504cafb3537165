// Branches, loops and checks. A body sees only its own inputs, so the node passes on whatever the
// body needs from the graph around it.
#pragma once

#include "lite/core/graph.h"

namespace skiff::lite {

inline bool Fits(const Tensor& a, const Tensor& b) {
  return a.type == b.type && MayEqual(a.shape, b.shape);
}

inline Status RequireCondition(const Tensor& tensor) {
  SKIFF_REQUIRE(tensor.type == DataType::kBool && MayEqual(tensor.count(), 1),
                "its condition must be one bool, not ", tensor);
  return {};
}

// Whether the node's inputs from `first` on fit the body's from `body_first` on.
inline Status RequireArguments(const Operands& in, int first, const Graph& body, int body_first) {
  bool fit = in.size() - first == std::ssize(body.inputs) - body_first;
  for (int i = first; fit && i < in.size(); ++i) {
    fit = Fits(in[i], body.values[body.inputs[i - first + body_first]]);
  }
  SKIFF_REQUIRE(fit, "its inputs do not fit its body's");
  return {};
}

// Inputs: a condition, and the inputs of both bodies. The first body runs if it is true.
struct If : OpOf<If> {
  static constexpr OpInfo kInfo{
      .name = "If", .max_inputs = INT32_MAX, .bodies = 2, .foldable = false};

  int output_count() const override { return static_cast<int>(bodies[0]->outputs.size()); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    SKIFF_TRY(RequireCondition(in[0]));
    for (const auto& body : bodies) SKIFF_TRY(RequireArguments(in, 1, *body, 0));
    SKIFF_REQUIRE(bodies[1]->outputs.size() == out.size(), "its branches give different outputs");
    for (size_t i = 0; i < out.size(); ++i) {
      const Tensor& yes = bodies[0]->values[bodies[0]->outputs[i]];
      const Tensor& no = bodies[1]->values[bodies[1]->outputs[i]];
      SKIFF_REQUIRE(yes.type == no.type && yes.rank() == no.rank(), "its branches give ", yes,
                    " and ", no);
      out[i] = {.type = yes.type, .shape = Common(yes.shape, no.shape)};
    }
    return {};
  }
};

// Inputs: the most trips, whether to start, the first states, and values that stay the same.
// The body takes the trip's number, the states and those values. It gives whether to go on, the
// next states, and values to collect.
// Outputs: the last states, and each collected value with the trips along a new first axis.
// The last `joined` of them are instead joined along the first axis that they have.
struct Loop : OpOf<Loop> {
  static constexpr OpInfo kInfo{.name = "Loop",
                                .min_inputs = 2,
                                .max_inputs = INT32_MAX,
                                .version = 2,
                                .bodies = 1,
                                .foldable = false};
  static constexpr int64_t kMaxTrips = 10'000'000;

  int states = 0, joined = 0;

  Loop() = default;
  explicit Loop(int states, int joined = 0) : states(states), joined(joined) {}
  void Fields(Archive& archive) override { archive(states, joined); }
  int output_count() const override { return static_cast<int>(bodies[0]->outputs.size()) - 1; }
  // What a collected value has after the axis that grows.
  Shape Row(int output, const Tensor& piece) const {
    const bool joins = output >= states && output_count() - output <= joined && piece.rank() > 0;
    return piece.shape.Sub(joins, piece.rank());
  }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    const Graph& body = *bodies[0];
    SKIFF_REQUIRE(in[0].type == DataType::kInt64 && in[0].rank() == 0,
                  "its trip count must be one int64, not ", in[0]);
    SKIFF_TRY(RequireCondition(in[1]));
    SKIFF_TRY(RequireCondition(body.values[body.outputs[0]]));
    SKIFF_TRY(RequireArguments(in, 2, body, 1));
    SKIFF_REQUIRE(states >= 0 && states <= in.size() - 2 && states <= std::ssize(out),
                  "it has fewer inputs or outputs than states");
    for (int i = 0; i < std::ssize(out); ++i) {
      const Tensor& result = body.values[body.outputs[i + 1]];
      const Tensor& state = i < states ? body.values[body.inputs[i + 1]] : result;
      SKIFF_REQUIRE(Fits(state, result), "a state changes from ", state, " to ", result);
      out[i] = {.type = state.type, .shape = Shape::Filled(i >= states, kOpen) + Row(i, state)};
    }
    return {};
  }
};

// Inputs: x and conditions. Gives x if they are all true, and otherwise ends the run with
// `message`.
struct Guard : OpOf<Guard> {
  static constexpr OpInfo kInfo{"Guard", 2, 2};

  std::string message;

  void Fields(Archive& archive) override { archive(message); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    SKIFF_REQUIRE(in[1].type == DataType::kBool, "its conditions must be bool, not ", in[1].type);
    out[0] = {.type = in[0].type, .shape = in[0].shape};
    return {};
  }
};

}  // namespace skiff::lite
