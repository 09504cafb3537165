#include "lite/importers/tflite/variables.h"

#include "lite/importers/lower/control.h"
#include "lite/importers/lower/shapes.h"

namespace skiff::lite::tflite {

using lower::Expr;
using lower::Run;

Expr Variables::Recall(const std::string& name, const Expr& first) {
  if (!places_.contains(name)) {
    const int64_t end = bytes_ + first.count() * SizeOf(first.type());
    lower::Require(first.count() != kOpen && end <= INT32_MAX,
                   "variables that last between runs must have fixed sizes, under 2 GiB in all; "
                   "pass them in and out instead");
    Carry op;
    op.offset = static_cast<int32_t>(std::exchange(bytes_, end));
    latest_.push_back(Run(op, {first}));
    places_[name] = latest_.size() - 1;
  }
  return latest_[places_[name]];
}

void Variables::Set(const std::string& name, const Expr& value) {
  if (!places_.contains(name)) return;
  Expr& latest = latest_[places_[name]];
  lower::Require(value.type() == latest.type() && MayEqual(value.shape(), latest.shape()),
                 "a variable that lasts between runs changes from shape ", latest.shape(), " to ",
                 value.shape(), ", or changes type; pass it in and out instead");
  latest = Reshaped(value, latest.shape());
}

Expr Variables::KeptWith(const Expr& output) const {
  if (latest_.empty()) return output;
  lower::Exprs inputs{lower::Scalar(output.builder(), 1, DataType::kBool)};
  inputs.append_range(latest_);
  return Guarded(output, Run(Carry(), inputs), "");
}

}  // namespace skiff::lite::tflite
