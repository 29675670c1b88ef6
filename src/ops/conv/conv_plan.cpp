// What a card does for conv1d, conv2d and conv_transpose2d.

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/conv/blocks.hpp"
#include "tilework/ops/conv/conv_op.hpp"
#include "tilework/ops/conv/slices.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/reshape.hpp"

namespace tilework {
namespace {

SweepAxis conv_axis(const Convolution& shape, size_t index) {
    const WindowAxis& window = shape.axes[index];
    if (!shape.transposed) {
        return sweep_axis(window, shape.out_size[index]);
    }
    SweepAxis axis{window.size, window.kernel, 1, window.dilation, window.extent() - 1 - window.before,
                   0,           window.stride};
    axis.after = shape.out_size[index] + axis.extent() - 1 - axis.padded_size();
    return axis;
}

CardConv card_conv(const PlanarConv& op, const Planner& card) {
    const Convolution& shape = op.shape;
    const Sweep sweep{shape.batch, conv_axis(shape, 1), conv_axis(shape, 2)};
    const bool is_depthwise =
        shape.groups > 1 && shape.groups == shape.in_channels && shape.groups == shape.out_channels;
    const bool is_line = sweep.rows.size == 1 && sweep.rows.kernel == 1;
    const DataType weights = op.weight_tensor.dtype();
    const bool is_wide = op.input_tensor.dtype() == DataType::FLOAT32 && weights == DataType::FLOAT32;
    Conv2dConfig config = op.conv_config;
    config.enable_act_double_buffer &= !config.enable_activation_reuse;
    config.enable_weights_double_buffer &= !config.enable_activation_reuse;
    config.enable_activation_reuse &= !shape.transposed;
    return {sweep,
            shape.in_channels,
            shape.out_channels,
            op.bias_tensor.has_value(),
            is_depthwise && is_line && !op.bias_tensor && !shape.transposed,
            op.input_tensor.dtype(),
            op.input_tensor.layout(),
            weights,
            op.dtype,
            op.compute_config.value_or(ComputeKernelConfig{MathFidelity::HiFi4, true, is_wide}),
            config,
            card.grid(),
            card.is_blackhole() ? 16384U : 8192U};
}

/// The multiple to which a card takes the channels of these shards to be padded.
uint32_t unit_of_shards(const CardConv& conv, const Tensor& input) {
    const uint32_t least = conv.channel_unit(input.memory_config().memory_layout());
    if (!input.has_2d_shards()) {
        return least;
    }
    const uint32_t unit = std::gcd(shard_shape_of(input)[1], kTileSide);
    return unit >= least ? unit : kTileSide;
}

/// Where the input must go before the convolution starts, if it cannot stay.
std::optional<ImageSplit> new_split(const CardConv& conv, const Tensor& input) {
    const Conv2dConfig& config = conv.config;
    const uint32_t unit = unit_of_shards(conv, input);
    std::optional<TensorMemoryLayout> kind = config.shard_layout;
    bool must_move = !input.has_2d_shards();
    if (input.has_2d_shards()) {
        const ImageSplit split = split_of(input);
        const auto [rows, cols] = shard_shape_of(input);
        must_move = cols % unit != 0 || (!split.in_blocks() && split.orientation != ShardOrientation::ROW_MAJOR) ||
                    (conv.is_product() && rows % kTileSide != 0);
        if (conv.is_product() && split.in_blocks() && conv.in_channels != split.across() * cols) {
            must_move = true;
            kind = split.kind;
        }
        if (!must_move && !config.reshard_if_not_optimal && !config.override_sharding_config) {
            return std::nullopt;
        }
    } else {
        kind = conv.shard_kind();
    }
    CARD_REQUIRES(
        kind.has_value(),
        "Conv2d supports Height, Block or Width Sharded Layouts but got INTERLEAVED: the input must leave its "
        "{}, so the config needs a shard_layout",
        input.memory_config());
    ImageSplit split = conv.input_split(*kind, unit);
    if (config.override_sharding_config) {
        CARD_REQUIRES(config.core_grid.has_value() && !config.core_grid->empty(),
                      "If override_sharding_config is set, core_grid must be set as well");
        split.cores = *config.core_grid;
    }
    return must_move || split != split_of(input) ? std::optional(split) : std::nullopt;
}

void check_activation_reuse(const CardConv& conv, const ConvBlocks& blocks) {
    const Sweep& sweep = conv.sweep;
    CARD_REQUIRES(!blocks.in.in_blocks(), "Activation data reuse is not supported for block sharded");
    CARD_REQUIRES(sweep.rows.dilation * sweep.cols.dilation * sweep.rows.stride * sweep.cols.stride == 1,
                  "Activation data reuse is not supported for dilation > 1 or stride > 1");
    const int64_t line = div_up(sweep.cols.places(), kTileSide);
    CARD_REQUIRES(blocks.block_rows > line,
                  "Activation reuse needs act block h ({}) to be bigger than output image width in tiles ({})",
                  blocks.block_rows, line);
    CARD_REQUIRES(conv.config.force_split_reader != false, "Activation data reuse requires split reader to be on");
}

/// A convolution whose input and result are whole in L1, or a matmul.
class ConvInL1 {
public:
    ConvInL1(Planner& card, const PlanarConv& op, CardConv conv) : card_(card), op_(op), conv_(std::move(conv)) {}

