#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/device/workers.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/operands.hpp"

namespace tilework {
namespace {

/// A weight or bias, in which each run of `run` channels is padded to whole rows of 32.
struct ChannelRuns {
    OperandList::Slot place;
    uint32_t run = 1;

    std::vector<float> read(std::span<const Pages> in, uint32_t channels, float otherwise) const {
        const uint32_t padded = round_up(run, kTileSide);
        std::vector<float> values(channels, otherwise);
        if (const Pages* stored = place.in(in)) {
            const Scratch lanes(size_t{channels / run} * padded);
            read_parameter(stored, channels / run * padded, otherwise, lanes.data());
            copy_lanes(lanes.data(), padded, values.data(), run, channels / run, run);
        }
        return values;
    }
};

ChannelRuns add_channel_runs(OperandList& inputs, std::string_view role, const OptionalTensor& parameter,
                             const std::optional<CoreGrid>& grid) {
    if (!parameter) {
        return {};
    }
    constexpr std::string_view op = "group_norm";
    const Tensor input = inputs.tensors.front();
    const uint32_t channels = input.logical_shape()[-1];
    require_on_device(op, *parameter);
    require_floats(op, *parameter);
    const Shape& shape = parameter->logical_shape();
    if (parameter->layout() == Layout::ROW_MAJOR && shape.from_end(1) == kTileSide && matrix_count(shape) == 1) {
        const auto& shard = input.shard_spec();
        const size_t sharded = shard ? div_up(channels, shard->shape[1]) : 1;
        for (const size_t runs : {sharded, grid ? grid->y : 1, grid ? grid->x : 1}) {
            if (runs != 0 && channels % runs == 0 && runs * round_up(channels / runs, kTileSide) == shape.volume()) {
                return {inputs.add(op, parameter), static_cast<uint32_t>(channels / runs)};
            }
        }
    }
    check_parameter(op, role, *parameter, input.logical_shape());
    return {inputs.add(op, parameter), channels};
}

struct GroupNorm {
    uint32_t groups;
    float epsilon;
    ChannelRuns weight;
    ChannelRuns bias;

    /// For each sample and group.
    std::vector<Moments> moments_of(const Pages& input) const {
        const auto grid = BlockGrid::of_rows(input.shape());
        const uint32_t size = input.width() / groups;
        std::vector<Moments> parts(grid.size() * groups);
        run_ranges(grid.size(), grid.lanes(), [&](size_t begin, size_t end) {
            const Scratch lanes(grid.lanes());
            for (size_t index = begin; index < end; ++index) {
                const Block block = grid[index];
                input.read(block, lanes.data(), grid.stride());
                for (size_t row = 0; row < block.rows; ++row) {
                    for (size_t group = 0; group < groups; ++group) {
                        parts[index * groups + group].add(lanes.data() + row * grid.stride() + group * size, size);
                    }
                }
            }
        });
        std::vector<Moments> totals(matrix_count(input.shape()) * groups);
        for (size_t part = 0; part < parts.size(); ++part) {
            totals[grid[part / groups].matrix * groups + part % groups].add(parts[part]);
        }
        return totals;
    }

    void operator()(std::span<const Pages> in, const Pages& out) const {
        const uint32_t channels = out.width();
        const std::vector<Moments> moments = moments_of(in[0]);
        const std::vector<float> weights = weight.read(in, channels, 1);
        const std::vector<float> biases = bias.read(in, channels, 0);
        std::vector<float> means(matrix_count(out.shape()) * channels);
        std::vector<float> scales(means.size());
        for (size_t i = 0; i < means.size(); ++i) {
            const Moments& group = moments[i / (channels / groups)];
            means[i] = static_cast<float>(group.mean());
            scales[i] = group.inverse_deviation(epsilon) * weights[i % channels];
        }
        produce(out, in[0].tiled(), [&](const Block& block, Lane* lanes, size_t stride) {
            in[0].read(block, lanes, stride);
            const size_t first = block.matrix * channels + block.col;
            for (size_t row = 0; row < block.rows; ++row, lanes += stride) {
                for (size_t col = 0; col < block.cols; ++col) {
                    lanes[col] = (lanes[col] - means[first + col]) * scales[first + col] + biases[block.col + col];
                }
            }
        });
    }
};

void check_group_mask(std::string_view role, const OptionalTensor& mask, uint32_t groups) {
    if (mask) {
        const Shape& shape = mask->logical_shape();
        TT_FATAL(mask->layout() == Layout::TILE, "group_norm: {} must have TILE layout, got: {}", role, mask->layout());
        // A mask may have a second half, for a last row of tiles that is partly padding.
        TT_FATAL(shape.from_end(3) == groups || shape.from_end(3) == 2 * groups,
                 "group_norm: {} dim1 must match number of groups, got: {} vs {}", role, shape, groups);
    }
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor group_norm(const Tensor& input, int num_groups, float epsilon, const OptionalTensor& input_mask,
                  const OptionalTensor& weight, const OptionalTensor& bias, const OptionalTensor& /*reciprocals*/,
                  const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
                  const std::optional<CoreGrid>& core_grid, std::optional<bool> inplace,
                  std::optional<Layout> output_layout, std::optional<int> /*num_out_blocks*/,
                  const OptionalComputeConfig& /*compute_kernel_config*/, const OptionalTensor& negative_mask,
                  bool /*use_welford*/) {
    constexpr std::string_view op = "group_norm";
    require_on_device(op, input);
    require_floats(op, input);
    const Shape& shape = input.logical_shape();
    const Layout layout = output_layout.value_or(input.layout());
    const bool in_place = inplace.value_or(false);
    TT_FATAL(shape.rank() == 4 && shape[1] == 1, "{}: Input tensor must have rank 4, as [N, 1, H * W, C], but is {}",
             op, shape);
    TT_FATAL(num_groups > 0 && shape[-1] % num_groups == 0,
             "{}: Number of channels ({}) must be divisible by the number of groups ({})", op, shape[-1], num_groups);
    TT_FATAL(input.layout() == Layout::TILE || shape[2] % kTileSide == 0,
             "{}: H*W must be a multiple of the tile height (32) for a ROW_MAJOR input, but it is {}", op, shape);
    TT_FATAL(input.memory_config().memory_layout() != TensorMemoryLayout::WIDTH_SHARDED,
             "{}: Input tensor cannot be width-sharded", op);
    TT_FATAL(!in_place || input.layout() != Layout::TILE,
             "{}: In-place operation not supported: Tile layout requires non-inplace tensors; pass inplace=False", op);
    TT_FATAL(!in_place || layout == input.layout(),
             "{}: In-place operation not allowed: Input and output tensor layouts differ; pass inplace=False", op);
    TT_FATAL(dtype.value_or(input.dtype()) == input.dtype(), "{}: the output dtype must equal the input's {}", op,
             input.dtype());
    const auto groups = static_cast<uint32_t>(num_groups);
    check_group_mask("Input mask", input_mask, groups);
    check_group_mask("Negative mask", negative_mask, groups);

    OperandList inputs{{input}};
    const GroupNorm body{groups, epsilon, add_channel_runs(inputs, "weight", weight, core_grid),
                         add_channel_runs(inputs, "bias", bias, core_grid)};
    // Only a sharded input is overwritten, as on a card.
    Tensor output =
        in_place && input.is_sharded() ? input : make_output(op, input, {shape, input.dtype(), layout}, memory_config);
    launch(op, inputs.tensors, output, body);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT
