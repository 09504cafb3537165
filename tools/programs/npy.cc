#include "npy.h"

#include <cstring>
#include <fstream>
#include <regex>
#include <utility>

#include "command_line.h"
#include "lite/core/mistaken_file.h"

namespace skiff::tools {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// By DataType.
constexpr std::string_view kCodes[] = {"f4", "f8", "i1", "i2", "i4", "i8",
                                       "u1", "u2", "u4", "u8", "b1", "f2"};

std::string Field(const std::string& header, const std::string& key, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(header, match, std::regex("['\"]" + key + "['\"] *: *" + pattern))) {
    Fail("its header has no usable '{}'; save a plain array with numpy.save", key);
  }
  return match[1];
}

std::vector<char> ToRowMajor(const Array& array) {
  const int64_t size = SizeOf(array.type);
  std::vector<char> ordered(array.bytes.size());
  for (int64_t from = 0; from < std::ssize(ordered) / size; ++from) {
    int64_t rest = from, to = 0;
    for (const int64_t dim : array.shape) to = to * dim + std::exchange(rest, rest / dim) % dim;
    std::memcpy(&ordered[to * size], &array.bytes[from * size], size);
  }
  return ordered;
}

Array Read(const std::filesystem::path& path) {
  constexpr uint32_t kLongestHeader = 4096;
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("cannot open it ({}); check the path", std::generic_category().message(errno));
  char start[8] = {};
  file.read(start, sizeof start);
  if (std::string_view(start, sizeof start).starts_with("PK\3\4")) {
    Fail("it is a .npz or another archive; save each array by itself with numpy.save");
  }
  if (lite::kLfsStart.starts_with({start, sizeof start})) Fail("{}", lite::kIsLfsPointer);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), start[6] == 1 ? 2 : 4);
  std::string header(std::min(length, kLongestHeader), ' ');
  if (!file.read(header.data(), std::ssize(header)) ||
      !std::string_view(start, sizeof start).starts_with(kMagic) || length > kLongestHeader) {
    Fail(
        "it is empty, cut off or not a .npy file; save the input with numpy.save, or give a photo "
        "as .png or .jpg");
  }

  const std::string descr = Field(header, "descr", "['\"]([<>|=]\\w+)");
  const auto* code = std::ranges::find(kCodes, descr.substr(1));
  if (code == std::end(kCodes)) {
    Fail("its type '{}' is not supported; convert it with astype", descr);
  }
  Array array{static_cast<DataType>(code - kCodes)};
  const int64_t size = SizeOf(array.type);
  auto bytes = static_cast<double>(size);
  for (const std::string& dim : SplitAt(Field(header, "shape", "\\(([\\d, L]*)\\)"), ',')) {
    if (dim.find_first_not_of(' ') == std::string::npos) continue;  // After a last comma.
    array.shape.push_back(std::strtoll(dim.c_str(), nullptr, 10));
    bytes *= static_cast<double>(array.shape.back());
  }
  if (!(bytes <= static_cast<double>(std::filesystem::file_size(path) - file.tellg()))) {
    Fail("the file is cut off; copy or save it again");
  }
  array.Allocate(bytes);
  if (!file.read(array.bytes.data(), std::ssize(array.bytes))) {
    Fail("it could not be read; copy or save it again");
  }

  for (auto element = array.bytes.begin(); descr[0] == '>' && element != array.bytes.end();
       element += size) {
    std::reverse(element, element + size);
  }
  if (Field(header, "fortran_order", "(True|False)") == "True") array.bytes = ToRowMajor(array);
  return array;
}

}  // namespace

Array ReadNpy(const std::filesystem::path& path) {
  try {
    return Read(path);
  } catch (const std::runtime_error& error) {
    Fail("{}: {}", path.string(), error.what());
  }
}

void AddNpy(OutputFiles& files, const std::filesystem::path& path, const Tensor& tensor) {
  std::string dims;
  for (const int64_t dim : tensor.shape()) dims += fmt::format("{},", dim);
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                                   kCodes[static_cast<int>(tensor.type())], dims);
  header.append(63 - (header.size() + 10) % 64, ' ') +=
      '\n';  // The elements start at a multiple of 64.
  const char version_and_length[] = {1, 0, static_cast<char>(header.size() % 256),
                                     static_cast<char>(header.size() / 256)};
  files.Add(path, {kMagic,
                   {version_and_length, 4},
                   header,
                   {static_cast<const char*>(tensor.data()), tensor.bytes()}});
}

}  // namespace skiff::tools
