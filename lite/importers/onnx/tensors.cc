#include "lite/importers/onnx/tensors.h"

#include <charconv>

#include "lite/core/mapped_file.h"

namespace skiff::lite::onnx {
namespace {

Result<ValueId> AddExternal(Builder& builder, const TensorProto& stored, const Tensor& tensor,
                            const std::filesystem::path& model) {
  std::string location;
  size_t offset = 0;
  for (const TensorProto::Entry& entry : stored.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") location = text;
    SKIFF_REQUIRE(
        entry.key() != "offset" ||
            std::from_chars(text.data(), text.data() + text.size(), offset).ec == std::errc(),
        "its offset is not a number; export the model again");
  }
  const std::string path = SKIFF_TRY(BesideModel(model, location));
  const Bytes file = SKIFF_TRY(MapFile(path));
  SKIFF_REQUIRE(
      offset <= file.view.size() && std::cmp_less_equal(tensor.bytes(), file.view.size() - offset),
      path, " is cut off; download or copy it again");
  return builder.Constant(tensor.type, tensor.shape, file.view.substr(offset, tensor.bytes()));
}

}  // namespace

Result<DataType> TypeOf(int64_t code) {
  using enum DataType;
  constexpr std::pair<int, DataType> kTypes[] = {
      {1, kFloat32}, {2, kUInt8}, {3, kInt8},     {4, kUInt16},  {5, kInt16},  {6, kInt32},
      {7, kInt64},   {9, kBool},  {11, kFloat64}, {12, kUInt32}, {13, kUInt64}};
  for (const auto& [known, type] : kTypes) {
    if (known == code) return type;
  }
  return Error("ONNX element type ", code == 10 ? "float16" : Cat(code),
               " is not supported; export the model with float32 tensors");
}

Result<ValueId> AddTensor(Builder& builder, const TensorProto& stored,
                          const std::filesystem::path& model) {
  const DataType type = SKIFF_TRY(TypeOf(stored.data_type()));
  const Tensor tensor{.type = type, .shape = {stored.dims().begin(), stored.dims().end()}};
  SKIFF_TRY(CheckShape(tensor.shape));
  if (stored.data_location() == 1) return AddExternal(builder, stored, tensor, model);
  // Without raw data, elements are in whichever typed list is wide enough.
  std::string listed;
  const auto append = [&](const auto& list) {
    for (const auto& element : list) {
      listed.append(reinterpret_cast<const char*>(&element),
                    std::min<size_t>(SizeOf(type), sizeof element));
    }
  };
  append(stored.float_data());
  append(stored.double_data());
  append(stored.int32_data());
  append(stored.int64_data());
  append(stored.uint64_data());
  return builder.Constant(type, tensor.shape, listed.empty() ? stored.raw_data() : listed);
}

}  // namespace skiff::lite::onnx
