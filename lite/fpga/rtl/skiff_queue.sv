// Holds an engine's commands, and starts each when what it waits for has finished.
module skiff_queue #(
    parameter int BEATS = 2,
    parameter int DEPTH = 32
) (
    input logic clock,
    input logic clear,
    input logic push,
    input logic [127:0] pushed,
    output logic full,
    output logic idle,
    input skiff_pkg::progress_t progress,
    output logic [skiff_pkg::COUNT_BITS-1:0] finished,

    // These hold from before `start` until `finish`.
    output logic [3:0] opcode,
    output logic [128*(BEATS-1)-1:0] command,
    output logic start,
    input logic finish
);
  localparam int COUNT = skiff_pkg::COUNT_BITS;

  logic valid, empty, running;
  logic [127:0] beat;
  logic [3:0] taken;
  logic [COUNT-1:0] loads, stores, computes;
  wire whole = taken == 4'(BEATS);
  wire pop = valid && !whole;
  wire may_start = progress.loads >= loads && progress.stores >= stores &&
      progress.computes >= computes;

  skiff_fifo #(
      .DEPTH(DEPTH)
  ) beats (
      .clock,
      .clear,
      .push,
      .in (pushed),
      .full,
      .empty,
      .valid,
      .out(beat),
      .pop
  );

  assign idle = empty && taken == 0;

  always_ff @(posedge clock) begin
    if (pop) begin
      taken <= taken + 1'b1;
      command <= $bits(command)'({command, beat[31:0], beat[63:32], beat[95:64], beat[127:96]});
    end
    if (pop && taken == 0) begin
      opcode <= beat[3:0];
      {loads, stores, computes} <= {beat[32+:COUNT], beat[64+:COUNT], beat[96+:COUNT]};
    end
    start <= whole && !running && may_start;
    if (whole && may_start) running <= 1;
    if (finish) begin
      {taken, running} <= '0;
      finished <= finished + 1'b1;
    end
    if (clear) {taken, running, start, finished} <= '0;
  end
endmodule
