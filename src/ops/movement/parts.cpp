#include "tilework/ops/movement/parts.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/slice_programs.hpp"
#include "tilework/ops/movement/positions.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/card_steps.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

std::vector<int64_t> bounds_on_host(const Tensor& bounds) {
    std::optional<std::vector<int64_t>> values;
    for (const Tensor& part : tt::tt_metal::distributed::get_device_tensors(bounds)) {
        const auto own = bounds.dtype() == DataType::INT32 ? PerDim(part.to_vector<int32_t>()).values
                                                           : PerDim(part.to_vector<uint32_t>()).values;
        CARD_REQUIRES(values.value_or(own) == own,
                      "slice: the bounds must be the same on every chip, or num_devices given");
        values = own;
    }
    return values.value_or(std::vector<int64_t>());
}

/// One of equal parts, whose start the device reads.
struct SliceAtTensor {
    static constexpr OpInfo kOp{.name = "slice"};
    Tensor input;
    Tensor begins;
    uint32_t dim;
    uint32_t parts;
    OptionalMemoryConfig memory_config;
    OptionalTensor output;
    std::optional<Scalar> pad_value;
    TILEWORK_ARGUMENTS(input, begins, dim, parts, memory_config, output, pad_value)

    Tensor results() const {
        require_apart(kOp.name, input, output);
        Shape shape = input.logical_shape();
        CARD_REQUIRES(dim < shape.rank() && parts != 0 && shape[dim] % parts == 0,
                      "dimension {} of {} does not divide among {} devices", dim, shape, parts);
        shape[dim] /= parts;
        return make_output(kOp.name, input, {shape, input.dtype(), input.layout()}, memory_config, output);
    }

    Tensor plan(Planner& card) const {
        Tensor part = results();
        card.program("SliceDeviceOperation", card.cores_for(tiles_in_all(part)))
            .tiles(3, input.dtype())
            .maps({input}, part)
            .does(traffic(input, part, 1));
        return part;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        const Pages& first = run[begins];
        const Pages& out = run.result();
        const std::optional<Lane> pad = padding_lane(kOp.name, pad_value, input.dtype());
        const Shape from = as_matrices(in.shape());
        const Shape to = as_matrices(out.shape());
        const uint32_t rank = first.width();
        const Scratch given(rank);
        first.read({0, 0, 0, 1, rank}, given.data(), rank);
        Index start{};
        for (uint32_t i = 0; i < rank; ++i) {
            const uint32_t axis = axis_in_matrices(out.shape(), i);
            start[axis] = static_cast<int64_t>(value_of(given.data()[i], first.kind()));
            TT_FATAL(start[axis] >= 0 && start[axis] + to[axis] <= from[axis],
                     "{} does not fit in {} when dimension {} starts at {}", out.shape(), in.shape(), i, start[axis]);
        }
        produce_copy(in, out, pad, [&](const Block& block, Lane* lanes, size_t stride) {
            Index position = row_position(to, block, 0);
            std::ranges::transform(position, start, position.begin(), std::plus());
            Block source = run_at(from, position, block.cols);
            source.rows = block.rows;
            in.read(source, lanes, stride);
        });
    }
};

/// Which of `count` positions from `start`, `step` apart, is `position`; or none.
std::optional<int64_t> step_reaching(int64_t position, int64_t start, int64_t step, int64_t count) {
    const int64_t distance = position - start;
    return distance >= 0 && distance % step == 0 && distance / step < count ? std::optional(distance / step)
                                                                            : std::nullopt;
}

/// Puts `part` into a block of `whole`, at the positions that the window's start and step give.
void write_part(const Pages& part, const Window& window, const Pages& whole, const Block& block, Lane* lanes) {
    const Shape from = as_matrices(part.shape());
    const Shape to = as_matrices(whole.shape());
    const auto last = static_cast<uint32_t>(to.rank() - 1);
    const int64_t start = window.start[last];
    const int64_t step = window.step[last];
    const auto steps_below = [&](int64_t col) {
        return std::min<int64_t>(div_up(std::max<int64_t>(col - start, 0), step), from[last]);
    };
    const int64_t first = steps_below(block.col);
    const auto count = static_cast<uint32_t>(steps_below(int64_t{block.col} + block.cols) - first);
    const Scratch values(count);
    for (uint32_t row = 0; row < block.rows && count != 0; ++row) {
        Index position = row_position(to, block, row);
        bool is_inside = true;
        for (uint32_t axis = 0; axis < last && is_inside; ++axis) {
            const auto found = step_reaching(position[axis], window.start[axis], window.step[axis], from[axis]);
            is_inside = found.has_value();
            position[axis] = found.value_or(0);
        }
        if (!is_inside) {
            continue;
        }
        position[last] = first;
        part.read(run_at(from, position, count), values.data(), count);
        const Block target{block.matrix, block.row + row, block.col, 1, block.cols};
        whole.read(target, lanes, block.cols);
        for (uint32_t i = 0; i < count; ++i) {
            lanes[start + (first + i) * step - block.col] = values.data()[i];
        }
        whole.write(target, lanes, block.cols);
    }
}

}  // namespace

