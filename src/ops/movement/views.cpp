#include "tilework/ops/movement/views.hpp"
#include "tilework/ops/core/shards.hpp"

#include <numeric>

#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/aliasing.hpp"

namespace tilework {
namespace {

void require_plain_pages(std::string_view op, const Tensor& input) {
    TILEWORK_REQUIRES(input.is_sharded() == input.has_2d_shards() && input.tensor_spec().tile() == Tile(),
                      "{}: N-dimensional shards and small tiles are not implemented here", op);
}

Placement placement_beside(const Tensor& input, const TensorSpec& spec) {
    return {spec.page_grid(), input.device()->chip_spec(), input.buffer()->buffer_type(), spec.sharding()};
}

/// The part of a tensor that `narrow` is asked for, in a matrix of all its rows.
struct NarrowedPart {
    Shape padded;
    uint32_t axis;
    uint32_t start;
    uint32_t length;

    bool cuts_width() const { return axis + 1 == padded.rank(); }

    /// The rows at each position along an axis other than the last.
    uint64_t rows_each() const {
        return std::accumulate(padded.begin() + axis + 1, padded.end() - 1, uint64_t{1}, std::multiplies());
    }

    /// Where one of the part's own pages lies in the whole.
    Placement::Slot slot_in(const Tensor& whole, uint64_t row, uint64_t col) const {
        const Placement& placement = whole.buffer()->placement();
        if (cuts_width()) {
            return placement.slot(row, col + start / whole.tensor_spec().page_width());
        }
        const auto pages = [&](uint64_t positions) {
            return positions * rows_each() / (whole.layout() == Layout::TILE ? kTileSide : 1);
        };
        return placement.slot(row / pages(length) * pages(padded[axis]) + pages(start) + row % pages(length), col);
    }
};

Tensor narrowed_in_dram(const Tensor& input, const NarrowedPart& part, const Shape& shape) {
    const Shape& padded = part.padded;
    CARD_REQUIRES(
        std::all_of(padded.begin(), padded.begin() + part.axis, [](uint32_t size) { return size == 1; }),
        "Narrowing on dimension {} for DRAM INTERLEAVED tensors requires all preceding dimensions to be trivial "
        "(size 1), but the padded shape is {}; use slice for a copy",
        part.axis, padded);
    CARD_REQUIRES(!part.cuts_width(),
                  "an interleaved row is one page, so {} cannot be cut along it; use slice for a copy", padded);
    const Placement::Slot first = part.slot_in(input, 0, 0);
    CARD_REQUIRES(
        first.bank == 0,
        "Start page ID must be aligned with number of banks for INTERLEAVED DRAM buffer, but position {} of {} "
        "starts in bank {} of {}; use slice for a copy",
        part.start, padded, first.bank, input.buffer()->placement().banks_used());
    return view_at(input, {shape, input.tensor_spec().tensor_layout()}, first.offset);
}

std::array<uint32_t, 2> narrowed_shard_shape(const Tensor& input, const NarrowedPart& part) {
    std::array<uint32_t, 2> shard = shards_of(input).shape;
    const bool tiled = input.layout() == Layout::TILE;
    const uint64_t scale = part.cuts_width() ? 1 : part.rows_each();
    const uint64_t start = part.start * scale;
    const uint64_t length = part.length * scale;
    uint32_t& side = shard[part.cuts_width() ? 1 : 0];
    // A part of a shard's width is a run of pages only in a single row of tiles.
    if (start % side + length <= side && (!part.cuts_width() || (tiled && shard[0] == kTileSide))) {
        side = static_cast<uint32_t>(length);
        return shard;
    }
    CARD_REQUIRES(
        start % side == 0 && length % side == 0,
        "Narrowing on {} dimension for L1 sharded tensor only supports full shards or splitting within single "
        "shard. Got start {} and length {} with shard shape ({}, {})",
        part.cuts_width() ? "last" : "non-last", part.start, part.length, shard[0], shard[1]);
    return shard;
}

/// The cores as a grid whose shards come in their order.
CoreRangeSet grid_in_order(const std::vector<CoreCoord>& cores, const MemoryConfig& memory) {
    const CoreRangeSet apart(std::vector<CoreRange>(cores.begin(), cores.end()));
    const CoreRangeSet merged = apart.merge_ranges();
    const bool row_wise = shards_of(memory).orientation == ShardOrientation::ROW_MAJOR;
    const bool merges = memory.memory_layout() == TensorMemoryLayout::BLOCK_SHARDED ||
                        (row_wise && corerange_to_cores(merged, std::nullopt, true) == cores);
    return merges ? merged : apart;
}

Tensor narrowed_in_shards(const Tensor& input, const NarrowedPart& part, const Shape& shape) {
    const std::array<uint32_t, 2> shard = narrowed_shard_shape(input, part);
    const bool tiled = input.layout() == Layout::TILE;
    const PageGrid& whole = input.tensor_spec().page_grid();
    const uint64_t rows = part.cuts_width() ? whole.rows : whole.rows * part.length / part.padded[part.axis];
    const uint64_t cols = part.cuts_width() ? part.length / input.tensor_spec().page_width() : whole.cols;
    const uint64_t shard_rows = tiled ? shard[0] / kTileSide : shard[0];
    const uint64_t shard_cols = tiled ? shard[1] / kTileSide : 1;
    const uint64_t offset = part.slot_in(input, 0, 0).offset;
    const auto require_in_place = [&](bool holds) {
        TT_FATAL(holds,
                 "{} positions from {} along dimension {} of {} do not lie alike in each of its shards of ({}, {}), so "
                 "a card's view would show other elements; use slice for a copy",
                 part.length, part.start, part.axis, part.padded, shards_of(input).shape[0], shards_of(input).shape[1]);
    };

    std::vector<CoreCoord> cores;
    const size_t across = input.device()->chip_spec().compute_grid.x;
    for (uint64_t row = 0; row < rows; row += shard_rows) {
        for (uint64_t col = 0; col < cols; col += shard_cols) {
            const Placement::Slot first = part.slot_in(input, row, col);
            require_in_place(first.offset == offset);
            cores.emplace_back(first.bank % across, first.bank / across);
        }
    }
    const MemoryConfig& memory = input.memory_config();
    const ShardSpec shards(grid_in_order(cores, memory), shard, shards_of(input).orientation);
    Tensor view = view_at(input, {shape, {input.dtype(), input.layout(), memory.with_shard_spec(shards)}}, offset);
    const Placement& placement = view.buffer()->placement();
    require_in_place(placement.grid().rows == rows && placement.grid().cols == cols);
    for (uint64_t page = 0; page < rows * cols; ++page) {
        const Placement::Slot seen = placement.slot(page / cols, page % cols);
        const Placement::Slot meant = part.slot_in(input, page / cols, page % cols);
        require_in_place(seen.bank == meant.bank && offset + seen.offset == meant.offset);
    }
    return view;
}

Tensor narrowed(const Tensor& input, const NarrowedPart& part, const Shape& shape) {
    const bool cuts_tiles = input.layout() == Layout::TILE && part.axis + 2 >= part.padded.rank();
    CARD_REQUIRES(
        !cuts_tiles || (part.start % kTileSide == 0 && part.length % kTileSide == 0),
        "Narrowing on {} for TILE layout requires start and length to be multiples of {} (32), got start {} and "
        "length {}; use slice for a copy",
        part.cuts_width() ? "width" : "height", part.cuts_width() ? "TILE_WIDTH" : "TILE_HEIGHT", part.start,
        part.length);
    CARD_REQUIRES(cuts_tiles || !part.cuts_width() || part.start % input.buffer()->alignment() == 0,
                  "Narrowing on width for ROW_MAJOR layout requires start ({}) to be aligned to buffer alignment ({})",
                  part.start, input.buffer()->alignment());
    const BufferType type = input.buffer()->buffer_type();
    CARD_REQUIRES(
        type == (input.has_2d_shards() ? BufferType::L1 : BufferType::DRAM),
        "Narrowing for the given tensor configuration is not yet implemented upstream: it takes interleaved DRAM "
        "and shards in L1, but not {}; use slice for a copy",
        input.memory_config());
    CARD_REQUIRES(!input.tensor_spec().has_extra_padding() && input.logical_volume() != 0,
                  "{} is empty or padded beyond its pages, to {}; use slice for a copy", input.logical_shape(),
                  part.padded);
    return input.has_2d_shards() ? narrowed_in_shards(input, part, shape) : narrowed_in_dram(input, part, shape);
}

/// Row-major shards keep their elements, in rows of the new width.
MemoryConfig memory_of_view(const Tensor& input, const Shape& padded) {
    const uint32_t width = padded.from_end(1);
    const uint32_t old_width = input.padded_shape().from_end(1);
    if (!input.has_2d_shards() || width == old_width || width == 0) {
        return input.memory_config();
    }
    ShardSpec shards = shards_of(input);
    CARD_REQUIRES(shards.shape[1] == old_width,
                  "Changing the last dimension of a sharded tensor is not supported unless the shard width matches the "
                  "input last dimension. Input shape: {}, New shape: {}, Shard width: {}",
                  input.padded_shape(), padded, shards.shape[1]);
    if (input.layout() == Layout::ROW_MAJOR) {
        shards.shape = {shards.shape[0] * old_width / width, width};
    }
    return input.memory_config().with_shard_spec(shards);
}

/// Whether rows of another width still run through the same elements: in each shard, with no gaps between them.
bool rows_stay_dense(const Placement& before, const Placement& after) {
    const auto is_dense = [](const Placement& rows) {
        return !rows.shard_banks().empty() && rows.page_stride() == rows.grid().page_bytes;
    };
    return is_dense(before) && is_dense(after) && before.bytes_per_bank() == after.bytes_per_bank();
}

Tensor relabelled(const Tensor& input, TensorSpec spec) {
    const size_t bytes = spec.compute_packed_buffer_size_bytes();
    const size_t held = input.tensor_spec().compute_packed_buffer_size_bytes();
    CARD_REQUIRES(bytes <= held, "MeshBuffer must be large enough to hold the tensor: {} takes {} B, but {} has {} B",
                  spec.padded_shape(), bytes, input.padded_shape(), held);
    if (input.device() == nullptr) {
        Storage storage = input.storage();
        for (HostBuffer& shard : storage.host_shards) {
            const auto kept = shard.view_bytes().first(bytes);
            shard = bytes == held ? shard : HostBuffer(std::vector(kept.begin(), kept.end()));
        }
        return {std::move(spec), std::move(storage)};
    }
    const PageGrid& grid = spec.page_grid();
    const PageGrid& old = input.tensor_spec().page_grid();
    const auto& in_op = input.storage().in_op;
    // Inside an op, pages that have no placement lie one after another.
    if ((grid.rows == old.rows && grid.cols == old.cols && bytes == held) || (in_op && in_op->placement == nullptr)) {
        return {std::move(spec), input.storage()};
    }
    TILEWORK_ASSERT(!in_op, "an op has seen its operand {} as {}", input.logical_shape(), spec.logical_shape());
    const Placement& before = input.buffer()->placement();
    TT_FATAL(bytes == 0 || grid.page_bytes == before.grid().page_bytes ||
                 rows_stay_dense(before, placement_beside(input, spec)),
             "the rows of {} in {} do not lie end to end as those of {} would, so a card's view shows scrambled "
             "values; use ttnn.reshape",
             input.logical_shape(), input.memory_config(), spec.logical_shape());
    return view_at(input, std::move(spec), 0);
}

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor narrow(const Tensor& input, int32_t dim, int64_t start, uint32_t length) {
    require_on_device("narrow", input);
    require_plain_pages("narrow", input);
    Shape shape = input.logical_shape();
    const Shape& padded = input.padded_shape();
    const uint32_t axis = axis_of("narrow", dim, shape);
    const int64_t size = shape.empty() ? 0 : padded.from_end(shape.rank() - axis);
    const int64_t first = start < 0 ? start + size : start;
    if (first == 0 && length == size) {
        return input;
    }
    CARD_REQUIRES(length > 0 && first >= 0 && first <= size - length,
                  "narrow: {} positions from {} are out of range for dimension {} of {}", length, start, dim, padded);
    const NarrowedPart part{padded, static_cast<uint32_t>(axis + padded.rank() - shape.rank()),
                            static_cast<uint32_t>(first), length};
    shape[axis] = length;
    return on_behalf_of("narrow", [&] { return narrowed(input, part, shape); });
}

}  // namespace ttnn_builtin::ops

namespace ttnn_builtin::experimental {

using namespace tilework;

Tensor view(const Tensor& input, const Shape& logical_shape, const Shape& padded_shape) {
    require_allocated("view", input);
    require_plain_pages("view", input);
    return on_behalf_of("view", [&] {
        const bool tiled = input.layout() == Layout::TILE;
        const Shape padded =
            tiled ? TensorSpec(padded_shape, {input.dtype(), Layout::TILE, {}}).padded_shape() : padded_shape;
        return relabelled(input,
                          {logical_shape, padded, {input.dtype(), input.layout(), memory_of_view(input, padded)}});
    });
}

Tensor view(const Tensor& input, std::span<const int32_t> shape) {
    const Shape wanted = inferred_shape("view", input.logical_shape(), {shape.begin(), shape.end()});
    CARD_REQUIRES(on_behalf_of("view", [&] { return wanted.volume(); }) == input.logical_volume(),
                  "view: Invalid arguments to reshape: {} and {} differ in volume", input.logical_shape(), wanted);
    return view(input, wanted);
}

}  // namespace ttnn_builtin::experimental
