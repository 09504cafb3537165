#include "lite/opencl/gpu.h"

#include "lite/opencl/kept_handlers.h"

namespace skiff::lite::opencl {

Result<std::shared_ptr<Gpu>> Gpu::Open(const Options& options) {
#if !defined(__ANDROID__)  // Its runtime keeps its own handlers first.
  const KeptHandlers while_the_driver_starts;
#endif
  const Driver cl = SKIFF_TRY(Driver::Open());
  Traits traits = SKIFF_TRY(ChooseDevice(cl, options));
  Cache cache = SKIFF_TRY(
      Cache::Open(options.cache_dir, Cat(traits.name, "\n", traits.driver_version, "\n")));
  Handle<cl_context> context =
      SKIFF_TRY(Make("open the device", cl.ReleaseContext, cl.CreateContext, nullptr, 1, &traits.id,
                     nullptr, nullptr));
  const cl_command_queue_properties properties = options.profile ? CL_QUEUE_PROFILING_ENABLE : 0;
  Handle<cl_command_queue> queue =
      SKIFF_TRY(Make("open a queue", cl.ReleaseCommandQueue, cl.CreateCommandQueue, context.get(),
                     traits.id, properties));
  return std::make_shared<Gpu>(cl, std::move(traits), std::move(cache), std::move(context),
                               std::move(queue), options);
}

Gpu::Gpu(const Driver& cl, Traits traits, Cache cache, Handle<cl_context> context,
         Handle<cl_command_queue> queue, Options options)
    : Device(Target::kOpenCl),
      cl_(cl),
      traits_(std::move(traits)),
      cache_(std::move(cache)),
      context_(std::move(context)),
      queue_(std::move(queue)),
      memory_(std::make_shared<Memory>(cl_, context_.get(), traits_)),
      programs_(cl_, context_.get(), traits_, cache_),
      options_(std::move(options)) {}

Gpu::~Gpu() { cl_.Finish(queue_.get()); }

Status Gpu::Submit(const char* doing, FunctionRef<cl_int(cl_event*)> enqueue) {
  cl_event event = nullptr;
  ++queued_;
  SKIFF_TRY(Check(enqueue(options_.profile ? &event : nullptr), doing));
  if (event) events_.push_back(Handle<cl_event>(event, cl_.ReleaseEvent));  // NOLINT(*-emplace)
  // Phones' drivers start nothing until they are flushed.
  constexpr int64_t kFirstFlush = 4, kFlushEvery = 16;
  return queued_ % kFlushEvery == kFirstFlush ? Check(cl_.Flush(queue_.get()), "start work")
                                              : Status();
}

Status Gpu::Upload(const void* from, void* to, int64_t bytes) {
  const Memory::Slice slice = memory_->Whole(to);
  return Submit("copy to the device", [&](cl_event* event) {
    return cl_.EnqueueWriteBuffer(queue_.get(), slice.object.get(), CL_FALSE, slice.offset, bytes,
                                  from, 0, nullptr, event);
  });
}

Status Gpu::Download(const void* from, void* to, int64_t bytes) {
  const Memory::Slice slice = memory_->Whole(from);
  return Submit("copy from the device", [&](cl_event* event) {
    return cl_.EnqueueReadBuffer(queue_.get(), slice.object.get(), CL_FALSE, slice.offset, bytes,
                                 to, 0, nullptr, event);
  });
}

Result<std::shared_ptr<void>> Gpu::Hold(const void* from, int64_t bytes) {
  std::shared_ptr<void> buffer = SKIFF_TRY(Allocate(bytes));
  if (bytes == 0) return buffer;
  SKIFF_TRY(Check(cl_.EnqueueWriteBuffer(queue_.get(), memory_->Whole(buffer.get()).object.get(),
                                         CL_TRUE, 0, bytes, from, 0, nullptr, nullptr),
                  "copy weights to the device"));
  return buffer;
}

Result<std::shared_ptr<void>> Gpu::HoldOnce(const Value& constant, const std::string& form,
                                            FunctionRef<Result<std::shared_ptr<void>>()> hold) {
  auto& [buffer, storage] = constants_[{constant.data, Cat(constant, form)}];
  storage = constant.storage;
  if (!buffer) buffer = SKIFF_TRY(hold());
  return buffer;
}

void Gpu::DropUnusedConstants() {
  std::erase_if(constants_, [](const auto& entry) { return entry.second.first.use_count() == 1; });
}

Result<std::shared_ptr<void>> Gpu::Scratch(int which, int64_t bytes) {
  auto& [shared, size] = scratches_[which];
  std::shared_ptr<void> buffer = shared.lock();
  if (buffer && size >= bytes) return buffer;
  shared = buffer = SKIFF_TRY(Allocate(bytes));
  size = bytes;
  return buffer;
}

Status Gpu::Bind(Launch& launch) {
  const auto set = [&](size_t index, const auto& value) {
    // NOLINTNEXTLINE(bugprone-*): the value may be a handle.
    return Check(cl_.SetKernelArg(launch.kernel.get(), index, sizeof value, &value),
                 "set an argument");
  };
  if (!launch.kernel) {
    launch.kernel = SKIFF_TRY(programs_.KernelOf(launch.source));
    for (size_t i = 0; i < launch.numbers.size(); ++i) {
      if (Status status = set(2 * launch.operands.size() + i, launch.numbers[i]); !status.ok()) {
        launch.kernel.reset();
        return status;
      }
    }
  }
  for (size_t i = 0; i < launch.operands.size(); ++i) {
    Launch::Operand& operand = launch.operands[i];
    const void* address = *operand.address;
    if (address == operand.bound) continue;
    operand.slice = SKIFF_TRY(memory_->View(address, operand.bytes, operand.form));
    SKIFF_TRY(set(2 * i, operand.slice.object.get()));
    SKIFF_TRY(set(2 * i + 1, static_cast<cl_int>(operand.slice.offset / operand.element_bytes)));
    operand.bound = address;
  }
  return {};
}

Status Gpu::EnqueueInLibrary(const Launch& launch) {
  const auto matrix = [&](int i) { return memory_->Whole(*launch.operands[i].address); };
  ++launch_count_;
  return Submit("multiply with CLBlast", [&](cl_event* event) {
    return launch.library->Multiply(matrix(0), matrix(1), matrix(2), launch.numbers[0],
                                    launch.numbers[1], launch.numbers[2], queue_.get(), event);
  });
}

Status Gpu::Enqueue(Launch& launch) {
  if (launch.library) return EnqueueInLibrary(launch);
  if (launch.items == 0) return {};
  SKIFF_TRY(Bind(launch));
  const size_t group = traits_.group, items = RoundUp(launch.items, traits_.group);
  ++launch_count_;
  return Submit("launch a kernel", [&](cl_event* event) {
    return cl_.EnqueueNDRangeKernel(queue_.get(), launch.kernel.get(), 1, nullptr, &items, &group,
                                    0, nullptr, event);
  });
}

Status Gpu::Wait() {
  if (std::exchange(queued_, 0) == 0) return {};
  Status finished = Check(cl_.Finish(queue_.get()), "finish its work");
  // Callers now free the host's side of copies, which an interrupted wait may have left running.
  if (!finished.ok()) cl_.Finish(queue_.get());
  for (const Handle<cl_event>& event : events_) {
    cl_ulong start = 0, end = 0;
    cl_.GetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_START, sizeof start, &start,
                              nullptr);
    cl_.GetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    seconds_ += end > start ? 1e-9 * static_cast<double>(end - start) : 0;
  }
  events_.clear();
  return finished;
}

}  // namespace skiff::lite::opencl
