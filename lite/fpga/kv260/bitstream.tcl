# Builds skiff.bit for a Kria KV260 in the current folder: vivado -mode batch -source bitstream.tcl
# The address, clock, interrupt and port widths must agree with skiff.dtso.
set megahertz 100
set rtl [file normalize [file dirname [info script]]/../rtl]
set board [get_board_parts *:kv260_som:* -latest_file_version]
set part [get_property PART_NAME $board]

# A block design takes SystemVerilog only as packaged IP. The ports' names give its interfaces.
create_project -force core core -part $part
add_files [glob $rtl/*.sv]
set_property top skiff_core [current_fileset]
update_compile_order -fileset sources_1
ipx::package_project -root_dir ip -vendor skiff -library user -taxonomy /UserIP -import_files -force
ipx::save_core [ipx::current_core]
close_project

create_project -force system system -part $part
set_property board_part $board [current_project]
set_property ip_repo_paths [file normalize ip] [current_project]
update_ip_catalog
create_bd_design system
set core [create_bd_cell -type ip -vlnv skiff:user:skiff_core:1.0 core]
set ps [create_bd_cell -type ip -vlnv xilinx.com:ip:zynq_ultra_ps_e ps]
apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset 1} $ps
# M_AXI_GP0 is HPM0, and S_AXI_GP2 is HP0.
set_property -dict [list \
  CONFIG.PSU__USE__M_AXI_GP0 1 CONFIG.PSU__MAXIGP0__DATA_WIDTH 32 \
  CONFIG.PSU__USE__M_AXI_GP1 0 CONFIG.PSU__USE__M_AXI_GP2 0 \
  CONFIG.PSU__USE__S_AXI_GP2 1 CONFIG.PSU__SAXIGP2__DATA_WIDTH 128 \
  CONFIG.PSU__USE__IRQ0 1 CONFIG.PSU__FPGA_PL1_ENABLE 0 \
  CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $megahertz] $ps

# Each link brings its clock and reset.
foreach {master slave} {/ps/M_AXI_HPM0_FPD /core/s_axi /core/m_axi /ps/S_AXI_HP0_FPD} {
  apply_bd_automation -rule xilinx.com:bd_rule:axi4 -config [list Master $master Slave $slave \
    Clk_master Auto Clk_slave Auto Clk_xbar Auto ddr_seg Auto intc_ip {New AXI SmartConnect} \
    master_apm 0] [get_bd_intf_pins $slave]
}
connect_bd_net [get_bd_pins core/irq] [get_bd_pins ps/pl_ps_irq0]
assign_bd_address
set_property offset 0xA0000000 [get_bd_addr_segs ps/Data/SEG_core_*]
validate_bd_design
save_bd_design

add_files [make_wrapper -files [get_files system.bd] -top]
set_property top system_wrapper [current_fileset]
launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property STATS.WNS [get_runs impl_1]] < 0} {
  error "The core misses $megahertz MHz; lower the clock here and in skiff.dtso."
}
file copy -force system/system.runs/impl_1/system_wrapper.bit skiff.bit
