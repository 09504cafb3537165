// What takes each byte of its result from a fixed place in one or two tensors: sums and products
// with broadcasting, and every operator that only moves bytes.
#include <map>

#include "lite/core/ops/bytes.h"
#include "lite/core/ops/region.h"
#include "lite/kernels/fpga/lowering.h"

namespace skiff::lite::fpga {
namespace {

enum Operand { kResult, kFirst, kSecond };

struct Axis {
  int64_t size;
  std::array<int64_t, 3> strides;  // By Operand.
};

// Part of the result, and where its operands lie. The second may have no buffer.
struct Box {
  std::array<int, 3> buffers;
  std::array<int64_t, 3> offsets;
  std::vector<Axis> axes;

  void Advance(const Axis& axis, int64_t by) {
    for (int i = 0; i < 3; ++i) offsets[i] += by * axis.strides[i];
  }
  Box Sliced(int64_t first, int64_t size) const {
    Box slice = *this;
    slice.Advance(axes[0], first);
    slice.axes[0].size = size;
    return slice;
  }
  Box Row(int64_t index) const {
    Box row = Sliced(index, 1);
    row.axes.erase(row.axes.begin());
    return row;
  }
  // The same in as few axes as possible, but at least one.
  Box Simplified() const {
    Box simple{buffers, offsets, {}};
    for (Axis axis : axes) {
      if (axis.size == 1) continue;
      const auto joins = [&](int64_t outer, int64_t inner) { return outer == inner * axis.size; };
      if (!simple.axes.empty() &&
          std::ranges::equal(simple.axes.back().strides, axis.strides, joins)) {
        simple.axes.back() = {simple.axes.back().size * axis.size, axis.strides};
      } else {
        simple.axes.push_back(axis);
      }
    }
    if (simple.axes.empty()) simple.axes.push_back({1, {1, 1, 1}});
    return simple;
  }
  // With the first axis as the rows.
  Access AccessOf(int operand) const {
    Access access{buffers[operand], offsets[operand], axes[0].strides[operand], 1};
    for (const Axis& axis : std::span(axes).subspan(1)) {
      const int64_t travel = (axis.size - 1) * axis.strides[operand];
      access.offset += std::min<int64_t>(travel, 0);
      access.extent += std::abs(travel);
    }
    return access;
  }
};

class Sweeper {
 public:
  Sweeper(const Lowering& node, const Computation& command) : node_(node), command_(command) {}

  // The boxes cover a dense piece of the result, and have its axes.
  Layer Cover(const std::vector<Box>& boxes) && {
    Add(boxes);
    return std::move(layer_);
  }

 private:
  void Add(const std::vector<Box>& boxes) {
    if (boxes.size() == 1) return AddAlone(boxes[0].Simplified());
    // Cuts the first axis wherever a box begins, so that each box left spans it.
    const int64_t stride = boxes[0].axes[0].strides[kResult];
    const auto start_of = [&](const Box& box) { return box.offsets[kResult] / stride; };
    std::map<int64_t, std::vector<Box>> slabs;
    for (const Box& box : boxes) slabs[start_of(box)];
    for (const Box& box : boxes) {
      const int64_t start = start_of(box), end = start + box.axes[0].size;
      for (auto slab = slabs.find(start); slab != slabs.end() && slab->first < end; ++slab) {
        const auto next = std::next(slab);
        const int64_t size = (next == slabs.end() ? end : next->first) - slab->first;
        slab->second.push_back(box.Sliced(slab->first - start, size));
      }
    }
    for (const auto& [start, slab] : slabs) slab.size() == 1 ? Add(slab) : AddRows(slab);
  }

  void AddAlone(const Box& box) {
    if (box.axes.size() > 1) return AddRows({box});
    // One long row becomes rows as wide as the lanes, and a shorter one.
    const Axis& whole = box.axes[0];
    const int64_t rows = whole.size / node_.build.lanes, rest = whole.size % node_.build.lanes;
    Axis outer{rows, whole.strides};
    for (int64_t& stride : outer.strides) stride *= node_.build.lanes;
    Box part{box.buffers, box.offsets, {outer, {node_.build.lanes, whole.strides}}};
    if (rows > 0) AddSweep({&part, 1});
    part = part.Sliced(rows, 1);
    part.axes[1].size = rest;
    if (rest > 0) AddSweep({&part, 1});
  }

  // The boxes share their first axis.
  void AddRows(const std::vector<Box>& boxes) {
    const Axis& rows = boxes[0].axes[0];
    const bool long_rows = std::ranges::any_of(boxes, [&](const Box& box) {
      return std::max(box.AccessOf(kFirst).extent, rows.strides[kResult]) > node_.long_row();
    });
    if (rows.size > 1 && !long_rows) return AddSweep(boxes);
    for (int64_t index = 0; index < rows.size; ++index) {
      std::vector<Box> row;
      row.reserve(boxes.size());
      for (const Box& box : boxes) row.push_back(box.Row(index));
      Add(row);
    }
  }

