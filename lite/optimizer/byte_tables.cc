#include "lite/optimizer/byte_tables.h"

#include <cmath>

#include "lite/core/ops/bytes.h"
#include "lite/optimizer/grid.h"

namespace skiff::lite {
namespace {

constexpr int64_t kEntries = 256;

// Each byte's bits, with `flip` toggled.
std::string Ramp(int flip = 0) {
  std::string bytes;
  for (int i = 0; i < kEntries; ++i) bytes += static_cast<char>(i ^ flip);
  return bytes;
}

Quantization GridOfType(DataType type) {
  return {1, static_cast<uint8_t>(type == DataType::kInt8 ? 128 : 0)};
}

// The constant `floats` as bytes on `grid`.
Result<std::optional<ValueId>> OnGrid(Builder& b, const Value& floats, const Quantization& grid) {
  std::string bytes;
  for (const float value : std::span(floats.as(), floats.count())) {
    const std::optional<uint8_t> level = LevelOf(value, grid);
    if (!level) return std::optional<ValueId>();
    bytes += static_cast<char>(*level);
  }
  return std::optional(SKIFF_TRY(b.Constant(DataType::kUInt8, floats.shape, bytes)));
}

}  // namespace

ValueId ByteTables::SourceOf(ValueId x) const {
  const auto entry = entries_.find(x);
  return entry != entries_.end() ? entry->second.bytes : x;
}

Result<ValueId> ByteTables::LookUp(Builder& b, ValueId bytes, const Value& table) {
  const std::string entries(table.as<char>(), kEntries);
  if (table.type == b[bytes].type && entries == Ramp()) return bytes;
  const auto [known, fresh] = lookups_.try_emplace({bytes, table.type, entries});
  if (fresh) known->second = SKIFF_TRY(b.Add(Lookup(), {bytes, b.AddConstant(table)}));
  return known->second;
}

Result<std::optional<ValueId>> ByteTables::Follow(Builder& b, const Node& node,
                                                  const std::vector<ValueId>& inputs) {
  const std::optional<ValueId> none;
  const bool starts = node.As<Dequantize>() || (node.As<Lookup>() && b.IsConstant(inputs[1]));
  if (!starts && !node.As<Quantize>() && !node.As<Elementwise>()) return none;
  if (starts && !entries_.contains(inputs[0]) && !b.IsConstant(inputs[0])) {
    const DataType type = b[inputs[0]].type;
    entries_[inputs[0]] = {inputs[0], SKIFF_TRY(b.Constant(type, {kEntries}, Ramp())),
                           GridOfType(type)};
  }
  std::optional<Entry> entry;
  std::vector<ValueId> tables = inputs;
  int rank = 0;
  for (ValueId& id : std::span(tables).first(starts ? 1 : tables.size())) {
    rank = std::max(rank, b.RankOf(id));
    if (const auto found = entries_.find(id); found != entries_.end()) {
      if (entry && entry->bytes != found->second.bytes) return none;
      entry = found->second;
      id = entry->table;
    } else if (b.IsConstant(id) && b[id].count() == 1) {
      id = SKIFF_TRY(b.ReshapeTo(id, {}));
    } else {
      return none;
    }
  }
  if (!entry || rank != b.RankOf(entry->bytes)) return none;
  entry->table = SKIFF_TRY(b.Add(node.op, tables));
  const Value table = b[entry->table];
  if (const auto* op = node.As<Dequantize>()) entry->grid = op->quantization;
  if (IsByte(table.type)) entry->grid = GridOfType(table.type);
  const ValueId result =
      SKIFF_TRY(IsByte(table.type) ? LookUp(b, entry->bytes, table) : b.Add(node.op, inputs));
  entries_.try_emplace(result, *entry);
  return std::optional(result);
}

Result<std::optional<Levels>> ByteTables::LevelsOf(Builder& b, ValueId x) {
  const std::optional<Levels> none;
  const auto entry = entries_.find(x);
  const bool followed = entry != entries_.end();
  const DataType type = b[x].type;
  if ((!followed && !b.IsConstant(x)) || (type != DataType::kFloat32 && !IsByte(type))) return none;
  const Value floats = b[SKIFF_TRY(b.Cast(followed ? entry->second.table : x, DataType::kFloat32))];
  std::optional<Quantization> grid = followed ? entry->second.grid : GridOfType(type);
  std::optional<ValueId> bytes = SKIFF_TRY(OnGrid(b, floats, *grid));
  // Tiny numbers would pass for zeros on a grid that is not theirs.
  const std::span<const float> values(floats.as(), floats.count());
  const auto tiny = [&](float value) { return std::abs(value) < grid->scale / 2; };
  if (!IsByte(type) && (!bytes || !followed || std::ranges::all_of(values, tiny))) {
    grid = FindGrid(values);
    // Nothing but zeros gives no scale, and a made-up one would round a layer's bias coarsely.
    if (!grid || (followed && std::ranges::all_of(values, IsNothing))) return none;
    bytes = SKIFF_TRY(OnGrid(b, floats, *grid));
  }
  if (!bytes) return none;
  if (followed) bytes = SKIFF_TRY(LookUp(b, entry->second.bytes, b[*bytes]));
  return std::optional<Levels>({*bytes, *grid});
}

Result<ValueId> ByteTables::Restore(Builder& b, const Levels& levels, DataType type) {
  if (type == DataType::kUInt8) return levels.id;
  Node node{std::make_shared<Dequantize>(levels.grid), {levels.id}};
  if (type == DataType::kInt8) {
    node = {std::make_shared<Lookup>(),
            {levels.id, SKIFF_TRY(b.Constant(type, {kEntries}, Ramp(128)))}};
  }
  return Add(b, node);
}

Result<ValueId> ByteTables::Add(Builder& b, const Node& node) {
  const std::optional<ValueId> followed = SKIFF_TRY(Follow(b, node, node.inputs));
  return followed ? *followed : b.Add(node.op, node.inputs);
}

}  // namespace skiff::lite
