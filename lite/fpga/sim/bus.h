// The memory behind the core's AXI4 master: 40 cycles of latency, and a beat per cycle each way.
// It also holds the master to the protocol.
#pragma once

#include <array>
#include <random>

#include "lite/fpga/sim/memory.h"
#include "lite/fpga/sim/simulator.h"

namespace skiff::lite::fpga {

class Bus {
 public:
  using Beat = std::array<uint32_t, 4>;

  struct AddressChannel {
    bool valid;
    uint64_t address;
    uint8_t id, length, size, burst;
    friend bool operator==(const AddressChannel&, const AddressChannel&) = default;
  };
  struct WriteChannel {
    bool valid, last;
    uint16_t strobes;
    Beat data;
    friend bool operator==(const WriteChannel&, const WriteChannel&) = default;
  };
  struct Master {
    AddressChannel ar, aw;
    WriteChannel w;
    bool r_ready, b_ready;
  };
  struct Slave {
    bool ar_ready, aw_ready, w_ready, r_valid, r_last, b_valid;
    uint8_t r_id, r_response, b_response;
    Beat r_data;
  };

  Bus(SimulatedMemory& memory, Faults& faults);

  const Slave& slave() const { return slave_; }
  // A rising edge, with what the master drove before it.
  void Clock(const Master& master);
  bool idle() const { return reads_.empty() && writes_.empty() && responses_.empty(); }

  void Require(bool obeyed, const char* rule);
  // The first rule that was broken, or null.
  const char* violation() const { return violation_; }

 private:
  struct Burst {
    uint64_t address;
    int beats;
    uint8_t id;
    int64_t due;
    uint8_t response = 0;
  };

  bool Proceeds();
  bool Strikes(int64_t& countdown);
  void Accept(const AddressChannel& channel, std::vector<Burst>& bursts);
  void ClockReads(const Master& master);
  void ClockWrites(const Master& master);

  SimulatedMemory& memory_;
  Faults& faults_;
  std::minstd_rand random_;
  int64_t now_ = 0;
  Master waiting_{};  // What was offered at the last edge and not taken.
  Slave slave_{};
  std::vector<Burst> reads_, writes_, responses_;
  const char* violation_ = nullptr;
};

}  // namespace skiff::lite::fpga
