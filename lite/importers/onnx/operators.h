// How each ONNX operator is written in Skiff's.
#pragma once

#include "lite/importers/lower.h"
#include "lite/importers/scope.h"

namespace skiff::lite::onnx {

struct SourceNode : Attributes {
  Builder& b;
  int64_t opset;
  int output_count;
  std::vector<lower::OptionalId> inputs = {};
  lower::OptionalId tensor = {};      // Its one tensor attribute.
  std::vector<ValueId> outputs = {};  // Set by a rule with more than one.

  // An input that the rule's entry requires.
  ValueId in(int i) const { return inputs[i].value(); }
  lower::OptionalId Optional(int i) const {
    return i < std::ssize(inputs) ? inputs[i] : std::nullopt;
  }
  std::vector<ValueId> Present() const;
  // A constant list that was an attribute in older opsets and is input `i` in newer ones.
  Result<Dims> ConstantList(const std::string& attribute, int i) const;
};

struct Rule {
  int required_inputs;
  lower::Id (*lower)(SourceNode&);
};

// Null if the operator is not supported.
const Rule* FindRule(const std::string& op_type);

// The rules that are long enough for a file of their own.
lower::Id LowerConv(SourceNode& n);
lower::Id LowerConvTranspose(SourceNode& n);
lower::Id LowerPool(SourceNode& n, bool max);
lower::Id LowerResize(SourceNode& n);

}  // namespace skiff::lite::onnx
