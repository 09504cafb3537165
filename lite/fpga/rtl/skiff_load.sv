// Copies bytes from memory into the scratchpad.
module skiff_load #(
    parameter int SCRATCH_BYTES = 2097152
) (
    input logic clock,
    input logic clear,
    input logic start,
    input skiff_pkg::transfer_t transfer,
    output logic finish,
    output logic illegal,
    output logic active,

    output logic request_valid,
    output skiff_pkg::segment_t request,
    input logic request_ready,
    input logic beat_valid,

    // Of the beat, which is written as it arrives.
    output logic [$clog2(SCRATCH_BYTES)-1:0] address,
    output logic [15:0] strobes
);
  logic [$clog2(SCRATCH_BYTES)-1:0] origin;
  logic was_active;

  skiff_span #(.SCRATCH_BYTES(SCRATCH_BYTES)) span (.next(beat_valid), .*);

  always_ff @(posedge clock) begin
    if (beat_valid) address <= address + 16;
    if (start) address <= origin;
    was_active <= active && !clear;
    finish <= was_active && !active && !clear;
  end
endmodule
