#include "tilework/train/core/clip_grad_norm.hpp"

#include <cmath>
#include <set>

#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/ccl/ccl.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/tile/updates.hpp"
#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/ops/support.hpp"

namespace tilework {
namespace {

constexpr const char* kClip = "clip_grad_norm";
constexpr Block kFirstValue{0, 0, 0, 1, 1};

/// Adds up powers of magnitudes or, for the infinity norm, keeps the largest. Both pass a NaN on.
double combined(double total, double part, float p) {
    if (std::isinf(p)) {
        return std::isnan(total) || total > part ? total : part;
    }
    return total + part;
}

double power_sum(const Lane* lanes, size_t count, float p) {
    if (p == 2) {
        return sum_of_squared_lanes(lanes, count);
    }
    double total = 0;
    for (const double lane : std::span(lanes, count)) {
        total = combined(total, std::isinf(p) ? std::abs(lane) : std::pow(std::abs(lane), p), p);
    }
    return total;
}

struct JointNorm {
    static constexpr OpInfo kOp{.name = kClip};
    Tensors grads;
    float p;
    TILEWORK_ARGUMENTS(grads, p)

    Tensor results() const { return tiled_output(kClip, grads.front(), {1, 1, 1, 1}, DataType::FLOAT32); }

    /// A core takes whole gradients.
    Tensor plan(Planner& card) const {
        Tensor norm = results();
        const Tensor& largest = *std::ranges::max_element(grads, {}, &Tensor::physical_volume);
        card.program("MorehClipGradNormStep1Operation", card.cores_for(grads.size()))
            .tiles(4, DataType::FLOAT32)
            .does({.vector_tiles = largest.physical_volume() / constants::TILE_HW});
        return norm;
    }

    void run(const Run& run) const {
        double total = 0;
        for (const Tensor& tensor : grads) {
            const Pages& grad = run[tensor];
            const auto grid = BlockGrid::of_about(kBlockLanes, grad.shape(), grad.tiled());
            std::vector<double> parts(grid.size());
            run_ranges(grid.size(), grid.lanes(), [&](size_t begin, size_t end) {
                const Scratch scratch(grid.lanes());
                for (size_t index = begin; index < end; ++index) {
                    const Block block = grid[index];
                    if (block.cols != grid.stride()) {
                        std::fill_n(scratch.data(), grid.lanes(), 0.0F);
                    }
                    grad.read(block, scratch.data(), grid.stride());
                    parts[index] = power_sum(scratch.data(), block.rows * grid.stride(), p);
                }
            });
            for (const double part : parts) {
                total = combined(total, part, p);
            }
        }
        const Scratch result(kTileSide);
        std::fill_n(result.data(), kTileSide, static_cast<float>(std::isinf(p) ? total : std::pow(total, 1.0 / p)));
        run.result().write(kFirstValue, result.data(), kTileSide);
    }
};

/// What has the norm of a parameter's whole gradient: that itself or, if a mapper cut the parameter, its parts' norms.
Tensor whole_gradient_terms(const autograd::Tensor& parameter, float p) {
    const auto& spread = parameter.autocast().unsettled().storage().spread;
    std::optional<Tensor> norms;
    for (uint32_t axis = 0; spread != nullptr && axis < spread->dims.size(); ++axis) {
        if (spread->dims[axis] && spread->distribution[axis] > 1) {
            const bool along_mesh_axes = spread->dims.size() > 1;
            norms = ttnn::all_gather(norms ? *norms : launch(JointNorm{{parameter.get_grad()}, p}), -1,
                                     along_mesh_axes ? ccl::Axis(axis) : std::nullopt);
        }
    }
    return norms.value_or(parameter.get_grad());
}

/// The small term is PyTorch's.
float clipping_factor(float norm, float max_norm) { return std::min(max_norm / (norm + 1e-6F), 1.0F); }

struct ClipGradient {
    static constexpr OpInfo kOp{.name = kClip};
    Tensor grad;
    Tensor norm;
    float max_norm;
    TILEWORK_ARGUMENTS(grad, norm, max_norm)

    Tensor results() const {
        return make_output(kClip, grad, {grad.logical_shape(), grad.dtype(), grad.layout()}, std::nullopt);
    }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "MorehClipGradNormStep3Operation", grad, 2); }
    void run(const Run& run) const {
        const Pages& in = run[grad];
        const Pages& output = run.result();
        Lane found = 0;
        run[norm].read(kFirstValue, &found, 1);
        const auto grid = BlockGrid::of_about(kBlockLanes, output.shape(), output.tiled());
        const std::vector<Lane> factors(grid.stride(), clipping_factor(found, max_norm));
        const BinaryRoutine multiply = binary_routine(BinaryOpType::MUL, LaneKind::Float);
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            in.read(block, lanes, grid.stride());
            for (Lane* row = lanes; row != lanes + block.rows * grid.stride(); row += grid.stride()) {
                multiply(row, factors.data(), row, block.cols);
            }
            output.write(block, lanes, grid.stride());
        });
    }
};

}  // namespace

serialization::NamedParameters trainable(std::string_view op, const serialization::NamedParameters& parameters) {
    serialization::NamedParameters found;
    std::set<const autograd::Tensor*> seen;
    for (const auto& [name, parameter] : parameters) {
        TT_FATAL(parameter != nullptr, "{}: the parameter '{}' is null", op, name);
        if (parameter->get_requires_grad() && seen.insert(parameter.get()).second) {
            found.emplace(name, parameter);
        }
    }
    return found;
}

}  // namespace tilework

namespace ttml::core {

autograd::TensorPtr clip_grad_norm(const serialization::NamedParameters& parameters, float max_norm, float p_norm_type,
                                   bool error_if_nonfinite) {
    using tilework::kClip;
    TT_FATAL(max_norm >= 0, "{}: max_norm must be 0 or more, but is {}", kClip, max_norm);
    TT_FATAL(p_norm_type > 0, "{}: p_norm_type must be positive, but is {}", kClip, p_norm_type);
    serialization::NamedParameters chosen = tilework::trainable(kClip, parameters);
    std::erase_if(chosen, [](const auto& entry) { return !entry.second->is_grad_initialized(); });
    if (chosen.empty()) {
        return autograd::create_tensor(
            ttnn::zeros({1, 1, 1, 1}, ttnn::DataType::FLOAT32, ttnn::Layout::TILE, autograd::ctx().get_device()));
    }
    std::vector<ttnn::Tensor> grads;
    for (const auto& [name, parameter] : chosen) {
        tilework::require_floats(kClip, parameter->get_grad());
        grads.push_back(tilework::whole_gradient_terms(*parameter, p_norm_type));
    }

    const ttnn::Tensor norm = tilework::launch(tilework::JointNorm{grads, p_norm_type});
    bool is_within = true;
    for (const ttnn::Tensor& on_chip : tt::tt_metal::distributed::get_device_tensors(norm)) {
        const float found = on_chip.to_vector<float>().front();
        TT_FATAL(std::isfinite(found) || !error_if_nonfinite,
                 "{}: the gradients' norm is {}; with error_if_nonfinite false they are scaled regardless", kClip,
                 found);
        is_within = is_within && tilework::clipping_factor(found, max_norm) == 1;
    }
    if (!is_within) {
        for (const auto& [name, parameter] : chosen) {
            parameter->set_grad(tilework::launch(tilework::ClipGradient{parameter->get_grad(), norm, max_norm}));
        }
    }
    return autograd::create_tensor(norm);
}

}  // namespace ttml::core
