// Weights that a model keeps in other files. A failure here ends the whole import, where a Failure
// would be listed once for each weight.
#pragma once

#include <filesystem>

#include "lite/core/mapped_file.h"

namespace skiff::lite::lower {

// The path of a file that the model names. It must lie under the model's folder, wherever its links
// lead, or else beside the file that the model itself is a link to.
std::filesystem::path BesideModel(const std::filesystem::path& model, const std::string& name);
Bytes MapWeights(const std::filesystem::path& path);

}  // namespace skiff::lite::lower
