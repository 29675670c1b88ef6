// What a card does for a pool.

#include "tilework/base/math.hpp"
#include "tilework/ops/conv/slices.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/pool/pool_op.hpp"
#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {
namespace {

constexpr uint32_t kHalfTile = kTileSide / 2;

/// A card has no adaptive pool, so it needs one sliding window that covers the same pixels.
SweepAxis pool_axis(const PoolAxis& axis) {
    if (!axis.adaptive) {
        return sweep_axis(axis.window, axis.places);
    }
    const int64_t size = axis.window.size;
    SweepAxis window{size, axis[axis.places >= 3 ? 1 : 0].counted, axis.places == 1 ? 1 : size / axis.places};
    if (axis.places >= 3) {
        window.before = std::max<int64_t>(window.kernel - axis[0].counted, 0);
        window.after = std::max<int64_t>(window.kernel - axis[axis.places - 1].counted, 0);
        window.stride = window.is_padded() ? window.kernel - 1 : window.stride;
    }
    bool matches = window.stride > 0 && window.places() == axis.places;
    for (uint32_t place = 0; matches && place < axis.places; ++place) {
        const int64_t start = place * window.stride - window.before;
        matches = axis[place].first == std::max<int64_t>(start, 0) &&
                  axis[place].end == std::min(start + window.kernel, size);
    }
    CARD_REQUIRES(matches,
                  "Adaptive pooling configuration not supported: the windows that cut {} pixels into {} are not evenly "
                  "spaced and of one size",
                  size, axis.places);
    return window;
}

/// A pool that slides its window over shards in L1.
class SlidingPool {
public:
    SlidingPool(Planner& card, const Pool& op, const Tensor& input)
        : card_(card),
          op_(op),
          in_layout_(input.layout()),
          is_tiled_(op.output_layout == Layout::TILE),
          whole_{op.batch_size, pool_axis(op.windows.rows), pool_axis(op.windows.cols)} {}

    Tensors pool(const Tensor& input) const {
        const OptionalSliceConfig& asked = op_.dram_slice_config;
        const bool is_whole =
            op_.return_indices || input.memory_config().is_l1() ||
            (asked && (asked->slice_type == Op2DSliceConfig::SliceType::L1_FULL || asked->num_slices == 1));
        if (!is_whole) {
            const TensorMemoryLayout kind = op_.applied_shard_scheme.value_or(cheapest_split().kind);
            const auto needed = [&](const Sweep& slice) { return l1_estimate(slice, kind); };
            const std::vector<Sweep> slices =
                Slicing{whole_, op_.output_layout, needed}.slices(asked, unallocated_l1(card_, input));
            if (slices.size() > 1) {
                return {pool_slices(input, slices, kind)};
            }
        }
        Tensors results = input.has_2d_shards() ? pool_own_shards(input) : pool_interleaved(input);
        for (Tensor& result : results) {
            result = ttnn::to_memory_config(result, op_.memory_config.value_or(result.memory_config()));
        }
        return results;
    }

private:
    uint32_t row_unit() const { return is_tiled_ ? kTileSide : 1; }
    uint32_t channel_unit() const { return in_layout_ == Layout::TILE ? kTileSide : kL1Alignment / 2; }

    ImageSplit split_for(const Sweep& sweep, TensorMemoryLayout kind, uint32_t block_unit) const {
        const uint32_t pieces = div_up(op_.channels, is_tiled_ || in_layout_ == Layout::TILE ? kTileSide : kHalfTile);
        const uint32_t across = kind == TensorMemoryLayout::BLOCK_SHARDED ? div_up(op_.channels, block_unit) : pieces;
        return split_over(card_.grid(), kind, {div_up(sweep.output_pixels(), row_unit()), across, 1, pieces});
    }

    HeightWidth input_shard(const ImageSplit& split, uint64_t pixels) const {
        return split.shard(pixels, op_.channels, {in_layout_ == Layout::TILE ? kTileSide : 1, channel_unit()});
    }

    /// Whether the windows at the edges have other divisors.
    bool has_several_divisors() const {
        const auto varies = [](const PoolAxis& axis, const SweepAxis& swept) {
            return axis.counts_padding ? swept.after != axis.window.after : swept.is_padded();
        };
        return op_.windows.kind == PoolKind::Average && !op_.windows.divisor &&
               (varies(op_.windows.rows, whole_.rows) || varies(op_.windows.cols, whole_.cols));
    }

