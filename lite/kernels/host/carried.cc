// The operators whose results depend on what a predictor carries from run to run.
#include "lite/core/ops/carry.h"
#include "lite/core/ops/noise.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// The n-th number of the SplitMix64 sequence that starts at `key`.
uint64_t Drawn(uint64_t key, uint64_t n) {
  uint64_t x = key + (n + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

Status RunCarry(const Call& call) {
  const Operands in = call.in();
  Tensor given = in[0];
  if (call.carried && in.size() > 1) {
    std::string& next = call.carried->next_variables;
    next.clear();
    for (int i = 1; i < in.size(); ++i) next.append(in[i].as<char>(), in[i].bytes());
    call.carried->variables.reserve(next.size());  // The two swap after each run.
  } else if (call.carried) {
    const int64_t offset = call.op<Carry>().offset;
    std::string& last = call.carried->variables;
    if (offset + given.bytes() <= std::ssize(last)) given.data = last.data() + offset;
  }
  CopyUnlessSame(given, call.out());
  return {};
}

Status RunNoise(const Call& call) {
  constexpr int kBits = std::numeric_limits<float>::digits;
  const auto& op = call.op<Noise>();
  const uint64_t entropy = call.carried && !op.seeded ? call.carried->entropy : 0;
  const uint64_t key = Drawn(Drawn(entropy, op.stream), call.trip);
  float* out = call.out().as();
  for (int64_t i = 0, count = call.out().count(); i < count; ++i) {
    out[i] = static_cast<float>(static_cast<int32_t>(Drawn(key, i) >> (64 - kBits))) / (1 << kBits);
  }
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Carry>() {
  return Stateless<RunCarry>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Noise>() {
  return Stateless<RunNoise>();
}

}  // namespace skiff::lite::host
