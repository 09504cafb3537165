#include "lite/fpga/sim/simulator.h"

#include <DefaultCore.h>
#include <SmallCore.h>

#include "lite/fpga/sim/bus.h"
#include "skiff/fpga_simulator.h"

namespace skiff::lite::fpga {
namespace {

// Time passes only while the driver is being called.
template <typename Core>
class Simulator final : public Driver {
 public:
  explicit Simulator(Faults* faults)
      : faults_(faults != nullptr ? *faults : no_faults_), bus_(*memory_, faults_) {
    context_.threads(1);
    context_.randReset(faults != nullptr ? 2 : 0);
    context_.randSeed(static_cast<int>(faults_.seed));
    core_ = std::make_unique<Core>(&context_);
    core_->s_axi_awvalid = core_->s_axi_wvalid = core_->s_axi_arvalid = 0;
    core_->s_axi_bready = core_->s_axi_rready = core_->aresetn = 0;
    for (int i = 0; i < kResetCycles; ++i) Edge();
    const Bus::Master master = MasterPins();
    bus_.Require(!master.ar.valid && !master.aw.valid && !master.w.valid && !core_->s_axi_bvalid &&
                     !core_->s_axi_rvalid && !core_->irq,
                 "nothing is valid during reset");
    core_->aresetn = 1;
  }

  // The core leaves whichever context is current on this thread.
  ~Simulator() override { Verilated::threadContextp(&context_); }

  std::string Description() const override { return "simulated FPGA core"; }
  Result<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    return memory_->Allocate(bytes);
  }
  uint64_t BusAddress(const void* data) const override { return memory_->BusAddress(data); }
  Status GiveToCore(const void* data, int64_t bytes) override {
    return memory_->Clean(data, bytes);
  }
  Status TakeFromCore(const void* data, int64_t bytes) override {
    return memory_->Invalidate(data, bytes);
  }
  Status Acquire() override {
    holder_.lock();
    return {};
  }
  void Release() override { holder_.unlock(); }

  uint32_t Read(Register which) override {
    const std::lock_guard lock(holder_);
    core_->s_axi_araddr = static_cast<uint8_t>(which);
    bus_.Require(!core_->s_axi_rvalid, "read data follow an address");
    Handshake(core_->s_axi_arvalid, core_->s_axi_arready);
    Await(core_->s_axi_rvalid);
    const uint32_t value = core_->s_axi_rdata;
    Tick();
    bus_.Require(core_->s_axi_rvalid && core_->s_axi_rdata == value, "R holds still until taken");
    Handshake(core_->s_axi_rready, core_->s_axi_rvalid);
    const auto misread = faults_.misread.find(which);
    return misread != faults_.misread.end() ? misread->second : value;
  }

  void Write(Register which, uint32_t value) override {
    core_->s_axi_awaddr = static_cast<uint8_t>(which);
    core_->s_axi_wdata = value;
    core_->s_axi_wstrb = 0xf;
    core_->s_axi_awvalid = 1;
    Tick();
    bus_.Require(!core_->s_axi_bvalid, "a write's response follows its data");
    Handshake(core_->s_axi_wvalid, core_->s_axi_wready);
    core_->s_axi_awvalid = 0;
    Tick();
    Handshake(core_->s_axi_bready, core_->s_axi_bvalid);
  }

  Result<bool> WaitUntilDone(int64_t cycles) override {
    for (; cycles > 0 && !core_->irq; --cycles) Tick();
    bus_.Require(!core_->irq || bus_.idle(), "every burst ends before the interrupt");
    SKIFF_REQUIRE(bus_.violation() == nullptr,
                  "the FPGA core broke an AXI rule: ", bus_.violation());
    return core_->irq != 0;
  }

 private:
  static constexpr int kResetCycles = 16;  // What Xilinx's reset block gives.

  Bus::Master MasterPins() const {
    const Core& c = *core_;
    return {{c.m_axi_arvalid != 0, c.m_axi_araddr, c.m_axi_arid, c.m_axi_arlen, c.m_axi_arsize,
             c.m_axi_arburst},
            {c.m_axi_awvalid != 0, c.m_axi_awaddr, c.m_axi_awid, c.m_axi_awlen, c.m_axi_awsize,
             c.m_axi_awburst},
            {c.m_axi_wvalid != 0,
             c.m_axi_wlast != 0,
             c.m_axi_wstrb,
             {c.m_axi_wdata[0], c.m_axi_wdata[1], c.m_axi_wdata[2], c.m_axi_wdata[3]}},
            c.m_axi_rready != 0,
            c.m_axi_bready != 0};
  }

  void Edge() {
    const Bus::Slave& slave = bus_.slave();
    Core& c = *core_;
    c.m_axi_arready = slave.ar_ready;
    c.m_axi_awready = slave.aw_ready;
    c.m_axi_wready = slave.w_ready;
    c.m_axi_rvalid = slave.r_valid;
    c.m_axi_rlast = slave.r_last;
    c.m_axi_rid = slave.r_id;
    c.m_axi_rresp = slave.r_response;
    std::ranges::copy(slave.r_data, c.m_axi_rdata.data());
    c.m_axi_bvalid = slave.b_valid;
    c.m_axi_bid = 0;
    c.m_axi_bresp = slave.b_response;
    c.aclk = 0;
    c.eval();
    c.aclk = 1;
    c.eval();
  }

  // AXI lets no output follow an input within a cycle, so the pins can be read before it.
  void Tick() {
    const Bus::Master master = MasterPins();
    Edge();
    bus_.Clock(master);
  }

  void Await(const uint8_t& pin) {
    for (int i = 0; i < kResetCycles && pin == 0; ++i) Tick();
    bus_.Require(pin != 0, "the registers answer");
  }

  void Handshake(uint8_t& ours, const uint8_t& theirs) {
    ours = 1;
    Await(theirs);
    Tick();
    ours = 0;
  }

  Faults no_faults_;
  Faults& faults_;
  const std::shared_ptr<SimulatedMemory> memory_ = std::make_shared<SimulatedMemory>();
  Bus bus_;
  VerilatedContext context_;
  std::unique_ptr<Core> core_;
  std::recursive_mutex holder_;
};

}  // namespace

std::shared_ptr<Driver> OpenSimulator(SimulatedBuild build, Faults* faults) {
  if (build == SimulatedBuild::kSmall) return std::make_shared<Simulator<SmallCore>>(faults);
  return std::make_shared<Simulator<DefaultCore>>(faults);
}

}  // namespace skiff::lite::fpga

const skiff_fpga_simulator* skiff_fpga_simulator_of(const char* build) {
  using skiff::lite::fpga::OpenSimulator, skiff::lite::fpga::SimulatedBuild;
  static constexpr skiff_fpga_simulator kDefault{
      [] { return OpenSimulator(SimulatedBuild::kDefault); }};
  static constexpr skiff_fpga_simulator kSmall{
      [] { return OpenSimulator(SimulatedBuild::kSmall); }};
  const std::string_view name = build != nullptr ? build : "";
  return name == "default" ? &kDefault : name == "small" ? &kSmall : nullptr;
}