    uint64_t buffer_bytes(const ImageSplit& split) const {
        const uint32_t taps = whole_.taps();
        const uint32_t tiles = div_up(op_.channels, split.across() * kTileSide);
        const uint32_t rest = op_.channels / split.across() % kTileSide;
        const bool is_large = taps > (rest != 0 && rest <= kHalfTile ? kHalfTile : kTileSide);
        const uint32_t at_once = std::min(tiles, op_.windows.kind == PoolKind::Average && is_large ? 4U : 8U);
        const uint32_t gathered =
            op_.return_indices ? 1 : div_up(at_once * (taps <= kHalfTile ? taps : kTileSide), kTileSide);
        const uint64_t values = 3 + (has_several_divisors() ? 2 : 0) + 4 * gathered + (is_tiled_ ? tiles : 0) +
                                (op_.return_indices ? 1 : 0);
        const uint64_t indices = op_.return_indices ? 6 + (is_large ? 2 : 0) : 0;
        return values * tile_bytes(DataType::BFLOAT16) + indices * tile_bytes(op_.index_dtype());
    }

    uint64_t result_bytes(HeightWidth shard) const {
        const uint64_t values = uint64_t{shard[0]} * (is_tiled_ ? shard[1] : round_down(shard[1], kHalfTile));
        const uint64_t bytes = is_tiled_ ? values / kTileSide / kTileSide * tile_bytes(op_.dtype) : 2 * values;
        return bytes + (op_.return_indices ? values * tile_bytes(op_.index_dtype()) / kTileSide / kTileSide : 0);
    }

    uint64_t table_bytes(uint32_t rows) const {
        return op_.config_tensor_in_dram ? uint64_t{rows} * (has_several_divisors() ? 12 : 6) : 0;
    }

    /// Upstream compares the buffers and the results, and not the halos.
    ImageSplit cheapest_split() const {
        using enum TensorMemoryLayout;
        const auto cost = [&](const ImageSplit& split) {
            const HeightWidth shard =
                split.shard(whole_.output_pixels(), op_.channels, {split.by_width() ? 1 : kTileSide, kHalfTile});
            return buffer_bytes(split) + result_bytes(shard) + table_bytes(shard[0]);
        };
        const auto split = [&](TensorMemoryLayout kind) { return split_for(whole_, kind, kTileSide); };
        return std::ranges::min({split(HEIGHT_SHARDED), split(WIDTH_SHARDED), split(BLOCK_SHARDED)}, {}, cost);
    }

    /// Upstream counts one image's result, twice.
    uint64_t l1_estimate(Sweep slice, TensorMemoryLayout kind) const {
        slice.cols.after += (round_up(slice.cols.places(), row_unit()) - slice.cols.places()) * slice.cols.stride;
        const ImageSplit split = split_for(slice, kind, channel_unit());
        const auto [rows, cols] = input_shard(split, slice.input_pixels());
        const DataType dtype = op_.input_tensor.dtype();
        const uint64_t row_bytes = uint64_t{cols} * halo_value_bytes(dtype);
        const uint64_t halo = slice.halo_pixels(split.shard(slice.output_pixels(), 1, {row_unit(), 1})[0]) * row_bytes;
        const auto results =
            static_cast<uint32_t>(round_up(slice.output_pixels() / op_.batch_size / split.down(), row_unit()));
        return halo + std::max(rows * row_bytes + halo_buffer_bytes(cols, dtype, in_layout_),
                               buffer_bytes(split) + table_bytes(results) + result_bytes({results, cols}) +
                                   results * row_bytes);
    }

    Tensors pool_own_shards(const Tensor& input) const {
        CARD_REQUIRES(!op_.applied_shard_scheme,
                      "A sharding scheme should not be specified for a sharded input tensor");
        CARD_REQUIRES(split_of(input).orientation == ShardOrientation::ROW_MAJOR,
                      "Only row major orientation is supported, but the input is in {}", input.memory_config());
        CARD_REQUIRES(input.logical_shape()[1] == 1,
                      "Number of shards along height must not exceed number of cores: a sharded input must be "
                      "flattened to {}, but is {}",
                      flattened_images(input.logical_shape()), input.logical_shape());
        return slide(input, whole_, op_.deallocate_input);
    }

