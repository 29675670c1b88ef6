#include "tilework/ops/movement/windows.hpp"

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion_ops.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

constexpr int64_t kLargestDim = 0xFFFFFFFF;

Shape checked_shape(std::string_view op, const std::vector<int64_t>& dims) {
    return on_behalf_of(op, [&] { return Shape(dims); });
}

/// Reads a block of the plane that one matrix tiles without end.
void read_repeated(const Pages& in, const Block& block, Lane* lanes, size_t stride) {
    for (uint32_t row = 0; row < block.rows;) {
        const uint32_t top = (block.row + row) % in.height();
        const uint32_t rows = std::min(block.rows - row, in.height() - top);
        for (uint32_t col = 0; col < block.cols;) {
            const uint32_t left = (block.col + col) % in.width();
            const uint32_t cols = std::min(block.cols - col, in.width() - left);
            in.read({block.matrix, top, left, rows, cols}, lanes + row * stride + col, stride);
            col += cols;
        }
        row += rows;
    }
}

}  // namespace

Cut cut_of(std::string_view op, const Shape& old, const PerDim& begins, const PerDim& ends, const PerDim& steps) {
    CARD_REQUIRES(begins.values.size() == old.rank() && ends.values.size() == old.rank() &&
                      (steps.values.empty() || steps.values.size() == old.rank()),
                  "{}: the starts [{}], ends [{}] and steps [{}] must each have the rank of {}", op,
                  join(begins.values), join(ends.values), join(steps.values), old);
    Cut cut;
    for (uint32_t axis = 0; axis < old.rank(); ++axis) {
        const auto from_front = [&](int64_t position) { return position < 0 ? position + old[axis] : position; };
        const int64_t begin = from_front(begins.values[axis]);
        const int64_t end = from_front(ends.values[axis]);
        const int64_t step = steps.values.empty() ? 1 : steps.values[axis];
        CARD_REQUIRES(
            begin >= 0 && begin <= end && end <= old[axis] && step > 0,
            "{}: needs start <= end <= size and a positive step, but dimension {} of {} is cut from {} to {} by {}", op,
            axis, old, begins.values[axis], ends.values[axis], step);
        cut.start[axis] = begin;
        cut.step[axis] = std::min<int64_t>(step, std::max(old[axis], 1U));
        cut.shape.push_back(static_cast<uint32_t>(div_up(end - begin, step)));
    }
    return cut;
}

Slice slice_of(const Tensor& input, const PerDim& begins, const PerDim& ends, const PerDim& steps,
               const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
               const std::optional<Scalar>& pad_value, const OptionalCores& sub_core_grids) {
    const Cut cut = cut_of("slice", input.logical_shape(), begins, ends, steps);
    const bool has_steps = std::ranges::any_of(steps.values, [](int64_t step) { return step != 1; });
    return {input, cut.shape, cut.start, cut.step, has_steps, memory_config, output_tensor, pad_value, sub_core_grids};
}

bool Slice::takes_all() const { return shape == input.logical_shape() && !has_steps; }

bool Slice::takes_whole_tiles() const {
    const size_t rank = shape.rank();
    return has_tiles(input) && !has_steps && rank >= 2 && start[rank - 1] % kTileSide == 0 &&
           start[rank - 2] % kTileSide == 0;
}

std::optional<Tensor> Slice::view() const {
    const MemoryConfig& old = input.memory_config();
    const bool stays = !memory_config || *memory_config == old || *memory_config == old.with_shard_spec(std::nullopt);
    return takes_all() && stays && !output_tensor ? std::optional(input) : std::nullopt;
}

Tensor Slice::results() const {
    require_apart(kOp.name, input, output_tensor);
    padding_lane(kOp.name, pad_value, input.dtype());
    // Anything else goes through rows on a card.
    const bool keeps_dtype = takes_all() || takes_whole_tiles() || shape.volume() == 0 || input.device() == nullptr ||
                             (output_tensor && output_tensor->dtype() == input.dtype());
    return make_output(kOp.name, input,
                       {shape, keeps_dtype ? input.dtype() : regrouping_dtype(input.dtype()), input.layout()},
                       memory_config, output_tensor);
}

void Slice::run(const Run& run) const {
    const Window window{start, step};
    const Pages& out = run.result();
    // A card copies whole tiles, so what is cut off stays as padding, and may enter a block float's exponents later.
    if ((out.card() != nullptr || run.is_checked()) && !pad_value && takes_whole_tiles() && out.tiled() &&
        out.width() % kFaceSide != 0 && out.kind() == LaneKind::Float && !is_block_float(input.dtype()) &&
        start[shape.rank() - 1] + out.width() < run[input].width()) {
        copy_through_windows({&run[input], 1}, {&window, 1}, out.with_padding(), 0);
        return;
    }
    copy_through_windows({&run[input], 1}, {&window, 1}, out, padding_lane(kOp.name, pad_value, input.dtype()));
}

