#include "lite/core/placement.h"

#include <set>

#include "lite/core/half_safety.h"
#include "lite/core/islands.h"
#include "lite/core/ops/bytes.h"
#include "lite/core/ops/convert.h"
#include "lite/core/ops/copy.h"
#include "lite/core/ops/custom.h"
#include "lite/core/ops/elementwise.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/reshape.h"
#include "lite/core/tailoring.h"

namespace skiff::lite {
namespace {

constexpr bool kHasDevices = kHasOpenCl || kHasFpga;
constexpr bool kHasHalves = kHasOpenCl || KeepsTarget("fp16");

// When a node runs. One that depends only on shapes and constants can run while planning.
enum class Phase : uint8_t {
  kRun,
  kTable,  // As a mask or a grid of positions is made.
  kShape,  // Some shape depends on it, so it runs on the host, which rounds alike everywhere.
};

std::vector<Phase> FindPhases(const Graph& graph) {
  std::vector<bool> known(graph.values.size()), shaping(graph.values.size()),
      tabled(graph.values.size());
  const auto is_known = [&](ValueId id) { return known[id] || graph.values[id].constant; };
  for (const Node& node : graph.nodes) {
    const bool result = node.As<ShapeOf>() ||
                        (node.op->info().foldable && std::ranges::all_of(node.inputs, is_known));
    for (ValueId id : node.outputs) known[id] = result;
  }
  std::vector<Phase> phases(graph.nodes.size());
  for (size_t n = graph.nodes.size(); n-- > 0;) {
    const Node& node = graph.nodes[n];
    const auto any_output = [&](const std::vector<bool>& marks) {
      return std::ranges::any_of(node.outputs, [&](ValueId id) { return marks[id]; });
    };
    // A table is kept between runs, so one that only repeats or views another is not worth having.
    const bool repeats = node.As<Expand>() || node.As<Reshape>() || node.As<Regroup>();
    if (any_output(known) && (!repeats || any_output(tabled))) phases[n] = Phase::kTable;
    if (any_output(known) && any_output(shaping)) phases[n] = Phase::kShape;
    for (int i = 0; i < std::ssize(node.inputs) && !node.As<ShapeOf>(); ++i) {
      if (phases[n] == Phase::kShape || node.op->info().IsShaping(i)) {
        shaping[node.inputs[i]] = true;
      }
      if (phases[n] == Phase::kTable) tabled[node.inputs[i]] = true;
    }
  }
  return phases;
}

class Placer {
 public:
  Placer(const Graph& graph, const Backends& backends, const ClaimLimits& limits,
         const std::vector<bool>& handed_back)
      : source_(graph),
        backends_(backends),
        limits_(limits),
        handed_back_(handed_back),
        readers_(graph.CountReaders()),
        safe_in_half_(kHasHalves && backends.fp16 ? FindNodesSafeInHalf(graph)
                                                  : std::vector<bool>(graph.nodes.size())) {}

  Result<Placement> Run() && {
    // With room for a few conversions, since growing would copy everything into fresh pages.
    graph().values.reserve(source_.values.size() * 9 / 8 + 4);
    graph().nodes.reserve(source_.nodes.size() * 9 / 8 + 4);
    graph().values = source_.values;
    graph().inputs = source_.inputs;
    graph().output_names = source_.output_names;
    const std::vector<Phase> phases = FindPhases(source_);
    const int size = static_cast<int>(source_.nodes.size());
    for (int n = 0, end = 0; n < size;) {
      // Planning may stop between these nodes, so no claim reaches across them.
      const auto breaks = [&](int i) {
        return phases[i] != Phase::kRun || HasComputedShape(source_.nodes[i]);
      };
      for (end = std::max(end, n + 1); phases[n] == Phase::kRun && end < size && !breaks(end);) {
        ++end;
      }
      n += SKIFF_TRY(PlaceFrom(n, end, phases[n]));
    }
    std::vector<bool> is_input(source_.values.size());
    for (ValueId id : source_.inputs) is_input[id] = true;
    for (ValueId id : source_.outputs) {
      // The caller's input need not outlive the run, so an output gets its own copy.
      if (is_input[id]) {
        const auto copy = std::make_shared<Transpose>(Dims::Iota(graph().values[id].rank()));
        id = SKIFF_TRY(Convert(copy, id, Place{}));
      }
      const ValueId on_host = SKIFF_TRY(Bring(id, Place{}));
      graph().outputs.push_back(on_host);
    }
    return std::move(placement_);
  }

 private:
  struct Choice {
    const KernelDef* kernel = nullptr;
    Device* device = nullptr;
    int count = 0;
  };

