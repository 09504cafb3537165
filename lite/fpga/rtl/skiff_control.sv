// The AXI4-Lite registers, and the state of a run. ../registers.h lists them.
module skiff_control #(
    parameter int LANES = 64,
    parameter int DEPTH = 16,
    parameter int SCRATCH_BYTES = 2097152,
    parameter int WEIGHT_TILES = 512,
    parameter int PARTIAL_SUMS = 64
) (
    input logic clock,
    input logic reset,

    input logic awvalid,
    input logic [7:0] awaddr,
    input logic wvalid,
    input logic [31:0] wdata,
    output logic takes_write,
    output logic bvalid,
    input logic bready,
    input logic arvalid,
    input logic [7:0] araddr,
    output logic rvalid,
    output logic [31:0] rdata,
    input logic rready,

    output logic clear,  // Holds the engines in reset, except during a run.
    output logic done,
    output logic [skiff_pkg::ADDRESS_BITS-5:0] list_address,
    output logic [31:0] list_beats,
    output logic [127:0] counters,

    input logic finished,
    input logic bus_idle,
    input logic read_error,
    input logic write_error,
    input logic illegal,
    input logic [31:0] dispatched_beats,
    input logic computed,
    input logic read_beat,
    input logic wrote_beat
);
  localparam logic [31:0] IDENTITY = 32'h46494b53;
  localparam logic [31:0] VERSION = 1;

  logic busy;
  logic [3:0] faults;
  logic [31:0] fault_beat, cycles, stalls, bytes_read, bytes_written;
  logic starts, aborts, acknowledges;
  wire [3:0] new_faults = {aborts, illegal, write_error, read_error};

  assign counters = {bytes_written, bytes_read, stalls, cycles};

  always_ff @(posedge clock) begin
    takes_write <= awvalid && wvalid && !bvalid && !takes_write;
    bvalid <= takes_write || (bvalid && !bready);
    {acknowledges, aborts, starts} <= takes_write && awaddr == 8'h20 ? wdata[2:0] : '0;
    if (takes_write && !busy) begin
      if (awaddr == 8'h28) list_address[27:0] <= wdata[31:4];
      if (awaddr == 8'h2c) list_address[35:28] <= wdata[7:0];
      if (awaddr == 8'h30) list_beats <= wdata;
    end
    rvalid <= rvalid ? !rready : arvalid;
    if (reset) {takes_write, bvalid, rvalid, starts, aborts, acknowledges} <= '0;
  end

  always_ff @(posedge clock) begin
    if (!rvalid) begin
      case (araddr)
        8'h00:   rdata <= IDENTITY;
        8'h04:   rdata <= VERSION;
        8'h08:   rdata <= LANES;
        8'h0c:   rdata <= DEPTH;
        8'h10:   rdata <= SCRATCH_BYTES;
        8'h14:   rdata <= WEIGHT_TILES;
        8'h18:   rdata <= PARTIAL_SUMS;
        8'h24:   rdata <= {26'b0, faults, done, busy};
        8'h28:   rdata <= {list_address[27:0], 4'b0};
        8'h2c:   rdata <= {24'b0, list_address[35:28]};
        8'h30:   rdata <= list_beats;
        8'h34:   rdata <= fault_beat;
        8'h40:   rdata <= cycles;
        8'h44:   rdata <= stalls;
        8'h48:   rdata <= bytes_read;
        8'h4c:   rdata <= bytes_written;
        default: rdata <= 0;
      endcase
    end
  end

  // A run that ends for any reason first lets the bus finish what it has begun.
  always_ff @(posedge clock) begin
    if (acknowledges) done <= 0;
    if (!clear) begin
      cycles <= cycles + 1;
      if (!computed) stalls <= stalls + 1;
      if (read_beat) bytes_read <= bytes_read + 16;
      if (wrote_beat) bytes_written <= bytes_written + 16;
      faults <= new_faults;
      fault_beat <= dispatched_beats;
      clear <= finished || new_faults != 0;
    end else if (busy) begin
      if (bus_idle) {busy, done} <= 2'b01;
    end else if (starts) begin
      {busy, done, clear} <= 3'b100;
      {faults, cycles, stalls, bytes_read, bytes_written} <= '0;
    end
    if (reset) {busy, done, clear, faults} <= 7'b0010000;
  end
endmodule
