#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

enum class FloatFormat : uint8_t { F16, BF16, F32, F64, E4M3FN, E4M3FNUZ, E4M3B11FNUZ, E5M2, E5M2FNUZ, E8M0FNU };

/// An immutable value that is cheap to copy, and compares by structure.
class Type {
public:
    /// An `Opaque` type is one of another dialect, kept as its text.
    enum class Kind : uint8_t { Integer, Index, Float, Pointer, Tensor, Descriptor, Opaque };

    /// i32.
    Type();
    static Type integer(uint32_t bits);
    static Type index();
    static Type floating(FloatFormat format);
    /// A block pointer points to a tensor. `space` is empty for global memory.
    static Type pointer(Type pointee, std::string space = "");
    static Type tensor(std::vector<int64_t> shape, Type element, std::string encoding = "");
    /// `signedness` is the "s" or "u" that a descriptor's integers may have.
    static Type descriptor(Type block, std::string signedness = "");
    static Type opaque(std::string text);

    Kind kind() const;
    bool is(Kind wanted) const { return kind() == wanted; }
    bool is_tensor() const { return is(Kind::Tensor); }

    /// Of a scalar. An index and a pointer have 64.
    uint32_t bits() const;
    FloatFormat format() const;
    /// Of a pointer; or a descriptor's block.
    const Type& pointee() const;
    /// A pointer's space, a tensor's encoding, a descriptor's signedness or an opaque type's text.
    const std::string& text() const;

    /// A scalar is its own element, and has an empty shape and a size of 1.
    const Type& element() const;
    std::span<const int64_t> shape() const;
    int64_t size() const;
    /// A tensor of this shape and encoding; or, for a scalar, the element itself.
    Type with_element(Type element) const;

    bool operator==(const Type& other) const;

private:
    struct Data;
    explicit Type(Data data);

    std::shared_ptr<const Data> data_;
};
/// As the IR spells it today.
TILEWORK_DESCRIBED(Type)

}  // namespace tilework::triton

TILEWORK_FORMATTED(tilework::triton::Type);

#pragma GCC visibility pop
