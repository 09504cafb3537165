// The board driver, against files that stand in for sysfs and the device nodes.
#include "lite/fpga/board.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "harness/harness.h"
#include "lite/fpga/device_file.h"

namespace skiff::lite::fpga {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using Block = std::shared_ptr<void>;

constexpr int64_t kMemoryBytes = 1 << 16, kForever = INT64_MAX;
constexpr uint64_t kBusAddress = 0x8'7000'0000;

template <typename Outcome>
std::string MessageOf(const Outcome& outcome) {
  return outcome.ok() ? "no failure" : outcome.message();
}

std::string Contents(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

// Runs `body` in a child process that then dies with no cleanup. Gives whether it returned true.
bool InChild(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class FpgaBoard : public ::testing::Test {
 protected:
  FpgaBoard() {
    EXPECT_TRUE(mkdtemp(root.data()));
    Put("/sys/class/uio/uio0/name", "axi-pmon\n");
    Put("/sys/class/uio/uio4/name", "skiff\n");
    Put("/sys/class/uio/uio4/maps/map0/size", "0x0000000000001000\n");
    Put("/sys/class/uio/uio4/maps/map0/offset", "0x0\n");
    Put("/dev/uio4", std::string(4096, 0));
    Put("/dev/skiff-dma", std::string(kMemoryBytes, 0));
    Put(buffer + "phys_addr", "0x0000000870000000\n");
    Put(buffer + "size", Cat(kMemoryBytes, "\n"));
    Put(buffer + "dma_coherent", "0\n");
    Put(buffer + "sync_for_cpu", "");
    Put(buffer + "sync_for_device", "");
    board = FindBoard(root).value();
    page = Take(Take(DeviceFile::Open(board.registers, O_RDWR)).Map(4096));

    // No file can be both mapped and waited on, so the interrupt is a terminal. Like a UIO node, it
    // is a character device whose writes do not come back as reads.
    termios raw = {};
    cfmakeraw(&raw);
    EXPECT_EQ(grantpt(kernel) | unlockpt(kernel) | tcsetattr(kernel, TCSANOW, &raw), 0);
    board.interrupt = ptsname(kernel);
    stays_open.emplace(Take(DeviceFile::Open(board.interrupt, O_RDWR)));
  }

  ~FpgaBoard() override {
    close(kernel);
    fs::remove_all(root);
  }

  void Put(const std::string& path, const std::string& text) const {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  }

  std::shared_ptr<Driver> Open() const {
    std::shared_ptr<Driver> driver = Take(OpenBoard(board));
    AwaitUnmask();
    return driver;
  }

  volatile uint32_t& Core(Register which) const {
    return reinterpret_cast<uint32_t*>(page.get())[static_cast<uint32_t>(which) / 4];
  }

  void AwaitUnmask() const {
    int32_t value = 0;
    EXPECT_EQ(read(kernel, &value, sizeof value), 4);
    EXPECT_EQ(value, 1);
  }

  void Interrupt(uint32_t status) {
    Core(Register::kStatus) = status;
    ++interrupts;
    EXPECT_EQ(write(kernel, &interrupts, sizeof interrupts), 4);
  }

  std::string root = fs::temp_directory_path() / "skiff-board-XXXXXX";
  const std::string buffer = "/sys/class/u-dma-buf/skiff-dma/";
  Board board;
  std::shared_ptr<char> page;
  int kernel = posix_openpt(O_RDWR | O_NOCTTY);
  std::optional<DeviceFile> stays_open;
  int32_t interrupts = 0;
};

TEST_F(FpgaBoard, IsFoundByItsName) {
  EXPECT_EQ(board.registers, root + "/dev/uio4");
  EXPECT_EQ(FindBoard(root)->interrupt, board.registers);
  EXPECT_THAT(Open()->Description(), HasSubstr("/dev/uio4"));
  Put("/sys/class/uio/uio4/name", "skiff@a0000000\n");
  EXPECT_TRUE(FindBoard(root));
  Put("/sys/class/uio/uio4/name", "skiffle\n");
  EXPECT_FALSE(FindBoard(root));
  EXPECT_FALSE(FindBoard(root + "/nothing"));
}

TEST_F(FpgaBoard, SaysWhyItCannotBeOpened) {
  const auto failure = [&] { return MessageOf(OpenBoard(board)); };
  fs::remove(root + buffer + "sync_for_device");
  EXPECT_THAT(failure(), AllOf(HasSubstr("sync_for_device"), HasSubstr("No such file")));
  Put(buffer + "phys_addr", "0x000000ffffff8000\n");
  EXPECT_THAT(failure(), HasSubstr("40 address bits"));
  Put(buffer + "phys_addr", "none\n");
  EXPECT_THAT(failure(), AllOf(HasSubstr("cannot read a number"), HasSubstr("phys_addr")));
  fs::remove_all(root + buffer);
  EXPECT_THAT(failure(), HasSubstr("load the u-dma-buf module"));
  Put("/sys/class/uio/uio4/maps/map0/size", "0x80\n");
  EXPECT_THAT(failure(), HasSubstr("256 bytes of registers"));
}

TEST_F(FpgaBoard, SaysHowToGetAccess) {
  fs::permissions(root, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(board.registers, fs::perms::none);
  EXPECT_TRUE(InChild([&] {
    constexpr uid_t kNobody = 65534;  // Permissions do not bind root.
    if (geteuid() == 0 && setuid(kNobody) != 0) return false;
    return ::testing::Value(MessageOf(OpenBoard(board)), HasSubstr("udev rules"));
  }));
}

TEST_F(FpgaBoard, RegistersAreTheMappedWords) {
  Core(Register::kLanes) = 64;
  const auto driver = Open();
  EXPECT_EQ(driver->Read(Register::kLanes), 64);
  driver->Write(Register::kListLow, 0x12345678);
  EXPECT_EQ(Core(Register::kListLow), 0x12345678);
  Put("/sys/class/uio/uio4/maps/map0/offset", "0x20\n");
  EXPECT_EQ(Open()->Read(Register::kLanes), 0x12345678);
}

TEST_F(FpgaBoard, BlocksAreAlignedPiecesOfTheBuffer) {
  auto driver = Open();
  const Block empty = Take(driver->Allocate(0)), odd = Take(driver->Allocate(65));
  const Block last = Take(driver->Allocate(3));
  EXPECT_EQ(driver->BusAddress(empty.get()), kBusAddress);
  EXPECT_EQ(driver->BusAddress(odd.get()), kBusAddress + 64);
  EXPECT_EQ(driver->BusAddress(last.get()), kBusAddress + 192);
  driver.reset();
  std::memcpy(last.get(), "abc", 4);
  EXPECT_EQ(Contents(board.memory).substr(192, 3), "abc");
  driver = Open();
  EXPECT_EQ(driver->BusAddress(Take(driver->Allocate(1)).get()), kBusAddress + 256);
}

TEST_F(FpgaBoard, AFullBufferIsRefusedUntilABlockIsFreed) {
  const auto one = Open(), other = Open();
  Block all = Take(one->Allocate(kMemoryBytes));
  EXPECT_THAT(MessageOf(one->Allocate(1)), HasSubstr("raise its size"));
  EXPECT_THAT(MessageOf(other->Allocate(1)), HasSubstr("raise its size"));
  all.reset();
  EXPECT_TRUE(other->Allocate(kMemoryBytes).ok());
  EXPECT_FALSE(other->Allocate(kMemoryBytes + 1).ok());
  EXPECT_FALSE(other->Allocate(INT64_MAX).ok());
}

TEST_F(FpgaBoard, ThreadsAndDriversShareNeitherABlockNorATurn) {
  const std::shared_ptr<Driver> drivers[] = {Open(), Open()};
  std::atomic<int> holders = 0;
  const auto work = [&](char mark) {
    Driver& driver = *drivers[mark % 2];
    std::mt19937 random(mark);
    Block blocks[4];
    std::string_view marked[4];
    for (int i = 0; i < 200; ++i) {
      const size_t which = random() % 4, bytes = 1 + random() % 1000;
      EXPECT_EQ(marked[which].find_first_not_of(mark), std::string_view::npos);
      blocks[which] = Take(driver.Allocate(bytes));
      marked[which] = {static_cast<char*>(std::memset(blocks[which].get(), mark, bytes)), bytes};
      Take(driver.Acquire());
      EXPECT_EQ(++holders, 1);
      std::this_thread::yield();
      --holders;
      driver.Release();
    }
  };
  std::thread threads[4];
  for (char mark = 0; mark < 4; ++mark) threads[int{mark}] = std::thread(work, mark);
  for (std::thread& thread : threads) thread.join();
}

TEST_F(FpgaBoard, CharacterDevicesTakeLocks) {
  const DeviceFile other = Take(DeviceFile::Open(board.interrupt, O_RDWR));
  Take(stays_open->Lock(64, 128));
  EXPECT_FALSE(Take(other.TryLock(0, 65)));
  EXPECT_EQ(Take(other.EndOfLockIn(0, 65)), 192);
  EXPECT_TRUE(Take(other.TryLock(0, 64)));
}

TEST_F(FpgaBoard, CacheUpkeepNamesItsRange) {
  const auto driver = Open();
  const Block block = Take(driver->Allocate(kMemoryBytes));
  const char* data = static_cast<char*>(block.get());
  Take(driver->GiveToCore(data + 0x40, 0x101));
  Take(driver->GiveToCore(data, 0));
  Take(driver->TakeFromCore(data + kMemoryBytes - 17, 17));
  EXPECT_THAT(MessageOf(driver->GiveToCore(data + 1, kMemoryBytes)), HasSubstr("outside"));
  EXPECT_THAT(MessageOf(driver->TakeFromCore(&interrupts, 4)), HasSubstr("outside"));
  EXPECT_EQ(Contents(root + buffer + "sync_for_device"), "0x0000004000000111\n");
  EXPECT_EQ(Contents(root + buffer + "sync_for_cpu"), "0x0000ffe000000021\n");
}

TEST_F(FpgaBoard, OnlyACoherentBufferGoesWithoutUpkeep) {
  const auto upkeep = [&] {
    const auto driver = Open();
    Take(driver->GiveToCore(Take(driver->Allocate(64)).get(), 64));
    return Contents(root + buffer + "sync_for_device");
  };
  Put(buffer + "dma_coherent", "1\n");
  EXPECT_EQ(upkeep(), "");
  fs::remove(root + buffer + "dma_coherent");
  EXPECT_EQ(upkeep(), "0x0000000000000041\n");
}

TEST_F(FpgaBoard, ARunOutlastsStaleInterruptsAndSignalsWithoutAllocating) {
  struct sigaction quiet = {}, before = {};
  quiet.sa_handler = [](int) {};
  sigaction(SIGUSR1, &quiet, &before);
  const auto driver = Open();
  const Block block = Take(driver->Allocate(64));
  std::thread core([&, waiter = pthread_self()] {
    for (int i = 0; i < 20; ++i) {
      AwaitUnmask();
      pthread_kill(waiter, SIGUSR1);
      Interrupt(kBusy);
    }
    AwaitUnmask();
    Interrupt(kDone);
  });
  const int64_t allocations = AllocationCount();
  Take(driver->GiveToCore(block.get(), 64));
  Take(driver->Acquire());
  EXPECT_TRUE(Take(driver->WaitUntilDone(kForever)));
  EXPECT_EQ(Core(Register::kStatus), kDone);
  driver->Release();
  Take(driver->TakeFromCore(block.get(), 64));
  EXPECT_EQ(AllocationCount(), allocations);
  core.join();
  sigaction(SIGUSR1, &before, nullptr);
}

TEST_F(FpgaBoard, AHungCoreTimesOutAndIsRefusedUntilItStops) {
  const auto driver = Open(), other = Open();
  Take(driver->Acquire());
  Interrupt(kBusy);
  EXPECT_FALSE(Take(driver->WaitUntilDone(1000)));
  driver->Release();
  EXPECT_THAT(MessageOf(driver->Allocate(1)), HasSubstr("reload the bitstream"));
  Core(Register::kStatus) = 0;
  Take(other->Acquire());
  other->Release();
}

TEST_F(FpgaBoard, AVanishedDeviceIsAnError) {
  const auto driver = Open();
  close(std::exchange(kernel, -1));
  EXPECT_THAT(MessageOf(driver->WaitUntilDone(kForever)), HasSubstr("interrupt cannot be enabled"));
}

TEST_F(FpgaBoard, TheRunOfADeadProcessIsAbortedBeforeItsMemoryIsReused) {
  const auto driver = Open();
  ASSERT_TRUE(InChild([&] {
    const auto doomed = Open();
    const Block all = Take(doomed->Allocate(kMemoryBytes));
    Take(doomed->Acquire());
    Core(Register::kStatus) = kBusy;
    _exit(0);
    return false;
  }));
  std::thread core([&] {
    AwaitUnmask();
    EXPECT_EQ(Core(Register::kControl), kAbort);
    Interrupt(kDone | kAborted);
  });
  EXPECT_TRUE(driver->Allocate(kMemoryBytes).ok());
  EXPECT_EQ(Core(Register::kControl), kAcknowledge);
  core.join();
}

TEST_F(FpgaBoard, TheHolderMayAllocateWhileItsRunGoesOn) {
  const auto driver = Open();
  Take(driver->Acquire());
  Core(Register::kStatus) = kBusy;
  EXPECT_TRUE(driver->Allocate(1).ok());
  EXPECT_EQ(Core(Register::kControl), 0);
  driver->Release();
}

TEST_F(FpgaBoard, AForkedChildNeitherUsesNorFreesWhatItsParentHolds) {
  const auto driver = Open();
  Block all = Take(driver->Allocate(kMemoryBytes));
  EXPECT_TRUE(InChild([&] {
    all.reset();
    return ::testing::Value(MessageOf(driver->Acquire()), HasSubstr("before fork()")) &&
           ::testing::Value(MessageOf(driver->Allocate(1)), HasSubstr("before fork()"));
  }));
  EXPECT_FALSE(Open()->Allocate(1).ok());
}

}  // namespace
}  // namespace skiff::lite::fpga
