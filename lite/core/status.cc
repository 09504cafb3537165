#include "lite/core/status.h"

namespace skiff::lite {

void Append(std::string& text, std::string_view part) { text += part; }
void Append(std::string& text, int64_t part) { text += std::to_string(part); }

Status::Status(std::string message) : message_(std::make_unique<std::string>(std::move(message))) {}

Status Status::In(std::string_view context) && {
  if (message_) *message_ = Cat(context, ": ", *message_);
  return std::move(*this);
}

}  // namespace skiff::lite
