// Streams weights into the lanes' ring of tiles, as far ahead of the computation as it has room.
module skiff_weights #(
    parameter int LANES = 64,
    parameter int DEPTH = 16,
    parameter int WEIGHT_TILES = 512
) (
    input logic clock,
    input logic clear,
    input logic start,
    /* verilator lint_off UNUSEDSIGNAL */
    input skiff_pkg::weights_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic finish,
    output logic illegal,

    output logic request_valid,
    output skiff_pkg::segment_t request,
    input logic request_ready,
    input logic beat_valid,
    input logic [127:0] beat,

    // Tiles ever filled and finished with, modulo twice the ring.
    output logic [$clog2(WEIGHT_TILES):0] filled,
    input logic [$clog2(WEIGHT_TILES):0] freed,

    // A beat for sixteen lanes.
    output logic [LANES/16-1:0] fill_part,
    output logic [$clog2(WEIGHT_TILES)-1:0] fill_tile,
    output logic [DEPTH-1:0] fill_row,
    output logic fills_offsets,
    output logic fills_parameters,
    output logic [127:0] fill_bytes
);
  localparam int PARTS = LANES / 16;
  localparam int RING = $clog2(WEIGHT_TILES);
  localparam int ROW = $clog2(DEPTH) + 1;

  logic [skiff_pkg::ADDRESS_BITS-5:0] address;
  logic [RING:0] reserved;
  logic [ROW-1:0] request_rows, rows, row;
  logic [PARTS-1:0] part;
  logic requesting, requests_offsets, unused_kind, receiving, at_offsets, at_parameters, go;
  wire [skiff_pkg::COUNT_BITS-1:0] pieces = command.pieces[skiff_pkg::COUNT_BITS-1:0];
  wire [15:0] tiles = command.tiles;
  wire [ROW-1:0] tile_rows = command.tile_rows[ROW-1:0];
  wire legal = pieces != 0 && tiles != 0 && tile_rows != 0 && command.tile_rows <= 16'(DEPTH);
  wire requests = request_valid && request_ready;
  wire ends_tile = beat_valid && part[PARTS-1] && row + 1'b1 == rows;
  logic has_room, was_receiving;

  skiff_tile_walk #(
      .DEPTH(DEPTH)
  ) ahead (
      .start(go),
      .next(requests),
      .active(requesting),
      .at_offsets(requests_offsets),
      .at_parameters(unused_kind),
      .rows(request_rows),
      .*
  );

  skiff_tile_walk #(
      .DEPTH(DEPTH)
  ) behind (
      .start (go),
      .next  (ends_tile),
      .active(receiving),
      .*
  );

  assign request_valid = requesting && has_room;
  assign request = {address, 20'(request_rows) << $clog2(PARTS)};

  always_ff @(posedge clock) begin
    {go, illegal} <= start ? {legal, !legal} : '0;
    if (requests) address <= address + 36'(request.beats);
    if (start) address <= {command.address_high[7:0], command.address_low[31:4]};
    if (requests && !requests_offsets) reserved <= reserved + 1'b1;
    // It lags by a cycle, but the reader never takes two requests running.
    has_room <= (reserved ^ freed) != {1'b1, {RING{1'b0}}};

    if (beat_valid) part <= part[PARTS-1] ? PARTS'(1) : part << 1;
    if (beat_valid && part[PARTS-1]) row <= ends_tile ? '0 : row + 1'b1;
    if (ends_tile && !at_offsets) filled <= filled + 1'b1;
    fill_part <= beat_valid ? part : '0;
    fill_tile <= filled[RING-1:0];
    fill_row <= at_offsets ? '0 : DEPTH'(1) << row;
    {fills_offsets, fills_parameters, fill_bytes} <= {at_offsets, at_parameters, beat};

    was_receiving <= receiving;
    finish <= was_receiving && !receiving;
    if (clear) begin
      {go, illegal, reserved, filled, row, was_receiving, finish} <= '0;
      part <= PARTS'(1);
    end
  end
endmodule