  void AddSweep(std::span<const Box> boxes) {
    Sweep& sweep = layer_.emplace_back(Sweep{boxes[0].axes[0].size});
    sweep.output = boxes[0].AccessOf(kResult);
    sweep.output.extent = 0;
    for (const Box& box : boxes) {
      sweep.output.offset = std::min(sweep.output.offset, box.offsets[kResult]);
      Pass pass{command_, static_cast<int>(sweep.inputs.size())};
      sweep.inputs.push_back(box.AccessOf(kFirst));
      if (box.buffers[kSecond] >= 0) {
        pass.second_input = pass.input + 1;
        sweep.inputs.push_back(box.AccessOf(kSecond));
      }
      pass.command.target_y_step = box.axes[0].strides[kResult];
      pass.command.y_step = box.axes[0].strides[kFirst];
      pass.command.ky_step = box.axes[0].strides[kSecond];
      const Box row = box.Row(0).Simplified();
      int64_t bytes = 1;
      for (const Axis& axis : row.axes) bytes *= axis.size;
      sweep.output.extent += bytes;
      AddRuns(sweep, pass, row);
    }
  }

  // The lanes take the last axis, if the operands are dense or constant along it.
  void AddRuns(Sweep& sweep, Pass pass, Box row) const {
    const Axis run = row.axes.back();
    const int64_t last_stride = run.strides[pass.second_input >= 0 ? kSecond : kFirst];
    const bool dense = run.strides[kResult] == 1 && (last_stride == 0 || last_stride == 1) &&
                       (pass.second_input < 0 || run.strides[kFirst] == 1);
    const int64_t lanes = dense ? node_.build.lanes : 1;
    if (last_stride == 0) pass.command.flags |= Computation::kSpreads;
    Axis& runs = row.axes.back();
    runs.size /= lanes;
    for (int64_t& stride : runs.strides) stride *= lanes;
    pass.command.lanes = lanes;
    if (runs.size > 0) AddPasses(sweep, pass, row);
    row.Advance(runs, std::exchange(runs.size, 1));
    pass.command.lanes = run.size % lanes;
    if (pass.command.lanes > 0) AddPasses(sweep, pass, row);
  }

  // The longest axis is the command's columns, and the others take a command for each index.
  static void AddPasses(Sweep& sweep, Pass pass, Box box) {
    std::swap(*std::ranges::max_element(box.axes, {}, &Axis::size), box.axes.back());
    if (box.axes.size() > 1) {
      for (int64_t i = 0; i < box.axes[0].size; ++i) AddPasses(sweep, pass, box.Row(i));
      return;
    }
    Computation& command = pass.command;
    command.columns = box.axes[0].size;
    command.target = box.offsets[kResult];
    command.source = box.offsets[kFirst];
    command.second = box.offsets[kSecond];
    command.target_x_step = box.axes[0].strides[kResult];
    command.x_step = box.axes[0].strides[kFirst];
    command.kx_step = box.axes[0].strides[kSecond];
    sweep.passes.push_back(pass);
  }

  const Lowering& node_;
  const Computation command_;
  Layer layer_;
};

// The largest of one byte is that byte.
constexpr Computation kCopy{{Opcode::kMax}};

}  // namespace

Layer LowerBinary(const Lowering& node) {
  const auto& op = node.As<IntegerBinary>();
  const Dims result = Strides(node.out.shape);
  Box box{{node.output, node.input(0), node.input(1)}, {}, {}};
  const Dims a = BroadcastStrides(node.in[0].shape, result.size());
  const Dims b = BroadcastStrides(node.in[1].shape, result.size());
  for (int i = 0; i < result.size(); ++i) {
    box.axes.push_back({node.out.shape[i], {result[i], a[i], b[i]}});
  }
  box = box.Simplified();

  Computation command{{op.multiplies ? Opcode::kMultiply : Opcode::kAdd}};
  command.kernel_rows = 2;
  command.multiplier = EncodeMultiplier(op.multiplier);
  command.zero = op.a_zero;
  command.second_zero = op.b_zero;
  command.weight = op.a_weight;
  command.second_weight = op.b_weight;
  SetRange(command, op.range);
  // Only the second operand can be spread across the lanes.
  if (box.axes.back().strides[kFirst] == 0) {
    std::swap(box.buffers[kFirst], box.buffers[kSecond]);
    for (Axis& axis : box.axes) std::swap(axis.strides[kFirst], axis.strides[kSecond]);
    std::swap(command.zero, command.second_zero);
    std::swap(command.weight, command.second_weight);
  }
  return Sweeper(node, command).Cover({box});
}

Layer LowerCopy(const Lowering& node) {
  std::vector<Box> boxes;
  node.As<CopyOp>().Regions(node.in, node.out, [&](const Region& region) {
    if (region.extents.Product() == 0) return;
    Box& box = boxes.emplace_back(
        Box{{node.output, node.input(region.input), -1}, {region.to, region.from}, {}});
    for (int i = 0; i < region.extents.size(); ++i) {
      box.axes.push_back({region.extents[i], {region.to_strides[i], region.from_strides[i]}});
    }
  });
  return Sweeper(node, kCopy).Cover(boxes);
}

Layer LowerFlatCopy(const Lowering& node) {
  return Sweeper(node, kCopy)
      .Cover({{{node.output, node.input(0), -1}, {}, {{node.out.count(), {1, 1}}}}});
}

}  // namespace skiff::lite::fpga
