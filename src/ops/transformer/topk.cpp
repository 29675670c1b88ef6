#include "tilework/memory/blocks.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/transformer/choice.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/ops/transformer/ranking.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

/// Writes the best of each row of `in`, as many as `values` is wide, and their positions or else their `labels`.
void rank_rows(const Pages& in, const Pages* labels, bool largest, const Pages& values, const Pages& indices) {
    const auto grid = BlockGrid::of_rows(in.shape());
    const size_t stride = grid.stride();
    grid.for_each(labels != nullptr ? 4 : 3, [&](Block block, Lane* lanes) {
        Lane* best = lanes + grid.lanes();
        Lane* places = best + grid.lanes();
        Lane* names = places + grid.lanes();
        in.read(block, lanes, stride);
        if (labels != nullptr) {
            labels->read(block, names, stride);
        }
        for (size_t at = 0; at < block.rows * stride; at += stride) {
            const std::vector<uint32_t> positions = ranked_positions({lanes + at, block.cols}, values.width(), largest);
            for (size_t rank = 0; rank < positions.size(); ++rank) {
                best[at + rank] = lanes[at + positions[rank]];
                places[at + rank] = labels != nullptr ? names[at + positions[rank]] : lane_from_bits(positions[rank]);
            }
        }
        block.cols = values.width();
        values.write(block, best, stride);
        indices.write(block, places, stride);
    });
}

}  // namespace

DataType TopK::index_dtype() const {
    const Shape& shape = input_tensor.logical_shape();
    const bool needs_32_bits = (!shape.empty() && shape[dim] > 65536) || input_tensor.dtype() == DataType::FLOAT32;
    DataType dtype = needs_32_bits ? DataType::UINT32 : DataType::UINT16;
    for (const OptionalTensor& given :
         {indices_tensor, output_tensor ? OptionalTensor(std::get<1>(*output_tensor)) : std::nullopt}) {
        if (given) {
            const bool is_wide = given->dtype() == DataType::UINT32 || given->dtype() == DataType::INT32;
            CARD_REQUIRES(is_wide || (given->dtype() == DataType::UINT16 && dtype == DataType::UINT16),
                          "indices tensor must be UINT16, UINT32 or INT32, and wide enough for {}, got: {}", dtype,
                          given->dtype());
            dtype = given->dtype();
        }
    }
    return dtype;
}

Tensors TopK::results() const {
    require_floats(kOp.name, input_tensor);
    Shape shape = input_tensor.logical_shape();
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    const uint32_t size = shape.empty() ? 1 : shape[axis];
    CARD_REQUIRES(k <= size && (k == 1 || !shape.empty()),
                  "K cannot be larger than the dimension size! K={}, dimension size={}", k, size);
    if (indices_tensor) {
        CARD_REQUIRES(!stable, "stable cannot be combined with indices_tensor");
        CARD_REQUIRES(indices_tensor->logical_shape() == shape, "indices_tensor is {}, but the input is {}",
                      indices_tensor->logical_shape(), shape);
    }
    if (!shape.empty()) {
        shape[axis] = k;
    }
    const auto result = [&](DataType dtype, const OptionalTensor& supplied) {
        return make_output(kOp.name, input_tensor, {shape, dtype, Layout::TILE}, memory_config, supplied);
    };
    return {result(input_tensor.dtype(), output_tensor ? OptionalTensor(std::get<0>(*output_tensor)) : std::nullopt),
            result(index_dtype(), output_tensor ? OptionalTensor(std::get<1>(*output_tensor)) : std::nullopt)};
}

