// Runs a computation: sends each step down one pipeline, from the scratchpad through the lanes and
// back. The pipeline never stalls, and it empties between commands.
module skiff_compute #(
    parameter int LANES = 64,
    parameter int DEPTH = 16,
    parameter int SCRATCH_BYTES = 2097152,
    parameter int WEIGHT_TILES = 512,
    parameter int PARTIAL_SUMS = 64
) (
    input logic clock,
    input logic clear,
    input logic start,
    input logic [3:0] opcode,
    /* verilator lint_off UNUSEDSIGNAL */
    input skiff_pkg::compute_t command,
    /* verilator lint_on UNUSEDSIGNAL */
    output logic finish,
    output logic illegal,
    output logic steps,

    input logic [$clog2(WEIGHT_TILES):0] filled,
    output logic [$clog2(WEIGHT_TILES):0] freed,

    // A store's read takes the place of a step.
    input logic store_reads,
    input logic [$clog2(SCRATCH_BYTES)-1:0] store_address,
    output logic store_line_valid,
    output logic [$clog2(SCRATCH_BYTES)-1:0] read_address,
    input logic [8*LANES-1:0] read_line,

    output skiff_pkg::lane_control_t control,
    output logic [$clog2(WEIGHT_TILES)-1:0] tile,
    output logic [DEPTH-1:0] live,
    output logic [8*LANES-1:0] bytes,
    output logic [$clog2(PARTIAL_SUMS)-1:0] resumed_index,
    output logic [$clog2(PARTIAL_SUMS)-1:0] saved_index,

    output logic will_write,
    output logic [$clog2(SCRATCH_BYTES)-1:0] write_address,
    output logic [LANES-1:0] write_strobes
);
  localparam int BITS = $clog2(SCRATCH_BYTES);
  localparam int RING = $clog2(WEIGHT_TILES);
  localparam int TURN = $clog2(LANES);
  localparam int COUNT = skiff_pkg::COUNT_BITS;
  localparam int PARAMETER_TILES = DEPTH < 8 ? 8 / DEPTH : 1;

  // How many cycles after a step its values reach each register.
  localparam int LINE = 5;
  localparam int BYTES = 6;
  localparam int QUARTERS = 9;
  localparam int TOTAL = 10;
  localparam int SUM = 11;
  localparam int ROUNDED = 18;
  localparam int RESULT = 19;

  // What holds throughout a command.
  logic weighted, depthwise, binary, multiplies, takes_max, fills_table, shares, legal;
  logic [RING:0] ring_tiles;
  logic [LANES-1:0] strobes;
  wire [31:0] operation = 32'(opcode);
  wire suspends = command.flags[skiff_pkg::SUSPENDS];

  always_ff @(posedge clock) begin
    weighted <= operation == skiff_pkg::CONVOLVE || operation == skiff_pkg::DEPTHWISE;
    depthwise <= operation == skiff_pkg::DEPTHWISE;
    binary <= operation == skiff_pkg::ADD || operation == skiff_pkg::MULTIPLY;
    multiplies <= operation == skiff_pkg::MULTIPLY;
    takes_max <= operation == skiff_pkg::MAX;
    fills_table <= operation == skiff_pkg::TABLE;
    shares <= operation == skiff_pkg::CONVOLVE || operation == skiff_pkg::TABLE;
    ring_tiles <= weighted ? command.tiles[RING:0] + (RING + 1)'(PARAMETER_TILES) : '0;
    live <= weighted ? ~({DEPTH{1'b1}} << command.tile_rows[$clog2(DEPTH):0]) : DEPTH'(1);
    strobes <= ~({LANES{1'b1}} << command.lanes[TURN:0]);
    legal <= command.rows[COUNT-1:0] != 0 && command.columns[COUNT-1:0] != 0 &&
        command.kernel_rows[COUNT-1:0] != 0 && command.kernel_columns[COUNT-1:0] != 0 &&
        command.chunks[15:0] != 0 && command.lanes <= LANES &&
        command.tiles <= WEIGHT_TILES - PARAMETER_TILES;
  end

  // A command waits for its weights, reads its parameters, and then steps.
  logic waiting, active, last_tap, at_second;
  logic [PARAMETER_TILES-1:0] preparing;
  logic [BITS+1:0] row, column;
  logic [BITS-1:0] second, target;
  logic [RING-1:0] step_tile, first_tile;
  logic [$clog2(DEPTH)-1:0] shifted_in;
  wire [RING:0] ready_tiles = filled - freed;
  wire begins = waiting && ready_tiles >= ring_tiles;
  wire fires = last_tap || (depthwise ? &shifted_in : !multiplies);

  assign steps = active && !store_reads;

  skiff_sequencer #(
      .DEPTH(DEPTH),
      .BITS (BITS)
  ) sequencer (
      .start(preparing[PARAMETER_TILES-1]),
      .next (steps),
      .*
  );

  always_ff @(posedge clock) begin
    if (begins) waiting <= 0;
    if (start) {waiting, illegal} <= {legal, !legal};
    preparing <= PARAMETER_TILES'({preparing, begins});
    first_tile <= freed[RING-1:0] + RING'(PARAMETER_TILES);
    if (preparing != 0 || (steps && fires)) step_tile <= step_tile + 1'b1;
    if (steps) {shifted_in, at_second} <= {shifted_in + 1'b1, binary};
    if (steps && last_tap) {step_tile, shifted_in, at_second} <= {first_tile, $clog2(DEPTH)'(0), 1'b0};
    if (begins) {step_tile, shifted_in, at_second} <= {freed[RING-1:0], $clog2(DEPTH)'(0), 1'b0};
    if (finish) freed <= freed + ring_tiles;
    if (clear) {waiting, illegal, preparing, freed} <= '0;
  end

  // Each bit or word of these is the step of that many cycles before.
  logic [BYTES:1] prepared, stepped;
  logic [LINE:1] seconded, stored;
  logic [TOTAL:1] fired;
  logic [RESULT:1] ended, alive;
  logic [LINE:1][RING-1:0] tiles;
  logic [RESULT:1][BITS-1:0] targets;

  always_ff @(posedge clock) begin
    prepared <= {prepared[BYTES-1:1], preparing != 0};
    stepped <= {stepped[BYTES-1:1], steps};
    seconded <= {seconded[LINE-1:1], at_second};
    stored <= {stored[LINE-1:1], store_reads};
    fired <= {fired[TOTAL-1:1], steps && fires};
    ended <= {ended[RESULT-1:1], steps && last_tap};
    alive <= {alive[RESULT-1:1], active};
    tiles <= {tiles[LINE-1:1], step_tile};
    targets <= {targets[RESULT-1:1], target};
    finish <= alive[RESULT] && !alive[RESULT-1];
    if (clear) {stored, fired, ended, alive, finish} <= '0;
  end

  // Bytes outside the image become the padding.
  function automatic logic [TURN:0] clamped(logic [BITS+1:0] lanes);
    clamped = lanes[BITS+1] ? '0 : lanes[BITS:TURN] != 0 ? (TURN + 1)'(LANES) : lanes[TURN:0];
  endfunction

  logic [BITS+1:0] lanes_before, lanes_until;
  logic row_inside;
  logic [LINE-1:2][TURN:0] first_inside, first_after;
  logic [LANES-1:0] padding;

  always_ff @(posedge clock) begin
    read_address <= store_reads ? store_address : at_second ? second :
        command.source[BITS-1:0] + row[BITS-1:0] + column[BITS-1:0];
    row_inside <= row < command.image_bytes[BITS+1:0];
    lanes_before <= -column;
    lanes_until <= command.row_bytes[BITS+1:0] - column;
    first_inside <= {first_inside[LINE-2:2], clamped(lanes_before)};
    first_after <= {first_after[LINE-2:2], row_inside ? clamped(lanes_until) : (TURN + 1)'(0)};
    padding <= !command.flags[skiff_pkg::PADS] ? '0 :
        ~({LANES{1'b1}} << first_inside[LINE-1]) | {LANES{1'b1}} << first_after[LINE-1];
    for (int i = 0; i < LANES; i++) begin
      bytes[8*i+:8] <= padding[i] ? command.zero[7:0] : read_line[8*i+:8];
    end
  end

  logic begins_sum, step_shares;
  logic [7:0] zero;
  logic [15:0] weight;

  always_ff @(posedge clock) begin
    step_shares <= shares || (seconded[LINE] == binary && command.flags[skiff_pkg::SPREADS]);
    zero <= weighted ? '0 : seconded[LINE] ? command.second_zero[7:0] : command.zero[7:0];
    weight <= seconded[LINE] ? command.second_weight : command.weight;
    if (fired[TOTAL]) begins_sum <= ended[TOTAL];
    if (ended[QUARTERS]) resumed_index <= resumed_index + 1'b1;
    if (ended[SUM]) saved_index <= saved_index + 1'b1;
    if (start) {begins_sum, resumed_index, saved_index} <= {1'b1, {2 * $clog2(PARTIAL_SUMS) {1'b0}}};
    write_strobes <= will_write ? strobes : '0;
  end

  assign store_line_valid = stored[LINE];
  assign tile = tiles[LINE];
  assign will_write = ended[ROUNDED] && !suspends && !fills_table;
  assign write_address = targets[RESULT];
  assign control = {
    {weighted, multiplies, takes_max},
    {command.flags[skiff_pkg::RESUMES], command.flags[skiff_pkg::LOOKS_UP]},
    {command.multiplier, command.result_zero, command.low, command.high},
    prepared[LINE] || fired[LINE],
    {prepared[BYTES], stepped[BYTES], step_shares, zero, weight},
    {fired[BYTES+1], fired[BYTES+2], fired[QUARTERS]},
    {fired[TOTAL], begins_sum},
    ended[SUM] && suspends,
    ended[ROUNDED-1:SUM],
    {ended[ROUNDED] && fills_table, targets[ROUNDED][7:0]}
  };
endmodule
