// ONNX's element types and stored tensors.
#pragma once

#include "lite/importers/scope.h"
#include "onnx.pb.h"

namespace skiff::lite::onnx {

Result<DataType> TypeOf(int64_t code);
// External data is looked for beside `model`.
Result<ValueId> AddTensor(Builder& builder, const TensorProto& tensor,
                          const std::filesystem::path& model);

}  // namespace skiff::lite::onnx
