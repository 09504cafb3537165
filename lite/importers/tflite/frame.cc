#include "lite/importers/tflite/frame.h"

#include "lite/importers/formats.h"

namespace skiff::lite::tflite {
namespace {

const Rules& AllRules() {
  static const Rules kAll = [] {
    Rules all;
    for (const auto family :
         {ControlRules, DetectionRules, IndexingRules, MathRules, MediaPipeRules, RecurrentRules,
          ShapeRules, SpatialRules, StableHloRules}) {
      all.merge(family());
    }
    return all;
  }();
  return kAll;
}

bool IsAmong(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::contains(types, type);
}

// Whether it does to a complex tensor what it does to each of its two parts.
bool IsLinear(const std::string& type) {
  return IsAmong(
      type, {"ADD", "CONCATENATION", "EXPAND_DIMS", "GATHER", "PACK", "RESHAPE", "SLICE", "SPLIT",
             "SPLIT_V", "SQUEEZE", "STRIDED_SLICE", "SUB", "TRANSPOSE", "UNPACK"});
}

// Whether it multiplies its first input by weights.
bool IsLayer(const std::string& type) {
  return type.ends_with("LSTM") || type.ends_with("RNN") || type.ends_with("CONV_2D") ||
         IsAmong(type, {"BATCH_MATMUL", "FULLY_CONNECTED", "SVDF"});
}

// Whether LiteRT quantizes its float input, or its state, as it runs.
bool IsDynamic(const std::string& type, N n) {
  if (!IsLayer(type)) return false;
  if (IsQuantized(n.DeclaredInput(0))) {
    return type.ends_with("LSTM") && IsByte(PortType(n.DeclaredInput(0)));
  }
  return std::ranges::any_of(
      n.inputs, [&](int tensor) { return tensor != -1 && IsQuantized(n.frame.Declared(tensor)); });
}

// Unlike any resource's name, which has a slash.
std::string KeyOf(const stored::Tensor& variable) {
  return Cat(reinterpret_cast<intptr_t>(&variable));
}

Results KeepCustom(const std::string& type, N n) {
  Exprs inputs;
  for (int i = 0; i < std::ssize(n.inputs); ++i) {
    if (n.Has(i)) inputs.push_back(n[i]);
  }
  Attributes attributes;
  try {
    attributes = ReadFlexMap(n.custom_options);
  } catch (const Failure&) {
    attributes["options"].texts = {std::string(n.custom_options)};
  }
  std::vector<Conversion::Declared> results;
  for (int tensor : n.outputs) {
    const stored::Tensor& declared = n.frame.Declared(tensor);
    const Shape shape = OpenShape(declared);
    const bool ranked = !shape.empty() || declared.has_rank();
    results.push_back({WorkingType(declared), ranked ? std::optional(shape) : std::nullopt});
  }
  return n.frame.model.conversion.AddCustom(type, inputs, attributes, results);
}

}  // namespace

std::vector<std::string> OperatorNames() {
  std::vector<std::string> names;
  for (const auto& [name, rule] : AllRules()) names.push_back(name);
  return names;
}

const stored::Tensor& SourceNode::DeclaredInput(int i) const {
  Require(Has(i), "input ", i, " is missing; convert the model again");
  return frame.Declared(inputs[i]);
}

const stored::Tensor& SourceNode::DeclaredOutput() const {
  return frame.Declared(outputs.empty() ? -1 : outputs[0]);
}

Expr SourceNode::operator[](int i) const {
  if (IsComplex(DeclaredInput(i)) && imaginary) return Imaginary(i);
  const std::string type = frame.TypeOf(source);
  const stored::Tensor& declared = DeclaredInput(i);
  if (!IsQuantized(declared) || outputs.empty()) return frame.Get(inputs[i]);
  const bool gives_plain = !IsQuantized(DeclaredOutput());
  const Expr x = frame.Get(inputs[i], gives_plain && (IsLayer(type) || type == "EMBEDDING_LOOKUP"));
  // A cast sees the integers, and so does whatever moves them into a tensor without a scale.
  const bool raw = IsAmong(type, {"BITCAST", "CAST"}) ||
                   (gives_plain && DeclaredOutput().type() == declared.type() &&
                    !IsAmong(type, {"IF", "WHILE"}));
  return raw ? ToStored(x, declared) : x;
}

Exprs SourceNode::All(int first) const {
  Exprs all;
  for (int i = first; i < std::ssize(inputs); ++i) all.push_back((*this)[i]);
  return all;
}

Expr SourceNode::Imaginary(int i) const {
  if (!IsComplex(DeclaredInput(i))) return FullLike((*this)[i], 0);
  return frame.imaginary_.Get(Cat(inputs[i])).tensor();
}

MaybeExpr SourceNode::State(int i) const {
  const bool zero = DeclaredInput(i).is_variable() && !frame.real_.Has(Cat(inputs[i]));
  // A layer that takes one step in each run is of no use unless its state lasts.
  if (zero && !frame.in_body && IsAmong(frame.TypeOf(source), {"LSTM", "RNN", "SVDF"})) {
    return frame.model.variables.Recall(KeyOf(DeclaredInput(i)), (*this)[i]);
  }
  return zero ? std::nullopt : MaybeExpr((*this)[i]);
}

void SourceNode::SetState(int i, const Expr& value) const {
  if (!DeclaredInput(i).is_variable()) return;
  if (frame.in_body) {
    Unsupported("it keeps a state inside a loop or branch; pass the state in and out instead");
  }
  frame.real_.Set(Cat(inputs[i]), value);
  frame.model.variables.Set(KeyOf(DeclaredInput(i)), value);
}

std::string Frame::TypeOf(const stored::Operator& op) const {
  return OperatorName(At(model.file.model().codes(), op.code_index()));
}

std::string Frame::NameOf(const stored::Operator& op) const {
  if (SizeOf(op.outputs()) == 0) return TypeOf(op);
  const std::string name = TextOf(Declared(op.outputs()->Get(0)).name());
  return name.empty() ? Cat("tensor", op.outputs()->Get(0)) : name;
}

Expr Frame::Get(int tensor, bool signed_bytes) {
  Builder& b = model.conversion.builder;
  const stored::Tensor& declared = Declared(tensor);
  if (!real_.Has(Cat(tensor))) {
    if (declared.is_variable()) {
      return Expanded(Scalar(b, 0, WorkingType(declared)), StoredShape(declared));
    }
    real_.Set(Cat(tensor), ReadConstant(b, model.file, declared, signed_bytes));
  }
  return real_.Get(Cat(tensor)).tensor();
}

SourceNode Frame::Read(const stored::Operator& op) {
  const File& file = model.file;
  return {model.conversion.builder,
          *this,
          op,
          {file.bytes, op.options() != nullptr ? op.options() : op.newer_options()},
          file.Data(op.custom_options(), op.custom_offset(), op.custom_size()),
          At(file.model().codes(), op.code_index()).version(),
          ListOf(op.inputs()),
          ListOf(op.outputs())};
}

void Frame::Lower(const stored::Operator& op) {
  const std::string type = TypeOf(op);
  SourceNode n = Read(op);
  const auto complex = [&](int tensor) { return tensor != -1 && IsComplex(Declared(tensor)); };
  const bool gives_complex = std::ranges::any_of(n.outputs, complex);
  const bool fits = gives_complex
                        ? IsLinear(type) || type == "RFFT2D"
                        : std::ranges::none_of(n.inputs, complex) ||
                              IsAmong(type, {"CAST", "COMPLEX_ABS", "IMAG", "REAL", "SHAPE"});
  if (!fits) Unsupported("it works on complex numbers; write it on their real and imaginary parts");
  Results results = model.conversion.IsCustom(type) ? KeepCustom(type, n) : AllRules().at(type)(n);
  model.conversion.dynamic |= IsDynamic(type, n);
  const size_t count = n.outputs.size();
  if (gives_complex && IsLinear(type)) {
    n.imaginary = true;
    for (const Expr& part : AllRules().at(type)(n)) results.push_back(part);
  }
  Require(results.size() >= count * (1 + gives_complex), "it has too many outputs");
  for (size_t i = 0; i < count; ++i) {
    const stored::Tensor& declared = Declared(n.outputs[i]);
    const Expr y = IsQuantized(declared) ? ToStored(results[i], declared) : results[i];
    real_.Set(Cat(n.outputs[i]), FromStored(y, declared));
    if (gives_complex) imaginary_.Set(Cat(n.outputs[i]), results[results.size() / 2 + i]);
  }
}

void Frame::Survey(const stored::Operator& op) {
  const std::string type = TypeOf(op);
  if (model.conversion.IsCustom(type)) return;
  if (type.starts_with("Flex")) {
    model.conversion.Note(NameOf(op), type,
                          "it needs TensorFlow itself; convert the model without SELECT_TF_OPS, "
                          "which for a recurrent "
                          "layer takes a fixed batch size, or to ONNX with tf2onnx");
  } else if (!AllRules().contains(type)) {
    model.conversion.NoteUnknown(NameOf(op), type);
  }
  constexpr size_t kMostSurveyed = 1000;  // This also bounds the recursion.
  // The options that hold subgraphs run from this one to the second.
  const int first = IsAmong(type, {"IF", "WHILE"}) ? 0 : type == "STABLEHLO_COMPOSITE" ? 1 : 2;
  for (int slot = first; slot < 2; ++slot) {
    const int callee = Read(op).options.Field(slot, 0);
    if (model.surveyed.size() > kMostSurveyed || !model.surveyed.insert(callee).second) continue;
    Frame inner(model, callee, true);
    const auto* operators = inner.graph.operators();
    for (int64_t i = 0; i < SizeOf(operators); ++i) inner.Survey(At(operators, i));
  }
}

Exprs Frame::Run(const Exprs& arguments) {
  model.conversion.ExpectNodes(SizeOf(graph.operators()));
  const std::vector<int> inputs = ListOf(graph.inputs());
  Require(inputs.size() == arguments.size(), "its inputs do not match its subgraph's");
  for (size_t i = 0; i < inputs.size(); ++i) real_.Set(Cat(inputs[i]), arguments[i]);
  for (int64_t i = 0; i < SizeOf(graph.operators()); ++i) {
    const stored::Operator& op = At(graph.operators(), i);
    const std::string type = TypeOf(op);
    const bool known = AllRules().contains(type) || model.conversion.IsCustom(type);
    if (known && model.conversion.Try(NameOf(op), type, [&] { Lower(op); })) {
      continue;
    }
    Survey(op);
    model.effect_lost |= SizeOf(op.outputs()) == 0;
    for (Scope* scope : {&real_, &imaginary_}) {
      for (int tensor : ListOf(op.outputs())) scope->Set(Cat(tensor), {});
      for (int tensor : ListOf(op.inputs())) {
        if (tensor != -1 && Declared(tensor).is_variable()) scope->Set(Cat(tensor), {});
      }
    }
  }
  Exprs results;
  for (int tensor : ListOf(graph.outputs())) results.push_back(Get(tensor));
  return results;
}

Exprs Frame::Call(int64_t subgraph, const Exprs& arguments, bool as_body) const {
  Builder& b = model.conversion.builder;
  const std::string name = b.name();
  Exprs results = Frame(model, subgraph, in_body || as_body).Run(arguments);
  b.SetName(name);
  return results;
}

}  // namespace skiff::lite::tflite
