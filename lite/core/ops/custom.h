#pragma once

#include "lite/core/op.h"

namespace skiff::lite {

// An operator that the app supplies as a plug-in, which also fills in any open sizes.
struct Custom : OpOf<Custom> {
  static constexpr OpInfo kInfo{
      .name = "Custom", .min_inputs = 0, .max_inputs = INT32_MAX, .foldable = false};

  struct Number {
    double value = 0;

    void Fields(Archive& archive) {
      auto parts = std::bit_cast<std::array<uint16_t, 4>>(value);
      for (uint16_t& part : parts) archive(part);
      value = std::bit_cast<double>(parts);
    }
  };

  struct Attribute {
    std::string name = {}, text = {};
    std::vector<Number> numbers = {};

    void Fields(Archive& archive) { archive(name, text, numbers); }
  };

  struct Output {
    bool like_input = false;  // It has the first input's type and shape.
    DataType type = DataType::kFloat32;
    Shape shape = {};

    void Fields(Archive& archive) { archive(like_input, type, shape); }
  };

  std::string name;
  std::vector<Output> outputs;
  std::vector<Attribute> attributes;

  int output_count() const override { return std::max<int>(outputs.size(), 1); }
  void Fields(Archive& archive) override { archive(name, outputs, attributes); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    SKIFF_REQUIRE(!outputs.empty(), "it has no output");
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto& [like_input, type, shape] = outputs[i];
      SKIFF_REQUIRE(!like_input || in.size() > 0, "it has no input to take its shape from");
      out[i] = {.type = like_input ? in[0].type : type, .shape = like_input ? in[0].shape : shape};
    }
    return {};
  }
};

}  // namespace skiff::lite
