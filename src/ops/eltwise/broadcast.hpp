#pragma once

#include <boost/container/static_vector.hpp>
#include <cstring>

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/tile/formulas.hpp"

// What ops of several operands share: broadcasting as NumPy does.

namespace tilework {

/// Where an operand's lanes come from: one of the launch's inputs, or a number.
struct OperandSource {
    int input = -1;
    Lane scalar = 0;

    /// The operand's part in a block of the result.
    void load(std::span<const Pages> inputs, const Shape& result, const Block& block, Lane* lanes, size_t stride) const;
};

/// An op's operands while it runs.
class OperandPages {
public:
    static constexpr size_t kMost = 5;

    OperandPages() = default;
    /// Numbers are taken as values of `dtype`.
    OperandPages(const Run& run, std::span<const Operand> operands, DataType dtype);

    void add(const Run& run, const Operand& operand, Lane if_number);

    /// Fills `out` with what `map` leaves in the first operand's lanes. Each operand's lie `pitch` after the last
    /// one's, converted to `kind` if there is one. `block` is null if the lanes are one run, whose place is not known.
    using Map = FunctionRef<void(Lane* lanes, size_t pitch, size_t count, const Block* block)>;
    void map_into(const Pages& out, std::optional<LaneKind> kind, bool needs_blocks, Map map) const;

    std::span<const Pages> inputs() const { return {inputs_.data(), inputs_.size()}; }
    const OperandSource& operator[](size_t operand) const { return sources_[operand]; }

private:
    boost::container::static_vector<Pages, kMost> inputs_;
    boost::container::static_vector<OperandSource, kMost> sources_;
};

Shape broadcast_shape(const Shape& a, const Shape& b);
Shape broadcast_shape(std::span<const Operand> operands);

/// The result of an op over these, which is tiled if any is. A tensor that is `supplied` may differ by leading ones.
Tensor broadcast_output(std::string_view op, std::span<const Operand> operands, DataType dtype,
                        const OptionalMemoryConfig& memory, const OptionalTensor& supplied);

BlockGrid broadcast_grid(std::span<const Pages> inputs, const Pages& out);

/// The first tensor's dtype. Throws if another's differs, unless both are floats.
DataType common_dtype(const Operand& a, const Operand& b, DataType if_neither);

/// A number as a binary op on `dtype` takes it.
Lane operand_lane(std::string_view op, BinaryOpType type, Scalar number, DataType dtype);

/// A tensor's values, in row-major order, along one axis of a shape that is otherwise ones.
Tensor along_axis(const Tensor& values, size_t rank, uint32_t axis);

/// A closure over lanes: each operand's values lie `pitch` lanes after the last one's, and the result replaces the
/// first's. What it captures is data, so that plans can be told apart by it and traces can keep it.
class LaneMap {
public:
    template <class Closure>
        requires std::is_trivially_copyable_v<Closure> && std::invocable<const Closure&, Lane*, size_t, size_t>
    LaneMap(const Closure& closure)
        : call_([](const void* held, Lane* lanes, size_t pitch, size_t count) {
              (*static_cast<const Closure*>(held))(lanes, pitch, count);
          }) {
        static_assert(sizeof(Closure) <= sizeof(captured_) && alignof(Closure) <= alignof(uint64_t));
        if constexpr (!std::is_empty_v<Closure>) {
            std::memcpy(captured_.data(), &closure, sizeof(Closure));
        }
    }

    void operator()(Lane* lanes, size_t pitch, size_t count) const { call_(captured_.data(), lanes, pitch, count); }
    auto attribute_values() const { return std::tie(call_, captured_); }

private:
    void (*call_)(const void* held, Lane* lanes, size_t pitch, size_t count);
    std::array<uint64_t, 6> captured_{};
};

template <size_t kOperands, class Formula>
struct FormulaOverLanes {
    [[no_unique_address]] Formula formula;

    void operator()(Lane* lanes, size_t pitch, size_t count) const {
        [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
            for (size_t i = 0; i < count; ++i) {
                lanes[i] = static_cast<Lane>(formula(double{lanes[kIndex * pitch + i]}...));
            }
        }(std::make_index_sequence<kOperands>());
    }
};

Tensor map_lanes(std::string_view op, std::vector<Operand> operands, DataType dtype, const OptionalMemoryConfig& memory,
                 const OptionalTensor& output, const LaneMap& map);

/// Broadcasts up to four operands, read as fp32, and gives a vector routine of them.
Tensor map_formula(std::string_view op, const std::vector<Operand>& operands, DataType dtype,
                   const OptionalMemoryConfig& memory, const OptionalTensor& output, FormulaRoutine routine,
                   std::array<double, 2> parameters = {});

/// The same of a formula of single values, in double precision. Only plain arithmetic is quick so.
template <size_t kOperands, class Formula>
Tensor map_values(std::string_view op, std::initializer_list<Operand> operands, DataType dtype,
                  const OptionalMemoryConfig& memory, const OptionalTensor& output, Formula formula) {
    static_assert(kOperands <= OperandPages::kMost);
    TILEWORK_ASSERT(operands.size() == kOperands, "{}: takes {} operands", op, kOperands);
    return map_lanes(op, operands, dtype, memory, output, FormulaOverLanes<kOperands, Formula>{formula});
}

}  // namespace tilework
