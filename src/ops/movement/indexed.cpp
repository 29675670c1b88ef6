#include "tilework/ops/movement/indexed.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/memory/slabs.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/positions.hpp"
#include "tilework/ops/movement/rearrange.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

constexpr uint32_t kNotListed = 0xFFFFFFFF;
// Looking up one value costs about as much as reading this many in a block.
constexpr uint32_t kValuesPerLookUp = 64;
constexpr uint32_t kCountWidth = 8;

void require_indices(std::string_view op, const Tensor& index) {
    CARD_REQUIRES(!is_floating_point(index.dtype()), "{}: the indices must be integers, but this {} is {}", op,
                  index.logical_shape(), index.dtype());
}

/// Throws unless `index` has the rank of `other`, and is no larger in any dimension but `free_axis`.
void require_within(std::string_view op, const Shape& index, const Shape& other, std::optional<uint32_t> free_axis) {
    CARD_REQUIRES(index.rank() == other.rank(), "{}: the index {} and {} must have the same number of dimensions", op,
                  index, other);
    for (uint32_t axis = 0; axis < index.rank(); ++axis) {
        CARD_REQUIRES(axis == free_axis || index[axis] <= other[axis], "{}: the index {} exceeds {} in dimension {}",
                      op, index, other, axis);
    }
}

/// Apart from the loops that use them, so that it runs on vectors.
void require_below(std::string_view op, const Pages& index, std::span<const Lane> positions, uint32_t size) {
    uint32_t beyond = 0;
    for (const Lane position : positions) {
        beyond |= bits_of(position) >= size ? 1 : 0;
    }
    for (size_t i = 0; beyond != 0 && i < positions.size(); ++i) {
        TT_FATAL(bits_of(positions[i]) < size, "{}: the index {} is out of range for a dimension of {}", op,
                 value_of(positions[i], index.kind()), size);
    }
}

/// Reads one row's run of indices, each below `size`.
void read_positions(std::string_view op, const Pages& index, const Block& run, uint32_t size,
                    std::vector<uint32_t>& positions) {
    const Scratch lanes(run.cols);
    index.read(run, lanes.data(), run.cols);
    require_below(op, index, {lanes.data(), run.cols}, size);
    positions.resize(run.cols);
    std::transform(lanes.data(), lanes.data() + run.cols, positions.begin(), bits_of);
}

/// Replaces each position with the value that it names.
void pick_lanes(const Lane* values, size_t pitch, size_t step, Lane* positions, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
        positions[i] = values[bits_of(positions[i]) * pitch + i * step];
    }
}

/// These two read all that an index could name, which is quickest unless they name few of it.
void gather_along_rows(const Pages& in, const Pages& index, const Pages& out) {
    const Shape from = as_matrices(in.shape());
    const Shape to = as_matrices(index.shape());
    const auto grid = BlockGrid::of_rows(out.shape(), size_t{16384} * out.width() / std::max(in.width(), out.width()));
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        const size_t pitch = in.width() | kLaneGroup;
        const Scratch values(block.rows * pitch);
        Block rows = run_at(from, row_position(to, block, 0), in.width());
        rows.rows = block.rows;
        in.read(rows, values.data(), pitch);
        index.read(block, lanes, grid.stride());
        for (size_t row = 0; row < block.rows; ++row) {
            const std::span<Lane> line(lanes + row * grid.stride(), block.cols);
            require_below("gather", index, line, in.width());
            pick_lanes(values.data() + row * pitch, 1, 0, line.data(), line.size());
        }
        out.write(block, lanes, grid.stride());
    });
}

void gather_in_slabs(const Pages& in, const Pages& index, uint32_t axis, const Pages& out) {
    const uint32_t length = in.shape()[axis];
    const uint32_t count = out.shape()[axis];
    const Slabs slabs(out.shape(), axis, length);
    slabs.for_each(size_t{length} + count, [&](const Block& patch, Lane* values) {
        Lane* lanes = values + length * slabs.pitch();
        slabs.read(in, patch, values);
        slabs.read(index, patch, lanes);
        for (size_t position = 0; position < count; ++position) {
            for (size_t row = 0, at = 0; row < patch.rows; ++row, at += slabs.stride()) {
                const std::span<Lane> line(lanes + position * slabs.pitch() + at, patch.cols);
                require_below("gather", index, line, length);
                pick_lanes(values + at, slabs.pitch(), 1, line.data(), line.size());
            }
        }
        slabs.write(out, patch, lanes);
    });
}

