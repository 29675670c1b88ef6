#include "tilework/train/ops/norms.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/normalization/normalization.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/core/compute_kernel_config.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

struct NormKind {
    const char* op;
    bool subtract_mean;
    float epsilon;
};

/// TT-NN's norm, without the rules of its program: on a card, tt-train has programs of its own.
struct TrainedNorm {
    static constexpr OpInfo kOp{.name = "layernorm"};
    NormKind kind;
    Tensor x;
    Tensor gamma;
    OptionalTensor beta;
    TILEWORK_ARGUMENTS(kind, x, gamma, beta)

    std::string_view name() const { return kind.op; }
    Tensor compose() const {
        const auto none = std::nullopt;
        const ComputeKernelConfig compute = core::ComputeKernelConfig::precise();
        return kind.subtract_mean
                   ? ttnn::layer_norm(x, kind.epsilon, gamma, beta, none, DRAM_MEMORY_CONFIG, none, compute)
                   : ttnn::rms_norm(x, kind.epsilon, gamma, beta, none, DRAM_MEMORY_CONFIG, none, compute);
    }
    Tensor plan(Planner& card) const {
        Tensor result = tiled_output(kind.op, x, x.logical_shape());
        add_pass(card, kind.subtract_mean ? "MorehLayerNormOperation" : "RMSNormForwardDeviceOperation", x, 4);
        return result;
    }
};

struct NormInputGrad {
    static constexpr OpInfo kOp{.name = "norm_backward"};
    NormKind kind;
    Tensor x;
    Tensor gamma;
    Tensor grad;
    TILEWORK_ARGUMENTS(kind, x, gamma, grad)

    Tensor results() const { return tiled_output(kOp.name, x, x.logical_shape()); }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "NormBackwardInputGradOperation", x, 4); }
    void run(const Run& run) const {
        const Pages& in = run[x];
        const Pages& slopes = run[grad];
        const Pages& out = run.result();
        std::vector<Lane> weight(round_up(out.width(), kLaneGroup), 1);
        run[gamma].read({0, 0, 0, 1, out.width()}, weight.data(), weight.size());
        const BlockGrid grid = BlockGrid::of_rows(out.shape());
        grid.for_each(2, [&](const Block& block, Lane* values) {
            Lane* grads = values + grid.lanes();
            in.read(block, values, grid.stride());
            slopes.read(block, grads, grid.stride());
            for (size_t at = 0; at < block.rows * grid.stride(); at += grid.stride()) {
                normalize_row_backward(values + at, grads + at, block.cols,
                                       {kind.subtract_mean, kind.epsilon, weight.data(), nullptr});
            }
            out.write(block, grads, grid.stride());
        });
    }
};

struct NormGammaGrad {
    static constexpr OpInfo kOp{.name = "norm_gamma_backward"};
    NormKind kind;
    Tensor x;
    Tensor grad;
    Shape shape;
    TILEWORK_ARGUMENTS(kind, x, grad, shape)

    Tensor results() const { return tiled_output(kOp.name, x, shape); }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "NormBackwardGammaGradOperation", x, 3); }
    /// Each row's term is the norm with that row's gradient for its weight.
    void run(const Run& run) const {
        const Pages& in = run[x];
        const Pages& slopes = run[grad];
        const std::vector<Lane> zeros(round_up(in.width(), kLaneGroup));
        const auto terms = [&](const Block& block, Lane* values, size_t stride, size_t lanes) {
            in.read(block, values, stride);
            slopes.read(block, values + lanes, stride);
            for (size_t at = 0; at < block.rows * stride; at += stride) {
                normalize_row(values + at, block.cols,
                              {kind.subtract_mean, kind.epsilon, values + lanes + at, zeros.data()});
            }
        };
        sum_rows(in.shape(), terms, run.result());
    }
};

autograd::TensorPtr norm(NormKind kind, const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                         const autograd::TensorPtr& beta) {
    const Tensor& x = float_value(kind.op, tensor);
    const Tensor& weight = float_value(kind.op, gamma);
    TT_FATAL(kind.epsilon >= 0, "{}: epsilon must not be negative, but is {}", kind.op, kind.epsilon);
    require_row(kind.op, "gamma", weight, x.logical_shape().from_end(1));
    OptionalTensor bias;
    if (beta != nullptr) {
        require_row(kind.op, "beta", bias.emplace(float_value(kind.op, beta)), x.logical_shape().from_end(1));
    }
    return differentiable(launch(TrainedNorm{kind, x, weight, bias}), {tensor, gamma, beta}, [=](const Tensor& grad) {
        add_summed_grad(tensor, [&] { return launch(NormInputGrad{kind, x, weight, grad}); });
        add_summed_grad(gamma, [&] { return launch(NormGammaGrad{kind, x, grad, weight.logical_shape()}); });
        add_summed_grad(beta, [&] { return grad; });
    });
}

}  // namespace

autograd::TensorPtr layernorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma,
                              const autograd::OptionalTensorPtr& beta) {
    return norm({"layernorm", true, 1e-6F}, tensor, gamma, beta);
}

autograd::TensorPtr rmsnorm(const autograd::TensorPtr& tensor, const autograd::TensorPtr& gamma, float epsilon) {
    return norm({"rmsnorm", false, epsilon}, tensor, gamma, nullptr);
}

}  // namespace ops
}  // namespace ttml
