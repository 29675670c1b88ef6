#include "tilework/train/ops/rope.hpp"

#include <cmath>
#include <numbers>

#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"
#include "tilework/train/distributed/ring_attention.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

double scaled_frequency(double frequency, const RopeScalingParams& scaling) {
    const double turns = scaling.original_context_length * frequency / (2 * std::numbers::pi);
    if (turns >= scaling.high_freq_factor) {
        return frequency;
    }
    if (turns <= scaling.low_freq_factor) {
        return frequency / scaling.scaling_factor;
    }
    const double kept = (turns - scaling.low_freq_factor) / (scaling.high_freq_factor - scaling.low_freq_factor);
    return std::lerp(frequency / scaling.scaling_factor, frequency, kept);
}

struct Rope {
    static constexpr OpInfo kOp{.name = "rope"};
    Tensor input;
    Tensor cosines;
    Tensor sines;
    uint32_t position;
    TILEWORK_ARGUMENTS(input, cosines, sines, position)

    Tensor results() const {
        const Shape& shape = input.logical_shape();
        for (const Tensor* table : {&cosines, &sines}) {
            require_floats(kOp.name, *table);
            const Shape& known = table->logical_shape();
            TT_FATAL(shape.rank() >= 2 && shape[-1] % 2 == 0 && known.from_end(1) == shape[-1] &&
                         uint64_t{position} + shape[-2] <= known.from_end(2),
                     "an input {} from position {} does not fit tables of {}", shape, position, known);
        }
        return tiled_output(kOp.name, input, shape);
    }

    Tensor plan(Planner& card) const {
        Tensor result = results();
        add_pass(card, "RotaryEmbeddingLlamaDeviceOperation", input, 4).keyed_by(input, cosines, sines);
        return result;
    }

    void run(const Run& run) const {
        const Pages& in = run[input];
        const Pages& cosine_table = run[cosines];
        const Pages& sine_table = run[sines];
        const Pages& out = run.result();
        const BlockGrid grid = BlockGrid::of_about(kBlockLanes, out.shape(), true);
        grid.for_each(3, [&](const Block& block, Lane* x) {
            Lane* cosine = x + grid.lanes();
            Lane* sine = cosine + grid.lanes();
            const Block angles{0, position + block.row, block.col, block.rows, block.cols};
            in.read(block, x, grid.stride());
            cosine_table.read(angles, cosine, grid.stride());
            sine_table.read(angles, sine, grid.stride());
            for (size_t i = 0; i < block.rows * grid.stride(); i += 2) {
                const Lane first = x[i];
                x[i] = first * cosine[i] - x[i + 1] * sine[i];
                x[i + 1] = x[i + 1] * cosine[i + 1] + first * sine[i + 1];
            }
            out.write(block, x, grid.stride());
        });
    }
};

}  // namespace

RotaryEmbeddingParams build_rope_params(uint32_t sequence_length, uint32_t head_dim, float theta,
                                        RopeScalingParams rope_scaling_params) {
    TT_FATAL(head_dim != 0 && head_dim % 2 == 0, "build_rope_params: head_dim must be even and positive, but is {}",
             head_dim);
    TT_FATAL(theta > 0 && rope_scaling_params.scaling_factor > 0,
             "build_rope_params: theta and the scaling factor must be positive, but are {} and {}", theta,
             rope_scaling_params.scaling_factor);
    const Shape shape{1, 1, sequence_length, head_dim};
    std::vector<float> cosines(shape.volume());
    std::vector<float> sines(shape.volume());
    for (uint32_t col = 0; col < head_dim; col += 2) {
        const double frequency = scaled_frequency(std::pow(double{theta}, -1.0 * col / head_dim), rope_scaling_params);
        for (uint32_t position = 0; position < sequence_length; ++position) {
            const size_t at = size_t{position} * head_dim + col;
            cosines[at] = cosines[at + 1] = static_cast<float>(std::cos(position * frequency));
            sines[at] = sines[at + 1] = static_cast<float>(std::sin(position * frequency));
        }
    }
    MeshDevice* device = &autograd::ctx().get_device();
    const std::optional<uint32_t> axis = context_axis();
    const auto rows = axis ? ttnn::distributed::shard_tensor_to_mesh_mapper(*device, 2, *axis) : nullptr;
    const Tensor cosine = core::from_vector(cosines, shape, device, Layout::TILE, rows.get());
    const Tensor sine = core::from_vector(sines, shape, device, Layout::TILE, rows.get());
    std::vector<float> turn(constants::TILE_HW);
    for (size_t i = 0; i < kTileSide; i += 2) {
        turn[i * kTileSide + i + 1] = 1;
        turn[(i + 1) * kTileSide + i] = -1;
    }
    return {cosine,
            sine,
            cosine,
            ttnn::neg(sine),
            core::from_vector(turn, {1, 1, kTileSide, kTileSide}, device),
            cosine.logical_shape()[2],
            head_dim,
            theta,
            rope_scaling_params};
}

autograd::TensorPtr rope(const autograd::TensorPtr& input, const RotaryEmbeddingParams& rope_params,
                         uint32_t token_position) {
    return differentiable(
        launch(Rope{float_value("rope", input), rope_params.cos_cache, rope_params.sin_cache, token_position}), {input},
        [=](const Tensor& grad) {
            input->add_grad(launch(Rope{grad, rope_params.neg_cos_cache, rope_params.neg_sin_cache, token_position}));
        });
}

}  // namespace ops
}  // namespace ttml
