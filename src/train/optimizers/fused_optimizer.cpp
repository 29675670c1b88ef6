#include "tilework/train/optimizers/fused_optimizer.hpp"

#include <ranges>

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tile/card_math.hpp"
#include "tilework/train/autograd/forms.hpp"
#include "tilework/train/core/clip_grad_norm.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"
#include "tilework/train/ops/support.hpp"

namespace tilework {
namespace {

const Tensor& stored_in(const autograd::TensorPtr& tensor) { return tensor->autocast().unsettled(); }

struct UpdateParameter {
    static constexpr OpInfo kOp{.name = "AdamW"};
    Tensors forms;
    Tensors moments;
    Tensor grad;
    UpdateRule rule;
    TILEWORK_ARGUMENTS(forms, moments, grad, rule)

    bool is_sgd() const { return std::holds_alternative<SgdRule>(rule); }
    std::string_view name() const { return is_sgd() ? "SGD" : kOp.name; }
    Tensors results() const { return forms; }
    Tensors updated() const { return moments; }

    Tensors plan(Planner& card) const {
        add_pass(card, is_sgd() ? "SGDFusedDeviceOperation" : "AdamWDeviceOperation", forms[0], 2 + moments.size())
            .keyed_by(forms, moments, grad);
        return forms;
    }

    void run(const Run& run) const {
        const std::vector<Pages> weights = pages_of(run, forms);
        const std::vector<Pages> kept = pages_of(run, moments);
        const Pages& slopes = run[grad];
        const auto grid = BlockGrid::of_about(constants::TILE_HW, weights[0].shape(), weights[0].tiled());
        grid.for_each(std::max(kFormAreas, 2 + kept.size()), [&](const Block& block, Lane* scratch) {
            read_forms(weights, grid, block, scratch);
            Lane* gradients = scratch + grid.lanes();
            slopes.read(block, gradients, grid.stride());
            std::array<Lane*, 3> lanes{};  // null for the moments that are not kept
            for (size_t i = 0; i < kept.size(); ++i) {
                lanes[i] = scratch + (2 + i) * grid.lanes();
                kept[i].read(block, lanes[i], grid.stride());
            }
            const size_t count = block.rows * grid.stride();
            if (const auto* sgd = std::get_if<SgdRule>(&rule)) {
                sgd_update(*sgd, scratch, gradients, lanes[0], count);
            } else {
                adamw_update(std::get<AdamWRule>(rule), scratch, gradients, lanes[0], lanes[1], lanes[2], count);
            }
            write_forms(weights, grid, block, scratch);
            for (size_t i = 0; i < kept.size(); ++i) {
                kept[i].write(block, lanes[i], grid.stride());
            }
        });
    }
};

}  // namespace

void update_tensors(std::vector<Tensor> forms, std::vector<Tensor> moments, const Tensor& grad,
                    const UpdateRule& rule) {
    for (const Tensor& tensor : moments) {
        TT_FATAL(tensor.logical_shape() == grad.logical_shape(), "a moment is {}, but the gradient is {}",
                 tensor.logical_shape(), grad.logical_shape());
    }
    TT_FATAL(forms[0].logical_shape() == grad.logical_shape(), "a parameter is {}, but its gradient is {}",
             forms[0].logical_shape(), grad.logical_shape());
    launch(UpdateParameter{std::move(forms), std::move(moments), grad, rule});
}

FusedOptimizer::FusedOptimizer(std::string name, serialization::NamedParameters parameters, float lr,
                               bool is_float32_on_a_card)
    : OptimizerBase(std::move(parameters)),
      name_(std::move(name)),
      lr_(lr),
      moment_dtype_(card_math({}).has_value() && !is_float32_on_a_card ? DataType::BFLOAT16 : DataType::FLOAT32) {
    require_below("lr", lr);
    for (const auto& [key, parameter] : trainable(name_, m_parameters)) {
        const std::string op = fmt::format("{}: the parameter '{}'", name_, key);
        require_on_device(op, stored_in(parameter));
        require_floats(op, stored_in(parameter));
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
                const Tensor& value = stored_in(parameter);
                moments[name] = autograd::create_tensor(spread_as(value, ttnn::zeros_like(value, moment_dtype_)));
            }
        }
    }
}

void FusedOptimizer::step() {
    const serialization::NamedParameters trained = trainable(name_, m_parameters);
    add_missing_moments(trained);

    // All are checked before any is changed.
    serialization::NamedParameters chosen = trained;
    std::erase_if(chosen, [](const auto& entry) { return !entry.second->is_grad_initialized(); });
    for (const auto& [name, parameter] : chosen) {
        std::vector inputs{stored_in(parameter), parameter->get_grad()};
        for (const std::string& key : keys_) {
            inputs.push_back(stored_in(moments_[key][name]));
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
    const auto all = std::views::values(m_parameters);
    separate_memory(std::vector(all.begin(), all.end()));
    if (moment_dtype_ == DataType::FLOAT32 || keeps_small_updates()) {
        for (const auto& [name, parameter] : chosen) {
            parameter->autocast().keep_master();
        }
    }

    ++steps_;
    const UpdateRule rule = update();
    for (const auto& [name, parameter] : chosen) {
        update_in_place(*parameter, name, rule);
    }
}

void FusedOptimizer::update_in_place(autograd::Tensor& parameter, const std::string& name, const UpdateRule& rule) {
    Tensors moments;
    moments.reserve(keys_.size());
    for (const std::string& key : keys_) {
        moments.push_back(moments_[key][name]->autocast().precise());
    }
    update_tensors(parameter.autocast().forms(), std::move(moments), parameter.get_grad(), rule);
    for (const std::string& key : keys_) {
        moments_[key][name]->autocast().precise();  // so that a HALF copy follows
    }
}

serialization::StateDict FusedOptimizer::get_state_dict() const {
    serialization::StateDict dict = get_settings();
    dict.insert({{"steps", steps_}, {"lr", lr_}});
    dict.insert(moments_.begin(), moments_.end());
    return dict;
}

void FusedOptimizer::set_state_dict(const serialization::StateDict& dict) {
    const serialization::StateDict settings = get_settings();
    const auto moments = moments_;
    try {
        set_settings(dict);
        const auto [steps, lr] = on_behalf_of(name_, [&] {
            take_moments(dict);
            float rate = lr_;
            take_setting(dict, "lr", rate);
            return std::pair(serialization::get_value_type<size_t>(dict, "steps"), rate);
        });
        set_lr(lr);
        steps_ = steps;
    } catch (...) {
        moments_ = moments;
        set_settings(settings);
        throw;
    }
}

void FusedOptimizer::take_moments(const serialization::StateDict& dict) {
    for (auto& [key, moments] : moments_) {
        const serialization::NamedParameters& given = tensors_in(dict, key);
        TT_FATAL(given.size() == moments.size(), "the state's '{}' has {} tensors, but there are {} parameters", key,
                 given.size(), moments.size());
        for (auto& [name, moment] : moments) {
            const auto found = given.find(name);
            TT_FATAL(found != given.end() && found->second != nullptr, "the state's '{}' lacks '{}'", key, name);
            if (found->second == moment) {
                continue;
            }
            TT_FATAL(found->second->get_shape() == moment->get_shape(), "the state's '{}' of '{}' is {}, not {}", key,
                     name, found->second->get_shape(), moment->get_shape());
            const Tensor& values = found->second->autocast().precise();
            require_together(key, values, stored_in(moment));
            moment = autograd::create_tensor(spread_as(stored_in(moment), ttnn::clone(values, moment_dtype_)));
        }
    }
}

}  // namespace tilework
