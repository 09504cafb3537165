// Skiff's int8 accelerator. Four engines work through one command list at once: loads and stores
// move tensors between memory and the scratchpad, weights stream into the lanes, and computations
// run from the scratchpad through the lanes and back. Every parameter is a power of two.
module skiff_core #(
    parameter int LANES = 64,  // Output channels at once, from 16.
    parameter int DEPTH = 16,  // Multipliers in a lane, from 4 to LANES.
    parameter int SCRATCH_BYTES = 2097152,  // Up to 8 MB.
    parameter int WEIGHT_TILES = 512,  // Each of LANES x DEPTH weights.
    parameter int PARTIAL_SUMS = 64  // In a lane, for sums whose weights do not fit at once.
) (
    input  logic aclk,
    input  logic aresetn,
    output logic irq,

    /* verilator lint_off UNUSEDSIGNAL */
    input logic s_axi_awvalid,
    input logic [7:0] s_axi_awaddr,
    output logic s_axi_awready,
    input logic s_axi_wvalid,
    input logic [31:0] s_axi_wdata,
    input logic [3:0] s_axi_wstrb,
    output logic s_axi_wready,
    output logic s_axi_bvalid,
    output logic [1:0] s_axi_bresp,
    input logic s_axi_bready,
    input logic s_axi_arvalid,
    input logic [7:0] s_axi_araddr,
    output logic s_axi_arready,
    output logic s_axi_rvalid,
    output logic [31:0] s_axi_rdata,
    output logic [1:0] s_axi_rresp,
    input logic s_axi_rready,

    output logic m_axi_awvalid,
    output logic [1:0] m_axi_awid,
    output logic [39:0] m_axi_awaddr,
    output logic [7:0] m_axi_awlen,
    output logic [2:0] m_axi_awsize,
    output logic [1:0] m_axi_awburst,
    output logic [3:0] m_axi_awcache,
    output logic [2:0] m_axi_awprot,
    input logic m_axi_awready,
    output logic m_axi_wvalid,
    output logic [127:0] m_axi_wdata,
    output logic [15:0] m_axi_wstrb,
    output logic m_axi_wlast,
    input logic m_axi_wready,
    input logic m_axi_bvalid,
    input logic [1:0] m_axi_bid,
    input logic [1:0] m_axi_bresp,
    output logic m_axi_bready,
    output logic m_axi_arvalid,
    output logic [1:0] m_axi_arid,
    output logic [39:0] m_axi_araddr,
    output logic [7:0] m_axi_arlen,
    output logic [2:0] m_axi_arsize,
    output logic [1:0] m_axi_arburst,
    output logic [3:0] m_axi_arcache,
    output logic [2:0] m_axi_arprot,
    input logic m_axi_arready,
    input logic m_axi_rvalid,
    input logic [1:0] m_axi_rid,
    input logic [127:0] m_axi_rdata,
    input logic [1:0] m_axi_rresp,
    input logic m_axi_rlast,
    output logic m_axi_rready
    /* verilator lint_on UNUSEDSIGNAL */
);
  localparam int BITS = $clog2(SCRATCH_BYTES);
  localparam int RING = $clog2(WEIGHT_TILES);
  localparam int COUNT = skiff_pkg::COUNT_BITS;
  // The engines' bits. The fetch reads in the place of the stores, which do not.
  localparam int LOADS = 0, STORES = 1, WEIGHTS = 2, COMPUTES = 3, FETCH = STORES;

  wire clock = aclk;
  wire reset = !aresetn;

  logic clear, list_finished, list_illegal, steps;
  logic reader_idle, writer_idle, read_error, write_error, takes_beat, takes_write;
  logic [35:0] list_address;
  logic [31:0] list_beats, dispatched;
  logic [127:0] counters, pushed, beat;
  logic [3:0] push, full, idle, start, finish, illegal;
  logic [2:0] request_valid, request_ready, beat_valid;
  skiff_pkg::segment_t load_request, fetch_request, weights_request;

  assign {s_axi_awready, s_axi_wready, s_axi_arready} = {takes_write, takes_write, !s_axi_rvalid};
  assign {s_axi_bresp, s_axi_rresp} = '0;

  skiff_control #(
      .LANES(LANES),
      .DEPTH(DEPTH),
      .SCRATCH_BYTES(SCRATCH_BYTES),
      .WEIGHT_TILES(WEIGHT_TILES),
      .PARTIAL_SUMS(PARTIAL_SUMS)
  ) registers (
      .awvalid(s_axi_awvalid),
      .awaddr(s_axi_awaddr),
      .wvalid(s_axi_wvalid),
      .wdata(s_axi_wdata),
      .bvalid(s_axi_bvalid),
      .bready(s_axi_bready),
      .arvalid(s_axi_arvalid),
      .araddr(s_axi_araddr),
      .rvalid(s_axi_rvalid),
      .rdata(s_axi_rdata),
      .rready(s_axi_rready),
      .done(irq),
      .finished(list_finished && &idle),
      .bus_idle(reader_idle && writer_idle),
      .illegal(list_illegal || illegal != 0),
      .dispatched_beats(dispatched),
      .computed(steps),
      .read_beat(beat_valid != 0),
      .wrote_beat(takes_beat),
      .*
  );

  skiff_fetch fetch (
      .request_valid(request_valid[FETCH]),
      .request(fetch_request),
      .request_ready(request_ready[FETCH]),
      .beat_valid(beat_valid[FETCH]),
      .finished(list_finished),
      .illegal(list_illegal),
      .*
  );

  // The queues.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [3:0][COUNT-1:0] finished;
  logic [3:0][3:0] opcodes;
  /* verilator lint_on UNUSEDSIGNAL */
  logic [2:0][127:0] transfers;
  skiff_pkg::compute_t computation;
  skiff_pkg::progress_t progress;

  assign progress = {finished[LOADS], finished[STORES], finished[COMPUTES]};

  for (genvar i = 0; i < COMPUTES; i++) begin : g_transfer_queue
    skiff_queue queue (
        .push(push[i]),
        .full(full[i]),
        .idle(idle[i]),
        .finished(finished[i]),
        .opcode(opcodes[i]),
        .command(transfers[i]),
        .start(start[i]),
        .finish(finish[i]),
        .*
    );
  end

  // It is deep so that the fetch, and with it the weights, can run layers ahead.
  skiff_queue #(
      .BEATS(8),
      .DEPTH(512)
  ) compute_queue (
      .push(push[COMPUTES]),
      .full(full[COMPUTES]),
      .idle(idle[COMPUTES]),
      .finished(finished[COMPUTES]),
      .opcode(opcodes[COMPUTES]),
      .command(computation),
      .start(start[COMPUTES]),
      .finish(finish[COMPUTES]),
      .*
  );

  // The bus. Bursts are of whole beats, incrementing, bufferable, and not secure.
  logic loading, will_write, store_request_valid, store_request_ready, store_beat_valid;
  logic [127:0] store_beat;
  logic [15:0] store_strobes;
  skiff_pkg::segment_t store_request;
  skiff_pkg::burst_t ar, aw;

  assign {m_axi_araddr, m_axi_arlen} = {ar.address, 4'b0, ar.length};
  assign {m_axi_awaddr, m_axi_awlen} = {aw.address, 4'b0, aw.length};
  assign {m_axi_arsize, m_axi_arburst, m_axi_arcache, m_axi_arprot} = {3'd4, 2'd1, 4'd3, 3'd2};
  assign {m_axi_awsize, m_axi_awburst, m_axi_awcache, m_axi_awprot} = {3'd4, 2'd1, 4'd3, 3'd2};
  assign {m_axi_awid, m_axi_bready} = 3'b001;

  skiff_reader reader (
      .requests({weights_request, fetch_request, load_request}),
      .holds(loading && will_write),
      .error(read_error),
      .idle(reader_idle),
      .arvalid(m_axi_arvalid),
      .arid(m_axi_arid),
      .arready(m_axi_arready),
      .rvalid(m_axi_rvalid),
      .rid(m_axi_rid),
      .rdata(m_axi_rdata),
      .rerror(m_axi_rresp[1]),
      .rlast(m_axi_rlast),
      .rready(m_axi_rready),
      .*
  );

  skiff_writer writer (
      .request_valid(store_request_valid),
      .request(store_request),
      .request_ready(store_request_ready),
      .beat_valid(store_beat_valid),
      .beat(store_beat),
      .strobes(store_strobes),
      .error(write_error),
      .idle(writer_idle),
      .awvalid(m_axi_awvalid),
      .awready(m_axi_awready),
      .wvalid(m_axi_wvalid),
      .wdata(m_axi_wdata),
      .wstrb(m_axi_wstrb),
      .wlast(m_axi_wlast),
      .wready(m_axi_wready),
      .bvalid(m_axi_bvalid),
      .berror(m_axi_bresp[1]),
      .*
  );

  // The engines.
  logic store_reads, store_line_valid, fills_offsets, fills_parameters;
  logic [BITS-1:0] load_address, store_address, read_address, write_address;
  logic [15:0] load_strobes;
  logic [LANES-1:0] write_strobes;
  logic [8*LANES-1:0] read_line, bytes, results;
  logic [RING:0] filled, freed;
  logic [RING-1:0] fill_tile, tile;
  logic [LANES/16-1:0] fill_part;
  logic [DEPTH-1:0] fill_row, live;
  logic [127:0] fill_bytes;
  logic [$clog2(PARTIAL_SUMS)-1:0] resumed_index, saved_index;
  skiff_pkg::lane_control_t control;

  skiff_load #(
      .SCRATCH_BYTES(SCRATCH_BYTES)
  ) load (
      .start(start[LOADS]),
      .transfer(transfers[LOADS]),
      .finish(finish[LOADS]),
      .illegal(illegal[LOADS]),
      .active(loading),
      .request_valid(request_valid[LOADS]),
      .request(load_request),
      .request_ready(request_ready[LOADS]),
      .beat_valid(beat_valid[LOADS]),
      .address(load_address),
      .strobes(load_strobes),
      .*
  );

  skiff_store #(
      .LANES(LANES),
      .SCRATCH_BYTES(SCRATCH_BYTES)
  ) store (
      .start(start[STORES]),
      .opcode(opcodes[STORES]),
      .transfer(transfers[STORES]),
      .finish(finish[STORES]),
      .illegal(illegal[STORES]),
      .reads(store_reads),
      .address(store_address),
      .line_valid(store_line_valid),
      .line(read_line),
      .request_valid(store_request_valid),
      .request(store_request),
      .request_ready(store_request_ready),
      .beat_valid(store_beat_valid),
      .beat(store_beat),
      .strobes(store_strobes),
      .*
  );

  skiff_weights #(
      .LANES(LANES),
      .DEPTH(DEPTH),
      .WEIGHT_TILES(WEIGHT_TILES)
  ) weights (
      .start(start[WEIGHTS]),
      .command(transfers[WEIGHTS]),
      .finish(finish[WEIGHTS]),
      .illegal(illegal[WEIGHTS]),
      .request_valid(request_valid[WEIGHTS]),
      .request(weights_request),
      .request_ready(request_ready[WEIGHTS]),
      .beat_valid(beat_valid[WEIGHTS]),
      .*
  );

  skiff_compute #(
      .LANES(LANES),
      .DEPTH(DEPTH),
      .SCRATCH_BYTES(SCRATCH_BYTES),
      .WEIGHT_TILES(WEIGHT_TILES),
      .PARTIAL_SUMS(PARTIAL_SUMS)
  ) compute (
      .start(start[COMPUTES]),
      .opcode(opcodes[COMPUTES]),
      .command(computation),
      .finish(finish[COMPUTES]),
      .illegal(illegal[COMPUTES]),
      .*
  );

  for (genvar i = 0; i < LANES; i++) begin : g_lane
    skiff_lane #(
        .DEPTH(DEPTH),
        .WEIGHT_TILES(WEIGHT_TILES),
        .PARTIAL_SUMS(PARTIAL_SUMS)
    ) lane (
        .fills(fill_part[i/16]),
        .fill_byte(fill_bytes[8*(i%16)+:8]),
        .shared(bytes[8*DEPTH-1:0]),
        .own(bytes[8*i+:8]),
        .result(results[8*i+:8]),
        .*
    );
  end

  // The reader holds back a load's beat where a result is due.
  skiff_scratchpad #(
      .LANES(LANES),
      .BYTES(SCRATCH_BYTES)
  ) scratchpad (
      .write_address(beat_valid[LOADS] ? load_address : write_address),
      .write_line(beat_valid[LOADS] ? results >> 128 << 128 | (8 * LANES)'(beat) : results),
      .write_strobes(beat_valid[LOADS] ? LANES'(load_strobes) : write_strobes),
      .*
  );
endmodule
