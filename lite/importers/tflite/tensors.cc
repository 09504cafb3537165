#include "lite/importers/tflite/tensors.h"

#include "lite/importers/tflite/rules.h"

namespace skiff::lite::tflite {
namespace {

using enum DataType;

constexpr int kStringCode = 5, kComplexCode = 8, kResourceCode = 13, kInt4Code = 17,
              kBFloat16Code = 18;

DataType StoredType(int code) {
  constexpr std::pair<int, DataType> kTypes[] = {
      {0, kFloat32}, {1, kFloat16}, {2, kInt32},    {3, kUInt8},   {4, kInt64},   {6, kBool},
      {7, kInt16},   {9, kInt8},    {10, kFloat64}, {12, kUInt64}, {15, kUInt32}, {16, kUInt16}};
  for (const auto& [known, type] : kTypes) {
    if (known == code) return type;
  }
  const std::string name = code == kStringCode     ? "string"
                           : code == kComplexCode  ? "complex64"
                           : code == kBFloat16Code ? "bfloat16"
                                                   : Cat("number ", code);
  Unsupported("the TFLite type ", name,
              " is not supported; convert the model with float32 tensors");
}

Shape ShapeFrom(const flatbuffers::Vector<int32_t>* stored) {
  const std::vector<int32_t> list = ListOf(stored);
  const Shape shape(list.begin(), list.end());
  Must(CheckShape(shape));
  return shape;
}

std::vector<int64_t> IndexList(const File& file, int kind, const stored::Any* table) {
  const Fields fields(file.bytes, table);
  const auto wide = [](const auto& list) { return std::vector<int64_t>(list.begin(), list.end()); };
  return kind == 1   ? wide(fields.Vector<int32_t>(0))
         : kind == 2 ? wide(fields.Vector<uint16_t>(0))
                     : wide(fields.Vector<uint8_t>(0));
}

// Where each stored element of a sparse tensor lies in the dense one.
std::vector<int64_t> SparsePlaces(const File& file, const stored::Sparsity& sparsity,
                                  const Shape& shape) {
  const std::vector<int> axes = ListOf(sparsity.level_axes()),
                         blocks = ListOf(sparsity.block_axes());
  const int rank = shape.size(), depth = static_cast<int>(axes.size());
  Require(depth == rank + std::ssize(blocks) && depth <= kMaxRank, kDamaged);
  Must(CheckAxes({axes.begin(), axes.end()}, depth));
  Must(CheckAxes({blocks.begin(), blocks.end()}, rank));
  // Each axis that is cut into blocks gains another, for the position inside the block.
  Dims sizes = shape, strides = Strides(shape);
  for (int i = 0; i < std::ssize(blocks); ++i) {
    const int size = At(sparsity.levels(), std::ranges::find(axes, rank + i) - axes.begin()).size();
    Require(size > 0 && shape[blocks[i]] % size == 0, kDamaged);
    sizes.push_back(size);
    strides.push_back(strides[blocks[i]]);
    sizes[blocks[i]] /= size;
    strides[blocks[i]] *= size;
  }
  std::vector<int64_t> places{0};
  for (int i = 0; i < depth; ++i) {
    const stored::Level& level = At(sparsity.levels(), i);
    const auto starts = IndexList(file, level.starts_kind(), level.starts());
    const auto positions = IndexList(file, level.positions_kind(), level.positions());
    const bool compressed = level.compressed();
    Require(
        !compressed || (starts.size() > places.size() && starts[0] == 0 &&
                        std::ranges::is_sorted(starts) && starts.back() <= std::ssize(positions)),
        kDamaged);
    Require(compressed || level.size() == sizes[axes[i]], kDamaged);
    std::vector<int64_t> next;
    for (size_t row = 0; row < places.size(); ++row) {
      const int64_t end = compressed ? starts[row + 1] : sizes[axes[i]];
      for (int64_t j = compressed ? starts[row] : 0; j < end; ++j) {
        const int64_t position = compressed ? positions[j] : j;
        // The file holds something for each place: its element, or where its row starts.
        Require(position >= 0 && position < sizes[axes[i]] &&
                    std::ssize(next) < std::min<int64_t>(shape.Product(), std::ssize(file.bytes)),
                kDamaged);
        next.push_back(places[row] + position * strides[axes[i]]);
      }
    }
    places = std::move(next);
  }
  return places;
}

std::string_view DataOf(const File& file, const stored::Tensor& tensor) {
  if (tensor.external_buffer() != 0) {
    Unsupported("its weights are in another file; convert the model with them inside it");
  }
  const stored::Buffer& buffer = At(file.model().buffers(), tensor.buffer());
  return file.Data(buffer.data(), buffer.offset(), buffer.size());
}

Expr ReadAs(DataType type, Builder& builder, const File& file, const stored::Tensor& tensor) {
  const std::string_view bytes = DataOf(file, tensor);
  const Shape shape = StoredShape(tensor);
  Require(!bytes.empty() || shape.Product() == 0 || tensor.sparsity() != nullptr, "tensor '",
          TextOf(tensor.name()), "' is read, but nothing writes it first; convert the model again");
  if (tensor.sparsity() == nullptr) return Constant(builder, type, shape, bytes);
  const std::vector<int64_t> places = SparsePlaces(file, *tensor.sparsity(), shape);
  const size_t size = lite::SizeOf(type);
  Require(places.size() * size <= bytes.size(), kDamaged);
  std::string dense(shape.Product() * size, 0);
  for (size_t i = 0; i < places.size(); ++i) bytes.copy(&dense[places[i] * size], size, i * size);
  return Constant(builder, type, shape, dense);
}

Scaling ScalingOf(Builder& builder, const stored::Tensor& tensor) {
  const stored::Quantization& quantization = *tensor.quantization();
  if (quantization.details_kind() != 0) {
    Unsupported("its weights are quantized in blocks; quantize the model by channel instead");
  }
  const std::vector<int64_t> zeros = ListOf(quantization.zero_points());
  return {Floats(builder, ListOf(quantization.scales())),
          zeros.empty() ? MaybeExpr() : List(zeros).In(builder), quantization.axis()};
}

Expr ReadQuantized(Builder& builder, const File& file, const stored::Tensor& tensor,
                   bool signed_bytes) {
  const Scaling scaling = ScalingOf(builder, tensor);
  if (tensor.type() == kInt4Code) {
    const Shape shape = StoredShape(tensor);
    const Expr packed =
        Constant(builder, kUInt8, {(shape.Product() + 1) / 2}, DataOf(file, tensor));
    const Expr levels = SlicedAlong(Unpacked(packed, 4, kInt8), 0, 0, shape.Product());
    return Dequantized(Reshaped(levels, shape), scaling);
  }
  const DataType type = StoredType(tensor.type());
  const std::vector<int64_t> zeros = ListOf(tensor.quantization()->zero_points());
  const bool legacy =
      signed_bytes && type == kUInt8 && (zeros.empty() || zeros == std::vector<int64_t>{0});
  return Dequantized(ReadAs(legacy ? kInt8 : type, builder, file, tensor), scaling);
}

Expr FromBits(const Expr& bits) { return Run(Reinterpret(), {bits}); }

}  // namespace

bool IsComplex(const stored::Tensor& tensor) { return tensor.type() == kComplexCode; }

bool IsQuantized(const stored::Tensor& tensor) {
  const stored::Quantization* quantization = tensor.quantization();
  constexpr int kIntegerCodes[] = {2, 3, 4, 7, 9, 16, kInt4Code};
  if (quantization == nullptr || !std::ranges::contains(kIntegerCodes, tensor.type())) {
    return false;
  }
  return quantization->details_kind() != 0 ||
         std::ranges::any_of(ListOf(quantization->scales()), [](float s) { return s != 0; });
}

DataType PortType(const stored::Tensor& tensor) {
  try {
    return StoredType(tensor.type());
  } catch (const UnsupportedNode& failure) {
    Unsupported("tensor '", TextOf(tensor.name()), "': ", failure.what());
  }
}

DataType WorkingType(const stored::Tensor& tensor) {
  if (tensor.type() == kResourceCode) return kInt32;
  if (tensor.type() == kBFloat16Code || IsComplex(tensor) || IsQuantized(tensor)) return kFloat32;
  return StoredType(tensor.type()) == kFloat16 ? kFloat32 : StoredType(tensor.type());
}

Expr FromStored(const Expr& x, const stored::Tensor& tensor) {
  if (!IsQuantized(tensor)) return Cast(x, WorkingType(tensor));
  return Dequantized(x, ScalingOf(x.builder(), tensor));
}

Expr ToStored(const Expr& x, const stored::Tensor& tensor) {
  if (!IsQuantized(tensor) || !IsFloat(x.type())) return Cast(x, PortType(tensor));
  return Quantized(x, ScalingOf(x.builder(), tensor), PortType(tensor));
}

Expr Rounded(const Expr& x, const stored::Tensor& tensor) {
  if (tensor.type() != kBFloat16Code) return Cast(x, PortType(tensor));
  Reinterpret to_bits;
  to_bits.type = kUInt32;
  const Expr bits = Run(to_bits, {ToFloat(x)});
  return FromBits((bits + 0x7fff + bits / 0x10000 % 2) & bits.Like(0xffff0000));
}

Shape StoredShape(const stored::Tensor& tensor) {
  const Shape shape = ShapeFrom(tensor.shape());
  Require(!shape.Contains(kOpen), kDamaged);
  return shape;
}

Shape OpenShape(const stored::Tensor& tensor) {
  return ShapeFrom(SizeOf(tensor.open_shape()) > 0 ? tensor.open_shape() : tensor.shape());
}

Expr ReadConstant(Builder& builder, const File& file, const stored::Tensor& tensor,
                  bool signed_bytes) {
  if (tensor.type() == kBFloat16Code) {
    return FromBits(Cast(ReadAs(kUInt16, builder, file, tensor), kUInt32) * 0x10000);
  }
  if (IsQuantized(tensor)) return ReadQuantized(builder, file, tensor, signed_bytes);
  return Cast(ReadAs(StoredType(tensor.type()), builder, file, tensor), WorkingType(tensor));
}

}  // namespace skiff::lite::tflite
