// Cuts segments into bursts. None crosses a multiple of its greatest length, so none crosses 4 KB.
module skiff_bursts #(
    parameter int LENGTH_BITS = 4
) (
    input logic clock,
    input logic clear,
    input logic segment_valid,
    input skiff_pkg::segment_t segment,
    output logic segment_ready,
    output logic burst_valid,
    output skiff_pkg::burst_t burst,
    input logic burst_ready
);
  localparam int BITS = skiff_pkg::SEGMENT_BITS;

  logic [skiff_pkg::ADDRESS_BITS-5:0] address;
  logic [BITS-1:0] reach;  // Of the last beat, from the boundary at or below `address`.
  wire [LENGTH_BITS-1:0] first = address[LENGTH_BITS-1:0];
  wire last = reach >> LENGTH_BITS == 0;
  wire [LENGTH_BITS-1:0] length = last ? reach[LENGTH_BITS-1:0] - first : ~first;

  assign segment_ready = !burst_valid;
  assign burst = {address, 8'(length)};

  always_ff @(posedge clock) begin
    if (!burst_valid) begin
      address <= segment.address;
      reach <= segment.beats + BITS'(segment.address[LENGTH_BITS-1:0]) - 1'b1;
      burst_valid <= segment_valid;
    end else if (burst_ready) begin
      address <= (address | 36'({LENGTH_BITS{1'b1}})) + 1'b1;
      reach <= reach - BITS'(2 ** LENGTH_BITS);
      burst_valid <= !last;
    end
    if (clear) burst_valid <= 0;
  end
endmodule