void gather_block(const Pages& in, const Pages& index, uint32_t axis, const Block& block, Lane* lanes, size_t stride) {
    const Shape from = as_matrices(in.shape());
    const Shape to = as_matrices(index.shape());
    const size_t last = to.rank() - 1;
    std::vector<uint32_t> positions;
    for (uint32_t row = 0; row < block.rows; ++row, lanes += stride) {
        Index position = row_position(to, block, row);
        read_positions("gather", index, run_at(to, position, block.cols), from[axis], positions);
        if (axis == last) {
            read_columns(in, run_at(from, position, 0), positions, lanes, stride);
            continue;
        }
        for (uint32_t col = 0, count = 0; col < block.cols; col += count) {
            count = 1;
            while (col + count < block.cols && positions[col + count] == positions[col]) {
                ++count;
            }
            position[axis] = positions[col];
            position[last] = block.col + col;
            in.read(run_at(from, position, count), lanes + col, stride);
        }
    }
}

enum class Merge : uint8_t { Replace, Add, Multiply };

Lane merged(Merge merge, LaneKind kind, Lane old, Lane value) {
    if (merge == Merge::Replace) {
        return value;
    }
    if (kind == LaneKind::Float) {
        return merge == Merge::Add ? old + value : old * value;
    }
    return lane_from_bits(merge == Merge::Add ? bits_of(old) + bits_of(value) : bits_of(old) * bits_of(value));
}

void scatter_along_rows(const Pages& in, const Pages& index, const Pages& source, Merge merge, const Pages& out) {
    const Shape to = as_matrices(out.shape());
    const Shape listed = as_matrices(index.shape());
    const Shape given = as_matrices(source.shape());
    const uint32_t count = listed[-1];
    const auto grid = BlockGrid::of_rows(out.shape());
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        in.read(block, lanes, grid.stride());
        const Scratch values(count);
        std::vector<uint32_t> positions;
        for (uint32_t row = 0; row < block.rows; ++row) {
            const Index position = row_position(to, block, row);
            if (!std::equal(listed.begin(), listed.end(), position.begin(), std::greater())) {
                continue;
            }
            read_positions("scatter", index, run_at(listed, position, count), block.cols, positions);
            source.read(run_at(given, position, count), values.data(), count);
            for (uint32_t i = 0; i < count; ++i) {
                Lane& target = lanes[row * grid.stride() + positions[i]];
                target = merged(merge, out.kind(), target, values.data()[i]);
            }
        }
        out.write(block, lanes, grid.stride());
    });
}

/// For each of `size` positions, the last place at which `index` lists it.
std::vector<uint32_t> places_listed(std::string_view op, const Pages& index, uint32_t size) {
    std::vector<uint32_t> places(size, kNotListed);
    std::vector<uint32_t> positions;
    uint32_t place = 0;
    for (uint64_t row = 0; index.width() != 0 && row < matrix_count(index.shape()) * index.height(); ++row) {
        const Block run{row / index.height(), static_cast<uint32_t>(row % index.height()), 0, 1, index.width()};
        read_positions(op, index, run, size, positions);
        for (const uint32_t position : positions) {
            places[position] = place++;
        }
    }
    return places;
}

/// Copies `in`, but for the positions along `axis` that `index` lists. `replace` writes a run of those,
/// given where it starts with the place in the list as its position along `axis`.
void copy_replacing(std::string_view op, const Pages& in, const Pages& index, uint32_t axis, const Pages& out,
                    FunctionRef<void(const Index&, uint32_t cols, Lane*)> replace) {
    const Shape shape = as_matrices(out.shape());
    const size_t last = shape.rank() - 1;
    const std::vector<uint32_t> places = places_listed(op, index, shape[axis]);
    produce(out, in.tiled(), [&](const Block& block, Lane* lanes, size_t stride) {
        in.read(block, lanes, stride);
        const uint32_t run = axis == last ? 1 : block.cols;
        for (uint32_t row = 0; row < block.rows; ++row) {
            const Index first = row_position(shape, block, row);
            for (uint32_t col = 0; col < block.cols; col += run) {
                if (const uint32_t place = places[first[axis] + col]; place != kNotListed) {
                    Index position = first;
                    position[axis] = place;
                    replace(position, run, lanes + row * stride + col);
                }
            }
        }
    });
}

/// The four coordinates of each value that is not zero, one after another.
std::vector<uint32_t> nonzero_coordinates(const Pages& in) {
    std::vector<uint32_t> found;
    const Scratch lanes(in.width());
    for (uint32_t matrix = 0; in.width() != 0 && matrix < matrix_count(in.shape()); ++matrix) {
        for (uint32_t row = 0; row < in.height(); ++row) {
            in.read({matrix, row, 0, 1, in.width()}, lanes.data(), in.width());
            for (uint32_t col = 0; col < in.width(); ++col) {
                if (value_of(lanes.data()[col], in.kind()) != 0) {
                    found.insert(found.end(), {matrix / in.shape()[1], matrix % in.shape()[1], row, col});
                }
            }
        }
    }
    return found;
}

