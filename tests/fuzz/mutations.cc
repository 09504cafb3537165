#include "fuzz/mutations.h"

#include <cstring>
#include <map>
#include <vector>

namespace skiff::fuzz {
namespace {

// A thing that was lately seen in the same role, in this file or another.
const std::string& Alike(const std::string& role, const std::string& thing, Dice& dice) {
  constexpr size_t kRemembered = 512;
  static std::map<std::string, std::vector<std::string>> seen;
  std::vector<std::string>& things = seen[role];
  (things.size() < kRemembered ? things.emplace_back() : dice.Among(things)) = thing;
  return dice.Among(things);
}

size_t EndOfBrackets(const std::string& text, size_t at) {
  for (int depth = 0; at < text.size();) {
    const char letter = text[at++];
    depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    if (depth == 0) break;
  }
  return at;
}

// A field of the wire format, which does not say whether bytes are a message.
struct Field {
  enum Wire : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

  Wire wire() const { return static_cast<Wire>(key & 7); }

  uint64_t key = 0, number = 0;
  std::string bytes;
  std::vector<Field> inner;  // Instead of `bytes`.
};
using Fields = std::vector<Field>;

bool TakeVarint(std::string_view& rest, uint64_t& number) {
  for (int shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest[0]);
    rest.remove_prefix(1);
    number |= static_cast<uint64_t>(byte & 127) << shift;
    if (byte < 128) return byte != 0 || shift == 0;
  }
  return false;
}

void PutVarint(std::string& bytes, uint64_t number) {
  for (; number >= 128; number >>= 7) bytes += static_cast<char>(number | 128);
  bytes += static_cast<char>(number);
}

bool IsText(std::string_view bytes) {
  for (const char letter : bytes) {
    if (letter < ' ' || letter > '~') return false;
  }
  return true;
}

// Empty if it is no message.
Fields Parse(std::string_view rest) {
  Fields fields;
  while (!rest.empty()) {
    Field& field = fields.emplace_back();
    if (!TakeVarint(rest, field.key) || field.key < 8) return {};
    const Field::Wire wire = field.wire();
    if (wire == Field::kFixed32 || wire == Field::kFixed64) {
      field.number = wire == Field::kFixed32 ? 4 : 8;
    } else if (wire > Field::kBytes || !TakeVarint(rest, field.number)) {
      return {};
    }
    if (wire == Field::kVarint) continue;
    if (field.number > rest.size()) return {};
    field.bytes = rest.substr(0, field.number);
    rest.remove_prefix(field.number);
    if (wire == Field::kBytes && !IsText(field.bytes)) field.inner = Parse(field.bytes);
    if (!field.inner.empty()) field.bytes.clear();
  }
  return fields;
}

std::string Serialize(const Fields& fields) {
  std::string message;
  for (const Field& field : fields) {
    const std::string bytes = field.bytes + Serialize(field.inner);
    PutVarint(message, field.key);
    if (field.wire() == Field::kVarint) PutVarint(message, field.number);
    if (field.wire() == Field::kBytes) PutVarint(message, bytes.size());
    message += bytes;
  }
  return message;
}

struct Spot {
  Field& field() const { return (*among)[index]; }

  Fields* among;
  int64_t index;
  std::string path;
};

void ListSpots(Fields& fields, const std::string& path, std::vector<Spot>& spots) {
  for (int64_t i = 0; i < std::ssize(fields); ++i) {
    const Spot spot{&fields, i, path + static_cast<char>(fields[i].key)};
    spots.push_back(spot);
    ListSpots(fields[i].inner, spot.path, spots);
  }
}

void MutateValue(const Spot& spot, const std::vector<Spot>& spots, Dice& dice) {
  Field& field = spot.field();
  if (field.wire() == Field::kVarint) {
    // Sizes that must agree change together.
    const uint64_t from = field.number, to = dice.Near(static_cast<int64_t>(from));
    const bool everywhere = dice.Below(4) == 0;
    field.number = to;
    for (const Spot& other : spots) {
      if (everywhere && other.field().key == field.key && other.field().number == from) {
        other.field().number = to;
      }
    }
  } else if (field.wire() == Field::kFixed32) {
    const float real = dice.OddFloat();
    std::memcpy(field.bytes.data(), &real, sizeof real);
  } else if (field.inner.empty() && !IsText(field.bytes)) {
    MutateWords(field.bytes, dice);
  } else {
    const Spot& other = dice.Among(spots);
    const bool names = IsText(other.field().bytes) && other.field().inner.empty();
    const std::string own = Serialize({field});
    const Fields alike = Parse(Alike(spot.path, own, dice));
    if (names && field.inner.empty() && dice.Coin()) {
      field.bytes = other.field().bytes;
    } else if (!alike.empty()) {
      field = alike[0];
    }
  }
}

}  // namespace

