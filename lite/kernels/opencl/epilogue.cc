#include "lite/kernels/opencl/epilogue.h"

#include "lite/core/ops/bytes.h"
#include "lite/core/ops/elementwise.h"

namespace skiff::lite::opencl {
namespace {

using enum Function;

// In terms of the operands A and B and the parameters P and Q.
const char* FormulaOf(Function function) {
  switch (function) {
    case kAdd: return "A + B";
    case kSub: return "A - B";
    case kMul: return "A * B";
    case kDiv: return "A / B";
    case kMin: return "SMALLER(A, B)";
    case kMax: return "LARGER(A, B)";
    case kPow: return "pow(A, B)";
    case kPRelu: return "A < 0.0f ? A * B : A";
    case kCast: return "A";
    case kAbs: return "fabs(A)";
    case kAffine: return "A * P + Q";
    case kClamp: return "AT_MOST(AT_LEAST(A, P), Q)";
    case kLeakyRelu: return "A < 0.0f ? A * P : A";
    case kHardSwish: return "A * clamp(A * P + Q, 0.0f, 1.0f)";
    case kSigmoid: return "1.0f / (1.0f + exp(-A))";
    // Some drivers take it from exponentials, which overflow.
    case kTanh: return "tanh(AT_MOST(AT_LEAST(A, (RESULT)-10), (RESULT)10))";
    case kExp: return "exp(A)";
    case kLog: return "log(A)";
    case kSqrt: return "sqrt(A)";
    case kErf: return "erf(A)";
    case kFloor: return "floor(A)";
    case kCeil: return "ceil(A)";
    case kEqual: return "A == B ? (RESULT)1 : (RESULT)0";
    case kLess: return "A < B ? (RESULT)1 : (RESULT)0";
    case kLessEqual: return "A <= B ? (RESULT)1 : (RESULT)0";
    case kIf: return "B != 0.0f ? A : (RESULT)-0.0f";
    case kUnless: return "B == 0.0f ? A : (RESULT)-0.0f";
    case kRemainder: return "fmod(A, B)";
    case kAtan2: return "atan2(A, B)";
    case kRound: return "rint(A)";
    case kExpm1: return "expm1(A)";
    case kLog1p: return "log1p(A)";
    case kSin: return "sin(A)";
    case kCos: return "cos(A)";
    case kTan: return "tan(A)";
    case kAsin: return "asin(A)";
    case kAcos: return "acos(A)";
    case kSinh: return "sinh(A)";
    case kCosh: return "cosh(A)";
    case kAsinh: return "asinh(A)";
    case kAcosh: return "acosh(A)";
    case kAtanh: return "atanh(A)";
    default: return nullptr;
  }
}

class Writer {
 public:
  Writer(Shader& shader, const Call& call, int64_t lanes)
      : shader_(shader), call_(call), lanes_(lanes) {}

  Status Write(const std::string& head) && {
    if (!head.empty()) names_[call_.nodes[0].outputs[0]] = Let(head);
    for (const Node& node : call_.nodes.subspan(head.empty() ? 0 : 1)) {
      std::vector<std::string> in;
      for (ValueId id : std::span(node.inputs).first(node.As<Lookup>() ? 1 : node.inputs.size())) {
        in.push_back(SKIFF_TRY(Fetch(id)));
      }
      names_[node.outputs[0]] = SKIFF_TRY(Compute(node, in));
    }
    shader_.Write(OperandOf(call_.out()), lanes_);
    shader_.Define("RESULT", Cat("float", lanes_));
    shader_.Define("RESULT_LANES", lanes_);
    shader_.Define("FINISH(value, index, channel)",
                   Cat("do { const RESULT v = value; const uint i = index, c = channel; ", code_,
                       "STORE(", names_[call_.nodes.back().outputs[0]], ", i); } while (0)"));
    return {};
  }

 private:
  std::string Let(const std::string& expression) {
    const std::string name = Cat("t", variables_++);
    code_ += Cat("RESULT ", name, " = ", expression, "; ");
    return name;
  }

  Result<std::string> Fetch(ValueId id) {
    if (names_.contains(id)) return names_[id];
    const Value& value = call_.graph.values[id];
    const Shape& result = call_.out().shape;
    if (value.constant && value.count() == 1 && IsFloat(value.type)) {
      return names_[id] = Let(shader_.Float(*value.as()));
    }
    // A vector lies along the last axis that is longer than 1.
    const Dims strides = BroadcastStrides(value.shape, result.size());
    int axis = result.size() - 1;
    while (axis > 0 && result[axis] == 1) --axis;
    const bool repeats = axis < 0 || strides[axis] == 0;
    const std::string name = Cat("IN", std::ssize(names_));
    SKIFF_TRY(shader_.Read(name, value, {repeats ? 1 : lanes_}));
    const bool by_channel = value.count() > 1 && value.count() == value.shape.back();
    const std::string index = value.count() == result.Product() ? "i"
                              : by_channel ? "c"
                                           : shader_.Broadcast(value.shape, result, "i");
    return names_[id] = Let(Cat(name, "(", index, ")"));
  }

