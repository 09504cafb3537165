#include <cstring>
#include <map>

#include "lite/core/graph_limits.h"
#include "lite/core/mistaken_file.h"
#include "lite/core/model_file.h"
#include "lite/core/ops/list.h"
#include "lite/core/port_notes.h"
#include "lite/core/tailoring.h"
#include "model_generated.h"

namespace skiff::lite {
namespace {

static_assert(std::endian::native == std::endian::little, "weights are used in place");

// A model inside an APK is aligned only to 4.
Bytes Aligned(const Bytes& bytes, int64_t alignment) {
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.view.data()) % alignment == 0;
  return aligned ? bytes : CopyOf(bytes.view);
}

Status Damaged(std::string_view what) {
  return Error("the file is damaged (", what, "); convert the model again with skiff_opt");
}

Status Newer(std::string_view what) {
  return Error(what,
               ", which needs a newer release of Skiff; upgrade the library, or convert the "
               "model with this release's skiff_opt");
}

std::string Text(const flatbuffers::String* text) { return text ? text->str() : ""; }

Result<FileHeader> ReadHeader(std::string_view file) {
  SKIFF_TRY(RefuseMistakenDownload(file));
  SKIFF_REQUIRE(file.starts_with(FileHeader::kMagic.substr(0, file.size())),
                "it is not a .skiff file; convert the model with skiff_opt first");
  FileHeader header{.magic = {}, .version = 0, .graph_bytes = 0, .file_bytes = sizeof header};
  if (file.size() >= sizeof header) std::memcpy(&header, file.data(), sizeof header);
  if (header.version > FileHeader::kVersion) {
    return Newer(Cat("its format is version ", header.version));
  }
  SKIFF_REQUIRE(file.size() >= header.file_bytes, "the file is cut off after ", std::ssize(file),
                " bytes; copy it again, or convert the model again with skiff_opt");
  if (header.version == 0 || header.graph_bytes >= FLATBUFFERS_MAX_BUFFER_SIZE ||
      std::cmp_greater(header.weights_offset(), header.file_bytes)) {
    return Damaged("its header is wrong");
  }
  return header;
}

// The file's constants.
class Weights {
 public:
  Weights(Bytes bytes, uint32_t version) : bytes_(std::move(bytes)), version_(version) {}

  // Gives `constant` its elements.
  Status Attach(Value& constant, uint64_t offset, Storage storage) {
    const bool decodable = version_ >= FileHeader::kCompactVersion &&
                           constant.type == DataType::kFloat32 && constant.rank() > 0 &&
                           constant.count() > 0;
    if (storage > (decodable ? Storage::kLast : Storage::kAsIs)) {
      return Damaged("a constant's storage is wrong");
    }
    if (constant.count() == kOpen || offset % kAlignment != 0 || offset > bytes_.view.size() ||
        std::cmp_greater(StoredBytes(constant, storage), bytes_.view.size() - offset)) {
      return Damaged("a constant lies outside the weights");
    }
    const char* stored = bytes_.view.data() + offset;
    const bool as_is = storage == Storage::kAsIs;
    if (as_is && reinterpret_cast<uintptr_t>(stored) % SizeOf(constant.type) == 0) {
      constant.data = const_cast<char*>(stored);
      constant.storage = bytes_.owner;
      return {};
    }
    const int64_t bytes = constant.bytes();
    const auto [entry, fresh] = copies_.try_emplace(
        {offset, storage, constant.place.layout, bytes, as_is ? 0 : constant.shape.back()});
    if (fresh) {
      // Decoding makes up to four bytes of each, in each of two layouts, and adds a spare row.
      copied_ += bytes;
      if (copied_ / 16 > std::ssize(bytes_.view)) return Damaged("its constants overlap");
      entry->second = AllocateHost(bytes);
    }
    constant.Own(entry->second);
    if (fresh && as_is) std::memcpy(constant.data, stored, bytes);
    if (fresh && !as_is) Decode(stored, storage, constant);
    return {};
  }

