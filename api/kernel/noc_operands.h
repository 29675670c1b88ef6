#pragma once

// What `Noc`'s transfers take as a source or a destination.

#include "tilework/api/kernel/noc_class.h"

#ifndef COMPILE_FOR_TRISC

struct UnicastEndpoint {
    uint64_t get_noc_unicast_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t /*noc*/) const {
        return get_noc_addr(x, y, address);
    }
};
struct PrecomposedUnicastEndpoint {};
struct MulticastEndpoint {
    uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                    uint32_t address, uint8_t /*noc*/) const {
        return ::get_noc_multicast_addr(x_start, y_start, x_end, y_end, address);
    }
};
enum class AllocatorBankType : uint8_t { L1, DRAM };
template <AllocatorBankType Type>
struct AllocatorBank {
    TW_INLINE uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address, uint8_t /*noc*/) const {
        return tilework::bank_address(Type == AllocatorBankType::DRAM, bank, address);
    }
};

namespace tilework {

struct OffsetArgs {
    uint32_t offset_bytes = 0;
};
struct PageArgs {
    uint32_t page_id = 0;
    uint32_t offset_bytes = 0;
};
struct ShardArgs {
    uint32_t shard_id = 0;
    uint32_t offset_bytes = 0;
};
struct UnicastArgs {
    uint32_t noc_x = 0;
    uint32_t noc_y = 0;
    uint32_t addr = 0;
};
struct WholeAddressArgs {
    uint64_t noc_addr = 0;
};
struct BankArgs {
    uint32_t bank_id = 0;
    uint32_t addr = 0;
};

/// Traits from one function, `Derived::address(operand, args, is_source)`, that gives a NoC address.
template <class Derived, class Args>
struct AddressedBy {  // NOLINT(bugprone-crtp-constructor-accessibility): never made
    using src_args_type = Args;
    using dst_args_type = Args;

    template <Noc::AddressType Type, class T>
    static TW_INLINE uint64_t src_addr(const T& operand, const Noc& /*noc*/, const Args& args) {
        return as<Type>(Derived::address(operand, args, true));
    }
    template <Noc::AddressType Type, class T>
    static TW_INLINE uint64_t dst_addr(const T& operand, const Noc& /*noc*/, const Args& args) {
        return as<Type>(Derived::address(operand, args, false));
    }

private:
    template <Noc::AddressType Type>
    static TW_INLINE uint64_t as(uint64_t address) {
        return Type == Noc::AddressType::NOC ? address : static_cast<uint32_t>(address);
    }
};

/// For operands in this core's L1, which can also name the same place on a rectangle of cores.
template <class Derived>
struct InOwnL1 : AddressedBy<Derived, OffsetArgs> {  // NOLINT(bugprone-crtp-constructor-accessibility)
    struct dst_args_mcast_type {
        uint32_t noc_x_start = 0;
        uint32_t noc_y_start = 0;
        uint32_t noc_x_end = 0;
        uint32_t noc_y_end = 0;
        uint32_t offset_bytes = 0;
    };
    template <class T>
    static TW_INLINE uint64_t address(const T& operand, const OffsetArgs& args, bool is_source) {
        return get_noc_addr(Derived::start(operand, is_source) + args.offset_bytes);
    }
    template <Noc::AddressType Type, class T>
    static TW_INLINE uint64_t dst_addr_mcast(const T& operand, const Noc& /*noc*/, const dst_args_mcast_type& to) {
        return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end,
                                      Derived::start(operand, false) + to.offset_bytes);
    }
};

}  // namespace tilework

using DataflowBufferArgs = tilework::OffsetArgs;

template <class T>
    requires std::is_base_of_v<CircularBuffer, T>
struct noc_traits_t<T> : tilework::InOwnL1<noc_traits_t<T>> {
    static TW_INLINE uint32_t start(const CircularBuffer& cb, bool is_source) {
        return is_source ? cb.get_read_ptr() : cb.get_write_ptr();
    }
};

template <CircularBuffer::AddrSelector Selector>
struct noc_traits_t<CircularBufferView<Selector>> : tilework::InOwnL1<noc_traits_t<CircularBufferView<Selector>>> {
    static TW_INLINE uint32_t start(const CircularBufferView<Selector>& view, bool /*is_source*/) {
        return noc_traits_t<CircularBuffer>::start(view.cb, Selector == CircularBuffer::AddrSelector::READ_PTR);
    }
};