    Tensors pool_interleaved(const Tensor& input) const {
        const ImageSplit split =
            op_.applied_shard_scheme ? split_for(whole_, *op_.applied_shard_scheme, channel_unit()) : cheapest_split();
        // The shards are cut for the tiles as they are before they are flattened.
        const HeightWidth shard = input_shard(split, input.physical_volume() / input.padded_shape()[-1]);
        const Tensor flat = flattened(input);
        CARD_REQUIRES(!split.by_width() || shard[0] == flat.padded_shape()[2],
                      "Shard height {} must match physical height {} for width sharded; flatten the input to {} first",
                      shard[0], flat.padded_shape()[2], flat.logical_shape());
        return slide(into_shards(card_, flat, split.spec(flat.logical_shape(), shard, flat.dtype(), flat.layout())),
                     whole_, op_.deallocate_input || input.memory_config().is_dram());
    }

    Tensor pool_slices(const Tensor& input, const std::vector<Sweep>& slices, TensorMemoryLayout kind) const {
        const Tensor images = ttnn::reshape(input, op_.input_images());
        Tensor result = card_.allocate({op_.output_images(), {op_.dtype, op_.output_layout, {}}});
        for (const Sweep& slice : slices) {
            for (const auto& [part, all] : {std::pair(slice.rows, whole_.rows), std::pair(slice.cols, whole_.cols)}) {
                CARD_REQUIRES(part.size == all.size || part.size >= part.extent(),
                              "Cannot fit Pool2D operation in L1 memory with DRAM slicing. The smallest input slice "
                              "(size={}) is smaller than the effective kernel size ({})",
                              part.size, part.extent());
            }
            const ImageSplit split = split_for(slice, kind, channel_unit());
            const Tensors part =
                slide(read_slice(card_, images, slice, split, input_shard(split, slice.input_pixels())), slice, true);
            write_slice(card_, part.front(), result);
        }
        return result;
    }

    Tensors slide(Tensor shards, const Sweep& sweep, bool drops_shards) const {
        CARD_REQUIRES(regrouping_dtype(shards.dtype()) == DataType::BFLOAT16,
                      "Only BFLOAT16 supported for now, or block floats, but the input is {}", shards.dtype());
        CARD_REQUIRES(regrouping_dtype(op_.dtype) == DataType::BFLOAT16, "Unsupported pooling output dtype {}",
                      op_.dtype);
        CARD_REQUIRES(!op_.return_indices || !is_tiled_, "Only ROW_MAJOR supported when return_indices is true");
        const ImageSplit split = split_of(shards);
        const uint32_t share = div_up(op_.channels, split.across());
        const bool fills_a_tile =
            is_tiled_ || (share > kHalfTile && share % kTileSide != 0 && share % kTileSide < kHalfTile);
        const HeightWidth shard =
            split.shard(sweep.output_pixels(), op_.channels, {row_unit(), fills_a_tile ? kTileSide : kHalfTile});

        Tensor halo = gather_halo(card_, shards, sweep, shard[0], op_.config_tensor_in_dram);
        if (drops_shards) {
            card_.release(shards);
        }
        if (op_.reallocate_halo_output) {
            card_.move(halo);
        }
        const Shape shape{1, 1, static_cast<uint32_t>(sweep.output_pixels()), op_.channels};
        Tensors results{card_.allocate(split.spec(shape, shard, op_.dtype, op_.output_layout))};
        if (op_.return_indices) {
            results.push_back(card_.allocate(split.spec(shape, shard, op_.index_dtype(), op_.output_layout)));
        }
        CardProgram& program =
            card_.program("Pool2D", split.cores)
                .buffer(buffer_bytes(split))
                .maps({halo}, results.front())
                .does(
                    {.matrix_tiles = uint64_t{shard[0]} * div_up(shard[1], kTileSide) * div_up(sweep.taps(), kTileSide),
                     .stalls = op_.return_indices ? 2 * uint64_t{shard[0]} : 0,
                     .read_steps = shard[0],
                     .streams = {{.memory = Stream::Memory::OwnL1,
                                  .bytes = uint64_t{shard[0]} * sweep.taps() * shard[1] * halo.element_size(),
                                  .transfers = uint64_t{shard[0]} * sweep.taps(),
                                  .batch = Stream::kAllAtOnce,
                                  .cores = 1}}})
                .keyed_by(halo, results, sweep, op_.windows.kind, op_.windows.divisor, has_several_divisors(),
                          op_.compute_kernel_config, op_.config_tensor_in_dram);
        const uint64_t lines = sweep.lines_of(shard[0]);
        add_index_table(card_, program, 2 * (lines + 1), op_.config_tensor_in_dram);
        if (has_several_divisors()) {
            add_index_table(card_, program, 3 * std::min<uint64_t>(shard[0], 2 * lines), op_.config_tensor_in_dram);
        }
        return results;
    }

