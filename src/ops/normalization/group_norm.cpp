#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/group_layout.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/operands.hpp"

namespace tilework {
namespace {

/// How many channels follow each other in a weight or bias, before padding fills up a row of 32.
uint32_t channel_run(const Tensor& input, const Tensor& parameter) {
    const uint32_t channels = input.logical_shape()[-1];
    const std::optional<ShardSpec>& shard = input.memory_config().shard_spec();
    return shard && parameter.layout() == Layout::ROW_MAJOR ? std::min(shard->shape[1], channels) : channels;
}

void check_channel_runs(std::string_view role, const OptionalTensor& parameter, const Tensor& input) {
    if (!parameter || parameter->layout() != Layout::ROW_MAJOR || parameter->logical_shape().from_end(1) != kTileSide) {
        check_parameter(role, parameter, input.logical_shape());
        return;
    }
    require_floats(GroupNorm::kOp.name, *parameter);
    const uint32_t channels = input.logical_shape()[-1];
    const uint32_t run = std::max(channel_run(input, *parameter), 1U);
    const uint32_t runs = div_up(channels, run);
    const Shape& shape = parameter->logical_shape();
    TT_FATAL(matrix_count(shape) == 1 && shape.from_end(2) == runs * div_up(run, kTileSide),
             "the {} is {}, but a card reads it as {} rows of 32; make it with "
             "ttnn.create_group_norm_weight_bias_rm(values, {}, {})",
             role, shape, runs * div_up(run, kTileSide), channels, runs);
}

std::vector<float> read_channel_runs(const Run& run, const OptionalTensor& parameter, const Tensor& input,
                                     float otherwise) {
    const uint32_t channels = input.logical_shape()[-1];
    if (!parameter) {
        return std::vector<float>(channels, otherwise);  // NOLINT(modernize-return-braced-init-list)
    }
    const uint32_t length = channel_run(input, *parameter);
    const uint32_t runs = div_up(channels, length);
    const uint32_t padded = round_up(length, kTileSide);
    const Scratch lanes(size_t{runs} * padded);
    read_parameter(&run[*parameter], runs * padded, otherwise, lanes.data());
    std::vector<float> values(size_t{runs} * length);
    copy_lanes(lanes.data(), padded, values.data(), length, runs, length);
    return values;
}

/// A card finds each group by the first row of its mask, so another row would give another result.
void check_mask_values(const Pages* mask, bool is_negative, const Tensor& input, uint32_t groups) {
    const uint32_t channels = input.padded_shape()[-1];
    if (mask == nullptr || mask->shape().volume() == 0 || channels % groups != 0) {
        return;
    }
    const std::optional<ShardSpec>& shard = input.memory_config().shard_spec();
    const GroupColumns columns{channels / groups, shard ? shard->shape[1] : channels};
    std::vector<Lane> row(mask->width());
    for (uint32_t group = 0; group < std::min<uint64_t>(groups, matrix_count(mask->shape())); ++group) {
        mask->read({group, 0, 0, 1, mask->width()}, row.data(), row.size());
        for (uint32_t col = 0; col < mask->width(); ++col) {
            const Lane wanted = columns.contains(group, col) != is_negative ? 1 : 0;
            TT_FATAL(row[col] == wanted,
                     "the {} has {} and not {} in column {} of group {}, so a card would normalise the wrong channels; "
                     "make it with ttnn.create_group_norm_input{}_mask({}, {}, {})",
                     is_negative ? "negative_mask" : "input_mask", row[col], wanted, col, group,
                     is_negative ? "_negative" : "", channels, groups, div_up(channels, columns.per_core));
        }
    }
}

/// For each sample and group.
std::vector<Moments> group_moments(const Pages& input, uint32_t groups) {
    const auto grid = BlockGrid::of_rows(input.shape());
    const uint32_t size = input.width() / groups;
    std::vector<Moments> parts(grid.size() * groups);
    run_ranges(grid.size(), grid.lanes(), [&](size_t begin, size_t end) {
        const Scratch lanes(grid.lanes());
        for (size_t index = begin; index < end; ++index) {
            const Block block = grid[index];
            input.read(block, lanes.data(), grid.stride());
            ColumnMoments columns(block.cols);
            columns.add({lanes.data(), grid.stride(), block.rows, block.cols});
            for (size_t group = 0; group < groups; ++group) {
                parts[index * groups + group] = columns.of_columns(group * size, size);
            }
        }
    });
    std::vector<Moments> totals(matrix_count(input.shape()) * groups);
    for (size_t part = 0; part < parts.size(); ++part) {
        totals[grid[part / groups].matrix * groups + part % groups].add(parts[part]);
    }
    return totals;
}

}  // namespace

Tensor GroupNorm::results() const {
    require_floats(kOp.name, input_tensor);
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && shape[1] == 1, "Input tensor must have rank 4, as [N, 1, H * W, C], but is {}",
                  shape);
    CARD_REQUIRES(num_groups > 0 && shape[-1] % num_groups == 0,
                  "Number of channels ({}) must be divisible by the number of groups ({})", shape[-1], num_groups);
    CARD_REQUIRES(dtype.value_or(input_tensor.dtype()) == input_tensor.dtype(),
                  "output dtype must match input dtype ({})", input_tensor.dtype());
    check_channel_runs("weight", weight, input_tensor);
    check_channel_runs("bias", bias, input_tensor);
    if (inplace.value_or(false) && input_tensor.has_2d_shards()) {
        return input_tensor;
    }
    return make_output(kOp.name, input_tensor,
                       {shape, input_tensor.dtype(), output_layout.value_or(input_tensor.layout())},
                       memory_config.value_or(DRAM_MEMORY_CONFIG));
}

