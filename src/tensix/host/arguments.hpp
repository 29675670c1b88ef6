#pragma once

#include <cstdint>
#include <variant>

#include "tilework/card/core_coord.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A core, a range or a set, or a variant of them.
struct AnyCores {
    AnyCores(const CoreCoord& core) : set(core) {}
    AnyCores(const CoreRange& range) : set(range) {}
    AnyCores(CoreRangeSet cores) : set(std::move(cores)) {}
    template <class... Kinds>
    AnyCores(const std::variant<Kinds...>& cores)
        : set(std::visit([](const auto& held) { return CoreRangeSet(held); }, cores)) {}

    CoreRangeSet set;
};

/// An argument in a braced list. Programs put sizes and coordinates there, which would be narrowing errors.
struct Word {
    template <class T>
        requires std::is_convertible_v<T, uint32_t>
    Word(const T& number) : value(static_cast<uint32_t>(number)) {}

    uint32_t value;
};

}  // namespace tilework

namespace tt::tt_metal {

/// What fits on any kind of core. A worker core takes more.
inline constexpr uint32_t max_runtime_args = 341;

/// A view of a kernel's runtime arguments. What is written through it reaches the next launch.
struct RuntimeArgsData {
    uint32_t* rt_args_data = nullptr;
    size_t rt_args_count = 0;

    uint32_t& at(size_t index) const {
        CARD_REQUIRES(index < rt_args_count, "there is no runtime argument {}: {} were set", index, rt_args_count);
        return rt_args_data[index];
    }
    uint32_t& operator[](size_t index) const { return at(index); }
    uint32_t* data() const { return rt_args_data; }
    size_t size() const { return rt_args_count; }
    uint32_t* begin() const { return data(); }
    uint32_t* end() const { return data() + size(); }
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
