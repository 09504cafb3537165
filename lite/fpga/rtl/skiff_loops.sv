// Counts the trips of nested loops, from the innermost.
module skiff_loops #(
    parameter int LOOPS = 5
) (
    input logic clock,
    input logic start,
    input logic [LOOPS-1:0][skiff_pkg::COUNT_BITS-1:0] trips,  // Read as each loop begins.
    input logic next,
    // The loops that `next` will end. Hundreds of registers wait on this, so it is one itself.
    output logic [LOOPS-1:0] ends
);
  logic [LOOPS-1:0] last, will_be_last;
  wire  [  LOOPS:0] advances = next ? {ends, 1'b1} : '0;

  for (genvar i = 0; i < LOOPS; i++) begin : g_loop
    logic [skiff_pkg::COUNT_BITS-1:0] left;
    wire begins = start || advances[i+1];

    assign will_be_last[i] = begins ? trips[i] == 1 : advances[i] ? left == 2 : last[i];

    always_ff @(posedge clock) begin
      if (begins) left <= trips[i];
      else if (advances[i]) left <= left - 1'b1;
      last[i] <= will_be_last[i];
      ends[i] <= &will_be_last[i:0];
    end
  end
endmodule