  Graph& graph() { return placement_.graph; }

  bool HasComputedShape(const Node& node) const {
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.op->info().IsShaping(i) && !source_.values[node.inputs[i]].constant) return true;
    }
    return false;
  }

  // A kernel in float16 is offered only the first `in_half` nodes.
  Choice Choose(const Site& site, int origin, size_t in_half,
                FunctionRef<bool(Target)> allowed) const {
    Choice best;
    const OpInfo* const op = &site.nodes[0].op->info();
    for (const auto& device : backends_.devices) {
      if (!allowed(device->target())) continue;
      for (const KernelDef& kernel : backends_.kernels) {
        // A plug-in's kernel has no operator.
        if ((kernel.op != op && kernel.op != nullptr) || kernel.target != device->target()) {
          continue;
        }
        Site offer = site;
        offer.device = device.get();
        if (const auto limit = limits_.find({origin, &kernel}); limit != limits_.end()) {
          offer.nodes = site.nodes.first(limit->second);
        }
        if (kernel.precision == Precision::kFloat16) {
          offer.nodes = offer.nodes.first(std::min(offer.nodes.size(), in_half));
        }
        const int count = offer.nodes.empty() ? 0 : kernel.claim ? kernel.claim(offer) : 1;
        if (count > 0 && (!best.kernel || kernel.cost < best.kernel->cost)) {
          best = {&kernel, device.get(), count};
        }
      }
      if (best.kernel) break;
    }
    return best;
  }

  // Places node `first` and any that its kernel claims with it. Gives how many that was.
  Result<int> PlaceFrom(int first, int end, Phase phase) {
    const bool while_planning = phase != Phase::kRun;
    const std::span<const Node> offered = std::span(source_.nodes).subspan(first, end - first);
    constexpr size_t kLongestClaim = 64;
    size_t in_half = 0;
    while (!while_planning && in_half < std::min(offered.size(), kLongestClaim) &&
           safe_in_half_[first + in_half]) {
      ++in_half;
    }
    const auto [kernel, device, count] =
        Choose({source_, offered, readers_}, first, in_half, [&](Target target) {
          if (handed_back_[first] && MemoryOf(target) != Target::kHost) return false;
          return !while_planning || target == Target::kHost ||
                 (target == Target::kCpu && phase == Phase::kTable);
        });
    if (const auto* custom = offered[0].As<Custom>(); custom && !kernel) {
      return Error("node '", offered[0].name, "': no plug-in takes its operator, ", custom->name,
                   "; the app must supply one in Options::plugins");
    }
    SKIFF_REQUIRE(kernel, offered[0].Label(), ": no target in this build can run it");
    std::vector<Node> nodes(offered.begin(), offered.begin() + count);
    for (Node& node : nodes) {
      for (int i = 0; i < std::ssize(node.inputs) && !node.As<ShapeOf>(); ++i) {
        Place place = PlaceFor(*kernel, node.inputs[i]);
        const Value& input = graph().values[node.inputs[i]];
        if (kernel->adapts) {
          place = input.constant || input.place.memory == place.memory ? input.place
                                                                       : Place{place.memory};
        }
        if (node.op->info().IsShaping(i) || (&node == nodes.data() && i == kernel->host_input)) {
          place = {};
        }
        if (i == kernel->panel_input && !node.As<Elementwise>() && !node.As<IntegerBinary>()) {
          place = {.layout = Layout::kPanels};
        }
        node.inputs[i] = SKIFF_TRY(Bring(node.inputs[i], place));
      }
      for (ValueId id : node.outputs) {
        graph().values[id].place = PlaceFor(*kernel, id);
        if (while_planning) planned_.insert(id);
      }
    }
    AddStep({kernel, device}, nodes, first, while_planning);
    // A convolution may read through a transpose, which is not why the step is here.
    const int chief = count > 1 && nodes[0].As<Transpose>() ? first + 1 : first;
    if (!while_planning) placement_.steps.back().detour = Detour(chief, kernel->target);
    return count;
  }

  const char* Detour(int node, Target chosen) const {
    if (!kHasDevices || chosen == Target::kPlugin) return nullptr;
    const Device& first = **std::ranges::find_if(
        backends_.devices, [](const auto& device) { return device->target() != Target::kPlugin; });
    const Target wanted = first.target();
    if (chosen == wanted || MemoryOf(wanted) == Target::kHost) return nullptr;
    if (handed_back_[node]) return "it has too little work to be worth the copies";
    if (const char* refusal = first.Refusal(source_.nodes[node])) return refusal;
    const bool listed = std::ranges::any_of(backends_.kernels, [&](const KernelDef& kernel) {
      return kernel.target == wanted && kernel.op == &source_.nodes[node].op->info();
    });
    return listed ? "the device's kernel does not take its types, shapes or attributes"
                  : "the device has no kernel for its operator";
  }

