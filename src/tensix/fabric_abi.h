#pragma once

// Where kernels that use the fabric meet the runtime. Plain C, as abi.h is.

#include "tilework/tensix/abi.h"

// NOLINTBEGIN(modernize-avoid-c-arrays, performance-enum-size)

enum : uint32_t {
    // The pool of packet headers, in the part of L1 that firmware owns.
    TW_HEADERS_BASE = 0x2000,
    TW_HEADER_STRIDE = 144,
    TW_HEADERS_EACH = 8,  // of the two data-movement processors

    // A `channel` is a link's number, and above it the id of the chip at the link's far end.
    TW_LINK_BITS = 8,
    TW_MOST_PACKET_PARTS = 5,
};

enum TwPartKind : uint32_t { TW_PART_WRITES, TW_PART_SETS, TW_PART_ADDS, TW_PART_FLUSHES_AND_ADDS };

/// One thing that a packet does on each chip that it is for. Writes take the payload's bytes in turn.
struct TwPacketPart {
    uint64_t address;
    TwPartKind kind;
    uint32_t amount;  // the bytes, the word, or what is added
};

enum TwRouteKind : uint32_t { TW_ROUTE_NONE, TW_ROUTE_HOPS, TW_ROUTE_CHIP, TW_ROUTE_RECTANGLE };

/// A packet's header, decoded.
struct TwPacket {
    TwRouteKind route_kind;
    uint32_t route;  // a bit for each hop whose chip takes it; a chip's id; or a byte for the reach in each heading
    uint32_t part_count;
    TwPacketPart parts[TW_MOST_PACKET_PARTS];
};

enum TwChannelStep : uint32_t { TW_OPENS, TW_CLOSES, TW_FINDS_A_SLOT };

// NOLINTEND(modernize-avoid-c-arrays, performance-enum-size)

TW_CALL void tw_fabric_step(uint32_t channel, TwChannelStep step);
/// Puts the next packet's payload in the channel's slot. Like a header, it is sent over the NoC of `route`.
TW_CALL void tw_fabric_load(uint32_t channel, uint32_t from, uint32_t bytes, uint32_t route);
TW_CALL void tw_fabric_send(uint32_t channel, uint32_t header, uint32_t header_bytes, const TwPacket* packet,
                            uint32_t route);
/// The first hop from this chip to another, as a `Heading`.
TW_CALL uint32_t tw_fabric_heading(uint32_t chip);
