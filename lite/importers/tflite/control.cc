// Operators that call subgraphs, and resource variables.
#include "lite/importers/tflite/frame.h"

namespace skiff::lite::tflite {
namespace {

Items CallBody(N n, int64_t subgraph, const Exprs& arguments) {
  return ItemsOf(n.frame.Call(subgraph, arguments, true));
}

Results IfElse(N n) {
  const auto branch = [&](int slot) { return CallBody(n, n.options.Field(slot, 0), n.All(1)); };
  return TensorsOf(Branch(n[0], [&] { return branch(0); }, [&] { return branch(1); }));
}

// An index that is out of range takes the last branch.
Items Case(N n, size_t index) {
  const std::vector<int> branches = n.options.Vector<int>(0);
  Require(!branches.empty() && branches.size() <= 16, "it must have from 1 to 16 branches");
  const auto take = [&] { return CallBody(n, branches[index], n.All(1)); };
  if (index + 1 == branches.size()) return take();
  return Branch(Equal(n[0], index), take, [&] { return Case(n, index + 1); });
}

// What the body only passes on is no state of the loop, so weights stay constant.
Results WhileLoop(N n) {
  const auto [condition, body] = n.options.First(0, 0);
  const stored::Subgraph& graph = n.frame.model.file.subgraph(body);
  const std::vector<int> taken = ListOf(graph.inputs()), given = ListOf(graph.outputs());
  const Exprs first = n.All();
  Require(taken.size() == first.size() && given.size() == first.size(),
          "its inputs do not match its body's");
  const auto states_among = [&](const Exprs& all) {
    Items states;
    for (size_t i = 0; i < all.size(); ++i) {
      if (taken[i] != given[i]) states.emplace_back(all[i]);
    }
    return states;
  };
  const auto with = [&](const Items& states) {
    Exprs all = first;
    for (size_t i = 0, next = 0; i < all.size(); ++i) {
      if (taken[i] != given[i]) all[i] = states[next++].tensor();
    }
    return all;
  };
  return with(While(
      n.b, states_among(first),
      [&](const Items& states) {
        const Exprs answer = n.frame.Call(condition, with(states), true);
        Require(answer.size() == 1, "its condition must have one output");
        return answer[0];
      },
      [&](const Items& states) { return states_among(n.frame.Call(body, with(states), true)); }));
}

Results VarHandle(N n) {
  const std::vector<char> container = n.options.Vector<char>(0), own = n.options.Vector<char>(1);
  const std::string name = Cat(std::string(container.begin(), container.end()), "/",
                               std::string(own.begin(), own.end()));
  auto& resources = n.frame.model.resources;
  if (!std::ranges::contains(resources, name, &Resource::name)) resources.push_back({name});
  return Scalar(n.b, std::ranges::find(resources, name, &Resource::name) - resources.begin(),
                DataType::kInt32);
}

Resource& ResourceOf(N n) {
  auto& resources = n.frame.model.resources;
  const int64_t handle = n[0].AsInteger();
  Require(handle >= 0 && handle < std::ssize(resources), "its variable does not exist");
  return resources[handle];
}

// What it assigns is constant, unless a run changes it for the next.
Results CallOnce(N n) {
  Model& model = n.frame.model;
  if (n.frame.in_body) Unsupported("it is inside a loop or branch; convert the model again");
  n.frame.Call(n.options.Field(0, 0), {}, false);
  for (Resource& resource : model.resources) {
    resource.fresh = resource.value.has_value();
    if (resource.fresh && model.streamed.contains(resource.name)) {
      resource.value = model.variables.Recall(resource.name, *resource.value);
    }
  }
  return {};
}

Results ReadVariable(N n) {
  Resource& resource = ResourceOf(n);
  resource.read_fresh |= resource.fresh;
  if (resource.value) return *resource.value;
  if (n.frame.model.effect_lost) throw Skipped("");
  Unsupported(
      "it reads a variable that nothing in this run has set; freeze the model's variables, ",
      "or pass them in as inputs");
}

Results AssignVariable(N n) {
  if (n.frame.in_body) {
    Unsupported("it sets a variable inside a loop or branch; pass the value in and out instead");
  }
  Resource& resource = ResourceOf(n);
  resource.value = n[1];
  resource.fresh = false;
  if (resource.read_fresh) n.frame.model.streamed.insert(resource.name);
  n.frame.model.variables.Set(resource.name, *resource.value);
  return {};
}

}  // namespace

Rules ControlRules() {
  return {
      {"ASSIGN_VARIABLE", AssignVariable},
      {"CALL_ONCE", CallOnce},
      {"IF", IfElse},
      {"READ_VARIABLE", ReadVariable},
      {"STABLEHLO_CASE", SKIFF_RULE(TensorsOf(Case(n, 0)))},
      {"STABLEHLO_COMPOSITE", SKIFF_RULE(n.frame.Call(n.options.Field(1, 0), n.All(), false))},
      {"VAR_HANDLE", VarHandle},
      {"WHILE", WhileLoop},
  };
}

}  // namespace skiff::lite::tflite
