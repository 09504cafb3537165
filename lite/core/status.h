// Errors as values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace skiff::lite {

void Append(std::string& text, const char* part);
void Append(std::string& text, std::string_view part);
void Append(std::string& text, int64_t part);

// How a part of a message is passed on, so that the code to join them is shared by literals of
// every length and integers of every width.
template <typename T>
using Passed = std::conditional_t<std::is_convertible_v<T, const char*>, const char*,
                                  std::conditional_t<std::is_integral_v<T>, int64_t, const T&>>;

// A part of any type.
struct Piece {
  const void* part;
  void (*append)(std::string& text, const void* part);
};
template <typename T>
void AppendPiece(std::string& text, const void* part) {
  Append(text, *static_cast<const T*>(part));
}
template <typename Whole>
Whole JoinPieces(std::initializer_list<Piece> pieces);

template <typename Whole, typename... Parts>
[[gnu::noinline]] Whole Join(Parts... parts) {
  // NOLINTNEXTLINE(bugprone-multi-level-implicit-pointer-conversion)
  return JoinPieces<Whole>({{&parts, AppendPiece<std::remove_cvref_t<Parts>>}...});
}

// Joins anything that has an Append overload.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  return Join<std::string, Passed<Parts>...>(parts...);
}

class [[nodiscard]] Status {
 public:
  Status() = default;
  explicit Status(std::string message);

  bool ok() const { return !message_; }
  const std::string& message() const { return *message_; }
  // Puts "context: " in front of a failure's message.
  Status In(std::string_view context) &&;

  // For SKIFF_TRY, which also takes a Result.
  Status status() && { return std::move(*this); }
  void value() && {}

 private:
  // Out of line, since nearly every function would otherwise hold copies of it.
  struct Free {
    [[gnu::cold]] void operator()(std::string* message) const noexcept;
  };
  std::unique_ptr<std::string, Free> message_;
};

template <typename... Parts>
[[gnu::cold]] Status Error(const Parts&... parts) {
  return Join<Status, Passed<Parts>...>(parts...);
}

template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : value_(std::move(value)) {}
  Result(Status failure) : status_(std::move(failure)) {}

  bool ok() const { return value_.has_value(); }
  const std::string& message() const { return status_.message(); }
  Result In(std::string_view context) && {
    status_ = std::move(status_).In(context);
    return std::move(*this);
  }
  Status status() && { return std::move(status_); }
  T value() && { return *std::move(value_); }

 private:
  std::optional<T> value_;
  Status status_;
};

}  // namespace skiff::lite

// Yields the value of a Status or Result, or returns its failure from the enclosing function.
#define SKIFF_TRY(...)                                             \
  __extension__({                                                  \
    auto skiff_tried = (__VA_ARGS__);                              \
    if (!skiff_tried.ok()) return std::move(skiff_tried).status(); \
    std::move(skiff_tried).value();                                \
  })

#define SKIFF_REQUIRE(condition, ...)                           \
  do {                                                          \
    if (!(condition)) return ::skiff::lite::Error(__VA_ARGS__); \
  } while (false)
