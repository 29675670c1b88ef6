#pragma once

#include <map>
#include <variant>

#include "tilework/triton/ir/type.hpp"

// Numbers are kept as the bits of their own type, with zeros above. Enumerations are i32 or i64 numbers, as in MLIR's
// generic form.

#pragma GCC visibility push(default)

namespace tilework::triton {

struct Attribute;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct UnitAttribute {
    bool operator==(const UnitAttribute&) const = default;
};

/// An integer, a boolean or a float.
struct Number {
    Type type;
    uint64_t bits = 0;

    static Number integer(int64_t value, const Type& type = Type());
    /// Rounds to nearest even.
    static Number real(double value, const Type& type);
    /// Extends the sign, except of an i1.
    int64_t as_integer() const;
    double as_real() const;
    bool operator==(const Number&) const = default;
};

/// A tensor's values in row-major order, or a single one for all of it.
struct Dense {
    Type type;
    std::vector<uint64_t> bits;
    bool operator==(const Dense&) const = default;
};

/// `array<i32: 1, 0>`.
struct IntegerArray {
    Type element;
    std::vector<int64_t> values;
    bool operator==(const IntegerArray&) const = default;
};

struct Symbol {
    std::string name;
    bool operator==(const Symbol&) const = default;
};

struct FunctionType {
    std::vector<Type> inputs;
    std::vector<Type> results;
    bool operator==(const FunctionType&) const = default;
};

/// One of another dialect, kept as its text.
struct OpaqueAttribute {
    std::string text;
    bool operator==(const OpaqueAttribute&) const = default;
};

struct Attribute {
    std::variant<UnitAttribute, Number, Dense, IntegerArray, std::string, Symbol, Type, FunctionType,
                 std::vector<Attribute>, Attributes, OpaqueAttribute>
        value;

    bool operator==(const Attribute& other) const;
};

// The numbers of the enumerations that decide a result.
enum class IntegerPredicate : uint8_t { Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge };
enum class FloatPredicate : uint8_t {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True
};
enum class AtomicOp : uint8_t { And = 1, Or, Xor, Add, Fadd, Max, Min, Umax, Umin, Exchange };
enum class Ordering : uint8_t { Relaxed = 1, Acquire, Release, AcquireRelease };
enum class Rounding : uint8_t { TowardZero, NearestEven };

}  // namespace tilework::triton

#pragma GCC visibility pop
