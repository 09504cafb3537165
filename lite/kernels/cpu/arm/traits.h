// What is particular to ARM: tile sizes, and the operations that Highway lacks or defines loosely.
#pragma once

#include <type_traits>

namespace skiff::lite::cpu::SKIFF_ISA {

// Rows in a matrix tile of 1 to 4 vectors, to fit the registers, and the usual number of vectors.
#if defined(__aarch64__)
constexpr int kTileRows[] = {0, 6, 6, 5, 5};
constexpr int kTileVectors = 4, kRegisters = 32;
#else
constexpr int kTileRows[] = {0, 4, 4, 3, 2};
constexpr int kTileVectors = 2, kRegisters = 16;
#endif
// Rare cases share their code, as the library must be small.
constexpr bool kSavesCode = true;
// A core that runs in order would wait for each load that comes just before its use.
constexpr bool kLoadsAhead = kRegisters == 32;

HWY_INLINE void AddProduct(V& sum, V a, V b) { sum = hn::MulAdd(a, b, sum); }

// Highway's Max and Min would turn a NaN into the bound.
HWY_INLINE V AtLeast(V x, V bound) { return V(vmaxq_f32(x.raw, bound.raw)); }
HWY_INLINE V AtMost(V x, V bound) { return V(vminq_f32(x.raw, bound.raw)); }

// Both are rounded correctly. ARMv7's vectors have only estimates, so there they go lane by lane.
#if defined(__aarch64__)
HWY_INLINE V Divide(V x, V y) { return x / y; }
HWY_INLINE V SquareRoot(V x) { return hn::Sqrt(x); }
#else
HWY_INLINE V Divide(V x, V y) {
  Unroll<kLanes>([&](auto i) SKIFF_INLINE { x.raw[int{i}] /= y.raw[int{i}]; });
  return x;
}
HWY_INLINE V SquareRoot(V x) {
  Unroll<kLanes>([&](auto i) SKIFF_INLINE { x.raw[int{i}] = __builtin_sqrtf(x.raw[int{i}]); });
  return x;
}
#endif

template <int N>
using Index = std::integral_constant<int, N>;

// Emits nothing, but the value must be in a register by now, and no other pin may pass this one.
// That fixes the order of a loop's instructions, whichever the compiler.
template <typename T>
HWY_INLINE void Pin(T& value) {
  if constexpr (requires { value.raw; }) {
    auto raw = value.raw;
    Pin(raw);
    value.raw = raw;
  } else if constexpr (std::is_scalar_v<T>) {
    asm volatile("" : "+r"(value));
  } else {
    asm volatile("" : "+w"(value));
  }
}

// Weights at a fixed offset, which the running routine does not write. Clang would join two such
// loads into one, which is slower on the cores that run in order.
template <typename Raw, int Bytes>
HWY_INLINE Raw LoadWeightsAt(const void* base) {
  Raw weights;
#if defined(__aarch64__)
  asm volatile("ldr %q0, [%1, %2]" : "=w"(weights) : "r"(base), "i"(Bytes));
#else
  weights = vld1q_f32(static_cast<const float*>(base) + Bytes / sizeof(float));
  Pin(weights);
#endif
  return weights;
}

// Into the second cache. Clang would add the offset with an instruction of its own.
HWY_INLINE void Prefetch(const void* base, ptrdiff_t bytes) {
#if defined(__aarch64__)
  asm volatile("prfm pldl2keep, [%0, %1]" : : "r"(base), "r"(bytes));
#else
  __builtin_prefetch(static_cast<const char*>(base) + bytes, 0, 2);
#endif
}

// One stretch of a tile's sums. Each row is loaded once, and add(r, v, step, row, weights) then
// multiplies its lanes in turn. Weights are loaded between the products and ahead of their use, so
// that a core that runs in order does not wait; one that does not loses nothing by it. After the
// last load, advance() moves on to the next stretch.
template <int Rows, int Vectors, int Steps>
HWY_INLINE void MultiplyByLanes(const auto& load_row, const auto& prepare_row,
                                const auto& load_weights, const auto& add, const auto& advance) {
  constexpr int kCount = Steps * Vectors, kAhead = Rows < 3 && Rows * Vectors < 8 ? 4 : 2;
  decltype(load_row(0)) rows[Rows];
  decltype(load_weights(Index<0>(), Index<0>())) weights[kCount];
  const auto fetch = [&]<int N>(Index<N>) SKIFF_INLINE {
    if constexpr (N < kCount) weights[N] = load_weights(Index<N / Vectors>(), Index<N % Vectors>());
  };
  fetch(Index<0>());
  Unroll<Rows>([&](auto r) SKIFF_INLINE { Pin(rows[r] = load_row(r)); });
  Unroll<kAhead - 1>([&](auto i) SKIFF_INLINE { fetch(Index<i + 1>()); });
  Unroll<Rows>([&](auto r) SKIFF_INLINE { prepare_row(rows[r]); });
  Unroll<kCount * Rows>([&]<int N>(Index<N>) SKIFF_INLINE {
    constexpr int kIndex = N / Rows, kRow = N % Rows;
    add(kRow, kIndex % Vectors, Index<kIndex / Vectors>(), rows[kRow], weights[kIndex]);
    if constexpr (kRow == 0) fetch(Index<kIndex + kAhead>());
    if constexpr (N == std::max(kCount - kAhead, 0) * Rows) advance();
  });
}

// Counts each trip at its start, so that the branch at its end has nothing to wait for.
HWY_INLINE void Repeat(ptrdiff_t trips, const auto& body) {
  while (trips != 0) {
    Pin(--trips);
    body();
  }
}

// Adds the products of `fours` times four elements of each row, from element i, to a tile that lies
// within one panel. Moves i and b past them.
template <int Rows, int Vectors>
HWY_INLINE void AddProductsByFours(const float* const (&a)[Rows], ptrdiff_t& i, ptrdiff_t fours,
                                   const float*& b, ptrdiff_t ahead, V (&sums)[Rows * Vectors]) {
  ptrdiff_t offset = i * ptrdiff_t{sizeof(float)};
  i += 4 * fours;
  Repeat(fours, [&]() SKIFF_INLINE {
    MultiplyByLanes<Rows, Vectors, 4>(
        [&](int r) SKIFF_INLINE {
          return hn::LoadU(
              kTag, reinterpret_cast<const float*>(reinterpret_cast<const char*>(a[r]) + offset));
        },
        [](V&) SKIFF_INLINE {},
        [&](auto k, auto v) SKIFF_INLINE {
          return V(LoadWeightsAt<float32x4_t, (k * kPanel + v * kLanes) * sizeof(float)>(b));
        },
        [&]<int K>(int r, int v, Index<K>, V row, V weight) SKIFF_INLINE {
          auto sum = sums[r * Vectors + v].raw;
#if defined(__aarch64__)
          asm volatile("fmla %0.4s, %1.4s, %2.s[%3]"
                       : "+w"(sum)
                       : "w"(weight.raw), "w"(row.raw), "i"(K));
#else
        sum = vmlaq_lane_f32(sum, weight.raw,
                             K < 2 ? vget_low_f32(row.raw) : vget_high_f32(row.raw), K % 2);
        Pin(sum);
#endif
          sums[r * Vectors + v].raw = sum;
        },
        [&]() SKIFF_INLINE {
          Prefetch(b, ahead * ptrdiff_t{sizeof(float)});
          Pin(offset += sizeof(V));
          Pin(b += 4 * kPanel);
        });
  });
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
