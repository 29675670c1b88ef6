#include "tilework/ops/movement/rearrange.hpp"

#include <ranges>

#include "tilework/base/text.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/positions.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

/// For a position along one dimension of the result, the input's position along it.
using Origin = FunctionRef<int64_t(uint32_t axis, int64_t position)>;

/// Fills `out`, which has the input's rank. Axes are numbered as in `as_matrices`.
void pick_into(const Pages& in, const Pages& out, Origin origin) {
    const Shape from = as_matrices(in.shape());
    const Shape to = as_matrices(out.shape());
    const auto last = static_cast<uint32_t>(to.rank() - 1);
    const auto origin_of_matrix = [&](const Block& block) {
        Index position = row_position(to, block, 0);
        for (uint32_t axis = 0; axis + 1 < last; ++axis) {
            position[axis] = origin(axis, position[axis]);
        }
        return position;
    };
    if (std::ranges::all_of(std::views::iota(0U, out.width()),
                            [&](uint32_t col) { return origin(last, col) == col; })) {
        copy_rows(in, out, out.width(), [&](const Block& block, std::span<RowStart> starts) {
            const uint64_t top = in.first_row(matrix_at(from, origin_of_matrix(block)));
            for (uint32_t row = 0; row < block.rows; ++row) {
                starts[row] = {top + origin(last - 1, block.row + row), block.col};
            }
        });
        return;
    }
    produce_copy(in, out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
        std::vector<uint32_t> cols(block.cols);
        for (uint32_t col = 0; col < block.cols; ++col) {
            cols[col] = static_cast<uint32_t>(origin(last, block.col + col));
        }
        Index position = origin_of_matrix(block);
        for (uint32_t row = 0; row < block.rows;) {
            position[last - 1] = origin(last - 1, block.row + row);
            Block rows = run_at(from, position, 0);
            while (row + rows.rows < block.rows &&
                   origin(last - 1, block.row + row + rows.rows) == rows.row + rows.rows) {
                ++rows.rows;
            }
            read_columns(in, rows, cols, lanes + row * stride, stride);
            row += rows.rows;
        }
    });
}

/// For each dimension of `as_matrices(shape)`, where the result's first position comes from.
Index roll_offsets(const Shape& shape, const SmallVector<int64_t>& shifts, const SmallVector<int64_t>& dims) {
    CARD_REQUIRES(shifts.size() == dims.size(), "Roll expects shifts [{}] and dims [{}] to have the same length",
                  join(shifts), join(dims));
    const Shape sizes = as_matrices(shape);
    Index offsets{};
    for (size_t i = 0; i < dims.size(); ++i) {
        const uint32_t axis = axis_in_matrices(shape, axis_of("roll", dims[i], shape));
        const int64_t size = std::max(sizes[axis], 1U);
        offsets[axis] = (offsets[axis] + size - shifts[i] % size) % size;
    }
    return offsets;
}

void roll_pages(const Pages& in, const Index& offsets, const Pages& out) {
    const Shape sizes = as_matrices(in.shape());
    pick_into(in, out, [&](uint32_t axis, int64_t position) {
        const int64_t moved = position + offsets[axis];
        return moved < sizes[axis] ? moved : moved - sizes[axis];
    });
}

struct ConcatInGroups {
    static constexpr OpInfo kOp{.name = "concat"};
    Tensors tensors;
    int dim;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    uint32_t groups;
    TILEWORK_ARGUMENTS(tensors, dim, memory_config, output_tensor, groups)

    Tensor results() const {
        const Tensor joined = ttnn::concat(tensors, dim);
        const uint32_t axis = axis_of(kOp.name, dim, joined.logical_shape());
        for (const Tensor& tensor : tensors) {
            CARD_REQUIRES(groups != 0 && tensor.logical_shape()[axis] % groups == 0,
                          "dimension {} of {} does not divide into {} groups", dim, tensor.logical_shape(), groups);
        }
        return make_output(kOp.name, joined, {joined.logical_shape(), joined.dtype(), joined.layout()},
                           memory_config.value_or(DRAM_MEMORY_CONFIG), output_tensor);
    }

    /// The groups of a lone tensor stay in order.
    std::optional<Tensor> view() const {
        const bool stays = tensors.size() == 1 && !output_tensor &&
                           memory_config.value_or(DRAM_MEMORY_CONFIG) == tensors[0].memory_config();
        return stays ? std::optional(tensors[0]) : std::nullopt;
    }

    Tensor plan(Planner& /*card*/) const {
        const MemoryConfig& memory = tensors[0].memory_config();
        CARD_REQUIRES(!memory.has_2d_shards() || memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                      "Groups > 1 is only supported on height-sharded tensors, but the first is in {}", memory);
        return ttnn::concat(tensors, dim, memory_config, output_tensor);
    }

