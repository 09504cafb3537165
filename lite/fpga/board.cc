#include "lite/fpga/board.h"

#include <dirent.h>
#include <fcntl.h>

#include <chrono>
#include <tuple>

#include "lite/core/read_number.h"
#include "lite/fpga/dma_buffer.h"

namespace skiff::lite::fpga {
namespace {

constexpr int64_t kRegisterBytes = 256;
// A run gets the time that its cycles take at 10 MHz, and a margin for a crowded bus.
constexpr int64_t kCyclesPerMillisecond = 10'000, kMarginMilliseconds = 500;

int64_t Milliseconds() {
  using std::chrono::steady_clock;
  return steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

// Orders registers against memory as the core sees them. On ARM, C++ orders only among processors.
void Barrier() {
#if defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH >= 7)
  asm volatile("dsb sy" ::: "memory");
#else
  __sync_synchronize();
#endif
}

// The kernel masks the interrupt each time that it fires.
Status Unmask(const DeviceFile& interrupt) {
  const int32_t enable = 1;
  return interrupt.Write(&enable, sizeof enable).In("the core's interrupt cannot be enabled");
}

class BoardDriver final : public Driver {
 public:
  BoardDriver(DeviceFile turn, std::shared_ptr<char> registers, DeviceFile interrupt,
              std::shared_ptr<DmaBuffer> memory)
      : turn_(std::move(turn)),
        registers_(std::move(registers)),
        interrupt_(std::move(interrupt)),
        memory_(std::move(memory)) {}

  std::string Description() const override {
    return Cat(turn_.path(), ", with ", memory_->size() >> 20, " MB of DMA memory");
  }

  Result<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    std::shared_ptr<void> block = SKIFF_TRY(memory_->Allocate(bytes));
    // The block may have been a dead process's, whose run still writes to it.
    const std::lock_guard guard(thread_turn_);
    if (!acquired_ && (Read(Register::kStatus) & kBusy)) {
      SKIFF_TRY(Acquire());
      const Turn held(this);
      SKIFF_TRY(Stop());
    }
    return block;
  }

  uint64_t BusAddress(const void* data) const override { return memory_->BusAddress(data); }
  Status GiveToCore(const void* data, int64_t bytes) override {
    return memory_->HandTo(DmaBuffer::Owner::kCore, data, bytes);
  }
  Status TakeFromCore(const void* data, int64_t bytes) override {
    return memory_->HandTo(DmaBuffer::Owner::kProcessor, data, bytes);
  }

  Status Acquire() override {
    SKIFF_TRY(turn_.RefuseForkedChild());  // The mutex may have been copied locked.
    thread_turn_.lock();
    acquired_ = true;
    Turn undo(this);
    SKIFF_TRY(turn_.Lock(0, 1));
    std::ignore = undo.release();
    return {};
  }

  void Release() override {
    turn_.Unlock(0, 1);
    acquired_ = false;
    thread_turn_.unlock();
  }

  uint32_t Read(Register which) override {
    const uint32_t value = At(which);
    Barrier();
    return value;
  }

  void Write(Register which, uint32_t value) override {
    Barrier();
    At(which) = value;
  }

  // An interrupt only prompts a look at the status: it may be from another process's run. None is
  // lost, since it is a level.
  Result<bool> WaitUntilDone(int64_t cycles) override {
    const int64_t deadline = Milliseconds() + cycles / kCyclesPerMillisecond + kMarginMilliseconds;
    while (true) {
      // The clock comes first, so that a thread that was held up does not blame the core.
      const int64_t left = deadline - Milliseconds();
      if (Read(Register::kStatus) & kDone) return true;
      if (left <= 0) return false;
      SKIFF_TRY(Unmask(interrupt_));
      SKIFF_TRY(interrupt_.Poll(left));
      int32_t count = 0;
      SKIFF_TRY(interrupt_.Read(&count, sizeof count));
    }
  }

 private:
  volatile uint32_t& At(Register which) const {
    return *reinterpret_cast<volatile uint32_t*>(registers_.get() + static_cast<uint32_t>(which));
  }

  // A lock on the node keeps out other drivers, and the mutex other threads of this one.
  const DeviceFile turn_;
  std::recursive_mutex thread_turn_;
  bool acquired_ = false;
  const std::shared_ptr<char> registers_;
  const DeviceFile interrupt_;
  const std::shared_ptr<DmaBuffer> memory_;
};

}  // namespace

std::optional<Board> FindBoard(const std::string& root) {
  const std::string devices = root + "/sys/class/uio/";
  const std::unique_ptr<DIR, decltype([](DIR* open) { closedir(open); })> folder(
      opendir(devices.c_str()));
  if (!folder) return {};
  while (const dirent* entry = readdir(folder.get())) {
    const std::string attributes = devices + entry->d_name;
    const SmallFile file((attributes + "/name").c_str());
    // Since Linux 6.10 the name may end in the node's address.
    const std::string_view name(file.text.data(), std::strcspn(file.text.data(), "@\n"));
    if (name != "skiff") continue;
    const std::string node = root + "/dev/" + entry->d_name;
    return Board{node, node, attributes, root + "/dev/skiff-dma",
                 root + "/sys/class/u-dma-buf/skiff-dma"};
  }
  return {};
}

Result<std::shared_ptr<Driver>> OpenBoard(const Board& board) {
  const std::string map = board.uio_attributes + "/maps/map0/";
  const uint64_t size = SKIFF_TRY(RequireNumber(map + "size"));
  // Where the registers begin in their page.
  const uint64_t offset = SKIFF_TRY(RequireNumber(map + "offset"));
  SKIFF_REQUIRE(offset < size && size - offset >= kRegisterBytes, board.registers,
                " maps too little for the core's ", kRegisterBytes,
                " bytes of registers; raise the size in its device-tree node's reg");
  DeviceFile node = SKIFF_TRY(DeviceFile::Open(board.registers, O_RDWR));
  const std::shared_ptr<char> page = SKIFF_TRY(node.Map(offset + kRegisterBytes));
  DeviceFile interrupt = SKIFF_TRY(DeviceFile::Open(board.interrupt, O_RDWR));
  SKIFF_TRY(Unmask(interrupt));  // Fails if the device tree gives none.
  auto memory = SKIFF_TRY(DmaBuffer::Open(board.memory, board.memory_attributes));
  return std::shared_ptr<Driver>(std::make_shared<BoardDriver>(
      std::move(node), std::shared_ptr<char>(page, page.get() + offset), std::move(interrupt),
      std::move(memory)));
}

}  // namespace skiff::lite::fpga