    Tensor convolve(Tensor input) {
        conv_.in_dtype = input.dtype();
        conv_.in_layout = input.layout();
        const Conv2dConfig& config = conv_.config;
        const bool stays_interleaved = conv_.is_product() && !input.has_2d_shards() && !config.shard_layout;
        const std::optional<ImageSplit> split = new_split(conv_, input);
        input = flattened(input);
        if (stays_interleaved) {
            if (input.layout() != Layout::TILE) {
                replace(input, ttnn::to_layout(input, Layout::TILE));
            }
            return multiply(input, std::nullopt, std::nullopt);
        }
        if (split) {
            reshard(input, *split);
        }
        const ConvBlocks blocks(conv_, split_of(input), unit_of_shards(conv_, input));
        return conv_.is_product() ? multiply_shards(std::move(input), blocks) : slide(std::move(input), blocks);
    }

private:
    /// Whether the old tensor was freed by force.
    bool replace(Tensor& input, Tensor by) {
        const bool frees = conv_.config.deallocate_activation && input.memory_config().is_l1();
        if (frees) {
            card_.release(input);
        }
        input = std::move(by);
        return frees;
    }

    void reshard(Tensor& input, const ImageSplit& split) {
        const Shape shape = input.logical_shape();
        const HeightWidth shard = conv_.input_shard(split, shape[2], shape[3], conv_.channel_unit(split.kind));
        if (conv_.is_product() && !split.by_height() && input.layout() != Layout::TILE &&
            replace(input, ttnn::to_layout(input, Layout::TILE))) {
            card_.move(input);
        }
        if (replace(input, into_shards(card_, input, split.spec(shape, shard, input.dtype(), input.layout())))) {
            card_.move(input);
        }
    }

    Tensor multiply(const Tensor& tiles, const OptionalMemoryConfig& memory,
                    const OptionalMatmulConfig& program) const {
        const auto parameter = [&](uint32_t rows, DataType dtype) {
            return card_.allocate({{1, 1, rows, conv_.out_channels}, {dtype, Layout::TILE, {}}});
        };
        const OptionalTensor bias =
            op_.bias_tensor ? OptionalTensor(parameter(1, op_.bias_tensor->dtype())) : std::nullopt;
        return ttnn::linear(tiles, parameter(tiles.logical_shape()[3], conv_.weights_dtype), bias, false, false, memory,
                            conv_.out_dtype, program, program ? std::nullopt : conv_.config.activation, conv_.compute);
    }

    Tensor multiply_shards(Tensor input, const ConvBlocks& blocks) {
        if (input.layout() != Layout::TILE) {
            const TensorSpec tiles =
                blocks.in.spec(input.logical_shape(), shard_shape_of(input), input.dtype(), Layout::TILE);
            Tensor tilized = card_.allocate(tiles);
            card_.program("TilizeDeviceOperation", blocks.in.cores)
                .keyed_by(input)
                .maps({input}, tilized)
                .does(traffic(input, tilized, blocks.in.cores.num_cores()));
            replace(input, std::move(tilized));
        }
        const auto [down, across] = blocks.subblock(conv_.compute.fp32_dest_acc_en);
        const auto filled = [&, down = down, across = across](auto program) {
            program.compute_with_storage_grid_size = blocks.out.cores.bounding_box().grid_size();
            program.in0_block_w = blocks.block_depth;
            program.out_subblock_h = down;
            program.out_subblock_w = across;
            program.out_block_h = program.per_core_M = blocks.rows;
            program.out_block_w = program.per_core_N = blocks.cols;
            program.fused_activation = conv_.config.activation;
            return OptionalMatmulConfig(program);
        };
        using namespace operations::matmul;
        const bool is_transposed = blocks.in.orientation == ShardOrientation::COL_MAJOR;
        return multiply(input, result_spec(blocks, Layout::TILE).memory_config(),
                        blocks.in.by_height()
                            ? filled(MatmulMultiCoreReuseMultiCast1DProgramConfig{.fuse_batch = true})
                            : filled(MatmulMultiCoreReuseMultiCastProgramConfig{.transpose_mcast = is_transposed}));
    }

