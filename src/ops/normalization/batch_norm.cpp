#include "tilework/device/blocks.hpp"
#include "tilework/device/workers.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/moments.hpp"
#include "tilework/ops/normalization/operands.hpp"

namespace tilework {
namespace {

constexpr std::string_view kBatchNorm = "batch_norm";

void check_channel_operand(std::string_view role, const Tensor& tensor, const Shape& input) {
    require_on_device(kBatchNorm, tensor);
    TT_FATAL(tensor.layout() == Layout::TILE, "batch_norm only supports tiled layout, but the {} is {}", role,
             tensor.layout());
    TT_FATAL(tensor.dtype() == DataType::BFLOAT16 || tensor.dtype() == DataType::FLOAT32,
             "batch_norm only supports bfloat16, float32, but the {} is {}", role, tensor.dtype());
    TT_FATAL(!tensor.is_sharded(), "batch_norm: the {} tensor must be interleaved, but is in {}", role,
             tensor.memory_config());
    const Shape& shape = tensor.logical_shape();
    TT_FATAL(shape.rank() == 4 && shape[1] == input.from_end(3) && (shape.volume() != 0 || input.volume() == 0),
             "batch_norm supports tensors of rank 4 with the input's channels, but the {} is {} and the input {}", role,
             shape, input);
}

float channel_value(const Pages* pages, uint64_t channel, float otherwise = 0, uint32_t col = 0) {
    if (pages != nullptr) {
        pages->read({channel, 0, col, 1, 1}, &otherwise, 1);
    }
    return otherwise;
}

/// [1, C, 1, 2]: each channel's mean and variance.
Tensor batch_statistics(const Tensor& input) {
    const OutputSpec spec{{1, input.logical_shape()[1], 1, 2}, DataType::FLOAT32, Layout::ROW_MAJOR};
    Tensor stats = make_output(kBatchNorm, input, spec, DRAM_MEMORY_CONFIG);
    launch(kBatchNorm, {input}, stats, [](std::span<const Pages> in, const Pages& out) {
        const Shape& shape = in[0].shape();
        const auto grid = BlockGrid::of_rows({shape[2], shape[3]});
        run_ranges(shape[1], shape.volume() / shape[1], [&](size_t begin, size_t end) {
            const Scratch lanes(grid.lanes());
            for (size_t channel = begin; channel < end; ++channel) {
                Moments moments;
                for (size_t i = 0; i < shape[0] * grid.size(); ++i) {
                    Block block = grid[i % grid.size()];
                    block.matrix = i / grid.size() * shape[1] + channel;
                    in[0].read(block, lanes.data(), block.cols);
                    moments.add(lanes.data(), size_t{block.rows} * block.cols);
                }
                const std::array pair{static_cast<Lane>(moments.mean()), static_cast<Lane>(moments.variance())};
                out.write({channel, 0, 0, 1, 2}, pair.data(), 2);
            }
        });
    });
    return stats;
}

void update_running(const OptionalTensor& running, const Tensor& stats, uint32_t which, float momentum) {
    if (running) {
        launch(kBatchNorm, {*running, stats}, *running, [which, momentum](std::span<const Pages> in, const Pages& out) {
            for (uint64_t channel = 0; channel < out.shape()[1]; ++channel) {
                const Lane value = (1 - momentum) * channel_value(in.data(), channel) +
                                   momentum * channel_value(&in[1], channel, 0, which);
                out.write({channel, 0, 0, 1, 1}, &value, 1);
            }
        });
    }
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor batch_norm(const Tensor& input, const OptionalTensor& running_mean, const OptionalTensor& running_var,
                  bool training, float eps, float momentum, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& output, const OptionalMemoryConfig& memory_config,
                  const OptionalComputeConfig& /*compute_kernel_config*/) {
    const Shape& shape = input.logical_shape();
    check_channel_operand("input", input, shape);
    for (const auto& [role, operand] : {std::pair{"running_mean", &running_mean},
                                        {"running_var", &running_var},
                                        {"weight", &weight},
                                        {"bias", &bias},
                                        {"output", &output}}) {
        if (operand->has_value()) {
            check_channel_operand(role, **operand, shape);
        }
    }
    TT_FATAL(training || (running_mean && running_var),
             "batch_norm: running_mean and running_var must be defined in evaluation mode");
    const DataType dtype = result_dtype(std::nullopt, output, input.dtype());
    Tensor result = make_output(kBatchNorm, input, {shape, dtype, Layout::TILE}, memory_config, output);
    if (shape.volume() == 0) {
        return result;
    }
    OptionalTensor stats;
    if (training) {
        stats = batch_statistics(input);
        update_running(running_mean, *stats, 0, momentum);
        update_running(running_var, *stats, 1, momentum);
    }
    OperandList inputs{{input}};
    const std::array places{inputs.add(kBatchNorm, training ? stats : running_mean),
                            inputs.add(kBatchNorm, training ? stats : running_var), inputs.add(kBatchNorm, weight),
                            inputs.add(kBatchNorm, bias)};
    launch(kBatchNorm, inputs.tensors, result, [places, training, eps](std::span<const Pages> in, const Pages& out) {
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            const uint64_t channel = block.matrix % out.shape()[1];
            const float mean = channel_value(places[0].in(in), channel);
            const float variance = channel_value(places[1].in(in), channel, 1, training ? 1 : 0);
            const float scale = channel_value(places[2].in(in), channel, 1) / std::sqrt(variance + eps);
            const float shift = channel_value(places[3].in(in), channel);
            in[0].read(block, lanes, stride);
            for (size_t row = 0; row < block.rows; ++row, lanes += stride) {
                for (size_t col = 0; col < block.cols; ++col) {
                    lanes[col] = (lanes[col] - mean) * scale + shift;
                }
            }
        });
    });
    return result;
}

}  // namespace ttnn::TILEWORK_CURRENT
