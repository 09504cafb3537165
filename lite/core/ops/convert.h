// Operators that placement inserts to carry a value from one Place to another. Files hold none.
#pragma once

#include "lite/core/op.h"

namespace skiff::lite {

struct ConvertOp : Op {
  Status Infer(const Operands& in, std::span<Tensor> out) const final {
    out[0] = {.type = in[0].type, .shape = in[0].shape};
    return {};
  }
};

// Between host memory and a device's.
struct IoCopy : OpOf<IoCopy, ConvertOp> {
  static constexpr OpInfo kInfo{"io_copy"};
};

// Between layouts.
struct Relayout : OpOf<Relayout, ConvertOp> {
  static constexpr OpInfo kInfo{"layout"};
};

// Between precisions.
struct Calib : OpOf<Calib, ConvertOp> {
  static constexpr OpInfo kInfo{"calib"};
};

}  // namespace skiff::lite
