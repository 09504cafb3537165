#include "lite/core/tensor.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace skiff::lite {

int64_t SizeOf(DataType type) {
  return VisitType(type, [](auto zero) { return static_cast<int64_t>(sizeof zero); });
}

const char* NameOf(DataType type) {
  constexpr const char* kNames[] = {"float32", "float64", "int8",   "int16",  "int32", "int64",
                                    "uint8",   "uint16",  "uint32", "uint64", "bool",  "float16"};
  return type <= DataType::kLast ? kNames[static_cast<int>(type)] : "unknown";
}

void Append(std::string& text, DataType type) { text += NameOf(type); }
void Append(std::string& text, const Tensor& tensor) { text += Cat(tensor.type, tensor.shape); }

int64_t Tensor::bytes() const {
  const int64_t size = place.precision == Precision::kFloat16 ? 2
                       : place.precision == Precision::kInt8  ? 1
                                                              : SizeOf(type);
  if (place.layout == Layout::kPlain || shape.empty()) return count() * size;
  // One spare row lets a kernel load a whole vector from the middle of the last one.
  const int64_t unit = type == DataType::kInt8 ? kQuad : 1;
  const int64_t rows = RoundUp(shape.Product(0, rank() - 1), unit);
  return (rows * RoundUp(shape.back(), kPanel) + unit * kPanel) * size;
}

int64_t Tensor::Integer(int64_t index) const {
  if (data == nullptr) return kUnknownElement;
  return VisitType(type, [&]<typename T>(T) { return static_cast<int64_t>(as<T>()[index]); });
}

Result<Dims> Tensor::Integers() const {
  SKIFF_REQUIRE(!IsFloat(type) && rank() <= 1 && count() != kOpen && count() <= kMaxRank,
                "expected a list of at most ", kMaxRank, " integers, not ", *this);
  Dims list;
  for (int64_t i = 0; i < count(); ++i) list.push_back(Integer(i));
  return list;
}

std::shared_ptr<void> AllocateHost(int64_t bytes) {
  // Huge pages spare an arena most of its page faults and TLB misses.
  constexpr int64_t kHugePage = 2 << 20;
  if (std::cmp_greater(bytes, PTRDIFF_MAX - kHugePage)) throw std::bad_alloc();  // In 32 bits.
  const auto align = static_cast<std::align_val_t>(bytes >= kHugePage ? kHugePage : kAlignment);
  void* memory = ::operator new(bytes, align);
  if (bytes >= kHugePage) madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return {memory, [align](void* owned) { ::operator delete(owned, align); }};
}

void ChangeLayout(const Tensor& from, const Tensor& to) {
  const bool packing = to.place.layout == Layout::kPanels;
  const int64_t columns = from.shape.back();
  const int64_t rows = from.shape.Product(0, from.rank() - 1);
  if (from.type == DataType::kInt8) {
    if (packing) std::memset(to.data, 0, to.bytes());
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const int64_t plain = row * columns + column, packed = QuadIndex(rows, row, column);
        to.as<int8_t>()[packing ? packed : plain] = from.as<int8_t>()[packing ? plain : packed];
      }
    }
    return;
  }
  for (int64_t column = 0; column < columns; column += kPanel) {
    const int64_t width = std::min(kPanel, columns - column);
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t plain = row * columns + column;
      const int64_t packed = column * rows + row * kPanel;
      float* target = to.as() + (packing ? packed : plain);
      const float* source = from.as() + (packing ? plain : packed);
      if (width == kPanel) {
        std::memcpy(target, source, kPanel * sizeof(float));
      } else {
        if (packing) std::fill_n(target, kPanel, 0.0f);
        std::copy_n(source, width, target);
      }
    }
  }
  if (packing) std::fill_n(to.as() + rows * RoundUp(columns, kPanel), kPanel, 0.0f);
}

}  // namespace skiff::lite
