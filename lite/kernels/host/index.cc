// Kernels whose addresses come from data.
#include "lite/kernels/host/index.h"

#include <cstring>

#include "lite/core/ops/index.h"
#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"

namespace skiff::lite::host {
int64_t IndexAt(const Tensor& indices, int64_t i, int64_t length) {
  const int64_t index =
      indices.type == DataType::kInt64 ? indices.as<int64_t>()[i] : indices.Integer(i);
  return index < 0 && indices.type != DataType::kUInt64 ? index + length : index;
}

Status CheckIndices(const Tensor& indices, int64_t length) {
  for (int64_t i = 0, count = indices.count(); i < count; ++i) {
    const int64_t index = IndexAt(indices, i, length);
    SKIFF_REQUIRE(index >= 0 && index < length, "index ", indices.Integer(i),
                  " is outside an axis of ", length,
                  " elements; check the values of the model's inputs");
  }
  return {};
}

namespace {

// The commonest size gets a plain move instead of a call.
void Move(char* to, const char* from, int64_t bytes) {
  bytes == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, bytes);
}

// Calls visit(offset in x, offset in `other`) for each position in `box`, over which the indices
// and `other` are broadcast.
template <typename Visitor>
void ForTargets(const Tensor& x, int64_t axis, const Tensor& indices, const Shape& box,
                const Shape& other, const Visitor& visit) {
  Dims strides = Strides(x.shape);
  const int64_t axis_step = std::exchange(strides[axis], 0), row = box.back();
  const Dims index_strides = BroadcastStrides(indices.shape, box.size()),
             other_strides = BroadcastStrides(other, box.size());
  for (int64_t first = 0, count = box.Product(); first < count; first += row) {
    const int64_t start = OffsetOf(first, box, strides),
                  index_start = OffsetOf(first, box, index_strides),
                  other_start = OffsetOf(first, box, other_strides);
    for (int64_t i = 0; i < row; ++i) {
      const int64_t index = IndexAt(indices, index_start + i * index_strides.back(), x.shape[axis]);
      visit(start + i * strides.back() + index * axis_step, other_start + i * other_strides.back());
    }
  }
}

Status RunGather(const Call& call) {
  const Tensor &x = call.in()[0], &indices = call.in()[1];
  const int64_t axis = call.op<Gather>().axis, length = x.shape[axis], count = indices.count();
  const int64_t bytes = Strides(x.shape)[axis] * SizeOf(x.type);
  SKIFF_TRY(CheckIndices(indices, length));
  call.pool.For(x.shape.Product(0, axis) * count, bytes + kScalarCost,
                [&](int64_t begin, int64_t end, int) {
                  const char* from = x.as<char>() + begin / count * length * bytes;
                  char* to = call.out().as<char>() + begin * bytes;
                  for (int64_t i = begin % count; begin < end; ++begin, to += bytes) {
                    Move(to, from + IndexAt(indices, i, length) * bytes, bytes);
                    if (++i < count) continue;
                    i = 0;
                    from += length * bytes;
                  }
                });
  return {};
}

Status RunGatherElements(const Call& call) {
  const Tensor &x = call.in()[0], &indices = call.in()[1], &out = call.out();
  const int64_t axis = call.op<GatherElements>().axis, size = SizeOf(x.type);
  SKIFF_TRY(CheckIndices(indices, x.shape[axis]));
  ForTargets(x, axis, indices, out.shape, out.shape, [&](int64_t from, int64_t to) {
    Move(out.as<char>() + to * size, x.as<char>() + from * size, size);
  });
  return {};
}

Status RunScatter(const Call& call) {
  const Tensor &updates = call.in()[2], &out = call.out();
  const int64_t size = SizeOf(out.type);
  return ScatterWith(call, false, [&](Function combine, int64_t to, int64_t from) {
    if (combine == Function::kCast) {
      Move(out.as<char>() + to * size, updates.as<char>() + from * size, size);
    } else if (combine == Function::kAdd && out.type == DataType::kFloat32) {
      out.as()[to] += updates.as()[from];
    } else {
      Write(out, to, Apply(combine, Read(out, to), Read(updates, from)));
    }
  });
}

}  // namespace

Status ScatterWith(const Call& call, bool by_rows,
                   FunctionRef<void(Function, int64_t, int64_t)> update) {
  constexpr Function kCombine[] = {Function::kCast, Function::kAdd, Function::kMul, Function::kMax,
                                   Function::kMin};
  const auto& op = call.op<Scatter>();
  const Tensor &indices = call.in()[1], &updates = call.in()[2], &out = call.out();
  SKIFF_TRY(CheckIndices(indices, out.shape[op.axis]));
  CopyUnlessSame(call.in()[0], out);
  Shape box = SKIFF_TRY(Broadcast(indices.shape, updates.shape));
  if (by_rows) box.back() = std::min<int64_t>(box.back(), 1);
  ForTargets(out, op.axis, indices, box, updates.shape, [&](int64_t to, int64_t from) {
    update(kCombine[static_cast<int>(op.kind)], to, from);
  });
  return {};
}

template <>
std::unique_ptr<Kernel> KernelOf<Gather>() {
  return Stateless<RunGather>();
}

template <>
std::unique_ptr<Kernel> KernelOf<GatherElements>() {
  return Stateless<RunGatherElements>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Scatter>() {
  return Stateless<RunScatter, true>();
}

}  // namespace skiff::lite::host
