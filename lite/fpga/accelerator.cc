#include "lite/fpga/accelerator.h"

#include <bit>
#include <cstring>

#include "lite/core/ops/list.h"
#include "lite/fpga/board.h"

namespace skiff::lite::fpga {
namespace {

// For a bus that others keep busy.
constexpr int64_t kPatience = 16;

Result<Build> ReadBuild(Driver& driver) {
  SKIFF_REQUIRE(driver.Read(Register::kIdentity) == kIdentity,
                "the FPGA does not hold Skiff's core; load its bitstream");
  const uint32_t version = driver.Read(Register::kVersion);
  SKIFF_REQUIRE(version == kVersion, "the FPGA's core is hardware version ", version,
                ", but this library drives version ", kVersion,
                "; load a bitstream built from this release's RTL");
  const Build build{driver.Read(Register::kLanes), driver.Read(Register::kDepth),
                    driver.Read(Register::kScratchBytes), driver.Read(Register::kWeightTiles),
                    driver.Read(Register::kPartialSums)};
  const auto within = [](int64_t size, int64_t least, int64_t most) {
    return size >= least && size <= most && std::has_single_bit(static_cast<uint64_t>(size));
  };
  SKIFF_REQUIRE(
      within(build.lanes, 16, 256) && within(build.depth, 4, std::min<int64_t>(build.lanes, 64)) &&
          within(build.scratch_bytes, 1 << 12, 1 << 23) && within(build.weight_tiles, 8, 1 << 15) &&
          within(build.partial_sums, 2, 1 << 15),
      "the FPGA's core reports sizes out of range; build it with the parameters that "
      "docs/fpga.md allows");
  return build;
}

}  // namespace

Result<std::shared_ptr<Accelerator>> Accelerator::Open(std::shared_ptr<Driver> driver,
                                                       std::shared_ptr<Device> processor) {
  const Build build = SKIFF_TRY(ReadBuild(*driver));
  return std::make_shared<Accelerator>(std::move(driver), std::move(processor), build);
}

Result<std::shared_ptr<Accelerator>> OpenDevice(const skiff_fpga_simulator* simulator,
                                                std::shared_ptr<Device> processor) {
  const std::optional<Board> board = FindBoard();
  SKIFF_REQUIRE(
      board || simulator != nullptr,
      "target 'fpga' is absent: no UIO device is named 'skiff'; load the bitstream and its "
      "overlay, or use the cpu target");
  return Accelerator::Open(board ? SKIFF_TRY(OpenBoard(*board)) : simulator->open(),
                           std::move(processor));
}

Result<std::shared_ptr<void>> Accelerator::Allocate(int64_t bytes) {
  SKIFF_TRY(Recover());
  return driver_->Allocate(bytes);
}

std::string Accelerator::Description() const {
  return Cat(driver_->Description(), ", ", build_.lanes, " x ", build_.depth, " multipliers");
}

Status Accelerator::Download(const void* from, void* to, int64_t bytes) {
  std::memcpy(to, from, bytes);
  return {};
}

bool Accelerator::Keeps(const Node& node) const {
  return node.As<IntegerConv>() || node.As<IntegerBinary>() || node.As<Pool>();
}

const char* Accelerator::Refusal(const Node& node) const {
  if (const auto* conv = node.As<IntegerConv>()) {
    return conv->gives_floats ? "its result is in float, and the FPGA gives only bytes" : nullptr;
  }
  if (!node.As<Conv>() && !node.As<MatMul>() && !node.As<DynamicMatMul>()) return nullptr;
  return "the FPGA computes only in int8; quantize the model with "
         "skiff_opt --precision=int8 --calibration=DIR";
}

Status Accelerator::Stop() {
  hung_ = true;
  SKIFF_TRY(driver_->Stop());
  hung_ = false;
  return {};
}

Status Accelerator::Recover() {
  if (!hung_) return {};
  SKIFF_TRY(driver_->Acquire());
  const Turn held(driver_.get());
  return Stop();
}

Result<Stamp> Accelerator::Run(const void* list, int64_t bytes, int64_t expected_cycles) {
  SKIFF_TRY(driver_->Acquire());
  const Turn held(driver_.get());
  SKIFF_REQUIRE(SKIFF_TRY(ReadBuild(*driver_)) == build_,
                "the FPGA now holds a core of other sizes; open the predictor again");
  SKIFF_TRY(Stop());
  return RunAcquired(list, bytes, expected_cycles);
}

Result<Stamp> Accelerator::RunAcquired(const void* list, int64_t bytes, int64_t expected_cycles) {
  const uint64_t address = driver_->BusAddress(list);
  driver_->Write(Register::kListLow, address);
  driver_->Write(Register::kListHigh, address >> 32);
  driver_->Write(Register::kListBeats, bytes / kBeat);
  driver_->Write(Register::kControl, kStart);
  hung_ = true;
  if (!SKIFF_TRY(driver_->WaitUntilDone(expected_cycles * kPatience + kLeastCycles))) {
    SKIFF_TRY(Stop());
    return Error(
        "the FPGA hung, and has been stopped; run again, and if it hangs again, check its "
        "clock and reload the bitstream");
  }
  hung_ = false;
  const uint32_t status = driver_->Read(Register::kStatus);
  driver_->Write(Register::kControl, kAcknowledge);
  SKIFF_REQUIRE((status & (kReadError | kWriteError)) == 0, "the FPGA had a bus error while ",
                (status & kReadError) != 0 ? "reading" : "writing",
                "; check that its AXI master can reach all of the DMA memory");
  SKIFF_REQUIRE((status & kIllegalCommand) == 0,
                "the FPGA met an illegal command at or before byte ",
                driver_->Read(Register::kFaultBeat) * kBeat,
                " of its list; run again, and check that nothing else writes to the DMA memory");
  SKIFF_REQUIRE((status & kAborted) == 0, "another program stopped the FPGA; run again");
  return Stamp{driver_->Read(Register::kCycles), driver_->Read(Register::kStalls),
               driver_->Read(Register::kBytesRead), driver_->Read(Register::kBytesWritten)};
}

}  // namespace skiff::lite::fpga
