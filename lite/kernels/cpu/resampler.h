// Crops, turns, resizes and normalizes a picture in one pass over it.
//
// It makes eight rows at a time. Each is first blended from the source's rows, as plain bytes,
// whatever the format. The eight are then transposed, so that a column is one vector, and columns
// are blended in the same way. A second transposition gives rows again; leaving it out turns the
// picture on its side.
#pragma once

#include <array>

#include "lite/core/growing_buffer.h"
#include "lite/kernels/cpu/picture_routines.h"

namespace skiff::lite::cpu {

struct PicturePlane {
  const uint8_t* data;
  ptrdiff_t stride;
  int width, height;
  int step;      // Bytes from one sample to the next.
  int channels;  // The first bytes of each sample that matter.
  bool halved;   // Has one sample for four pixels.

  int row_bytes() const { return (width - 1) * step + channels; }
};

// Along one of the source's axes, result i is centred on start + (i + 0.5) * scale.
struct PictureAxis {
  int begin = 0, end = 0;  // The pixels that may count.
  double start = 0, scale = 0;
  int count = 0;
  bool reversed = false;
};

struct Resampling {
  PicturePlane planes[3];  // Those in use have channels: at most three in all.
  int order[3];            // Which of them the form takes as each of its own.
  PictureAxis x, y;
  bool transposed, area;
  int width, height;  // Of the tensor.
  int left, top;      // Of the picture in it. The rest is padding.
  float padding;
  PixelForm form;
};

class Resampler {
 public:
  explicit Resampler(const PictureRoutines& routines) : routines_(routines) {}

  void Run(const Resampling& job, uint8_t* tensor);

 private:
  struct Taps;
  struct Pass;

  // Memory for this run, kept for the next.
  void* TakeBytes(int64_t bytes);
  template <typename T>
  T* Take(int64_t count) {
    return static_cast<T*>(TakeBytes(count * int64_t{sizeof(T)}));
  }

  int ColumnPlace(int column) const;
  Taps Weigh(const PictureAxis& axis, bool area, bool halved, int size);
  void Plan(const Resampling& job, Pass& pass);
  void Pad(const Resampling& job, uint8_t* tensor);

  const PictureRoutines& routines_;
  std::array<GrowingBuffer, 3 * 8 + 3> buffers_;  // Eight for each plane.
  int taken_ = 0;
};

}  // namespace skiff::lite::cpu
