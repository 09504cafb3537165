#include "lite/importers/weights_file.h"

#include "lite/core/mistaken_file.h"

namespace skiff::lite::lower {
namespace {

namespace fs = std::filesystem;

template <typename... Parts>
void Demand(bool condition, const Parts&... parts) {
  if (!condition) throw std::runtime_error(Cat(parts...));
}

bool IsUnder(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

fs::path BesideModel(const fs::path& model, const std::string& name) {
  const fs::path relative = fs::path(name).lexically_normal();
  Demand(!relative.empty() && relative.is_relative() && *relative.begin() != "..", "weights file '",
         name, "' is outside the model's folder; export the model with its weights beside it");
  fs::path path = model.parent_path() / relative;
  std::error_code missing;  // MapWeights says so.
  const fs::path real = fs::canonical(path, missing);
  // A model hub's cache links the model and its weights to files in one other folder.
  Demand(missing || IsUnder(real, fs::canonical(fs::absolute(model).parent_path())) ||
             real.parent_path() == fs::canonical(model).parent_path(),
         "weights file '", name, "' is a link to ", real.string(),
         ", outside the model's folder; if you trust it, copy that file beside the model");
  return path;
}

Bytes MapWeights(const fs::path& path) {
  std::error_code unreadable;
  Demand(fs::exists(path, unreadable) || unreadable, "its weights file ", path.string(),
         " is missing; download or copy it too");
  Result<Bytes> mapped = MapFile(path);
  if (!mapped.ok()) throw std::runtime_error(Cat("its weights cannot be read: ", mapped.message()));
  Bytes file = std::move(mapped).value();
  // Raw weights may begin with anything short, but not with this.
  Demand(!file.view.starts_with(kLfsStart), path.string(), ": ", kIsLfsPointer);
  return file;
}

}  // namespace skiff::lite::lower
