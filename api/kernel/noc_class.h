#pragma once

// The NoC and semaphores as objects. `noc_traits_t` says how each kind of operand is addressed.

#include "tilework/api/kernel/cb_class.h"

#ifndef COMPILE_FOR_TRISC

enum class NocOptions : uint32_t {
    DEFAULT = 0,
    TXN_ID = 1,
    POSTED = 2,
    CUSTOM_VC = 4,
    MCAST_INCL_SRC = 8,
    INLINE_L1 = 16,
    INLINE_REG = 32
};
constexpr NocOptions operator|(NocOptions a, NocOptions b) {
    return static_cast<NocOptions>(static_cast<uint32_t>(a) | static_cast<uint32_t>(b));
}

struct NocOptVals {
    uint32_t vc = NOC_UNICAST_WRITE_VC;
    uint32_t trid = 0;
};

template <class T>
struct noc_traits_t;

class Noc {
public:
    enum class AddressType : uint8_t { NOC, LOCAL_L1 };
    enum class McastMode : uint8_t { EXCLUDE_SRC, INCLUDE_SRC };
    enum class TxnIdMode : uint8_t { DISABLED, ENABLED };
    enum class ResponseMode : uint8_t { NON_POSTED, POSTED };
    enum class BarrierMode : uint8_t { FULL, TXN_ID };
    enum class VcSelection : uint8_t { DEFAULT, CUSTOM };

    template <class T>
    using Traits = noc_traits_t<std::remove_cv_t<T>>;
    template <class T>
    using From = typename Traits<T>::src_args_type;
    template <class T>
    using To = typename Traits<T>::dst_args_type;

    constexpr Noc() = default;
    constexpr explicit Noc(uint8_t id) : id_(id) {}
    constexpr uint8_t get_noc_id() const { return id_; }
    bool is_local_bank(uint32_t x, uint32_t y) const { return x == my_x[id_] && y == my_y[id_]; }
    bool is_local_addr(uint64_t address) const { return address >> 36 == get_noc_addr(0) >> 36; }

    template <auto... Options, class Src, class Dst>
    TW_INLINE void async_read(const Src& src, const Dst& dst, uint32_t bytes, const From<Src>& from, const To<Dst>& to,
                              NocOptVals values = {}) const {
        tw_noc_read(source<AddressType::NOC>(src, from), destination<AddressType::LOCAL_L1>(dst, to), bytes,
                    route<Options...>(values, tilework::read_state));
    }
    template <auto... Options, class Src>
    TW_INLINE void set_async_read_state(const Src& src, uint32_t bytes, const From<Src>& from,
                                        NocOptVals values = {}) const {
        tilework::read_state.set(source<AddressType::NOC>(src, from), bytes);
        if (has<NocOptions::TXN_ID, TxnIdMode::ENABLED, Options...>()) {
            tilework::read_state.transaction = values.trid;
        }
    }
    template <auto... Options, class Src, class Dst>
    TW_INLINE void async_read_with_state(const Src& src, const Dst& dst, uint32_t bytes, const From<Src>& from,
                                         const To<Dst>& to, NocOptVals values = {}) const {
        tw_noc_read(tilework::read_state.at(source<AddressType::NOC>(src, from)),
                    destination<AddressType::LOCAL_L1>(dst, to),
                    fits_one_packet<Options...>() ? tilework::read_state.bytes : bytes,
                    route<Options...>(values, tilework::read_state));
    }

