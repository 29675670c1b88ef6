#pragma once

#include "tilework/card/board.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// How fast one kind of chip is. Times are in its cycles, and rates in bytes a cycle. rates.cpp has the sources.
struct CardRates {
    double cycles_per_ns;

    double phase;      // of a product of two tiles, which has one to four
    double unpacking;  // a rate, as is the next
    double packing;
    double vector_pass;  // of the simplest SFPU function over a tile
    double stall;
    double tile_fill;  // by a data-movement processor's own stores
    double launch;     // for each of a core's two kinds of kernel

    double link;  // a rate
    double hop;
    double round_trip;  // besides its hops
    double issue;       // of a transfer whose address is at hand
    uint32_t burst_bytes;
    double page_issue;  // with finding the page's address

    double bank;  // the rate of one of DRAM's
    double dram_access;
    double interleaved_reads;  // the rates of all the banks, to and from cores all over the chip
    double interleaved_writes;

    double ethernet;  // the rate of one link, one way
    double ethernet_hop;

    /// To issue the transfer of a row whose address takes divisions.
    static constexpr double kIndexedIssue = 150;
    /// Between one program and the next, if that is already in the queue.
    static constexpr uint64_t kQueuedGapNs = 1'000;
    /// For the host to enqueue a program without a trace.
    static constexpr uint64_t kEnqueueNs = 20'000;
};

/// Null for a chip of which nothing was measured.
const CardRates* rates_of(ARCH arch);

}  // namespace tilework

#pragma GCC visibility pop
