// Every operator that a .skiff file may hold.
#pragma once

#include "lite/core/ops/conv.h"
#include "lite/core/ops/copy.h"
#include "lite/core/ops/elementwise.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/matmul.h"
#include "lite/core/ops/pool.h"
#include "lite/core/ops/reduce.h"
#include "lite/core/ops/reshape.h"
#include "lite/core/ops/resize.h"

namespace skiff::lite {

template <typename... Ops>
struct OpList {
  // Null for an unknown name.
  static std::shared_ptr<Op> Make(std::string_view name) {
    Op* op = nullptr;
    static_cast<void>(((name == Ops::kInfo.name && (op = new Ops)) || ...));
    return std::shared_ptr<Op>(op);
  }
};

using AllOps = OpList<Concat, Conv, ConvTranspose, Elementwise, Expand, Gather, MatMul, Pad, Pool,
                      Reduce, Regroup, Reshape, Resize, ShapeOf, Slice, Softmax, Transpose>;

}  // namespace skiff::lite
