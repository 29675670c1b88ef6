#pragma once

// NoC addresses, and the generators that give a page's.

#include "tilework/api/kernel/common.h"

#define NOC_UNICAST_WRITE_VC 1
#define NOC_MULTICAST_WRITE_VC 4

namespace tilework {

constexpr uint32_t bank_count(bool in_dram);
constexpr uint32_t page_alignment(bool in_dram);

TW_INLINE uint64_t bank_address(bool in_dram, uint32_t bank, uint32_t address) {
    if (bank >= bank_count(in_dram)) {
        tw_fail(in_dram ? "it names a DRAM bank that the chip does not have"
                        : "it names an L1 bank that the chip does not have");
    }
    return (in_dram ? tw_processor()->dram_bank_bases : tw_processor()->l1_bank_bases)[bank] + address;
}

/// Passes on a page's NoC address, after telling the sanitizer whose page it is meant to be.
TW_INLINE uint64_t as_page(uint64_t address, [[maybe_unused]] uint32_t base, [[maybe_unused]] uint32_t page,
                           [[maybe_unused]] uint32_t stride) {
#ifdef TILEWORK_CHECKED
    tw_check_page(address, base, page, stride);
#endif
    return address;
}

TW_INLINE uint64_t interleaved_address(bool in_dram, uint32_t base, uint32_t page_size, uint32_t page,
                                       uint32_t offset) {
    const uint32_t stride = align(page_size, page_alignment(in_dram));
    return as_page(
        bank_address(in_dram, page % bank_count(in_dram), base + page / bank_count(in_dram) * stride + offset), base,
        page, stride);
}

/// What `_set_state` and `_set_trid` calls leave in a command buffer for the calls after them.
struct NocState {
    uint64_t address = 0;
    uint32_t bytes = 0;
    uint32_t channel = NOC_UNICAST_WRITE_VC;
    uint32_t transaction = 0;

    void set(uint64_t to, uint32_t length, uint32_t on_channel = NOC_UNICAST_WRITE_VC) {
        *this = {to, length, on_channel, transaction};
    }
    uint64_t at(uint32_t local_address) const { return address >> 32 << 32 | local_address; }
};
inline NocState read_state;
inline NocState write_state;

constexpr uint32_t route(uint32_t noc, uint32_t channel = 0, uint32_t transaction = 0, uint32_t flags = 0) {
    return (noc & 1) | (channel & 15) << TW_CHANNEL_SHIFT | (transaction & 15) << TW_TRANSACTION_SHIFT | flags |
           (transaction > 15 ? TW_BAD_TRANSACTION : 0);
}

TW_INLINE void read(uint64_t from, uint32_t to, uint32_t bytes, uint32_t noc, uint32_t flags = 0) {
    tw_noc_read(from, to, bytes, route(noc, 0, read_state.transaction, flags));
}

TW_INLINE void write(uint32_t from, uint64_t to, uint32_t bytes, uint32_t noc, uint32_t channel = NOC_UNICAST_WRITE_VC,
                     bool posted = false, uint32_t flags = 0) {
    tw_noc_write(from, to, bytes, route(noc, channel, write_state.transaction, flags | (posted ? TW_POSTED : 0)));
}

/// Stands for one of firmware's tables: each bank's node, or where the bank starts in that node.
template <bool InDram, uint32_t Shift>
struct BankTable {
    TW_INLINE uint32_t operator[](uint32_t bank) const {
        return static_cast<uint32_t>(bank_address(InDram, bank, 0) >> Shift);
    }
};

template <class T>
concept PageAddresser = requires(const T& generator) { generator.get_noc_addr(0U, 0U); };

}  // namespace tilework

inline constexpr tilework::BankTable<true, 0> bank_to_dram_offset;
inline constexpr tilework::BankTable<false, 0> bank_to_l1_offset;
inline constexpr tilework::BankTable<true, 32> dram_bank_to_noc_xy[2]{};
inline constexpr tilework::BankTable<false, 32> l1_bank_to_noc_xy[2]{};

