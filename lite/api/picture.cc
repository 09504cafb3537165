#include "skiff/picture.h"

#include <cmath>
#include <cstring>

#include "handles.h"
#include "lite/core/float_mode.h"
#include "lite/core/port_notes.h"
#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/device.h"
#include "lite/kernels/cpu/resampler.h"

using namespace skiff::lite;  // NOLINT(google-build-using-namespace)

struct skiff_converter {
  PortNote note;
  Tensor input;
  cpu::Resampler resampler;
  cpu::Resampling last = {};
  GrowingBuffer memory = {};
};

namespace {

using cpu::PictureAxis;
using cpu::PicturePlane;
using cpu::Resampling;

constexpr bool kKept = KeepsOperator("picture");
constexpr int kLongestSide = 65535;

static_assert(sizeof(skiff_recipe) == sizeof(PictureRecipe) &&
              offsetof(skiff_recipe, layout) == offsetof(PictureRecipe, axes) &&
              SKIFF_GREY == static_cast<int>(PictureRecipe::Order::kGrey) &&
              SKIFF_LETTERBOX_CORNER == static_cast<int>(PictureRecipe::Fit::kLetterboxCorner));

[[maybe_unused]] Status LeftOut() {
  return Error(
      "this tailored library left out pictures; convert one of SKIFF_MODELS with "
      "skiff_opt --picture, and build Skiff again");
}

// In a library that was tailored without pictures, nothing refers to the body.
template <typename Body>
skiff_error* CatchIfKept(const Body& body) {
  const KernelFloatMode float_mode(false);
  if constexpr (kKept) return Catch(body);
  return Catch([] { return LeftOut(); });
}

bool IsWithin(int64_t value, int64_t low, int64_t high) { return value >= low && value <= high; }
int64_t BytesOf(const PicturePlane& plane) {
  return int64_t{plane.stride} * (plane.height - 1) + plane.row_bytes();
}

Status CheckPlane(const char* name, const PicturePlane& plane, uint64_t bytes) {
  SKIFF_REQUIRE(plane.stride >= plane.row_bytes(), "the stride of the picture's ", name, " is ",
                plane.stride, ", but a row has ", plane.row_bytes(), " bytes; give it in bytes");
  if (plane.data == nullptr) bytes = 0;
  SKIFF_REQUIRE(std::cmp_less_equal(BytesOf(plane), bytes), "the picture's ", name, " needs ",
                BytesOf(plane), " bytes, but has ", bytes, "; check its format, size and stride");
  return {};
}

Status FindChroma(const skiff_picture& picture, Resampling& job) {
  const int64_t stride = job.planes[0].stride;
  const int step = picture.chroma_step != 0       ? picture.chroma_step
                   : picture.format == SKIFF_I420 ? 1
                                                  : 2;
  SKIFF_REQUIRE(IsWithin(step, 1, 2) && IsWithin(picture.yuv, 0, SKIFF_YUV_BT709),
                "the picture's yuv or chroma_step is unknown; see skiff/picture.h");
  PicturePlane &u = job.planes[1], &v = job.planes[2];
  u = {static_cast<const uint8_t*>(picture.u),
       static_cast<ptrdiff_t>(picture.chroma_stride != 0            ? picture.chroma_stride
                              : step == 2 && stride > picture.width ? stride
                                                                    : (stride + 1) / 2 * step),
       (picture.width + 1) / 2,
       (picture.height + 1) / 2,
       step,
       1,
       true};
  v = u;
  v.data = static_cast<const uint8_t*>(picture.v);
  uint64_t u_bytes = picture.u_bytes, v_bytes = picture.v_bytes;
  if (u.data == nullptr && v.data == nullptr) {
    const auto place = [&](PicturePlane& plane, int64_t offset) {
      const uint64_t inside = std::min<uint64_t>(stride * picture.height + offset, picture.bytes);
      plane.data = job.planes[0].data + inside;
      return picture.bytes - inside;
    };
    u_bytes = place(u, picture.format == SKIFF_NV21);
    v_bytes = place(v, picture.format == SKIFF_I420 ? int64_t{u.stride} * u.height
                                                    : picture.format == SKIFF_NV12);
  }
  SKIFF_TRY(CheckPlane("U plane", u, u_bytes));
  SKIFF_TRY(CheckPlane("V plane", v, v_bytes));
  if (step == 2 && (u.data + 1 == v.data || v.data + 1 == u.data)) {
    if (v.data < u.data) std::swap(job.order[1], job.order[2]);
    u.data = std::min(u.data, v.data);
    u.channels = 2;
    v.channels = 0;
  }
  return {};
}

// Fills in the planes, and how their channels become the recipe's.
Status FindColours(const skiff_picture& picture, const PictureRecipe& recipe, Resampling& job) {
  constexpr int kPixelBytes[] = {3, 3, 4, 4, 1, 1, 1, 1};
  const int format = picture.format;
  SKIFF_REQUIRE(IsWithin(format, 0, SKIFF_I420),
                "the picture's format is unknown; see skiff/picture.h");
  SKIFF_REQUIRE(
      IsWithin(picture.width, 1, kLongestSide) && IsWithin(picture.height, 1, kLongestSide),
      "the picture is ", picture.width, "x", picture.height, "; each side must be from 1 to ",
      kLongestSide);
  const int step = kPixelBytes[format];
  job.planes[0] = {static_cast<const uint8_t*>(picture.data),
                   picture.stride != 0 ? picture.stride : picture.width * step,
                   picture.width,
                   picture.height,
                   step,
                   std::min(step, 3),
                   false};
  SKIFF_TRY(CheckPlane("data", job.planes[0], picture.bytes));

  const bool to_grey = recipe.channels() == 1, to_bgr = recipe.order == PictureRecipe::Order::kBgr;
  if (format == SKIFF_GREY) return {};
  job.order[1] = 1;
  job.order[2] = 2;
  // The shares of red and blue in luma.
  const bool bt709 = format > SKIFF_GREY && picture.yuv == SKIFF_YUV_BT709;
  const float red = bt709 ? 0.2126f : 0.299f, blue = bt709 ? 0.0722f : 0.114f,
              green = 1 - red - blue;
  auto& mix = job.form.mix;
  if (format < SKIFF_GREY) {
    if ((format == SKIFF_BGR || format == SKIFF_BGRA) != to_bgr) {
      std::swap(job.order[0], job.order[2]);
    }
    job.form.mixes = to_grey;
    mix[0][0] = red;
    mix[0][1] = green;
    mix[0][2] = blue;
    return {};
  }

  SKIFF_TRY(FindChroma(picture, job));
  job.form.mixes = true;
  const bool full = picture.yuv == SKIFF_YUV_JPEG;
  const float luma = full ? 1 : 255.0f / 219, chroma = to_grey ? 0 : full ? 2 : 2 * 255.0f / 224;
  const float red_by_v = mix[to_bgr ? 2 : 0][2] = chroma * (1 - red);
  const float blue_by_u = mix[to_bgr ? 0 : 2][1] = chroma * (1 - blue);
  mix[1][1] = -blue_by_u * blue / green;
  mix[1][2] = -red_by_v * red / green;
  for (auto& row : mix) {
    row[0] = luma;
    row[3] = -cpu::kLevel * ((full ? 0 : 16) * luma + 128 * (row[1] + row[2]));
  }
  if (to_grey) job.planes[1].channels = job.order[1] = job.order[2] = 0;
  return {};
}

int Rounded(double size) { return static_cast<int>(std::clamp(size + 0.5, 1.0, 1e9)); }

// Fills in the axes, and the tensor's size. `width` and `height` are the input's.
Status Frame(const skiff_framing& framing, const PictureRecipe& recipe, int64_t width,
             int64_t height, Resampling& job) {
  const int whole_width = job.planes[0].width, whole_height = job.planes[0].height;
  SKIFF_REQUIRE(IsWithin(framing.left, 0, whole_width - 1) &&
                    IsWithin(framing.top, 0, whole_height - 1) &&
                    IsWithin(framing.width, 0, whole_width - framing.left) &&
                    IsWithin(framing.height, 0, whole_height - framing.top),
                "the crop reaches outside the picture, which is ", whole_width, "x", whole_height,
                "; give it as the picture is before its rotation");
  SKIFF_REQUIRE(framing.rotation % 90 == 0, "the rotation must be a multiple of 90 degrees");
  SKIFF_REQUIRE(
      IsWithin(framing.fit, 0, SKIFF_LETTERBOX_CORNER) && IsWithin(framing.filter, 0, SKIFF_AREA),
      "the framing's fit or filter is unknown; see skiff/picture.h");
  const int turns = framing.rotation / 90 & 3;
  job.x = {.begin = framing.left,
           .end = framing.width != 0 ? framing.left + framing.width : whole_width,
           .reversed = turns >= 2};
  job.y = {.begin = framing.top,
           .end = framing.height != 0 ? framing.top + framing.height : whole_height,
           .reversed = turns == 1 || turns == 2};
  job.transposed = turns % 2 == 1;
  job.area = (framing.filter != 0 ? framing.filter : static_cast<int>(recipe.filter)) == SKIFF_AREA;
  PictureAxis &across = job.transposed ? job.y : job.x, &down = job.transposed ? job.x : job.y;
  across.reversed ^= framing.mirror != 0;

  const double wide = across.end - across.begin, high = down.end - down.begin;
  job.width = framing.tensor_width != 0 ? framing.tensor_width : std::max<int>(width, 0);
  job.height = framing.tensor_height != 0 ? framing.tensor_height : std::max<int>(height, 0);
  if (job.width == 0) job.width = Rounded(job.height != 0 ? wide * job.height / high : wide);
  if (job.height == 0) job.height = Rounded(high * job.width / wide);
  SKIFF_REQUIRE(MayEqual(width, job.width) && MayEqual(height, job.height),
                "the input's size is fixed; leave tensor_width and tensor_height at 0");
  SKIFF_REQUIRE(IsWithin(job.width, 1, kLongestSide) && IsWithin(job.height, 1, kLongestSide) &&
                    int64_t{job.width} * job.height * 3 <= kMaxElements,
                "a tensor cannot be ", job.width, "x", job.height, "; give another size");

  const int fit = framing.fit != 0 ? framing.fit : static_cast<int>(recipe.fit);
  const double x_scale = wide / job.width, y_scale = high / job.height;
  across.count = job.width;
  down.count = job.height;
  if (fit >= SKIFF_LETTERBOX) {
    across.count = Rounded(wide / std::max(x_scale, y_scale));
    down.count = Rounded(high / std::max(x_scale, y_scale));
  }
  if (fit == SKIFF_LETTERBOX) {
    job.left = (job.width - across.count) / 2;
    job.top = (job.height - down.count) / 2;
  }
  for (PictureAxis* axis : {&across, &down}) {
    const double size = axis->end - axis->begin;
    axis->scale = fit == SKIFF_CENTER_CROP ? std::min(x_scale, y_scale) * recipe.crop_fraction
                                           : size / axis->count;
    axis->start = axis->begin + (size - axis->scale * axis->count) / 2;
    // The rounding of each pixel's share would add up.
    SKIFF_REQUIRE(!job.area || axis->scale <= 1024,
                  "the area filter shrinks up to 1024 times; use bilinear");
  }
  return {};
}

void Normalize(const PortNote& note, DataType type, Resampling& job) {
  const PictureRecipe& recipe = *note.picture;
  cpu::PixelForm& form = job.form;
  form.only_offsets = form.bytes = IsByte(type);
  form.flipped = type == DataType::kInt8 ? 0x80 : 0;
  form.channels = recipe.channels();
  const bool interleaved = form.channels == 3 && recipe.axes == PictureRecipe::Axes::kChannelsLast;
  form.pixel = (form.bytes ? 1 : sizeof(float)) * (interleaved ? 3 : 1);
  form.plane = interleaved ? 0 : int64_t{job.width} * job.height * form.pixel;
  for (int c = 0; c < 3; ++c) {
    const float unit = recipe.deviation[c] * (note.scale > 0 ? note.scale : 1);
    form.scale[c] = 1 / (unit * cpu::kLevel);
    form.shift[c] =
        static_cast<float>(int64_t{note.zero_point} + form.flipped) - recipe.mean[c] / unit;
    form.only_offsets &= std::abs(unit - 1) < 1e-5f && std::abs(form.shift[c]) < 255;
    if (form.only_offsets) {
      form.offset[c] = static_cast<int16_t>((form.shift[c] + 0.5f) * cpu::kLevel);
    }
  }
  job.padding = recipe.padding;
}

// Fills in `job`, which starts as zeros, and the tensor's type and shape.
Status Plan(const skiff_converter* converter, const skiff_picture* picture,
            const skiff_framing* framing, Resampling& job, skiff_tensor& tensor) {
  SKIFF_REQUIRE(converter != nullptr && picture != nullptr,
                "a conversion needs a picture, and a converter that is open");
  const PictureRecipe& recipe = *converter->note.picture;
  tensor = Export(converter->input, nullptr);
  const bool channels_last = recipe.axes == PictureRecipe::Axes::kChannelsLast;
  int64_t* size = tensor.dims + tensor.rank - (channels_last ? 3 : 2);
  SKIFF_TRY(FindColours(*picture, recipe, job));
  SKIFF_TRY(Frame(framing != nullptr ? *framing : skiff_framing{}, recipe, size[1], size[0], job));
  Normalize(converter->note, converter->input.type, job);
  tensor.dims[0] = 1;
  size[channels_last ? 2 : -1] = recipe.channels();
  size[0] = job.height;
  size[1] = job.width;
  return {};
}

}  // namespace

