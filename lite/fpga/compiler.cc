// Cuts each layer into bands that fit on chip, and writes the commands that move and compute them.
#include <cstddef>
#include <span>

#include "lite/core/tensor.h"
#include "lite/fpga/hazards.h"
#include "lite/fpga/scratch_plan.h"

namespace skiff::lite::fpga {
namespace {

enum Engine { kLoads, kStores, kComputations };

constexpr int64_t kCommandCycles = 128;  // A trip to memory, or down the pipeline, at the most.

class Compiler {
 public:
  Compiler(const Job& job, const Build& build)
      : job_(job),
        plan_(PlanScratch(job, build)),
        spill_start_(RoundUp(std::ssize(job.layers) * kBeat, kAlignment)) {}

  Program Run() && {
    for (int layer = 0; layer < std::ssize(job_.layers); ++layer) {
      staging_ = plan_.staging[layer];
      for (const Sweep& sweep : job_.layers[layer]) {
        const int64_t band = BandOf(sweep);
        for (int64_t row = 0; row < sweep.rows; row += band) {
          AddBand(sweep, row, std::min(band, sweep.rows - row));
        }
      }
      Add(Transfer{{Opcode::kStamp, {0, 0, issued_[kComputations]}}, 0, 0, kBeat},
          Program::kWorkspace, layer * kBeat, 1);
      ++issued_[kStores];
    }
    program_.workspace_bytes = spill_start_ + plan_.spill_bytes;
    return std::move(program_);
  }

 private:
  // A band's bytes of one buffer.
  struct View {
    Bytes bytes;
    int64_t address;  // Of the first, on chip.

    Bytes on_chip() const { return {address, address + bytes.size()}; }
    int64_t origin() const { return address - bytes.begin; }
  };

  // As many rows as fit twice in the staging room, and then evened out.
  int64_t BandOf(const Sweep& sweep) const {
    constexpr int64_t kMostRows = (1 << 24) - 1;
    int64_t fits = 1, most = std::min({sweep.rows, sweep.longest_band, kMostRows});
    while (fits < most) {
      const int64_t rows = (fits + most + 1) / 2;
      if (2 * plan_.StagedBytes(sweep, rows) <= staging_.size()) {
        fits = rows;
      } else {
        most = rows - 1;
      }
    }
    return DivideUp(sweep.rows, DivideUp(sweep.rows, fits));
  }

  void AddBand(const Sweep& sweep, int64_t first_row, int64_t rows) {
    // Bands take turns at the two ends of the room.
    at_end_ = !at_end_;
    int64_t free = at_end_ ? staging_.end - plan_.StagedBytes(sweep, rows) : staging_.begin;
    const auto view_of = [&](const Access& access) {
      const Bytes bytes = access.Of(first_row, rows);
      if (access.buffer < 0) return View{};
      if (!plan_.IsStaged(access)) return View{bytes, plan_.on_chip[access.buffer] + bytes.begin};
      return View{bytes, std::exchange(free, free + bytes.size())};
    };
    std::vector<View> inputs;
    for (const Access& input : sweep.inputs) {
      inputs.push_back(view_of(input));
      if (plan_.IsStaged(input)) Move(kLoads, input.buffer, inputs.back());
    }
    const View output = view_of(sweep.output);

    Progress done{0, 0, static_cast<uint32_t>(issued_[kComputations] + sweep.passes.size())};
    Progress after{};
    for (const View& input : inputs) scratch_.Use(input.on_chip(), false, done, after);
    scratch_.Use(output.on_chip(), true, done, after);
    after[kComputations] = 0;  // An engine keeps its own order.
    for (const Pass& pass : sweep.passes) {
      if (pass.streams_weights) {
        Add(sweep.stream, sweep.weights, 0, job_.buffers[sweep.weights].bytes / kBeat);
      }
      Computation command = pass.command;
      command.header.after = after;
      command.rows = rows;
      Locate(command, pass, first_row, inputs, output);
      Append(command, int64_t{command.rows} * command.columns * command.kernel_rows *
                          command.kernel_columns * command.chunks);
    }
    issued_[kComputations] = done[kComputations];

    const int written = sweep.output.buffer;
    if (written >= 0 && (plan_.IsStaged(sweep.output) || job_.buffers[written].kept)) {
      Move(kStores, written, output);
    }
  }

  static void Locate(Computation& command, const Pass& pass, int64_t first_row,
                     std::span<const View> inputs, const View& output) {
    const View& input = inputs[pass.input];
    command.source += first_row * command.y_step + input.origin();
    if ((command.flags & Computation::kPads) != 0) {
      // The rows that are on chip stand for the image, since the band reads no others.
      command.top += command.source - input.address;
      command.source = input.address;
      command.image_bytes = input.bytes.size();
    }
    if (pass.second_input >= 0) {
      command.second += first_row * command.ky_step + inputs[pass.second_input].origin();
    }
    command.target += first_row * command.target_y_step + output.origin();
  }

  void Move(Engine engine, int buffer, const View& view) {
    if (view.bytes.size() == 0) return;
    int64_t offset = view.bytes.begin;
    if (plan_.spilled[buffer] != ScratchPlan::kNowhere) {
      offset += spill_start_ + plan_.spilled[buffer];
      buffer = Program::kWorkspace;
    }
    Progress done{};
    done[engine] = ++issued_[engine];
    Transfer transfer{{engine == kLoads ? Opcode::kLoad : Opcode::kStore},
                      0,
                      static_cast<uint32_t>(view.address),
                      static_cast<uint32_t>(view.bytes.size())};
    scratch_.Use(view.on_chip(), engine == kLoads, done, transfer.header.after);
    memory_[buffer].Use({offset, offset + view.bytes.size()}, engine == kStores, done,
                        transfer.header.after);
    Add(transfer, buffer, offset, view.bytes.size() / kBeat);
  }

  template <typename Command>
  void Add(const Command& command, int buffer, int64_t offset, int64_t cycles) {
    const int64_t at = std::ssize(program_.commands) + int64_t{offsetof(Command, address)};
    program_.links.push_back({at, buffer, offset});
    Append(command, cycles);
  }

  template <typename Command>
  void Append(const Command& command, int64_t cycles) {
    const auto bytes = std::as_bytes(std::span(&command, 1));
    program_.commands.insert(program_.commands.end(), bytes.begin(), bytes.end());
    program_.most_cycles += cycles + kCommandCycles;
  }

  const Job& job_;
  const ScratchPlan plan_;
  const int64_t spill_start_;
  Bytes staging_;
  bool at_end_ = false;
  Progress issued_{};
  Hazards scratch_;
  std::map<int, Hazards> memory_;  // By buffer.
  Program program_;
};

}  // namespace

Program Compile(const Job& job, const Build& build) { return Compiler(job, build).Run(); }

}  // namespace skiff::lite::fpga
