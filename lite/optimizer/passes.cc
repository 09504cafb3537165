#include "lite/optimizer/passes.h"

namespace skiff::lite {

Result<Graph> Optimize(const Graph& graph, Kernels kernels) {
  Graph result = graph;
  for (const auto pass :
       {SinkTransposes, Simplify, FoldIntoWeights, FuseElementwise, PrepareForKernels}) {
    result = SKIFF_TRY(pass(result, kernels));
  }
  return result;
}

}  // namespace skiff::lite