void write_then_zeros(std::span<const uint32_t> values, const Pages& out) {
    produce(out, false, [&](const Block& block, Lane* lanes, size_t /*stride*/) {
        for (size_t col = 0; col < block.cols; ++col) {
            lanes[col] = lane_from_bits(block.col + col < values.size() ? values[block.col + col] : 0);
        }
    });
}

}  // namespace

Tensor Gather::results() const {
    require_indices(kOp.name, index);
    require_apart(kOp.name, input, out);
    require_apart(kOp.name, index, out);
    const Shape& shape = index.logical_shape();
    require_within(kOp.name, shape, input.logical_shape(), axis_of(kOp.name, dim, input.logical_shape()));
    return make_output(kOp.name, input, {shape, input.dtype(), input.layout()}, memory_config, out);
}

void Gather::run(const Run& run) const {
    const Pages& in = run[input];
    const Pages& positions = run[index];
    const Pages& result = run.result();
    const uint32_t axis = axis_in_matrices(in.shape(), axis_of(kOp.name, dim, in.shape()));
    const Shape from = as_matrices(in.shape());
    if (from[axis] / kValuesPerLookUp <= as_matrices(result.shape())[axis]) {
        axis + 1 == from.rank() ? gather_along_rows(in, positions, result.copying_from(in))
                                : gather_in_slabs(in, positions, axis, result.copying_from(in));
        return;
    }
    const auto grid = BlockGrid::of_rows(result.shape());
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        gather_block(in, positions, axis, block, lanes, grid.stride());
        result.copying_from(in).write(block, lanes, grid.stride());
    });
}

Tensor Scatter::results() const {
    require_indices(kOp.name, index);
    const Shape& shape = input.logical_shape();
    require_within(kOp.name, index.logical_shape(), shape, axis_of(kOp.name, dim, shape));
    require_within(kOp.name, index.logical_shape(), src.logical_shape(), std::nullopt);
    const DataType dtype = regrouping_dtype(input.dtype());
    CARD_REQUIRES(dtype == regrouping_dtype(src.dtype()), "input_dtype differs from src_dtype: they are {} and {}",
                  input.dtype(), src.dtype());
    CARD_REQUIRES(!reduce || reduce == "add" || reduce == "multiply",
                  "reduce must be either 'add' or 'multiply', but is {}", reduce.value_or(""));
    return make_output(kOp.name, input, {shape, dtype, input.layout()}, memory_config);
}

void Scatter::run(const Run& run) const {
    const Merge merging = reduce == "add" ? Merge::Add : Merge::Multiply;
    const Merge merge = reduce ? merging : Merge::Replace;
    const uint32_t axis = axis_of(kOp.name, dim, input.logical_shape());
    if (axis + 1 >= input.logical_shape().rank()) {
        scatter_along_rows(run[input], run[index], run[src], merge, run.result());
        return;
    }
    const auto turned = [&](const Tensor& operand) {
        return swap_with_last(kOp.name, run.tensor(operand), axis, regrouping_dtype(operand.dtype()));
    };
    const Tensor rows = turned(input);
    const Tensor positions = turned(index);
    const Tensor values = turned(src);
    scatter_along_rows(run[rows], run[positions], run[values], merge, run[rows]);
    swap_with_last(kOp.name, rows, axis, rows.dtype(), run.result_tensor());
}

Tensor over_channels(const Tensor& index, const Shape& input) {
    const Shape& shape = index.logical_shape();
    CARD_REQUIRES(input.rank() == 3 && shape.rank() == 2 && shape[0] == input[0],
                  "needs an [N, K, C] input and [N, W] indices, but got {} and {}", input, shape);
    return expand(unsqueeze(index, 2), {-1, -1, int64_t{input[2]}}, index.memory_config());
}

Tensor TosaGather::compose() const {
    return ttnn::gather(input, 1, over_channels(index, input.logical_shape()), false, memory_config);
}

Tensor TosaScatter::compose() const {
    return ttnn::scatter(input, 1, over_channels(index, input.logical_shape()), src, memory_config);
}

Tensor IndexFill::results() const {
    require_indices(kOp.name, index);
    const Shape& shape = input.logical_shape();
    axis_of(kOp.name, dim, shape);
    lane_of(kOp.name, value, input.dtype());
    return make_output(kOp.name, input, {shape, input.dtype(), input.layout()}, memory_config);
}

