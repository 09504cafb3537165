// Holds tensors on chip. In each cycle it reads a line of LANES bytes and writes one, both at any
// byte address. Even and odd lines lie in two banks, so that an access can span both.
module skiff_scratchpad #(
    parameter int LANES = 64,
    parameter int BYTES = 2097152
) (
    input logic clock,
    input logic [$clog2(BYTES)-1:0] read_address,
    output logic [8*LANES-1:0] read_line,  // Four cycles later.
    input logic [$clog2(BYTES)-1:0] write_address,
    input logic [8*LANES-1:0] write_line,
    input logic [LANES-1:0] write_strobes  // A read sees them from two cycles later.
);
  localparam int BITS = $clog2(BYTES);
  localparam int TURN = $clog2(LANES);
  localparam int INDEX = BITS - TURN - 1;

  function automatic logic [8*LANES-1:0] turn_down(logic [8*LANES-1:0] line, logic [TURN-1:0] by);
    turn_down = line;
    for (int i = 0; i < TURN; i++) begin
      if (by[i]) turn_down = turn_down >> (8 << i) | turn_down << (8 * LANES - (8 << i));
    end
  endfunction

  logic [2:0][TURN:0] read_turn;
  logic [1:0][8*LANES-1:0] lines;
  logic [8*LANES-1:0] merged, to_turn, turned;
  logic [BITS-1:0] write_at;
  logic [TURN-1:0] write_turn;
  logic [LANES-1:0] strobes;
  logic [2*LANES-1:0] enables;
  wire [4*LANES-1:0] spread = (4 * LANES)'(strobes) << write_at[TURN:0];
  wire [LANES-1:0] from_odd = ~({LANES{1'b1}} << read_turn[1][TURN-1:0]) ^ {LANES{read_turn[1][TURN]}};

  for (genvar bank = 0; bank < 2; bank++) begin : g_bank
    logic [8*LANES-1:0] memory[2**INDEX];
    logic [INDEX-1:0] read_index, write_index;

    always_ff @(posedge clock) begin
      read_index  <= read_address[BITS-1-:INDEX] + INDEX'(bank == 0 && read_address[TURN]);
      write_index <= write_at[BITS-1-:INDEX] + INDEX'(bank == 0 && write_at[TURN]);
      lines[bank] <= memory[read_index];
      for (int i = 0; i < LANES; i++) begin
        if (enables[LANES*bank+i]) memory[write_index][8*i+:8] <= turned[8*i+:8];
      end
    end
  end

  always_ff @(posedge clock) begin
    read_turn <= {read_turn[1:0], read_address[TURN:0]};
    for (int i = 0; i < LANES; i++) begin
      merged[8*i+:8] <= from_odd[i] ? lines[1][8*i+:8] : lines[0][8*i+:8];
    end
    read_line <= turn_down(merged, read_turn[2][TURN-1:0]);

    {write_at, to_turn, strobes} <= {write_address, write_line, write_strobes};
    write_turn <= -write_address[TURN-1:0];
    turned <= turn_down(to_turn, write_turn);
    enables <= spread[2*LANES-1:0] | spread[4*LANES-1:2*LANES];
  end
endmodule
