#include "lite/fpga/sim/bus.h"

#include <algorithm>

#include "lite/fpga/commands.h"

namespace skiff::lite::fpga {
namespace {

constexpr int64_t kLatency = 40;
constexpr size_t kOpenBursts = 16;
constexpr uint8_t kSlaveError = 2, kDecodeError = 3;

}  // namespace

Bus::Bus(SimulatedMemory& memory, Faults& faults)
    : memory_(memory), faults_(faults), random_(faults.seed) {
  for (auto* bursts : {&reads_, &writes_, &responses_}) bursts->reserve(kOpenBursts);
}

void Bus::Require(bool obeyed, const char* rule) {
  if (!obeyed && violation_ == nullptr) violation_ = rule;
}

bool Bus::Proceeds() {
  return faults_.beats_until_hang != 0 &&
         (faults_.stall_percent == 0 || static_cast<int>(random_() % 100) >= faults_.stall_percent);
}

bool Bus::Strikes(int64_t& countdown) {
  if (faults_.beats_until_hang > 0) --faults_.beats_until_hang;
  if (countdown < 0) return false;
  return --countdown < 0;
}

void Bus::Accept(const AddressChannel& channel, std::vector<Burst>& bursts) {
  const int beats = channel.length + 1;
  Require(channel.size == 4 && channel.burst == 1 && channel.address % kBeat == 0,
          "bursts are incrementing, and of whole beats");
  Require(channel.address % 4096 + beats * kBeat <= 4096, "no burst crosses 4 KB");
  bursts.push_back({channel.address, beats, channel.id, now_ + kLatency - 1});
}

void Bus::Clock(const Master& master) {
  Require(!waiting_.ar.valid || master.ar == waiting_.ar, "AR holds still until it is taken");
  Require(!waiting_.aw.valid || master.aw == waiting_.aw, "AW holds still until it is taken");
  Require(!waiting_.w.valid || master.w == waiting_.w, "W holds still until it is taken");
  waiting_ = master;
  waiting_.ar.valid &= !slave_.ar_ready;
  waiting_.aw.valid &= !slave_.aw_ready;
  waiting_.w.valid &= !slave_.w_ready;
  ClockReads(master);
  ClockWrites(master);
  ++now_;
}

void Bus::ClockReads(const Master& master) {
  if (master.ar.valid && slave_.ar_ready) Accept(master.ar, reads_);
  slave_.ar_ready = reads_.size() < kOpenBursts && Proceeds();
  if (slave_.r_valid && !master.r_ready) return;

  // Bursts of different IDs may interleave.
  auto burst = reads_.begin();
  if (faults_.stall_percent > 0 && !reads_.empty()) {
    burst = std::ranges::find(reads_, reads_[random_() % reads_.size()].id, &Burst::id);
  }
  slave_.r_valid = burst != reads_.end() && burst->due <= now_ && Proceeds();
  if (!slave_.r_valid) return;
  const bool found = memory_.ReadBeat(burst->address, slave_.r_data.data());
  slave_.r_response = Strikes(faults_.reads_until_error) ? kSlaveError : found ? 0 : kDecodeError;
  slave_.r_id = burst->id;
  slave_.r_last = --burst->beats == 0;
  burst->address += kBeat;
  if (slave_.r_last) reads_.erase(burst);
}

void Bus::ClockWrites(const Master& master) {
  if (master.aw.valid && slave_.aw_ready) Accept(master.aw, writes_);
  if (master.w.valid && slave_.w_ready) {
    Burst& burst = writes_.front();
    if (Strikes(faults_.writes_until_error)) {
      burst.response = kSlaveError;
    } else if (!memory_.WriteBeat(burst.address, master.w.data.data(), master.w.strobes)) {
      burst.response = kDecodeError;
    }
    burst.address += kBeat;
    Require(master.w.last == (--burst.beats == 0), "WLAST marks a burst's last beat, and no other");
    if (burst.beats == 0) {
      burst.due = now_ + kLatency - 1;
      responses_.push_back(burst);
      writes_.erase(writes_.begin());
    }
  }
  // A slave may wait for data before it takes an address, so the master must not wait the other
  // way.
  const bool wants_data = faults_.stall_percent > 0 && writes_.empty() && !master.w.valid;
  slave_.aw_ready = writes_.size() < kOpenBursts && !wants_data && Proceeds();
  slave_.w_ready = !writes_.empty() && Proceeds();

  if (slave_.b_valid && !master.b_ready) return;
  slave_.b_valid = !responses_.empty() && responses_.front().due <= now_ && Proceeds();
  if (!slave_.b_valid) return;
  slave_.b_response = responses_.front().response;
  responses_.erase(responses_.begin());
}

}  // namespace skiff::lite::fpga
