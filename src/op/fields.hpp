#pragma once

#include <algorithm>
#include <tuple>
#include <utility>

// The fields of a plain struct, which upstream finds by reflection.

#pragma GCC visibility push(default)

namespace tilework {

inline constexpr size_t kMostFields = 48;

template <size_t>
struct AnyValue {
    template <class T>
    operator T() const;
};

/// For structs that hold references to what they may change.
template <size_t>
struct AnyReference {
    template <class T>
    operator T&() const;
};

template <class T, size_t... I>
consteval bool takes_fields(std::index_sequence<I...> /*fields*/) {
    return requires { T{AnyValue<I>()...}; } || requires { T{AnyReference<I>()...}; };
}

/// Counts down, since a field with no default makes shorter lists fail too.
template <class T, size_t Count = kMostFields + 1>
consteval size_t field_count() {
    if constexpr (Count == 0 || takes_fields<T>(std::make_index_sequence<Count>())) {
        return Count;
    } else {
        return field_count<T, Count - 1>();
    }
}

/// A tuple of references.
template <class T>
auto fields_of(const T& value) {  // NOLINT(readability-function-cognitive-complexity): a case for each count
    constexpr size_t count = field_count<T>();
    static_assert(count <= kMostFields, "this struct has too many fields: give its op a compute_program_hash");
    // clang-format off
#define TILEWORK_FIELDS(n, ...) else if constexpr (count == (n)) { const auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
#define TILEWORK_EIGHT(x) x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8
#define TILEWORK_EIGHT_MORE(n, ...)                                  \
    TILEWORK_FIELDS((n) + 1, __VA_ARGS__ __VA_OPT__(,) s)            \
    TILEWORK_FIELDS((n) + 2, __VA_ARGS__ __VA_OPT__(,) s, t)         \
    TILEWORK_FIELDS((n) + 3, __VA_ARGS__ __VA_OPT__(,) s, t, u)      \
    TILEWORK_FIELDS((n) + 4, __VA_ARGS__ __VA_OPT__(,) s, t, u, v)   \
    TILEWORK_FIELDS((n) + 5, __VA_ARGS__ __VA_OPT__(,) s, t, u, v, w) \
    TILEWORK_FIELDS((n) + 6, __VA_ARGS__ __VA_OPT__(,) s, t, u, v, w, x) \
    TILEWORK_FIELDS((n) + 7, __VA_ARGS__ __VA_OPT__(,) s, t, u, v, w, x, y) \
    TILEWORK_FIELDS((n) + 8, __VA_ARGS__ __VA_OPT__(,) s, t, u, v, w, x, y, z)
    if constexpr (std::is_empty_v<T>) { return std::tuple(); }
    TILEWORK_EIGHT_MORE(0)
    TILEWORK_EIGHT_MORE(8, TILEWORK_EIGHT(a))
    TILEWORK_EIGHT_MORE(16, TILEWORK_EIGHT(a), TILEWORK_EIGHT(b))
    TILEWORK_EIGHT_MORE(24, TILEWORK_EIGHT(a), TILEWORK_EIGHT(b), TILEWORK_EIGHT(c))
    TILEWORK_EIGHT_MORE(32, TILEWORK_EIGHT(a), TILEWORK_EIGHT(b), TILEWORK_EIGHT(c), TILEWORK_EIGHT(d))
    TILEWORK_EIGHT_MORE(40, TILEWORK_EIGHT(a), TILEWORK_EIGHT(b), TILEWORK_EIGHT(c), TILEWORK_EIGHT(d), TILEWORK_EIGHT(e))
#undef TILEWORK_EIGHT_MORE
#undef TILEWORK_EIGHT
#undef TILEWORK_FIELDS
    // clang-format on
}

}  // namespace tilework

#pragma GCC visibility pop
