// An open device node or sysfs attribute. Failures name the path.
#pragma once

#include <sys/types.h>

#include "lite/core/status.h"

namespace skiff::lite::fpga {

class DeviceFile {
 public:
  // Never blocks in Read or Write.
  static Result<DeviceFile> Open(const std::string& path, int access);
  DeviceFile(DeviceFile&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        opener_(other.opener_) {}
  ~DeviceFile();

  const std::string& path() const { return path_; }
  // Gives how many bytes there were, which may be none.
  Result<size_t> Read(void* data, size_t bytes) const;
  Status Write(const void* data, size_t bytes) const;
  // Returns when there is something to read, when the time is up, or on a signal.
  Status Poll(int64_t milliseconds) const;
  // The first bytes, shared and writable.
  Result<std::shared_ptr<char>> Map(size_t bytes) const;

  // Locks on ranges of bytes. They keep out every other DeviceFile on the path, in any process, and
  // end with their process. A forked child would share them, so it can neither take nor end one.
  Status Lock(int64_t start, int64_t bytes) const;
  Result<bool> TryLock(int64_t start, int64_t bytes) const;
  void Unlock(int64_t start, int64_t bytes) const;
  // The end of some lock that another DeviceFile has in the range, or 0.
  Result<int64_t> EndOfLockIn(int64_t start, int64_t bytes) const;
  Status RefuseForkedChild() const;

 private:
  DeviceFile(std::string path, int descriptor);
  Status Failure(std::string_view verb) const;

  std::string path_;
  int descriptor_;
  pid_t opener_;
};

// The decimal or hexadecimal number in a sysfs attribute.
Result<uint64_t> RequireNumber(const std::string& path);

}  // namespace skiff::lite::fpga
