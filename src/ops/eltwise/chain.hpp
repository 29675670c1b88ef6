#pragma once

#include <functional>

#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/tile/card_sfpu.hpp"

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

    /// The same for a block, which a chain with a watch needs: the lanes between its rows hold anything.
    void operator()(Lane* lanes, size_t rows, size_t cols, size_t stride) const {
        for (size_t row = 0; is_watched_ && row < rows; ++row) {
            std::fill(lanes + row * stride + cols, lanes + (row + 1) * stride, lanes[row * stride]);
        }
        (*this)(lanes, rows* stride);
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
};

}  // namespace tilework
