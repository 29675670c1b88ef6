#pragma once

#include "tilework/triton/check/shadow.hpp"

namespace tilework::triton::checks {

inline bool holds_pointers(const Value& value) { return value.type.element().is(Type::Kind::Pointer); }

/// One more than the index of the argument that a pointer came from.
class PointerOrigins : public Shadow {
public:
    PointerOrigins(const Flow& flow, Block& entry) : Shadow(flow) {
        Builder build = Builder::before(entry.operations.begin());
        for (size_t i = 0; i < entry.arguments.size(); ++i) {
            if (const Value& argument = *entry.arguments[i]; holds_pointers(argument)) {
                give(&argument, build.constant(argument.type.with_element(Type()), i + 1));
            }
        }
    }

private:
    bool begins_at(const Operation& /*op*/) const override { return false; }
    bool follows(const Operation& op) const override {
        return op.kind == OpKind::AddPtr || op.kind == OpKind::TtBitcast;
    }
    Value* derive(Builder& build, const Operation& op) override {
        return op.kind == OpKind::Select ? repeat(build, op).result() : find(op.operands[0]);
    }
};

/// Goes from 32-bit sums and products to the addresses made of them. Any other op ends it, since a hash wraps on
/// purpose and is then cut down to an index; so does extending without a sign.
class OffsetShadow : public Shadow {
public:
    using Shadow::Shadow;

protected:
    bool begins_at(const Operation& op) const override { return is_arithmetic(op, 32); }
    bool follows(const Operation& op) const override {
        return is_arithmetic(op, 32) || is_arithmetic(op, 64) || op.kind == OpKind::ExtSI ||
               op.kind == OpKind::AddPtr || (op.kind == OpKind::TtBitcast && holds_pointers(*op.result()));
    }

private:
    static bool is_arithmetic(const Operation& op, uint32_t bits) {
        using enum OpKind;
        return (op.kind == AddI || op.kind == SubI || op.kind == MulI || op.kind == ShLI) &&
               op.result()->type.element() == Type::integer(bits);
    }
};

/// What an integer or a pointer would be if it had been computed in 64 bits throughout.
class ExactValues : public OffsetShadow {
public:
    using OffsetShadow::OffsetShadow;

private:
    Type type_for(const Type& type) const override {
        return type.element().is(Type::Kind::Pointer) ? type : type.with_element(Type::integer(64));
    }
    Value* plain(Builder& build, Value* value) override {
        return holds_pointers(*value) ? value : build.resize(value, 64);
    }
    Value* derive(Builder& build, const Operation& op) override {
        return op.kind == OpKind::ExtSI ? of(build, op.operands[0]) : repeat(build, op).result();
    }
};

/// The mark of the first op whose result did not fit 32 bits. `exact` is added first, for the same values.
class FirstOverflows : public OffsetShadow {
public:
    FirstOverflows(const Flow& flow, ExactValues& exact) : OffsetShadow(flow), exact_(exact) {}

private:
    // A tile of marks for each turn would cost more than the load. A step that overflows is reported at its access.
    bool ignores_turns(const Value& carried) const override {
        return carried.type.is_tensor() && holds_pointers(carried);
    }
    Value* derive(Builder& build, const Operation& op) override {
        if (op.kind == OpKind::Select) {
            return repeat(build, op).result();
        }
        Value* earlier = largest_of_operands(build, op);
        if (!begins_at(op)) {
            return earlier;
        }
        const Type& type = op.result()->type;
        Value* wide = exact_.find(op.result());
        Value* fits = build.compare(IntegerPredicate::Eq, wide, build.resize(build.resize(wide, 32), 64));
        Value* none = build.constant(type, 0);
        return larger(build, earlier, build.select(fits, none, build.constant(type, flow().mark_of(op))));
    }

    ExactValues& exact_;
};

}  // namespace tilework::triton::checks
