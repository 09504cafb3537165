// Recognizes the files that people give in place of an exported model.
#pragma once

#include <filesystem>

#include "lite/core/status.h"

namespace skiff::lite {

inline constexpr const char* kIsCheckpoint =
    "it is a training checkpoint, not a model for inference; export one with torch.onnx.export, "
    "paddle.jit.save or TFLiteConverter";

bool IsNamedAsCheckpoint(const std::filesystem::path& path);
Status RefuseWrongKind(std::string_view file);

}  // namespace skiff::lite