    TensorSpec result_spec(const ConvBlocks& blocks, Layout layout) const {
        const auto pixels = static_cast<uint32_t>(conv_.sweep.output_pixels());
        const ShardSpec shards(blocks.out.cores, {blocks.rows * kTileSide, blocks.cols * kTileSide},
                               blocks.out.orientation);
        return {{1, 1, pixels, conv_.out_channels},
                {1, 1, round_up(pixels, kTileSide), round_up(conv_.out_channels, kTileSide)},
                {conv_.out_dtype, layout, MemoryConfig(blocks.out.kind, BufferType::L1, shards)}};
    }

    Tensor slide(Tensor input, const ConvBlocks& blocks) {
        const Conv2dConfig& config = conv_.config;
        const Sweep& sweep = conv_.sweep;
        if (config.enable_activation_reuse && !blocks.in.by_width()) {
            check_activation_reuse(conv_, blocks);
        }
        CARD_REQUIRES(conv_.out_dtype != DataType::BFLOAT4_B || !blocks.in.by_height() || blocks.block_rows == 1,
                      "Unsupported output data type: a height-sharded convolution cannot give {}", conv_.out_dtype);
        CARD_REQUIRES(
            blocks.rows % blocks.block_rows == 0,
            "act_matrix_height_ntiles {} should be divisible by act_block_h_ntiles {}; change act_block_h_override",
            blocks.rows, blocks.block_rows);
        const uint64_t results = uint64_t{blocks.rows} * kTileSide;
        const bool reads_in_place = blocks.in.by_width() && input.layout() == Layout::ROW_MAJOR &&
                                    !sweep.rows.is_padded() && !sweep.cols.is_padded() && !op_.shape.transposed;
        Tensor halo = input;
        if (!reads_in_place) {
            halo = gather_halo(card_, input, sweep, results, config.config_tensors_in_dram);
            if (config.deallocate_activation || !op_.shape.transposed) {
                replace(input, {});
            }
            if (config.reallocate_halo_output) {
                card_.move(halo);
            }
        }
        Tensor result = card_.allocate(result_spec(blocks, config.output_layout));
        const uint64_t depth =
            conv_.is_depthwise_line ? sweep.taps() : uint64_t{blocks.channels} * sweep.taps() / kTileSide;
        const auto bytes_with = [conv = conv_, split = blocks.in, unit = blocks.channels / blocks.in.across(),
                                 results](uint64_t rows) mutable {
            conv.config.act_block_h_override = static_cast<uint32_t>(rows);
            // Any other height would change the cores too.
            return rows % kTileSide == 0 && results % rows == 0
                       ? std::optional(ConvBlocks(conv, split, unit).buffer_bytes(conv, false))
                       : std::nullopt;
        };
        CardProgram& program =
            card_.program("Conv2dDeviceOperation", blocks.in.cores.merge(blocks.out.cores))
                .buffer(blocks.buffer_bytes(conv_, false))
                .maps({halo, op_.weight_tensor}, result)
                .does(blocks.work(conv_, depth, op_.weight_tensor.dtype()))
                .shrinks_with({"act_block_h_override", uint64_t{blocks.block_rows} * kTileSide, bytes_with})
                .keyed_by(halo, result, op_.weight_tensor, op_.bias_tensor, sweep, op_.shape.groups, conv_.compute,
                          blocks.block_rows, blocks.block_depth, config.activation, config.enable_act_double_buffer,
                          config.enable_weights_double_buffer, config.config_tensors_in_dram,
                          config.force_split_reader);
        program.attributes =
            fmt::format("{{'sliding_window_config': 'SlidingWindowConfig(window_hw=({};{}); stride_hw=({};{}))'}}",
                        sweep.rows.kernel, sweep.cols.kernel, sweep.rows.stride, sweep.cols.stride);
        // Where each line of each block starts and ends.
        const uint64_t lines = sweep.lines_of(uint64_t{blocks.block_rows} * kTileSide);
        const uint64_t entries = reads_in_place ? 2 : 2 * (lines + 1) * (blocks.rows / blocks.block_rows);
        add_index_table(card_, program, entries, config.config_tensors_in_dram);
        return result;
    }