Tensors Chunk::compose() const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(chunks > 0, "Number of chunks must be greater than zero");
    CARD_REQUIRES(!shape.empty(), "cannot cut {}", shape);
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    const int64_t size = shape[axis];
    std::vector<int64_t> begins(shape.rank());
    std::vector<int64_t> ends(shape.begin(), shape.end());
    Tensors pieces;
    for (; begins[axis] < size; begins[axis] = ends[axis]) {
        ends[axis] = std::min(begins[axis] + div_up(size, int64_t{chunks}), size);
        pieces.push_back(ttnn::slice(input_tensor, begins, ends));
    }
    return pieces;
}

Tensor SliceWrite::results() const {
    require_apart(kOp.name, input_tensor, output_tensor);
    const DataType from = input_tensor.dtype();
    const DataType to = output_tensor.dtype();
    CARD_REQUIRES(from == to || (is_floating_point(from) && is_floating_point(to)), "cannot write {} into {}", from,
                  to);
    const Shape part = cut_of(kOp.name, output_tensor.logical_shape(), start, end, step).shape;
    CARD_REQUIRES(part.volume() == input_tensor.logical_volume(), "the input is {}, but the part of {} is {}",
                  input_tensor.logical_shape(), output_tensor.logical_shape(), part);
    return output_tensor;
}

/// But for shards, a card writes only rows, so it untilizes both tensors and tilizes the whole output again.
Tensor SliceWrite::plan(Planner& card) const {
    const Shape& shape = input_tensor.logical_shape();
    const Shape part = cut_of(kOp.name, output_tensor.logical_shape(), start, end, step).shape;
    const bool in_shards = input_tensor.has_2d_shards();
    CARD_REQUIRES(!output_tensor.has_2d_shards(), "Slice Write doesn't support sharded output tensors, but it is in {}",
                  output_tensor.memory_config());
    if (part.volume() == 0) {
        return output_tensor;
    }
    CARD_REQUIRES(!in_shards || shape.rank() == 4, "Sharded input tensor should be of rank 4, but is {}", shape);
    CARD_REQUIRES(shape == part || (in_shards && matrix_count(shape) == 1),
                  "Size of the slice being written, {}, should match the size of the input tensor, {}", part, shape);
    if (const std::optional<ShardSpec>& shards = input_tensor.shard_spec()) {
        CARD_REQUIRES(std::ranges::all_of(step, [](int64_t one) { return one == 1; }),
                      "Step is not supported for sharded slice_write operation, but is [{}]", join(step));
        add_slice_write(card, shards->grid, input_tensor, output_tensor);
        return output_tensor;
    }
    const Tensor rows = ttnn::to_layout(input_tensor, Layout::ROW_MAJOR);
    const Tensor whole = ttnn::to_layout(output_tensor, Layout::ROW_MAJOR);
    const uint64_t row = round_up(bytes_in_a_row(rows), card.chip().dram_alignment);
    add_slice_write(card, card.cores_for(rows_in_all(rows)), rows, whole)
        .buffer(2 * row * std::clamp<uint64_t>(4096 / row, 1, 32))
        .keyed_by(rows, whole, start.empty() ? 0 : start.back(), step);
    ttnn::to_layout(whole, output_tensor.layout());
    return output_tensor;
}

void SliceWrite::run(const Run& run) const {
    const Pages& out = run.result();
    const Cut cut = cut_of(kOp.name, out.shape(), start, end, step);
    Window window;
    for (uint32_t i = 0; i < cut.shape.rank(); ++i) {
        window.start[axis_in_matrices(cut.shape, i)] = cut.start[i];
        window.step[axis_in_matrices(cut.shape, i)] = cut.step[i];
    }
    const Tensor part = ttnn::reshape(run.tensor(input_tensor), cut.shape);
    const Pages& in = run[part];
    BlockGrid::of_about(kBlockLanes, out.shape(), false).for_each(1, [&](const Block& block, Lane* lanes) {
        write_part(in, window, out, block, lanes);
    });
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

std::vector<Tensor> chunk(const Tensor& input, uint32_t chunks, int dim) { return launch(Chunk{input, chunks, dim}); }

Tensor slice(const Tensor& input, const Tensor& begins, const Tensor& ends, const PerDim& steps,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
             const std::optional<Scalar>& pad_value, std::optional<uint32_t> slice_dim,
             std::optional<uint32_t> num_devices) {
    const Shape& shape = input.logical_shape();
    for (const Tensor& bounds : {begins, ends}) {
        CARD_REQUIRES(
            bounds.logical_shape() == Shape{static_cast<uint32_t>(shape.rank())} &&
                (bounds.dtype() == DataType::UINT32 || bounds.dtype() == DataType::INT32),
            "slice: the start and end tensors must be in 1D shape, with a 32-bit integer for each dimension of "
            "{}, but one is {} of {}",
            shape, bounds.logical_shape(), bounds.dtype());
    }
    const bool is_dense = std::ranges::all_of(steps.values, [](int64_t step) { return step == 1; });
    if (!slice_dim || !num_devices || !is_dense || input.layout() != Layout::TILE || begins.device() == nullptr) {
        return slice(input, bounds_on_host(begins), bounds_on_host(ends), steps, memory_config, output_tensor,
                     pad_value);
    }
    return launch(SliceAtTensor{input, begins, *slice_dim, *num_devices, memory_config, output_tensor, pad_value});
}

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

using namespace tilework;

Tensor slice_write(const Tensor& input, const Tensor& output, const PerDim& begins, const PerDim& ends,
                   const PerDim& steps) {
    return launch(SliceWrite{input, output, begins.values, ends.values, steps.values});
}

}  // namespace ttnn_builtin::experimental
