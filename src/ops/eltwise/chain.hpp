#pragma once

#include <functional>

#include "tilework/memory/pages.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/tile/card_sfpu.hpp"

#pragma GCC visibility push(default)

namespace tilework {

class RangeWatch;

const char* name_of(FusableOp op);

/// The engine on which an op runs its activations, for `card` as a result's Pages has it. None under `fast` numerics.
std::optional<CardSfpu> sfpu_of(const CardMath* card, const OptionalComputeConfig& config);
/// The same for an element-wise op, which widens DST if any of its tensors needs that.
std::optional<CardSfpu> sfpu_of(const CardMath* card, DataType input, std::initializer_list<DataType> others);

/// Unary ops, checked and bound to their routines, for any op to run on its lanes.
class UnaryChain {
public:
    /// Only a chain that runs alone may change the dtype, or look at a lane's neighbour.
    enum class Use : uint8_t { Fused, Alone };
    using Step = std::function<void(Lane* lanes, size_t count)>;

    /// Throws if one of them is not defined on the dtype, or lacks a parameter.
    UnaryChain(std::string_view op, const Activations& ops, DataType dtype, Use use = Use::Fused,
               RangeWatch* watch = nullptr, const std::optional<CardSfpu>& sfpu = std::nullopt);

    /// The dtype after the last op.
    DataType dtype() const { return dtype_; }

    void operator()(Lane* lanes, size_t count) const {
        for (const Step& step : steps_) {
            step(lanes, count);
        }
    }

    /// Runs it from one tensor's stored values to another's, if it is one op that has a routine for that.
    bool runs_as_stored(const Pages& in, const Pages& out) const;

    /// Whether it must be given blocks, and see no padding.
    bool is_watched() const { return is_watched_; }

    /// The same, where the lanes are a block if there is one, whose rows are whole lane groups apart.
    void operator()(Lane* lanes, size_t count, const Block* block) const {
        for (size_t row = 0; is_watched_ && row < block->rows; ++row) {
            const size_t stride = count / block->rows;
            std::fill(lanes + row * stride + block->cols, lanes + (row + 1) * stride, lanes[row * stride]);
        }
        (*this)(lanes, count);
    }

private:
    void append(std::string_view op, const UnaryWithParam& unary, Use use);
    void append_with_number(std::string_view op, BinaryOpType type, double number, bool number_first = false);
    void append_on_card(const CardSfpu& sfpu, const UnaryWithParam& unary, float first, float second);
    void append_typecast(DataType to);
    void append_bitcast(std::string_view op, DataType to);

    std::vector<Step> steps_;
    DataType dtype_;
    std::optional<CardSfpu> sfpu_;
    bool is_watched_ = false;
    struct Routine {
        UnaryOpType op;
        float first;
        float second;
    };
    std::optional<Routine> only_;  // what the chain is, if it is no more
};

}  // namespace tilework

#pragma GCC visibility pop
