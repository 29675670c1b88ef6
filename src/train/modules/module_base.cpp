#include "tilework/train/modules/module_base.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace ttml {
namespace modules {

serialization::NamedParameters ModuleBase::parameters() const {
    serialization::NamedParameters found;
    std::set<const autograd::Tensor*> seen;
    std::deque<std::pair<std::string, const ModuleBase*>> waiting{{name_ + "/", this}};
    for (; !waiting.empty(); waiting.pop_front()) {
        const auto& [path, module] = waiting.front();
        for (const auto& [name, tensor] : module->tensors_) {
            if (seen.insert(tensor.get()).second) {
                TT_FATAL(found.emplace(path + name, tensor).second, "parameters: two are called {}{}", path, name);
            }
        }
        for (const auto& [name, inner] : module->modules_) {
            waiting.emplace_back(path + name + "/", inner.get());
        }
    }
    return found;
}

void ModuleBase::set_run_mode(RunMode mode) {
    run_mode_ = mode;
    for (const auto& [name, inner] : modules_) {
        inner->set_run_mode(mode);
    }
}

autograd::TensorPtr ModuleBase::operator()(const autograd::TensorPtr& /*tensor*/) {
    TT_THROW("The module '{}' has no forward pass that takes one tensor", name_);
}

autograd::TensorPtr ModuleBase::operator()(const autograd::TensorPtr& /*tensor*/,
                                           const autograd::TensorPtr& /*other*/) {
    TT_THROW("The module '{}' has no forward pass that takes two tensors", name_);
}

void ModuleBase::register_tensor(const autograd::TensorPtr& tensor, const std::string& name) {
    TT_FATAL(tensor != nullptr, "register_tensor: '{}' is null", name);
    TT_FATAL(tensors_.emplace(name, tensor).second, "register_tensor: '{}' already has a tensor called '{}'", name_,
             name);
    tensor->set_requires_grad(true);
    tensor->mark_as_weight();
}

void ModuleBase::override_tensor(const autograd::TensorPtr& tensor, const std::string& name) {
    TT_FATAL(tensor != nullptr, "override_tensor: '{}' is null", name);
    TT_FATAL(tensors_.contains(name), "override_tensor: '{}' has no tensor called '{}'", name_, name);
    tensors_[name] = tensor;
    tensor->set_requires_grad(true);
    tensor->mark_as_weight();
}

void ModuleBase::register_module(const ModuleBasePtr& module, const std::string& name) {
    TT_FATAL(!modules_.contains(name), "register_module: '{}' already has a module called '{}'", name_, name);
    set_module(module, name);
}

void ModuleBase::override_module(const ModuleBasePtr& module, const std::string& name) {
    TT_FATAL(modules_.contains(name), "override_module: '{}' has no module called '{}'", name_, name);
    set_module(module, name);
}

void ModuleBase::unregister(const std::string& name) {
    tensors_.erase(name);
    modules_.erase(name);
}

autograd::TensorPtr ModuleBase::parameter(const std::string& name) const {
    const auto found = tensors_.find(name);
    return found != tensors_.end() ? found->second : nullptr;
}

bool ModuleBase::holds(const ModuleBase* module) const {
    return module == this ||
           std::ranges::any_of(modules_, [&](const auto& inner) { return inner.second->holds(module); });
}

void ModuleBase::set_module(const ModuleBasePtr& module, const std::string& name) {
    TT_FATAL(module != nullptr, "The module to be called '{}' is null", name);
    TT_FATAL(!module->holds(this), "The module '{}' would contain itself through '{}'", name_, name);
    modules_[name] = module;
}

}  // namespace modules
}  // namespace ttml
