#pragma once

#include <cstring>

#include "lite/core/tensor.h"

namespace skiff::lite {

// Host memory that is kept for the next use, and never shrinks.
class GrowingBuffer {
 public:
  // Growing loses the contents. With `zeroed`, the new memory starts as zeros.
  [[gnu::noinline]] void* AtLeast(int64_t bytes, bool zeroed = false) {
    if (!data_ || bytes_ < bytes) {
      bytes = std::max(bytes, bytes_ + bytes_ / 2);  // A cache of keys grows in every run.
      data_ = AllocateHost(bytes);
      bytes_ = bytes;
      if (zeroed) std::memset(data(), 0, bytes);
    }
    return data();
  }
  void* data() const { return data_.get(); }

 private:
  std::shared_ptr<void> data_;
  int64_t bytes_ = 0;
};

}  // namespace skiff::lite
