#include "tilework/ops/movement/permute.hpp"

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

/// For each dimension of the result, the dimension of the input that it comes from.
using Order = std::vector<uint32_t>;

Shape permuted_shape(const Shape& shape, const Order& order) {
    Shape result;
    for (const uint32_t axis : order) {
        result.push_back(shape[axis]);
    }
    return result;
}

Order swapping(size_t rank, uint32_t first, uint32_t second) {
    Order order(rank);
    std::iota(order.begin(), order.end(), 0);
    if (rank != 0) {
        std::swap(order[first], order[second]);
    }
    return order;
}

/// Reads `block.rows` input rows that start at `position` and follow one another along `axis`.
void gather_rows(const Pages& in, Index position, uint32_t axis, Block block, Lane* lanes, size_t stride) {
    const size_t height_axis = in.shape().rank() - 2;
    const uint32_t count = block.rows;
    block.rows = axis == height_axis ? count : 1;
    for (uint32_t row = 0; row < count; row += block.rows, ++position[axis]) {
        block.matrix = matrix_at(in.shape(), position);
        block.row = static_cast<uint32_t>(position[height_axis]);
        in.read(block, lanes + row * stride, stride);
    }
}

/// For an order that keeps the last dimension, and takes the input's rows to the result's batch dimension `landing`.
/// Each block is made in several of the result's matrices at once, so that the input is not read a row at a time.
void permute_rows_apart(const Pages& in, const Order& order, uint32_t landing, const Pages& out) {
    constexpr uint32_t kLayers = kFaceSide;
    const size_t last = order.size() - 1;
    Shape layered = out.shape();
    layered[landing] = div_up(layered[landing], kLayers);
    const BlockGrid grid(layered, kTileSide, out.height() > kFaceSide ? 2 * kTileSide : 4 * kTileSide);
    grid.for_each(kLayers, [&](Block block, Lane* lanes) {
        Index at = matrix_position(layered, block.matrix);
        at[landing] *= kLayers;
        const auto layers = static_cast<uint32_t>(std::min<int64_t>(kLayers, in.height() - at[landing]));
        Index position{};
        for (size_t axis = 0; axis < last; ++axis) {
            position[order[axis]] = axis + 1 == last ? block.row : at[axis];
        }
        const size_t pitch = kLayers * grid.stride();
        for (size_t row = 0; row < block.rows; ++row, ++position[order[last - 1]]) {
            in.read(
                {matrix_at(in.shape(), position), static_cast<uint32_t>(at[landing]), block.col, layers, block.cols},
                lanes + row * pitch, grid.stride());
        }
        for (size_t layer = 0; layer < layers; ++layer, ++at[landing]) {
            block.matrix = matrix_at(out.shape(), at);
            out.write(block, lanes + layer * grid.stride(), pitch);
        }
    });
}

/// One pass, for orders that leave the input's last dimension among the last two.
void permute_once(std::string_view op, const Tensor& input, const Order& order, const Tensor& output,
                  std::optional<Lane> pad) {
    launch(op, {input}, output, [=](std::span<const Pages> inputs, const Pages& out) {
        const size_t last = order.size() - 1;
        const auto landing = static_cast<uint32_t>(std::ranges::find(order, last - 1) - order.begin());
        if (order[last] == last && landing + 1 < last && inputs[0].tiled() && !pad) {
            permute_rows_apart(inputs[0], order, landing, out.copying_from(inputs[0]));
            return;
        }
        produce_copy(inputs[0], out, pad, [&](const Block& block, Lane* lanes, size_t stride) {
            Index at = matrix_position(out.shape(), block.matrix);
            at[last - 1] = block.row;
            at[last] = block.col;
            Index position{};
            for (size_t axis = 0; axis <= last; ++axis) {
                position[order[axis]] = at[axis];
            }
            if (order[last] == last) {
                gather_rows(inputs[0], position, order[last - 1], block, lanes, stride);
            } else {
                const Scratch upright(size_t{block.cols} * block.rows);
                gather_rows(inputs[0], position, order[last], {0, 0, block.row, block.cols, block.rows}, upright.data(),
                            block.rows);
                transpose_lanes(upright.data(), block.rows, lanes, stride, block.cols, block.rows);
            }
        });
    });
}

void permute_into(std::string_view op, const Tensor& input, Order order, const Tensor& output,
                  std::optional<Scalar> pad_value) {
    if (order.size() < 2) {
        convert_into(op, input, output, pad_value);
        return;
    }
    const std::optional<Lane> pad = padding_lane(op, pad_value, output.dtype());
    const auto last = static_cast<uint32_t>(order.size() - 1);
    const auto landing = static_cast<uint32_t>(std::ranges::find(order, last) - order.begin());
    if (landing + 1 >= last) {
        permute_once(op, input, order, output, pad);
        return;
    }
    // Values along a row would scatter over many matrices: transpose them into rows first, then move whole rows.
    std::swap(order[landing], order[last - 1]);
    const OutputSpec spec{permuted_shape(input.logical_shape(), order), regrouping_dtype(input.dtype()),
                          Layout::ROW_MAJOR};
    const Tensor halfway = make_output(op, input, spec, DRAM_MEMORY_CONFIG);
    permute_once(op, input, order, halfway, std::nullopt);
    permute_once(op, halfway, swapping(order.size(), landing, last - 1), output, pad);
}

Tensor permuted(std::string_view op, const Tensor& input, const Order& order, const OptionalMemoryConfig& memory,
                std::optional<Scalar> pad_value) {
    require_on_device(op, input);
    Tensor output =
        make_output(op, input, {permuted_shape(input.logical_shape(), order), input.dtype(), input.layout()}, memory);
    permute_into(op, input, order, output, pad_value);
    return output;
}

}  // namespace

Tensor swap_with_last(std::string_view op, const Tensor& input, uint32_t axis, DataType dtype,
                      const OptionalTensor& output) {
    const size_t rank = input.logical_shape().rank();
    const Order order = swapping(rank, axis, static_cast<uint32_t>(rank - 1));
    const OutputSpec spec{permuted_shape(input.logical_shape(), order), dtype, Layout::ROW_MAJOR};
    Tensor swapped = make_output(op, input, spec, DRAM_MEMORY_CONFIG, output);
    permute_into(op, input, order, swapped, std::nullopt);
    return swapped;
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor permute(const Tensor& input, const SmallVector<int64_t>& dims, const OptionalMemoryConfig& memory_config,
               std::optional<Scalar> pad_value) {
    const Shape& shape = input.logical_shape();
    Order order;
    for (const int64_t dim : dims) {
        order.push_back(axis_of("permute", dim, shape));
    }
    TT_FATAL(std::ranges::is_permutation(order, swapping(shape.rank(), 0, 0)),
             "permute: [{}] must name each dimension of {} once", join(dims), shape);
    return permuted("permute", input, order, memory_config, pad_value);
}

Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2, const OptionalMemoryConfig& memory_config,
                 std::optional<Scalar> pad_value) {
    const Shape& shape = input.logical_shape();
    const Order order = swapping(shape.rank(), axis_of("transpose", dim1, shape), axis_of("transpose", dim2, shape));
    return permuted("transpose", input, order, memory_config, pad_value);
}

}  // namespace ttnn::TILEWORK_CURRENT
