#include "tilework/train/optimizers/fused_optimizer.hpp"

#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/tensor/launch_in_place.hpp"
#include "tilework/train/core/clip_grad_norm.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace tilework {
namespace {

const Tensor& master_of(const autograd::TensorPtr& tensor) {
    return tensor->get_value(autograd::PreferredPrecision::FULL);
}

Tensor float32_like(std::string_view op, const Tensor& like) {
    return spread_as(like,
                     make_output(op, like, {like.logical_shape(), DataType::FLOAT32, like.layout()}, std::nullopt));
}

}  // namespace

FusedOptimizer::FusedOptimizer(std::string name, serialization::NamedParameters parameters, float lr)
    : OptimizerBase(std::move(parameters)), name_(std::move(name)), lr_(lr) {
    require_below("lr", lr);
    for (const auto& [key, parameter] : trainable(name_, m_parameters)) {
        const std::string op = fmt::format("{}: the parameter '{}'", name_, key);
        require_on_device(op, master_of(parameter));
        require_floats(op, master_of(parameter));
    }
}

void FusedOptimizer::require_below(std::string_view setting, float value, float limit) const {
    TT_FATAL(value >= 0 && value < limit, "{}: {} must be at least 0 and below {}, but is {}", name_, setting, limit,
             value);
}

void FusedOptimizer::set_lr(float lr) {
    require_below("lr", lr);
    lr_ = lr;
}

void FusedOptimizer::keep_moments(std::vector<std::string> keys) {
    keys_ = std::move(keys);
    std::erase_if(moments_, [&](const auto& entry) { return std::ranges::count(keys_, entry.first) == 0; });
    add_missing_moments(trainable(name_, m_parameters));
}

void FusedOptimizer::add_missing_moments(const serialization::NamedParameters& trained) {
    for (const std::string& key : keys_) {
        serialization::NamedParameters& moments = moments_[key];
        for (const auto& [name, parameter] : trained) {
            if (!moments.contains(name)) {
                const Tensor& value = master_of(parameter);
                moments[name] = autograd::create_tensor(spread_as(value, ttnn::zeros_like(value, DataType::FLOAT32)));
            }
        }
    }
}

void FusedOptimizer::step() {
    const serialization::NamedParameters trained = trainable(name_, m_parameters);
    add_missing_moments(trained);

    // All are checked before any is changed.
    std::map<std::string, std::vector<Tensor>> operands;
    for (const auto& [name, parameter] : trained) {
        if (!parameter->is_grad_initialized()) {
            continue;
        }
        std::vector<Tensor>& inputs = operands[name] = {master_of(parameter), parameter->get_grad()};
        for (const std::string& key : keys_) {
            inputs.push_back(master_of(moments_[key][name]));
        }
        for (const Tensor& input : inputs) {
            require_allocated(name_, input);
            require_floats(name_, input);
            require_together(name_, inputs.front(), input);
            TT_FATAL(input.logical_shape() == parameter->get_shape(),
                     "{}: the parameter '{}' is {}, but its gradient or a moment is {}", name_, name,
                     parameter->get_shape(), input.logical_shape());
        }
    }

    ++steps_;
    const auto body = [update = update()](std::span<const Pages> tensors) {
        const Pages& output = tensors.front();
        const std::span<const Pages> inputs = tensors.subspan(1);
        const auto grid = BlockGrid::of_about(constants::TILE_HW, output.shape(), output.tiled());
        const std::span<const Pages> kept = inputs.subspan(2);
        grid.for_each(inputs.size(), [&](const Block& block, Lane* scratch) {
            for (size_t i = 0; i < inputs.size(); ++i) {
                inputs[i].read(block, scratch + i * grid.lanes(), grid.stride());
            }
            Moments moments{};
            for (size_t i = 0; i < kept.size(); ++i) {
                moments[i] = scratch + (2 + i) * grid.lanes();
            }
            update(scratch, scratch + grid.lanes(), moments, block.rows * grid.stride());
            output.write(block, scratch, grid.stride());
            for (size_t i = 0; i < kept.size(); ++i) {
                kept[i].write(block, moments[i], grid.stride());
            }
        });
    };
    for (auto& [name, inputs] : operands) {
        // A new tensor, since the old value may be bfloat16, or another parameter's too.
        const Tensor updated = float32_like(name_, inputs.front());
        std::vector<Tensor> tensors{updated};
        tensors.insert(tensors.end(), inputs.begin(), inputs.end());
        std::vector<Tensor> written(inputs.begin() + 2, inputs.end());
        written.push_back(updated);
        launch_in_place(name_, tensors, written, body);
        trained.at(name)->set_value(updated);
        for (size_t i = 0; i < keys_.size(); ++i) {
            moments_[keys_[i]][name]->set_value(inputs[2 + i]);  // drops any HALF copy
        }
        inputs.clear();
    }
}

serialization::StateDict FusedOptimizer::get_state_dict() const {
    serialization::StateDict dict{{"steps", steps_}, {"lr", lr_}};
    dict.insert(moments_.begin(), moments_.end());
    return dict;
}

void FusedOptimizer::set_state_dict(const serialization::StateDict& dict) {
    auto copies = moments_;
    const auto [steps, lr] = on_behalf_of(name_, [&] {
        for (auto& [key, moments] : copies) {
            const serialization::NamedParameters& given = tensors_in(dict, key);
            TT_FATAL(given.size() == moments.size(), "the state's '{}' has {} tensors, but there are {} parameters",
                     key, given.size(), moments.size());
            for (auto& [name, moment] : moments) {
                const auto found = given.find(name);
                TT_FATAL(found != given.end() && found->second != nullptr, "the state's '{}' lacks '{}'", key, name);
                TT_FATAL(found->second->get_shape() == moment->get_shape(), "the state's '{}' of '{}' is {}, not {}",
                         key, name, found->second->get_shape(), moment->get_shape());
                require_together(key, master_of(found->second), master_of(moment));
                moment = autograd::create_tensor(
                    spread_as(master_of(moment), ttnn::clone(master_of(found->second), DataType::FLOAT32)));
            }
        }
        return std::pair(serialization::get_value_type<size_t>(dict, "steps"),
                         serialization::get_value_type<float>(dict, "lr"));
    });
    set_lr(lr);
    steps_ = steps;
    moments_ = std::move(copies);
}

}  // namespace tilework
