#pragma once

#include <variant>

#include "tilework/tile/updates.hpp"
#include "tilework/train/optimizers/optimizer_base.hpp"

#pragma GCC visibility push(default)

namespace tilework {

using UpdateRule = std::variant<SgdRule, AdamWRule>;

/// One pass over a parameter's forms and its moments, in place.
void update_tensors(std::vector<Tensor> forms, std::vector<Tensor> moments, const Tensor& grad, const UpdateRule& rule);

/// An optimizer that updates each parameter, its float32 master and its float32 moments, in place and in one pass.
/// Under a card's numerics it has what a card's has: bfloat16 moments, and no master.
class FusedOptimizer : public optimizers::OptimizerBase {
public:
    std::string get_name() const override { return name_; }
    /// Those of one family read each other's checkpoints.
    const std::string& family() const { return name_; }
    void step() override;

    /// The moments in it are the live ones.
    serialization::StateDict get_state_dict() const override;
    /// Copies the moments, but for the live ones. If it throws, nothing has changed.
    void set_state_dict(const serialization::StateDict& dict) override;

    /// The part of the state that the config gives, but for the rate. It decides which moments there are.
    virtual serialization::StateDict get_settings() const = 0;
    /// A setting that `dict` lacks stays as it is.
    virtual void set_settings(const serialization::StateDict& dict) = 0;
    bool is_moment(const std::string& key) const { return moments_.contains(key); }

    size_t get_steps() const override { return steps_; }
    void set_steps(size_t steps) override { steps_ = steps; }
    float get_lr() const override { return lr_; }
    void set_lr(float lr) override;

protected:
    FusedOptimizer(std::string name, serialization::NamedParameters parameters, float lr,
                   bool is_float32_on_a_card = false);

    /// Whether on a card an update too small for bfloat16 still counts in the end.
    virtual bool keeps_small_updates() const { return false; }

    /// Names the moments, in the order that an update gets them. New ones start at zero.
    void keep_moments(std::vector<std::string> keys);
    /// For the step that `get_steps` counts, from 1.
    virtual UpdateRule update() const = 0;

    template <class T>
    static void take_setting(const serialization::StateDict& dict, const std::string& key, T& setting) {
        if (dict.contains(key)) {
            setting = serialization::get_value_type<T>(dict, key);
        }
    }

    /// Throws unless `0 <= value < limit`.
    void require_below(std::string_view setting, float value,
                       float limit = std::numeric_limits<float>::infinity()) const;

private:
    void add_missing_moments(const serialization::NamedParameters& trained);
    void take_moments(const serialization::StateDict& dict);
    void update_in_place(autograd::Tensor& parameter, const std::string& name, const UpdateRule& rule);

    std::string name_;
    float lr_;
    DataType moment_dtype_;
    size_t steps_ = 0;
    std::vector<std::string> keys_;
    std::map<std::string, serialization::NamedParameters> moments_;
};

}  // namespace tilework

#pragma GCC visibility pop
