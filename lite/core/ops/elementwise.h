#pragma once

#include "lite/core/function.h"
#include "lite/core/op.h"

namespace skiff::lite {

// An operand is the index of an earlier instruction, or Input(i) for the node's i-th input.
constexpr int Input(int i) { return -1 - i; }
constexpr bool IsInput(int operand) { return operand < 0; }
constexpr int InputIndex(int operand) { return -1 - operand; }

struct Instruction {
  Function function = Function::kAdd;
  int a = Input(0);
  int b = Input(0);  // Binary functions only.
  float p = 0, q = 0;
  DataType cast_to = DataType::kFloat32;

  bool Reads(int operand) const { return a == operand || (IsBinary(function) && b == operand); }
  int Other(int operand) const { return a == operand ? b : a; }
  void Fields(Archive& archive) { archive(function, a, b, p, q, cast_to); }
};

// A short program over broadcast inputs. Its last instruction gives the output.
struct Elementwise : OpOf<Elementwise> {
  static constexpr int kMaxInputs = 8;
  static constexpr int kMaxInstructions = 24;
  static constexpr OpInfo kInfo{.name = "Elementwise", .max_inputs = kMaxInputs, .version = 2};

  std::vector<Instruction> program;

  Elementwise() = default;
  explicit Elementwise(std::vector<Instruction> program) : program(std::move(program)) {}
  void Fields(Archive& archive) override { archive(program); }

  DataType TypeOf(int operand, const Operands& in) const {
    while (!IsInput(operand) && program[operand].function != Function::kCast) {
      operand = program[operand].a;
    }
    return IsInput(operand) ? in[InputIndex(operand)].type : program[operand].cast_to;
  }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    const int length = static_cast<int>(program.size());
    SKIFF_REQUIRE(length >= 1 && length <= kMaxInstructions, "its program is empty or too long");
    for (int i = 0; i < length; ++i) {
      const Instruction& step = program[i];
      const auto exists = [&](int operand) { return operand < i && operand >= -in.size(); };
      SKIFF_REQUIRE(exists(step.a) && (!IsBinary(step.function) || exists(step.b)),
                    "its program reads an operand that does not exist");
      const DataType type = TypeOf(step.a, in);
      SKIFF_REQUIRE(IsFloat(type) ? TakesFloats(step.function) : TakesIntegers(step.function),
                    "it takes ", IsFloat(type) ? "integers" : "floats", ", not ", type);
      SKIFF_REQUIRE(
          !IsBinary(step.function) || step.function == Function::kPow || TypeOf(step.b, in) == type,
          "it mixes ", type, " and ", TypeOf(step.b, in));
    }
    out[0].type = TypeOf(length - 1, in);
    for (int i = 0; i < in.size(); ++i) {
      out[0].shape = SKIFF_TRY(Broadcast(out[0].shape, in[i].shape));
    }
    return {};
  }
};

}  // namespace skiff::lite
