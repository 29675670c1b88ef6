#pragma once

// The calls below dataflow_api.h, which name one of a NoC's four command buffers, and inline writes that keep state.

#include "tilework/api/kernel/dataflow.h"

inline constexpr uint32_t NCRISC_WR_CMD_BUF = write_cmd_buf;
inline constexpr uint32_t NCRISC_RD_CMD_BUF = read_cmd_buf;
inline constexpr uint32_t NCRISC_WR_REG_CMD_BUF = write_reg_cmd_buf;
inline constexpr uint32_t NCRISC_AT_CMD_BUF = write_at_cmd_buf;
inline constexpr uint32_t BRISC_WR_CMD_BUF = write_cmd_buf;
inline constexpr uint32_t BRISC_RD_CMD_BUF = read_cmd_buf;
inline constexpr uint32_t BRISC_WR_REG_CMD_BUF = write_reg_cmd_buf;
inline constexpr uint32_t BRISC_AT_CMD_BUF = write_at_cmd_buf;

#define NOC_MAX_TRANSACTION_ID_COUNT 255
#define NOC_CLEAR_OUTSTANDING_REQ_MASK 0xFFFFU

#define NOC_CTRL 0xFFB2001CU
#define NOC_CMD_CPY 0
#define NOC_CMD_RD 0
#define NOC_CMD_RESP_MARKED 0x10
#define NOC_CMD_VC_STATIC 0x80
#define NOC_CMD_STATIC_VC(channel) (static_cast<uint32_t>(channel) << 13)

/// Kernels put the reads' virtual channel back this way. A read's channel changes nothing here.
TW_INLINE void NOC_CMD_BUF_WRITE_REG(uint32_t /*noc*/, uint32_t buffer, uint32_t address, uint32_t value) {
    if (buffer != read_cmd_buf || address != NOC_CTRL ||
        (value & ~(NOC_CMD_VC_STATIC | NOC_CMD_STATIC_VC(7))) != NOC_CMD_RESP_MARKED) {
        tw_fail("Tilework emulates NOC_CMD_BUF_WRITE_REG only for choosing the virtual channel of reads");
    }
}

TW_INLINE void ncrisc_noc_set_transaction_id(uint32_t /*noc*/, uint32_t buffer, uint32_t transaction) {
    if (buffer == read_cmd_buf || buffer == write_cmd_buf) {
        (buffer == read_cmd_buf ? tilework::read_state : tilework::write_state).transaction = transaction;
    } else if (transaction != 0) {
        tw_fail("Tilework emulates ncrisc_noc_set_transaction_id only for read_cmd_buf and write_cmd_buf");
    }
}

// A command buffer is never busy, and there are no counts to bring in step with the NoC's.
inline bool noc_cmd_buf_ready(uint32_t /*noc*/, uint32_t /*buffer*/) { return true; }
inline uint32_t noc_available_transactions(uint32_t /*noc*/, uint32_t /*id*/) { return NOC_MAX_TRANSACTION_ID_COUNT; }
inline void ncrisc_noc_counters_init() {}
inline void dynamic_noc_local_state_init() {}
inline void noc_local_state_init(int /*noc*/) {}

// A question about transfers waits for them, so its answer is always yes.
#define TILEWORK_POLL(name, barrier)    \
    TW_INLINE bool name(uint32_t noc) { \
        barrier(noc);                   \
        return true;                    \
    }
#define TILEWORK_TRANSACTION_POLL(name, barrier)              \
    TW_INLINE bool name(uint32_t noc, uint32_t transaction) { \
        barrier(transaction, noc);                            \
        return true;                                          \
    }
TILEWORK_POLL(ncrisc_noc_reads_flushed, noc_async_read_barrier)
TILEWORK_POLL(ncrisc_noc_nonposted_writes_sent, noc_async_writes_flushed)
TILEWORK_POLL(ncrisc_noc_posted_writes_sent, noc_async_posted_writes_flushed)
TILEWORK_POLL(ncrisc_noc_nonposted_writes_flushed, noc_async_write_barrier)
TILEWORK_POLL(ncrisc_noc_nonposted_atomics_flushed, noc_async_atomic_barrier)
TILEWORK_TRANSACTION_POLL(ncrisc_noc_read_with_transaction_id_flushed, noc_async_read_barrier_with_trid)
TILEWORK_TRANSACTION_POLL(ncrisc_noc_nonposted_write_with_transaction_id_sent, noc_async_write_flushed_with_trid)
TILEWORK_TRANSACTION_POLL(ncrisc_noc_nonposted_write_with_transaction_id_flushed, noc_async_write_barrier_with_trid)
#undef TILEWORK_TRANSACTION_POLL
#undef TILEWORK_POLL

