// What every operator defines. The operators themselves are in ops/.
#pragma once

#include <span>
#include <string>

#include "lite/core/archive.h"
#include "lite/core/tensor.h"

namespace skiff::lite {

using ValueId = int32_t;
struct Graph;

// An edge of a graph.
struct Value : Tensor {
  std::string name = {};
  bool constant = false;
  std::shared_ptr<const void> storage = {};  // Keeps `data` alive, where the value owns it.

  void Own(std::shared_ptr<void> memory) {
    data = memory.get();
    storage = std::move(memory);
  }
};

// A node's inputs or outputs.
class Operands {
 public:
  Operands(const Value* values, std::span<const ValueId> ids) : values_(values), ids_(ids) {}
  const Value& operator[](int64_t i) const { return values_[ids_[i]]; }
  int size() const { return static_cast<int>(ids_.size()); }

 private:
  const Value* values_;
  std::span<const ValueId> ids_;
};

struct OpInfo {
  const char* name;
  int min_inputs = 1;
  int max_inputs = 1;
  // A bit for each input whose elements, and not only its shape, decide the outputs' shapes.
  uint32_t shaping_inputs = 0;
  // Raised when the operator gains an attribute or a meaning that older releases lack.
  int version = 1;
  int outputs = 1;
  int16_t bodies = 0;
  // Whether Skiff may compute it ahead of a run, once its inputs are known.
  bool foldable = true;

  bool IsShaping(int input) const { return input < 32 && (shaping_inputs >> input & 1) != 0; }
};

class Op {
 public:
  virtual ~Op() = default;
  virtual const OpInfo& info() const = 0;
  virtual int output_count() const { return info().outputs; }
  // Lists the attributes, in the order that files store them.
  virtual void Fields(Archive&) {}
  // Validates the node and gives the outputs' types and shapes. Dimensions may be kOpen, but ranks
  // are always known. Kernels rely on this and check nothing again.
  virtual Status Infer(const Operands& in, std::span<Tensor> out) const = 0;
  virtual int64_t MultiplyAdds(const Operands& /*in*/, const Operands& /*out*/) const { return 0; }

  // The graphs that control flow runs.
  std::vector<std::shared_ptr<const Graph>> bodies;
  // Lets a tool find its own nodes again after rewrites. Files do not store it.
  int32_t tag = -1;
};

template <typename Derived, typename Base = Op>
struct OpOf : Base {
  const OpInfo& info() const final { return Derived::kInfo; }
};

// Of the first `count` inputs.
inline Status RequireFloat32(const Operands& in, int count = INT32_MAX) {
  for (int i = 0; i < std::min(in.size(), count); ++i) {
    SKIFF_REQUIRE(in[i].type == DataType::kFloat32, "it takes float32, not ", in[i].type,
                  "; export the model in float32");
  }
  return {};
}

inline Status RequireType(const Tensor& tensor, DataType type, const char* what) {
  SKIFF_REQUIRE(tensor.type == type, what, " must be ", type, ", not ", tensor.type);
  return {};
}

inline Status RequireShape(const Tensor& tensor, const Shape& shape, const char* what) {
  SKIFF_REQUIRE(MayEqual(tensor.shape, shape), what, " must have shape ", shape, ", not ",
                tensor.shape);
  return {};
}

inline Status RequireIntegers(const Tensor& tensor, const char* what) {
  SKIFF_REQUIRE(!IsFloat(tensor.type), what, " must be integers, not ", tensor.type);
  return {};
}

// A size that is given as a tensor of one integer. It is kOpen while that is unknown.
inline Result<int64_t> SizeIn(const Tensor& tensor) {
  SKIFF_REQUIRE(!IsFloat(tensor.type) && tensor.count() == 1, "expected one integer, not ", tensor);
  const int64_t size = tensor.Integer(0);
  SKIFF_REQUIRE(size >= 0 || size == kUnknownElement, "a count of ", size, " is negative");
  return size < 0 ? kOpen : size;
}

}  // namespace skiff::lite
