// Walks the beats of a transfer that may begin and end at any byte.
module skiff_span #(
    parameter int SCRATCH_BYTES = 2097152
) (
    input logic clock,
    input logic clear,
    input logic start,
    /* verilator lint_off UNUSEDSIGNAL */
    input skiff_pkg::transfer_t transfer,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic illegal,

    output logic request_valid,
    output skiff_pkg::segment_t request,
    input logic request_ready,

    output logic [$clog2(SCRATCH_BYTES)-1:0] origin,  // Where the first beat lies on chip.
    output logic active,
    output logic [15:0] strobes,
    input logic next
);
  localparam int BITS = $clog2(SCRATCH_BYTES);

  logic [BITS:0] left;  // Bytes from this beat's first to the transfer's end.
  logic first;
  wire [3:0] skipped = transfer.address_low[3:0];
  wire [BITS:0] reach = transfer.bytes[BITS:0] + (BITS + 1)'(skipped);
  wire fits = transfer.bytes != 0 &&
      33'(transfer.scratch) + 33'(transfer.bytes) <= 33'(SCRATCH_BYTES);

  assign origin = transfer.scratch[BITS-1:0] - BITS'(skipped);
  assign request.address = {transfer.address_high[7:0], transfer.address_low[31:4]};
  assign request.beats = 20'(left[BITS:4]) + 20'(left[3:0] != 0);
  assign strobes = (first ? 16'hffff << skipped : 16'hffff) &
      (left[BITS:4] == 0 ? ~(16'hffff << left[3:0]) : 16'hffff);

  always_ff @(posedge clock) begin
    if (request_ready) request_valid <= 0;
    if (next) {left, first, active} <= {left - (BITS + 1)'(16), 1'b0, left > 16};
    if (start) {left, first, active, request_valid, illegal} <= {reach, 2'b11, fits, !fits};
    if (clear) {active, request_valid, illegal} <= '0;
  end
endmodule
