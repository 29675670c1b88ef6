#pragma once

// The NoC as an object. `noc_traits_t` says how each kind of operand is addressed.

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
constexpr bool has_flag(NocOptions options, NocOptions flag) {
    return (static_cast<uint32_t>(options) & static_cast<uint32_t>(flag)) != 0;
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

    static constexpr uint32_t INVALID_TXN_ID = ~0U;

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
        if (has<NocOptions::TXN_ID, TxnIdMode::ENABLED, Options...>()) {
            tilework::read_state.transaction = values.trid;
        }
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
    /// Sends a packet of `zeros`, which the kernel has cleared, as often as it takes.
    template <class Dst, class Zeros>
    TW_INLINE void async_write_zeros(const Dst& dst, uint32_t bytes, const To<Dst>& to, const Zeros& zeros) const {
        static_assert(Dst::is_dram, "async_write_zeros takes a buffer of zeros only for a tensor in DRAM");
        const uint64_t start = destination<AddressType::NOC>(dst, to);
        for (uint32_t done = 0; done < bytes; done += NOC_MAX_BURST_SIZE) {
            tilework::write(source<AddressType::LOCAL_L1>(zeros, {}), start + done,
                            std::min<uint32_t>(bytes - done, NOC_MAX_BURST_SIZE), id_);
        }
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
    TW_INLINE void write_zeros_dram_barrier() const { async_write_barrier(); }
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

namespace experimental {
using ::Noc;
using ::noc_traits_t;
}  // namespace experimental

#endif
