#include "fuzz/import.h"
#include "fuzz/mutations.h"
#include "fuzz/target.h"

namespace skiff::fuzz {

bool Feed(std::string_view input) { return Convert(lite::onnx::ImportModel, input, "model.onnx"); }
bool Reshape(std::string& input, Dice& dice) { return MutateProtobuf(input, dice); }

}  // namespace skiff::fuzz
