// The tuned kernels, as the registry sees them.
#pragma once

#include "lite/core/kernel.h"

namespace skiff::lite::cpu {

// The first node, and the elementwise node after it if that can run as its epilogue.
int ClaimWithEpilogue(const Site& site);
int ClaimArgMax(const Site& site);
int ClaimAttention(const Site& site);
int ClaimNormalization(const Site& site);
int ClaimConv(const Site& site);
int ClaimConvOfPlanes(const Site& site);
int ClaimDepthwise(const Site& site);
int ClaimSeparable(const Site& site);
int ClaimMatMul(const Site& site);
int ClaimElementwise(const Site& site);
int ClaimPool(const Site& site);
int ClaimReduce(const Site& site);
int ClaimResize(const Site& site);
int ClaimSample(const Site& site);
int ClaimScatter(const Site& site);
int ClaimCopy(const Site& site);

std::unique_ptr<Kernel> CreateArgMax();
std::unique_ptr<Kernel> CreateAttention();
std::unique_ptr<Kernel> CreateNormalization();
std::unique_ptr<Kernel> CreateConv();
std::unique_ptr<Kernel> CreateConvTranspose();
std::unique_ptr<Kernel> CreateDepthwise();
std::unique_ptr<Kernel> CreateSeparable();
std::unique_ptr<Kernel> CreateMatMul();
std::unique_ptr<Kernel> CreateElementwise();
std::unique_ptr<Kernel> CreatePool();
std::unique_ptr<Kernel> CreateRecurrent();
std::unique_ptr<Kernel> CreateReduce();
std::unique_ptr<Kernel> CreateSoftmax();
std::unique_ptr<Kernel> CreateResize();
std::unique_ptr<Kernel> CreateSample();
std::unique_ptr<Kernel> CreateNms();
std::unique_ptr<Kernel> CreateCopy();
Status RunScatter(const Call& call);

// These may multiply in float16. Their tensors are still float32.
std::unique_ptr<Kernel> CreateHalfConv();
std::unique_ptr<Kernel> CreateHalfMatMul();
std::unique_ptr<Kernel> CreateHalfSeparable();

// The kernels on quantized bytes.
bool HasConstantWeights(const Site& site);
int ClaimByteConv(const Site& site);
int ClaimByteDepthwise(const Site& site);
int ClaimBytePool(const Site& site);
std::unique_ptr<Kernel> CreateByteBinary();
std::unique_ptr<Kernel> CreateByteConv();
std::unique_ptr<Kernel> CreateByteDepthwise();
std::unique_ptr<Kernel> CreateBytePool();
std::unique_ptr<Kernel> CreateDynamicMatMul();
Status RunQuantize(const Call& call);
Status RunDequantize(const Call& call);
Status RunLookup(const Call& call);

// What reading and writing one element costs, in the thread pool's units.
inline constexpr int64_t kElementCost = 6;

}  // namespace skiff::lite::cpu
