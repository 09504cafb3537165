// What each fuzz target defines. libfuzzer.cc and replay.cc drive them.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/dice.h"

namespace skiff::fuzz {

// Gives whether the input was accepted. A crash, a hang or an exception is a finding.
bool Feed(std::string_view input);
// Changes the input in a way that keeps its structure. Gives false if it has none.
bool Reshape(std::string& input, Dice& dice);

// Feed, on a device so short of memory that no large tensor is ever computed.
bool FeedOnLittleMemory(std::string_view input);
// Ends the process if what must hold for every input does not.
void Ensure(bool holds, std::string_view what);
// It lasts as long as the process.
const std::string& TemporaryFolder();
// Replaces a file there, and gives its path.
std::string PutFile(const std::string& name, std::string_view bytes);

}  // namespace skiff::fuzz