  Place PlaceFor(const KernelDef& kernel, ValueId id) {
    if (graph().values[id].type != DataType::kFloat32) return {MemoryOf(kernel.target)};
    // The cpu target rounds to float16 inside its kernels, so that they mix freely with the others.
    return {MemoryOf(kernel.target),
            kernel.target == Target::kCpu ? Precision::kDeclared : kernel.precision, kernel.layout};
  }

  void AddStep(const Choice& choice, std::span<const Node> nodes, int origin, bool planning) {
    placement_.steps.push_back({choice.kernel, choice.device,
                                static_cast<int>(graph().nodes.size()),
                                static_cast<int>(nodes.size()), origin, planning});
    graph().nodes.insert(graph().nodes.end(), nodes.begin(), nodes.end());
  }

  // The value as `wanted` holds it. Memories exchange only plain tensors of the declared type, and
  // only with the host, so no back end needs to know another's forms.
  Result<ValueId> Bring(ValueId id, const Place& wanted) {
    for (Place at; (at = graph().values[id].place) != wanted;) {
      const bool leaving = at.memory != wanted.memory;
      const Place goal = leaving ? Place{at.memory} : wanted;
      std::shared_ptr<Op> op;
      if (at.precision != goal.precision) {
        op = std::make_shared<Calib>();
        at.precision = goal.precision;
      } else if (at.layout != goal.layout) {
        op = std::make_shared<Relayout>();
        at.layout = goal.layout;
      } else {
        op = std::make_shared<IoCopy>();
        at.memory = at.memory == Target::kHost ? wanted.memory : Target::kHost;
      }
      id = SKIFF_TRY(Convert(op, id, at));
    }
    return id;
  }

  Result<ValueId> Convert(const std::shared_ptr<Op>& op, ValueId from, const Place& place) {
    const auto [first, last] = converted_.equal_range(from);
    for (auto known = first; known != last; ++known) {
      if (graph().values[known->second].place == place) return known->second;
    }
    const Value source = graph().values[from];
    const ValueId to =
        graph().Add({{source.type, place, source.shape}, source.name, source.constant});
    const Node node{op, {from}, {to}, source.name};
    const Target memory = place.memory == Target::kHost ? source.place.memory : place.memory;
    const Choice choice = Choose(
        {graph(), {&node, 1}, {}}, -1, backends_.fp16 ? 1 : 0,
        [&](Target target) { return MemoryOf(target) == memory && target != Target::kPlugin; });
    SKIFF_REQUIRE(choice.kernel, node.Label(), ": target ", NameOf(memory), " has no such kernel");
    AddStep(choice, {&node, 1}, -1, source.constant || planned_.contains(from));
    if (planned_.contains(from)) planned_.insert(to);
    converted_.emplace(from, to);
    return to;
  }

  const Graph& source_;
  const Backends& backends_;
  const ClaimLimits& limits_;
  const std::vector<bool>& handed_back_;
  const std::vector<int> readers_;
  const std::vector<bool> safe_in_half_;
  std::multimap<ValueId, ValueId> converted_;
  std::set<ValueId> planned_;
  Placement placement_;
};

}  // namespace

Result<Placement> PlaceGraph(const Graph& graph, const Backends& backends,
                             const ClaimLimits& limits, bool body) {
  std::vector<bool> handed_back(graph.nodes.size());
  Placement placement = SKIFF_TRY(Placer(graph, backends, limits, handed_back).Run());
  const auto& devices = backends.devices;
  if (!kHasDevices ||
      std::ranges::count(devices.begin() + 1, devices.end(), Target::kCpu, &Device::target) == 0) {
    return placement;
  }
  std::vector<Side> sides(graph.nodes.size());
  for (const Placement::Step& step : placement.steps) {
    if (step.origin < 0 || step.while_planning) continue;
    const Device& device = *step.device;
    for (int n = step.origin; n < step.origin + step.count; ++n) {
      sides[n] = MemoryOf(device.target()) == Target::kHost ? Side::kHost
                 : device.Keeps(graph.nodes[n])             ? Side::kAnchored
                                                            : Side::kDevice;
    }
  }
  handed_back = FindSmallIslands(graph, sides, body);
  if (std::ranges::count(handed_back, true) == 0) return placement;
  return Placer(graph, backends, limits, handed_back).Run();
}

}  // namespace skiff::lite
