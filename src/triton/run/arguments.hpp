#pragma once

#include <array>
#include <optional>
#include <ranges>
#include <variant>

#include "tilework/triton/ir/type.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

/// Programs along x, y and z. Ids ascend with x fastest.
struct Grid {
    uint32_t x = 1;
    uint32_t y = 1;
    uint32_t z = 1;
};

/// The addresses from `begin` up to `end`.
struct Extent {
    uintptr_t begin;
    uintptr_t end;
};

/// One dimension of an array.
struct Axis {
    uint64_t size;
    uint64_t stride;  // in bytes, without its sign
};

/// Memory that the caller owns.
struct Pointer {
    const void* address = nullptr;
    /// All that the kernel may reach through it. Loads are faster if every pointer has one.
    std::optional<Extent> extent{};
    /// Must be the parameter's if it is given, though integers may hold the bits of a float narrower than 32.
    std::optional<Type> element{};
    bool is_read_only = false;
    /// Of a strided view, with one for the bytes of an element. The sanitizer reports an access between its elements.
    std::vector<Axis> axes{};
    /// It was filled by `mark_unwritten`.
    bool began_empty = false;

    template <std::ranges::contiguous_range Values>
    static Pointer to(Values& values) {
        using T = std::remove_reference_t<std::ranges::range_reference_t<Values>>;
        const auto begin = reinterpret_cast<uintptr_t>(std::ranges::data(values));
        return {std::ranges::data(values), Extent{begin, begin + std::ranges::size(values) * sizeof(T)},
                std::is_floating_point_v<T> ? Type::floating(sizeof(T) == 4 ? FloatFormat::F32 : FloatFormat::F64)
                                            : Type::integer(8 * sizeof(T)),
                std::is_const_v<T>};
    }
};

/// An integer must fit its parameter, with a sign or without. A number is rounded to a parameter that is a float.
using Argument = std::variant<int64_t, double, Pointer>;

struct Parameter {
    std::string name;  // `arg0` and so on, where none is known
    Type type;
    // Or may be.
    bool is_written = false;
    bool is_loaded = false;
};

/// What `TwProgram::arguments` holds. Throws, naming the kernel and the parameter, for a wrong count or type.
std::vector<uint64_t> bits_of_arguments(std::string_view kernel, std::span<const Parameter> parameters,
                                        std::span<const Argument> arguments);

/// What `TwProgram::is_steady` holds, for arguments that fit their parameters.
std::vector<unsigned char> steady_arguments(std::span<const Parameter> parameters, std::span<const Argument> arguments);

}  // namespace tilework::triton

#pragma GCC visibility pop
