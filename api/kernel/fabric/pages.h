#pragma once

// Headers for packets that go to a tensor's pages.

#include "tilework/api/kernel/fabric/connection.h"

namespace tt::tt_fabric {
namespace linear {

namespace addrgen_detail {

template <tilework::PageAddresser Generator>
TW_INLINE uint32_t get_page_size(const Generator& generator) {
    return tilework::page_bytes_of(generator);
}
template <tilework::PageAddresser Generator>
TW_INLINE uint64_t get_noc_address(const Generator& generator, uint32_t page, uint32_t offset = 0) {
    return generator.get_noc_addr(page, offset);
}

}  // namespace addrgen_detail

template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_unicast_write(uint32_t bytes, volatile PACKET_HEADER_TYPE* header, uint32_t page,
                                    const Generator& generator, uint32_t offset = 0) {
    header->to_noc_unicast_write({generator.get_noc_addr(page, offset)}, bytes);
}
template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_unicast_write(volatile PACKET_HEADER_TYPE* header, uint32_t page, const Generator& generator,
                                    uint32_t offset = 0) {
    to_noc_unicast_write(tilework::page_bytes_of(generator), header, page, generator, offset);
}

template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_fused_unicast_write_atomic_inc(uint32_t bytes, volatile PACKET_HEADER_TYPE* header,
                                                     const NocUnicastAtomicIncCommandHeader& signal, uint32_t page,
                                                     const Generator& generator, uint32_t offset = 0) {
    header->to_noc_fused_unicast_write_atomic_inc(
        {generator.get_noc_addr(page, offset), signal.noc_address, signal.val, signal.flush}, bytes);
}
template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_fused_unicast_write_atomic_inc(volatile PACKET_HEADER_TYPE* header,
                                                     const NocUnicastAtomicIncCommandHeader& signal, uint32_t page,
                                                     const Generator& generator, uint32_t offset = 0) {
    to_noc_fused_unicast_write_atomic_inc(tilework::page_bytes_of(generator), header, signal, page, generator, offset);
}

template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_unicast_scatter_write(uint32_t bytes_each, volatile PACKET_HEADER_TYPE* header, uint32_t first,
                                            uint32_t second, const Generator& generator, uint32_t first_offset = 0,
                                            uint32_t second_offset = 0) {
    header->to_noc_unicast_scatter_write(
        {{generator.get_noc_addr(first, first_offset), generator.get_noc_addr(second, second_offset)},
         {static_cast<uint16_t>(bytes_each)}},
        2 * bytes_each);
}
template <tilework::PageAddresser Generator>
TW_INLINE void to_noc_unicast_scatter_write(volatile PACKET_HEADER_TYPE* header, uint32_t first, uint32_t second,
                                            const Generator& generator, uint32_t first_offset = 0,
                                            uint32_t second_offset = 0) {
    to_noc_unicast_scatter_write(tilework::page_bytes_of(generator), header, first, second, generator, first_offset,
                                 second_offset);
}

}  // namespace linear

namespace addrgen_detail = linear::addrgen_detail;

}  // namespace tt::tt_fabric
