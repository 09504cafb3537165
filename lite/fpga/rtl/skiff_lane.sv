// One channel of the result: its weights, DEPTH multipliers, a sum, and the way back to a byte.
// A convolution gives every lane the same DEPTH bytes. Otherwise each lane takes a byte of its own,
// and shifts it along the multipliers, which so hold a depthwise window.
module skiff_lane #(
    parameter int DEPTH = 16,
    parameter int WEIGHT_TILES = 512,
    parameter int PARTIAL_SUMS = 64
) (
    input logic clock,

    input logic fills,
    input logic [$clog2(WEIGHT_TILES)-1:0] fill_tile,
    input logic [DEPTH-1:0] fill_row,
    input logic fills_offsets,
    input logic fills_parameters,
    input logic [7:0] fill_byte,

    /* verilator lint_off UNUSEDSIGNAL */
    input skiff_pkg::lane_control_t control,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic [$clog2(WEIGHT_TILES)-1:0] tile,
    input logic [DEPTH-1:0] live,  // The multipliers that the tile has rows for.
    input logic [8*DEPTH-1:0] shared,
    input logic [7:0] own,
    input logic [$clog2(PARTIAL_SUMS)-1:0] resumed_index,
    input logic [$clog2(PARTIAL_SUMS)-1:0] saved_index,
    output logic [7:0] result
);
  localparam int PARAMETER_ROWS = DEPTH < 8 ? DEPTH : 8;

  // Weights take nine bits, so the offset costs nothing once they are in.
  logic [9*DEPTH-1:0] tiles[WEIGHT_TILES];
  logic [9*DEPTH-1:0] row;
  logic [7:0] offset;
  wire [8:0] filling = {fill_byte[7], fill_byte} + (fills_parameters ? 9'b0 : {offset[7], offset});

  always_ff @(posedge clock) begin
    if (fills) begin
      if (fills_offsets) offset <= fill_byte;
      for (int i = 0; i < DEPTH; i++) if (fill_row[i]) tiles[fill_tile][9*i+:9] <= filling;
    end
    if (control.reads_tile) row <= tiles[tile];
  end

  /* verilator lint_off UNUSEDSIGNAL */
  logic [63:0] parameters;  // The multiplier above the term.
  /* verilator lint_on UNUSEDSIGNAL */

  always_ff @(posedge clock) begin
    if (control.takes_parameters) begin
      parameters <= parameters >> 8 * PARAMETER_ROWS;
      for (int i = 0; i < PARAMETER_ROWS; i++) parameters[64-8*(PARAMETER_ROWS-i)+:8] <= row[9*i+:8];
      if (!control.weighted) parameters <= {control.multiplier, 32'b0};
    end
  end

  // The first multiplier is wider, and does all the arithmetic that has no tiles.
  logic signed [8:0] first_byte;
  logic signed [15:0] first_weight;
  logic [8*DEPTH-1:8] bytes;
  logic [9*DEPTH-1:9] weights;
  wire [8*DEPTH-1:8] shifted = (8 * DEPTH - 8)'({bytes, first_byte[7:0]});

  always_ff @(posedge clock) begin
    if (control.takes_byte) begin
      first_byte <= {1'b0, control.shares ? shared[7:0] : own} - {1'b0, control.zero};
      first_weight <= control.weighted ? 16'($signed(row[8:0])) :
          control.multiplies ? 16'(first_byte) : control.weight;
      for (int i = 1; i < DEPTH; i++) begin
        bytes[8*i+:8] <= !live[i] ? 8'b0 : control.shares ? shared[8*i+:8] : shifted[8*i+:8];
      end
      weights <= row[9*DEPTH-1:9];
    end
  end

  (* mem2reg *) logic signed [16:0] products[1:DEPTH-1];
  (* mem2reg *) logic signed [18:0] quarters[DEPTH/4];
  logic signed [24:0] first_product, first_held, total;

  always_ff @(posedge clock) begin
    if (control.forms_products) begin
      first_product <= first_byte * first_weight;
      for (int i = 1; i < DEPTH; i++) begin
        products[i] <= $signed({1'b0, bytes[8*i+:8]}) * $signed(weights[9*i+:9]);
      end
    end
    if (control.adds_products) begin
      first_held  <= first_product;
      quarters[0] <= 19'(products[1]) + 19'(products[2]) + 19'(products[3]);
      for (int i = 4; i < DEPTH; i += 4) begin
        quarters[i/4] <= 19'(products[i]) + 19'(products[i+1]) + 19'(products[i+2]) +
            19'(products[i+3]);
      end
    end
  end

  logic signed [24:0] all_quarters;
  always_comb begin
    all_quarters = first_held;
    for (int i = 0; i < DEPTH / 4; i++) all_quarters += 25'(quarters[i]);
  end

  logic [31:0] partial_sums[PARTIAL_SUMS];
  logic [31:0] initial_sum, sum;
  wire [31:0] so_far = control.begins ? initial_sum : sum;

  always_ff @(posedge clock) begin
    if (control.adds_quarters) begin
      total <= all_quarters;
      initial_sum <= control.resumes ? partial_sums[resumed_index] : parameters[31:0];
    end
    if (control.accumulates) begin
      if (control.takes_max) sum <= {24'b0, total[7:0] > so_far[7:0] ? total[7:0] : so_far[7:0]};
      else sum <= so_far + 32'(total);
    end
    if (control.saves_sum) partial_sums[saved_index] <= sum;
  end

  logic [7:0] rounded;
  (* no_rw_check *) logic [7:0] lookup[256];  // No command both fills and reads it.

  skiff_requantize requantize (
      .clock,
      .busy(control.requantizing),
      .sum,
      .mantissa(parameters[56:32]),
      .shift(parameters[62:57]),
      .zero(control.result_zero),
      .low(control.low),
      .high(control.high),
      .result(rounded)
  );

  always_ff @(posedge clock) begin
    if (control.fills_table) lookup[control.table_index] <= rounded;
    result <= control.looks_up ? lookup[rounded] : rounded;
  end
endmodule
