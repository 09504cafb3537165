/* The FPGA core's RTL under Verilator, for Options::fpga_simulator. Link skiff::fpga_simulator. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Of the build "default" or "small". Null for any other name. */
const struct skiff_fpga_simulator* skiff_fpga_simulator_of(const char* build);

#ifdef __cplusplus
}
#endif
