// Walks the weights in memory. Each piece is a row of offsets, its parameters, and its tiles.
module skiff_tile_walk #(
    parameter int DEPTH = 16
) (
    input logic clock,
    input logic clear,
    input logic start,
    input logic [skiff_pkg::COUNT_BITS-1:0] pieces,
    input logic [15:0] tiles,
    input logic [$clog2(DEPTH):0] tile_rows,
    input logic next,
    output logic active,
    output logic at_offsets,
    output logic at_parameters,
    output logic [$clog2(DEPTH):0] rows
);
  localparam int PARAMETER_ROWS = DEPTH < 8 ? DEPTH : 8;

  logic [skiff_pkg::COUNT_BITS-1:0] pieces_left;
  logic [15:0] left;  // Of this kind.

  always_ff @(posedge clock) begin
    if (next) left <= left - 1'b1;
    if (next && left == 1) begin
      {at_offsets, at_parameters} <= {!at_offsets && !at_parameters, at_offsets};
      if (at_offsets) begin
        {left, rows} <= {16'(8 / PARAMETER_ROWS), $bits(rows)'(PARAMETER_ROWS)};
      end else if (at_parameters) begin
        {left, rows} <= {tiles, tile_rows};
      end else begin
        {left, rows} <= {16'd1, $bits(rows)'(1)};
        pieces_left <= pieces_left - 1'b1;
        active <= pieces_left != 1;
      end
    end
    if (start) begin
      {active, at_offsets, at_parameters, pieces_left} <= {3'b110, pieces};
      {left, rows} <= {16'd1, $bits(rows)'(1)};
    end
    if (clear) active <= 0;
  end
endmodule