Tensors Split::pieces_of(const Tensor& whole, const OptionalMemoryConfig& memory) const {
    const Shape& shape = whole.logical_shape();
    std::vector<int64_t> begins(shape.rank());
    std::vector<int64_t> ends(shape.begin(), shape.end());
    Tensors pieces;
    pieces.reserve(sizes.size());
    for (const int64_t size : sizes) {
        ends[axis] = begins[axis] + size;
        pieces.push_back(slice(whole, begins, ends, {}, memory));
        begins[axis] = ends[axis];
    }
    return pieces;
}

Pad pad_around(const Tensor& input, const SmallVector<std::array<uint32_t, 2>>& padding, Scalar value,
               bool use_multicore, const OptionalMemoryConfig& memory_config, const OptionalCores& sub_core_grids) {
    const Shape& old = input.logical_shape();
    CARD_REQUIRES(padding.size() <= old.rank(), "pad: padding was given for {} dimensions of {}", padding.size(), old);
    std::vector<int64_t> dims(old.begin(), old.end());
    std::vector<int64_t> start(old.rank());
    for (size_t i = 0, axis = old.rank() - padding.size(); i < padding.size(); ++i, ++axis) {
        start[axis] = padding[i][0];
        dims[axis] += int64_t{padding[i][0]} + padding[i][1];
    }
    return {input, checked_shape("pad", dims), Shape(start), value, use_multicore, memory_config, sub_core_grids};
}

std::optional<Tensor> Pad::view() const {
    const bool adds_nothing = shape == input.logical_shape() && start.rank() == shape.rank() &&
                              std::ranges::all_of(start, [](uint32_t before) { return before == 0; });
    return adds_nothing ? std::optional(input) : std::nullopt;
}

Tensor Pad::results() const {
    const Shape& old = input.logical_shape();
    bool fits = shape.rank() == old.rank() && start.rank() == old.rank();
    for (uint32_t axis = 0; fits && axis < old.rank(); ++axis) {
        fits = uint64_t{start[axis]} + old[axis] <= shape[axis];
    }
    CARD_REQUIRES(fits, "{} placed at [{}] does not fit in {}", old, join(start), shape);
    padding_lane(kOp.name, value, input.dtype());
    return make_output(kOp.name, input, {shape, input.dtype(), input.layout()}, memory_config);
}

void Pad::run(const Run& run) const {
    Window window;
    for (uint32_t axis = 0; axis < start.rank(); ++axis) {
        window.start[axis] = -int64_t{start[axis]};
    }
    copy_through_windows({&run[input], 1}, {&window, 1}, run.result(), padding_lane(kOp.name, value, input.dtype()));
}

uint32_t Concat::axis() const { return axis_of(kOp.name, dim, tensors.front().logical_shape()); }

Shape joined_shape(const Tensors& tensors, uint32_t axis) {
    const Shape& shape = tensors.front().logical_shape();
    std::vector<int64_t> dims(shape.begin(), shape.end());
    dims[axis] = 0;
    for (const Tensor& tensor : tensors) {
        Shape others = tensor.logical_shape();
        if (others.rank() == shape.rank()) {
            others[axis] = shape[axis];
        }
        CARD_REQUIRES(others == shape, "{} and {} must agree outside dimension {}", shape, tensor.logical_shape(),
                      axis);
        dims[axis] += tensor.logical_shape()[axis];
    }
    return Shape(dims);
}

bool Concat::cuts_tiles() const {
    const uint32_t along = axis();
    return std::ranges::any_of(tensors, [&](const Tensor& tensor) {
        const Shape& shape = tensor.logical_shape();
        return has_tiles(tensor) && (shape.rank() == 1 || shape[along] != tensor.padded_shape()[along]);
    });
}

std::optional<Tensor> Concat::view() const {
    const bool stays = tensors.size() == 1 && !output_tensor &&
                       memory_config.value_or(DRAM_MEMORY_CONFIG) == tensors.front().memory_config();
    return stays ? std::optional(tensors.front()) : std::nullopt;
}

Tensor Concat::results() const {
    const Tensor& first = tensors.front();
    CARD_REQUIRES(!first.logical_shape().empty(), "cannot join tensors of {}", first.logical_shape());
    const Shape shape = joined_shape(tensors, axis());
    DataType dtype = tensors.size() > 1 && cuts_tiles() ? regrouping_dtype(first.dtype()) : first.dtype();
    for (const Tensor& tensor : tensors) {
        require_apart(kOp.name, tensor, output_tensor);
        CARD_REQUIRES(regrouping_dtype(tensor.dtype()) == regrouping_dtype(first.dtype()),
                      "All Tensors should have same dtypes, but got {} and {}", first.tensor_spec(),
                      tensor.tensor_spec());
        dtype = tensor.dtype() == first.dtype() ? dtype : regrouping_dtype(dtype);
    }
    return make_output(kOp.name, first, {shape, result_dtype(std::nullopt, output_tensor, dtype), first.layout()},
                       memory_config.value_or(DRAM_MEMORY_CONFIG), output_tensor);
}

