#include "plugins.h"

#include <map>

#include "handles.h"
#include "lite/core/model_file.h"
#include "lite/core/ops/custom.h"

namespace skiff::lite {
namespace {

// Some nodes, as a plug-in sees them.
class PublicGraph {
 public:
  // `call` is absent while nodes are only being offered.
  PublicGraph(const Graph& graph, std::span<const Node> nodes, const Call* call)
      : parts_(nodes.size()), nodes_(nodes.size()) {
    for (size_t n = 0; n < nodes.size(); ++n) {
      const Node& node = nodes[n];
      const auto* custom = node.As<Custom>();
      Parts& parts = parts_[n];
      for (ValueId id : node.inputs) {
        const size_t known = ids.size();
        parts.values.push_back(IndexOf(id));
        if (custom || (ids.size() > known && !graph.values[id].constant)) {
          inputs.push_back(parts.values.back());
        }
      }
      for (ValueId id : node.outputs) {
        parts.values.push_back(IndexOf(id));
        if (!call || call->Writes(id)) outputs.push_back(parts.values.back());
      }
      if (!custom) parts.fields = AttributesOf(node);
      parts.attributes = std::vector<skiff_attribute>(custom ? custom->attributes.size() : 0);
      for (size_t i = 0; i < parts.attributes.size(); ++i) {
        const auto& [name, text, numbers] = custom->attributes[i];
        parts.attributes[i] = {name.c_str(), text.c_str(), text.size(),
                               reinterpret_cast<const double*>(numbers.data()), numbers.size()};
      }
      nodes_[n] = {node.name.c_str(),
                   custom ? custom->name.c_str() : node.op->info().name,
                   custom ? 0 : node.op->info().version,
                   parts.values.data(),
                   parts.values.data() + node.inputs.size(),
                   node.inputs.size(),
                   node.outputs.size(),
                   parts.fields.data(),
                   parts.fields.size(),
                   parts.attributes.data(),
                   parts.attributes.size()};
    }
    values_ = std::vector<skiff_value>(ids.size());
    unpacked_ = std::vector<std::shared_ptr<void>>(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      const Value& value = graph.values[ids[i]];
      const bool packed = value.place.layout != Layout::kPlain;
      if (packed && call) {
        Tensor plain{.type = value.type, .shape = value.shape};
        unpacked_[i] = AllocateHost(plain.bytes());
        plain.data = unpacked_[i].get();
        ChangeLayout(value, plain);
      }
      values_[i] = {Export(value, value.constant && !packed ? value.data : unpacked_[i].get()),
                    value.constant};
    }
    view = {nodes_.data(), values_.data(), nodes_.size(), values_.size(),
            inputs.data(), outputs.data(), inputs.size(), outputs.size()};
  }

  skiff_graph view;
  std::vector<ValueId> ids;  // Of its values, in the whole graph.
  std::vector<int32_t> inputs, outputs;

 private:
  struct Parts {
    std::vector<int32_t> values;
    std::vector<int64_t> fields;
    std::vector<skiff_attribute> attributes;
  };

  int32_t IndexOf(ValueId id) {
    const auto [entry, fresh] = indices_.try_emplace(id, ids.size());
    if (fresh) ids.push_back(id);
    return entry->second;
  }

  std::map<ValueId, int32_t> indices_;
  std::vector<Parts> parts_;
  std::vector<skiff_node> nodes_;
  std::vector<skiff_value> values_;
  std::vector<std::shared_ptr<void>> unpacked_;
};

struct PluginDevice : Device {
  explicit PluginDevice(const skiff_plugin& plugin) : Device(Target::kPlugin), plugin(plugin) {}

  // Turns what one of its functions gives, or throws, into a Status.
  Status Ask(FunctionRef<const char*()> function) const {
    const Status status = CallApp([&] {
      const char* failure = function();
      return failure ? Error(failure) : Status();
    });
    SKIFF_REQUIRE(status.ok(), "plug-in '", plugin.name, "': ", status.message());
    return {};
  }

  const skiff_plugin& plugin;
  std::vector<KernelDef> kernels = {};  // The first holds the list for all the devices.
};

int Claim(const Site& site) {
  const auto& device = *static_cast<const PluginDevice*>(site.device);
  int count = 0;
  for (const Node& node : site.nodes) {
    // A custom operator stands alone, since the shapes after it wait for its own.
    const bool custom = node.As<Custom>() != nullptr;
    if (node.IsControlFlow() || (custom && count > 0)) break;
    const PublicGraph offered(site.graph, {&node, 1}, nullptr);
    bool accepted = false;
    Status asked = device.Ask([&] {
      accepted = device.plugin.accepts(device.plugin.context, &offered.view) != 0;
      return nullptr;
    });
    if (!asked.ok()) throw std::move(asked).In(node.Label());  // A claim has no other way to fail.
    if (!accepted) break;
    ++count;
    if (custom) break;
  }
  return count;
}

class PluginKernel : public Kernel {
 public:
  ~PluginKernel() override { Release(); }

