#include "lite/importers/onnx/tensors.h"

#include <charconv>

#include "lite/importers/lower/lower.h"
#include "lite/importers/weights_file.h"

namespace skiff::lite::onnx {
namespace {

using namespace lower;

constexpr int kFloat16Code = 10, kBFloat16Code = 16;

Expr ReadExternal(Builder& builder, const TensorProto& stored, const Tensor& tensor,
                  const std::filesystem::path& model) {
  std::string location;
  size_t offset = 0;
  for (const TensorProto::Entry& entry : stored.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") location = text;
    Require(entry.key() != "offset" ||
                std::from_chars(text.data(), text.data() + text.size(), offset).ec == std::errc(),
            "its offset is not a number; export the model again");
  }
  const std::string path = BesideModel(model, location);
  const Bytes file = MapWeights(path);
  Require(
      offset <= file.view.size() && std::cmp_less_equal(tensor.bytes(), file.view.size() - offset),
      path, " is cut off; download or copy it again");
  return Constant(builder, tensor.type, tensor.shape, file.view.substr(offset, tensor.bytes()));
}

Expr ReadAs(DataType type, const Shape& shape, Builder& builder, const TensorProto& stored,
            const std::filesystem::path& model) {
  const Tensor tensor{.type = type, .shape = shape};
  if (stored.data_location() == 1) return ReadExternal(builder, stored, tensor, model);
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
  return Constant(builder, type, tensor.shape, listed.empty() ? stored.raw_data() : listed);
}

}  // namespace

DataType StoredType(int64_t code) {
  using enum DataType;
  constexpr std::pair<int, DataType> kTypes[] = {
      {1, kFloat32}, {2, kUInt8}, {3, kInt8},     {4, kUInt16},   {5, kInt16},   {6, kInt32},
      {7, kInt64},   {9, kBool},  {10, kFloat16}, {11, kFloat64}, {12, kUInt32}, {13, kUInt64}};
  for (const auto& [known, type] : kTypes) {
    if (known == code) return type;
  }
  const std::string name = code == 0               ? "that is not a plain tensor"
                           : code == 8             ? "string"
                           : code == kBFloat16Code ? "bfloat16"
                                                   : Cat("number ", code);
  Unsupported("the ONNX type ", name, " is not supported; export the model with float32 tensors");
}

std::optional<Packed> PackedType(int64_t code) {
  switch (code) {
    case 21: return Packed{4, DataType::kUInt8};
    case 22: return Packed{4, DataType::kInt8};
    case 25: return Packed{2, DataType::kUInt8};
    case 26: return Packed{2, DataType::kInt8};
    default: return {};
  }
}

DataType WorkingType(int64_t code) {
  return code == kFloat16Code || code == kBFloat16Code ? DataType::kFloat32 : StoredType(code);
}

Expr ReadTensor(Builder& builder, const TensorProto& stored, const std::filesystem::path& model) {
  const Shape shape(stored.dims().begin(), stored.dims().end());
  Must(CheckShape(shape));
  if (const auto packed = PackedType(stored.data_type())) {
    Require(!shape.Contains(kOpen), "a size is negative; export the model again");
    const int64_t count = shape.Product(), bytes = (count * packed->bits + 7) / 8;
    const Expr all = Unpacked(ReadAs(DataType::kUInt8, {bytes}, builder, stored, model),
                              packed->bits, packed->type);
    return Reshaped(SlicedAlong(all, 0, 0, count), shape);
  }
  if (stored.data_type() != kBFloat16Code) {
    return Cast(ReadAs(StoredType(stored.data_type()), shape, builder, stored, model),
                WorkingType(stored.data_type()));
  }
  const Expr halves =
      Cast(ReadAs(DataType::kUInt16, shape, builder, stored, model), DataType::kUInt32);
  return Run(Reinterpret(), {Binary(Function::kShiftLeft, halves, 16)});
}

Expr ReadTensor(Builder& builder, const SparseTensorProto& stored,
                const std::filesystem::path& model) {
  const Expr values = ReadTensor(builder, stored.values(), model);
  const Expr indices = ReadTensor(builder, stored.indices(), model);
  const Tensor dense{.type = values.type(), .shape = {stored.dims().begin(), stored.dims().end()}};
  Must(CheckShape(dense.shape));
  const Expr zeros = Constant(builder, dense.type, dense.shape,
                              std::string(std::max<int64_t>(dense.bytes(), 0), 0));
  if (indices.rank() == 2) return ScatteredNd(zeros, indices, values);
  return Reshaped(Scattered(Flattened(zeros), indices, values, 0), dense.shape);
}

}  // namespace skiff::lite::onnx
