// A mixed-radix transform in Stockham's order, which needs no shuffle. It works in double, so that
// a weak frequency beside a strong one stays accurate.
#include "lite/core/ops/fourier.h"

#include <cmath>
#include <numbers>

#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// std::complex multiplies through a slow call, for the sake of infinities.
struct Complex {
  double re, im;

  Complex Conjugate() const { return {re, -im}; }
  Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
  Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
};

Complex Turned(int64_t numerator, int64_t denominator) {
  const double angle =
      -2 * std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator);
  return {std::cos(angle), std::sin(angle)};
}

// A forward transform. It is fast if the length has only small factors.
class MixedRadix {
 public:
  explicit MixedRadix(int64_t length = 0) : roots_(length) {
    for (int64_t i = 0; i < length; ++i) roots_[i] = Turned(i, length);
  }

  int64_t length() const { return std::ssize(roots_); }

  // Leaves the result in x, which it may swap with `spare`.
  void Run(Complex*& x, Complex*& spare) const {
    for (int64_t step = 1, radix = 2; step < length(); step *= radix) {
      while (length() / step % radix != 0) ++radix;
      Pass(x, spare, step, radix);
      std::swap(x, spare);
    }
  }

 private:
  // Splits each of `step` interleaved transforms into `radix` shorter ones.
  void Pass(const Complex* x, Complex* y, int64_t step, int64_t radix) const {
    const int64_t length = std::ssize(roots_), part = length / radix;
    for (int64_t first = 0; first < part; first += step) {
      const Complex* from = x + first;
      Complex* to = y + first * radix;
      for (int64_t i = 0; radix == 2 && i < step; ++i) {
        to[i] = from[i] + from[i + part];
        to[i + step] = (from[i] - from[i + part]) * roots_[first];
      }
      for (int64_t k = 0; radix > 2 && k < radix; ++k) {
        for (int64_t i = 0; i < step; ++i) {
          Complex sum = from[i];
          for (int64_t j = 1, root = 0; j < radix; ++j) {
            root += k * part - (root + k * part >= length ? length : 0);
            sum = sum + from[i + j * part] * roots_[root];
          }
          to[i + k * step] = sum * roots_[first * k];
        }
      }
    }
  }

  std::vector<Complex> roots_;
};

bool HasOnlySmallFactors(int64_t length) {
  for (int64_t factor = 2; factor < 64; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// Any other length becomes a convolution with a chirp, at a power of two (Bluestein).
class FourierKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    const int64_t length = call.out().shape[call.out().rank() - 2];
    if (length != length_) Prepare(length);
    return {.scratch_bytes = 2 * transform_.length() * int64_t{sizeof(Complex)}};
  }

  void Prepare(int64_t length) {
    length_ = 0;
    const bool direct = HasOnlySmallFactors(length);
    const int64_t size =
        direct ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length));
    transform_ = MixedRadix(size);
    chirp_.resize(direct ? 0 : length);
    std::vector<Complex> work(direct ? 0 : 2 * size);
    for (int64_t i = 0; i < std::ssize(chirp_); ++i) {
      chirp_[i] = Turned(i * i % (2 * length), 2 * length);
      work[i] = work[(size - i) % size] =
          chirp_[i].Conjugate() * Complex{1 / static_cast<double>(size), 0};
    }
    if (!direct) {
      Complex *x = work.data(), *spare = x + size;
      transform_.Run(x, spare);
      filter_.assign(x, x + size);
    }
    length_ = length;
  }

  Status Run(const Call& call) override {
    // The inverse is the conjugate of the conjugate's transform.
    const float sign = call.op<Fourier>().inverse ? -1 : 1;
    call.pool.For(call.out().count() / 2 / length_, transform_.length() * 16 * kScalarCost,
                  [&](int64_t signal, int64_t end, int thread) {
                    for (; signal < end; ++signal) {
                      Transform(call.in()[0].as() + signal * length_ * 2, sign,
                                call.out().as() + signal * length_ * 2,
                                call.scratch<Complex>(thread));
                    }
                  });
    return {};
  }

  void Transform(const float* in, float sign, float* out, Complex* x) const {
    const int64_t size = transform_.length(), chirped = std::ssize(chirp_);
    Complex* spare = x + size;
    for (int64_t i = 0; i < length_; ++i) x[i] = {in[2 * i], sign * in[2 * i + 1]};
    for (int64_t i = 0; i < chirped; ++i) x[i] = x[i] * chirp_[i];
    std::fill(x + length_, x + size, Complex{});
    transform_.Run(x, spare);
    if (chirped > 0) {
      for (int64_t i = 0; i < size; ++i) x[i] = (x[i] * filter_[i]).Conjugate();
      transform_.Run(x, spare);
      for (int64_t i = 0; i < chirped; ++i) x[i] = x[i].Conjugate() * chirp_[i];
    }
    for (int64_t i = 0; i < length_; ++i) {
      out[2 * i] = static_cast<float>(x[i].re);
      out[2 * i + 1] = sign * static_cast<float>(x[i].im);
    }
  }

  int64_t length_ = 0;
  MixedRadix transform_;
  std::vector<Complex> chirp_, filter_;
};

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Fourier>() {
  return Create<FourierKernel>();
}

}  // namespace skiff::lite::host
