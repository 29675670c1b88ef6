#include "tilework/ops/movement/permute.hpp"

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {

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

namespace {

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

/// From one position along an axis to the next.
uint64_t stored_rows_apart(const Pages& pages, uint32_t axis) {
    const Shape& padded = pages.layout().padded;
    uint64_t rows = 1;
    for (uint32_t n = 2; n < pages.shape().rank() - axis; ++n) {
        rows *= padded.from_end(n);
    }
    return rows;
}

/// For an order that keeps the last dimension.
void permute_rows(const Pages& in, const Order& order, const Pages& out) {
    const size_t last = order.size() - 1;
    std::array<uint64_t, kMaxRank> rows_apart{};  // along each of the result's axes
    for (size_t axis = 0; axis < last; ++axis) {
        rows_apart[axis] = stored_rows_apart(in, order[axis]);
    }
    copy_rows(in, out, out.width(), [&](const Block& block, std::span<RowStart> starts) {
        Index at = matrix_position(out.shape(), block.matrix);
        at[last - 1] = block.row;
        uint64_t row = 0;
        for (size_t axis = 0; axis < last; ++axis) {
            row += static_cast<uint64_t>(at[axis]) * rows_apart[axis];
        }
        for (RowStart& start : starts) {
            start = {std::exchange(row, row + rows_apart[last - 1]), block.col};
        }
    });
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
        const uint64_t step = stored_rows_apart(in, order[last - 1]);
        if (in.value_bytes() > 1 && block.cols % kTileSide == 0 && std::in_range<uint32_t>(step)) {
            Block source{matrix_at(in.shape(), position), static_cast<uint32_t>(at[landing]), block.col, block.rows,
                         block.cols};
            for (size_t layer = 0; layer < layers; ++layer, ++at[landing], ++source.row) {
                block.matrix = matrix_at(out.shape(), at);
                copy_block(in, source, out, block, static_cast<uint32_t>(step));
            }
            return;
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
void permute_once(const Pages& in, const Order& order, const Pages& out, std::optional<Lane> pad) {
    const size_t last = order.size() - 1;
    const auto landing = static_cast<uint32_t>(std::ranges::find(order, last - 1) - order.begin());
    if (order[last] == last && (!pad || out.shape() == out.layout().padded)) {
        if (landing + 1 < last && in.tiled()) {
            permute_rows_apart(in, order, landing, out.copying_from(in));
        } else {
            permute_rows(in, order, out);
        }
        return;
    }
    produce_copy(in, out, pad, [&](const Block& block, Lane* lanes, size_t stride) {
        Index at = matrix_position(out.shape(), block.matrix);
        at[last - 1] = block.row;
        at[last] = block.col;
        Index position{};
        for (size_t axis = 0; axis <= last; ++axis) {
            position[order[axis]] = at[axis];
        }
        if (order[last] == last) {
            gather_rows(in, position, order[last - 1], block, lanes, stride);
        } else {
            const Scratch upright(size_t{block.cols} * block.rows);
            gather_rows(in, position, order[last], {0, 0, block.row, block.cols, block.rows}, upright.data(),
                        block.rows);
            transpose_lanes(upright.data(), block.rows, lanes, stride, block.cols, block.rows);
        }
    });
}

void permute_into(const Run& run, const Tensor& input, Order order, std::optional<Lane> pad) {
    if (order.size() < 2) {
        convert_pages(run[input], run.result(), pad);
        return;
    }
    const auto last = static_cast<uint32_t>(order.size() - 1);
    const auto landing = static_cast<uint32_t>(std::ranges::find(order, last) - order.begin());
    if (landing + 1 >= last) {
        permute_once(run[input], order, run.result(), pad);
        return;
    }
    // Values along a row would scatter over many matrices: transpose them into rows first, then move whole rows.
    std::swap(order[landing], order[last - 1]);
    const Tensor halfway =
        run.scratch(permuted_shape(input.logical_shape(), order), regrouping_dtype(input.dtype()), Layout::ROW_MAJOR);
    permute_once(run[input], order, run[halfway], std::nullopt);
    permute_once(run[halfway], swapping(order.size(), landing, last - 1), run.result(), pad);
}

struct SwapWithLast {
    static constexpr OpInfo kOp{.name = "swap_with_last"};
    Tensor input;
    Order order;
    DataType dtype;
    OptionalTensor output;
    std::string op;
    TILEWORK_ARGUMENTS(input, order, dtype, output, op)

    std::string_view name() const { return op; }
    Tensor results() const {
        return make_output(op, input, {permuted_shape(input.logical_shape(), order), dtype, Layout::ROW_MAJOR},
                           DRAM_MEMORY_CONFIG, output);
    }
    Tensor plan(Planner& card) const {
        Tensor swapped = results();
        moving_program(card, "PermuteDeviceOperation", input, swapped).tiles(6, regrouping_dtype(dtype));
        return swapped;
    }
    void run(const Run& run) const { permute_into(run, input, order, std::nullopt); }
};

}  // namespace

Tensor swap_with_last(std::string_view op, const Tensor& input, uint32_t axis, DataType dtype,
                      const OptionalTensor& output) {
    const size_t rank = input.logical_shape().rank();
    return launch(
        SwapWithLast{input, swapping(rank, axis, static_cast<uint32_t>(rank - 1)), dtype, output, std::string(op)});
}

bool Permute::changes_nothing() const {
    // In tiles, the last two dimensions are whole tiles even where their size is 1.
    const Shape& shape = input.logical_shape();
    const size_t paged = has_tiles(input) ? 2 : (is_transpose && shape.rank() <= 4 ? 0 : 1);
    for (uint32_t axis = 0; axis < order.size(); ++axis) {
        if (order[axis] != axis && (shape[axis] != 1 || axis + paged >= order.size())) {
            return false;
        }
    }
    return true;
}

std::optional<Tensor> Permute::view() const {
    const bool stays = input.device() == nullptr
                           ? is_transpose
                           : memory_config.value_or(input.memory_config()) == input.memory_config();
    return stays && changes_nothing() ? std::optional(input) : std::nullopt;
}

Tensor Permute::results() const {
    require_on_device(name(), input);
    padding_lane(name(), pad_value, input.dtype());
    return make_output(name(), input, {permuted_shape(input.logical_shape(), order), input.dtype(), input.layout()},
                       memory_config);
}

void Permute::run(const Run& run) const {
    permute_into(run, input, order, padding_lane(name(), pad_value, input.dtype()));
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor permute(const Tensor& input, const SmallVector<int64_t>& dims, const OptionalMemoryConfig& memory_config,
               std::optional<Scalar> pad_value) {
    const Shape& shape = input.logical_shape();
    Order order;
    for (const int64_t dim : dims) {
        order.push_back(axis_of("permute", dim, shape));
    }
    CARD_REQUIRES(std::ranges::is_permutation(order, swapping(shape.rank(), 0, 0)),
                  "permute: [{}] must name each dimension of {} once", join(dims), shape);
    return launch(Permute{input, std::move(order), memory_config, pad_value});
}

Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2, const OptionalMemoryConfig& memory_config,
                 std::optional<Scalar> pad_value) {
    const Shape& shape = input.logical_shape();
    const Order order = swapping(shape.rank(), axis_of("transpose", dim1, shape), axis_of("transpose", dim2, shape));
    return launch(Permute{input, order, memory_config, pad_value, true});
}

}  // namespace ttnn_builtin::ops
