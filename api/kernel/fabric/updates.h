#pragma once

// What `_set_state` and `_with_state` calls change in a header: the fields that a mask names.

#include "tilework/api/kernel/fabric/packet.h"

namespace tt::tt_fabric::common::experimental {

enum class UnicastWriteUpdateMask : uint8_t { None = 0, DstAddr = 1, PayloadSize = 2, All = 3 };
enum class UnicastInlineWriteUpdateMask : uint8_t { None = 0, DstAddr = 1, Value = 2, All = 3 };
enum class UnicastAtomicIncUpdateMask : uint8_t { None = 0, DstAddr = 1, Val = 2, Flush = 4, All = 7 };
enum class UnicastScatterWriteUpdateMask : uint8_t { None = 0, DstAddrs = 1, ChunkSizes = 2, PayloadSize = 4, All = 7 };
enum class UnicastFusedAtomicIncUpdateMask : uint8_t {
    None = 0,
    WriteDstAddr = 1,
    SemaphoreAddr = 2,
    Val = 4,
    Flush = 8,
    PayloadSize = 16,
    All = 31,
};
enum class UnicastFusedScatterWriteAtomicIncUpdateMask : uint8_t {
    None = 0,
    WriteDstAddrs = 1,
    SemaphoreDstAddr = 2,
    WriteChunkSizes = 4,
    Val = 8,
    Flush = 16,
    PayloadSize = 32,
    All = 63,
};

template <class Mask>
concept UpdateMask = std::is_enum_v<Mask> && requires { Mask::All; };

template <UpdateMask Mask>
constexpr Mask operator|(Mask a, Mask b) {
    return static_cast<Mask>(static_cast<uint8_t>(a) | static_cast<uint8_t>(b));
}
template <UpdateMask Mask>
constexpr bool has_flag(Mask mask, Mask flag) {
    return (mask | flag) == mask;
}

#define TILEWORK_UPDATE(flag, field)                                \
    if constexpr (has_flag(Mask, decltype(Mask)::flag)) {           \
        __builtin_memcpy(&to.field, &from.field, sizeof(to.field)); \
    }

/// `from` is a null pointer if the mask names none of a command's fields.
template <auto Mask, class Command>
TW_INLINE void update_header(volatile PACKET_HEADER_TYPE* header, const Command& from, uint16_t bytes) {
    using Kind = decltype(Mask);
    NocCommandFields& fields = header->fields();
    if constexpr (std::is_same_v<Kind, UnicastWriteUpdateMask>) {
        auto& to = fields.unicast_write;
        TILEWORK_UPDATE(DstAddr, noc_address)
    } else if constexpr (std::is_same_v<Kind, UnicastInlineWriteUpdateMask>) {
        auto& to = fields.unicast_inline_write;
        TILEWORK_UPDATE(DstAddr, noc_address)
        TILEWORK_UPDATE(Value, value)
    } else if constexpr (std::is_same_v<Kind, UnicastAtomicIncUpdateMask>) {
        auto& to = fields.unicast_seminc;
        TILEWORK_UPDATE(DstAddr, noc_address)
        TILEWORK_UPDATE(Val, val)
        TILEWORK_UPDATE(Flush, flush)
    } else if constexpr (std::is_same_v<Kind, UnicastScatterWriteUpdateMask>) {
        auto& to = fields.unicast_scatter_write;
        TILEWORK_UPDATE(DstAddrs, noc_address)
        TILEWORK_UPDATE(DstAddrs, chunk_count)
        TILEWORK_UPDATE(ChunkSizes, chunk_size)
    } else if constexpr (std::is_same_v<Kind, UnicastFusedAtomicIncUpdateMask>) {
        auto& to = fields.unicast_seminc_fused;
        TILEWORK_UPDATE(WriteDstAddr, noc_address)
        TILEWORK_UPDATE(SemaphoreAddr, semaphore_noc_address)
        TILEWORK_UPDATE(Val, val)
        TILEWORK_UPDATE(Flush, flush)
    } else {
        auto& to = fields.unicast_scatter_seminc;
        TILEWORK_UPDATE(WriteDstAddrs, noc_address)
        TILEWORK_UPDATE(SemaphoreDstAddr, semaphore_noc_address)
        TILEWORK_UPDATE(WriteChunkSizes, chunk_size)
        TILEWORK_UPDATE(Val, val)
        TILEWORK_UPDATE(Flush, flush)
    }
    if constexpr (requires { Kind::PayloadSize; }) {
        if (has_flag(Mask, Kind::PayloadSize)) {
            header->plain().payload_size_bytes = bytes;
        }
    }
}

#undef TILEWORK_UPDATE

}  // namespace tt::tt_fabric::common::experimental
