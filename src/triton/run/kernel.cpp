#include "tilework/triton/run/kernel.hpp"

#include <mutex>

#include "tilework/base/text.hpp"
#include "tilework/base/text_file.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/observe/profile/host_launch.hpp"
#include "tilework/tensix/program_spec.hpp"
#include "tilework/triton/emit/origins.hpp"
#include "tilework/triton/passes/passes.hpp"
#include "tilework/triton/passes/waits.hpp"
#include "tilework/triton/run/programs.hpp"
#include "tilework/triton/run/unwritten.hpp"
#include "tilework/triton/syntax/parse.hpp"

namespace tilework::triton {
namespace {

std::string only_public_function(const Module& module) {
    std::vector<std::string> names;
    walk(*module.root, [&](const Operation& op) {
        const auto* visibility = op.find<std::string>("sym_visibility");
        if (op.kind == OpKind::Func && (visibility == nullptr || *visibility == "public")) {
            names.push_back(*op.find<std::string>("sym_name"));
        }
    });
    TT_FATAL(!names.empty(), "{} has no public function", module.source->name);
    TT_FATAL(names.size() == 1, "{} has the public functions {}: say which to load", module.source->name, join(names));
    return names.front();
}

std::string name_in_ir(const Value& argument, size_t index) {
    const bool is_named = argument.location && argument.location->kind == LocationNode::Kind::Name;
    return is_named ? argument.location->name : fmt::format("arg{}", index);
}

}  // namespace

class Kernel::State {
public:
    State(Module module, KernelOptions options)
        : name(options.function.empty() ? only_public_function(module) : std::move(options.function)),
          module_(std::move(module)),
          options_{options.fast_path, options.has_tf32},
          warps_(options.warps) {
        Operation* function = module_.function(name);
        TT_FATAL(function != nullptr, "{} has no function {}", module_.source->name, name);
        prepare_to_run(module_, *function);
        mark_waits(module_);
        // Either refuses what cannot run. Which checked form is wanted is not known until a launch.
        if (is_checked()) {
            emit(module_, *function, options_);
        } else {
            image({});
        }

        const Origins origins(module_, *function);
        const auto& arguments = function->regions[0].front().arguments;
        for (size_t i = 0; i < arguments.size(); ++i) {
            parameters.push_back(
                {name_in_ir(*arguments[i], i), arguments[i]->type, origins.may_write(i), origins.may_load(i)});
        }
    }

    bool is_checked() const { return is_always_checked_ || are_kernels_checked(); }

    /// Checking can begin and end at any time, so each form is compiled when it is first wanted.
    const Image& image(std::span<const Argument> arguments) {
        const std::optional<CheckOptions> checks =
            is_checked() ? std::optional(CheckOptions{warps_, may_load_unwritten(arguments)}) : std::nullopt;
        const std::scoped_lock lock(mutex_);
        std::optional<Image>& wanted = !checks ? plain_ : checks->follows_unwritten ? checked_for_unwritten_ : checked_;
        return wanted ? *wanted : wanted.emplace(module_.clone(), name, options_, checks);
    }

    const Module& module() const { return module_; }

    std::string name;
    std::vector<Parameter> parameters;

private:
    bool may_load_unwritten(std::span<const Argument> arguments) const {
        for (size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
            const auto* pointer = std::get_if<Pointer>(&arguments[i]);
            if (pointer != nullptr && pointer->began_empty && pointer->extent && parameters[i].is_loaded &&
                parameters[i].type.is(Type::Kind::Pointer) &&
                has_unwritten(*pointer->extent, parameters[i].type.pointee())) {
                return true;
            }
        }
        return false;
    }

    Module module_;
    EmitOptions options_;
    uint32_t warps_;
    bool is_always_checked_ = check::is_checking_asked_for();
    std::mutex mutex_;
    std::optional<Image> plain_;
    std::optional<Image> checked_;
    std::optional<Image> checked_for_unwritten_;
};

Kernel::Kernel(Module module, KernelOptions options)
    : state_(std::make_shared<State>(std::move(module), std::move(options))) {}

Kernel Kernel::from_text(std::string_view text, KernelOptions options, std::string name) {
    return Kernel(parse(text, std::move(name)), std::move(options));
}

Kernel Kernel::from_file(const std::filesystem::path& file, KernelOptions options) {
    return from_text(read_text_file(file), std::move(options), file.string());
}

const std::string& Kernel::name() const { return state_->name; }

std::span<const Parameter> Kernel::parameters() const { return state_->parameters; }

bool Kernel::is_checked() const { return state_->is_checked(); }

uint64_t Kernel::programs_at_once() const { return most_programs_at_once(state_->image({})); }

std::vector<Reach> Kernel::reaches(Grid grid, std::span<const Argument> arguments) const {
    const Module& module = state_->module();
    return reaches_of(module, *module.function(name()), grid, bits_of_arguments(name(), parameters(), arguments));
}

void Kernel::launch(Grid grid, std::span<const Argument> arguments) const {
    const profile::HostLaunch profiled(name(),
                                       [&] { return fmt::format("grid [{}, {}, {}]", grid.x, grid.y, grid.z); });
    run_programs(state_->image(arguments), {name(), grid, parameters(), arguments});
}

}  // namespace tilework::triton
