// The variables that a streaming model leaves for its next run.
#pragma once

#include <map>

#include "lite/importers/lower/expr.h"

namespace skiff::lite::tflite {

class Variables {
 public:
  // Its latest value. The first run starts with `first`, and later ones as the last one ended.
  lower::Expr Recall(const std::string& name, const lower::Expr& first);
  // Does nothing to a variable that was never recalled.
  void Set(const std::string& name, const lower::Expr& value);
  // Gives `output`, which then depends on leaving the latest values for the next run.
  lower::Expr KeptWith(const lower::Expr& output) const;

 private:
  std::map<std::string, size_t> places_;
  lower::Exprs latest_;
  int64_t bytes_ = 0;
};

}  // namespace skiff::lite::tflite
