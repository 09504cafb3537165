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
  logic [BITS:0] head, tail;
  wire advances = head != tail && (!valid || pop);

  assign full  = (head ^ tail) == {1'b1, {BITS{1'b0}}};
  assign empty = head == tail && !valid;

  always_ff @(posedge clock) begin
    if (push) words[tail[BITS-1:0]] <= in;
    if (advances) out <= words[head[BITS-1:0]];
  end

  always_ff @(posedge clock) begin
    if (push) tail <= tail + 1'b1;
    if (advances) head <= head + 1'b1;
    valid <= advances || (valid && !pop);
    if (clear) {head, tail, valid} <= '0;
  end
endmodule