  Result<std::string> Compute(const Node& node, const std::vector<std::string>& in) {
    if (const auto* op = node.As<Elementwise>()) return Program(*op, in);
    if (const auto* op = node.As<IntegerBinary>()) {
      const std::string a = Let(in[0] + " - " + shader_.Float(op->a_zero));
      const std::string b = Let(in[1] + " - " + shader_.Float(op->b_zero));
      std::string sum = a + " * " + b;
      if (!op->multiplies) {
        sum = Cat(a, " * ", shader_.Float(op->a_weight));
        sum += Cat(" + ", b, " * ", shader_.Float(op->b_weight));
      }
      return Let(Requantized(shader_, sum, shader_.Float(op->multiplier), op->range));
    }
    if (node.As<Lookup>()) {
      const std::string entries = Let(in[0]), table = "TABLE_" + entries;
      SKIFF_TRY(shader_.Read(table, call_.graph.In(node)[1], {}));
      code_ += Cat("UNROLL for (int n = 0; n < ", lanes_, "; ++n) LANE(", entries, ", n) = ", table,
                   "((int)LANE(", entries, ", n) & 255); ");
      return entries;
    }
    if (!node.As<Quantize>() && !node.As<Dequantize>()) return in[0];  // A change of precision.
    const Quantization grid = static_cast<const Boundary&>(*node.op).quantization;
    const std::string scale = shader_.Float(grid.scale), zero = shader_.Float(grid.zero);
    return Let(node.As<Dequantize>()
                   ? Cat("(", in[0], " - ", zero, ") * ", scale)
                   : Cat("fmin(fmax(rint(", in[0], " / ", scale, ") + ", zero, ", 0.0f), 255.0f)"));
  }

  std::string Program(const Elementwise& op, const std::vector<std::string>& in) {
    std::vector<std::string> results;
    const auto name_of = [&](int operand) {
      return IsInput(operand) ? in[InputIndex(operand)] : results[operand];
    };
    for (const Instruction& step : op.program) {
      const std::string_view formula = FormulaOf(step.function);
      std::string expression;
      for (size_t i = 0; i < formula.size(); ++i) {
        const auto is_word = [&](size_t at) {
          return at < formula.size() && (std::isalpha(formula[at]) || formula[at] == '_');
        };
        const char letter = is_word(i - 1) || is_word(i + 1) ? ' ' : formula[i];
        expression += letter == 'A'   ? name_of(step.a)
                      : letter == 'B' ? name_of(step.b)
                      : letter == 'P' ? "(RESULT)" + shader_.Float(step.p)
                      : letter == 'Q' ? "(RESULT)" + shader_.Float(step.q)
                                      : std::string(1, formula[i]);
      }
      results.push_back(Let(expression));
    }
    return results.back();
  }

  Shader& shader_;
  const Call& call_;
  const int64_t lanes_;
  std::map<ValueId, std::string> names_;
  std::string code_;
  int variables_ = 0;
};

}  // namespace

bool IsMappable(const Graph& graph, const Node& node) {
  const auto* op = node.As<Elementwise>();
  if (op == nullptr) {
    return node.As<Quantize>() || node.As<Dequantize>() || node.As<Lookup>() ||
           node.As<IntegerBinary>();
  }
  // Bytes may be cast to floats, as a picture or a table's rows are.
  const auto takes = [&](const Instruction& step) {
    const DataType type = op->TypeOf(step.a, graph.In(node));
    if (step.function == kCast) return IsHeld(type) && step.cast_to == DataType::kFloat32;
    return type == DataType::kFloat32 && FormulaOf(step.function) != nullptr;
  };
  return std::ranges::all_of(op->program, takes) &&
         std::ranges::all_of(node.inputs,
                             [&](ValueId id) { return IsHeld(graph.values[id].type); });
}

int ClaimWithEpilogue(const Site& site) {
  // OpenCL promises a kernel 1024 bytes of arguments.
  constexpr size_t kMostInputs = 10, kMostSteps = 32;
  size_t inputs = 0, steps = 0;
  int count = 0;
  do {
    const Node& node = site.nodes[count];
    const bool grows = site.graph.Out(node)[0].shape != site.graph.Out(site.nodes[0])[0].shape;
    if (count > 0 && (grows || !IsMappable(site.graph, node))) break;
    if (count > 0 && node.As<Lookup>() && !site.in(count)[1].constant) break;
    inputs += IsMappable(site.graph, node) ? node.inputs.size() : 0;
    steps += node.As<Elementwise>() ? node.As<Elementwise>()->program.size() : 4;
    if (inputs > kMostInputs || steps > kMostSteps) break;
  } while (site.FeedsOnlyNext(count++));
  return count;
}

Status DefineFinish(Shader& shader, const Call& call, int64_t lanes, const std::string& head) {
  return Writer(shader, call, lanes).Write(head);
}

std::string Requantized(Shader& shader, const std::string& sum, const std::string& multiplier,
                        const ByteRange& range) {
  const std::string zero = shader.Float(range.zero), low = shader.Float(range.low),
                    high = shader.Float(range.high);
  return Cat("REQUANTIZE(", sum, ", ", multiplier, ", ", zero, ", ", low, ", ", high, ")");
}

}  // namespace skiff::lite::opencl
