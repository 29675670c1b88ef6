#include "tilework/ops/eltwise/broadcast.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/memory/storage_order.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

struct LaneMapping {
    static constexpr OpInfo kOp{.name = "map"};
    std::string called;
    std::vector<Operand> operands;
    DataType dtype;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    LaneMap map;
    TILEWORK_ARGUMENTS(called, operands, dtype, memory_config, output_tensor, map)

    std::string_view name() const { return called; }

    Tensor results() const {
        for (const Operand& operand : operands) {
            lane_of(called, operand.number(), DataType::FLOAT32);
        }
        return broadcast_output(called, operands, dtype, memory_config, output_tensor);
    }

    /// For callers that have no op of upstream's to follow: one program that streams each tensor, with no rules.
    Tensor plan(Planner& card) const {
        Tensor result = results();
        const uint64_t tiles = div_up<uint64_t>(result.physical_volume(), uint64_t{kTileSide} * kTileSide);
        const CoreRangeSet cores = card.cores_for(tiles);
        card.program(called, cores)
            .tiles(2 * (operands.size() + 1), dtype)
            .does({.vector_tiles = operands.size() * div_up<uint64_t>(tiles, cores.num_cores())})
            .keyed_by(result.tensor_spec());
        return result;
    }

    void run(const Run& run) const {
        const OperandPages sources(run, operands, DataType::FLOAT32);
        const Pages& out = run.result();
        sources.map_into(out, LaneKind::Float, false, [&](Lane* lanes, size_t pitch, size_t count, const Block*) {
            map(lanes, pitch, count);
            convert_lanes(lanes, count, LaneKind::Float, out.kind());
        });
    }
};

/// It has no padding, whose bytes would tell equal plans apart.
struct FormulaCall {
    FormulaRoutine routine;
    std::array<double, 2> parameters;
    std::array<float, 4> numbers{};
    std::array<int16_t, 4> places{-1, -1, -1, -1};  // among the tensors

    void operator()(Lane* lanes, size_t pitch, size_t count) const {
        FormulaArguments arguments{{}, numbers, parameters};
        for (size_t i = 0; i < places.size(); ++i) {
            arguments.lanes[i] = places[i] < 0 ? nullptr : lanes + places[i] * pitch;
        }
        routine(arguments, lanes, count);
    }
};

}  // namespace

void OperandSource::load(std::span<const Pages> inputs, const Shape& result, const Block& block, Lane* lanes,
                         size_t stride) const {
    if (input < 0) {
        fill_lanes(lanes, stride, block.rows, stride, scalar);
        return;
    }
    const Pages& pages = inputs[input];
    const bool one_row = pages.height() == 1;
    const bool one_col = pages.width() == 1;
    const Block part{broadcast_matrix(pages.shape(), result, block.matrix), one_row ? 0 : block.row,
                     one_col ? 0 : block.col, one_row ? 1 : block.rows, one_col ? 1 : block.cols};
    pages.read(part, lanes, stride);
    if (one_row && one_col) {
        fill_lanes(lanes, 0, 1, block.rows * stride, lanes[0]);
        return;
    }
    for (size_t row = 0; row < part.rows && part.cols != block.cols; ++row) {
        fill_lanes(lanes + row * stride, stride, 1, stride, lanes[row * stride]);
    }
    copy_lanes(lanes, 0, lanes + stride, stride, block.rows - part.rows, block.cols);
}

OperandPages::OperandPages(const Run& run, std::span<const Operand> operands, DataType dtype) {
    for (const Operand& operand : operands) {
        add(run, operand, lane_of("an operand", operand.number(), dtype));
    }
}

void OperandPages::add(const Run& run, const Operand& operand, Lane if_number) {
    sources_.push_back({operand.tensor() != nullptr ? static_cast<int>(inputs_.size()) : -1, if_number});
    if (operand.tensor() != nullptr) {
        inputs_.push_back(run[*operand.tensor()]);
    }
}

void OperandPages::map_into(const Pages& out, std::optional<LaneKind> kind, bool needs_blocks, Map map) const {
    const auto convert = [&](Lane* lanes, size_t pitch, size_t count) {
        for (size_t i = 0; kind && i < sources_.size(); ++i) {
            if (sources_[i].input >= 0 && inputs_[sources_[i].input].kind() != *kind) {
                convert_lanes(lanes + i * pitch, count, inputs_[sources_[i].input].kind(), *kind);
            }
        }
    };
    if (!needs_blocks && lie_alike(inputs(), out)) {
        std::array<const Pages*, kMost> operands{};
        for (size_t i = 0; i < sources_.size(); ++i) {
            operands[i] = sources_[i].input >= 0 ? &inputs_[sources_[i].input] : nullptr;
        }
        map_in_storage_order({operands.data(), sources_.size()}, out, [&](Lane* lanes, size_t count) {
            for (size_t i = 0; i < sources_.size(); ++i) {
                if (operands[i] == nullptr) {
                    fill_lanes(lanes + i * kRunLanes, 0, 1, count, sources_[i].scalar);
                }
            }
            convert(lanes, kRunLanes, count);
            map(lanes, kRunLanes, count, nullptr);
        });
        return;
    }
    const BlockGrid grid = broadcast_grid(inputs(), out);
    grid.for_each(sources_.size(), [&](const Block& block, Lane* lanes) {
        const size_t stride = round_up(block.cols, kLaneGroup);
        for (size_t i = 0; i < sources_.size(); ++i) {
            sources_[i].load(inputs(), out.shape(), block, lanes + i * grid.lanes(), stride);
        }
        convert(lanes, grid.lanes(), block.rows * stride);
        map(lanes, grid.lanes(), block.rows * stride, &block);
        out.write(block, lanes, stride);
    });
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    Shape joined;
    for (auto n = static_cast<uint32_t>(std::max(a.rank(), b.rank())); n > 0; --n) {
        CARD_REQUIRES(a.from_end(n) == b.from_end(n) || a.from_end(n) == 1 || b.from_end(n) == 1,
                      "Broadcasting rule violation: {} and {} differ in a dimension where neither is 1", a, b);
        joined.push_back(a.from_end(n) == 1 ? b.from_end(n) : a.from_end(n));
    }
    return joined;
}

