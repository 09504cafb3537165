// The OpenCL cache gives back what was written, or nothing, whatever has happened to the file.
#include <filesystem>

#include "fuzz/target.h"
#include "lite/core/mapped_file.h"
#include "lite/opencl/cache.h"

namespace skiff::fuzz {

// The input is a value to store. Its end then also overwrites the file, from where its start says.
bool Feed(std::string_view input) {
  static const std::filesystem::path kFolder = TemporaryFolder() + "/cache";
  const lite::opencl::Cache cache = lite::opencl::Cache::Open(kFolder, "a device").value();
  cache.Write("a key", input);
  Ensure(cache.Read("a key") == input && !cache.Read("a ke"), "a whole entry was misread");
  if (input.size() < 3) return false;

  const std::filesystem::path path = *std::filesystem::directory_iterator(kFolder);
  const std::string whole(lite::MapFile(path).value().view);
  const auto byte = [&](int i) { return static_cast<uint8_t>(input[i]); };
  std::string damaged = whole;
  damaged.replace(byte(0) % whole.size(), byte(1) == 255 ? whole.size() : byte(1),
                  input.substr(3, byte(2)));
  PutFile("cache/" + path.filename().string(), damaged);
  const std::optional<std::string> read = cache.Read("a key");
  Ensure(damaged == whole ? read == input : !read, "a damaged entry was misread");
  return true;
}

bool Reshape(std::string&, Dice&) { return false; }

}  // namespace skiff::fuzz
