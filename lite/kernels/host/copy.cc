// Kernels that only move elements.
#include "lite/core/ops/control.h"
#include "lite/core/ops/convert.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/region.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

class Copy final : public Kernel {
  Needs Plan(const Call& call) override {
    return {.view_offset = call.op<CopyOp>().ViewOffset(call.in(), call.out())};
  }

  Status Run(const Call& call) override {
    const Tensor& out = call.out();
    call.op<CopyOp>().Regions(call.in(), out, [&](const Region& whole) {
      const Region region = whole.Simplified();
      const int64_t count = region.extents.Product(), row = region.extents.back();
      const int64_t from_step = region.from_strides.back(), to_step = region.to_strides.back();
      for (int64_t first = 0; first < count; first += row) {
        const int64_t from = region.from + OffsetOf(first, region.extents, region.from_strides);
        const int64_t to = region.to + OffsetOf(first, region.extents, region.to_strides);
        VisitType(out.type, [&]<typename T>(T) {
          const T* source = call.in()[region.input].as<T>() + from;
          for (int64_t i = 0; i < row; ++i) out.as<T>()[to + i * to_step] = source[i * from_step];
        });
      }
    });
    return {};
  }
};

Status RunGuard(const Call& call) {
  const Operands in = call.in();
  SKIFF_REQUIRE(std::count(in[1].as<char>(), in[1].as<char>() + in[1].count(), 0) == 0,
                call.op<Guard>().message);
  CopyUnlessSame(in[0], call.out());
  return {};
}

Status RunShapeOf(const Call& call) {
  std::ranges::copy(call.in()[0].shape, call.out().as<int64_t>());
  return {};
}

Status RunRelayout(const Call& call) {
  ChangeLayout(call.in()[0], call.out());
  return {};
}

}  // namespace

std::unique_ptr<Kernel> CreateCopy() { return Create<Copy>(); }

template <>
std::unique_ptr<Kernel> KernelOf<Guard>() {
  return Stateless<RunGuard, true>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Relayout>() {
  return Stateless<RunRelayout>();
}

template <>
std::unique_ptr<Kernel> KernelOf<ShapeOf>() {
  return Stateless<RunShapeOf>();
}

}  // namespace skiff::lite::host
