// A .skiff file, which any number of models share.
#pragma once

#include "arrays.h"
#include "skiff/picture.h"

namespace skiff::python {

class File {
 public:
  static File Load(const nb::bytes& path, bool copy) {
    return By(copy ? skiff_model_load_file_copy : skiff_model_load, path.c_str());
  }
  static File Copy(const nb::bytes& data) {
    return By(skiff_model_load_copy, data.data(), data.size());
  }

  const skiff_model* get() const { return model_.get(); }

  // Each has the fields of a Port.
  nb::list inputs() const {
    return Ports(skiff_model_input, skiff_model_input_quantization,
                 skiff_model_required_inputs(get()));
  }
  nb::list outputs() const {
    return Ports(skiff_model_output, skiff_model_output_quantization, SIZE_MAX);
  }

 private:
  static File By(auto load, auto... source) {
    skiff_model* model = nullptr;
    Check(WithoutGil([&] { return Failure(load(source..., &model)); }));
    File file;
    file.model_.reset(model);
    return file;
  }

  nb::list Ports(auto port, auto quantization, size_t required) const {
    nb::list ports;
    skiff_tensor tensor;
    for (size_t i = 0; const char* name = port(get(), i, &tensor); ++i) {
      const auto [scale, zero_point] = quantization(get(), i);
      ports.append(nb::make_tuple(Text(name), DtypeOf(tensor), ShapeOf(tensor), scale, zero_point,
                                  i >= required));
    }
    return ports;
  }

  std::unique_ptr<skiff_model, Deleter<skiff_model_free>> model_;
};

}  // namespace skiff::python
