// What the tests' own operator new can tell, and be told.
#pragma once

#include <cstdint>

namespace skiff::lite {

// What it has given out and not got back, on any thread.
int64_t LiveBlocks();
int64_t LiveBytes();

// Grants this thread so many requests, and refuses the next.
class Shortage {
 public:
  // A lasting one also refuses all the rest, until the call that met it returns.
  Shortage(int64_t granted, bool lasting) : left_(granted), lasting_(lasting) {}

  // Only the requests that `call` makes count.
  auto During(const auto& call) {
    struct End {
      ~End() { current_ = nullptr; }
    } const end;
    current_ = struck() ? nullptr : this;
    return call();
  }
  int64_t left() const { return left_; }
  bool struck() const { return left_ < 0; }

  // Makes a request. It is for operator new, and for whatever else a test lets run out.
  static bool Refuses() {
    Shortage* const now = current_;
    if (now == nullptr || (now->exempt != nullptr && now->exempt())) return false;
    return --now->left_ == -1 || (now->struck() && now->lasting_);
  }

  bool (*exempt)() = nullptr;  // True while code that is not under test runs.

 private:
  static inline thread_local Shortage* current_ = nullptr;
  int64_t left_;
  bool lasting_;
};

}  // namespace skiff::lite