 private:
  Bytes bytes_;
  uint32_t version_;
  // What the file stores once is also decoded, or aligned, once.
  std::map<std::tuple<uint64_t, Storage, Layout, int64_t, int64_t>, std::shared_ptr<void>> copies_;
  int64_t copied_ = 0;
};

Result<Value> ReadValue(const file::Value& stored, Weights& weights) {
  Value value{{.type = DataType{stored.type()}, .place = {.layout = Layout{stored.layout()}}},
              Text(stored.name()),
              stored.constant()};
  if (stored.shape()) {
    value.shape = Shape(stored.shape()->data(), stored.shape()->data() + stored.shape()->size());
  }
  const bool packable = value.constant && value.rank() >= 2 &&
                        (value.type == DataType::kFloat32 || value.type == DataType::kInt8);
  if (value.type > DataType::kLast || !CheckShape(value.shape).ok() ||
      value.place.layout > (packable ? Layout::kLast : Layout::kPlain)) {
    return Damaged("a tensor's type, shape or layout is wrong");
  }
  if (value.constant) SKIFF_TRY(weights.Attach(value, stored.offset(), Storage{stored.storage()}));
  return value;
}

struct Maker {
  const OpInfo* info;
  Op* (*make)();  // Null if the library was tailored without it.
};

template <typename T>
Op* Make() {
  return new T;
}

template <typename... Ops>
consteval auto MakersOf(OpList<Ops...>) {
  return std::array{Maker{&Ops::kInfo, OnlyFor(Make<Ops>, Ops::kInfo.name)}...};
}

constexpr auto kMakers = MakersOf(AllOps());

bool Uses(const file::Graph& graph, std::string_view op) {
  for (const file::Node* node : *graph.nodes()) {
    if (node->op()->string_view() == op) return true;
    for (uint32_t i = 0; node->bodies() != nullptr && i < node->bodies()->size(); ++i) {
      if (Uses(*node->bodies()->Get(i), op)) return true;
    }
  }
  return false;
}

Status RequireKeptOperators(const file::Graph& graph) {
  std::string missing;
  for (const auto& [info, make] : kMakers) {
    if (!make && Uses(graph, info->name)) missing += Cat(missing.empty() ? "" : ", ", info->name);
  }
  SKIFF_REQUIRE(missing.empty(), "it uses ", missing,
                ", which this tailored library left out; add the model to SKIFF_MODELS and build "
                "Skiff again");
  return {};
}

// How many items its lists and texts have. If that is more than its bytes, tables share them, and
// reading would copy them for each.
int64_t CountItems(const file::Graph& graph) {
  int64_t count = 0;
  const auto add = [&](const auto*... lists) { ((count += lists ? lists->size() : 0), ...); };
  add(graph.inputs(), graph.outputs(), graph.output_names());
  for (const flatbuffers::String* name : *graph.output_names()) add(name);
  for (const file::Value* value : *graph.values()) add(value->name(), value->shape());
  for (const file::Node* node : *graph.nodes()) {
    add(node->name(), node->attributes(), node->inputs(), node->outputs());
    for (uint32_t i = 0; node->bodies() != nullptr && i < node->bodies()->size(); ++i) {
      count += CountItems(*node->bodies()->Get(i));
    }
  }
  return count;
}

Result<Graph> ReadGraph(const file::Graph& stored, Weights& weights);

// The verifier has bounded how deep bodies nest.
Result<Node> ReadNode(const file::Node& stored, Weights& weights) {
  const auto maker = std::ranges::find_if(
      kMakers, [&](const Maker& known) { return stored.op()->string_view() == known.info->name; });
  if (maker == kMakers.end() || stored.version() > maker->info->version) {
    return Newer(Cat("it uses version ", stored.version(), " of operator ", stored.op()->str()));
  }
  const std::shared_ptr<Op> op(maker->make());
  // FlatBuffers' verifier does not check the alignment of a vector's elements.
  std::vector<int64_t> words(stored.attributes()->size());
  std::copy_n(stored.attributes()->Data(), words.size() * sizeof(int64_t),
              reinterpret_cast<uint8_t*>(words.data()));
  Archive attributes(std::move(words));
  op->Fields(attributes);
  if (!attributes.ok()) return Damaged("a node's attributes are wrong");
  for (uint32_t i = 0; stored.bodies() != nullptr && i < stored.bodies()->size(); ++i) {
    Graph body = SKIFF_TRY(ReadGraph(*stored.bodies()->Get(i), weights));
    op->bodies.push_back(std::make_shared<Graph>(std::move(body)));
  }
  return Node{op,
              {stored.inputs()->begin(), stored.inputs()->end()},
              {stored.outputs()->begin(), stored.outputs()->end()},
              Text(stored.name())};
}

// Checks that each value is written once, before it is read, and that each node is valid.
Status Validate(Graph& graph) {
  std::vector<bool> written(graph.values.size());
  for (size_t id = 0; id < written.size(); ++id) written[id] = graph.values[id].constant;
  const auto exists = [&](ValueId id) { return id >= 0 && id < std::ssize(written); };
  const auto read = [&](ValueId id) { return exists(id) && written[id]; };
  const auto write = [&](ValueId id) { return exists(id) && !written[id] && (written[id] = true); };
  bool wired = std::ranges::all_of(graph.inputs, write);
  for (const Node& node : graph.nodes) {
    wired =
        wired && std::ranges::all_of(node.inputs, read) && std::ranges::all_of(node.outputs, write);
    if (!wired) break;
    if (const Status valid = graph.Infer(node); !valid.ok()) {
      return Damaged(Cat(node.Label(), ": ", valid.message()));
    }
  }
  wired = wired && std::ranges::all_of(graph.outputs, read) &&
          graph.outputs.size() == graph.output_names.size() && graph.optional_inputs >= 0 &&
          graph.optional_inputs <= std::ssize(graph.inputs);
  return wired ? Status() : Damaged("its nodes are wrongly connected");
}

Status ReadNotes(const file::Graph& stored, Graph& graph) {
  const size_t inputs = graph.inputs.size(), count = inputs + graph.outputs.size();
  const auto notes = std::make_shared<PortNotes>();
  notes->ports = std::vector<PortNote>(count);
  graph.notes = notes;
  bool valid = stored.notes()->size() == count;
  for (uint32_t i = 0; valid && i < count; ++i) {
    const file::PortNote& from = *stored.notes()->Get(i);
    const Value& port = graph.values[i < inputs ? graph.inputs[i] : graph.outputs[i - inputs]];
    PortNote& note = notes->ports[i] = {from.scale(), from.zero_point()};
    valid = note.scale == 0 ? note.zero_point == 0
                            : note.scale > 0 && note.scale <= 0x1p120f && !IsFloat(port.type);
    constexpr bool kHasPictures = KeepsOperator("picture");
    if (kHasPictures && from.picture() != nullptr) {
      note.picture = std::bit_cast<PictureRecipe>(*from.picture());
      valid = valid && i < inputs && CompleteRecipe(note, port).ok();
    }
  }
  return valid ? Status() : Damaged("a port's quantization or picture recipe is wrong");
}

Result<Graph> ReadGraph(const file::Graph& stored, Weights& weights) {
  const std::tuple<int64_t, int64_t, const char*> counts[] = {
      {stored.nodes()->size(), kMaxNodes, "nodes"},
      {stored.values()->size(), kMaxValues, "tensors"},
      {std::max(stored.inputs()->size(), stored.outputs()->size()), kMaxPorts,
       "inputs or outputs"}};
  for (const auto& [count, most, what] : counts) {
    SKIFF_REQUIRE(count <= most, "it is past the limit of ", most, " ", what, "; split the model");
  }
  Graph graph;
  graph.values.reserve(stored.values()->size());
  for (const file::Value* value : *stored.values()) {
    graph.Add(SKIFF_TRY(ReadValue(*value, weights)));
  }
  graph.nodes.reserve(stored.nodes()->size());
  for (const file::Node* node : *stored.nodes()) {
    graph.nodes.push_back(SKIFF_TRY(ReadNode(*node, weights)));
  }
  graph.inputs.assign(stored.inputs()->begin(), stored.inputs()->end());
  graph.outputs.assign(stored.outputs()->begin(), stored.outputs()->end());
  for (const auto* name : *stored.output_names()) graph.output_names.push_back(name->str());
  graph.optional_inputs = stored.optional_inputs();
  SKIFF_TRY(Validate(graph));
  if (stored.notes() != nullptr) SKIFF_TRY(ReadNotes(stored, graph));
  return graph;
}

}  // namespace

