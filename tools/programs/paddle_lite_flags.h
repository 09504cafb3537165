// The flags of Paddle-Lite's `opt`, which skiff_opt also takes.
#pragma once

#include <string>

namespace skiff::tools {

// Each is empty if its flags were not given.
std::string ModelFromPaddleLiteFlags();
std::string WeightsFromPaddleLiteFlags();
std::string OutputFromPaddleLiteFlags();
// Says that --valid_targets changes nothing, if it was given.
void NoteValidTargets();

}  // namespace skiff::tools
