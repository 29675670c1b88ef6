#include "tilework/card/rates.hpp"

// The sources, all of them Tenstorrent's measurements:
//   GEMM      tt-metal's tech_reports/GEMM_FLOPS
//   NoC       tt-metal's tests/tt_metal/tt_metal/data_movement/noc_estimator
//   Fabric    tt-metal's tests/tt_metal/tt_metal/perf_microbenchmark/routing/golden
//   Profiles  those of CLIP on Wormhole and OFT on Blackhole, in tt-perf-report's tests/data
// kIndexedIssue is from the profiles. kEnqueueNs is GEMM's quickest row without a trace.

namespace tilework {
namespace {

constexpr CardRates kWormhole{
    .cycles_per_ns = 1.0,  // GEMM
    .phase = 19,           // GEMM: 16 in theory, of which its largest products reach 84%
    .unpacking = 42,       // GEMM: wide dtypes at low fidelity
    .packing = 32,         // Profiles: sharded tilize and add
    .vector_pass = 280,    // Profiles: sharded relu, on Blackhole
    .stall = 350,          // Profiles: sharded untilize, for each row of tiles, on Blackhole
    .tile_fill = 3000,     // Profiles: add with a number, less add with a tensor
    .launch = 400,         // Profiles: the least that a move takes, on Blackhole
    .link = 30,            // NoC, as are the next four
    .hop = 9,
    .round_trip = 72,
    .issue = 24,
    .burst_bytes = 8192,
    .page_issue = 70,  // GEMM: small products of narrow dtypes
    .bank = 22,        // NoC, as is the next
    .dram_access = 100,
    .interleaved_reads = 220,  // Profiles: a large transpose
    .interleaved_writes = 190,
    .ethernet = 9.5,  // Fabric, as is the next
    .ethernet_hop = 750,
};

constexpr CardRates kBlackhole{
    .cycles_per_ns = 1.35,
    .phase = 19,
    .unpacking = 85,  // Profiles: sharded products at LoFi
    .packing = 32,
    .vector_pass = 280,
    .stall = 350,
    .tile_fill = 700,
    .launch = 400,
    .link = 62,
    .hop = 9,
    .round_trip = 72,
    .issue = 34,
    .burst_bytes = 16384,
    .page_issue = 45,
    .bank = 46,
    .dram_access = 100,
    .interleaved_reads = 255,  // Profiles: into shards, and out of them
    .interleaved_writes = 180,
    .ethernet = 12.3,
    .ethernet_hop = 1000,
};

}  // namespace

const CardRates* rates_of(ARCH arch) {
    return arch == ARCH::WORMHOLE_B0 ? &kWormhole : arch == ARCH::BLACKHOLE ? &kBlackhole : nullptr;
}

}  // namespace tilework