    template <auto... Options, class Src, class Dst>
    TW_INLINE void async_write(const Src& src, const Dst& dst, uint32_t bytes, const From<Src>& from, const To<Dst>& to,
                               NocOptVals values = {}) const {
        tw_noc_write(source<AddressType::LOCAL_L1>(src, from), destination<AddressType::NOC>(dst, to), bytes,
                     route<Options...>(values, tilework::write_state));
    }
    template <auto... Options, class Dst>
    TW_INLINE void set_async_write_state(const Dst& dst, uint32_t bytes, const To<Dst>& to,
                                         NocOptVals values = {}) const {
        tilework::write_state.set(destination<AddressType::NOC>(dst, to), bytes, values.vc);
    }
    template <auto... Options, class Src, class Dst>
    TW_INLINE void async_write_with_state(const Src& src, const Dst& dst, uint32_t bytes, const From<Src>& from,
                                          const To<Dst>& to, NocOptVals values = {}) const {
        tw_noc_write(source<AddressType::LOCAL_L1>(src, from),
                     tilework::write_state.at(destination<AddressType::NOC>(dst, to)),
                     fits_one_packet<Options...>() ? tilework::write_state.bytes : bytes,
                     route<Options...>({tilework::write_state.channel, values.trid}, tilework::write_state));
    }
    template <auto... Options, class Src, class Dst>
    TW_INLINE void async_write_multicast(const Src& src, const Dst& dst, uint32_t bytes, uint32_t destinations,
                                         const From<Src>& from, const typename Traits<Dst>::dst_args_mcast_type& to,
                                         bool linked = false, NocOptVals values = {}) const {
        values.vc = has<NocOptions::CUSTOM_VC, VcSelection::CUSTOM, Options...>() ? values.vc : NOC_MULTICAST_WRITE_VC;
        tw_noc_multicast(source<AddressType::LOCAL_L1>(src, from),
                         Traits<Dst>::template dst_addr_mcast<AddressType::NOC>(dst, *this, to), bytes, destinations,
                         includes_sender<Options...>(),
                         route<Options...>(values, tilework::write_state) | (linked ? TW_LINKED : 0));
    }
    template <auto... Options, class Dst>
    TW_INLINE void inline_dw_write(const Dst& dst, uint32_t value, const To<Dst>& to, uint8_t byte_mask = 0xF,
                                   NocOptVals values = {}) const {
        tw_noc_write_word(destination<AddressType::NOC>(dst, to), value, byte_mask,
                          route<Options...>(values, tilework::write_state));
    }
    template <class Dst>
    TW_INLINE void async_write_zeros(const Dst& dst, uint32_t bytes, const To<Dst>& to = {}) const {
        __builtin_memset(reinterpret_cast<void*>(destination<AddressType::LOCAL_L1>(dst, to)), 0, bytes);
    }

    template <auto... Options>
    TW_INLINE void async_read_barrier(NocOptVals values = {}) const {
        wait_for<Options...>(TW_READS_ARRIVED, values);
    }
    template <auto... Options>
    TW_INLINE void async_writes_flushed(NocOptVals values = {}) const {
        wait_for<Options...>(TW_WRITES_SENT, values);
    }
    template <auto... Options>
    TW_INLINE void async_write_barrier(NocOptVals values = {}) const {
        wait_for<Options...>(TW_WRITES_LANDED, values);
    }
    TW_INLINE void async_atomic_barrier() const { wait_for(TW_ATOMICS_LANDED, {}); }
    TW_INLINE void async_full_barrier() const { wait_for(TW_EVERYTHING_LANDED, {}); }
    /// On a card the zeros are read over the NoC, so this waits for all reads.
    TW_INLINE void write_zeros_l1_barrier() const { wait_for(TW_READS_ARRIVED, {}); }
    TW_INLINE bool is_read_trid_flushed(uint32_t transaction) const {
        wait_for<NocOptions::TXN_ID>(TW_READS_ARRIVED, {.trid = transaction});
        return true;
    }

