#pragma once

#include "lite/importers/formats.h"

namespace skiff::fuzz {

// Converts as skiff_opt does, short of running the result. Gives whether that worked.
bool Convert(lite::Importer* importer, std::string_view model, const std::string& name);

}  // namespace skiff::fuzz
