#pragma once

// Loops over a tensor's pages, or over one shard's.

#include "tilework/api/kernel/common.h"

namespace tensor_accessor {

class Page {
public:
    Page() = default;
    Page(uint64_t address, uint32_t id) : address_(address), id_(id) {}

    uint64_t noc_addr() const { return address_; }
    uint32_t page_id() const { return id_; }

private:
    uint64_t address_ = 0;
    uint32_t id_ = 0;
};

template <class Accessor>
class AccessorPage : public Page {
public:
    AccessorPage() = default;
    AccessorPage(uint64_t address, uint32_t id, const Accessor* accessor) : Page(address, id), accessor_(accessor) {}

    const Accessor& accessor() const { return *accessor_; }

private:
    const Accessor* accessor_ = nullptr;
};

template <class Accessor>
class ShardPage : public AccessorPage<Accessor> {
public:
    ShardPage() = default;
    ShardPage(uint64_t address, uint32_t id, const Accessor* accessor, uint32_t shard, uint32_t in_shard)
        : AccessorPage<Accessor>(address, id, accessor), shard_(shard), in_shard_(in_shard) {}

    uint32_t shard_id() const { return shard_; }
    uint32_t page_in_shard() const { return in_shard_; }

private:
    uint32_t shard_ = 0;
    uint32_t in_shard_ = 0;
};

namespace detail {

/// Counts through the places of a `Source`, which says whether each `holds` anything, and what is `at` it.
template <class Source>
class Places {
public:
    class iterator {
    public:
        using value_type = decltype(std::declval<Source>().at(0));
        using difference_type = int32_t;
        using reference = const value_type&;
        using pointer = const value_type*;

        iterator(const Source& source, uint32_t place, uint32_t end) : source_(source), place_(place), end_(end) {
            settle(1);
        }

        TW_INLINE reference operator*() const { return current_ = source_.at(place_); }
        TW_INLINE pointer operator->() const { return &**this; }
        TW_INLINE value_type operator[](int32_t steps) const { return *(*this + steps); }
        TW_INLINE uint32_t page_id() const { return (*this)->page_id(); }

        iterator& operator+=(int32_t steps) {
            place_ += steps;
            settle(steps);
            return *this;
        }
        iterator operator+(int32_t steps) const { return iterator(*this) += steps; }
        iterator& operator++() { return *this += 1; }
        iterator operator++(int) { return std::exchange(*this, *this + 1); }
        bool operator==(const iterator& other) const { return place_ == other.place_; }
        auto operator<=>(const iterator& other) const { return place_ <=> other.place_; }

    private:
        void settle(int32_t steps) {
            while (place_ < end_ && !source_.holds(place_)) {
                place_ += steps;
            }
            place_ = std::min(place_, end_);
        }

        Source source_;
        uint32_t place_;
        uint32_t end_;
        mutable value_type current_;
    };
    using const_iterator = iterator;

    Places() = default;
    Places(const Source& source, uint32_t begin, uint32_t end) : source_(source), begin_(begin), end_(end) {}

    iterator begin() const { return {source_, begin_, end_}; }
    iterator end() const { return {source_, end_, end_}; }
    iterator cbegin() const { return begin(); }
    iterator cend() const { return end(); }

private:
    Source source_{};
    uint32_t begin_ = 0;
    uint32_t end_ = 0;
};

template <class Accessor>
struct OfTensor {
    static bool holds(uint32_t /*page*/) { return true; }
    TW_INLINE AccessorPage<Accessor> at(uint32_t page) const { return {accessor->get_noc_addr(page), page, accessor}; }

    const Accessor* accessor;
};

/// A shard at the tensor's edge has places that hold no page.
template <class Accessor>
struct OfShard {
    static constexpr uint32_t kPadding = ~0U;

    bool holds(uint32_t place) const { return page_at(place) != kPadding; }
    TW_INLINE ShardPage<Accessor> at(uint32_t place) const {
        return {accessor->get_shard_noc_addr(shard, place * accessor->get_aligned_page_size()), page_at(place),
                accessor, shard, place};
    }
    uint32_t page_at(uint32_t place) const {
        const auto& spec = accessor->dspec();
        const auto grid = spec.shard_grid();
        uint32_t page = 0;
        for (uint32_t i = spec.rank(), rest = shard, stride = 1; i-- > 0; stride *= spec.tensor_shape()[i]) {
            const uint32_t side = spec.shard_shape()[i];
            const uint32_t coordinate = rest % grid[i] * side + place % side;
            if (coordinate >= spec.tensor_shape()[i]) {
                return kPadding;
            }
            page += coordinate * stride;
            rest /= grid[i];
            place /= side;
        }
        return page;
    }

    const Accessor* accessor;
    uint32_t shard;
};

template <class Accessor>
struct OfShards {
    static bool holds(uint32_t /*shard*/) { return true; }
    Places<OfShard<Accessor>> at(uint32_t shard) const { return accessor->shard_pages(shard); }

    const Accessor* accessor;
};

}  // namespace detail

template <class Accessor>
using Pages = detail::Places<detail::OfTensor<Accessor>>;
template <class Accessor>
using ShardPages = detail::Places<detail::OfShard<Accessor>>;
template <class Accessor>
using StridedShardPages = detail::Places<detail::OfShards<Accessor>>;

template <class Accessor>
using PagesAddressIteratorInterleaved = typename Pages<Accessor>::iterator;
template <class Accessor>
using PagesAddressIteratorSharded = typename Pages<Accessor>::iterator;
template <class Accessor>
using ShardPagesAddressIterator = typename ShardPages<Accessor>::iterator;
template <class Accessor>
using StridedShardPagesIterator = typename StridedShardPages<Accessor>::iterator;

}  // namespace tensor_accessor