    Planner& card_;
    const PlanarConv& op_;
    CardConv conv_;
};

/// Whether a card first moves the pixels that a stride passes over into the channels.
bool folds_strides(const CardConv& conv, const Tensor& input) {
    const Sweep& sweep = conv.sweep;
    const auto tiles_evenly = [](const SweepAxis& axis) {
        return axis.kernel == axis.stride && axis.dilation == 1 && axis.padded_size() % axis.stride == 0;
    };
    const bool is_padded = sweep.rows.is_padded() || sweep.cols.is_padded();
    const MemoryConfig& memory = input.memory_config();
    const bool suits = (memory.is_dram() && (input.layout() == Layout::ROW_MAJOR || !is_padded)) ||
                       memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED;
    return sweep.rows.stride * sweep.cols.stride > 1 &&
           conv.config.enable_kernel_stride_folding.value_or(suits && tiles_evenly(sweep.rows) &&
                                                             tiles_evenly(sweep.cols));
}

Shape images_of(const CardConv& conv) {
    const Sweep& sweep = conv.sweep;
    return {static_cast<uint32_t>(sweep.batch), static_cast<uint32_t>(sweep.rows.size),
            static_cast<uint32_t>(sweep.cols.size), conv.in_channels};
}

Tensor fold_strides(Planner& card, CardConv& conv, Tensor input) {
    // Tiles leave their shards to be padded line by line.
    if (input.has_2d_shards() && input.layout() == Layout::TILE && input.logical_shape() != images_of(conv) &&
        conv.sweep.cols.size % kTileSide != 0) {
        input = ttnn::to_memory_config(input, DRAM_MEMORY_CONFIG);
    }
    const uint32_t channels = conv.in_channels;
    const auto line = static_cast<uint64_t>(conv.sweep.rows.stride * conv.sweep.cols.padded_size());
    for (SweepAxis* axis : {&conv.sweep.rows, &conv.sweep.cols}) {
        CARD_REQUIRES(axis->stride <= axis->kernel && axis->padded_size() % axis->stride == 0,
                      "kernel stride folding needs a stride ({}) that is at most the kernel size ({}) and divides the "
                      "padded input size ({})",
                      axis->stride, axis->kernel, axis->padded_size());
        conv.in_channels *= static_cast<uint32_t>(axis->stride);
        *axis = {axis->padded_size() / axis->stride, div_up(axis->kernel, axis->stride)};
    }
    const uint32_t patch = conv.in_channels / channels;
    const Shape shape = images_of(conv);
    const DataType dtype = regrouping_dtype(input.dtype());
    TensorSpec spec(shape,
                    {dtype, Layout::ROW_MAJOR, input.memory_config().is_l1() ? L1_MEMORY_CONFIG : DRAM_MEMORY_CONFIG});
    if (input.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED) {
        // Each core needs whole lines of patches.
        ImageSplit split = split_of(input);
        uint32_t rows = shard_shape_of(input)[0] / patch;
        if (shard_shape_of(input)[0] % line != 0) {
            const auto cores = static_cast<uint32_t>(find_max_block_size(shape[0] * shape[1], card.chip().cores()));
            split.cores = num_cores_to_corerangeset(cores, card.grid(), true);
            rows = shape[0] * shape[1] / cores * shape[2];
        }
        spec =
            split.spec(shape, {std::max(rows, div_up(shape[0] * shape[1] * shape[2], split.down())), conv.in_channels},
                       dtype, Layout::ROW_MAJOR);
    }
    Tensor folded = card.allocate(spec);
    card.program("FoldDeviceOperation", card.cores_for(conv.sweep.input_pixels()))
        .only_moves()
        .buffer(input.has_2d_shards() ? 0 : 2 * uint64_t{conv.in_channels} * halo_value_bytes(dtype))
        .keyed_by(input, folded);
    return folded;
}

/// The shards of a slice that is read from DRAM. Reading untilizes it.
std::pair<ImageSplit, HeightWidth> slice_shards(const CardConv& conv, bool is_whole) {
    const TensorMemoryLayout kind = conv.shard_kind();
    CardConv read = conv;
    read.in_layout = is_whole ? conv.in_layout : Layout::ROW_MAJOR;
    read.config.act_block_h_override = 0;
    const uint32_t unit = read.channel_unit(kind);
    const ImageSplit split = read.input_split(kind, unit);
    return {split, conv.input_shard(split, conv.sweep.input_pixels(), conv.in_channels, unit)};
}

Tensor convolve_in_slices(Planner& card, const PlanarConv& op, CardConv conv, Tensor input) {
    const Layout layout = conv.config.output_layout;
    CARD_REQUIRES(layout == Layout::TILE || !is_block_float(conv.out_dtype),
                  "Conv output can't be in Row Major if output dtype is {}", conv.out_dtype);
    CARD_REQUIRES(input.memory_config().is_dram() && !input.has_2d_shards(),
                  "Conv DRAM expects the input tensor to be in DRAM and interleaved, but it is in {}",
                  input.memory_config());
    CARD_REQUIRES(input.logical_volume() == images_of(conv).volume(),
                  "the input is {}, but one in DRAM must have the volume of the {} that the arguments describe",
                  input.logical_shape(), images_of(conv));
    input = ttnn::reshape(input, images_of(conv));
    const Sweep whole = conv.sweep;
    const auto l1_needed = [&](const Sweep& slice) {
        CardConv part = conv;
        part.sweep = slice;
        const auto [split, shard] =
            slice_shards(part, slice.input_pixels() == whole.input_pixels() && !op.shape.transposed);
        return part.l1_estimate(split, shard, op.shape.transposed ? kTileSide : part.channel_unit(split.kind));
    };
    const std::vector<Sweep> slices =
        Slicing{whole, layout, l1_needed}.slices(op.slice_config, unallocated_l1(card, input));

    conv.config.deallocate_activation = conv.config.reallocate_halo_output = true;
    if (slices.size() == 1) {
        conv.config.output_layout = Layout::TILE;
        return ttnn::to_memory_config(ConvInL1(card, op, conv).convolve(input), DRAM_MEMORY_CONFIG);
    }
    const Shape images{op.shape.batch, op.shape.out_size[1], op.shape.out_size[2], conv.out_channels};
    const Tensor result = card.allocate({images, {conv.out_dtype, layout, {}}});
    for (const Sweep& slice : slices) {
        conv.sweep = slice;
        const auto [split, shard] = slice_shards(conv, false);
        conv.config.shard_layout = split.kind;
        conv.config.output_layout = Layout::TILE;
        const Tensor part = ConvInL1(card, op, conv).convolve(read_slice(card, input, slice, split, shard));
        write_slice(card, part, result);
    }
    return flattened(result);
}

}  // namespace

Tensor PlanarConv::plan(Planner& card) const {
    using SliceType = Op2DSliceConfig::SliceType;
    CARD_REQUIRES(conv_config.act_block_h_override % kTileSide == 0,
                  "Config Error: act_block_h_override ({}) must be a multiple of 32", conv_config.act_block_h_override);
    CARD_REQUIRES(!weight_tensor.has_2d_shards(), "Weights tensor should not be sharded");
    CardConv conv = card_conv(*this, card);
    Tensor input = input_tensor;
    if (called == "conv1d") {
        CARD_REQUIRES(!slice_config || slice_config->slice_type != SliceType::DRAM_HEIGHT,
                      "Conv1D does not support DRAM_HEIGHT slicing; slice by width");
        if (const Shape given = input.logical_shape().to_rank(4); input.logical_shape().rank() < 4) {
            input = ttnn::reshape(input, Shape{given[1], 1, given[2], given[3]});
        }
    }
    const bool is_in_l1 = slice_config ? slice_config->slice_type == SliceType::L1_FULL ||
                                             (shape.transposed && slice_config->num_slices == 1)
                                       : input.memory_config().is_l1();
    CARD_REQUIRES(is_in_l1 || shape.transposed || !conv_config.override_output_sharding_config,
                  "Conv2D DRAM slicing doesn't support override_output_sharding_config");
    if (folds_strides(conv, input)) {
        // On that path upstream lays the weights out for the kernel as it was before the fold.
        CARD_REQUIRES(
            is_in_l1 || !prepared_weights_itself || !conv_config.shard_layout,
            "K dimension in tiles must match between the folded input and the weights: with an input in DRAM, "
            "a kernel as large as its stride takes no shard_layout, unless slice_config is "
            "Conv2dL1FullSliceConfig or the weights are prepared");
        input = fold_strides(card, conv, std::move(input));
    }
    if (!is_in_l1 && !conv.is_product()) {
        // A card ignores `memory_config` here.
        return convolve_in_slices(card, *this, conv, std::move(input));
    }
    const Tensor result = ConvInL1(card, *this, conv).convolve(std::move(input));
    return memory_config ? ttnn::to_memory_config(result, *memory_config) : result;
}

}  // namespace tilework
