// Reads the command list, and deals each command to its engine's queue.
module skiff_fetch (
    input logic clock,
    input logic clear,
    input logic [skiff_pkg::ADDRESS_BITS-5:0] list_address,
    input logic [31:0] list_beats,

    output logic request_valid,
    output skiff_pkg::segment_t request,
    input logic request_ready,
    input logic beat_valid,
    input logic [127:0] beat,

    // A bit each for loads, stores, weights and computations, from the lowest.
    input logic [3:0] full,
    output logic [3:0] push,
    output logic [127:0] pushed,

    output logic [31:0] dispatched,
    output logic finished,
    output logic illegal
);
  localparam int ROOM = 64;
  localparam int STRIDE = 16;

  logic [skiff_pkg::ADDRESS_BITS-5:0] address;
  logic [31:0] unrequested;
  logic [6:0] room;
  logic valid, unused_full, unused_empty;
  logic [3:0] engine;  // Of the command that is being dealt, or zero.
  logic [3:0] chosen, beats_left;
  wire requests = request_valid && request_ready;
  wire pops = push != 0;

  assign request_valid = unrequested != 0 && room >= 7'(STRIDE);
  assign request = {address, unrequested < STRIDE ? 20'(unrequested[3:0]) : 20'(STRIDE)};

  // Every beat is decoded on its way in, as if it began a command: a memory's output comes too late.
  wire [31:0] opcode = beat[31:0];
  wire [3:0] decoded = {
    opcode[31:4] == 0 && opcode[3:0] >= 4'(skiff_pkg::CONVOLVE) &&
        opcode[3:0] <= 4'(skiff_pkg::TABLE),
    opcode == skiff_pkg::WEIGHTS,
    opcode == skiff_pkg::STORE || opcode == skiff_pkg::STAMP,
    opcode == skiff_pkg::LOAD
  };

  skiff_fifo #(
      .WIDTH(132),
      .DEPTH(ROOM)
  ) list (
      .clock,
      .clear,
      .push (beat_valid),
      .in   ({decoded, beat}),
      .full (unused_full),
      .empty(unused_empty),
      .valid,
      .out  ({chosen, pushed}),
      .pop  (pops)
  );

  assign push = valid ? engine & ~full : '0;

  always_ff @(posedge clock) begin
    if (requests) begin
      address <= address + 36'(STRIDE);
      unrequested <= unrequested < STRIDE ? 0 : unrequested - STRIDE;
    end
    room <= room - (requests ? 7'(STRIDE) : 7'd0) + 7'(pops);

    if (engine == 0 && valid) begin
      engine <= chosen;
      beats_left <= chosen[3] ? 4'd8 : 4'd2;
      illegal <= chosen == 0;
    end
    if (pops) begin
      beats_left <= beats_left - 1'b1;
      if (beats_left == 1) engine <= '0;
      dispatched <= dispatched + 1;
    end
    if (dispatched == list_beats) {finished, illegal} <= engine == 0 ? 2'b10 : 2'b01;

    if (clear) begin
      address <= list_address;
      unrequested <= list_beats;
      room <= 7'(ROOM);
      {engine, dispatched, finished, illegal} <= '0;
    end
  end
endmodule