  Needs Plan(const Call& call) override {
    std::vector<int64_t> sizes;
    for (const Node& node : call.nodes) {
      for (const auto* ids : {&node.inputs, &node.outputs}) {
        for (ValueId id : *ids) {
          for (int64_t size : call.graph.values[id].shape) sizes.push_back(size);
        }
      }
    }
    if (!device_ || sizes != sizes_) status_ = Compile(call);
    sizes_ = std::move(sizes);
    if (!status_.ok()) {
      Release();
      return {.failure = status_.message().c_str()};
    }
    return {.method = device_->plugin.name,
            .shapes = call.nodes[0].As<Custom>() ? shapes_.data() : nullptr};
  }

  Status Run(const Call& call) override {
    for (size_t i = 0; i < ids_.size(); ++i) {
      const Value& value = call.graph.values[ids_[i]];
      tensors_[i] = Export(value, value.data);
    }
    const skiff_tensor* outputs = tensors_.data() + tensors_.size() - shapes_.size();
    return device_->Ask([&] { return device_->plugin.run(compiled_, tensors_.data(), outputs); });
  }

 private:
  Status Compile(const Call& call) {
    Release();
    const PublicGraph graph(call.graph, call.nodes, &call);
    ids_.clear();
    for (const auto* list : {&graph.inputs, &graph.outputs}) {
      for (int32_t index : *list) ids_.push_back(graph.ids[index]);
    }
    tensors_ = std::vector<skiff_tensor>(ids_.size());
    shapes_ = std::vector<Shape>(graph.outputs.size());
    skiff_tensor* outputs = tensors_.data() + graph.inputs.size();
    for (size_t i = 0; i < shapes_.size(); ++i) {
      outputs[i] = graph.view.values[graph.outputs[i]].tensor;
    }
    const auto& device = static_cast<const PluginDevice&>(call.device);
    const skiff_plugin& plugin = device.plugin;
    SKIFF_TRY(device.Ask(
        [&] { return plugin.compile(plugin.context, &graph.view, outputs, &compiled_); }));
    device_ = &device;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      const Value& declared = call.graph.values[graph.ids[graph.outputs[i]]];
      outputs[i].rank = std::clamp<int32_t>(outputs[i].rank, 0, kMaxRank);
      const Tensor given = Import(outputs[i]);
      SKIFF_REQUIRE(given.type == declared.type && MayEqual(given.shape, declared.shape) &&
                        !given.shape.Contains(kOpen) && CheckShape(given.shape).ok(),
                    "plug-in '", plugin.name, "' gives ", given, " where the file has ", declared,
                    "; set every open size, or give skiff_opt --custom_ops another shape");
      shapes_[i] = given.shape;
    }
    return {};
  }

  void Release() {
    if (device_ && device_->plugin.release) device_->plugin.release(compiled_);
    device_ = nullptr;
    compiled_ = nullptr;
  }

  const PluginDevice* device_ = nullptr;  // If it has compiled.
  void* compiled_ = nullptr;
  Status status_;
  std::vector<int64_t> sizes_;  // That it was compiled for.
  std::vector<ValueId> ids_;    // The inputs, and then the outputs.
  std::vector<skiff_tensor> tensors_;
  std::vector<Shape> shapes_;  // Of the outputs.
};

}  // namespace

Status AddPlugins(std::span<const skiff_plugin* const> plugins, Backends& backends) {
  PluginDevice* first = nullptr;
  for (size_t i = plugins.size(); i-- > 0;) {
    const skiff_plugin* plugin = plugins[i];
    SKIFF_REQUIRE(plugin && plugin->name && plugin->accepts && plugin->compile && plugin->run,
                  "plug-in ", i, " lacks a name, accepts, compile or run; set them all");
    const std::shared_ptr<Device> device(first = new PluginDevice(*plugin));
    if (plugin->open) SKIFF_TRY(first->Ask([&] { return plugin->open(plugin->context); }));
    backends.devices.insert(backends.devices.begin(), device);
  }
  if (first == nullptr) return {};
  first->kernels = std::vector<KernelDef>(backends.kernels.size() + 1);
  std::ranges::copy(backends.kernels, first->kernels.begin());
  first->kernels.back() = {.op = nullptr,
                           .target = Target::kPlugin,
                           .create = Create<PluginKernel>,
                           .claim = Claim,
                           .adapts = true};
  backends.kernels = first->kernels;
  return {};
}

}  // namespace skiff::lite
