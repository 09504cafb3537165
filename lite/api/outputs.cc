#include "outputs.h"

#include <cstring>

namespace skiff::lite {
namespace {

Status RequireIndex(const char* what, size_t index, size_t count) {
  SKIFF_REQUIRE(index < count, "the model has no such ", what,
                "; check the name, or that the index "
                "is under ",
                count);
  return {};
}

}  // namespace

Status Outputs::SetBuffer(size_t index, void* data, size_t bytes) {
  SKIFF_TRY(RequireIndex("output", index, slots_.size()));
  slots_[index].buffer = data;
  slots_[index].capacity = bytes;
  in_use_ = true;
  return {};
}

Status Outputs::BindState(size_t output, size_t input) {
  SKIFF_TRY(RequireIndex("output", output, slots_.size()));
  SKIFF_TRY(RequireIndex("input", input, graph_.inputs.size()));
  const Value &from = graph_.values[graph_.outputs[output]],
              &to = graph_.values[graph_.inputs[input]];
  SKIFF_REQUIRE(from.type == to.type && MayEqual(from.shape, to.shape), "output '",
                graph_.output_names[output], "' is ", from, ", but input '", to.name, "' is ", to,
                "; bind two that are alike");
  for (Slot& slot : slots_) {
    if (std::cmp_equal(slot.input, input)) slot.input = -1;
  }
  slots_[output].input = static_cast<int>(input);
  slots_[output].state = {};
  in_use_ = true;
  return {};
}

void Outputs::ResetState() {
  for (Slot& slot : slots_) slot.state = {};
}

Status Outputs::FillInState(Slot& slot, std::vector<Tensor>& inputs) const {
  while (std::ssize(inputs) <= slot.input) inputs.emplace_back();
  if (!IsLeftOut(inputs[slot.input])) return {};
  if (slot.state.data == nullptr) {
    const Value& declared = graph_.values[graph_.inputs[slot.input]];
    SKIFF_REQUIRE(!declared.shape.Contains(kOpen), "state '", declared.name, "' has shape ",
                  declared.shape, ", which is open; give its first value as an input");
    void* zeros = std::memset(slot.memories[0].AtLeast(declared.bytes()), 0, declared.bytes());
    slot.state = {.type = declared.type, .shape = declared.shape, .data = zeros};
  }
  inputs[slot.input] = slot.state;
  return {};
}

Result<void*> Outputs::Destination(int index, const Tensor& output) {
  Slot& slot = slots_[index];
  if (!std::exchange(slot.asked, true)) {
    const std::string& name = graph_.output_names[index];
    SKIFF_REQUIRE(!slot.buffer || std::cmp_less_equal(output.bytes(), slot.capacity), "output '",
                  name, "' takes ", output.bytes(), " bytes, not ", slot.capacity,
                  "; give it a larger buffer");
    slot.callers =
        slot.buffer || !allocate ? slot.buffer : allocate(context, index, output.bytes());
    SKIFF_REQUIRE(reinterpret_cast<uintptr_t>(slot.callers) % SizeOf(output.type) == 0, "output '",
                  name, "' must be aligned to the size of its elements");
  }
  return slot.input >= 0 ? slot.memories[1].AtLeast(output.bytes()) : slot.callers;
}

Status Outputs::Run(Executor& executor, std::vector<Tensor>& inputs) {
  in_use_ |= allocate != nullptr;
  if (!in_use_) return executor.Run(inputs);
  for (Slot& slot : slots_) {
    slot.asked = false;
    slot.written = nullptr;
    if (slot.input >= 0) SKIFF_TRY(FillInState(slot, inputs));
  }
  const auto choose = [&](int index, const Tensor& output) -> Result<void*> {
    void* data = SKIFF_TRY(Destination(index, output));
    for (const Tensor& input : inputs) {
      if (Overlaps(input, data, output.bytes())) data = nullptr;  // It is copied afterwards.
    }
    return slots_[index].written = data;
  };
  const OutputMemory memory = choose;
  SKIFF_TRY(executor.Run(inputs, &memory));

  for (int i = 0; i < std::ssize(slots_); ++i) {
    const Tensor& output = executor.output(i);
    const void* from = slots_[i].written ? slots_[i].written : output.data;
    for (void* to : {SKIFF_TRY(Destination(i, output)), slots_[i].callers}) {
      if (to != nullptr && to != from && output.bytes() > 0) {
        from = std::memmove(to, from, output.bytes());
      }
    }
  }
  for (int i = 0; i < std::ssize(slots_); ++i) {
    Slot& slot = slots_[i];
    if (slot.input < 0) continue;
    std::swap(slot.memories[0], slot.memories[1]);
    slot.state = executor.output(i);
    slot.state.data = slot.written = slot.memories[0].data();
  }
  return {};
}

void* Outputs::data(size_t index) const {
  return slots_[index].callers ? slots_[index].callers : slots_[index].written;
}

}  // namespace skiff::lite
