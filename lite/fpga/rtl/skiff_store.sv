// Copies bytes from the scratchpad, or the counters, into memory. It reads whole lines, each in a
// cycle that it takes from the computation.
module skiff_store #(
    parameter int LANES = 64,
    parameter int SCRATCH_BYTES = 2097152
) (
    input logic clock,
    input logic clear,
    input logic start,
    input logic [3:0] opcode,
    input skiff_pkg::transfer_t transfer,
    input logic [127:0] counters,
    output logic finish,
    output logic illegal,

    output logic reads,
    output logic [$clog2(SCRATCH_BYTES)-1:0] address,
    input logic line_valid,
    input logic [8*LANES-1:0] line,

    output logic request_valid,
    output skiff_pkg::segment_t request,
    input logic request_ready,
    output logic beat_valid,
    output logic [127:0] beat,
    output logic [15:0] strobes,
    input logic takes_beat,
    input logic writer_idle
);
  localparam int BITS = $clog2(SCRATCH_BYTES);
  localparam int PARTS = LANES / 16;
  localparam int LINES = 16;

  logic [BITS-1:0] origin;
  logic [skiff_pkg::SEGMENT_BITS-1:0] unread;  // Beats.
  logic [4:0] room;
  logic [$clog2(PARTS):0] part;
  logic [8*LANES-1:0] oldest;
  logic stamps, active, running, valid, unused_full, unused_empty;
  wire pops = takes_beat && 32'(part) == PARTS - 1;
  wire will_read = unread != 0 && room != 0;

  skiff_span #(.SCRATCH_BYTES(SCRATCH_BYTES)) span (.next(takes_beat), .*);

  skiff_fifo #(
      .WIDTH(8 * LANES),
      .DEPTH(LINES)
  ) lines (
      .clock,
      .clear(!active),
      .push (line_valid),
      .in   (line),
      .full (unused_full),
      .empty(unused_empty),
      .valid,
      .out  (oldest),
      .pop  (pops)
  );

  assign beat_valid = valid || stamps;
  assign beat = stamps ? counters : oldest[128*part+:128];

  always_ff @(posedge clock) begin
    stamps <= 32'(opcode) == skiff_pkg::STAMP;
    reads <= will_read;
    if (will_read) unread <= unread > 20'(PARTS) ? unread - 20'(PARTS) : '0;
    if (request_valid && request_ready && !stamps) unread <= request.beats;
    if (reads) address <= address + BITS'(LANES);
    room <= room - 5'(will_read) + 5'(pops);
    if (takes_beat) part <= pops ? '0 : part + 1'b1;

    finish <= running && !active && writer_idle;
    if (!active && writer_idle) running <= 0;
    if (start) {address, room, part, running} <= {origin, 5'(LINES), $bits(part)'(0), 1'b1};
    if (clear) {reads, unread, running, finish} <= '0;
  end
endmodule
