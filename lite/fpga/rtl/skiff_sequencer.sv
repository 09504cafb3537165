// The loops of a computation: rows and columns of results, and for each the kernel's columns, its
// rows, and the chunks of one tap. The outputs describe the step that `next` takes.
module skiff_sequencer #(
    parameter int DEPTH = 16,
    parameter int BITS  = 21   // Of an address.
) (
    input logic clock,
    input logic clear,
    input logic start,
    /* verilator lint_off UNUSEDSIGNAL */
    input skiff_pkg::compute_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    input logic next,
    output logic active,
    // In bytes from the image's corner, and signed.
    output logic [BITS+1:0] row,
    output logic [BITS+1:0] column,
    output logic [BITS-1:0] second,
    output logic [BITS-1:0] target,
    output logic last_tap
);
  localparam int COUNT = skiff_pkg::COUNT_BITS;
  localparam int SPAN = BITS + 2;

  logic ends_tap, ends_kernel_column, ends_row, ends_command;
  logic [SPAN-1:0] window_row, window_column, tap_column;
  logic [BITS-1:0] second_row, target_row;

  // A depthwise window that keeps its older columns in the lanes reads on from where it stopped.
  logic slides;
  always_ff @(posedge clock) slides <= command.fresh_columns[7:0] != 0;

  wire [SPAN-1:0] left = command.left[SPAN-1:0];
  wire [SPAN-1:0] next_window_row = window_row + command.y_step[SPAN-1:0];
  wire [SPAN-1:0] next_window_column = window_column + command.x_step[SPAN-1:0];
  wire [SPAN-1:0] next_tap_column = tap_column + command.kx_step[SPAN-1:0];
  wire [BITS-1:0] next_second_row = second_row + command.ky_step[BITS-1:0];
  wire [BITS-1:0] next_target_row = target_row + command.target_y_step[BITS-1:0];

  skiff_loops loops (
      .trips({
        command.rows[COUNT-1:0],
        command.columns[COUNT-1:0],
        slides && !start && !ends_row ? COUNT'(command.fresh_columns[7:0]) :
            command.kernel_columns[COUNT-1:0],
        command.kernel_rows[COUNT-1:0],
        COUNT'(command.chunks[15:0])
      }),
      .ends({ends_command, ends_row, last_tap, ends_kernel_column, ends_tap}),
      .*
  );

  // Where an inner loop ends, the next loop out overrides what it set.
  always_ff @(posedge clock) begin
    if (next) column <= column + SPAN'(DEPTH);
    if (next && ends_tap) {row, column} <= {row + command.ky_step[SPAN-1:0], tap_column};
    if (next && ends_kernel_column) {row, column, tap_column} <= {window_row, {2{next_tap_column}}};
    if (next && last_tap) begin
      if (!slides) {column, tap_column, window_column} <= {3{next_window_column}};
      second <= second + command.kx_step[BITS-1:0];
      target <= target + command.target_x_step[BITS-1:0];
    end
    if (next && ends_row) begin
      {row, window_row} <= {2{next_window_row}};
      {column, tap_column, window_column} <= {3{left}};
      {second, second_row} <= {2{next_second_row}};
      {target, target_row} <= {2{next_target_row}};
      active <= !ends_command;
    end
    if (start) begin
      {row, window_row} <= {2{command.top[SPAN-1:0]}};
      {column, tap_column, window_column} <= {3{left}};
      {second, second_row} <= {2{command.second[BITS-1:0]}};
      {target, target_row} <= {2{command.target[BITS-1:0]}};
      active <= 1;
    end
    if (clear) active <= 0;
  end
endmodule
