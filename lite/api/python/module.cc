// skiff._native: the part of the Python package that calls the runtime. _native.pyi has its types.
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "converter.h"
#include "predictor.h"
#include "skiff/onnxruntime.h"

namespace skiff::python {
namespace {

using Self = nb::pointer_and_handle<Predictor>;

void Open(Self self, const File& file, nb::dict indices, bool logs, int32_t threads,
          const char* targets, const char* cores, Pool* pool, bool fp16, const char* max_isa,
          const char* device, const nb::bytes& cache_dir, bool tune, bool profile,
          const std::optional<std::array<nb::bytes, 4>>& engine) {
  skiff_options options{};
  options.threads = threads;
  options.targets = targets;
  options.cores = cores;
  options.fp16 = fp16;
  options.max_isa = max_isa;
  options.device = device;
  options.cache_dir = cache_dir.c_str();
  options.tune = tune;
  options.profile = profile;
  Plugin plugin;
  if (engine) {
    const auto& [provider, settings, library, skip] = *engine;
    plugin =
        OnnxRuntime({provider.c_str(), settings.c_str(), library.c_str(), skip.c_str(), threads});
    if (!plugin) throw std::bad_alloc();
  }
  self.p->Open(self.h, file, std::move(indices), logs, pool, std::move(plugin), options);
}

// `run` and `run_into` are plain methods. After a large model all their code is out of the cache,
// and nanobind's handling of *args and **kwargs would then cost microseconds.
template <bool kInto>
PyObject* RunMethod(PyObject* self, PyObject* const* values, Py_ssize_t count, PyObject* names) {
  try {
    if (!nb::inst_ready(self)) throw std::invalid_argument("make a model with skiff.load");
    nb::object out;
    if (kInto) {
      if (count == 0 || !(PyList_Check(values[0]) || PyTuple_Check(values[0]))) {
        Raise(Text("the outputs' arrays come first; give them in a list"));
      }
      out = nb::tuple(nb::handle(values[0]));
    }
    const Arguments given{values + kInto, static_cast<size_t>(count - kInto), names};
    return nb::inst_ptr<Predictor>(self)->Call(self, out, given).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

template <bool kInto>
void DefineRun(nb::handle type, const char* name, const char* doc) {
  // Python's own way to store a function of any signature.
  const auto function = reinterpret_cast<void (*)()>(RunMethod<kInto>);
  static PyMethodDef method{name, reinterpret_cast<PyCFunction>(function),
                            METH_FASTCALL | METH_KEYWORDS, doc};
  type.attr(name) = Own(PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &method));
}

void BindState(Self self, size_t output, size_t input) {
  self.p->InTurn(self.h, [&](skiff_predictor* predictor) {
    return skiff_predictor_bind_state(predictor, output, input);
  });
}

void ResetState(Self self) {
  self.p->InTurn(self.h, [](skiff_predictor* predictor) {
    skiff_predictor_reset_state(predictor);
    return nullptr;
  });
}

void ReleaseMemory(Self self) { self.p->ReleaseMemory(self.h); }

int64_t ArenaBytes(Self self) {
  int64_t bytes = 0;
  self.p->InTurn(self.h, [&](skiff_predictor* predictor) {
    bytes = skiff_predictor_arena_bytes(predictor);
    return nullptr;
  });
  return bytes;
}

void Define(nb::module_& module) {
  using nb::literals::operator""_a;
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  // A model that a daemon thread still holds at exit is no fault of the app's.
  nb::set_leak_warnings(false);
  WatchProcess();
  module.attr("__version__") = skiff_version();

  nb::class_<File>(module, "File")
      .def_static("load", &File::Load)
      .def_static("copy", &File::Copy)
      .def("inputs", &File::inputs)
      .def("outputs", &File::outputs);

  nb::class_<Pool>(module, "Pool", "Threads that several models share.")
      .def(nb::init<int32_t, const char*>(), "threads"_a, "cores"_a = "big");

  nb::class_<Predictor>(module, "Predictor")
      .def(nb::init<>())
      .def("reset_state", ResetState, "Starts bound states and variables afresh.")
      .def("release_memory", ReleaseMemory, "Frees the working memory until the next run.")
      .def("cancel", &Predictor::Cancel, "Makes a run on another thread raise Cancelled.")
      .def("suspend", &Predictor::Suspend, "As cancel, and so does every run until resume.")
      .def("resume", &Predictor::Resume, "Lets runs start again.")
      .def_prop_ro("threads", &Predictor::threads)
      .def_prop_ro("device", &Predictor::device)
      .def_prop_ro("arena_bytes", ArenaBytes)
      .def("_open", Open, "file"_a, "indices"_a, "logs"_a, "threads"_a, "targets"_a, "cores"_a,
           "pool"_a.none(), "fp16"_a, "max_isa"_a, "device"_a, "cache_dir"_a, "tune"_a, "profile"_a,
           "engine"_a.none())
      .def("_bind_state", BindState)
      .def("_steps", [](Self self) { return self.p->Steps(self.h); });
  DefineRun<false>(nb::type<Predictor>(), "run",
                   "run($self, /, *arrays, **named)\n--\n\n"
                   "Takes the inputs in order or by name, and returns a list of new arrays.");
  DefineRun<true>(nb::type<Predictor>(), "run_into",
                  "run_into($self, out, /, *arrays, **named)\n--\n\n"
                  "As run, but first takes a list of an array or None for each output.");

  nb::class_<Converter>(module, "Converter")
      .def(nb::init<const File&, size_t, const std::optional<Converter::Recipe>&>(), "file"_a,
           "input"_a, "recipe"_a.none())
      .def("convert", &Converter::Convert)
      .def("to_picture", &Converter::ToPicture);
}

}  // namespace
}  // namespace skiff::python

NB_MODULE(_native, module) { skiff::python::Define(module); }
