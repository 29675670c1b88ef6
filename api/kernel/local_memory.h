#pragma once

// Typed views of this core's L1, for both kinds of kernel.

#include "tilework/api/kernel/accessor_args.h"

namespace tilework {

/// A lock on local memory. It keeps Quasar's caches coherent, and on these chips it only marks a scope.
struct Scoped {
    Scoped() = default;
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;
    ~Scoped() {}  // NOLINT(modernize-use-equals-default): so that a guard is not an unused variable
};

}  // namespace tilework

template <class Release>
class Lock : tilework::Scoped {
public:
    Lock(Release release) : release_(release) {}
    ~Lock() { release_(); }

private:
    Release release_;
};

template <class T, class Address = uintptr_t>
class CoreLocalMem {
public:
    CoreLocalMem(Address address) : address_(address) {}
    CoreLocalMem(T* pointer) : address_(reinterpret_cast<uintptr_t>(pointer)) {}

    Address get_address() const { return address_; }
    T* get_unsafe_ptr() const { return reinterpret_cast<T*>(address_); }
    T& operator[](uint32_t index) const { return get_unsafe_ptr()[index]; }
    T& operator*() const { return *get_unsafe_ptr(); }
    T* operator->() const { return get_unsafe_ptr(); }
    explicit operator bool() const { return address_ != 0; }
    auto operator<=>(const CoreLocalMem&) const = default;
    static tilework::Scoped scoped_lock(size_t /*count*/ = 1) { return {}; }

    // A count has 32 bits, so that an unsigned one that has wrapped steps back, as on a card.
    CoreLocalMem operator+(int32_t count) const { return get_unsafe_ptr() + count; }
    CoreLocalMem operator-(int32_t count) const { return get_unsafe_ptr() - count; }
    int32_t operator-(const CoreLocalMem& other) const { return get_unsafe_ptr() - other.get_unsafe_ptr(); }
    CoreLocalMem& operator+=(int32_t count) { return *this = *this + count; }
    CoreLocalMem& operator-=(int32_t count) { return *this = *this - count; }
    CoreLocalMem& operator++() { return *this += 1; }
    CoreLocalMem& operator--() { return *this -= 1; }
    CoreLocalMem operator++(int) { return std::exchange(*this, *this + 1); }
    CoreLocalMem operator--(int) { return std::exchange(*this, *this - 1); }

private:
    Address address_;
};

/// What `scratch::NAME` is.
struct ScratchpadBindingToken {
    uint32_t address_argument;
    uint32_t bytes;
    DataFormat format = DataFormat::Invalid;
};

/// L1 that one kernel has to itself.
template <class T>
class Scratchpad {
public:
    using element_type = T;
    using value_type = std::remove_cv_t<T>;
    using size_type = uint32_t;
    using pointer = CoreLocalMem<T>;
    using const_pointer = CoreLocalMem<const T>;
    using iterator = pointer;
    using reference = T&;
    using const_reference = const T&;

    TW_INLINE explicit Scratchpad(const ScratchpadBindingToken& token)
        : address_(get_common_arg_val<uint32_t>(token.address_argument)), bytes_(token.bytes), format_(token.format) {}

    TW_INLINE T& operator[](uint32_t index) const {
        if (index >= size()) {
            tw_fail("it indexes a Scratchpad beyond its size");
        }
        return begin()[index];
    }
    uint32_t size() const { return bytes_ / sizeof(T); }
    uint32_t size_in_bytes() const { return bytes_; }
    uint32_t get_base_address() const { return address_; }
    constexpr DataFormat get_dataformat() const { return format_; }
    pointer local_mem() const { return uintptr_t{address_}; }
    pointer begin() const { return local_mem(); }
    pointer end() const { return begin() + size(); }
    TW_INLINE tilework::Scoped scoped_lock(uint32_t first, uint32_t count) const {
        if (uint64_t{first} + count > size()) {
            tw_fail("it locks elements beyond a Scratchpad's size");
        }
        return {};
    }

private:
    uint32_t address_;
    uint32_t bytes_;
    DataFormat format_;
};

/// This core's part of a tensor in L1.
template <class T>
class LocalTensorAccessor {
public:
    explicit LocalTensorAccessor(uint32_t address) : address_(address) {}
    explicit LocalTensorAccessor(const tensor_accessor::NullTensorBindingToken& /*absent*/) : address_(0) {}
    template <uint32_t First, uint32_t Offset>
    TW_INLINE explicit LocalTensorAccessor(tensor_accessor::TensorBindingToken<First, Offset> /*token*/)
        : address_(get_common_arg_val<uint32_t>(Offset / 4)) {
        static_assert(!TensorAccessorArgs<First>::is_dram, "a tensor in DRAM has no local part: use TensorAccessor");
    }

    T& operator[](uint32_t index) const { return local_mem()[index]; }
    uint32_t get_bank_base_address() const { return address_; }
    CoreLocalMem<T> local_mem() const { return uintptr_t{address_}; }
    static tilework::Scoped scoped_lock(uint32_t /*first*/, uint32_t /*count*/) { return {}; }

private:
    uint32_t address_;
};

template <class T, class... Tokens>
TW_INLINE std::array<LocalTensorAccessor<T>, sizeof...(Tokens)> make_local_tensor_accessors(
    const std::tuple<Tokens...>& /*tokens*/) {
    return {LocalTensorAccessor<T>(Tokens())...};
}

namespace experimental {
using ::CoreLocalMem;
}
