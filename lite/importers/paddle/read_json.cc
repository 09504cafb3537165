// Reads the JSON form of Paddle 3, in which each value has a number and is written once.
#include <nlohmann/json.hpp>

#include "lite/importers/paddle/program.h"

namespace skiff::lite::paddle {
namespace {

using Json = nlohmann::json;

// Without the number of its dialect.
std::string KindOf(const Json& object) {
  const auto kind = object.at("#").get<std::string>();
  return kind.substr(kind.find('.') + 1);
}

// The library would convert any float, however large.
int64_t IntegerIn(const Json& number) {
  Require(number.is_number_integer(), kDamaged);
  return number.get<int64_t>();
}

// From its name as a type or as an attribute. Paddle's own "undefined" gives -1.
int64_t TypeCode(const std::string& name) {
  constexpr std::tuple<const char*, const char*, int64_t> kTypes[] = {
      {"t_bool", "bool", 0},      {"t_i16", "int16", 1},      {"t_i32", "int32", 2},
      {"t_i64", "int64", 3},      {"t_f16", "float16", 4},    {"t_f32", "float32", 5},
      {"t_f64", "float64", 6},    {"t_ui8", "uint8", 20},     {"t_i8", "int8", 21},
      {"t_bf16", "bfloat16", 22}, {"t_c64", "complex64", 23}, {"t_c128", "complex128", 24}};
  for (const auto& [as_type, as_attribute, code] : kTypes) {
    if (name == as_type || name == as_attribute) return code;
  }
  constexpr int64_t kOther = 99;
  return name.starts_with("Undefined") ? -1 : kOther;
}

void AddElement(const Json& element, Attributes::Attribute& to) {
  if (element.is_object() && element.contains("VD")) {  // INF, -INF or NaN.
    to.reals.push_back(std::strtod(element["VD"].get<std::string>().c_str(), nullptr));
    return;
  }
  const Json& data = element.contains("D") ? element["D"] : element;
  if (data.is_boolean()) to.integers.push_back(data.get<bool>());
  if (data.is_number_integer()) to.integers.push_back(data.get<int64_t>());
  if (data.is_number_float()) to.reals.push_back(data.get<double>());
  if (data.is_string()) to.texts.push_back(data.get<std::string>());
}

Attributes ReadAttributes(const Json& op, const char* key) {
  Attributes attributes;
  if (!op.contains(key)) return attributes;
  for (const Json& entry : op[key]) {
    const Json& value = entry.at("AT");
    Attributes::Attribute& to = attributes[CommonName(entry.at("N").get<std::string>())];
    if (KindOf(value) == "a_dtype") {
      to.integers = {TypeCode(value.at("D").get<std::string>())};
    } else if (value.contains("D") && value["D"].is_array()) {
      for (const Json& element : value["D"]) AddElement(element, to);
    } else {
      AddElement(value, to);
    }
  }
  return attributes;
}

// Which input its first result overwrites, if any. A name that ends in '_' works in place.
std::optional<size_t> Overwritten(const std::string& type) {
  if (type == "assign_out_") return 1;
  if (type.ends_with("batch_norm_") || type == "rnn_" || type.ends_with("quantize_linear_") ||
      type.contains("abs_max")) {
    return {};  // Only their training state.
  }
  return type.ends_with('_') || type == "array_pop" ? std::optional<size_t>(0) : std::nullopt;
}

const Json& OnlyBlock(const Json& owner, int region) {
  return owner.at("regions").at(region).at("blocks").at(0);
}

void Assign(Block& block, const Names& to, const Names& from) {
  Require(to.size() == from.size(), kDamaged);
  for (size_t i = 0; i < to.size(); ++i) {
    block.operations.push_back({"assign", to[i], {{"X", {from[i]}}}, {{"Out", {to[i]}}}});
  }
}

class Reader {
 public:
  // Gives what the block yields.
  Names ReadBlock(const Json& source, Block& block, int depth) {
    Require(depth <= kMostNesting, kDamaged);
    for (const Json& op : source.at("ops")) {
      const std::string type = KindOf(op);
      if (type == "yield") return Joined(Inputs(op));
      if (type == "p") {
        ReadParameter(op, block);
      } else if (type == "while") {
        ReadLoop(op, block, depth + 1);
      } else if (type == "if") {
        ReadBranch(op, block, depth + 1);
      } else if (!ReadWiring(op, type, block)) {
        ReadOperation(op, type, block);
      }
    }
    return {};
  }

  Program program;

 private:
  static Names Joined(const std::vector<Names>& lists) {
    Names all;
    for (const Names& names : lists) all.insert(all.end(), names.begin(), names.end());
    return all;
  }

  // A body's arguments keep their numbers under another key.
  static int64_t Number(const Json& value) {
    return IntegerIn(value.at(value.contains("%") ? "%" : "#"));
  }

  // Value 0 is an operand that was left out.
  std::vector<Names> Inputs(const Json& op) {
    std::vector<Names> inputs;
    for (const Json& input : op.at("I")) {
      Require(Number(input) == 0 || values_.contains(Number(input)), kDamaged);
      inputs.push_back(Number(input) == 0 ? Names() : values_[Number(input)]);
    }
    return inputs;
  }

