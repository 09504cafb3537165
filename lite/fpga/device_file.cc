#include "lite/fpga/device_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <system_error>

#include "lite/core/read_number.h"

namespace skiff::lite::fpga {
namespace {

template <typename Call>
auto DespiteSignals(Call call) {
  while (true) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

// In 32 bits these locks need fcntl64, which glibc and Bionic do not offer under one name.
using Range = struct flock64;
#ifdef __NR_fcntl64
constexpr long kFcntl = __NR_fcntl64;
#else
constexpr long kFcntl = __NR_fcntl;
#endif

std::optional<Range> Fcntl(int descriptor, int command, short type, int64_t start, int64_t bytes) {
  Range lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = start;
  lock.l_len = bytes;
  if (DespiteSignals([&] { return syscall(kFcntl, descriptor, command, &lock); }) < 0) return {};
  return lock;
}

}  // namespace

DeviceFile::DeviceFile(std::string path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor), opener_(getpid()) {}

DeviceFile::~DeviceFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

Status DeviceFile::Failure(std::string_view verb) const {
  const int cause = errno;
  return Error("cannot ", verb, " ", path_, " (", std::generic_category().message(cause), "); ",
               cause == EACCES || cause == EPERM
                   ? "give this user access, as the udev rules in lite/fpga/kv260 do"
                   : "check the device tree against lite/fpga/kv260/skiff.dtso, and see dmesg");
}

Result<DeviceFile> DeviceFile::Open(const std::string& path, int access) {
  DeviceFile file(path, -1);
  file.descriptor_ = open(path.c_str(), access | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file.descriptor_ < 0) return file.Failure("open");
  return file;
}

Result<size_t> DeviceFile::Read(void* data, size_t bytes) const {
  const ssize_t count = DespiteSignals([&] { return read(descriptor_, data, bytes); });
  if (count < 0 && errno != EAGAIN) return Failure("read");
  return std::max<ssize_t>(count, 0);
}

Status DeviceFile::Write(const void* data, size_t bytes) const {
  const ssize_t count = DespiteSignals([&] { return write(descriptor_, data, bytes); });
  return count == static_cast<ssize_t>(bytes) ? Status() : Failure("write to");
}

Status DeviceFile::Poll(int64_t milliseconds) const {
  pollfd wanted = {descriptor_, POLLIN, 0};
  const int ready = poll(&wanted, 1, std::clamp<int64_t>(milliseconds, 0, INT_MAX));
  return ready >= 0 || errno == EINTR ? Status() : Failure("poll");
}

Result<std::shared_ptr<char>> DeviceFile::Map(size_t bytes) const {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (data == MAP_FAILED) return Failure("map");
  return std::shared_ptr<char>(static_cast<char*>(data), [bytes](char* p) { munmap(p, bytes); });
}

Status DeviceFile::RefuseForkedChild() const {
  SKIFF_REQUIRE(getpid() == opener_, path_,
                " was opened before fork(); load the model again in the child process");
  return {};
}

Status DeviceFile::Lock(int64_t start, int64_t bytes) const {
  SKIFF_TRY(RefuseForkedChild());
  return Fcntl(descriptor_, F_OFD_SETLKW, F_WRLCK, start, bytes) ? Status() : Failure("lock");
}

Result<bool> DeviceFile::TryLock(int64_t start, int64_t bytes) const {
  SKIFF_TRY(RefuseForkedChild());
  if (Fcntl(descriptor_, F_OFD_SETLK, F_WRLCK, start, bytes)) return true;
  if (errno == EAGAIN) return false;
  return Failure("lock");
}

void DeviceFile::Unlock(int64_t start, int64_t bytes) const {
  if (getpid() == opener_) Fcntl(descriptor_, F_OFD_SETLK, F_UNLCK, start, bytes);
}

Result<int64_t> DeviceFile::EndOfLockIn(int64_t start, int64_t bytes) const {
  const std::optional<Range> found = Fcntl(descriptor_, F_OFD_GETLK, F_WRLCK, start, bytes);
  if (!found) return Failure("lock");
  if (found->l_type == F_UNLCK) return 0;
  return found->l_len == 0 ? INT64_MAX : found->l_start + found->l_len;
}

Result<uint64_t> RequireNumber(const std::string& path) {
  const std::optional<int64_t> number = ReadNumber(path.c_str());
  SKIFF_REQUIRE(number, "cannot read a number from ", path,
                "; check its permissions, and that the right driver owns the device");
  return *number;
}

}  // namespace skiff::lite::fpga