void GroupNorm::run(const Run& run) const {
    const auto groups = static_cast<uint32_t>(num_groups);
    check_mask_values(run[input_mask], false, input_tensor, groups);
    check_mask_values(run[negative_mask], true, input_tensor, groups);
    const Pages& in = run[input_tensor];
    const Pages& out = run.result();
    const uint32_t channels = out.width();
    const std::vector<Moments> moments = group_moments(in, groups);
    const std::vector<float> weights = read_channel_runs(run, weight, input_tensor, 1);
    std::vector<float> biases = read_channel_runs(run, bias, input_tensor, 0);
    std::vector<float> means(matrix_count(out.shape()) * channels);
    std::vector<float> scales(means.size());
    for (size_t i = 0; i < means.size(); ++i) {
        const Moments& group = moments[i / (channels / groups)];
        means[i] = static_cast<float>(group.mean());
        scales[i] = group.inverse_deviation(epsilon) * weights[i % channels];
    }
    for (std::vector<float>* terms : {&means, &scales, &biases}) {
        terms->resize(terms->size() + kLaneGroup);
    }
    produce(out, in.tiled(), [&](const Block& block, Lane* lanes, size_t stride) {
        in.read(block, lanes, stride);
        const size_t first = block.matrix * channels + block.col;
        rescale_columns({lanes, stride, block.rows, block.cols}, &means[first], &scales[first], &biases[block.col]);
    });
}

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor group_norm(const Tensor& input, int num_groups, float epsilon, const OptionalTensor& input_mask,
                  const OptionalTensor& weight, const OptionalTensor& bias, const OptionalMemoryConfig& memory_config,
                  const OptionalDataType& dtype, const std::optional<CoreGrid>& core_grid, std::optional<bool> inplace,
                  std::optional<Layout> output_layout, std::optional<int> num_out_blocks,
                  const OptionalComputeConfig& compute_kernel_config, const OptionalTensor& negative_mask,
                  bool use_welford) {
    return launch(tilework::GroupNorm{input, num_groups, epsilon, input_mask, weight, bias, memory_config, dtype,
                                      core_grid, inplace, output_layout, num_out_blocks, compute_kernel_config,
                                      negative_mask, use_welford});
}

}  // namespace ttnn_builtin::ops
