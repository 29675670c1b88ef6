#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/operands.hpp"
#include "tilework/ops/reduction/reduction.hpp"

namespace tilework {
namespace {

using ChannelOperand = std::pair<std::string_view, const OptionalTensor&>;

std::array<ChannelOperand, 4> channel_operands(const BatchNorm& op) {
    return {
        {{"running_mean", op.running_mean}, {"running_var", op.running_var}, {"weight", op.weight}, {"bias", op.bias}}};
}

void check_channel_operand(std::string_view role, const Tensor& tensor, const Shape& input) {
    require_floats(BatchNorm::kOp.name, tensor);
    const Shape& shape = tensor.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && shape[1] == input.from_end(3) && (shape.volume() != 0 || input.volume() == 0),
                  "batch_norm supports tensors of rank 4 with the input's channels, but the {} is {} and the input {}",
                  role, shape, input);
}

void require_channel_operand(std::string_view role, const Tensor& tensor) {
    CARD_REQUIRES(tensor.layout() == Layout::TILE, "batch_norm only supports tiled layout, but the {} is {}", role,
                  tensor.layout());
    CARD_REQUIRES(tensor.dtype() == DataType::BFLOAT16 || tensor.dtype() == DataType::FLOAT32,
                  "batch_norm only supports bfloat16, float32, but the {} is {}", role, tensor.dtype());
    CARD_REQUIRES(!tensor.has_2d_shards(), "the {} tensor must be interleaved, but is in {}", role,
                  tensor.memory_config());
}

/// The dtype that they share, if there are any.
OptionalDataType checked_parameter_dtype(const BatchNorm& op) {
    OptionalDataType shared;
    for (const auto& [role, operand] : channel_operands(op)) {
        if (operand) {
            require_channel_operand(role, *operand);
            const DataType first = shared.value_or(operand->dtype());
            CARD_REQUIRES(operand->dtype() == first, "{} dtype ({}) must match other parameter tensors dtype ({})",
                          role, operand->dtype(), first);
            shared = first;
        }
    }
    return shared;
}

float channel_value(const Pages* pages, uint64_t channel, float otherwise = 0) {
    if (pages != nullptr) {
        pages->read({channel, 0, 0, 1, 1}, &otherwise, 1);
    }
    return otherwise;
}

std::vector<Moments> batch_moments(const Pages& in) {
    const Shape& shape = in.shape();
    const auto grid = BlockGrid::of_rows({shape[2], shape[3]});
    std::vector<Moments> moments(shape[1]);
    run_ranges(shape[1], shape.volume() / shape[1], [&](size_t begin, size_t end) {
        const Scratch lanes(grid.lanes());
        for (size_t channel = begin; channel < end; ++channel) {
            ColumnMoments sums(shape[3]);
            for (size_t i = 0; i < shape[0] * grid.size(); ++i) {
                Block block = grid[i % grid.size()];
                block.matrix = i / grid.size() * shape[1] + channel;
                in.read(block, lanes.data(), grid.stride());
                sums.add({lanes.data(), grid.stride(), block.rows, block.cols});
            }
            moments[channel] = sums.of_columns(0, shape[3]);
        }
    });
    return moments;
}

void update_running(const Pages* running, const CardMath* card, uint64_t channel, double batch, float momentum) {
    if (running != nullptr) {
        const Lane value = (1 - momentum) * channel_value(running, channel) + momentum * static_cast<float>(batch);
        (card != nullptr ? running->packed_by_card(*card) : *running).write({channel, 0, 0, 1, 1}, &value, 1);
    }
}

}  // namespace

Tensor BatchNorm::results() const {
    const Shape& shape = input.logical_shape();
    check_channel_operand("input", input, shape);
    for (const auto& [role, operand] : channel_operands(*this)) {
        if (operand) {
            check_channel_operand(role, *operand, shape);
        }
    }
    CARD_REQUIRES(training || (running_mean && running_var),
                  "running_mean and running_var must be defined in evaluation mode");
    return make_output(kOp.name, input, {shape, input.dtype(), Layout::TILE}, memory_config, output);
}

Tensors BatchNorm::updated() const {
    Tensors changed;
    for (const OptionalTensor& running : {running_mean, running_var}) {
        if (running && training && input.logical_volume() != 0) {
            changed.push_back(*running);
        }
    }
    return changed;
}

