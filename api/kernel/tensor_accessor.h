#pragma once

// The NoC address of any page of a tensor, interleaved or sharded.

#include "tilework/api/kernel/addressing.h"
#include "tilework/api/kernel/distribution.h"
#include "tilework/api/kernel/page_ranges.h"

namespace tilework {
template <class T>
concept Subscripted = requires(const T& coordinate) { coordinate[0]; };
}  // namespace tilework

namespace tensor_accessor {
TW_INLINE uint64_t get_dram_bank_base_offset(uint32_t bank, uint8_t /*noc*/) {
    return tilework::bank_address(true, bank, 0);
}
}  // namespace tensor_accessor

// Both kinds of accessor are made from the same things.
#define TILEWORK_ACCESSOR_MEMBERS                                                                                  \
    using DSpec = Spec;                                                                                            \
    template <size_t First, size_t FirstCommon>                                                                    \
    TW_INLINE TensorAccessor(const TensorAccessorArgs<First, FirstCommon>& args, size_t address)                   \
        : TensorAccessor(args, address, args.get_aligned_page_size()) {}                                           \
    template <uint32_t First, uint32_t Offset>                                                                     \
    TW_INLINE TensorAccessor(tensor_accessor::TensorBindingToken<First, Offset> /*token*/)                         \
        : TensorAccessor(TensorAccessorArgs<First, Offset / 4 + 1>(), get_common_arg_val<uint32_t>(Offset / 4)) {} \
    constexpr uint32_t get_bank_base_address() const { return this->bank_base_address; }                           \
    /* As on a card, it is what the kernel gave, aligned or not. */                                                \
    constexpr uint32_t get_aligned_page_size() const { return this->page_size; }

template <class Spec>
struct TensorAccessor {
    TILEWORK_ACCESSOR_MEMBERS
    static constexpr bool is_dram = Spec::is_dram;

    struct PageMapping {
        uint32_t bank_id;
        uint32_t bank_page_offset;
    };

    TW_INLINE constexpr TensorAccessor(const Spec& spec, size_t address, uint32_t bytes_in_a_page = 0)
        : bank_base_address(static_cast<uint32_t>(address)), page_size(bytes_in_a_page), spec_(spec) {}
    constexpr TensorAccessor(size_t address = 0, uint32_t bytes_in_a_page = 0)
        requires Spec::is_static
        : TensorAccessor(Spec(), address, bytes_in_a_page) {}
    explicit TensorAccessor(const tensor_accessor::NullTensorBindingToken& /*absent*/) : TensorAccessor() {}

    static constexpr const Spec& dspec()
        requires Spec::is_static
    {
        return kStatic;
    }
    constexpr const Spec& dspec() const
        requires(!Spec::is_static)
    {
        return spec_;
    }
    TW_INLINE uint32_t shard_bytes() const { return dspec().shard_volume() * page_size; }

    TW_INLINE PageMapping get_bank_and_offset(uint32_t page) const {
        if (page >= dspec().tensor_volume()) {
            tw_fail("it asks a TensorAccessor for a page beyond the buffer's last shard");
        }
        typename Spec::Shape coordinate = dspec().tensor_shape();
        for (uint32_t i = dspec().rank(); i-- > 0; page /= dspec().tensor_shape()[i]) {
            coordinate[i] = page % dspec().tensor_shape()[i];
        }
        return get_bank_and_offset(coordinate);
    }
    template <tilework::Subscripted Coordinate>
    TW_INLINE PageMapping get_bank_and_offset(const Coordinate& page) const {
        const auto grid = dspec().shard_grid();
        uint32_t shard = 0;
        uint32_t in_shard = 0;
        for (uint32_t i = 0; i < dspec().rank(); ++i) {
            if (page[i] >= dspec().tensor_shape()[i]) {
                tw_fail("it asks a TensorAccessor for a page whose coordinate is outside the tensor");
            }
            const uint32_t side = dspec().shard_shape()[i];
            shard = shard * grid[i] + page[i] / side;
            in_shard = in_shard * side + page[i] % side;
        }
        const PageMapping start = start_of(shard);
        return {start.bank_id, start.bank_page_offset + in_shard};
    }

