// Gated units: one operand times a function of another.

#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/eltwise/chain.hpp"
#include "tilework/ops/eltwise/composite.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/absorbing_product.hpp"

namespace tilework {
namespace {

/// The left half of each row, times `gate` of the right half.
struct Gated {
    static constexpr OpInfo kOp{.name = "glu"};
    std::string_view called;
    Tensor input;
    int32_t dim;
    UnaryWithParam gate;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(called, input, dim, gate, memory_config)

    std::string_view name() const { return called; }

    Tensor results() const {
        Shape shape = input.logical_shape();
        CARD_REQUIRES(shape.rank() >= 4 && shape.from_end(1) % 2 == 0,
                      "needs four dimensions, the last of them even, but the input is {}", shape);
        CARD_REQUIRES(axis_of(called, dim, shape) + 1 == shape.rank(),
                      "glu-family ops only support the last dimension, got dim={}", dim);
        const UnaryChain checked(called, {gate}, input.dtype());
        shape[-1] /= 2;
        return make_output(called, input, {shape, input.dtype(), input.layout()}, memory_config);
    }

    Tensor plan(Planner& /*card*/) const {
        const Shape& shape = input.logical_shape();
        CARD_REQUIRES(shape.rank() == 4 && input.padded_shape()[3] % (2 * kTileSide) == 0,
                      "Split tensor dimension should be in full tile: the input needs four dimensions, the last a "
                      "multiple of 64, but is {}",
                      shape);
        const auto half = [&](int64_t first) {
            return ttnn::slice(input, std::vector<int64_t>{0, 0, 0, first},
                               std::vector<int64_t>{shape[0], shape[1], shape[2], first + shape[3] / 2}, {},
                               memory_config);
        };
        const Tensor left = half(0);
        const Tensor right = half(shape[3] / 2);
        return ttnn::multiply(left, ttnn::unary_chain(right, {gate}, memory_config), std::nullopt, memory_config);
    }

    void run(const Run& run) const {
        const UnaryChain chain(called, {gate}, input.dtype(), UnaryChain::Use::Fused, nullptr,
                               sfpu_of(run.result().card(), input.dtype(), {}));
        const bool is_narrow = is_floating_point(input.dtype()) && input.dtype() != DataType::FLOAT32;
        const BinaryRoutine times =
            is_narrow ? absorbing_product : binary_routine(BinaryOpType::MUL, lane_kind(input.dtype()));
        const Pages& in = run[input];
        const Pages& out = run.result();
        const BlockGrid grid = broadcast_grid({&in, 1}, out);
        grid.for_each(2, [&](const Block& block, Lane* lanes) {
            Lane* gates = lanes + grid.lanes();
            Block right = block;
            right.col += out.width();
            in.read(block, lanes, grid.stride());
            in.read(right, gates, grid.stride());
            chain(gates, block.rows * grid.stride());
            times(lanes, gates, lanes, block.rows * grid.stride());
            out.write(block, lanes, grid.stride());
        });
    }
};

struct SituGlu {
    static constexpr OpInfo kOp{.name = "situ_glu"};
    Tensor gate;
    Tensor up;
    float beta1;
    float beta2;
    OptionalMemoryConfig memory_config;
    OptionalCores sub_core_grids;
    TILEWORK_ARGUMENTS(gate, up, beta1, beta2, memory_config, sub_core_grids)

    Tensor compose() const {
        require_floats(kOp.name, gate);
        CARD_REQUIRES(beta1 != 0 && beta2 != 0, "the betas must be non-zero, but are {} and {}", beta1, beta2);
        return map_formula(kOp.name, {gate, up}, common_dtype(gate, up, gate.dtype()), memory_config, std::nullopt,
                           formula_routine(Formula::situ_glu), {beta1, beta2});
    }

    Tensor plan(Planner& /*card*/) const {
        const MemoryConfig memory = memory_config.value_or(gate.memory_config());
        CARD_REQUIRES(!sub_core_grids || !memory.is_l1() || memory.has_2d_shards(),
                      "a core restriction cannot be combined with an interleaved-L1 output; use DRAM or shards");
        const Tensor product = ttnn::softcap(gate, beta1, memory, std::nullopt, sub_core_grids);
        const BinaryOptions in_place{.output_tensor = product, .cores = sub_core_grids};
        binary_op(BinaryOpType::MUL, product, ttnn::sigmoid(gate, memory, std::nullopt, sub_core_grids), in_place);
        return binary_op(BinaryOpType::MUL, product, ttnn::softcap(up, beta2, memory, std::nullopt, sub_core_grids),
                         {.memory_config = memory, .cores = sub_core_grids});
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor glu(const Tensor& input, int32_t dim, const OptionalMemoryConfig& memory_config) {
    return launch(Gated{"glu", input, dim, FusableOp::SIGMOID, memory_config});
}

Tensor reglu(const Tensor& input, int32_t dim, const OptionalMemoryConfig& memory_config) {
    return launch(Gated{"reglu", input, dim, FusableOp::RELU, memory_config});
}

Tensor swiglu(const Tensor& input, int32_t dim, const OptionalMemoryConfig& memory_config) {
    return launch(Gated{"swiglu", input, dim, FusableOp::SILU, memory_config});
}

Tensor geglu(const Tensor& input, int32_t dim, const OptionalMemoryConfig& memory_config, GeluVariant variant) {
    const UnaryWithParam gate(variant == GeluVariant::TANH ? FusableOp::GELU_TANH : FusableOp::GELU,
                              variant == GeluVariant::FAST_LUT ? 1.0 : 0.0);
    return launch(Gated{"geglu", input, dim, gate, memory_config});
}

Tensor situ_glu(const Tensor& gate, const Tensor& up, float beta1, float beta2,
                const OptionalMemoryConfig& memory_config, const OptionalCores& sub_core_grids) {
    return launch(SituGlu{gate, up, beta1, beta2, memory_config, sub_core_grids});
}

}  // namespace ttnn_builtin::ops