const skiff_recipe* skiff_model_recipe(const skiff_model* model, size_t input) {
  if (model == nullptr || input >= model->graph->inputs.size()) return nullptr;
  const auto& recipe = NoteOf(*model->graph, input).picture;
  return recipe ? reinterpret_cast<const skiff_recipe*>(&*recipe) : nullptr;
}

skiff_error* skiff_converter_open(const skiff_model* model, size_t input,
                                  const skiff_recipe* recipe, skiff_converter** converter) {
  return CatchIfKept([&]() -> Status {
    SKIFF_REQUIRE(model != nullptr && input < model->graph->inputs.size(),
                  "no model is loaded, or it has no input ", input);
    const Value& value = model->graph->values[model->graph->inputs[input]];
    PortNote note = NoteOf(*model->graph, input);
    if (recipe != nullptr) std::memcpy(&note.picture.emplace(), recipe, sizeof *recipe);
    SKIFF_REQUIRE(note.picture, "the model does not say how pixels become input '", value.name,
                  "'; convert it again with skiff_opt --picture, --mean and --deviation, or in an "
                  "app give the converter a recipe");
    SKIFF_TRY(CompleteRecipe(note, value).In(Cat("input '", value.name, "'")));
    const std::shared_ptr<Device> device = SKIFF_TRY(cpu::OpenDevice(""));
    const cpu::Routines& routines = static_cast<const cpu::CpuDevice&>(*device).set.routines;
    *converter = new skiff_converter{note, value, cpu::Resampler(*routines.picture)};
    return {};
  });
}

