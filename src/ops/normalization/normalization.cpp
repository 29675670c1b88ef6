#include "tilework/ops/normalization/normalization.hpp"

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/normalization/row_norm_plan.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

struct RowNorm {
    static constexpr OpInfo kOp{.name = "layer_norm"};
    Tensor input_tensor;
    float epsilon;
    OptionalTensor weight;
    OptionalTensor bias;
    OptionalTensor residual_input_tensor;
    OptionalMemoryConfig memory_config;
    OptionalNormConfig program_config;
    OptionalComputeConfig compute_kernel_config;
    OptionalTensor recip_tensor;
    bool centres;
    TILEWORK_ARGUMENTS(input_tensor, epsilon, weight, bias, residual_input_tensor, memory_config, program_config,
                       compute_kernel_config, recip_tensor, centres)

    std::string_view name() const { return centres ? kOp.name : "rms_norm"; }
    CardMath math() const { return math_of(compute_kernel_config, centres ? kWideMath : kNarrowMath); }

    Tensor results() const {
        const Shape& shape = input_tensor.logical_shape();
        require_floats(name(), input_tensor);
        check_parameter("weight", weight, shape);
        check_parameter("bias", bias, shape);
        check_residual(residual_input_tensor, shape);
        return asks_for_in_place(program_config)
                   ? input_tensor
                   : make_output(name(), input_tensor, {shape, input_tensor.dtype(), input_tensor.layout()},
                                 memory_config);
    }

    Tensor plan(Planner& card) const {
        const Shape& shape = input_tensor.logical_shape();
        CARD_REQUIRES(centres || input_tensor.layout() == Layout::TILE,
                      "does not support ROW_MAJOR input tensors; use TILE layout");
        CARD_REQUIRES(!centres || !shape.empty(), "LayerNorm operation not supported for 0D tensors");
        if (shape.empty() || shape.volume() == 0) {
            return results();
        }
        const RowNormCall call{.op = name(),
                               .centres = centres,
                               .stage = NormStage::Whole,
                               .input = input_tensor,
                               .weight = weight,
                               .bias = bias,
                               .residual = residual_input_tensor,
                               .reciprocals = recip_tensor,
                               .memory_config = memory_config,
                               .program_config = program_config,
                               .compute_config = compute_kernel_config};
        require_norm_operands(call);
        if (input_tensor.has_2d_shards()) {
            return plan_sharded_norm(call, card);
        }
        std::string key;
        KeyWriter(key).add(arguments());
        return plan_interleaved_norm(call, card, key);
    }

    void run(const Run& run) const {
        const Pages& out = run.result();
        const Scratch weights(round_up(size_t{out.width()}, kTileSide));
        const Scratch biases(round_up(size_t{out.width()}, kTileSide));
        read_parameter(run[weight], out.width(), 1, weights.data());
        read_parameter(run[bias], out.width(), 0, biases.data());
        const Pages* residual = run[residual_input_tensor];

        const CardMath* card = out.card();
        // A card skips what was not given, where multiplying by one would round.
        const auto given = [&](const OptionalTensor& parameter, const Scratch& values) {
            return card == nullptr || parameter ? values.data() : nullptr;
        };
        const bool approx_mode = compute_kernel_config ? compute_kernel_config->math_approx_mode : !centres;
        const Normalization how{centres, epsilon, given(weight, weights), given(bias, biases)};

        const auto add_residual = [&](const Block& block, Lane* lanes, size_t stride) {
            if (residual != nullptr) {
                const Scratch added(block.rows * stride);
                residual->read(block, added.data(), stride);
                binary_routine(BinaryOpType::ADD, LaneKind::Float)(lanes, added.data(), lanes, block.rows * stride);
            }
        };
        map_rows(run[input_tensor], out, add_residual, [&](Lane* row) {
            card != nullptr ? normalize_row(row, out.width(), how, {*card, approx_mode})
                            : normalize_row(row, out.width(), how);
        });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor layer_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                  const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config,
                  const OptionalTensor& recip_tensor) {
    return tilework::launch(tilework::RowNorm{input, epsilon, weight, bias, residual_input_tensor, memory_config,
                                              program_config, compute_kernel_config, recip_tensor, true});
}

Tensor layer_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                  const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                  const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config) {
    return layer_norm(input, epsilon, weight, bias, residual_input_tensor, memory_config, program_config,
                      compute_kernel_config, std::nullopt);
}

Tensor rms_norm(const Tensor& input, float epsilon, const OptionalTensor& weight, const OptionalTensor& bias,
                const OptionalTensor& residual_input_tensor, const OptionalMemoryConfig& memory_config,
                const OptionalNormConfig& program_config, const OptionalComputeConfig& compute_kernel_config) {
    return tilework::launch(tilework::RowNorm{input, epsilon, weight, bias, residual_input_tensor, memory_config,
                                              program_config, compute_kernel_config, std::nullopt, false});
}

}  // namespace ttnn_builtin::ops
