#include "lite/importers/wrong_kind.h"

#include "lite/core/mistaken_file.h"
#include "lite/core/model_file.h"

namespace skiff::lite {
namespace {

using namespace std::string_view_literals;

bool Has(std::string_view file, size_t offset, std::string_view magic) {
  return file.size() >= offset && file.substr(offset).starts_with(magic);
}

bool StartsWithAny(std::string_view file, std::initializer_list<std::string_view> magics) {
  return std::ranges::any_of(magics, [&](std::string_view magic) { return Has(file, 0, magic); });
}

// A pickle, HDF5, or PyTorch's zip file of pickles.
bool IsCheckpoint(std::string_view file) {
  return StartsWithAny(file, {"\x80\2", "\x80\3", "\x80\4", "\x80\5", "\x89HDF"}) ||
         (file.starts_with("PK") && file.substr(0, 512).contains("data.pkl"));
}

// Besides those that the runtime knows: tar, bzip2, xz, Zstandard, 7-Zip and RAR.
bool IsArchive(std::string_view file) {
  return Has(file, 257, "ustar\00000"sv) || Has(file, 257, "ustar  \0"sv) ||
         StartsWithAny(file, {"BZh", "\3757zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!"});
}

}  // namespace

bool IsNamedAsCheckpoint(const std::filesystem::path& path) {
  constexpr const char* kExtensions[] = {".ckpt",     ".h5", ".keras", ".pdopt",
                                         ".pdparams", ".pt", ".pth",   ".safetensors"};
  return std::ranges::contains(kExtensions, path.extension().string()) ||
         path.filename() == "saved_model.pb";
}

Status RefuseWrongKind(std::string_view file) {
  if (Has(file, 4, "TFL3")) return {};  // Its first four bytes may be anything.
  SKIFF_REQUIRE(!IsCheckpoint(file), kIsCheckpoint);
  SKIFF_TRY(RefuseMistakenDownload(file));
  SKIFF_REQUIRE(!IsArchive(file), kIsArchive);
  SKIFF_REQUIRE(!StartsWithAny(file, {"<!DOCTYPE", "<!doctype", "<html"}),
                "it is a web page; download the file itself");
  SKIFF_REQUIRE(!file.starts_with(FileHeader::kMagic),
                "it is a .skiff file already; give the model that it was made from");
  return {};
}

}  // namespace skiff::lite