Shape broadcast_shape(std::span<const Operand> operands) {
    Shape shape;
    for (const Operand& operand : operands) {
        if (operand.tensor() != nullptr) {
            shape = broadcast_shape(shape, operand.tensor()->logical_shape());
        }
    }
    return shape;
}

Tensor broadcast_output(std::string_view op, std::span<const Operand> operands, DataType dtype,
                        const OptionalMemoryConfig& memory, const OptionalTensor& supplied) {
    OutputSpec spec{broadcast_shape(operands), dtype, Layout::ROW_MAJOR};
    bool fits = supplied.has_value();
    if (supplied) {
        const Shape& given = supplied->logical_shape();
        for (uint32_t n = 1; n <= std::max(given.rank(), spec.shape.rank()); ++n) {
            fits = fits && given.from_end(n) == spec.shape.from_end(n);
        }
        spec.shape = fits ? given : spec.shape;
    }
    const Tensor* like = nullptr;
    for (const Operand& operand : operands) {
        if (const Tensor* tensor = operand.tensor()) {
            like = like == nullptr ? tensor : like;
            spec.layout = tensor->layout() == Layout::TILE ? Layout::TILE : spec.layout;
            if (fits && tensor->logical_volume() != spec.shape.volume()) {
                require_apart(op, *tensor, supplied);
            }
        }
    }
    TILEWORK_ASSERT(like != nullptr, "{}: has no tensor", op);
    return make_output(op, *like, spec, memory, supplied);
}

BlockGrid broadcast_grid(std::span<const Pages> inputs, const Pages& out) {
    return BlockGrid::of_about(kBlockLanes, out.shape(), out.tiled() || std::ranges::any_of(inputs, &Pages::tiled));
}

DataType common_dtype(const Operand& a, const Operand& b, DataType if_neither) {
    if (a.tensor() != nullptr && b.tensor() != nullptr) {
        const DataType first = a.tensor()->dtype();
        const DataType second = b.tensor()->dtype();
        CARD_REQUIRES(first == second || (is_floating_point(first) && is_floating_point(second)),
                      "Mixed dtype is not supported, but the operands are {} and {}; use typecast", first, second);
    }
    const Tensor* tensor = a.tensor() != nullptr ? a.tensor() : b.tensor();
    return tensor != nullptr ? tensor->dtype() : if_neither;
}

Lane operand_lane(std::string_view op, BinaryOpType type, Scalar number, DataType dtype) {
    using enum BinaryOpType;
    const double value = number.value;
    if (type == EQ || type == NE || type == LT || type == LE || type == GT || type == GE) {
        // As on a card and in PyTorch, x == 0.1 holds where x is the bfloat16 nearest to 0.1.
        const Lane lane = lane_of(op, number, dtype);
        return dtype == DataType::BFLOAT16 ? Lane{bfloat16(lane)} : lane;
    }
    // Where the result wraps, a 32-bit number may be written signed or unsigned.
    const bool masks = type == BITWISE_AND || type == BITWISE_OR || type == BITWISE_XOR;
    const bool wraps = type == ADD || type == SUB || type == RSUB || type == MUL;
    const bool wide = dtype == DataType::INT32 || dtype == DataType::UINT32;
    if (wide && value == std::trunc(value) && (masks || (wraps && value < 0))) {
        return lane_of(op, number, value < 0 ? DataType::INT32 : DataType::UINT32);
    }
    return lane_of(op, number, dtype);
}

Tensor along_axis(const Tensor& values, size_t rank, uint32_t axis) {
    Shape shape;
    for (uint32_t i = 0; i < rank; ++i) {
        shape.push_back(i == axis ? static_cast<uint32_t>(values.logical_volume()) : 1);
    }
    return reshape(values, shape, DRAM_MEMORY_CONFIG);
}

Tensor map_lanes(std::string_view op, std::vector<Operand> operands, DataType dtype, const OptionalMemoryConfig& memory,
                 const OptionalTensor& output, const LaneMap& map) {
    return launch(LaneMapping{std::string(op), std::move(operands), dtype, memory, output, map});
}

Tensor map_formula(std::string_view op, const std::vector<Operand>& operands, DataType dtype,
                   const OptionalMemoryConfig& memory, const OptionalTensor& output, FormulaRoutine routine,
                   std::array<double, 2> parameters) {
    FormulaCall call{routine, parameters};
    std::vector<Operand> tensors;
    for (size_t i = 0; i < operands.size(); ++i) {
        call.numbers.at(i) = lane_of(op, operands[i].number(), DataType::FLOAT32);
        if (operands[i].tensor() != nullptr) {
            call.places[i] = static_cast<int16_t>(tensors.size());
            tensors.push_back(operands[i]);
        }
    }
    return map_lanes(op, std::move(tensors), dtype, memory, output, call);
}

}  // namespace tilework
