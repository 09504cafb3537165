// Depthwise convolution and pooling: a window slides over each channel alone.
#include "lite/kernels/cpu/sliding.h"

#include "lite/core/ops/pool.h"
#include "lite/kernels/cpu/conv_shape.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

class SlidingKernel : public Kernel {
 protected:
  void PlanBlocks(const Call& call, const Geometry& geometry, int64_t most_rows = INT64_MAX) {
    y_ = geometry[1];
    x_ = geometry[2];
    const Shape& shape = call.in()[0].shape;
    // A tap costs about two of a matrix product's multiply-adds.
    blocking_ = Blocking(call, {shape[0], y_.out, x_.out, shape.back(),
                                2 * std::min(y_.kernel, y_.in) * x_.kernel, most_rows});
  }

  // `first_pixel` is where the block's image starts in the output.
  virtual void RunBlock(const Call& call, const Sliding& block, int64_t first_pixel) const = 0;

 private:
  Status Run(const Call& call) final {
    const int64_t channels = call.out().shape.back();
    blocking_.Run(call, [&](int64_t image, Range rows, Range columns, int) {
      const int64_t first_pixel = image * y_.out * x_.out;
      RunBlock(call,
               {call.in()[0].as() + image * y_.in * x_.in * channels,
                call.out().as() + first_pixel * channels, y_, x_, channels, rows.begin, rows.end,
                columns.begin, columns.end, std::max<int64_t>(y_.in, 1)},
               first_pixel);
    });
    return {};
  }

  WindowAxis y_, x_;
  Blocking blocking_;
};

class DepthwiseKernel final : public SlidingKernel {
  Needs Plan(const Call& call) override {
    Needs needs = epilogue_.Plan(call);
    const Geometry geometry = call.op<Conv>().Measure(call.in());
    const int64_t row = geometry[2].out * call.in()[1].shape.back();
    PlanBlocks(call, geometry,
               epilogue_.has_rest() ? DivideUp(CachesOf(call).second_floats / 4, row) : INT64_MAX);
    needs.method = "depthwise";
    return needs;
  }

  void RunBlock(const Call& call, const Sliding& block, int64_t first_pixel) const override {
    RunDepthwise(call, epilogue_, block, first_pixel);
  }

  Epilogue epilogue_;
};

class PoolKernel final : public SlidingKernel {
  Needs Plan(const Call& call) override {
    const Geometry geometry = call.op<Pool>().Measure(call.in());
    const auto uneven = [](const WindowAxis& axis) { return axis.in % axis.out != 0; };
    if (call.op<Pool>().adaptive && std::ranges::any_of(geometry, uneven)) {
      return {.declined = true};
    }
    PlanBlocks(call, geometry);
    return {};
  }

  void RunBlock(const Call& call, const Sliding& block, int64_t) const override {
    const Pool::Kind kind = call.op<Pool>().kind;
    RoutinesOf(call).pool(block, kind == Pool::Kind::kMax, kind != Pool::Kind::kAverage);
  }
};

}  // namespace

bool IsDepthwise(const Graph& graph, const Node& conv) {
  return static_cast<const ConvBase&>(*conv.op).IsDepthwise(graph.In(conv));
}

void RunDepthwise(const Call& call, const Epilogue& epilogue, const Sliding& block,
                  int64_t first_pixel) {
  const int64_t offset = first_pixel * block.channels;
  RoutinesOf(call).depthwise(block, call.in()[1].as(), BiasOf(call),
                             epilogue.FinishAt(call, offset));
  epilogue.RunRest(call, {block.out - offset, first_pixel + block.row_begin * block.x.out,
                          (block.row_end - block.row_begin) * block.x.out, block.channel_begin,
                          block.channel_end});
}

int ClaimDepthwise(const Site& site) {
  return IsDepthwise(site.graph, site.nodes[0]) ? ClaimConv(site) : 0;
}

int ClaimPool(const Site& site) {
  return site.in()[0].type == DataType::kFloat32 && site.in()[0].rank() <= 4 &&
         site.nodes[0].As<Pool>()->kind != Pool::Kind::kSum;
}

std::unique_ptr<Kernel> CreateDepthwise() { return Create<DepthwiseKernel>(); }
std::unique_ptr<Kernel> CreatePool() { return Create<PoolKernel>(); }

}  // namespace skiff::lite::cpu
