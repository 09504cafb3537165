#pragma once

#include "lite/core/kernel.h"
#include "lite/opencl/options.h"

struct skiff_fpga_simulator;

namespace skiff::lite {

// Every kernel in this build.
std::span<const KernelDef> AllKernels();

// `targets` is a comma-separated list, best first; the host is always added. `max_isa` caps the
// cpu target's instruction set, and is empty for the best that the processor has.
Result<Backends> OpenBackends(std::string_view targets, std::string_view max_isa = {},
                              const opencl::Options& gpu = {},
                              const skiff_fpga_simulator* simulator = nullptr);

}  // namespace skiff::lite