  // Gives a value its variable, or one for each element if it is a list.
  Names Define(const Json& value, Block& block, const std::string& given_name = "") {
    const Json& type = value.at("TT");
    const std::string name = given_name.empty() ? Cat("%", Number(value)) : given_name;
    Names names;
    const auto declare = [&](const Json& tensor, const std::string& as) {
      names.push_back(as);
      block.locals.insert(as);
      if (KindOf(tensor) != "t_dtensor") return;
      Shape shape;
      for (const Json& dim : tensor.at("D").at(1)) {
        shape.push_back(std::max(IntegerIn(dim), kOpen));
      }
      program.variables[as] = {TypeCode(KindOf(tensor.at("D").at(0))), shape};
    };
    if (KindOf(type) == "t_vec") {
      for (const Json& element : type.at("D")) declare(element, Cat(name, ".", std::ssize(names)));
    } else if (KindOf(type) != "NULL") {
      declare(type, name);
    }
    return values_[Number(value)] = names;
  }

  Names DefineAll(const Json& values, Block& block) {
    std::vector<Names> all;
    for (const Json& value : values) all.push_back(Define(value, block));
    return Joined(all);
  }

  // One that is not persistent, such as a recurrent layer's dropout state, is not saved.
  void ReadParameter(const Json& op, Block& block) {
    const auto name = op.at("A").at(3).get<std::string>();
    Define(op.at("O"), block, name);
    if (op.contains("OA") ? op["OA"].at(0) != 0 : !name.ends_with("__non_persistable")) {
      program.weights.insert(name);
    }
  }

  // The operators that only name, bundle or unbundle values. Gives whether it is one.
  bool ReadWiring(const Json& op, const std::string& type, Block& block) {
    const Names inputs = Joined(Inputs(op));
    const auto input = [&](size_t i) {
      Require(i < inputs.size(), kDamaged);
      return inputs[i];
    };
    const Json& results = op.at("O");
    if (type == "data" || type == "feed" || type == "parameter" || type == "fetch") {
      const Attributes attributes = ReadAttributes(op, "A");
      const std::string name = attributes.Text("name", attributes.Text("parameter_name", type));
      if (type == "fetch") {
        program.outputs.insert({attributes.Integer("col", 0), {name, input(0)}});
        return true;
      }
      Define(results.at(0), block, name);
      if (type == "parameter" || (type == "data" && ReadAttributes(op, "OA").Flag("persistable"))) {
        program.weights.insert(name);
      } else {
        program.inputs.emplace(attributes.Integer("col", std::ssize(program.inputs)), name);
      }
    } else if (op["#"] == "0.combine") {
      Require(inputs.size() <= op["I"].size(), kDamaged);
      values_[Number(results.at(0))] = inputs;
    } else if (op["#"] == "0.split" || op["#"] == "0.slice") {
      size_t i = ReadAttributes(op, "A").Integer("index", 0);
      for (const Json& result : results) values_[Number(result)] = {input(i++)};
    } else {
      return false;
    }
    return true;
  }

  void ReadOperation(const Json& source, const std::string& type, Block& block) {
    const std::vector<Names> inputs = Inputs(source);
    Operation op{type.ends_with('_') ? type.substr(0, type.size() - 1) : type, type};
    op.attributes = ReadAttributes(source, "A");
    for (int i = 0; const Names& names : inputs) op.inputs[Cat(i++)] = names;
    for (int i = 0; const Json& result : source.at("O")) {
      const std::optional<size_t> place = i == 0 ? Overwritten(type) : std::nullopt;
      if (i == 0) op.name = Cat(op.type, "_", Number(result));
      if (place && *place < inputs.size()) {
        op.outputs[Cat(i++)] = values_[Number(result)] = inputs[*place];
      } else {
        op.outputs[Cat(i++)] = Define(result, block);
      }
    }
    block.operations.push_back(std::move(op));
  }

  void ReadBranch(const Json& source, Block& block, int depth) {
    Operation op{"if", Cat("if_", std::ssize(values_)), {{"X", Joined(Inputs(source))}}};
    const Names results = DefineAll(source.at("O"), block);
    for (int region = 0; region < 2; ++region) {
      Block& body = op.blocks.emplace_back();
      if (results.empty() && source.at("regions").at(region).at("blocks").empty()) continue;
      Assign(body, results, ReadBlock(OnlyBlock(source, region), body, depth));
    }
    block.operations.push_back(std::move(op));
  }

  // The results are the states: set before the loop, and read and set again by each trip.
  void ReadLoop(const Json& source, Block& block, int depth) {
    const std::string name = Cat("while_", std::ssize(values_)), go_on = "%" + name;
    const Names results = DefineAll(source.at("O"), block), states = Joined({{go_on}, results});
    block.locals.insert(go_on);
    Assign(block, states, Joined(Inputs(source)));
    Block body;
    Assign(body, DefineAll(OnlyBlock(source, 0).at("args"), body), results);
    Assign(body, states, ReadBlock(OnlyBlock(source, 0), body, depth));
    block.operations.push_back({"while", name, {{"X", {go_on}}}, {}, {}, {std::move(body)}});
  }

  std::map<int64_t, Names> values_;
};

}  // namespace

Program ReadJson(std::string_view bytes) {
  Reader reader;
  reader.program.json = true;
  try {
    reader.ReadBlock(OnlyBlock(Json::parse(bytes).at("program"), 0), reader.program.main, 0);
  } catch (const Json::exception&) {
    Invalid(kDamaged);
  }
  return std::move(reader.program);
}

}  // namespace skiff::lite::paddle
