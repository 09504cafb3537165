// Every operator that a .skiff file may hold.
#pragma once

#include "lite/core/ops/bytes.h"
#include "lite/core/ops/carry.h"
#include "lite/core/ops/control.h"
#include "lite/core/ops/conv.h"
#include "lite/core/ops/copy.h"
#include "lite/core/ops/custom.h"
#include "lite/core/ops/elementwise.h"
#include "lite/core/ops/fourier.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/integer_conv.h"
#include "lite/core/ops/matmul.h"
#include "lite/core/ops/nms.h"
#include "lite/core/ops/noise.h"
#include "lite/core/ops/pool.h"
#include "lite/core/ops/recurrent.h"
#include "lite/core/ops/reduce.h"
#include "lite/core/ops/reshape.h"
#include "lite/core/ops/resize.h"
#include "lite/core/ops/sample.h"

namespace skiff::lite {

template <typename... Ops>
struct OpList {};

using AllOps = OpList<Carry, Concat, Conv, ConvTranspose, Cumulate, Custom, Dequantize,
                      DynamicMatMul, Elementwise, Expand, Fourier, Gather, GatherElements, Guard,
                      If, IntegerBinary, IntegerConv, Lookup, Loop, MatMul, Nms, Noise, Pad, Pool,
                      Quantize, Recurrent, Reduce, Regroup, Reinterpret, Reshape, Resize, RoiAlign,
                      Sample, Scatter, ShapeOf, Slice, Softmax, TopK, Transpose>;

// Whether it is a convolution or a matrix product, of floats or bytes. Its weights come second.
inline bool HasWeights(const Node& node) {
  return node.As<Conv>() || node.As<ConvTranspose>() || node.As<MatMul>() ||
         node.As<IntegerConv>() || node.As<DynamicMatMul>();
}

}  // namespace skiff::lite