void MutateBytes(std::string& bytes, Dice& dice) {
  if (bytes.empty() || dice.Below(8) == 0) {
    bytes.resize(dice.Below(std::ssize(bytes) + 8));
  } else {
    const auto byte = static_cast<char>(dice.Below(dice.Coin() ? 9 : 256));
    dice.Among(bytes) = byte;
  }
}

bool MutateWords(std::string& bytes, Dice& dice) {
  if (bytes.size() < 4) return false;
  std::vector<int32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), words.size() * 4);
  // Multiples of 4 are mostly offsets.
  const auto is_likely = [](int32_t word) { return word > -9 && word < 256 && word % 4 != 0; };
  int32_t* word = &dice.Among(words);
  for (int64_t tries = dice.Below(16); tries > 0 && !is_likely(*word); --tries) {
    word = &dice.Among(words);
  }
  const int32_t from = *word;
  const bool real = (from > 1 << 24 || from < -(1 << 24)) && dice.Coin();
  const int32_t to = *word =
      real ? std::bit_cast<int32_t>(dice.OddFloat()) : static_cast<int32_t>(dice.Near(from));
  if (is_likely(from) && dice.Below(4) == 0) {
    for (int32_t& other : words) other = other == from ? to : other;
  }
  std::memcpy(bytes.data(), words.data(), words.size() * 4);
  return true;
}

bool MutateJson(std::string& text, Dice& dice) {
  const size_t mark = text.find_first_of(":,[(", dice.Below(std::ssize(text) + 1));
  const size_t at = mark == text.npos ? mark : text.find_first_not_of(' ', mark + 1);
  if (at == text.npos) return false;
  const bool quoted = text[at] == '"' || text[at] == '\'';
  const bool bracketed = text[at] == '[' || text[at] == '{';
  const size_t end = bracketed ? EndOfBrackets(text, at)
                     : quoted  ? text.find(text[at], at + 1) + 1
                               : text.find_first_of(",]})", at);
  if (end <= at || end == text.npos) return false;
  const std::string token = text.substr(at, end - at);
  if (text[mark] != ':' && dice.Below(3) == 0) {
    text[end] == ',' && dice.Coin() ? text.erase(at, end + 1 - at) : text.insert(at, token + ",");
  } else if (quoted || bracketed) {
    text.replace(at, end - at, Alike(token.substr(0, bracketed ? 4 : 2), token, dice));
  } else {
    text.replace(
        at, end - at,
        dice.Below(16) == 0 ? "1e300" : std::to_string(dice.Near(std::atoll(token.c_str()))));
  }
  return true;
}

bool MutateProtobuf(std::string& message, Dice& dice) {
  Fields fields = Parse(message);
  if (fields.empty()) return false;
  std::vector<Spot> spots;
  ListSpots(fields, "", spots);
  const Spot& spot = dice.Among(spots);
  const auto place = spot.among->begin() + spot.index;
  if (dice.Below(4) > 0) {
    MutateValue(spot, spots, dice);
  } else if (dice.Coin()) {
    spot.among->erase(place);
  } else {
    spot.among->insert(place, Field(*place));
  }
  message = Serialize(fields);
  return true;
}

}  // namespace skiff::fuzz
