#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>
#include <nanobind/trampoline.h>

#include "bindings.hpp"
#include "tilework/train/core/clip_grad_norm.hpp"
#include "tilework/train/optimizers/adamw.hpp"
#include "tilework/train/optimizers/remote.hpp"
#include "tilework/train/optimizers/sgd.hpp"
#include "tilework/train/schedulers/schedulers.hpp"

namespace tilework::python {
namespace {

using optimizers::OptimizerBase;

class PythonOptimizer : public OptimizerBase {
    NB_TRAMPOLINE(OptimizerBase, 10);

    std::string get_name() const override { NB_OVERRIDE(get_name); }
    void zero_grad() override { NB_OVERRIDE(zero_grad); }
    void step() override { NB_OVERRIDE_PURE(step); }
    serialization::StateDict get_state_dict() const override { NB_OVERRIDE_PURE(get_state_dict); }
    void set_state_dict(const serialization::StateDict& dict) override { NB_OVERRIDE_PURE(set_state_dict, dict); }
    size_t get_steps() const override { NB_OVERRIDE_PURE(get_steps); }
    void set_steps(size_t steps) override { NB_OVERRIDE_PURE(set_steps, steps); }
    float get_lr() const override { NB_OVERRIDE_PURE(get_lr); }
    void set_lr(float lr) override { NB_OVERRIDE_PURE(set_lr, lr); }
    void print_stats() const override { NB_OVERRIDE(print_stats); }
};

// Binds a setting as a field of the config, and as the optimizer's getter and setter.
#define TILEWORK_SETTING(Optimizer, name)           \
    config.def_rw(#name, &Optimizer##Config::name); \
    optimizer.def("get_" #name, &Optimizer::get_##name).def("set_" #name, &Optimizer::set_##name, nb::arg(#name))

void bind_sgd(nb::module_& module) {
    using optimizers::SGD;
    using optimizers::SGDConfig;
    const SGDConfig usual;
    nb::class_<SGDConfig> config(module, "SGDConfig", "The settings of SGD.");
    config.def(nb::init<>())
        .def_rw("lr", &SGDConfig::lr)
        .def_static(
            "make",
            [](float lr, float momentum, float dampening, float weight_decay, bool nesterov) {
                return SGDConfig{lr, momentum, dampening, weight_decay, nesterov};
            },
            "lr"_a, "momentum"_a = usual.momentum, "dampening"_a = usual.dampening,
            "weight_decay"_a = usual.weight_decay, "nesterov"_a = usual.nesterov);
    nb::class_<SGD, OptimizerBase> optimizer(module, "SGD", "Gradient descent with momentum, as torch.optim.SGD.");
    optimizer.def(nb::init<serialization::NamedParameters, const SGDConfig&>(), "parameters"_a, "config"_a);
    TILEWORK_SETTING(SGD, momentum);
    TILEWORK_SETTING(SGD, dampening);
    TILEWORK_SETTING(SGD, weight_decay);
    TILEWORK_SETTING(SGD, nesterov);
}

void bind_adamw(nb::module_& module) {
    using optimizers::AdamW;
    using optimizers::AdamWConfig;
    const AdamWConfig usual;
    nb::class_<AdamWConfig> config(module, "AdamWConfig", "The settings of AdamW.");
    config.def(nb::init<>())
        .def_rw("lr", &AdamWConfig::lr)
        .def_static(
            "make",
            [](float lr, float beta1, float beta2, float epsilon, float weight_decay, bool amsgrad, bool stochastic) {
                return AdamWConfig{lr, beta1, beta2, epsilon, weight_decay, amsgrad, stochastic};
            },
            "lr"_a, "beta1"_a = usual.beta1, "beta2"_a = usual.beta2, "epsilon"_a = usual.epsilon,
            "weight_decay"_a = usual.weight_decay, "amsgrad"_a = false, "stochastic_rounding"_a = false);
    nb::class_<AdamW, OptimizerBase> optimizer(module, "AdamW", "As torch.optim.AdamW, with float32 master weights.");
    optimizer.def(nb::init<serialization::NamedParameters, const AdamWConfig&>(), "parameters"_a, "config"_a);
    TILEWORK_SETTING(AdamW, beta1);
    TILEWORK_SETTING(AdamW, beta2);
    TILEWORK_SETTING(AdamW, epsilon);
    TILEWORK_SETTING(AdamW, weight_decay);
    TILEWORK_SETTING(AdamW, amsgrad);
    TILEWORK_SETTING(AdamW, stochastic_rounding);
    config.def_rw("kahan_summation", &AdamWConfig::kahan_summation);
    nb::class_<optimizers::AdamWFullPrecision, AdamW>(module, "AdamWFullPrecision", "It is float32 on a card too.")
        .def(nb::init<serialization::NamedParameters, const AdamWConfig&>(), "parameters"_a, "config"_a);
}

#undef TILEWORK_SETTING

void bind_schedulers(nb::module_& module) {
    using namespace schedulers;
    const nb::keep_alive<1, 2> optimizer_stays;
    nb::class_<LRSchedulerBase>(module, "LRSchedulerBase", "Sets an optimizer's learning rate at each step.")
        .def("step", &LRSchedulerBase::step)
        .def("get_last_lr", &LRSchedulerBase::get_last_lr)
        .def("get_current_lr", &LRSchedulerBase::get_current_lr)
        .def("get_state_dict", &LRSchedulerBase::get_state_dict)
        .def("set_state_dict", &LRSchedulerBase::set_state_dict, "dict"_a);
    nb::class_<LambdaScheduler, LRSchedulerBase>(module, "LambdaScheduler",
                                                 "The first rate, times a function of the number of steps.")
        .def(nb::init<OptimizerBase*, std::function<float(int)>>(), "optimizer"_a, "lr_lambda"_a, optimizer_stays);
    nb::class_<StepScheduler, LRSchedulerBase>(module, "StepScheduler", "Multiplies by gamma every step_size steps.")
        .def(nb::init<OptimizerBase*, size_t, float>(), "optimizer"_a, "step_size"_a, "gamma"_a = 0.1F,
             optimizer_stays);
    nb::class_<LinearScheduler, LRSchedulerBase>(module, "LinearScheduler", "A factor that goes from start to end.")
        .def(nb::init<OptimizerBase*, float, float, size_t>(), "optimizer"_a, "start_factor"_a, "end_factor"_a,
             "total_steps"_a, optimizer_stays);
    nb::class_<SequentialScheduler, LRSchedulerBase>(module, "SequentialScheduler",
                                                     "Steps each scheduler in turn, as often as its milestone says.")
        .def(nb::init<OptimizerBase*, std::vector<std::shared_ptr<LRSchedulerBase>>, std::vector<size_t>>(),
             "optimizer"_a, "schedulers"_a, "milestones"_a, optimizer_stays);
}

void bind_optimizers(nb::module_& module) {
    nb::class_<OptimizerBase, PythonOptimizer>(module, "OptimizerBase", "Updates parameters from their gradients.")
        .def(nb::init<serialization::NamedParameters>(), "parameters"_a)
        .def("get_name", &OptimizerBase::get_name)
        .def("zero_grad", &OptimizerBase::zero_grad)
        .def("step", &OptimizerBase::step)
        .def("get_state_dict", &OptimizerBase::get_state_dict)
        .def("set_state_dict", &OptimizerBase::set_state_dict, "dict"_a)
        .def("get_steps", &OptimizerBase::get_steps)
        .def("set_steps", &OptimizerBase::set_steps, "steps"_a)
        .def("get_lr", &OptimizerBase::get_lr)
        .def("set_lr", &OptimizerBase::set_lr, "lr"_a)
        .def("print_stats", &OptimizerBase::print_stats);
    using optimizers::RemoteOptimizer;
    nb::class_<optimizers::NoOp, OptimizerBase>(module, "NoOp", "Counts its steps and changes nothing.")
        .def(nb::init<serialization::NamedParameters>(), "parameters"_a);
    nb::class_<RemoteOptimizer, OptimizerBase>(module, "RemoteOptimizer", "Trades gradients for weights with a rank.")
        .def(nb::init<serialization::NamedParameters, int>(), "parameters"_a, "aggregator_rank"_a)
        .def("send_gradients", &RemoteOptimizer::send_gradients)
        .def("receive_weights", &RemoteOptimizer::receive_weights)
        .def("get_sorted_parameters", &RemoteOptimizer::get_sorted_parameters);
    bind_sgd(module);
    bind_adamw(module);
    bind_schedulers(module);
    module.def("clip_grad_norm", &core::clip_grad_norm, "parameters"_a, "max_norm"_a, "p_norm_type"_a = 2.0F,
               "error_if_nonfinite"_a = false,
               "Scales the gradients to a joint norm of at most max_norm, and returns the norm that they had.");
}

const TrainingFamily kOptimizers(bind_optimizers);

}  // namespace
}  // namespace tilework::python
