#include <bit>

#include "lite/importers/onnx/rules.h"
#include "lite/importers/onnx/tensors.h"

namespace skiff::lite::onnx {
namespace {

template <bool IsNormal>
Results Random(N n) {
  const Seed seed = n.Has("seed") ? Seed(std::bit_cast<uint64_t>(n.Real("seed", 0))) : Seed();
  const Expr shape = n.Optional(0) ? n[0].DimList() : List(n.Integers("shape")).In(n.b);
  const Expr y = IsNormal ? Normal(shape, seed, n.Real("mean", 0), n.Real("scale", 1))
                          : Uniform(shape, seed, n.Real("low", 0), n.Real("high", 1));
  return Cast(
      y, n.Has("dtype") ? WorkingType(n.Integer("dtype", 0)) : n.Optional(0).value_or(y).type());
}

}  // namespace

Rules RandomRules() {
  return {{"RandomNormal", Random<true>},
          {"RandomNormalLike", Random<true>},
          {"RandomUniform", Random<false>},
          {"RandomUniformLike", Random<false>}};
}

}  // namespace skiff::lite::onnx
