// Every operator that only moves floats or bytes. Each region becomes a batch of matrices, which
// are copied row by row, filled or transposed.
#include "lite/core/ops/region.h"
#include "lite/kernels/cpu/blocking.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

// Orders the axes as [batch..., rows, columns], with the output's innermost last and, if that is
// not the input's innermost too, the input's just before it.
Region AsMatrices(const Region& whole) {
  Region region = whole.Simplified();
  if (region.extents.size() == 1) {
    region.extents = Dims{1} + region.extents;
    region.from_strides = Dims{0} + region.from_strides;
    region.to_strides = Dims{0} + region.to_strides;
  }
  const int64_t rows = region.extents.size() - 2;
  const int64_t innermost = std::ranges::find(region.from_strides, 1) - region.from_strides.begin();
  if (innermost < rows && region.from_strides.back() > 1) {
    for (Dims* dims : {&region.extents, &region.from_strides, &region.to_strides}) {
      std::rotate(dims->begin() + innermost, dims->begin() + innermost + 1,
                  dims->begin() + rows + 1);
    }
  }
  return region;
}

void CopyMatrix(const Routines& routines, const Rows& from, float* to, int64_t to_step,
                int64_t to_column_step, int64_t rows, int64_t columns) {
  const bool broadcasts = from.column_step == 0;
  if (to_column_step == 1 && (broadcasts || from.column_step == 1) && columns >= 4) {
    routines.map(Function::kCast, 0, 0, from, from, to, to_step, rows, columns);
  } else if (to_column_step == 1 && from.step == 1 && !broadcasts) {
    routines.transpose({from.data, from.column_step}, to, to_step, columns,
                       rows);  // NOLINT(readability-suspicious-call-argument)
  } else {
    // The longer side goes innermost, in strips that stay in cache.
    constexpr int64_t kStrip = 256;
    const auto copy = [=](int64_t r, int64_t c) {
      to[r * to_step + c * to_column_step] = from.data[r * from.step + c * from.column_step];
    };
    for (int64_t strip = 0; strip < rows && columns < 4; strip += kStrip) {
      for (int64_t c = 0; c < columns; ++c) {
        for (int64_t r = strip, end = std::min(strip + kStrip, rows); r < end; ++r) copy(r, c);
      }
    }
    for (int64_t r = 0; r < rows && columns >= 4; ++r) {
      for (int64_t c = 0; c < columns; ++c) copy(r, c);
    }
  }
}

// Copies one of `parts` shares of a region.
void CopyShare(const Call& call, const Region& region, int64_t parts, int64_t part) {
  const int rank = region.extents.size();
  const int64_t height = region.extents[rank - 2], width = region.extents.back();
  const int64_t all_rows = region.extents.Product() / width;
  const bool by_rows = all_rows >= 4 * parts;
  const Range rows = by_rows ? Share(all_rows, parts, part) : Range{0, all_rows};
  const Range columns = by_rows ? Range{0, width} : Share(width, parts, part);
  const int64_t step = region.from_strides[rank - 2], column_step = region.from_strides.back();
  const int64_t to_step = region.to_strides[rank - 2], to_column_step = region.to_strides.back();
  const Tensor &in = call.in()[region.input], &out = call.out();
  for (int64_t row = rows.begin; row < rows.end && columns.size() > 0;) {
    const int64_t first = row * width + columns.begin;
    int64_t from = region.from + OffsetOf(first, region.extents, region.from_strides);
    int64_t to = region.to + OffsetOf(first, region.extents, region.to_strides);
    // Whole matrices along the next axis out are a fixed step apart.
    const int64_t count = std::min(rows.end - row, height - row % height);
    const int64_t depth = rank > 2 && count == height ? region.extents[rank - 3] : 1;
    for (int64_t left = std::min(depth - row / height % depth, (rows.end - row) / count);;) {
      if (out.type == DataType::kFloat32) {
        CopyMatrix(RoutinesOf(call), {in.as() + from, step, column_step}, out.as() + to, to_step,
                   to_column_step, count, columns.size());
      } else {
        ByteRoutinesOf(call).copy({in.as<uint8_t>() + from, step, column_step},
                                  out.as<uint8_t>() + to, to_step, to_column_step, count,
                                  columns.size());
      }
      row += count;
      if (--left == 0) break;
      from += region.from_strides[rank - 3];
      to += region.to_strides[rank - 3];
    }
  }
}

class CopyKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    regions_.clear();
    call.op<CopyOp>().Regions(call.in(), call.out(), [&](const Region& region) {
      if (region.extents.Product() > 0) regions_.push_back(AsMatrices(region));
    });
    return {.view_offset = call.op<CopyOp>().ViewOffset(call.in(), call.out())};
  }

  Status Run(const Call& call) override {
    // Regions often interleave, as in joining channels; small shares let them meet in the cache.
    const int64_t count = call.out().bytes() / SizeOf(DataType::kFloat32);
    int64_t parts = call.pool.Parts(count * kElementCost);
    if (regions_.size() > 1) parts *= DivideUp(count / parts + 1, CachesOf(call).second_floats);
    call.pool.Run(parts, [&](int64_t part, int) {
      for (const Region& region : regions_) CopyShare(call, region, parts, part);
    });
    return {};
  }

  std::vector<Region> regions_;
};

}  // namespace

int ClaimCopy(const Site& site) {
  return site.in()[0].type == DataType::kFloat32 || SizeOf(site.in()[0].type) == 1;
}

std::unique_ptr<Kernel> CreateCopy() { return Create<CopyKernel>(); }

}  // namespace skiff::lite::cpu
