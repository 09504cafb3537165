// A depthwise convolution with the dense one before it, the pointwise one after it, or both, run
// band by band. The wide tensors between them never exist whole: a few rows of each stay in cache,
// and the threads meet once instead of three times.
#include "lite/kernels/cpu/direct_conv.h"
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/cpu/sliding.h"

namespace skiff::lite::cpu {
namespace {

// Every band passes over all the weights, so they must stay in cache beside it. Claims know no
// device, so they go by the usual size.
constexpr int64_t kUsualCache = Caches().second_floats, kMostWeights = kUsualCache / 2;

class SeparableKernel final : public Kernel {
 public:
  explicit SeparableKernel(bool may_round) : may_round_(may_round) {}

 private:
  struct Layer {
    int first = 0, count = 0;  // Among the claimed nodes; count is 0 if the layer is absent.
    ConvShape shape;
    Epilogue epilogue;
    DirectConv dense;

    Call Within(const Call& call) const { return call.Within(first, count); }
    int64_t row_floats() const { return shape.x.out * shape.outputs; }
  };

  Needs Plan(const Call& call) override {
    int64_t cost = 0;
    bool rounds = false;
    const int skip = call.nodes[0].As<Conv>() ? 0 : 1;
    if (skip > 0) head_.dense.ReadPlanes();
    Layer* layer = IsDepthwise(call.graph, call.nodes[skip]) ? &middle_ : &head_;
    for (int first = skip; first < std::ssize(call.nodes);
         first += layer->count, layer = layer == &head_ ? &middle_ : &tail_) {
      layer->first = first;
      layer->count =
          first + 1 < std::ssize(call.nodes) && call.nodes[first + 1].As<Elementwise>() ? 2 : 1;
      const Call own = layer->Within(call);
      using enum Epilogue::Routine;
      if (layer->epilogue.Plan(own, layer == &middle_ ? kFinishes : kGemm).declined ||
          own.in()[0].count() == 0) {
        return {.declined = true};
      }
      layer->shape = ConvShape(own);
      if (layer != &middle_) {
        layer->dense.Plan(layer->shape);
        rounds |= may_round_ && layer->dense.PlanInHalf(own);
      }
      cost += call.graph.MultiplyAdds(own.nodes[0]) + own.out().count() * kElementCost;
    }

    const WindowAxis& y = middle_.shape.y;
    const int64_t in_row = middle_.shape.x.in * middle_.shape.channels, shares = call.pool.shares();
    band_rows_ = std::clamp<int64_t>(
        CachesOf(call).second_floats / 2 / (y.stride * in_row + middle_.row_floats()), 1, y.out);
    ring_rows_ = head_.count > 0 ? (band_rows_ - 1) * y.stride + y.extent() : 0;
    band_at_ = RoundUp(ring_rows_ * in_row, kPanel);
    padded_at_ =
        band_at_ + RoundUp(tail_.count > 0 ? band_rows_ * middle_.row_floats() : 0, kPanel);
    // Each part computes the head's rows at its edges again, so parts are kept tall.
    const int64_t worthwhile = std::max(y.out / 24 / shares * shares, shares);
    parts_ = std::min({DivideUp(call.pool.Parts(cost), middle_.shape.images), worthwhile, y.out});
    const int64_t padded =
        std::max(head_.dense.ScratchElements(ring_rows_), tail_.dense.ScratchElements(band_rows_));
    return {.scratch_bytes = (padded_at_ + padded) * SizeOf(DataType::kFloat32),
            .method = rounds ? "bands, fp16" : "bands"};
  }

  Status Run(const Call& call) override {
    call.pool.Run(middle_.shape.images * parts_, [&](int64_t task, int thread) {
      RunRows(call, task / parts_, Share(middle_.shape.y.out, parts_, task % parts_),
              call.scratch(thread));
    });
    return {};
  }

