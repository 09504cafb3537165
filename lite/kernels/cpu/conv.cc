// Chooses how to run a dense or grouped convolution.
#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/direct_conv.h"
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/cpu/winograd.h"

namespace skiff::lite::cpu {
namespace {

constexpr bool kHasWinograd = KeepsOperator("winograd");

class ConvKernel final : public Kernel {
 public:
  explicit ConvKernel(bool may_round) : may_round_(may_round) {}

 private:
  // Less any transposition of the input.
  static Call Own(const Call& call) {
    return call.nodes[0].As<Conv>() ? call
                                    : call.Within(1, static_cast<int>(call.nodes.size()) - 1);
  }

  Needs Plan(const Call& whole) override {
    const Call call = Own(whole);
    const bool planar = call.nodes.size() < whole.nodes.size();
    if (planar) direct_.ReadPlanes();
    shape_ = ConvShape(call);
    use_winograd_ = kHasWinograd && winograd_.Choose(shape_);
    using enum Epilogue::Routine;
    Needs needs = epilogue_.Plan(call, use_winograd_ ? kFinishes : kGemm);
    if (use_winograd_) {
      needs.scratch_bytes = winograd_.Plan(call);
      needs.method = "winograd";
      return needs;
    }
    const bool pointwise = !planar && shape_.FlattenIfPointwise();
    direct_.Plan(shape_);
    needs.method = pointwise ? "pointwise" : "direct";
    if (may_round_ && direct_.PlanInHalf(call)) {
      needs.method = pointwise ? "pointwise, fp16" : "direct, fp16";
    }
    blocking_ =
        Blocking(call, {shape_.images, shape_.y.out, shape_.x.out, shape_.outputs,
                        shape_.weight_rows(), direct_.BandRows(call), direct_.column_unit()});
    needs.scratch_bytes =
        direct_.ScratchElements(blocking_.most_rows()) * SizeOf(DataType::kFloat32);
    return needs;
  }

  Status Run(const Call& whole) override {
    const Call call = Own(whole);
    if (kHasWinograd && use_winograd_) {
      winograd_.Run(call, epilogue_);
      return {};
    }
    blocking_.Run(call, [&](int64_t image, Range rows, Range columns, int thread) {
      direct_.Run(call, epilogue_, {whole.in()[0].as(), call.out().as(), call.scratch(thread)},
                  image, rows, columns);
    });
    return {};
  }

  const bool may_round_;  // To float16.
  Epilogue epilogue_;
  ConvShape shape_;
  Winograd winograd_;
  DirectConv direct_;
  Blocking blocking_;
  bool use_winograd_ = false;
};

}  // namespace

int ClaimConv(const Site& site) { return site.in()[0].rank() <= 4 ? ClaimWithEpilogue(site) : 0; }

int ClaimConvOfPlanes(const Site& site) {
  const std::optional<Site> conv = AfterPlanes(site);
  return conv ? 1 + ClaimWithEpilogue(*conv) : 0;
}

std::unique_ptr<Kernel> CreateConv() { return std::make_unique<ConvKernel>(false); }
std::unique_ptr<Kernel> CreateHalfConv() { return std::make_unique<ConvKernel>(true); }

}  // namespace skiff::lite::cpu