void Concat::run(const Run& run) const {
    const uint32_t along = axis();
    std::vector<Window> windows(tensors.size());
    for (size_t i = 1; i < tensors.size(); ++i) {
        windows[i].start[along] = windows[i - 1].start[along] - tensors[i - 1].logical_shape()[along];
    }
    copy_through_windows(pages_of(run, tensors), windows, run.result(), std::nullopt);
}

Shape Repeat::result_shape() const {
    Shape shape;
    for (auto n = static_cast<uint32_t>(std::max(counts.rank(), input.logical_shape().rank())); n > 0; --n) {
        const uint64_t size = uint64_t{input.logical_shape().from_end(n)} * counts.from_end(n);
        CARD_REQUIRES(size <= kLargestDim, "the size of {} repeated [{}] times overflows", input.logical_shape(),
                      join(counts));
        shape.push_back(static_cast<uint32_t>(size));
    }
    return shape;
}

std::optional<Tensor> Repeat::view() const {
    const MemoryConfig& old = input.memory_config();
    const bool stays = !memory_config || *memory_config == old || *memory_config == old.with_shard_spec(std::nullopt);
    const bool is_once = std::ranges::all_of(counts, [](uint32_t count) { return count == 1; });
    return is_once && stays && !output_tensor ? reshaped_view(input, result_shape()) : std::nullopt;
}

Tensor Repeat::results() const {
    require_apart(kOp.name, input, output_tensor);
    return make_output(kOp.name, input, {result_shape(), input.dtype(), input.layout()}, memory_config, output_tensor);
}

void Repeat::run(const Run& run) const {
    const Pages& in = run[input];
    const Pages& out = run.result();
    const Shape old = in.shape().to_rank(out.shape().rank());
    const auto matrix_of = [&](const Block& block) {
        Index position = matrix_position(out.shape(), block.matrix);
        for (uint32_t axis = 0; axis < old.rank(); ++axis) {
            position[axis] %= old[axis];
        }
        return matrix_at(old, position);
    };
    if (in.width() == out.width() || in.width() % kTileSide == 0) {
        copy_rows(in, out, in.width(), [&](const Block& block, std::span<RowStart> starts) {
            const uint64_t top = in.first_row(matrix_of(block));
            uint32_t row = block.row % in.height();
            for (RowStart& start : starts) {
                start = {top + row, block.col % in.width()};
                row = row + 1 == in.height() ? 0 : row + 1;
            }
        });
        return;
    }
    produce_copy(in, out, std::nullopt, [&](Block block, Lane* lanes, size_t stride) {
        block.matrix = matrix_of(block);
        read_repeated(in, block, lanes, stride);
    });
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor slice(const Tensor& input, const PerDim& begins, const PerDim& ends, const PerDim& steps,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
             const std::optional<Scalar>& pad_value) {
    return launch(slice_of(input, begins, ends, steps, memory_config, output_tensor, pad_value, std::nullopt));
}

std::vector<Tensor> split(const Tensor& input, int64_t split_size, int64_t dim,
                          const OptionalMemoryConfig& memory_config) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(split_size > 0 && !shape.empty(), "split: cannot cut {} into pieces of {}", shape, split_size);
    const int64_t size = shape[axis_of("split", dim, shape)];
    SmallVector<int64_t> sizes(size / split_size, split_size);
    if (size % split_size != 0 || size == 0) {
        sizes.push_back(size % split_size);
    }
    return split(input, sizes, dim, memory_config);
}

std::vector<Tensor> split(const Tensor& input, const SmallVector<int64_t>& split_sizes, int64_t dim,
                          const OptionalMemoryConfig& memory_config) {
    const Shape& shape = input.logical_shape();
    const uint32_t axis = axis_of("split", dim, shape);
    const bool sizes_fit =
        std::ranges::all_of(split_sizes, [](int64_t size) { return size >= 0 && size <= kLargestDim; });
    CARD_REQUIRES(!shape.empty() && sizes_fit && std::reduce(split_sizes.begin(), split_sizes.end()) == shape[axis],
                  "split: the sizes [{}] must add up to dimension {} of {}", join(split_sizes), dim, shape);
    return launch(Split{input, split_sizes, axis, memory_config});
}

Tensor pad(const Tensor& input, const SmallVector<std::array<uint32_t, 2>>& padding, Scalar value, bool use_multicore,
           const OptionalMemoryConfig& memory_config) {
    return launch(pad_around(input, padding, value, use_multicore, memory_config, std::nullopt));
}

Tensor pad(const Tensor& input, const PerDim& output_shape, const PerDim& input_start, Scalar value, bool use_multicore,
           const OptionalMemoryConfig& memory_config) {
    return launch(Pad{input, checked_shape("pad", output_shape.values), checked_shape("pad", input_start.values), value,
                      use_multicore, memory_config});
}

Tensor concat(const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor) {
    return launch(Concat{tensors, dim, memory_config, output_tensor});
}

Tensor repeat(const Tensor& input, const PerDim& repeats, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor) {
    return launch(Repeat{input, checked_shape("repeat", repeats.values), memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