    Planner& card_;
    const Pool& op_;
    Layout in_layout_;
    bool is_tiled_;
    Sweep whole_;
};

/// Sums the rows of each image, eight tiles at a time. Where that leaves cores idle, tall images take two programs.
Tensor sum_rows(Planner& card, const Pool& op, const Tensor& rows, Layout layout) {
    const Shape& shape = rows.logical_shape();
    const uint64_t down = div_up(shape[2], kTileSide);
    const uint64_t columns = uint64_t{shape[0]} * div_up(shape[3], kTileSide);
    const bool is_split = down >= 16 && 2 * columns <= card.chip().cores();
    Tensor sums = card.allocate({{shape[0], 1, 1, shape[3]}, {rows.dtype(), layout, rows.memory_config()}});
    const CoreRangeSet cores = card.cores_for(is_split ? columns * (down / 8) : columns);
    card.program("ReduceDeviceOperation", cores)
        .tiles(7 + std::min<uint64_t>(down, 8) + (is_split && rows.dtype() != DataType::FLOAT32 ? 3 : 0), rows.dtype())
        .does({.matrix_tiles = div_up(down * columns, cores.num_cores())})
        .keyed_by(rows, sums, op.windows.divisor, op.compute_kernel_config);
    if (is_split) {
        card.program("ReduceDeviceOperation", card.cores_for(columns)).tiles(9, DataType::FLOAT32).keyed_by(sums);
    }
    return sums;
}

/// The result keeps the input's dtype, and is interleaved.
Tensor reduce_images(Planner& card, const Pool& op, Tensor input) {
    const MemoryConfig memory(TensorMemoryLayout::INTERLEAVED,
                              op.memory_config.value_or(input.memory_config()).buffer_type());
    const Shape images = op.input_images();
    const uint32_t pixels = images[1] * images[2];
    input = ttnn::to_memory_config(input, memory);
    if (pixels % kTileSide != 0) {
        input = ttnn::to_layout(input, Layout::ROW_MAJOR);
    }
    const Shape stacked{op.batch_size, 1, pixels, op.channels};
    const Tensor rows = input.logical_volume() == stacked.volume()
                            ? ttnn::reshape(input, stacked)
                            : card.allocate({stacked, input.tensor_spec().tensor_layout()});
    const Tensor sums = rows.layout() == Layout::TILE
                            ? ttnn::sum(rows, 2, true, memory, op.compute_kernel_config)
                            : sum_rows(card, op, rows, op.batch_size == 1 ? op.output_layout : Layout::ROW_MAJOR);
    return ttnn::to_layout(ttnn::reshape(sums, Shape{1, 1, op.batch_size, op.channels}), op.output_layout);
}

}  // namespace

bool Pool::reduces() const {
    const auto is_whole = [](const PoolAxis& axis) {
        const WindowAxis& window = axis.window;
        return axis.adaptive ? axis.places == 1 : window.kernel == window.size && window.before + window.after == 0;
    };
    const uint64_t rows = input_tensor.physical_volume() / input_tensor.padded_shape().from_end(1);
    const bool keeps_tiles = uint64_t{windows.rows.window.size} * windows.cols.window.size % kTileSide == 0;
    return windows.kind == PoolKind::Average && is_whole(windows.rows) && is_whole(windows.cols) &&
           !applied_shard_scheme && rows % batch_size == 0 && (keeps_tiles || !is_block_float(input_tensor.dtype()));
}

Tensors Pool::plan(Planner& card) const {
    Tensor input = input_tensor;
    if (const Shape& given = input_tensor.logical_shape(); given.rank() != 4) {
        CARD_REQUIRES(batch_size == 1 && (given.rank() == 3 ? given.to_rank(4) == input_images() : is_a_plane()),
                      "Input tensor must be rank 4, or be one image as [H, W, C] or [H, W], but is {} for {}", given,
                      input_images());
        input = ttnn::reshape(input, input_images());
    }
    CARD_REQUIRES(applied_shard_scheme != TensorMemoryLayout::INTERLEAVED,
                  "Only height, width, or block sharding strategies are supported");
    if (called == kGlobal && input.has_2d_shards()) {
        input = ttnn::to_memory_config(input, {TensorMemoryLayout::INTERLEAVED, input.memory_config().buffer_type()});
    }
    Tensors results =
        reduces() ? Tensors{reduce_images(card, *this, std::move(input))} : SlidingPool(card, *this, input).pool(input);
    if (called == kGlobal) {
        results.front() = ttnn::reshape(results.front(), output_images());
    }
    return results;
}

}  // namespace tilework
