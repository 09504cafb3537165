#include <cstring>

#include "lite/core/ops/index.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// Smaller is better. Keys let one sort serve every type.
using Entry = std::pair<uint64_t, int64_t>;  // A key and an index.

template <typename T>
uint64_t AscendingKey(T value) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
  const double wide = static_cast<double>(value) + 0.0;  // Which makes -0 into 0.
  const auto bits = std::bit_cast<uint64_t>(wide);
  return wide != wide ? UINT64_MAX : (bits & kSign) != 0 ? ~bits : bits | kSign;
}

// Finding the true elements of a mask needs no sort. Gives false, with the entries in some order,
// if fewer than k have the best key.
bool MoveBestAhead(Entry* entries, int64_t length, int64_t k) {
  const uint64_t best = std::min_element(entries, entries + length)->first;
  int64_t found = 0;
  for (int64_t i = 0; i < length; ++i) {
    if (entries[i].first == best) std::swap(entries[found++], entries[i]);
  }
  return found >= k;
}

class TopKKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    return {.scratch_bytes = call.in()[0].shape[call.op<TopK>().axis] * int64_t{sizeof(Entry)}};
  }

  Status Run(const Call& call) override {
    const auto& op = call.op<TopK>();
    const Tensor& in = call.in()[0];
    const int64_t length = in.shape[op.axis], k = call.out().shape[op.axis],
                  step = Strides(in.shape)[op.axis], size = SizeOf(in.type);
    const uint64_t flip = op.largest ? UINT64_MAX : 0;
    const auto choose = [&](int64_t lane, Entry* entries) {
      const int64_t from = LaneStart(lane, length, step), to = LaneStart(lane, k, step);
      VisitType(in.type, [&]<typename T>(T) {
        for (int64_t i = 0; i < length; ++i) {
          entries[i] = {AscendingKey(in.as<T>()[from + i * step]) ^ flip, i};
        }
      });
      if (in.type != DataType::kBool || !MoveBestAhead(entries, length, k)) {
        std::partial_sort(entries, entries + k, entries + length);
      }
      for (int64_t i = 0; i < k; ++i) {
        std::memcpy(call.out().as<char>() + (to + i * step) * size,
                    in.as<char>() + (from + entries[i].second * step) * size, size);
        call.out(1).as<int64_t>()[to + i * step] = entries[i].second;
      }
    };
    call.pool.For(in.count() / length, length * 4 * kScalarCost,
                  [&](int64_t lane, int64_t end, int thread) {
                    for (; lane < end; ++lane) choose(lane, call.scratch<Entry>(thread));
                  });
    return {};
  }
};

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<TopK>() {
  return Create<TopKKernel>();
}

}  // namespace skiff::lite::host