void TopK::run(const Run& run) const {
    Shape shape = run.result().shape();
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    if (axis + 1 >= shape.rank()) {
        rank_rows(run[input_tensor], run[indices_tensor], largest, run.result(0), run.result(1));
        return;
    }
    const auto along_rows = [&](const Tensor& operand) {
        const DataType dtype = regrouping_dtype(operand.dtype());
        const Tensor source = run.tensor(operand);
        return ttnn::transpose(dtype == operand.dtype() ? source : ttnn::typecast(source, dtype), axis, -1);
    };
    const Tensor rows = along_rows(input_tensor);
    const OptionalTensor labels = indices_tensor ? OptionalTensor(along_rows(*indices_tensor)) : std::nullopt;
    std::swap(shape[axis], shape[-1]);
    const std::array ranked{run.scratch(shape, rows.dtype(), Layout::TILE),
                            run.scratch(shape, index_dtype(), Layout::TILE)};
    rank_rows(run[rows], run[labels], largest, run[ranked[0]], run[ranked[1]]);
    for (size_t place = 0; place < ranked.size(); ++place) {
        const Tensor turned_back = ttnn::transpose(ranked[place], axis, -1);
        convert_pages(run[turned_back], run.result(place));
    }
}

Tensor Moe::results() const {
    require_floats_of_rank("the input", input_tensor, 4);
    require_floats(kOp.name, expert_mask_tensor);
    require_floats(kOp.name, topk_mask_tensor);
    Shape shape = input_tensor.logical_shape();
    CARD_REQUIRES(k == kTileSide, "K must be equal to 32, pad with -infinity if necessary to get 32, got {}", k);
    CARD_REQUIRES(shape[3] >= k,
                  "Input shape inner dim {} must be a power of 2 from 64 on, pad with -infinity if necessary",
                  shape[3]);
    const auto is_row_of = [](const Tensor& mask, uint32_t width) {
        return mask.logical_volume() == width && mask.logical_shape().from_end(1) == width;
    };
    CARD_REQUIRES(is_row_of(expert_mask_tensor, shape[3]) && is_row_of(topk_mask_tensor, k),
                  "the masks must be one row each, of {} and of {}, but are {} and {}", shape[3], k,
                  expert_mask_tensor.logical_shape(), topk_mask_tensor.logical_shape());
    shape[3] = 1;
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), Layout::TILE},
                       memory_config.value_or(DRAM_MEMORY_CONFIG), output_tensor);
}

void Moe::run(const Run& run) const {
    const std::vector<double> by_expert = read_numbers(run[expert_mask_tensor]);
    const std::vector<double> by_rank = read_numbers(run[topk_mask_tensor]);
    const auto share_of_first = [&](std::span<Lane> lanes) -> Lane {
        for (size_t i = 0; i < lanes.size(); ++i) {
            lanes[i] += static_cast<float>(by_expert[i]);
        }
        const std::vector<uint32_t> experts = ranked_positions(lanes, kTileSide, true);
        std::array<Lane, kTileSide> shares{};
        for (size_t rank = 0; rank < kTileSide; ++rank) {
            shares[rank] = lanes[experts[rank]] + static_cast<float>(by_rank[rank]);
        }
        softmax_row(shares.data(), kTileSide);
        const auto found = std::ranges::find(experts, 0U);
        return found == experts.end() ? 0 : shares[found - experts.begin()];
    };
    const Pages& in = run[input_tensor];
    const Pages& out = run.result();
    const auto grid = BlockGrid::of_rows(in.shape());
    grid.for_each(1, [&](Block block, Lane* lanes) {
        in.read(block, lanes, grid.stride());
        for (size_t at = 0; at < block.rows * grid.stride(); at += grid.stride()) {
            lanes[at] = share_of_first({lanes + at, block.cols});
        }
        block.cols = 1;
        out.write(block, lanes, grid.stride());
    });
}

}  // namespace tilework

namespace ttnn_builtin::ops {

std::vector<Tensor> topk(const Tensor& input, uint32_t k, int dim, bool largest, bool sorted,
                         const OptionalMemoryConfig& memory_config, const std::optional<CoreRangeSet>& sub_core_grids,
                         const OptionalTensor& indices_tensor,
                         const std::optional<std::tuple<Tensor, Tensor>>& output_tensors, bool stable) {
    return launch(tilework::TopK{input, k, dim, largest, sorted, memory_config, sub_core_grids, indices_tensor,
                                 output_tensors, stable});
}

Tensor moe(const Tensor& input, const Tensor& expert_mask, const Tensor& topk_mask, uint16_t k,
           const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return launch(tilework::Moe{input, expert_mask, topk_mask, k, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
