// The kernel that gives the core a whole run of nodes.
#include <cstring>

#include "lite/fpga/accelerator.h"
#include "lite/kernels/fpga/kernels.h"
#include "lite/kernels/fpga/translation.h"

namespace skiff::lite::fpga {
namespace {

constexpr size_t kLongestRun = 1024;  // Planning the scratchpad is quadratic in it.

class RunKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    translation_ = Translate(call, AcceleratorOf(call).build());
    list_ = workspace_ = nullptr;
    parts_.clear();
    if (translation_.nodes < std::ssize(call.nodes)) {
      return {.declined = true, .accepted = translation_.nodes};
    }
    return {};
  }

  Status Run(const Call& call) override {
    Accelerator& core = AcceleratorOf(call);
    SKIFF_TRY(core.Recover());
    if (!list_) SKIFF_TRY(Prepare(core));
    SKIFF_TRY(Link(call, core.driver()));
    SKIFF_TRY(Share(call, &Driver::GiveToCore));
    Result<Stamp> result =
        core.Run(list_.get(), std::ssize(program_.commands), program_.most_cycles);
    SKIFF_TRY(Share(call, &Driver::TakeFromCore));
    if (!result.ok()) {
      // The fault may have come from damage to the list or the weights.
      list_ = nullptr;
      constants_.clear();
    }
    Count(SKIFF_TRY(std::move(result)));
    return {};
  }

  std::span<const Part> Parts() const override { return parts_; }

  // Constants are packed once, whatever the shapes, and stay with the core.
  Status Prepare(Accelerator& core) {
    program_ = Compile(translation_.job, core.build());
    for (const Translation::Home& home : translation_.homes) {
      const Packing& packing = home.packing;
      if (!packing.write || constants_.contains({home.node, packing.variant})) continue;
      std::shared_ptr<void> memory = SKIFF_TRY(core.Allocate(packing.bytes));
      packing.write(static_cast<int8_t*>(memory.get()));
      SKIFF_TRY(core.driver().GiveToCore(memory.get(), packing.bytes));
      constants_[{home.node, packing.variant}] = std::move(memory);
    }
    workspace_ = SKIFF_TRY(core.Allocate(program_.workspace_bytes));
    SKIFF_TRY(core.driver().GiveToCore(workspace_.get(), program_.workspace_bytes));
    SKIFF_TRY(core.driver().TakeFromCore(workspace_.get(), StampBytes()));
    linked_.assign(translation_.homes.size(), nullptr);
    parts_.resize(translation_.groups.size());
    list_ = SKIFF_TRY(core.Allocate(std::ssize(program_.commands)));
    return {};
  }

  // Writes the list, unless every buffer is where it was.
  Status Link(const Call& call, Driver& driver) {
    bool moved = false;
    for (size_t i = 0; i < linked_.size(); ++i) {
      const Translation::Home& home = translation_.homes[i];
      const void* data = home.value >= 0      ? call.graph.values[home.value].data
                         : home.packing.write ? constants_[{home.node, home.packing.variant}].get()
                                              : nullptr;
      moved |= std::exchange(linked_[i], data) != data;
    }
    if (!moved) return {};
    for (const Program::Link& link : program_.links) {
      const void* base =
          link.buffer == Program::kWorkspace ? workspace_.get() : linked_[link.buffer];
      const uint64_t address = driver.BusAddress(base) + link.offset;
      std::memcpy(&program_.commands[link.at], &address, sizeof address);
    }
    std::ranges::copy(program_.commands, static_cast<std::byte*>(list_.get()));
    Status status = driver.GiveToCore(list_.get(), std::ssize(program_.commands));
    if (!status.ok()) list_ = nullptr;
    return status;
  }

  // Hands the inputs, the outputs and the stamps one way or the other.
  Status Share(const Call& call, Status (Driver::*hand)(const void*, int64_t)) const {
    Driver& driver = AcceleratorOf(call).driver();
    for (const Translation::Home& home : translation_.homes) {
      if (home.value < 0) continue;
      const Value& value = call.graph.values[home.value];
      SKIFF_TRY((driver.*hand)(value.data, value.bytes()));
    }
    return (driver.*hand)(workspace_.get(), StampBytes());
  }

  int64_t StampBytes() const { return std::ssize(translation_.job.layers) * kBeat; }

  // A layer's share runs from the end of the one before. The last's includes the final stores.
  void Count(const Stamp& total) {
    Stamp before{};
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Translation::Group& group = translation_.groups[i];
      Stamp now =
          group.layer < 0 ? before : static_cast<const Stamp*>(workspace_.get())[group.layer];
      if (group.layer + 1 == std::ssize(translation_.job.layers)) now = total;
      parts_[i] = {group.first,
                   group.count,
                   {now.cycles - before.cycles, now.stalls - before.stalls,
                    now.bytes_read - before.bytes_read, now.bytes_written - before.bytes_written}};
      before = now;
    }
  }

  Translation translation_;
  Program program_;
  std::map<std::pair<int, int64_t>, std::shared_ptr<void>> constants_;  // By node and variant.
  std::shared_ptr<void> list_, workspace_;
  std::vector<const void*> linked_;  // By buffer.
  std::vector<Part> parts_;
};

}  // namespace

int ClaimRun(const Site& site) {
  const std::span<const Node> nodes = site.nodes.first(std::min(site.nodes.size(), kLongestRun));
  const auto takes = [&](const Node& node) { return CoreTakes(site.graph, node); };
  return static_cast<int>(std::ranges::find_if_not(nodes, takes) - nodes.begin());
}

std::unique_ptr<Kernel> CreateRun() { return Create<RunKernel>(); }

}  // namespace skiff::lite::fpga