void IndexFill::run(const Run& run) const {
    const Shape& shape = input.logical_shape();
    const Lane lane = lane_of(kOp.name, value, input.dtype());
    copy_replacing(kOp.name, run[input], run[index], axis_in_matrices(shape, axis_of(kOp.name, dim, shape)),
                   run.result(),
                   [&](const Index& /*position*/, uint32_t cols, Lane* lanes) { std::fill_n(lanes, cols, lane); });
}

Tensor IndexedFill::results() const {
    require_indices(kOp.name, batch_id);
    const Shape& shape = input_tensor_a.logical_shape();
    const DataType dtype = input_tensor_a.dtype();
    Shape parts = as_matrices(shape);
    parts[axis_in_matrices(shape, axis_of(kOp.name, dim, shape))] = static_cast<uint32_t>(batch_id.logical_volume());
    CARD_REQUIRES(as_matrices(input_tensor_b.logical_shape()) == parts && input_tensor_b.dtype() == dtype,
                  "{} indices into dimension {} of {} need {} of {}, but got {} of {}", batch_id.logical_volume(), dim,
                  shape, parts, dtype, input_tensor_b.logical_shape(), input_tensor_b.dtype());
    return make_output(kOp.name, input_tensor_a, {shape, dtype, input_tensor_a.layout()}, memory_config);
}

void IndexedFill::run(const Run& run) const {
    const Shape& shape = input_tensor_a.logical_shape();
    const Pages& source = run[input_tensor_b];
    const Shape parts = as_matrices(source.shape());
    copy_replacing(kOp.name, run[input_tensor_a], run[batch_id], axis_in_matrices(shape, axis_of(kOp.name, dim, shape)),
                   run.result(), [&](const Index& position, uint32_t cols, Lane* lanes) {
                       source.read(run_at(parts, position, cols), lanes, cols);
                   });
}

Tensors Nonzero::results() const {
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && std::in_range<uint32_t>(4 * shape.volume()),
                  "input must be rank-4, with fewer than 2^30 values, but is {}", shape);
    const auto row_of = [&](uint64_t width) {
        return make_output(kOp.name, input_tensor,
                           {{1, 1, 1, static_cast<uint32_t>(width)}, DataType::UINT32, Layout::ROW_MAJOR},
                           memory_config.value_or(DRAM_MEMORY_CONFIG));
    };
    return {row_of(kCountWidth), row_of(4 * shape.volume())};
}

void Nonzero::run(const Run& run) const {
    const std::vector<uint32_t> coordinates = nonzero_coordinates(run[input_tensor]);
    write_then_zeros(std::array{static_cast<uint32_t>(coordinates.size() / 4)}, run.result(0));
    if (input_tensor.logical_volume() != 0) {
        write_then_zeros(coordinates, run.result(1));
    }
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor gather(const Tensor& input, int dim, const Tensor& index, bool sparse_grad,
              const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor,
              const std::optional<CoreRangeSet>& sub_core_grids) {
    return launch(Gather{input, dim, index, sparse_grad, memory_config, output_tensor, sub_core_grids});
}

Tensor scatter(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
               const OptionalMemoryConfig& memory_config, const std::optional<std::string>& reduce,
               const std::optional<CoreRangeSet>& sub_core_grids) {
    return launch(Scatter{input, dim, index, source, memory_config, reduce, sub_core_grids});
}

Tensor scatter_add(const Tensor& input, int dim, const Tensor& index, const Tensor& source,
                   const OptionalMemoryConfig& memory_config, const std::optional<CoreRangeSet>& sub_core_grids) {
    return scatter(input, dim, index, source, memory_config, "add", sub_core_grids);
}

Tensor index_fill(const Tensor& input, int dim, const Tensor& index, Scalar value,
                  const OptionalMemoryConfig& memory_config) {
    IndexFill op{input, dim, index, value.value, memory_config};
    if (!is_floating_point(input.dtype())) {
        op.value = static_cast<int64_t>(value_of(lane_of("index_fill", value, DataType::INT32), LaneKind::Signed));
    }
    return launch(std::move(op));
}

Tensor indexed_fill(const Tensor& index, const Tensor& input, const Tensor& source,
                    const OptionalMemoryConfig& memory_config, int dim) {
    return launch(IndexedFill{index, input, source, memory_config, dim});
}

std::vector<Tensor> nonzero(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(Nonzero{input, memory_config});
}

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::tosa {

using namespace tilework;

Tensor gather(const Tensor& input, const Tensor& index, const OptionalMemoryConfig& memory_config) {
    return launch(TosaGather{input, index, memory_config});
}

Tensor scatter(const Tensor& input, const Tensor& index, const Tensor& source,
               const OptionalMemoryConfig& memory_config) {
    return launch(TosaScatter{input, index, source, memory_config});
}

}  // namespace ttnn_builtin::tosa
