// Works out what a command must wait for, from the bytes that earlier ones touched.
#pragma once

#include <map>

#include "lite/fpga/job.h"

namespace skiff::lite::fpga {

class Hazards {
 public:
  // Raises `after` to cover what conflicts with this use, and records it as over at `done`.
  void Use(Bytes bytes, bool writes, const Progress& done, Progress& after) {
    if (bytes.size() == 0) return;
    const auto first = Split(bytes.begin), last = Split(bytes.end);
    for (auto piece = first; piece != last; ++piece) {
      Raise(after, writes ? piece->second.touched : piece->second.written);
      Raise(piece->second.touched, done);
    }
    if (!writes) return;
    pieces_.erase(std::next(first), last);
    first->second = {done, done};
  }

 private:
  struct History {
    Progress written = {}, touched = {};
  };

  static void Raise(Progress& progress, const Progress& to) {
    for (size_t i = 0; i < progress.size(); ++i) progress[i] = std::max(progress[i], to[i]);
  }

  std::map<int64_t, History>::iterator Split(int64_t at) {
    return pieces_.emplace(at, std::prev(pieces_.upper_bound(at))->second).first;
  }

  std::map<int64_t, History> pieces_{{0, {}}};  // By first byte.
};

}  // namespace skiff::lite::fpga