template <class T, class Address>
struct noc_traits_t<CoreLocalMem<T, Address>> : tilework::InOwnL1<noc_traits_t<CoreLocalMem<T, Address>>> {
    static TW_INLINE uint32_t start(const CoreLocalMem<T, Address>& memory, bool /*is_source*/) {
        return static_cast<uint32_t>(memory.get_address());
    }
};

template <class T>
struct noc_traits_t<Scratchpad<T>> : tilework::InOwnL1<noc_traits_t<Scratchpad<T>>> {
    static TW_INLINE uint32_t start(const Scratchpad<T>& pad, bool /*is_source*/) { return pad.get_base_address(); }
};

template <class T>
struct noc_traits_t<LocalTensorAccessor<T>> : tilework::InOwnL1<noc_traits_t<LocalTensorAccessor<T>>> {
    static TW_INLINE uint32_t start(const LocalTensorAccessor<T>& tensor, bool /*is_source*/) {
        return tensor.get_bank_base_address();
    }
};

template <std::derived_from<tensor_accessor::Page> Page>
struct noc_traits_t<Page> : tilework::AddressedBy<noc_traits_t<Page>, tilework::OffsetArgs> {
    static TW_INLINE uint64_t address(const Page& page, const tilework::OffsetArgs& args, bool /*is_source*/) {
        return page.noc_addr() + args.offset_bytes;
    }
};

template <class Accessor>
struct noc_traits_t<ShardView<Accessor>>
    : tilework::AddressedBy<noc_traits_t<ShardView<Accessor>>, tilework::ShardArgs> {
    static TW_INLINE uint64_t address(const ShardView<Accessor>& shards, const tilework::ShardArgs& args,
                                      bool /*is_source*/) {
        return shards.get_noc_addr(args.shard_id, args.offset_bytes);
    }
};

template <tilework::PageAddresser Generator>
struct noc_traits_t<Generator> : tilework::AddressedBy<noc_traits_t<Generator>, tilework::PageArgs> {
    static TW_INLINE uint64_t address(const Generator& generator, const tilework::PageArgs& args, bool /*is_source*/) {
        return generator.get_noc_addr(args.page_id, args.offset_bytes);
    }
};

template <>
struct noc_traits_t<UnicastEndpoint> : tilework::AddressedBy<noc_traits_t<UnicastEndpoint>, tilework::UnicastArgs> {
    static TW_INLINE uint64_t address(UnicastEndpoint /*endpoint*/, const tilework::UnicastArgs& args,
                                      bool /*is_source*/) {
        return get_noc_addr(args.noc_x, args.noc_y, args.addr);
    }
};

template <>
struct noc_traits_t<PrecomposedUnicastEndpoint>
    : tilework::AddressedBy<noc_traits_t<PrecomposedUnicastEndpoint>, tilework::WholeAddressArgs> {
    static TW_INLINE uint64_t address(PrecomposedUnicastEndpoint /*endpoint*/, const tilework::WholeAddressArgs& args,
                                      bool /*is_source*/) {
        return args.noc_addr;
    }
};

template <AllocatorBankType Type>
struct noc_traits_t<AllocatorBank<Type>>
    : tilework::AddressedBy<noc_traits_t<AllocatorBank<Type>>, tilework::BankArgs> {
    static TW_INLINE uint64_t address(AllocatorBank<Type> /*banks*/, const tilework::BankArgs& args,
                                      bool /*is_source*/) {
        return tilework::bank_address(Type == AllocatorBankType::DRAM, args.bank_id, args.addr);
    }
};

template <>
struct noc_traits_t<MulticastEndpoint> {
    struct dst_args_mcast_type {
        uint32_t noc_x_start = 0;
        uint32_t noc_y_start = 0;
        uint32_t noc_x_end = 0;
        uint32_t noc_y_end = 0;
        uint32_t addr = 0;
    };
    template <Noc::AddressType Type>
    static TW_INLINE uint64_t dst_addr_mcast(MulticastEndpoint /*endpoint*/, const Noc& /*noc*/,
                                             const dst_args_mcast_type& to) {
        return get_noc_multicast_addr(to.noc_x_start, to.noc_y_start, to.noc_x_end, to.noc_y_end, to.addr);
    }
};

template <class T>
inline constexpr bool is_scratchpad_v = false;
template <class T>
inline constexpr bool is_scratchpad_v<Scratchpad<T>> = true;
template <class T>
inline constexpr bool noc_zero_l1_endpoint_v = std::is_base_of_v<tilework::InOwnL1<noc_traits_t<T>>, noc_traits_t<T>>;

namespace experimental {
using ::AllocatorBank;
using ::AllocatorBankType;
using ::MulticastEndpoint;
using ::UnicastEndpoint;
}  // namespace experimental

#endif
