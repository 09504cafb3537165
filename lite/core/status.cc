#include "lite/core/status.h"

namespace skiff::lite {

void Append(std::string& text, const char* part) { text += part; }
void Append(std::string& text, std::string_view part) { text += part; }
void Append(std::string& text, int64_t part) { text += std::to_string(part); }

template <typename Whole>
Whole JoinPieces(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) piece.append(text, piece.part);
  return Whole(std::move(text));
}
template std::string JoinPieces(std::initializer_list<Piece>);
template Status JoinPieces(std::initializer_list<Piece>);

Status::Status(std::string message) : message_(new std::string(std::move(message))) {}
void Status::Free::operator()(std::string* message) const noexcept { delete message; }

Status Status::In(std::string_view context) && {
  if (message_) *message_ = Cat(context, ": ", *message_);
  return std::move(*this);
}

}  // namespace skiff::lite
