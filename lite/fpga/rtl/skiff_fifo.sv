// A queue whose first word shows on its output. DEPTH is a power of two.
module skiff_fifo #(
    parameter int WIDTH = 128,
    parameter int DEPTH = 32
) (
    input logic clock,
    input logic clear,
    input logic push,
    input logic [WIDTH-1:0] in,
    output logic full,
    output logic empty,
    output logic valid,
    output logic [WIDTH-1:0] out,
    input logic pop
);
  localparam int BITS = $clog2(DEPTH);

  logic [WIDTH-1:0] words[DEPTH];
  logic [BITS-1:0] head, tail;
  logic [BITS:0] count;  // Of the words behind `out`.
  logic stocked;
  wire advances = stocked && (!valid || pop);

  assign full  = count[BITS];
  assign empty = !stocked && !valid;

  always_ff @(posedge clock) begin
    if (push) words[tail] <= in;
    if (advances) out <= words[head];
  end

  always_ff @(posedge clock) begin
    if (push) tail <= tail + 1'b1;
    if (advances) head <= head + 1'b1;
    if (push != advances) begin
      count   <= push ? count + 1'b1 : count - 1'b1;
      stocked <= push || count != 1;
    end
    valid <= advances || (valid && !pop);
    if (clear) {head, tail, count, stocked, valid} <= '0;
  end
endmodule
