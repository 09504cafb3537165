// Paddle's saved parameters.
#pragma once

#include <filesystem>

#include "lite/importers/paddle/program.h"
#include "lite/importers/scope.h"

namespace skiff::lite::paddle {

// Reads them from `combined` if it is given, or from one file beside `model`, or else from a file
// each.
void AddWeights(const Program& program, const std::filesystem::path& model,
                const std::filesystem::path& combined, Builder& builder, Scope& scope);

}  // namespace skiff::lite::paddle