template <uint8_t Mode = DM_DEDICATED_NOC>
TW_INLINE void ncrisc_noc_fast_read(uint32_t noc, uint32_t /*buffer*/, uint64_t from, uint32_t to, uint32_t bytes,
                                    uint32_t /*channel*/ = 1) {
    tilework::read(from, to, bytes, noc, TW_ONE_PACKET);
}
template <uint8_t Mode = DM_DEDICATED_NOC>
TW_INLINE void ncrisc_noc_fast_read_any_len(uint32_t noc, uint32_t /*buffer*/, uint64_t from, uint32_t to,
                                            uint32_t bytes, uint32_t /*channel*/ = 1) {
    tilework::read(from, to, bytes, noc);
}

template <uint8_t Mode = DM_DEDICATED_NOC, bool UsesTransaction = false, bool OnePacket = false>
TW_INLINE void ncrisc_noc_fast_write_any_len(uint32_t noc, uint32_t /*buffer*/, uint32_t from, uint64_t to,
                                             uint32_t bytes, uint32_t channel, bool multicasts, bool linked,
                                             uint32_t destinations, bool /*reserves_path*/, bool posted = false,
                                             uint32_t transaction = 0) {
    if (UsesTransaction) {
        tilework::write_state.transaction = transaction;
    }
    const uint32_t flags = (OnePacket ? TW_ONE_PACKET : 0) | (posted ? TW_POSTED : 0);
    if (multicasts) {
        tilework::multicast(from, to, bytes, destinations, false, linked, noc, channel, flags);
    } else {
        tilework::write(from, to, bytes, noc, channel, posted, flags);
    }
}
template <uint8_t Mode = DM_DEDICATED_NOC, bool UsesTransaction = false, bool UpdatesCounter = true, class... Arguments>
TW_INLINE void ncrisc_noc_fast_write(Arguments... arguments) {
    ncrisc_noc_fast_write_any_len<Mode, UsesTransaction, true>(arguments...);
}

namespace tilework {

struct InlineWrite {
    uint64_t address = 0;
    uint32_t value = 0;
    uint8_t byte_mask = 0;
    uint8_t channel = 0;
    bool is_posted = false;
};
/// For each NoC and command buffer.
inline InlineWrite inline_writes[NUM_NOCS][4];

}  // namespace tilework

template <bool Posted = false, bool SetsValue = false>
TW_INLINE void noc_inline_dw_write_set_state(uint64_t to, uint32_t value = 0, uint8_t byte_mask = 0xF,
                                             uint8_t buffer = write_at_cmd_buf, uint8_t noc = tilework::own_noc(),
                                             uint8_t channel = NOC_UNICAST_WRITE_VC) {
    tilework::InlineWrite& state = tilework::inline_writes[noc % NUM_NOCS][buffer % 4];
    state = {to, SetsValue ? value : state.value, byte_mask, channel, Posted};
}

template <bool SetsLowHalf = false, bool UpdatesCounter = true, bool Posted = false, bool SetsHighHalf = false,
          bool SetsValue = false, InlineWriteDst = InlineWriteDst::DEFAULT>
TW_INLINE void noc_inline_dw_write_with_state(uint32_t value, uint32_t half = 0, uint8_t buffer = write_at_cmd_buf,
                                              uint8_t noc = tilework::own_noc()) {
    tilework::InlineWrite& state = tilework::inline_writes[noc % NUM_NOCS][buffer % 4];
    if (SetsLowHalf) {
        state.address = state.address >> 32 << 32 | half;
    } else if (SetsHighHalf) {
        state.address = get_noc_addr_helper(half, state.address);
    }
    state.value = SetsValue ? value : state.value;
    tw_noc_write_word(state.address, state.value, state.byte_mask,
                      tilework::route(noc, state.channel, 0, state.is_posted ? TW_POSTED : 0));
}
