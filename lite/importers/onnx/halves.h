#pragma once

#include <set>

#include "lite/importers/scope.h"
#include "onnx.pb.h"

namespace skiff::lite::onnx {

// The values of a graph, once it is lowered into `scope`, that are float16 in ONNX and float32
// here. It is empty if every output declares its type.
std::set<std::string> FindHalves(const GraphProto& graph, const lower::Scope& scope);

}  // namespace skiff::lite::onnx