    TW_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
#ifdef TILEWORK_CHECKED
        if (page >= dspec().tensor_volume()) {
            // Just past the buffer, so that the sanitizer reports the transfer and the run goes on.
            const uint32_t bank_bytes =
                (dspec().num_shards() + dspec().num_banks() - 1) / dspec().num_banks() * shard_bytes();
            return tilework::as_page(address_of({0, 0}, align(bank_bytes, 64U) + offset), bank_base_address, page,
                                     page_size);
        }
#endif
        return address_of(get_bank_and_offset(page), offset);
    }
    template <tilework::Subscripted Coordinate>
    TW_INLINE uint64_t get_noc_addr(const Coordinate& page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        return address_of(get_bank_and_offset(page), offset);
    }

    TW_INLINE uint64_t get_shard_noc_addr(uint32_t shard, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        // Banks that the tensor does not fill have room for shards too.
        if (shard >= (dspec().num_shards() + dspec().num_banks() - 1) / dspec().num_banks() * dspec().num_banks()) {
            tw_fail("it asks a TensorAccessor for a shard beyond the buffer's last");
        }
        return address_of(start_of(shard), offset);
    }
    template <tilework::Subscripted Coordinate>
    TW_INLINE uint64_t get_shard_noc_addr(const Coordinate& shard, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        uint32_t id = 0;
        for (uint32_t i = 0; i < dspec().rank(); ++i) {
            id = id * dspec().shard_grid()[i] + shard[i];
        }
        return get_shard_noc_addr(id, offset);
    }

    TW_INLINE bool is_local_bank(uint32_t x, uint32_t y, uint8_t noc = 0) const {
        return x == my_x[noc] && y == my_y[noc];
    }
    TW_INLINE bool is_local_addr(uint64_t address, uint8_t /*noc*/ = 0) const {
        return address >> 36 == ::get_noc_addr(0) >> 36;
    }
    TW_INLINE bool is_local_page(uint32_t page, uint8_t /*noc*/ = 0) const { return is_local_addr(get_noc_addr(page)); }
    TW_INLINE bool is_local_shard(uint32_t shard, uint8_t /*noc*/ = 0) const {
        return is_local_addr(address_of(start_of(shard), 0));
    }

    // An end of 0 stands for all.
    tensor_accessor::Pages<TensorAccessor> pages(uint32_t begin = 0, uint32_t end = 0, uint8_t /*noc*/ = 0) const {
        return {{this}, begin, end == 0 ? dspec().tensor_volume() : std::min(end, dspec().tensor_volume())};
    }
    tensor_accessor::ShardPages<TensorAccessor> shard_pages(uint32_t shard, uint32_t begin = 0, uint32_t end = 0,
                                                            uint8_t /*noc*/ = 0) const {
        return {{this, shard}, begin, end == 0 ? dspec().shard_volume() : end};
    }
    // The one thread has every stride.
    tensor_accessor::Pages<TensorAccessor> strided_pages(uint8_t /*noc*/ = 0) const { return pages(); }
    tensor_accessor::StridedShardPages<TensorAccessor> strided_shard_pages(uint8_t /*noc*/ = 0) const {
        return {{this}, 0, dspec().num_shards()};
    }

    uint32_t bank_base_address;
    uint32_t page_size;

private:
    static constexpr Spec kStatic{};

    TW_INLINE PageMapping start_of(uint32_t shard) const {
        const uint32_t banks = dspec().num_banks();
        if (dspec().resolve_shard_contiguous()) {
            const uint32_t each = dspec().num_shards() / banks;
            return {shard / each, shard % each * dspec().shard_volume()};
        }
        return {shard % banks, shard / banks * dspec().shard_volume()};
    }
    TW_INLINE uint64_t address_of(PageMapping page, uint32_t offset) const {
        const uint32_t bank = dspec().packed_xy_coords()[page.bank_id];
        const uint32_t address = bank_base_address + page.bank_page_offset * page_size + offset;
        return is_dram ? tilework::bank_address(true, bank >> 8, address)
                       : ::get_noc_addr(bank >> 8, bank & 0xFF, address);
    }

    Spec spec_;
};

template <class Spec>
    requires Spec::is_interleaved
struct TensorAccessor<Spec> : InterleavedAddrGen<Spec::is_dram> {
    TILEWORK_ACCESSOR_MEMBERS

    constexpr TensorAccessor(const Spec& /*spec*/, size_t address, uint32_t bytes_in_a_page = 0)
        : InterleavedAddrGen<Spec::is_dram>{static_cast<uint32_t>(address), bytes_in_a_page} {}
    template <size_t First, size_t FirstCommon>
    constexpr TensorAccessor(const TensorAccessorArgs<First, FirstCommon>& /*args*/, size_t address,
                             uint32_t bytes_in_a_page)
        : InterleavedAddrGen<Spec::is_dram>{static_cast<uint32_t>(address), bytes_in_a_page} {}

