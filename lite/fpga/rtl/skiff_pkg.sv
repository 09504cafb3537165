// The command set. docs/fpga.md explains it, and ../commands.h holds the same for the compiler.
package skiff_pkg;
  localparam int ADDRESS_BITS = 40;
  localparam int COUNT_BITS = 24;  // Of commands, rows and columns.
  localparam int SEGMENT_BITS = 20;  // Of the beats in one transfer.

  localparam logic [31:0] LOAD = 1;
  localparam logic [31:0] STORE = 2;
  localparam logic [31:0] STAMP = 3;
  localparam logic [31:0] WEIGHTS = 4;
  localparam logic [31:0] CONVOLVE = 5;
  localparam logic [31:0] DEPTHWISE = 6;
  localparam logic [31:0] MAX = 7;
  /* verilator lint_off UNUSEDPARAM */
  localparam logic [31:0] SUM = 8;  // What the lanes do unless told otherwise.
  /* verilator lint_on UNUSEDPARAM */
  localparam logic [31:0] ADD = 9;
  localparam logic [31:0] MULTIPLY = 10;
  localparam logic [31:0] TABLE = 11;

  // Bits of a computation's flags.
  localparam int PADS = 0;
  localparam int LOOKS_UP = 1;
  localparam int SPREADS = 2;
  localparam int RESUMES = 3;
  localparam int SUSPENDS = 4;

  // These follow a header of four words: the opcode, and the loads, stores and computations that
  // must have finished. Fields are in the order of their words in memory.
  typedef struct packed {logic [31:0] address_low, address_high, scratch, bytes;} transfer_t;

  typedef struct packed {
    logic [31:0] address_low, address_high, pieces;
    logic [15:0] tile_rows, tiles;
  } weights_t;

  typedef struct packed {
    logic [31:0] flags, lanes, rows, columns;
    logic [31:0] source, y_step, x_step, second;
    logic [31:0] target, target_y_step, target_x_step, fresh_columns;
    logic [31:0] top, left, image_bytes, row_bytes;
    logic [31:0] kernel_rows, kernel_columns, ky_step, kx_step;
    logic [31:0] chunks, tiles, tile_rows, multiplier;
    logic [15:0] second_weight, weight;
    logic [31:0] zero, second_zero;
    logic [7:0] unused, high, low, result_zero;
  } compute_t;

  typedef struct packed {logic [COUNT_BITS-1:0] loads, stores, computes;} progress_t;

  // Beats to move between memory and the core. Addresses count beats.
  typedef struct packed {
    logic [ADDRESS_BITS-5:0] address;
    logic [SEGMENT_BITS-1:0] beats;
  } segment_t;

  typedef struct packed {
    logic [ADDRESS_BITS-5:0] address;
    logic [7:0] length;  // Less one, as in AXI.
  } burst_t;

  // What all lanes do in this cycle. A step passes through the groups in turn.
  typedef struct packed {
    // Throughout a command.
    logic weighted, multiplies, takes_max, resumes, looks_up;
    logic [31:0] multiplier;
    logic [7:0] result_zero, low, high;

    logic reads_tile;

    logic takes_parameters, takes_byte, shares;
    logic [7:0] zero;
    logic [15:0] weight;

    logic forms_products, adds_products, adds_quarters;
    logic accumulates, begins;
    logic saves_sum;
    logic [6:0] requantizing;
    logic fills_table;
    logic [7:0] table_index;
  } lane_control_t;
endpackage
