// Each fault of the device gives a Status that names it, and the next run works.
#include <gmock/gmock.h>

#include "fpga/byte_layers.h"
#include "harness/harness.h"
#include "harness/simulated_fpga.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

using ::testing::HasSubstr;

class FpgaFaults : public ::testing::Test {
 protected:
  FpgaFaults() {
    TestGraph g;
    const ValueId x = Convolve(g, g.In({1, 20, 20, 8}, DataType::kUInt8), 3, 48);
    graph_ =
        std::make_shared<Graph>(Take(Optimize(g.Finish({Convolve(g, x, 1, 32)}), AllKernels())));
    input_ = SampleInput(graph_->values[graph_->inputs[0]], 1, 0);
    executor_ = Take(Executor::Create(graph_, {fpga_.backends}));
  }

  std::span<const Tensor> Inputs() const { return {static_cast<const Tensor*>(&input_), 1}; }

  std::string Failure() {
    const Status status = executor_->Run(Inputs());
    return status.ok() ? "" : status.message();
  }

  void ExpectTheNextRunWorks() {
    const auto cpu = OpenExecutor(*graph_);
    Take(cpu->Run(Inputs()));
    ASSERT_EQ(Failure(), "");
    const Tensor& want = cpu->output(0);
    EXPECT_TRUE(std::equal(want.as<char>(), want.as<char>() + want.bytes(),
                           executor_->output(0).as<char>()));
  }

  template <typename Command>
  std::string FailureOf(const Command& command, int64_t bytes = sizeof(Command)) {
    const std::shared_ptr<void> list = Take(fpga_.core->Allocate(sizeof command));
    *static_cast<Command*>(list.get()) = command;
    Take(fpga_.core->driver().GiveToCore(list.get(), sizeof command));
    const Result<fpga::Stamp> result = fpga_.core->Run(list.get(), bytes, 0);
    return result.ok() ? "" : result.message();
  }

  SimulatedFpga fpga_{SimulatedFpga::kCramped, 30};
  std::shared_ptr<Graph> graph_;
  Value input_;
  std::unique_ptr<Executor> executor_;
};

TEST_F(FpgaFaults, BusErrors) {
  for (const int64_t beat : {0, 1, 17, 100, 333, 1500}) {
    fpga_.faults.reads_until_error = beat;
    EXPECT_THAT(Failure(), HasSubstr("bus error while reading"));
    ExpectTheNextRunWorks();
    fpga_.faults.writes_until_error = beat;
    EXPECT_THAT(Failure(), HasSubstr("bus error while writing"));
    ExpectTheNextRunWorks();
  }
}

TEST_F(FpgaFaults, ABusThatHangs) {
  for (const int64_t beat : {0, 900}) {
    fpga_.faults.beats_until_hang = beat;
    EXPECT_THAT(Failure(), HasSubstr("FPGA is hung"));
    EXPECT_THAT(Failure(), HasSubstr("FPGA is hung"));
    fpga_.faults.beats_until_hang = -1;
    ExpectTheNextRunWorks();
  }
}

TEST_F(FpgaFaults, ACommandThatWaitsForever) {
  EXPECT_THAT(FailureOf(fpga::Computation{{fpga::Opcode::kMax, {1, 0, 0}}}),
              HasSubstr("FPGA hung"));
  ExpectTheNextRunWorks();
}

TEST_F(FpgaFaults, IllegalCommands) {
  using enum fpga::Opcode;
  EXPECT_EQ(FailureOf(fpga::Computation{{kMax}}), "");
  for (const std::string& failure : {
           FailureOf(fpga::Transfer{}),
           FailureOf(fpga::Transfer{{static_cast<fpga::Opcode>(0x105)}, 0, 0, 16}),
           FailureOf(fpga::Transfer{{kLoad}, 0, 0, 0}),
           FailureOf(fpga::Transfer{{kStore}, 0, 0xfffffff8, 16}),
           FailureOf(fpga::WeightStream{.pieces = 1, .tiles = 1, .tile_rows = 5}),
           FailureOf(fpga::Computation{.header = {kMax}, .rows = 0}),
           FailureOf(fpga::Computation{.header = {kConvolve}, .tiles = 512}),
           FailureOf(fpga::Computation{{kMax}}, 3 * fpga::kBeat),
       }) {
    EXPECT_THAT(failure, HasSubstr("illegal command"));
  }
  ExpectTheNextRunWorks();
}

TEST_F(FpgaFaults, OtherHardware) {
  using enum fpga::Register;
  for (const auto& [which, message] :
       {std::pair(kVersion, "hardware version 32, but"),
        std::pair(kIdentity, "does not hold Skiff's core"), std::pair(kDepth, "sizes out of range"),
        std::pair(kLanes, "a core of other sizes")}) {
    fpga_.faults.misread[which] = 32;
    EXPECT_THAT(Failure(), HasSubstr(message));
    fpga_.faults.misread.erase(which);
    ExpectTheNextRunWorks();
  }
  fpga::Faults newer{.misread = {{kVersion, 2}}};
  const auto opened =
      fpga::Accelerator::Open(OpenSimulator(fpga::SimulatedBuild::kSmall, &newer), {});
  ASSERT_FALSE(opened.ok());
  EXPECT_THAT(opened.message(), HasSubstr("hardware version 2, but this library drives version 1"));
}

}  // namespace
}  // namespace skiff::lite