    void run(const Run& run) const {
        Tensors inputs(tensors.size());
        std::ranges::transform(tensors, inputs.begin(), [&](const Tensor& tensor) { return run.tensor(tensor); });
        const Tensor joined = ttnn::concat(inputs, dim);
        const Shape& shape = joined.logical_shape();
        const uint32_t axis = axis_of(kOp.name, dim, shape);
        std::vector<uint32_t> origins;
        for (uint32_t group = 0; group < groups && origins.size() < shape[axis]; ++group) {
            uint32_t start = 0;
            for (const Tensor& tensor : tensors) {
                const uint32_t size = tensor.logical_shape()[axis] / groups;
                for (uint32_t i = 0; i < size; ++i) {
                    origins.push_back(start + group * size + i);
                }
                start += size * groups;
            }
        }
        const uint32_t along = axis_in_matrices(shape, axis);
        pick_into(run[joined], run.result(),
                  [&](uint32_t at, int64_t position) -> int64_t { return at == along ? origins[position] : position; });
    }
};

Shape shape_from(std::initializer_list<uint64_t> dims) { return Shape(std::span(dims)); }

}  // namespace

Tensor Expand::compose() const {
    const Shape& old = input_tensor.logical_shape();
    std::vector<int64_t> counts = output_shape;
    CARD_REQUIRES(counts.size() >= old.rank(), "Output rank must be >= input rank, but [{}] was asked of {}",
                  join(counts), old);
    for (uint32_t n = 1; n <= old.rank(); ++n) {
        int64_t& count = counts[counts.size() - n];
        const bool stays = count == -1 || count == old.from_end(n);
        CARD_REQUIRES(stays || old.from_end(n) == 1,
                      "Only size 1 dimensions can be expanded in the output shape, but [{}] was asked of {}",
                      join(output_shape), old);
        count = stays ? 1 : count;
    }
    return repeat(input_tensor, counts, memory_config);
}

std::optional<Tensor> RepeatInterleave::view() const {
    axis_of(kOp.name, dim, input_tensor.logical_shape());
    const bool stays = !memory_config || memory_config == input_tensor.memory_config();
    return repeats == 1 && stays ? std::optional(input_tensor) : std::nullopt;
}

Tensor RepeatInterleave::results() const {
    Shape shape = input_tensor.logical_shape();
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    CARD_REQUIRES(!shape.empty() && std::in_range<uint32_t>(uint64_t{shape[axis]} * repeats),
                  "cannot repeat dimension {} of {} {} times", dim, shape, repeats);
    shape[axis] *= repeats;
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), input_tensor.layout()}, memory_config);
}

void RepeatInterleave::run(const Run& run) const {
    const Shape& shape = input_tensor.logical_shape();
    const uint32_t along = axis_in_matrices(shape, axis_of(kOp.name, dim, shape));
    pick_into(run[input_tensor], run.result(),
              [&](uint32_t at, int64_t position) { return at == along ? position / repeats : position; });
}

std::optional<Tensor> Roll::view() const {
    if (is_flat() || shifts.size() != dims.size() || (memory_config && memory_config != input_tensor.memory_config())) {
        return std::nullopt;
    }
    for (size_t i = 0; i < dims.size(); ++i) {
        if (roll_offsets(input_tensor.logical_shape(), {shifts[i]}, {dims[i]}) != Index{}) {
            return std::nullopt;
        }
    }
    return input_tensor;
}

Tensor Roll::results() const {
    const Shape& shape = input_tensor.logical_shape();
    if (!is_flat()) {
        roll_offsets(shape, shifts, dims);
    }
    return make_output(kOp.name, input_tensor, {shape, input_tensor.dtype(), input_tensor.layout()}, memory_config);
}

void Roll::run(const Run& run) const {
    const Shape& shape = input_tensor.logical_shape();
    if (!is_flat()) {
        roll_pages(run[input_tensor], roll_offsets(shape, shifts, dims), run.result());
        return;
    }
    const Shape row = shape_from({shape.volume()});
    const DataType exact = regrouping_dtype(input_tensor.dtype());
    const Tensor flat = run.scratch(row, exact, Layout::ROW_MAJOR);
    const Tensor rolled = run.scratch(row, exact, Layout::ROW_MAJOR);
    reshape_into(kOp.name, run.tensor(input_tensor), flat);
    roll_pages(run[flat], roll_offsets(row, shifts, {0}), run[rolled]);
    reshape_into(kOp.name, rolled, run.result_tensor());
}

Tensor Stack::compose() const {
    const Shape& shape = input_tensors[0].logical_shape();
    Tensors wider;
    wider.reserve(input_tensors.size());
    for (const Tensor& tensor : input_tensors) {
        CARD_REQUIRES(tensor.logical_shape() == shape, "{} and {} must be equal", shape, tensor.logical_shape());
        wider.push_back(unsqueeze(tensor, dim));
    }
    return concat(wider, dim);
}

