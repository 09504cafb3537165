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
  logic [3:0] engine, chosen;
  logic [3:0] beats_left;  // Of the command that is being dealt.
  wire [31:0] opcode = pushed[31:0];
  wire requests = request_valid && request_ready;
  wire pops = push != 0;

  assign request_valid = unrequested != 0 && room >= 7'(STRIDE);
  assign request = {address, unrequested < STRIDE ? 20'(unrequested[3:0]) : 20'(STRIDE)};

  skiff_fifo #(
      .DEPTH(ROOM)
  ) list (
      .clock,
      .clear,
      .push (beat_valid),
      .in   (beat),
      .full (unused_full),
      .empty(unused_empty),
      .valid,
      .out  (pushed),
      .pop  (pops)
  );

  assign chosen = {
    opcode >= skiff_pkg::CONVOLVE && opcode <= skiff_pkg::TABLE,
    opcode == skiff_pkg::WEIGHTS,
    opcode == skiff_pkg::STORE || opcode == skiff_pkg::STAMP,
    opcode == skiff_pkg::LOAD
  };
  assign push = valid && beats_left != 0 ? engine & ~full : '0;

  always_ff @(posedge clock) begin
    if (requests) begin
      address <= address + 36'(STRIDE);
      unrequested <= unrequested < STRIDE ? 0 : unrequested - STRIDE;
    end
    room <= room - (requests ? 7'(STRIDE) : 7'd0) + 7'(pops);

    if (beats_left == 0 && valid) begin
      engine <= chosen;
      beats_left <= chosen[3] ? 4'd8 : 4'd2;
      illegal <= chosen == 0;
    end
    if (pops) begin
      beats_left <= beats_left - 1'b1;
      dispatched <= dispatched + 1;
    end
    if (dispatched == list_beats) {finished, illegal} <= beats_left == 0 ? 2'b10 : 2'b01;

    if (clear) begin
      address <= list_address;
      unrequested <= list_beats;
      room <= 7'(ROOM);
      {beats_left, dispatched, finished, illegal} <= '0;
    end
  end
endmodule
