#include "tilework/ops/conv/blocks.hpp"

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"

namespace tilework {
namespace {

constexpr uint32_t kRowChannelUnit = 8;

/// The tiles of input that one of the two readers keeps, when it reuses them from line to line.
uint64_t reused_tiles(const CardConv& conv, const ConvBlocks& blocks, uint64_t rows) {
    const auto width = static_cast<uint64_t>(conv.sweep.cols.places());
    const uint64_t line = div_up(width, kTileSide);
    const uint64_t spare = (line * kTileSide - width) * static_cast<uint64_t>(conv.sweep.rows.kernel);
    const uint64_t values =
        div_up(rows, line) * blocks.channels * static_cast<uint64_t>(conv.sweep.cols.kernel) * (1 + spare);
    return line * blocks.block_depth + div_up(values, kTileSide * kTileSide);
}

/// The input as it is gathered, as it is sent to other cores, and in tiles.
uint64_t activation_bytes(const CardConv& conv, const ConvBlocks& blocks, bool is_estimate) {
    const DataType gathered_dtype = regrouping_dtype(conv.in_dtype);
    const uint64_t block = blocks.block_rows * blocks.block_depth;
    const uint64_t buffered = block * (conv.config.enable_act_double_buffer ? 2 : 1);
    const bool is_sent = !blocks.in.by_height() && (is_estimate || blocks.in.across() * blocks.out.across() > 1);
    uint64_t gathered = buffered;
    if (blocks.in.by_width()) {
        gathered = 2 * blocks.block_depth;
    } else if (is_sent && gathered_dtype == conv.out_dtype) {
        gathered = 0;
    } else if (conv.config.enable_activation_reuse) {
        gathered = reused_tiles(conv, blocks, blocks.block_rows / 2) +
                   reused_tiles(conv, blocks, div_up(blocks.block_rows, 2U));
    }
    return gathered * tile_bytes(gathered_dtype) + (block + (is_sent ? buffered : 0)) * tile_bytes(conv.out_dtype);
}

uint64_t weight_tiles(const CardConv& conv, const ConvBlocks& blocks) {
    const auto taps = static_cast<uint64_t>(conv.sweep.cols.kernel);
    const uint64_t taps_at_once = blocks.reads_whole_windows ? taps : 1;
    const uint64_t tiles =
        blocks.cols * (conv.is_depthwise_line ? blocks.block_rows * taps_at_once : blocks.block_depth);
    // A core that has several blocks of rows keeps all the weights.
    if (blocks.in.by_height() && blocks.rows > blocks.block_rows && !conv.config.enable_activation_reuse) {
        return tiles * (conv.is_depthwise_line ? taps / taps_at_once : static_cast<uint64_t>(conv.sweep.rows.kernel));
    }
    return tiles * (conv.config.enable_weights_double_buffer ? 2 : 1);
}

/// Partial sums lie in the result if it has their form.
uint64_t partial_sum_bytes(const CardConv& conv, const ConvBlocks& blocks, bool is_estimate) {
    if (conv.is_depthwise_line) {
        const bool spills = blocks.in.by_height() && !blocks.reads_whole_windows && blocks.rows > blocks.block_rows;
        return spills ? blocks.block_rows * blocks.block_depth * tile_bytes(conv.out_dtype) : 0;
    }
    const uint64_t depth = uint64_t{round_up(conv.in_channels, conv.channel_unit(blocks.in.kind))} * conv.sweep.taps();
    const uint64_t steps = is_estimate || !blocks.in.by_height() ? depth / kTileSide / blocks.block_depth *
                                                                       (blocks.in.in_blocks() ? blocks.out.across() : 1)
                                                                 : static_cast<uint64_t>(conv.sweep.rows.kernel);
    const bool adds_in_l1 = conv.compute.packer_l1_acc && steps > (conv.has_bias ? 1 : 2);
    const DataType in_dst = conv.compute.fp32_dest_acc_en ? DataType::FLOAT32 : DataType::BFLOAT16;
    const DataType dtype = adds_in_l1 ? in_dst : conv.out_dtype;
    const bool is_apart = dtype != conv.out_dtype || conv.config.output_layout == Layout::ROW_MAJOR;
    return is_apart ? uint64_t{blocks.block_rows} * blocks.cols * tile_bytes(dtype) : 0;
}

/// The halo, and what the convolution itself takes.
std::array<uint64_t, 2> estimated_bytes(const CardConv& conv, const ImageSplit& split, uint32_t shard_channels,
                                        uint32_t unit) {
    const ConvBlocks blocks(conv, split, unit);
    return {
        conv.sweep.halo_pixels(uint64_t{blocks.rows} * kTileSide) * shard_channels * halo_value_bytes(conv.in_dtype),
        blocks.buffer_bytes(conv, true) + uint64_t{blocks.rows} * blocks.cols * tile_bytes(conv.out_dtype)};
}

}  // namespace

bool CardConv::is_product() const {
    const auto is_plain = [](const SweepAxis& axis) {
        return axis.kernel * axis.stride * axis.dilation * axis.spacing == 1 && !axis.is_padded();
    };
    return is_plain(sweep.rows) && is_plain(sweep.cols) && config.shard_layout != TensorMemoryLayout::WIDTH_SHARDED;
}

ShardOrientation CardConv::block_orientation() const {
    return config.transpose_shards ? ShardOrientation::COL_MAJOR : ShardOrientation::ROW_MAJOR;
}

uint32_t CardConv::channel_unit(TensorMemoryLayout kind) const {
    const bool in_tiles = is_product() || kind == TensorMemoryLayout::WIDTH_SHARDED || in_layout == Layout::TILE;
    return in_tiles ? kTileSide : kRowChannelUnit;
}

ImageSplit CardConv::input_split(TensorMemoryLayout kind, uint32_t unit) const {
    const bool by_width = kind == TensorMemoryLayout::WIDTH_SHARDED;
    const uint32_t across = div_up(in_channels, by_width ? kTileSide : unit);
    const uint32_t exact = by_width ? across : div_up(out_channels, kTileSide);
    return split_over(grid, kind,
                      {div_up(sweep.output_pixels(), kTileSide), across,
                       std::max(config.act_block_h_override / kTileSide, 1U), is_product() ? exact : 0},
                      block_orientation());
}

ImageSplit CardConv::output_split(const ImageSplit& input) const {
    CoreCoord box = grid;
    if (config.override_output_sharding_config) {
        CARD_REQUIRES(config.core_grid.has_value(),
                      "When override_output_sharding_config is set to true, core_grid must have a value");
        CARD_REQUIRES(input.in_blocks(),
                      "Output sharding config override is only supported for BLOCK_SHARDED layout, not {}", input.kind);
        box = config.core_grid->bounding_box().grid_size();
        const uint32_t down = ImageSplit{input.kind, *config.core_grid, input.orientation}.down();
        CARD_REQUIRES(down == input.down(),
                      "NHW cores must match for input and output when overriding the grid size, but are {} and {}",
                      input.down(), down);
    }
    if (is_product() || input.by_height()) {
        return input;
    }
    return split_over(box, input.kind, {input.down(), div_up(out_channels, kTileSide)}, input.orientation);
}

HeightWidth CardConv::input_shard(const ImageSplit& split, uint64_t pixels, uint32_t channels, uint32_t unit) const {
    return split.shard(pixels, channels, {split.by_width() && in_layout == Layout::ROW_MAJOR ? 1 : kTileSide, unit});
}

TensorMemoryLayout CardConv::shard_kind() const {
    using enum TensorMemoryLayout;
    if (config.shard_layout || is_depthwise_line) {
        return config.shard_layout.value_or(HEIGHT_SHARDED);
    }
    TensorMemoryLayout best = HEIGHT_SHARDED;
    uint64_t least = UINT64_MAX;
    for (const TensorMemoryLayout kind : {HEIGHT_SHARDED, BLOCK_SHARDED, WIDTH_SHARDED}) {
        const uint32_t unit = channel_unit(kind);
        const ImageSplit split = input_split(kind, unit);
        const uint32_t cores = std::max(split.cores.num_cores(), output_split(split).cores.num_cores());
        const auto [halo, own] = estimated_bytes(*this, split, split.shard(1, in_channels, {1, unit})[1], unit);
        if (halo + own < least && (kind != BLOCK_SHARDED || cores >= grid.x) &&
            (kind != WIDTH_SHARDED || !is_product())) {
            least = halo + own;
            best = kind;
        }
    }
    return best;
}

uint64_t CardConv::l1_estimate(const ImageSplit& split, HeightWidth shard, uint32_t unit) const {
    const auto [halo, own] = estimated_bytes(*this, split, shard[1], unit);
    const uint64_t input = uint64_t{shard[0]} * shard[1] * (is_block_float(in_dtype) ? 1 : halo_value_bytes(in_dtype));
    return halo + std::max(input, own);
}

ConvBlocks::ConvBlocks(const CardConv& conv, const ImageSplit& input, uint32_t channel_unit)
    : in(input),
      out(conv.output_split(input)),
      channels(round_up(conv.in_channels, in.across() * channel_unit)),
      rows(out.shard(conv.sweep.output_pixels(), 1, {kTileSide, 1})[0] / kTileSide),
      cols(div_up(conv.out_channels, out.across() * kTileSide)),
      block_rows(rows) {
    const Conv2dConfig& config = conv.config;
    if (config.act_block_h_override != 0) {
        // Of width shards, upstream counts only the full tiles.
        const uint32_t counted = in.by_width() ? static_cast<uint32_t>(conv.sweep.output_pixels() / kTileSide) : rows;
        const uint32_t most = config.act_block_h_override / kTileSide;
        block_rows = counted == 0 ? most : static_cast<uint32_t>(find_max_block_size(counted, most));
    }
    const uint64_t line = uint64_t{channels / in.across()} * static_cast<uint64_t>(conv.sweep.cols.kernel);
    const bool takes_all_lines =
        in.by_width() || (in.in_blocks() ? config.full_inner_dim : config.enable_activation_reuse);
    uint64_t values = line * static_cast<uint64_t>(takes_all_lines ? conv.sweep.rows.kernel : 1);
    if (in.by_width()) {
        CARD_REQUIRES(config.act_block_w_div != 0, "Config Error: act_block_w_div must be greater than 0");
        values = div_up(values, config.act_block_w_div);
    } else if (in.by_height() && conv.is_depthwise_line) {
        reads_whole_windows = conv.sweep.cols.dilation == 1 && channels % kTileSide == 0 &&
                              line * halo_value_bytes(conv.in_dtype) <= conv.longest_packet;
        values = reads_whole_windows ? line : channels;
    }
    block_depth = div_up(values, kTileSide);
}

uint64_t ConvBlocks::buffer_bytes(const CardConv& conv, bool is_estimate) const {
    constexpr uint64_t kScratchBytes = 64;
    const uint64_t parameters = weight_tiles(conv, *this) + (conv.has_bias ? cols : 0);
    const uint64_t table = is_estimate && conv.config.config_tensors_in_dram ? uint64_t{rows} * kTileSide * 8 : 0;
    return activation_bytes(conv, *this, is_estimate) + parameters * tile_bytes(conv.weights_dtype) +
           partial_sum_bytes(conv, *this, is_estimate) + table + kScratchBytes;
}

Work ConvBlocks::work(const CardConv& conv, uint64_t depth, DataType weights) const {
    const uint64_t cores = in.cores.num_cores();
    const auto lines = static_cast<uint64_t>(conv.sweep.rows.kernel);
    const uint64_t window_tiles = depth * rows;
    const uint64_t window_bytes = window_tiles * tile_bytes(DataType::BFLOAT16);
    // Height shards need no steps but a window's lines. Otherwise a row's cores take turns to send their channels.
    const uint64_t steps = lines * in.across();
    const uint64_t weight_tiles = depth * cols * out.across();
    Work work{.matrix_tiles = window_tiles * cols,
              .fidelity = conv.compute.math_fidelity,
              .unpacked_bytes = window_tiles * cols * tile_bytes(weights),
              .packed_bytes = window_bytes / in.across(),
              .read_steps = steps * div_up(rows, block_rows)};
    // Both data-movement processors gather windows, a line at a time, unless a block is one tile high.
    const uint64_t pieces = uint64_t{rows} * kTileSide * (conv.sweep.cols.dilation == 1 ? lines : conv.sweep.taps());
    work.streams = {{.memory = Stream::Memory::OwnL1,
                     .bytes = cores * window_bytes / in.across(),
                     .transfers = cores * pieces / (block_rows > 1 ? 2 : 1),
                     .batch = Stream::kAllAtOnce},
                    {.bytes = weight_tiles * tile_bytes(weights),
                     .transfers = weight_tiles,
                     .batch = div_up(depth * cols, steps),
                     .cores = out.across(),
                     .is_multicast = out.down() > 1}};
    if (in.across() > 1) {
        work.streams.push_back({.memory = Stream::Memory::OwnL1,
                                .bytes = window_bytes,
                                .transfers = work.read_steps,
                                .cores = 1,
                                .is_multicast = true});
    }
    return work;
}

HeightWidth ConvBlocks::subblock(bool is_wide_dst) const {
    const uint32_t most = is_wide_dst ? 4 : 8;
    const auto across = static_cast<uint32_t>(find_max_block_size(cols, most));
    return {across == cols ? static_cast<uint32_t>(find_max_block_size(block_rows, most / across)) : 1, across};
}

}  // namespace tilework
