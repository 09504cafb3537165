// Shares the AXI read channels among three clients, by ID. A client asks only for what it can take.
module skiff_reader (
    input logic clock,
    input logic reset,
    input logic clear,

    input logic [2:0] request_valid,
    input logic [3*$bits(skiff_pkg::segment_t)-1:0] requests,
    output logic [2:0] request_ready,
    input logic holds,  // No beat may arrive in the next cycle.
    output logic [2:0] beat_valid,
    output logic [127:0] beat,
    output logic error,
    output logic idle,

    output logic arvalid,
    output logic [1:0] arid,
    output skiff_pkg::burst_t ar,
    input logic arready,
    input logic rvalid,
    input logic [1:0] rid,
    input logic [127:0] rdata,
    input logic rerror,
    input logic rlast,
    output logic rready
);
  localparam int SEGMENT = $bits(skiff_pkg::segment_t);
  localparam int BURST = $bits(skiff_pkg::burst_t);

  logic [1:0] turn;
  logic [2:0] grants, quiet;
  logic [2:0][BURST-1:0] bursts;
  wire arrives = rvalid && rready;

  assign rready = !holds;
  assign idle   = &quiet;

  for (genvar i = 0; i < 3; i++) begin : g_client
    logic burst_valid;
    logic [3:0] open;  // Eight bursts cover the latency without keeping the others waiting.

    skiff_bursts cutter (
        .clock,
        .clear,
        .segment_valid(request_valid[i]),
        .segment(requests[SEGMENT*i+:SEGMENT]),
        .segment_ready(request_ready[i]),
        .burst_valid,
        .burst(bursts[i]),
        .burst_ready(grants[i])
    );

    assign grants[i] = turn == i && burst_valid && !open[3] && !arvalid && !clear;
    assign quiet[i]  = open == 0;

    always_ff @(posedge clock) begin
      open <= reset ? '0 : open + 4'(grants[i]) - 4'(arrives && rlast && rid == i);
      beat_valid[i] <= arrives && !rerror && rid == i && !clear;
    end
  end

  always_ff @(posedge clock) begin
    if (!arvalid) begin
      turn <= turn == 2 ? 0 : turn + 1'b1;
      arid <= turn;
      ar   <= bursts[turn];
    end
    arvalid <= arvalid ? !arready : grants != 0;
    beat <= rdata;
    error <= arrives && rerror;
    if (reset) {turn, arvalid} <= '0;
  end
endmodule
