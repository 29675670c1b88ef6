#pragma once

#include <tuple>
#include <utility>

// The fields of a plain struct, which upstream finds by reflection.

namespace tilework {

inline constexpr size_t kMostFields = 26;

template <size_t>
struct AnyField {
    template <class T>
    operator T() const;
};

template <class T, size_t... I>
consteval bool takes_fields(std::index_sequence<I...> /*fields*/) {
    return requires { T{AnyField<I>()...}; };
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
auto fields_of(const T& value) {
    constexpr size_t count = field_count<T>();
    static_assert(count <= kMostFields, "this struct has too many fields: give its op a compute_program_hash");
    // clang-format off
#define TILEWORK_FIELDS(n, ...) else if constexpr (count == (n)) { const auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
    if constexpr (std::is_empty_v<T>) { return std::tuple(); }
    TILEWORK_FIELDS(1, a)
    TILEWORK_FIELDS(2, a, b)
    TILEWORK_FIELDS(3, a, b, c)
    TILEWORK_FIELDS(4, a, b, c, d)
    TILEWORK_FIELDS(5, a, b, c, d, e)
    TILEWORK_FIELDS(6, a, b, c, d, e, f)
    TILEWORK_FIELDS(7, a, b, c, d, e, f, g)
    TILEWORK_FIELDS(8, a, b, c, d, e, f, g, h)
    TILEWORK_FIELDS(9, a, b, c, d, e, f, g, h, i)
    TILEWORK_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
    TILEWORK_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
    TILEWORK_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    TILEWORK_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    TILEWORK_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    TILEWORK_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    TILEWORK_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    TILEWORK_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
    TILEWORK_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
    TILEWORK_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
    TILEWORK_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
    TILEWORK_FIELDS(21, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u)
    TILEWORK_FIELDS(22, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v)
    TILEWORK_FIELDS(23, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w)
    TILEWORK_FIELDS(24, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x)
    TILEWORK_FIELDS(25, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y)
    TILEWORK_FIELDS(26, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z)
#undef TILEWORK_FIELDS
    // clang-format on
}

}  // namespace tilework