SmallVector<std::array<uint32_t, 2>> FoldPatches::margins() const {
    CARD_REQUIRES(padding.size() == 2 || padding.size() == 4 || padding.size() == 6,
                  "the padding must have 2, 4 or 6 numbers, but is [{}]", join(padding));
    const Shape given(padding);
    std::array<uint32_t, 6> amounts{given[0], given[0], given[1], given[1]};
    if (given.rank() > 2) {
        std::ranges::copy(given, amounts.begin());
    }
    const auto [top, bottom, left, right, front, back] = amounts;
    if (use_transpose_as_fold) {
        // Upstream's two kernels for this form use only three of the numbers, and place them differently.
        return {{input.has_2d_shards() ? top : 0, top}, {input.has_2d_shards() ? left : 0, left}, {0, back}};
    }
    return {{top, bottom}, {left, right}, {front, back}};
}

Shape FoldPatches::image_shape() const {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.rank() == 4, "the input must have rank 4, but is {}", shape);
    const Shape image = use_transpose_as_fold ? Shape{shape[0], shape[2], shape[3], shape[1]} : shape;
    const auto around = margins();
    const auto size = [&](uint32_t axis) { return uint64_t{image[axis]} + around[axis - 1][0] + around[axis - 1][1]; };
    return shape_from({image[0], size(1), size(2), size(3)});
}

Shape FoldPatches::folded_shape() const {
    const Shape image = image_shape();
    const auto [batch, height, width, channels] = image.to_array_4D();
    CARD_REQUIRES(stride_h != 0 && stride_w != 0 && height % stride_h == 0 && width % stride_w == 0,
                  "the padded height and width of {} must be divisible by the strides {} and {}", image, stride_h,
                  stride_w);
    const uint64_t down = height / stride_h;
    const uint64_t across = width / stride_w;
    const uint64_t patch = uint64_t{stride_h} * stride_w * channels;
    const Shape folded =
        collapse_output ? shape_from({1, 1, batch * down * across, patch}) : shape_from({batch, down, across, patch});
    TILEWORK_REQUIRES(!output_shape || output_shape->volume() == folded.volume(),
                      "an output_shape that cuts or pads is not implemented: {} was asked for, and the result is {}",
                      output_shape.value_or(folded), folded);
    return output_shape.value_or(folded);
}

Tensor FoldPatches::results() const {
    return make_output(kOp.name, input, {folded_shape(), regrouping_dtype(input.dtype()), Layout::ROW_MAJOR},
                       override_memory_config);
}

void FoldPatches::run(const Run& run) const {
    Tensor image = use_transpose_as_fold ? permute(run.tensor(input), {0, 2, 3, 1}) : run.tensor(input);
    if (image.logical_shape() != image_shape()) {
        image = pad(image, margins(), 0);
    }
    const auto [batch, height, width, channels] = image.logical_shape().to_array_4D();
    const Shape by_run =
        shape_from({uint64_t{batch} * height / stride_h, stride_h, width / stride_w, uint64_t{stride_w} * channels});
    const Tensor runs = run.scratch(by_run, regrouping_dtype(input.dtype()), Layout::ROW_MAJOR);
    reshape_into(kOp.name, image, runs);
    reshape_into(kOp.name, transpose(runs, 1, 2), run.result_tensor());
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor expand(const Tensor& input, const PerDim& shape, const OptionalMemoryConfig& memory_config) {
    return launch(Expand{input, shape.values, memory_config});
}

Tensor repeat_interleave(const Tensor& input, uint32_t repeats, int32_t dim,
                         const OptionalMemoryConfig& memory_config) {
    return launch(RepeatInterleave{input, repeats, dim, memory_config});
}

Tensor roll(const Tensor& input, const SmallVector<int64_t>& shifts, const SmallVector<int64_t>& dims,
            const OptionalMemoryConfig& memory_config) {
    return launch(Roll{input, shifts, dims, memory_config});
}

Tensor roll(const Tensor& input, int64_t shift, int64_t dim, const OptionalMemoryConfig& memory_config) {
    return launch(Roll{input, {shift}, {dim}, memory_config});
}

Tensor roll(const Tensor& input, int64_t shift, const OptionalMemoryConfig& memory_config) {
    return launch(Roll{input, {shift}, {}, memory_config});
}

Tensor stack(const std::vector<Tensor>& tensors, int dim) { return launch(Stack{tensors, dim}); }

Tensor concat(const std::vector<Tensor>& tensors, int dim, const OptionalMemoryConfig& memory_config,
              const OptionalTensor& output_tensor, uint32_t groups) {
    return groups == 1 ? concat(tensors, dim, memory_config, output_tensor)
                       : launch(ConcatInGroups{tensors, dim, memory_config, output_tensor, groups});
}

Tensor fold(const Tensor& input, uint32_t stride_h, uint32_t stride_w, bool use_transpose_as_fold,
            const std::optional<Shape>& output_shape, const PerDim& padding,
            const std::optional<CoreRangeSet>& core_grid, const OptionalMemoryConfig& memory_config,
            bool collapse_output) {
    return launch(FoldPatches{input, stride_h, stride_w, use_transpose_as_fold, output_shape, padding.values, core_grid,
                              memory_config, collapse_output});
}

}  // namespace ttnn_builtin::ops
