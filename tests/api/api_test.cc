#include <fcntl.h>
#include <gmock/gmock.h>

#include <cfenv>
#include <filesystem>
#include <fstream>

#include "harness/harness.h"
#include "lite/core/model_file.h"
#include "paddle_api.h"
#include "skiff/skiff.h"

namespace skiff {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// y = x times [[1, 2], [3, 4]].
struct Api : testing::Test {
  void SetUp() override {
    lite::TestGraph g;
    const lite::ValueId y =
        g.Add(lite::MatMul(), {g.In({lite::kOpen, 2}), g.Floats({2, 2}, {1, 2, 3, 4})});
    const std::string path = lite::Cat(testing::TempDir(), "skiff-api-", getpid());
    std::ofstream(path, std::ios::binary) << lite::WriteModel(g.Finish({y})).view;
    ASSERT_STREQ(model.Load(path).message(), "");
    std::filesystem::remove(path);
    ASSERT_STREQ(predictor.Open(model, {.threads = 2}).message(), "");
  }

  static std::vector<float> Result(const Predictor& from) {
    const std::span<const float> floats = from.output(0).floats();
    return {floats.begin(), floats.end()};
  }

  Model model;
  Predictor predictor;
  const float x[4] = {1, 0, 1, 1};
};

// y = the last and the first element of x times [[1, 2, 3], [4, 5, 6]]. Its indices are int64.
std::string GatheringModel() {
  lite::TestGraph g;
  const lite::ValueId product =
      g.Add(lite::MatMul(), {g.In({lite::kOpen, 2}), g.Floats({2, 3}, {1, 2, 3, 4, 5, 6})});
  return std::string(
      lite::WriteModel(g.Finish({g.Add(lite::Gather(1), {product, g.b.Integers({2, 0})})})).view);
}

TEST_F(Api, LoadsFromMemoryOrPartOfAFileAtAnyOffset) {
  const std::string file = GatheringModel();
  const std::string path = lite::Cat(testing::TempDir(), "skiff-apk-", getpid());
  const auto expect_runs = [&](const Status& loaded) {
    ASSERT_STREQ(loaded.message(), "");
    ASSERT_TRUE(predictor.Open(model).ok());
    ASSERT_TRUE(predictor.Run({Tensor(x, {2, 2})}).ok());
    EXPECT_THAT(Result(predictor), ElementsAre(3, 1, 9, 5));
  };
  for (const int offset : {0, 4, 1, 70'004}) {
    std::string archive = std::string(offset, 'P') + file + "another asset";
    std::ofstream(path, std::ios::binary) << archive;
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    EXPECT_THAT(model.Load(descriptor, offset, std::ssize(file) - 1).message(),
                HasSubstr("cut off"));
    EXPECT_THAT(model.Load(descriptor, offset, 1 << 20).message(), HasSubstr("within it"));
    EXPECT_THAT(model.Load(descriptor, -1).message(), HasSubstr("within it"));
    expect_runs(model.Load(descriptor, offset));
    const Status mapped = model.Load(descriptor, offset, std::ssize(file));
    close(descriptor);
    expect_runs(mapped);
    expect_runs(model.LoadInPlace(&archive[offset], file.size()));
    const Status copied = model.LoadCopy(&archive[offset], file.size());
    std::ranges::fill(archive, 0);
    expect_runs(copied);
  }
  std::filesystem::remove(path);
  EXPECT_THAT(model.Load(-1).message(), HasSubstr("Bad file"));
  EXPECT_THAT(model.LoadCopy(nullptr, 0).message(), HasSubstr("cut off"));
}

TEST_F(Api, PaddleLitesInterface) {
  paddle::lite_api::MobileConfig config;
  const std::string path = lite::Cat(testing::TempDir(), "skiff-paddle-", getpid());
  std::ofstream(path, std::ios::binary) << GatheringModel();
  config.set_model_from_file(path);
  config.set_copy_model_file(true);
  const auto copied = paddle::lite_api::CreatePaddlePredictor(config);
  std::filesystem::resize_file(path, 0);
  std::filesystem::remove(path);
  copied->GetInput(0)->Resize({1, 2});
  copied->GetInput(0)->CopyFromCpu(x);
  copied->Run();
  config.set_model_from_buffer(GatheringModel());
  const auto clone = paddle::lite_api::CreatePaddlePredictor(config)->Clone();
  const auto input = clone->GetInputByName(clone->GetInputNames().at(0));
  const auto output = clone->GetTensor(clone->GetOutputNames().at(0));
  const auto failure = [](const char* part) {
    return testing::ThrowsMessage<std::runtime_error>(HasSubstr(part));
  };
  EXPECT_THAT([&] { input->mutable_data<float>(); }, failure("call Resize"));
  input->Resize({1, 2});
  EXPECT_THAT([&] { input->mutable_data<int64_t>(); }, failure("is float32, not int64"));
  input->CopyFromCpu(x);
  clone->Run();
  EXPECT_THAT(output->shape(), ElementsAre(1, 2));
  input->Resize({2, 2});
  EXPECT_THAT([&] { clone->Run(); }, failure("has no data"));
  input->CopyFromCpu(x);
  clone->Run();
  float y[4];
  output->CopyToCpu(y);
  EXPECT_THAT(y, ElementsAre(3, 1, 9, 5));
  EXPECT_THAT([&] { clone->GetOutput(1); }, failure("no input or output 1"));
}

TEST_F(Api, DescribesAndRunsAModelThatItKeepsAlive) {
  ASSERT_EQ(model.inputs().size(), 1);
  EXPECT_EQ(model.inputs()[0].name, "x0");
  EXPECT_THAT(model.outputs().at(0).shape, ElementsAre(-1, 2));
  model = {};
  ASSERT_TRUE(predictor.Run({Tensor(x, {2, 2})}).ok());
  EXPECT_THAT(predictor.output(0).shape(), ElementsAre(2, 2));
  EXPECT_THAT(Result(predictor), ElementsAre(1, 2, 4, 6));
  EXPECT_EQ(predictor.output(1).data(), nullptr);
}

// The public header repeats the core's enumeration, so that it needs no internal header.
TEST_F(Api, NumbersTypesAsTheCoreDoes) {
  using enum DataType;
  std::string names;
  for (const DataType type : {kFloat32, kFloat64, kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16,
                              kUInt32, kUInt64, kBool, kFloat16}) {
    names += lite::Cat(NameOf(type), " ");
  }
  EXPECT_EQ(names,
            "float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool float16 ");
  EXPECT_EQ(static_cast<int>(kFloat16), static_cast<int>(lite::DataType::kLast));
}

TEST_F(Api, ARepeatedRunAllocatesNothing) {
  ASSERT_TRUE(predictor.Run({Tensor(x, {2, 2})}).ok());
  const int64_t before = lite::AllocationCount();
  const bool ran =
      predictor.Run({Tensor(x, {2, 2})}).ok() && predictor.output(0).floats().size() == 4;
  EXPECT_EQ(lite::AllocationCount(), before);
  EXPECT_TRUE(ran);
}

TEST_F(Api, EachMistakeIsAStatus) {
  const int64_t shape[] = {1, 2}, deep[9] = {};
  EXPECT_THAT(predictor.Run({Tensor(x, {1, 3})}).message(),
              HasSubstr("input 'x0' must have shape [?,2], not [1,3]"));
  EXPECT_THAT(predictor.Run({Tensor(x, {-1, 2})}).message(), HasSubstr("must have shape"));
  EXPECT_THAT(predictor.Run({Tensor(x, {int64_t{1} << 40, 2})}).message(),
              HasSubstr("past the limit"));
  EXPECT_THAT(predictor.Run({Tensor(x, DataType::kInt32, shape)}).message(),
              HasSubstr("must be float32, not int32"));
  EXPECT_THAT(predictor.Run({Tensor(x, DataType::kFloat32, deep)}).message(),
              HasSubstr("9 dimensions"));
  EXPECT_THAT(predictor.Run({Tensor(nullptr, {1, 2})}).message(), HasSubstr("has no data"));
  EXPECT_THAT(predictor.Run({}).message(), HasSubstr("give 'x0'"));
  EXPECT_TRUE(predictor.output(0).floats().empty());
  EXPECT_THAT(model.Load("/no/such.skiff").message(), HasSubstr("/no/such.skiff: cannot open"));
  EXPECT_THAT(predictor.Open(model, {.threads = 0}).message(), HasSubstr("threads"));
  EXPECT_THAT(predictor.Open(model, {.cores = "fast"}).message(), HasSubstr("cores 'fast'"));
  EXPECT_THAT(predictor.Open(model, {.targets = "npu"}).message(),
              HasSubstr("'npu' is not in this build"));
  EXPECT_THAT(predictor.Open(model, {.max_isa = "mmx"}).message(), HasSubstr("'mmx' is unknown"));
  EXPECT_THAT(predictor.Open(Model()).message(), HasSubstr("Model::Load"));
  EXPECT_THAT(Predictor().Run({}).message(), HasSubstr("Predictor::Open"));
  ASSERT_TRUE(predictor.Run({Tensor(x, {1, 2})}).ok());
  EXPECT_THAT(Result(predictor), ElementsAre(1, 2));
}

TEST_F(Api, OpensForProgramsBuiltWithOtherHeaders) {
  const auto open = [&](const auto& call) {
    skiff_predictor* opened = nullptr;
    std::string message = Status(call(&opened)).message();
    skiff_predictor_free(opened);
    return message;
  };
  skiff_model* raw = nullptr;
  ASSERT_TRUE(Status(skiff_model_load(SKIFF_TESTS_DIR "/core/format_1.skiff", &raw)).ok());
  EXPECT_EQ(open([&](auto** to) { return skiff_predictor_open(raw, "cpu", "", 2, 0, to); }), "");
  skiff_options newer{};
  newer.size = sizeof newer + 8;
  EXPECT_THAT(open([&](auto** to) { return skiff_predictor_open_with(raw, &newer, to); }),
              HasSubstr("use the headers that came with it"));
  skiff_model_free(raw);
}

TEST_F(Api, LeavesTheFloatingPointModeAsItWas) {
  std::fesetround(FE_UPWARD);
  const bool ran = predictor.Run({Tensor(x, {1, 2})}).ok();
  const volatile float one = 1, tiny = 1e-38f;
  const volatile float rounded_up = one + tiny, denormal = tiny / 64;
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(ran);
  EXPECT_GT(rounded_up, 1);
  EXPECT_GT(denormal, 0);
}

TEST_F(Api, ThreadsShareOneModel) {
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      Predictor own;
      ASSERT_TRUE(own.Open(model).ok());
      ASSERT_TRUE(own.Run({Tensor(x, {2, 2})}).ok());
      EXPECT_THAT(Result(own), ElementsAre(1, 2, 4, 6));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace skiff
