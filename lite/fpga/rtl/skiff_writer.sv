// Drives the AXI write channels. A burst that a fault cuts short is finished with no strobes.
module skiff_writer (
    input logic clock,
    input logic reset,
    input logic clear,

    input logic request_valid,
    input skiff_pkg::segment_t request,
    output logic request_ready,
    input logic beat_valid,
    input logic [127:0] beat,
    input logic [15:0] strobes,
    output logic takes_beat,
    output logic error,
    output logic idle,

    output logic awvalid,
    output skiff_pkg::burst_t aw,
    input logic awready,
    output logic wvalid,
    output logic [127:0] wdata,
    output logic [15:0] wstrb,
    output logic wlast,
    input logic wready,
    input logic bvalid,
    input logic berror
);
  skiff_pkg::burst_t burst;
  logic burst_valid, sending;
  logic [7:0] beats_after;
  logic [3:0] open;
  wire opens = burst_valid && !awvalid && !sending && !open[3] && !clear;

  skiff_bursts #(
      .LENGTH_BITS(5)
  ) cutter (
      .clock,
      .clear,
      .segment_valid(request_valid),
      .segment(request),
      .segment_ready(request_ready),
      .burst_valid,
      .burst,
      .burst_ready(opens)
  );

  assign takes_beat = sending && (beat_valid || clear) && (!wvalid || wready);
  assign idle = open == 0;

  always_ff @(posedge clock) begin
    awvalid <= opens || (awvalid && !awready);
    wvalid  <= takes_beat || (wvalid && !wready);
    if (opens) {aw, beats_after, sending} <= {burst, burst.length, 1'b1};
    if (takes_beat) begin
      {wdata, wstrb, wlast} <= {beat, clear ? 16'b0 : strobes, beats_after == 0};
      beats_after <= beats_after - 1'b1;
      sending <= beats_after != 0;
    end
    open  <= open + 4'(opens) - 4'(bvalid);
    error <= bvalid && berror;
    if (reset) {awvalid, wvalid, sending, open} <= '0;
  end
endmodule
