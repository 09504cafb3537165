file(STRINGS ../rtl/small.parameters small_parameters)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../rtl/small.parameters)
list(TRANSFORM small_parameters PREPEND -G)

# Verilator's own output is not ours to warn about or sanitize, and is too slow unoptimized.
add_library(skiff_fpga_cores STATIC)
target_compile_options(skiff_fpga_cores PRIVATE -w -fno-sanitize=all -g0)
function(skiff_verilate name)
  verilate(skiff_fpga_cores PREFIX ${name} TOP_MODULE skiff_core
    SOURCES lanes.vlt ../rtl/skiff_pkg.sv ../rtl/skiff_core.sv INCLUDE_DIRS ../rtl
    OPT_FAST -O2 OPT_SLOW -O0 OPT_GLOBAL -O1
    VERILATOR_ARGS --x-assign fast --output-split 0 ${ARGN})
endfunction()
skiff_verilate(DefaultCore)
skiff_verilate(SmallCore ${small_parameters})

add_library(skiff_fpga_simulator STATIC bus.cc memory.cc simulator.cc)
get_target_property(core_headers skiff_fpga_cores INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(skiff_fpga_simulator SYSTEM PRIVATE ${core_headers})
target_link_libraries(skiff_fpga_simulator PUBLIC skiff_fpga_headers PRIVATE skiff_fpga_cores skiff)
target_include_directories(skiff_fpga_simulator PUBLIC include)
target_compile_definitions(skiff_fpga_simulator INTERFACE SKIFF_FPGA_SIMULATOR)
add_library(skiff::fpga_simulator ALIAS skiff_fpga_simulator)
