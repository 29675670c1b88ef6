#pragma once

#include <map>
#include <string>

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {

namespace serialization {
/// In order of name, so that every run and every process visits them alike.
using NamedParameters = std::map<std::string, autograd::TensorPtr>;
}  // namespace serialization

namespace modules {

enum class RunMode : uint8_t { TRAIN, EVAL };

class ModuleBase;
using ModuleBasePtr = std::shared_ptr<ModuleBase>;

/// A tree of named parameters with a forward pass.
class ModuleBase {
public:
    ModuleBase() = default;
    ModuleBase(const ModuleBase&) = default;
    ModuleBase(ModuleBase&&) = default;
    ModuleBase& operator=(const ModuleBase&) = default;
    ModuleBase& operator=(ModuleBase&&) = default;
    virtual ~ModuleBase() = default;

    const std::string& get_name() const { return name_; }

    /// Named "this module/child/.../tensor". A shared tensor appears once, under the first of its shallowest names.
    serialization::NamedParameters parameters() const;

    void train() { set_run_mode(RunMode::TRAIN); }
    void eval() { set_run_mode(RunMode::EVAL); }
    void set_run_mode(RunMode mode);
    RunMode get_run_mode() const { return run_mode_; }

    /// A module overrides the one that it has, and the other throws. `other` is usually a mask, and may then be null.
    virtual autograd::TensorPtr operator()(const autograd::TensorPtr& tensor);
    virtual autograd::TensorPtr operator()(const autograd::TensorPtr& tensor, const autograd::TensorPtr& other);
    template <class Optional>
        requires std::same_as<Optional, std::optional<autograd::TensorPtr>> || std::same_as<Optional, std::nullopt_t>
    autograd::TensorPtr operator()(const autograd::TensorPtr& tensor, const Optional& other) {
        return (*this)(tensor, std::optional<autograd::TensorPtr>(other).value_or(nullptr));
    }

    void create_name(const std::string& name) { name_ = name; }
    /// These make the tensor require a gradient.
    void register_tensor(const autograd::TensorPtr& tensor, const std::string& name);
    void override_tensor(const autograd::TensorPtr& tensor, const std::string& name);
    void register_module(const ModuleBasePtr& module, const std::string& name);
    void override_module(const ModuleBasePtr& module, const std::string& name);
    /// Forgets the tensor or module of that name, if there is one.
    void unregister(const std::string& name);

    const serialization::NamedParameters& named_tensors() const { return tensors_; }
    const std::map<std::string, ModuleBasePtr>& named_modules() const { return modules_; }

protected:
    /// A forward pass that finds its parts by name sees what has overridden them.
    ModuleBase& child(const std::string& name) const { return *modules_.at(name); }
    template <class Module>
    Module& child_of(const std::string& name) const {
        auto* found = dynamic_cast<Module*>(&child(name));
        TT_FATAL(found != nullptr, "{}: this needs the built-in '{}', which was replaced", name_, name);
        return *found;
    }
    /// Null if there is none.
    autograd::TensorPtr parameter(const std::string& name) const;

private:
    bool holds(const ModuleBase* module) const;
    void set_module(const ModuleBasePtr& module, const std::string& name);

    std::string name_;
    RunMode run_mode_ = RunMode::TRAIN;
    serialization::NamedParameters tensors_;
    std::map<std::string, ModuleBasePtr> modules_;
};

}  // namespace modules
}  // namespace ttml

#pragma GCC visibility pop