Result<Graph> ReadModel(const Bytes& given) {
  const FileHeader header = SKIFF_TRY(ReadHeader(given.view));
  const Bytes file = Aligned(given, alignof(float));
  const Bytes graph =
      Aligned({file.view.substr(sizeof header, header.graph_bytes), {}}, sizeof(int64_t));
  const auto* section = reinterpret_cast<const uint8_t*>(graph.view.data());
  // A level of bodies is two tables deep, and a table that is not shared takes at least 8 bytes.
  flatbuffers::Verifier verifier(section, header.graph_bytes, 64, header.graph_bytes / 8);
  if (!file::VerifyGraphBuffer(verifier) ||
      std::cmp_greater(CountItems(*file::GetGraph(section)), header.graph_bytes)) {
    return Damaged("its graph cannot be read, or is nested more than 31 deep");
  }
  SKIFF_TRY(RequireKeptOperators(*file::GetGraph(section)));
  Weights weights(
      {file.view.substr(0, header.file_bytes).substr(header.weights_offset()), file.owner},
      header.version);
  return ReadGraph(*file::GetGraph(section), weights);
}

Result<Graph> LoadModel(const std::string& path, decltype(&MapFile) open) {
  const Bytes file = SKIFF_TRY(open(path));
  SKIFF_REQUIRE(!path.ends_with(".nb") || file.view.starts_with(FileHeader::kMagic), path,
                kNotPaddleLite);
  return ReadModel(file).In(path);
}

}  // namespace skiff::lite