    template <auto... Options>
    static constexpr bool includes_sender() {
        return has<NocOptions::MCAST_INCL_SRC, McastMode::INCLUDE_SRC, Options...>();
    }

private:
    /// Whether the options hold a flag, in today's spelling or the earlier one.
    template <NocOptions Flag, auto Earlier, auto... Options>
    static constexpr bool has() {
        const auto is_it = []<class T>(T option) {
            if constexpr (std::is_same_v<T, NocOptions>) {
                return (option | Flag) == option;
            } else if constexpr (std::is_same_v<T, decltype(Earlier)>) {
                return option == Earlier;
            } else {
                return false;
            }
        };
        return (is_it(Options) || ...);
    }
    template <auto... Options>
    TW_INLINE uint32_t route(const NocOptVals& values, const tilework::NocState& state) const {
        return tilework::route(
            id_, values.vc, has<NocOptions::TXN_ID, TxnIdMode::ENABLED, Options...>() ? values.trid : state.transaction,
            has<NocOptions::POSTED, ResponseMode::POSTED, Options...>() ? TW_POSTED : 0);
    }
    template <auto... Options>
    TW_INLINE void wait_for(TwBarrier barrier, const NocOptVals& values) const {
        tw_noc_barrier(
            barrier,
            tilework::route(id_, 0, values.trid,
                            has<NocOptions::TXN_ID, BarrierMode::TXN_ID, Options...>() ? TW_ONE_TRANSACTION : 0));
    }
    /// Whether a largest size was given that one packet holds; the size is then part of the state.
    template <auto... Options>
    static constexpr bool fits_one_packet() {
        return ((std::is_integral_v<decltype(Options)> && !std::is_same_v<decltype(Options), bool> &&
                 static_cast<uint32_t>(Options) <= NOC_MAX_BURST_SIZE) ||
                ...);
    }
    template <AddressType Type, class T>
    TW_INLINE uint64_t source(const T& operand, const From<T>& args) const {
        return Traits<T>::template src_addr<Type>(operand, *this, args);
    }
    template <AddressType Type, class T>
    TW_INLINE uint64_t destination(const T& operand, const To<T>& args) const {
        return Traits<T>::template dst_addr<Type>(operand, *this, args);
    }

    uint8_t id_ = noc_index;
};

struct UnicastEndpoint {
    uint64_t get_noc_unicast_addr(uint32_t x, uint32_t y, uint32_t address, uint8_t /*noc*/) const {
        return get_noc_addr(x, y, address);
    }
};
struct PrecomposedUnicastEndpoint {};
struct MulticastEndpoint {};
enum class AllocatorBankType : uint8_t { L1, DRAM };
template <AllocatorBankType Type>
struct AllocatorBank {};

namespace tilework {

struct OffsetArgs {
    uint32_t offset_bytes = 0;
};
struct PageArgs {
    uint32_t page_id = 0;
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

template <ProgrammableCoreType Type = ProgrammableCoreType::TENSIX>
class Semaphore {
public:
    TW_INLINE explicit Semaphore(uint32_t id) : address_(get_semaphore<Type>(id)) {}

    TW_INLINE uint32_t value() const { return *word(); }
    TW_INLINE void set(uint32_t value) const { *word() = value; }
    TW_INLINE void wait(uint32_t value) const { noc_semaphore_wait(word(), value); }
    TW_INLINE void wait_min(uint32_t value) const { noc_semaphore_wait_min(word(), value); }
    TW_INLINE void up(uint32_t amount) const { *word() = *word() + amount; }
    TW_INLINE void down(uint32_t amount) const {
        wait_min(amount);
        *word() = *word() - amount;
    }
    TW_INLINE void up(const Noc& noc, uint32_t x, uint32_t y, uint32_t amount,
                      uint8_t channel = NOC_UNICAST_WRITE_VC) const {
        noc_semaphore_inc(get_noc_addr(x, y, address_), amount, noc.get_noc_id(), channel);
    }
    template <auto... Options>
    TW_INLINE void set_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t destinations, bool linked = false) const {
        tilework::multicast(address_, get_noc_multicast_addr(x_start, y_start, x_end, y_end, address_), 4, destinations,
                            Noc::includes_sender<Options...>(), linked, noc.get_noc_id(), NOC_MULTICAST_WRITE_VC,
                            TW_SEMAPHORE);
    }
    TW_INLINE void inc_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t amount, uint32_t destinations) const {
        noc_semaphore_inc_multicast(get_noc_multicast_addr(x_start, y_start, x_end, y_end, address_), amount,
                                    destinations, noc.get_noc_id());
    }

private:
    TW_INLINE volatile uint32_t* word() const { return reinterpret_cast<volatile uint32_t*>(address_); }

    uint32_t address_;
};

namespace experimental {
using ::AllocatorBank;
using ::AllocatorBankType;
using ::MulticastEndpoint;
using ::Noc;
using ::noc_traits_t;
using ::Semaphore;
using ::UnicastEndpoint;
}  // namespace experimental

#endif