  void RunRows(const Call& call, int64_t image, Range rows, float* scratch) const {
    const ConvShape& shape = middle_.shape;
    const WindowAxis& y = shape.y;
    int64_t made = 0;  // The head's rows before this are in the ring, or no longer needed.
    for (Range band{rows.begin, rows.begin}; (band.begin = band.end) < rows.end;) {
      band.end = std::min(band.begin + band_rows_, rows.end);
      made = std::max(made, y.Source(band.begin, 0));
      const int64_t needed = std::min(y.Source(band.end - 1, y.kernel - 1) + 1, y.in);
      while (head_.count > 0 && made < needed) {
        const int64_t slot = made % ring_rows_, end = std::min(needed, made + ring_rows_ - slot);
        float* origin = scratch + (slot - made - image * y.in) * head_.row_floats();
        head_.dense.Run(head_.Within(call), head_.epilogue,
                        {call.in()[0].as(), origin, scratch + padded_at_}, image, {made, end},
                        {0, shape.channels});
        made = end;
      }

      float* origin = tail_.count > 0
                          ? scratch + band_at_ - (image * y.out + band.begin) * middle_.row_floats()
                          : call.out().as();
      RunDepthwise(middle_.Within(call), middle_.epilogue,
                   {head_.count > 0 ? scratch : shape.Image(call, image),
                    origin + image * y.out * middle_.row_floats(), y, shape.x, shape.channels,
                    band.begin, band.end, 0, shape.channels, head_.count > 0 ? ring_rows_ : y.in},
                   image * y.out * shape.x.out);
      if (tail_.count > 0) {
        tail_.dense.Run(tail_.Within(call), tail_.epilogue,
                        {origin, call.out().as(), scratch + padded_at_}, image, band,
                        {0, tail_.shape.outputs});
      }
    }
  }

  const bool may_round_;  // To float16.
  Layer head_, middle_, tail_;
  int64_t band_rows_ = 1, ring_rows_ = 0, parts_ = 1;
  int64_t band_at_ = 0, padded_at_ = 0;  // In a thread's scratch, after the ring.
};

bool IsPointwise(const Site& site) { return site.nodes[0].As<Conv>()->IsPointwise(site.in()); }

}  // namespace

int ClaimSeparable(const Site& site) {
  if (!site.nodes[0].As<Conv>()) {
    const std::optional<Site> conv = AfterPlanes(site);
    const int count = conv ? ClaimSeparable(*conv) : 0;
    return count > 0 ? 1 + count : 0;
  }
  if (site.in()[0].rank() != 4) return 0;
  const auto is_light = [](const Site& conv) {
    return !IsDepthwise(conv.graph, conv.nodes[0]) && conv.in()[1].count() <= kMostWeights;
  };
  std::optional<Site> middle = site;
  int count = 0;
  // Other convolutions are better left to Winograd's method, except on an image's few channels.
  if (is_light(site) && (IsPointwise(site) || site.in()[1].shape[2] <= 4)) {
    count = ClaimWithEpilogue(site);
    const std::optional<Site> next = ConvAfter(site, count);
    if (!next) return 0;
    middle.emplace(*next);
  }
  if (!IsDepthwise(site.graph, middle->nodes[0])) return 0;
  const int64_t size = middle->in()[0].shape.Product(1, 4);
  const int64_t height = middle->in()[0].shape[1];
  // In a low image, each thread's band would be mostly overlap.
  const bool low = height != kOpen && height <= 2 * middle->in()[1].shape[0];
  if (low || (size != kOpen && size <= kUsualCache)) return 0;
  const bool has_head = count > 0;
  count += ClaimWithEpilogue(*middle);
  const std::optional<Site> tail = ConvAfter(site, count);
  if (tail && is_light(*tail) && IsPointwise(*tail)) return count + ClaimWithEpilogue(*tail);
  return has_head ? count : 0;
}

std::unique_ptr<Kernel> CreateSeparable() { return std::make_unique<SeparableKernel>(false); }
std::unique_ptr<Kernel> CreateHalfSeparable() { return std::make_unique<SeparableKernel>(true); }

}  // namespace skiff::lite::cpu