template <class T>
inline constexpr bool has_get_noc_addr_v = tilework::PageAddresser<T>;
template <class T>
inline constexpr bool has_get_aligned_page_size_v = requires(T generator) { generator.get_aligned_page_size(); };
template <class T>
inline constexpr bool has_page_size_v = requires(T generator) { generator.page_size; };
template <class T>
inline constexpr bool has_log_base_2_of_page_size_v = requires(T generator) { generator.log_base_2_of_page_size; };
template <class T>
inline constexpr bool has_required_addrgen_traits_v =
    has_get_noc_addr_v<T> && (has_get_aligned_page_size_v<T> || has_page_size_v<T> || has_log_base_2_of_page_size_v<T>);

// Both NoCs use the same coordinates here, so an address does not depend on `noc`.
#define NOC_X(x) (x)
#define NOC_Y(y) (y)
#define DYNAMIC_NOC_X(noc, x) (x)
#define DYNAMIC_NOC_Y(noc, y) (y)
#define NOC_ADDR_LOCAL_BITS 36
#define NOC_ADDR_NODE_ID_BITS 6
#define NOC_ADDR_COORD_SHIFT 32
#define NOC_XY_ADDR(x, y, address) ::get_noc_addr(x, y, address)
#define NOC_XY_ENCODING(x, y) static_cast<uint32_t>(::get_noc_addr(x, y, 0) >> 32)
#define NOC_MULTICAST_ADDR ::get_noc_multicast_addr
#define NOC_UNICAST_ADDR_X(address) static_cast<uint32_t>((address) >> 36 & 63)
#define NOC_UNICAST_ADDR_Y(address) static_cast<uint32_t>((address) >> 42 & 63)
#define NOC_LOCAL_ADDR_OFFSET(address) ((address) & ((uint64_t{1} << 36) - 1))

TW_INLINE uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t /*noc*/ = 0) {
    // A coordinate too large for its field must not become another core's.
    return uint64_t{std::min(y, 63U)} << 42 | uint64_t{std::min(x, 63U)} << 36 | address;
}
TW_INLINE uint64_t get_noc_addr(uint32_t address, uint8_t noc = 0) {
    return get_noc_addr(my_x[noc], my_y[noc], address);
}
TW_INLINE uint64_t get_noc_addr_helper(uint32_t encoded_xy, uint32_t address) {
    return uint64_t{encoded_xy} << 32 | address;
}

TW_INLINE uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                          uint32_t address, uint8_t /*noc*/ = 0) {
    return get_noc_addr(x_start, y_start, 0) << 12 | get_noc_addr(x_end, y_end, address);
}

template <bool InDram>
TW_INLINE uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t /*noc*/ = 0) {
    return tilework::bank_address(InDram, bank, address);
}

TW_INLINE uint64_t get_dram_noc_addr(uint32_t page, uint32_t page_size, uint32_t base, uint32_t offset = 0,
                                     uint8_t /*noc*/ = 0) {
    return tilework::interleaved_address(true, base, page_size, page, offset);
}
TW_INLINE uint64_t get_l1_noc_addr(uint32_t page, uint32_t page_size, uint32_t base, uint32_t offset = 0,
                                   uint8_t /*noc*/ = 0) {
    return tilework::interleaved_address(false, base, page_size, page, offset);
}

template <uint32_t TileValues = 1024>
constexpr uint32_t MUL_WITH_TILE_SIZE(uint32_t format, uint32_t tiles) {
    return tiles * tilework::tile_bytes(static_cast<DataFormat>(format), TileValues);
}

namespace interleaved_addr_gen {

template <bool InDram>
constexpr uint32_t get_bank_offset_index(uint32_t page) {
    return page / tilework::bank_count(InDram);
}
template <bool InDram>
constexpr uint32_t get_bank_index(uint32_t page, uint32_t place_in_bank) {
    return page - place_in_bank * tilework::bank_count(InDram);
}
template <bool InDram>
TW_INLINE uint32_t get_noc_xy(uint32_t bank, uint8_t /*noc*/ = 0) {
    return tilework::BankTable<InDram, 32>()[bank];
}
template <bool InDram>
TW_INLINE uint32_t get_bank_offset(uint32_t bank) {
    return tilework::BankTable<InDram, 0>()[bank];
}
template <bool InDram>
constexpr uint32_t get_allocator_alignment() {
    return tilework::page_alignment(InDram);
}
template <bool InDram>
constexpr uint32_t get_log_base2_of_allocator_alignment() {
    return __builtin_ctz(tilework::page_alignment(InDram));
}

}  // namespace interleaved_addr_gen

