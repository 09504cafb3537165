// Rounds a sum to a byte exactly as Requantize in lite/core/quantization.h does, in seven stages.
module skiff_requantize (
    input logic clock,
    input logic [6:0] busy,  // Which stages have a sum to take.
    input logic [31:0] sum,
    // The multiplier is mantissa / 2 ** (shift + 14). These and the range hold still meanwhile.
    input logic signed [24:0] mantissa,
    input logic [5:0] shift,
    input logic [7:0] zero,
    input logic [7:0] low,
    input logic [7:0] high,
    output logic [7:0] result
);
  // The bits that lie past the 24 leading ones.
  wire [6:0] top = sum[31] ? ~sum[30:24] : sum[30:24];
  wire [6:0] past_24 = top | top >> 1 | top >> 2 | top >> 3 | top >> 4 | top >> 5 | top >> 6;

  logic [31:0] held;
  logic [6:0] dropped;
  logic [32:0] kept;
  logic signed [41:0] low_product;
  logic signed [40:0] high_product;
  logic signed [56:0] product;
  logic [9:0] whole;
  logic half, more, negative, outside;
  logic signed [10:0] level;

  wire odd = (held[7:0] & {dropped, 1'b0} & ~{1'b0, dropped}) != 0;
  wire signed [43:0] coarse = product[56:13];
  wire [10:0] shifted = 11'(coarse >>> shift);
  wire [43:0] fraction = ~({44{1'b1}} << shift);
  wire rounds_up = half && (more || whole[0] != zero[0]);

  always_ff @(posedge clock) begin
    if (busy[0]) {held, dropped} <= {sum, past_24};
    if (busy[1]) kept <= ({held[31], held} + 33'(dropped[6:1]) + 33'(odd)) & ~33'(dropped);
    if (busy[2]) begin
      low_product  <= $signed({1'b0, kept[15:0]}) * mantissa;
      high_product <= $signed(kept[32:16]) * mantissa;
    end
    if (busy[3]) product <= {high_product + 41'($signed(low_product[41:16])), low_product[15:0]};
    if (busy[4]) begin
      {whole, half} <= shifted;
      more <= product[12:0] != 0 || (coarse & fraction) != 0;
      negative <= coarse[43];
      outside <= ((coarse[43] ? ~coarse : coarse) & ~fraction << 10) != 0;
    end
    if (busy[5]) begin
      level <= outside ? {negative, 10'h100} : {whole[9], whole} + 11'(zero) + 11'(rounds_up);
    end
    if (busy[6]) begin
      result <= level >= $signed(11'(high)) ? high : level < $signed(11'(low)) ? low : level[7:0];
    end
  end
endmodule