    tensor_accessor::Pages<TensorAccessor> pages(uint32_t begin, uint32_t end, uint8_t /*noc*/ = 0) const {
        return {{this}, begin, end};
    }
    tensor_accessor::Pages<TensorAccessor> strided_pages(uint32_t count, uint8_t /*noc*/ = 0) const {
        return pages(0, count);
    }

    // A branch that `if constexpr` discards may name these.
#define TILEWORK_ONLY_SHARDED(Result, name)                                                          \
    template <class... Arguments>                                                                    \
    Result name(Arguments... /*unused*/) const {                                                     \
        static_assert(!Spec::is_interleaved, "the accessor of an interleaved tensor has no " #name); \
        return {};                                                                                   \
    }
    TILEWORK_ONLY_SHARDED(bool, is_local_bank)
    TILEWORK_ONLY_SHARDED(bool, is_local_addr)
    TILEWORK_ONLY_SHARDED(bool, is_local_page)
    TILEWORK_ONLY_SHARDED(bool, is_local_shard)
    TILEWORK_ONLY_SHARDED(uint32_t, shard_bytes)
    TILEWORK_ONLY_SHARDED(uint64_t, get_shard_noc_addr)
    TILEWORK_ONLY_SHARDED(tensor_accessor::ShardPages<TensorAccessor>, shard_pages)
    TILEWORK_ONLY_SHARDED(tensor_accessor::StridedShardPages<TensorAccessor>, strided_shard_pages)
#undef TILEWORK_ONLY_SHARDED
};

#undef TILEWORK_ACCESSOR_MEMBERS

template <size_t First, size_t FirstCommon>
TensorAccessor(const TensorAccessorArgs<First, FirstCommon>&, size_t, uint32_t = 0)
    -> TensorAccessor<tensor_accessor::detail::SpecAt<First>>;
template <uint32_t First, uint32_t Offset>
TensorAccessor(tensor_accessor::TensorBindingToken<First, Offset>)
    -> TensorAccessor<tensor_accessor::detail::SpecAt<First>>;
TensorAccessor(const tensor_accessor::NullTensorBindingToken&) -> TensorAccessor<tensor_accessor::NullDSpec>;

/// Their addresses are consecutive runtime arguments.
template <class... Args>
TW_INLINE auto make_tensor_accessor_tuple(const std::tuple<Args...>& /*args*/, uint32_t first_address_argument) {
    return std::tuple<decltype(TensorAccessor(Args(), 0))...>{
        TensorAccessor(Args(), get_arg_val<uint32_t>(first_address_argument++))...};
}

template <class... Tokens>
TW_INLINE auto make_tensor_accessors(const std::tuple<Tokens...>& /*tokens*/) {
    return std::make_tuple(TensorAccessor(Tokens())...);
}

/// Refers to an accessor of any type, so that several can be chosen among at run time.
class AbstractTensorAccessorWrapper {
public:
    AbstractTensorAccessorWrapper() = default;
    template <class Accessor>
    AbstractTensorAccessorWrapper(const Accessor& accessor)
        : accessor_(&accessor), address_of_([](const void* erased, uint32_t page, uint32_t offset) -> uint64_t {
              return static_cast<const Accessor*>(erased)->get_noc_addr(page, offset);
          }) {}

    TW_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        return address_of_(accessor_, page, offset);
    }

private:
    const void* accessor_ = nullptr;
    uint64_t (*address_of_)(const void*, uint32_t, uint32_t) = nullptr;
};

template <class... Accessors>
std::array<AbstractTensorAccessorWrapper, sizeof...(Accessors)> make_abstract_tensor_accessor_wrappers(
    const std::tuple<Accessors...>& accessors) {
    return std::apply(
        [](const auto&... each) { return std::array<AbstractTensorAccessorWrapper, sizeof...(each)>{each...}; },
        accessors);
}

/// These two tell `Noc` whether a number is a page's or a shard's.
template <class Accessor>
struct PageView {
    explicit PageView(const Accessor& viewed) : accessor(viewed) {}
    TW_INLINE uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        return accessor.get_noc_addr(page, offset);
    }

    const Accessor& accessor;
};

template <class Accessor>
struct ShardView {
    explicit ShardView(const Accessor& viewed) : accessor(viewed) {}
    TW_INLINE bool is_local_shard(uint32_t shard, uint8_t /*noc*/ = 0) const { return accessor.is_local_shard(shard); }
    TW_INLINE uint64_t get_noc_addr(uint32_t shard, uint32_t offset = 0, uint8_t /*noc*/ = 0) const {
        return accessor.get_shard_noc_addr(shard, offset);
    }

    const Accessor& accessor;
};
