// A verified .tflite file. The verifier checks offsets; indices are checked here.
#pragma once

#include <tflite_generated.h>

#include "lite/importers/tflite/fields.h"

namespace skiff::lite::tflite {

// Any list may be absent.
template <typename T>
int64_t SizeOf(const flatbuffers::Vector<T>* list) {
  return list != nullptr ? list->size() : 0;
}
template <typename T>
const T& At(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index) {
  lower::Require(index >= 0 && index < SizeOf(list), kDamaged);
  return *list->Get(index);
}
template <typename T>
std::string_view BytesOf(const flatbuffers::Vector<T>* list) {
  if (list == nullptr) return {};
  return {reinterpret_cast<const char*>(list->Data()), list->size() * sizeof(T)};
}
template <typename T>
std::vector<T> ListOf(const flatbuffers::Vector<T>* list) {
  return ElementsIn<T>(BytesOf(list));
}
inline std::string TextOf(const flatbuffers::String* text) { return flatbuffers::GetString(text); }

struct File {
  explicit File(std::string_view bytes) : bytes(bytes) {
    // As many tables as bytes: the default, a million, is too few for 100,000 quantized nodes.
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), 64,
                                   bytes.size());
    lower::Require(stored::VerifyModelBuffer(verifier), kDamaged);
  }

  const stored::Model& model() const { return *stored::GetModel(bytes.data()); }
  const stored::Subgraph& subgraph(int64_t index) const { return At(model().subgraphs(), index); }
  // Data that is either in the FlatBuffer or after it. An offset of 1 is a placeholder.
  std::string_view Data(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                        uint64_t size) const {
    return offset <= 1 ? BytesOf(inside) : Within(bytes, offset, size);
  }

  std::string_view bytes;
};

// The name of a builtin operator, as TFLite's own tools print it, or of a custom one.
std::string OperatorName(const stored::OperatorCode& code);

}  // namespace skiff::lite::tflite
