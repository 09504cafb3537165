#include "lite/importers/import.h"

#include "lite/core/model_file.h"
#include "lite/importers/formats.h"
#include "lite/importers/port_quantization.h"
#include "lite/importers/wrong_kind.h"

namespace skiff::lite {
namespace {

namespace fs = std::filesystem;

constexpr const char* kKinds = ".onnx, .tflite, .pdmodel, Paddle .json or __model__";

Importer* ImporterFor(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  if (extension == ".onnx") return onnx::ImportModel;
  if (extension == ".tflite" || extension == ".lite") return tflite::ImportModel;
  if (extension == ".pdmodel" || extension == ".json" || path.filename() == "__model__") {
    return paddle::ImportProgram;
  }
  return nullptr;
}

Result<fs::path> FindModel(const fs::path& folder) {
  std::vector<fs::path> found;
  std::string checkpoint;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const auto beside = [&](const char* extension) {
      return fs::exists(fs::path(path).replace_extension(extension));
    };
    if (IsNamedAsCheckpoint(path)) checkpoint = std::max(checkpoint, path.filename().string());
    // Folders hold other JSON too, and some hold one Paddle model in both forms.
    if (path.extension() == ".json" && (!beside(".pdiparams") || beside(".pdmodel"))) continue;
    // Hidden files include the "._" companions that macOS leaves in archives.
    if (ImporterFor(path) && !path.filename().string().starts_with('.')) found.push_back(path);
  }
  SKIFF_REQUIRE(!found.empty() || checkpoint.empty(), checkpoint, ": ", kIsCheckpoint);
  SKIFF_REQUIRE(!found.empty(), "the folder holds no ", kKinds, " file; give the model's own path");
  SKIFF_REQUIRE(found.size() == 1, "the folder holds several models, such as ",
                found[0].filename().string(), " and ", found[1].filename().string(),
                "; give the path of one");
  return found[0];
}

}  // namespace

Result<Imported> Import(const fs::path& path, const ImportOptions& options) {
  std::error_code ignored;  // MapFile says what is wrong with the path.
  if (fs::is_directory(path, ignored)) {
    return Import(SKIFF_TRY(FindModel(path).In(path.string())), options);
  }
  const Bytes file = SKIFF_TRY(MapFile(path));
  SKIFF_REQUIRE(path.extension() != ".nb", path.string(), kNotPaddleLite);
  const auto importer = options.paddle_weights.empty() ? ImporterFor(path) : paddle::ImportProgram;
  SKIFF_REQUIRE(importer || !IsNamedAsCheckpoint(path), path.string(), ": ", kIsCheckpoint);
  SKIFF_TRY(RefuseWrongKind(file.view).In(path.string()));
  SKIFF_REQUIRE(path.extension() != ".pdiparams", path.string(),
                ": it is only a Paddle model's weights; give the .json or .pdmodel file beside it");
  SKIFF_REQUIRE(importer, path.string(), ": this is not a kind of model that Skiff reads; give a ",
                kKinds, " file, or a folder that holds one");
  SKIFF_REQUIRE(options.signature.empty() || importer == tflite::ImportModel, path.string(),
                ": only TFLite models have signatures; leave out --signature");
  SKIFF_REQUIRE(
      file.view.size() < INT32_MAX, path.string(),
      ": the file is past the limit of 2 GiB; export it with its weights in separate files");
  try {
    Imported imported = importer(path, file.view, options);
    if (importer != tflite::ImportModel) NoteQuantizedPorts(imported.graph);
    return imported;
  } catch (const std::runtime_error& failure) {
    return Error(path.string(), ": ", failure.what());
  }
}

std::vector<FormatOperators> SupportedOperators() {
  return {{"ONNX", onnx::OperatorNames()},
          {"Paddle", paddle::OperatorNames()},
          {"TFLite", tflite::OperatorNames()}};
}

}  // namespace skiff::lite
