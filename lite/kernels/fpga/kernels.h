// The FPGA's kernels, as the registry sees them.
#pragma once

#include "lite/core/kernel.h"

namespace skiff::lite::fpga {

// As many nodes as the core takes, in one submission.
int ClaimRun(const Site& site);
std::unique_ptr<Kernel> CreateRun();

// These run on the processor, and write straight into the core's memory.
int ClaimLayout(const Site& site);
int ClaimSoftmax(const Site& site);
std::unique_ptr<Kernel> CreateIoCopy();
std::unique_ptr<Kernel> CreateLayout();
std::unique_ptr<Kernel> CreateQuantize();
std::unique_ptr<Kernel> CreateDequantize();
std::unique_ptr<Kernel> CreateSoftmax();

}  // namespace skiff::lite::fpga
