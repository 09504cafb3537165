// Each makes one change to a file of its kind. Those that give a bool need its structure whole.
#pragma once

#include <string>

#include "fuzz/dice.h"

namespace skiff::fuzz {

void MutateBytes(std::string& bytes, Dice& dice);
// Changes a 32-bit word that looks like a size, an index or a float, as FlatBuffers and tensors
// hold.
bool MutateWords(std::string& bytes, Dice& dice);
// Changes a number or a quoted text, or drops or repeats something in brackets.
bool MutateJson(std::string& text, Dice& dice);
// Changes, drops or repeats a field, or takes one from a file that came before.
bool MutateProtobuf(std::string& message, Dice& dice);

}  // namespace skiff::fuzz