Tensor BatchNorm::plan(Planner& card) const {
    require_channel_operand("input", input);
    const DataType parameters = checked_parameter_dtype(*this).value_or(input.dtype());
    if (input.logical_volume() == 0) {
        return results();
    }
    const auto mean_of = [&](const Tensor& values) {
        return ttnn::mean(values, SmallVector<int>{0, 2, 3}, true, memory_config, compute_kernel_config);
    };
    Tensors statistics;
    if (training) {
        statistics.push_back(mean_of(input));
        const Tensor centred = ttnn::subtract(input, statistics[0], std::nullopt, memory_config);
        statistics.push_back(mean_of(ttnn::square(centred, memory_config)));
    }
    Tensor result = results();
    require_channel_operand("output", result);

    // Every buffer has two tiles. If anything is float32, so are the sums, and a bfloat16 result needs one more.
    const bool is_wide =
        input.dtype() == DataType::FLOAT32 || (parameters == DataType::FLOAT32 && (!training || weight || bias));
    const uint64_t in = tile_bytes(input.dtype());
    const uint64_t statistic = training ? in : tile_bytes(parameters);
    const uint64_t sum = float_tile_bytes(is_wide);
    const auto or_narrow = [](const OptionalTensor& tensor) {
        return std::max(tile_bytes(tensor), float_tile_bytes(false));
    };
    const TileCount tiles(input);
    const CoreRangeSet cores = card.cores_for(tiles.rows * tiles.cols);
    card.program("BatchNormOperation", cores)
        .buffer(2 * (in + 2 * statistic + or_narrow(weight) + or_narrow(bias) + 4 * sum + (sum != in ? in : 0)))
        .does({.vector_tiles = 4 * div_up(tiles.rows * tiles.cols, cores.num_cores())})
        .keyed_by(input, running_mean, running_var, training, eps, weight, bias, output, memory_config,
                  compute_kernel_config);
    if (training && (running_mean || running_var)) {
        const Tensor unbiased =
            running_var ? ttnn::multiply(statistics[1], 1.0F, std::nullopt, memory_config) : statistics[1];
        card.program("RunningStatistics", card.cores_for(TileCount(unbiased).rows))
            .does({.vector_tiles = 6 * div_up<uint64_t>(TileCount(unbiased).rows, card.chip().cores())})
            .buffer(2 * (3 * in + 2UL * tile_bytes(parameters) + 4 * std::max<uint64_t>(in, tile_bytes(parameters))));
    }
    return result;
}

void BatchNorm::run(const Run& run) const {
    const Pages& in = run[input];
    const Pages& out = run.result();
    const Pages* means = run[running_mean];
    const Pages* variances = run[running_var];
    const Pages* weights = run[weight];
    const Pages* biases = run[bias];
    const std::vector<Moments> batch = training ? batch_moments(in) : std::vector<Moments>();
    std::vector<std::array<float, 3>> terms(out.shape()[1]);
    for (size_t channel = 0; channel < terms.size(); ++channel) {
        const float mean = training ? static_cast<float>(batch[channel].mean()) : channel_value(means, channel);
        const float variance =
            training ? static_cast<float>(batch[channel].variance()) : channel_value(variances, channel);
        terms[channel] = {mean, channel_value(weights, channel, 1) / std::sqrt(variance + eps),
                          channel_value(biases, channel)};
    }
    // Whole tiles are quicker than parts of them.
    const bool takes_padding = out.may_write_padding() && in.layout().padded == out.layout().padded &&
                               out.card() == nullptr && out.value_bytes() != 0;
    const Pages from = takes_padding ? in.with_padding() : in;
    produce(takes_padding ? out.with_padding() : out, true, [&](const Block& block, Lane* lanes, size_t stride) {
        std::array<std::array<Lane, kLaneGroup>, 3> same;
        for (size_t i = 0; i < same.size(); ++i) {
            same[i].fill(terms[block.matrix % terms.size()][i]);
        }
        from.read(block, lanes, stride);
        rescale_columns({lanes, kLaneGroup, block.rows * stride / kLaneGroup, kLaneGroup}, same[0].data(),
                        same[1].data(), same[2].data());
    });
    // Last, since a running statistic may also be the weight or the bias. The running variance is the unbiased one.
    for (size_t channel = 0; channel < batch.size(); ++channel) {
        const Moments& moments = batch[channel];
        update_running(means, out.card(), channel, moments.mean(), momentum);
        update_running(variances, out.card(), channel,
                       moments.variance() * moments.count / std::max(moments.count - 1, 1.0), momentum);
    }
}

}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  bool training, float eps, float momentum, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& output, const OptionalMemoryConfig& memory_config,
                  const OptionalComputeConfig& compute_kernel_config) {
    return launch(tilework::BatchNorm{input, running_mean, running_var, training, eps, momentum, weight, bias, output,
                                      memory_config, compute_kernel_config});
}

}  // namespace ttnn_builtin::ops