void skiff_converter_free(skiff_converter* converter) {
  if constexpr (kKept) delete converter;
}

skiff_error* skiff_converter_measure(const skiff_converter* converter, const skiff_picture* picture,
                                     const skiff_framing* framing, skiff_tensor* tensor) {
  return CatchIfKept([&] {
    Resampling job{};
    return Plan(converter, picture, framing, job, *tensor);
  });
}

skiff_error* skiff_converter_convert(skiff_converter* converter, const skiff_picture* picture,
                                     const skiff_framing* framing, void* data, size_t bytes,
                                     skiff_tensor* tensor) {
  return CatchIfKept([&]() -> Status {
    Resampling job{};
    *tensor = {};
    SKIFF_TRY(Plan(converter, picture, framing, job, *tensor));
    const int64_t element = SizeOf(converter->input.type);
    const int64_t needed = element * job.form.channels * job.width * job.height;
    if (data == nullptr) {
      data = converter->memory.AtLeast(needed);
    } else {
      SKIFF_REQUIRE(
          std::cmp_less_equal(needed, bytes) && reinterpret_cast<uintptr_t>(data) % element == 0,
          "the tensor needs ", needed, " bytes aligned to ", element, ", and has ", bytes);
    }
    converter->resampler.Run(job, static_cast<uint8_t*>(data));
    converter->last = job;
    tensor->data = data;
    return {};
  });
}

void skiff_converter_to_picture(const skiff_converter* converter, float* xy, size_t points) {
  if (!kKept || converter == nullptr) return;
  const Resampling& job = converter->last;
  const auto along = [](const PictureAxis& axis, double at) {
    return static_cast<float>(axis.start + (axis.reversed ? axis.count - at : at) * axis.scale);
  };
  for (; points > 0; --points, xy += 2) {
    const double across = double{xy[0]} - job.left, down = double{xy[1]} - job.top;
    xy[0] = along(job.x, job.transposed ? down : across);
    xy[1] = along(job.y, job.transposed ? across : down);
  }
}
