#include "fuzz/import.h"
#include "fuzz/mutations.h"
#include "fuzz/target.h"

namespace skiff::fuzz {

bool Feed(std::string_view input) {
  return Convert(lite::tflite::ImportModel, input, "model.tflite");
}
bool Reshape(std::string& input, Dice& dice) { return MutateWords(input, dice); }

}  // namespace skiff::fuzz
