#pragma once

#include <string_view>
#include <type_traits>

#include "tilework/format/bfloat16.hpp"
#include "tilework/format/shape.hpp"
#include "tilework/tensor/types.hpp"

#pragma GCC visibility push(default)

namespace ttnn {
class Tensor;
}

namespace tt::tt_metal {
using ttnn::Tensor;
}

namespace tilework {

enum class Element : uint8_t {
    Bool,
    UInt8,
    Int8,
    UInt16,
    Int16,
    UInt32,
    Int32,
    UInt64,
    Int64,
    Float16,
    Bfloat16,
    Float32,
    Float64
};

template <class T>
consteval Element element_of() {
    using enum Element;
    if constexpr (std::is_same_v<T, tilework::bfloat16>) {
        return Bfloat16;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return sizeof(T) == 4 ? Float32 : Float64;
    } else {
        static_assert(std::is_integral_v<T> && !std::is_same_v<T, bool>, "a tensor cannot be made of this type");
        constexpr std::array kIntegers{UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64};
        return kIntegers[2 * std::countr_zero(sizeof(T)) + (std::is_signed_v<T> ? 1 : 0)];
    }
}

/// Someone else's array of values in logical order. Strides count elements, and may be zero or negative.
struct HostArray {
    const void* data;
    Element element;
    Shape shape;
    Index strides;
    bool has_values = true;  // in a dry run, it may be only a shape

    static HostArray dense(const void* data, Element element, const Shape& shape);
    HostArray part(const Index& start, const Shape& size) const;
};

/// The element type that holds a dtype's values: Float32 for block floats.
Element natural_element(DataType dtype);

/// Fills a tensor, on every chip, with an array of its shape. Floats become integers by truncation; a value that does
/// not fit throws.
void write_array(std::string_view op, const HostArray& array, const Tensor& tensor, Scalar pad_value);

/// Copies a one-chip tensor's values out densely, as their natural element type or, from any float, as Float32.
void read_array(std::string_view op, const Tensor& tensor, void* data, Element element, bool with_padding = false);

}  // namespace tilework

#pragma GCC visibility pop