template <tilework::PageAddresser Generator>
TW_INLINE uint64_t get_noc_addr(uint32_t page, const Generator& generator, uint32_t offset = 0, uint8_t /*noc*/ = 0) {
    return generator.get_noc_addr(page, offset);
}

#define TILEWORK_INTERLEAVED_GENERATOR(bytes)                                                        \
    static constexpr bool is_dram = InDram;                                                          \
    TW_INLINE uint32_t page_bytes() const { return bytes; }                                          \
    TW_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const { \
        return tilework::interleaved_address(InDram, bank_base_address, page_bytes(), page, offset); \
    }                                                                                                \
    TW_INLINE void noc_async_read_page(uint32_t page, uint32_t to, uint32_t offset = 0,              \
                                       uint8_t noc = tilework::own_noc()) const {                    \
        tilework::read(get_noc_addr(page, offset), to, page_bytes(), noc);                           \
    }

template <bool InDram>
struct InterleavedAddrGen {
    uint32_t bank_base_address;
    uint32_t page_size;
    uint32_t aligned_page_size = align(page_size, tilework::page_alignment(InDram));
    TILEWORK_INTERLEAVED_GENERATOR(page_size)
};

template <bool InDram>
struct InterleavedPow2AddrGen {
    uint32_t bank_base_address;
    uint32_t log_base_2_of_page_size;
    TILEWORK_INTERLEAVED_GENERATOR(1U << log_base_2_of_page_size)
};

template <bool InDram>
struct InterleavedPow2AddrGenFast {
    uint32_t bank_base_address;
    uint32_t log_base_2_of_page_size;
    TILEWORK_INTERLEAVED_GENERATOR(1U << log_base_2_of_page_size)

    TW_INLINE void noc_async_read_partial_page(uint32_t page, uint32_t to, uint32_t bytes, uint32_t offset,
                                               uint8_t noc = tilework::own_noc()) const {
        tilework::read(get_noc_addr(page, offset), to, bytes, noc);
    }
    TW_INLINE void noc_async_write_page(uint32_t page, uint32_t from, uint32_t bytes, uint32_t offset = 0,
                                        uint8_t noc = tilework::own_noc()) const {
        tilework::write(from, get_noc_addr(page, offset), bytes, noc);
    }
};

#undef TILEWORK_INTERLEAVED_GENERATOR

template <bool InDram>
TW_INLINE uint64_t get_noc_addr(uint32_t page, const InterleavedAddrGen<InDram>& generator, uint32_t offset = 0,
                                uint8_t /*noc*/ = 0) {
    return generator.get_noc_addr(page, offset);
}

template <bool InDram, uint32_t PageSize>
TW_INLINE InterleavedAddrGen<InDram> get_interleaved_addr_gen(uint32_t address) {
    return {address, PageSize};
}

/// If pages are a power of two, the last argument is its logarithm.
template <bool InDram, bool PowerOfTwo>
TW_INLINE InterleavedAddrGen<InDram> get_interleaved_addr_gen(uint32_t address, uint32_t page_size,
                                                              uint32_t log2_page_size) {
    return {address, PowerOfTwo ? 1U << log2_page_size : page_size};
}
template <bool InDram, bool PowerOfTwo>
TW_INLINE InterleavedAddrGen<InDram> get_interleaved_addr_gen(uint32_t address, uint32_t size) {
    return get_interleaved_addr_gen<InDram, PowerOfTwo>(address, size, size);
}

/// As on a card, pages are a tile of `data_format` apart, whatever `page_size` says.
template <bool InDram, uint32_t TileValues = 1024>
struct InterleavedAddrGenFast {
    uint32_t bank_base_address;
    uint32_t page_size;
    DataFormat data_format;

    static constexpr bool is_dram = InDram;
    TW_INLINE uint32_t page_bytes() const { return page_size; }
    TW_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        return tilework::interleaved_address(InDram, bank_base_address, tilework::tile_bytes(data_format, TileValues),
                                             page, offset);
    }
    TW_INLINE void noc_async_read_tile(uint32_t page, uint32_t to, uint32_t offset = 0,
                                       uint8_t noc = tilework::own_noc()) const {
        tilework::read(get_noc_addr(page, offset), to, page_size, noc);
    }
    TW_INLINE void noc_async_write_tile(uint32_t page, uint32_t from, uint8_t noc = tilework::own_noc()) const {
        tilework::write(from, get_noc_addr(page), page_size, noc);
    }
};
