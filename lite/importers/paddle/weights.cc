#include "lite/importers/paddle/weights.h"

#include "lite/importers/weights_file.h"
#include "lite/importers/wrong_kind.h"
#include "paddle.pb.h"

namespace skiff::lite::paddle {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRemedy = "; use the weights that were exported with this model";

std::string_view Take(std::string_view& rest, uint64_t count) {
  Require(count <= rest.size(), "the file is cut off or damaged; download or copy it again");
  return std::exchange(rest, rest.substr(count)).substr(0, count);
}

template <typename T>
T TakeNumber(std::string_view& rest) {
  T number{};
  Take(rest, sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

// Paddle's quantizer declares its scales with other axes of size 1 than it stores them with.
bool Fits(const Shape& stored, const Shape& declared) {
  const auto squeezed = [](const Shape& shape) {
    std::vector<int64_t> rest;
    std::ranges::remove_copy(shape, std::back_inserter(rest), 1);
    return rest;
  };
  return declared.empty() || MayEqual(stored, declared) || squeezed(stored) == squeezed(declared);
}

// A version, the sequence offsets of each level, another version, a description and the elements.
Expr TakeTensor(std::string_view& rest, const std::string& name, const Shape& declared,
                Builder& builder) {
  TakeNumber<uint32_t>(rest);
  for (auto levels = TakeNumber<uint64_t>(rest); levels > 0; --levels) {
    Take(rest, TakeNumber<uint64_t>(rest));
  }
  TakeNumber<uint32_t>(rest);
  const std::string_view described = Take(rest, TakeNumber<uint32_t>(rest));
  TensorDesc desc;
  const bool parsed = desc.ParseFromArray(described.data(), static_cast<int>(described.size()));
  const Shape shape(desc.dims().begin(), desc.dims().end());
  Require(parsed && CheckShape(shape).ok() && !shape.Contains(kOpen) && Fits(shape, declared),
          "weight '", name, "' is not as the model declares it", kRemedy);
  const Tensor tensor{.type = StoredType(desc.data_type()), .shape = shape};
  return Cast(Constant(builder, tensor.type, shape, Take(rest, tensor.bytes())),
              WorkingType(desc.data_type()));
}

}  // namespace

void AddWeights(const Program& program, const fs::path& model, const fs::path& combined,
                Builder& builder, Scope& scope) {
  const auto read = [&](const std::set<std::string>& names, const fs::path& path) {
    const Bytes file = MapWeights(path);
    Must(RefuseWrongKind(file.view).In(path.string()));
    std::string_view rest = file.view;
    try {
      for (const std::string& name : names) {
        const Shape declared = program.Declared(name).shape.value_or(Shape());
        scope.Set(name, TakeTensor(rest, name, declared, builder));
      }
    } catch (const Failure& failure) {
      Invalid(path.string(), ": ", failure.what());
    }
    Require(rest.empty(), path.string(), " holds more than the model declares", kRemedy);
  };
  if (program.weights.empty()) return;
  if (!combined.empty()) return read(program.weights, combined);
  if (model.has_extension()) {
    return read(program.weights,
                BesideModel(model, model.filename().replace_extension(".pdiparams")));
  }
  for (const char* name : {"__params__", "params"}) {
    if (fs::is_regular_file(model.parent_path() / name)) {
      return read(program.weights, BesideModel(model, name));
    }
  }
  for (const std::string& name : program.weights) read({name}, BesideModel(model, name));
}

}  // namespace skiff::lite::paddle
