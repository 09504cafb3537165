#include "lite/kernels/registry.h"

#include "lite/core/ops/convert.h"
#include "lite/core/ops/list.h"
#include "lite/core/tailoring.h"
#include "lite/fpga/accelerator.h"
#include "lite/kernels/cpu/device.h"
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/fpga/kernels.h"
#include "lite/kernels/host/kernels.h"
#include "lite/kernels/opencl/kernels.h"
#include "lite/opencl/gpu.h"

namespace skiff::lite {
namespace {

constexpr Target kHost = Target::kHost, kCpu = Target::kCpu;
using host::Stateless;
constexpr int kLeftOut = INT32_MAX;  // As a cost, it drops a kernel from the table.

constexpr KernelDef CpuConv(const OpInfo& op, decltype(KernelDef::create) create,
                            decltype(KernelDef::claim) claim, int cost) {
  return {
      .op = &op, .target = kCpu, .create = create, .claim = claim, .panel_input = 1, .cost = cost};
}

// Listed before the kernel of the same cost, which it then replaces if the app allows float16.
[[maybe_unused]] constexpr KernelDef InHalf(KernelDef kernel) {
  kernel.precision = Precision::kFloat16;
  return kernel;
}

// A kernel for a pattern of nodes. A library that is tailored without the pattern leaves it out.
// Of several that are willing, the first wins.
consteval KernelDef Fusion(std::string_view pattern, KernelDef kernel) {
  kernel.cost = KeepsOperator(pattern) ? -1 : kLeftOut;
  return kernel;
}

// Each OpenCL kernel comes in float32 and, if the app allows it, in float16, which then wins.
constexpr KernelDef OpenCl(Precision precision, const OpInfo& op,
                           decltype(KernelDef::create) create, decltype(KernelDef::claim) claim,
                           int cost = 1, int host_input = -1) {
  return {.op = &op,
          .target = Target::kOpenCl,
          .create = create,
          .claim = claim,
          .precision = precision,
          .cost = precision == Precision::kFloat16 ? cost - 2 : cost,
          .adapts = true,
          .host_input = host_input};
}
#define SKIFF_OPENCL(op, ...)                           \
  OpenCl(Precision::kDeclared, op::kInfo, __VA_ARGS__), \
      OpenCl(Precision::kFloat16, op::kInfo, __VA_ARGS__)

#if SKIFF_FPGA
// Any of these operators may begin a run of nodes, which the core takes at once.
constexpr KernelDef FpgaRun(const OpInfo& op) {
  return {.op = &op,
          .target = Target::kFpga,
          .create = fpga::CreateRun,
          .claim = fpga::ClaimRun,
          .adapts = true};
}

constexpr KernelDef FpgaEdge(const OpInfo& op, decltype(KernelDef::create) create,
                             decltype(KernelDef::claim) claim = nullptr) {
  return {.op = &op,
          .target = Target::kFpga,
          .create = create,
          .claim = claim,
          .cost = 1,
          .host_input = 0};
}
#endif

template <typename T>
consteval KernelDef OnHost() {
  if constexpr (std::derived_from<T, CopyOp>) {
    return {&T::kInfo, kHost, host::CreateCopy};
  } else if constexpr (T::kInfo.bodies > 0) {
    return {&T::kInfo, kHost, nullptr};
  } else if constexpr (std::same_as<T, Custom>) {
    return {.op = &T::kInfo, .target = kHost, .create = nullptr, .cost = kLeftOut};
  } else {
    return {&T::kInfo, kHost, host::KernelOf<T>};
  }
}

constexpr KernelDef kOtherKernels[] = {
    OnHost<Relayout>(),

    {&Concat::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
#if defined(__aarch64__)
    InHalf(CpuConv(Conv::kInfo, cpu::CreateHalfSeparable, cpu::ClaimSeparable, 0)),
    InHalf(CpuConv(Conv::kInfo, cpu::CreateHalfConv, cpu::ClaimConv, 2)),
    InHalf({&MatMul::kInfo, kCpu, cpu::CreateHalfMatMul, cpu::ClaimMatMul, 1}),
#endif
    CpuConv(Conv::kInfo, cpu::CreateSeparable, cpu::ClaimSeparable, 0),
    CpuConv(Conv::kInfo, cpu::CreateDepthwise, cpu::ClaimDepthwise, 1),
    CpuConv(Conv::kInfo, cpu::CreateConv, cpu::ClaimConv, 2),
    {&ConvTranspose::kInfo, kCpu, cpu::CreateConvTranspose, cpu::ClaimConv, 1},
    {&Dequantize::kInfo, kCpu, Stateless<cpu::RunDequantize>},
    {&DynamicMatMul::kInfo, kCpu, cpu::CreateDynamicMatMul, cpu::ClaimWithEpilogue, 1},
    Fusion("normalization",
           {&Elementwise::kInfo, kCpu, cpu::CreateNormalization, cpu::ClaimNormalization}),
    {&Elementwise::kInfo, kCpu, cpu::CreateElementwise, cpu::ClaimElementwise},
    {&Expand::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
    {&Gather::kInfo, kCpu, host::KernelOf<Gather>},  // Threaded copies of rows: nothing to tune.
    {&IntegerBinary::kInfo, kCpu, cpu::CreateByteBinary},
    CpuConv(IntegerConv::kInfo, cpu::CreateByteDepthwise, cpu::ClaimByteDepthwise, 1),
    CpuConv(IntegerConv::kInfo, cpu::CreateByteConv, cpu::ClaimByteConv, 2),
    {&Lookup::kInfo, kCpu, Stateless<cpu::RunLookup, true>},
    Fusion("attention", {&MatMul::kInfo, kCpu, cpu::CreateAttention, cpu::ClaimAttention, 1}),
    {&MatMul::kInfo, kCpu, cpu::CreateMatMul, cpu::ClaimMatMul, 1},
    {&Nms::kInfo, kCpu, cpu::CreateNms},
    {&Pad::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
    {&Pool::kInfo, kCpu, cpu::CreatePool, cpu::ClaimPool},
    {&Pool::kInfo, kCpu, cpu::CreateBytePool, cpu::ClaimBytePool},
    {&Quantize::kInfo, kCpu, Stateless<cpu::RunQuantize>},
    {&Recurrent::kInfo, kCpu, cpu::CreateRecurrent, nullptr, Recurrent::kWeights},
    Fusion("normalization",
           {&Reduce::kInfo, kCpu, cpu::CreateNormalization, cpu::ClaimNormalization}),
    {&Reduce::kInfo, kCpu, cpu::CreateReduce, cpu::ClaimReduce},
    {&Regroup::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
    {&Reshape::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
    {&Resize::kInfo, kCpu, cpu::CreateResize, cpu::ClaimResize},
    {&Sample::kInfo, kCpu, cpu::CreateSample, cpu::ClaimSample},
    {&Scatter::kInfo, kCpu, Stateless<cpu::RunScatter, true>, cpu::ClaimScatter},
    {&Slice::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},
    {&Softmax::kInfo, kCpu, cpu::CreateSoftmax},
    {&TopK::kInfo, kCpu, cpu::CreateArgMax, cpu::ClaimArgMax},
#if defined(__aarch64__)
    InHalf(Fusion("Conv",
                  CpuConv(Transpose::kInfo, cpu::CreateHalfSeparable, cpu::ClaimSeparable, 0))),
    InHalf(
        Fusion("Conv", CpuConv(Transpose::kInfo, cpu::CreateHalfConv, cpu::ClaimConvOfPlanes, 0))),
#endif
    Fusion("Conv", CpuConv(Transpose::kInfo, cpu::CreateSeparable, cpu::ClaimSeparable, 0)),
    Fusion("Conv", CpuConv(Transpose::kInfo, cpu::CreateConv, cpu::ClaimConvOfPlanes, 0)),
    {&Transpose::kInfo, kCpu, cpu::CreateCopy, cpu::ClaimCopy},

    {&Calib::kInfo, Target::kOpenCl, opencl::CreateMap},
    {&IoCopy::kInfo, Target::kOpenCl, Stateless<opencl::RunIoCopy>},
    SKIFF_OPENCL(Concat, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Conv, opencl::CreateDepthwise, opencl::ClaimDepthwise, 0),
    SKIFF_OPENCL(Conv, opencl::CreateProduct, opencl::ClaimProduct),
    SKIFF_OPENCL(ConvTranspose, opencl::CreateProduct, opencl::ClaimProduct),
    SKIFF_OPENCL(Dequantize, opencl::CreateMap, opencl::ClaimMap),
    SKIFF_OPENCL(DynamicMatMul, opencl::CreateProduct, opencl::ClaimProduct),
    SKIFF_OPENCL(Elementwise, opencl::CreateMap, opencl::ClaimMap),
    SKIFF_OPENCL(Expand, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Gather, opencl::CreateGather, opencl::ClaimGather, 1, 1),
    SKIFF_OPENCL(IntegerBinary, opencl::CreateMap, opencl::ClaimMap),
    SKIFF_OPENCL(IntegerConv, opencl::CreateDepthwise, opencl::ClaimDepthwise, 0),
    SKIFF_OPENCL(IntegerConv, opencl::CreateProduct, opencl::ClaimProduct),
    SKIFF_OPENCL(Lookup, opencl::CreateMap, opencl::ClaimMap),
    SKIFF_OPENCL(MatMul, opencl::CreateProduct, opencl::ClaimProduct),
    SKIFF_OPENCL(Pad, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Pool, opencl::CreatePool, opencl::ClaimPool),
    SKIFF_OPENCL(Quantize, opencl::CreateMap, opencl::ClaimMap),
    SKIFF_OPENCL(Reduce, opencl::CreateReduce, opencl::ClaimReduce),
    SKIFF_OPENCL(Regroup, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Reshape, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Resize, opencl::CreateResize, opencl::ClaimResize),
    SKIFF_OPENCL(Slice, opencl::CreateCopy, opencl::ClaimCopy),
    SKIFF_OPENCL(Softmax, opencl::CreateSoftmax, opencl::ClaimWithEpilogue),
    SKIFF_OPENCL(Transpose, opencl::CreateCopy, opencl::ClaimCopy),

#if SKIFF_FPGA
    {&IoCopy::kInfo, Target::kFpga, fpga::CreateIoCopy},
    FpgaRun(Concat::kInfo),
    FpgaEdge(Dequantize::kInfo, fpga::CreateDequantize),
    FpgaRun(Expand::kInfo),
    FpgaRun(IntegerBinary::kInfo),
    FpgaRun(IntegerConv::kInfo),
    FpgaRun(Lookup::kInfo),
    FpgaRun(Pad::kInfo),
    FpgaRun(Pool::kInfo),
    FpgaEdge(Quantize::kInfo, fpga::CreateQuantize),
    FpgaRun(Regroup::kInfo),
    FpgaRun(Reshape::kInfo),
    FpgaRun(Slice::kInfo),
    FpgaEdge(Softmax::kInfo, fpga::CreateSoftmax, fpga::ClaimSoftmax),
    FpgaRun(Transpose::kInfo),
    FpgaEdge(Transpose::kInfo, fpga::CreateLayout, fpga::ClaimLayout),
#endif
};

template <Target T>
constexpr bool kKeeps = KeepsTarget(NameOf(T));

constexpr bool IsKept(const KernelDef& kernel) {
  if (kernel.target == kCpu && kernel.precision == Precision::kFloat16 && !KeepsTarget("fp16")) {
    return false;
  }
  return kernel.cost != kLeftOut && KeepsOperator(kernel.op->name) &&
         KeepsTarget(NameOf(kernel.target));
}

constexpr auto kKernels = []<typename... Ops>(OpList<Ops...>) {
  using std::ranges::copy_if, std::ranges::count_if;
  constexpr KernelDef kOnHost[] = {OnHost<Ops>()...};
  std::array<KernelDef, count_if(kOnHost, IsKept) + count_if(kOtherKernels, IsKept)> kept{};
  copy_if(kOtherKernels, copy_if(kOnHost, kept.begin(), IsKept).out, IsKept);
  return kept;
}(AllOps());

}  // namespace

std::span<const KernelDef> AllKernels() { return kKernels; }

Result<Backends> OpenBackends(std::string_view targets, std::string_view max_isa,
                              const opencl::Options& gpu,
                              [[maybe_unused]] const skiff_fpga_simulator* simulator) {
  Backends backends{kKernels, {}};
  for (size_t begin = 0, end = 0; end < targets.size(); begin = end + 1) {
    end = std::min(targets.find(',', begin), targets.size());
    const std::string_view name = targets.substr(begin, end - begin);
    if (name == NameOf(kHost)) break;
    SKIFF_REQUIRE(KeepsTarget(name), "target '", name,
                  "' is not in this tailored library; use one of" SKIFF_KEPT_TARGETS
                  "or build Skiff again with it in SKIFF_TARGETS");
    if (kKeeps<Target::kOpenCl> && name == NameOf(Target::kOpenCl)) {
      backends.devices.push_back(SKIFF_TRY(opencl::Gpu::Open(gpu)));
      continue;
    }
#if SKIFF_FPGA
    if (kKeeps<Target::kFpga> && name == NameOf(Target::kFpga)) {
      std::shared_ptr<Device> processor = SKIFF_TRY(cpu::OpenDevice(max_isa));
      backends.devices.push_back(SKIFF_TRY(fpga::OpenDevice(simulator, std::move(processor))));
      continue;
    }
#endif
    SKIFF_REQUIRE(name == NameOf(kCpu), "target '", name, "' is not in this build; use ",
                  SKIFF_FPGA ? "fpga, " : "", "opencl, cpu or host");
    if (kKeeps<kCpu>) backends.devices.push_back(SKIFF_TRY(cpu::OpenDevice(max_isa)));
  }
  backends.devices.push_back(std::make_shared<Device>(kHost));
  return backends;
}

}  // namespace skiff::lite
