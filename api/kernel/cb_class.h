#pragma once

// A circular buffer as an object, for both kinds of kernel.

#include "tilework/api/kernel/local_memory.h"

class CircularBuffer {
public:
    enum class AddrSelector : uint8_t { WRITE_PTR, READ_PTR };

    constexpr explicit CircularBuffer(uint32_t id) : id_(id) {}

    constexpr uint32_t get_id() const { return id_; }
    constexpr uint32_t get_cb_id() const { return id_; }
    constexpr uint32_t get_tile_size() const { return ::get_tile_size(id_); }
    constexpr uint32_t get_tile_hw() const { return ::get_tile_hw(id_); }
    constexpr DataFormat get_dataformat() const { return ::get_dataformat(id_); }

    TW_INLINE void reserve_back(uint32_t pages) const { cb_reserve_back(id_, pages); }
    TW_INLINE void push_back(uint32_t pages) const { cb_push_back(id_, pages); }
    TW_INLINE void wait_front(uint32_t pages) const { cb_wait_front(id_, pages); }
    TW_INLINE void pop_front(uint32_t pages) const { cb_pop_front(id_, pages); }
    TW_INLINE bool pages_reservable_at_back(uint32_t pages) const { return tw_peek_cb_free(id_, pages) != 0; }
    TW_INLINE bool pages_available_at_front(uint32_t pages) const { return tw_peek_cb_filled(id_, pages) != 0; }

    TW_INLINE uint32_t get_write_ptr() const { return get_local_cb_interface(id_).fifo_wr_ptr; }
    TW_INLINE uint32_t get_read_ptr() const { return get_local_cb_interface(id_).fifo_rd_ptr; }
    TW_INLINE uint32_t get_entry_size() const { return get_local_cb_interface(id_).fifo_page_size << cb_addr_shift; }
    TW_INLINE uint32_t get_total_num_entries() const { return get_local_cb_interface(id_).fifo_num_pages; }
    TW_INLINE uint32_t get_total_size_bytes() const { return get_local_cb_interface(id_).fifo_size << cb_addr_shift; }

    TW_INLINE uint32_t get_tile_address(uint32_t tile) const {
        return (get_read_ptr() << cb_addr_shift) + tile * get_entry_size();
    }
    template <class T = uint32_t>
    TW_INLINE T read_tile_value(uint32_t tile, uint32_t index) const {
        return reinterpret_cast<volatile T*>(get_tile_address(tile))[index];
    }
    static tilework::Scoped scoped_lock() { return {}; }

private:
    uint32_t id_;
};

#define DFB_DESCRIPTORS_DEFINED
#define DFB_TEMPLATE_DECL
#define DFB_CLASS DataflowBuffer

namespace dfb {
enum AccessPattern : uint8_t { STRIDED, ALL, BLOCKED, UNKNOWN };
}

/// What `dfb::NAME` is. The patterns matter only on Quasar.
template <dfb::AccessPattern Producer = dfb::UNKNOWN, dfb::AccessPattern Consumer = dfb::UNKNOWN>
class DFBBindingToken {
public:
    constexpr explicit DFBBindingToken(uint16_t id) : id_(id) {}
    constexpr operator uint32_t() const { return id_; }

private:
    uint16_t id_;
};

/// Gives the entries at a cursor, which only a write lock lets a kernel change.
template <bool IsWrite>
class [[nodiscard]] DfbScopedLock : tilework::Scoped {
public:
    explicit DfbScopedLock(uint32_t cursor) : cursor_(cursor) {}

    template <class T = uint32_t>
    CoreLocalMem<std::conditional_t<IsWrite, T, const T>> get_ptr() const {
        return uintptr_t{cursor_};
    }

private:
    uint32_t cursor_;
};

/// On Wormhole and Blackhole, a dataflow buffer is a circular buffer.
class DataflowBuffer : public CircularBuffer {
public:
    using DFBInterface = LocalCBInterface;

    constexpr DataflowBuffer(uint32_t id) : CircularBuffer(id) {}
    template <dfb::AccessPattern Producer, dfb::AccessPattern Consumer>
    constexpr DataflowBuffer(DFBBindingToken<Producer, Consumer> token) : CircularBuffer(token) {}

    TW_INLINE uint32_t get_stride_size() const { return get_entry_size(); }
    TW_INLINE uint32_t get_local_num_entries() const { return get_total_num_entries(); }
    TW_INLINE uint32_t get_local_size_bytes() const { return get_total_size_bytes(); }
    TW_INLINE uint32_t get_ring_span_num_entries() const { return get_total_num_entries(); }
    TW_INLINE uint32_t get_ring_span_bytes() const { return get_total_size_bytes(); }
    static constexpr uint16_t get_producer_share() { return 1; }
    static constexpr uint16_t get_consumer_share() { return 1; }
    static constexpr uint16_t get_producer_stride_tiles() { return 1; }
    static constexpr uint16_t get_consumer_stride_tiles() { return 1; }

    constexpr uint32_t get_tile_r_dim() const { return unpack_tile_r_dim[get_id()]; }
    constexpr uint32_t get_tile_c_dim() const { return unpack_tile_c_dim[get_id()]; }
    constexpr uint32_t get_tile_num_faces() const { return unpack_tile_num_faces[get_id()]; }
    constexpr uint32_t get_face_r_dim() const { return unpack_tile_face_r_dim[get_id()]; }
    constexpr uint32_t get_partial_face() const { return unpack_partial_face[get_id()]; }
    constexpr uint32_t get_narrow_tile() const { return unpack_narrow_tile[get_id()]; }
    constexpr uint32_t get_num_faces_r_dim() const { return unpack_num_faces_r_dim[get_id()]; }
    constexpr uint32_t get_num_faces_c_dim() const { return unpack_num_faces_c_dim[get_id()]; }
    constexpr DataFormat get_unpack_dst_format() const { return static_cast<DataFormat>(unpack_dst_format[get_id()]); }
    constexpr DataFormat get_pack_src_format() const { return static_cast<DataFormat>(pack_src_format[get_id()]); }
    constexpr DataFormat get_pack_dst_format() const { return get_dataformat(); }

    /// Only Quasar has anything to drain.
    static void finish() {}
    template <class Network>
    TW_INLINE void write_barrier(const Network& noc) const {
        noc.async_write_barrier();
    }

    TW_INLINE void evil_set_write_ptr(uint32_t cursor) const { get_local_cb_interface(get_id()).fifo_wr_ptr = cursor; }
    TW_INLINE void evil_set_read_ptr(uint32_t cursor) const { get_local_cb_interface(get_id()).fifo_rd_ptr = cursor; }
    TW_INLINE auto scoped_write_lock(uint16_t /*entries*/ = 1) const { return DfbScopedLock<true>(get_write_ptr()); }
    TW_INLINE auto scoped_read_lock(uint16_t /*entries*/ = 1) const { return DfbScopedLock<false>(get_read_ptr()); }
};

using DataflowBufferAnyPattern = DataflowBuffer;
template <class T>
inline constexpr bool is_dataflow_buffer_v = std::is_same_v<T, DataflowBuffer>;

template <CircularBuffer::AddrSelector Selector>
struct CircularBufferView {
    const CircularBuffer& cb;
};

/// Makes a transfer use the other cursor than it would.
template <CircularBuffer::AddrSelector Selector>
constexpr CircularBufferView<Selector> use(const CircularBuffer& cb) {
    return {cb};
}

namespace experimental {
using ::CircularBuffer;
using ::DataflowBuffer;
using ::use;
}  // namespace experimental
