#include "tilework/triton/run/kernel.hpp"

#include <mutex>

#include "tilework/base/text.hpp"
#include "tilework/base/text_file.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/observe/profile/host_launch.hpp"
#include "tilework/tensix/program_spec.hpp"
#include "tilework/triton/passes/passes.hpp"
#include "tilework/triton/passes/waits.hpp"
#include "tilework/triton/run/programs.hpp"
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
          fast_path_(options.fast_path) {
        Operation* function = module_.function(name);
        TT_FATAL(function != nullptr, "{} has no function {}", module_.source->name, name);
        prepare_to_run(module_, *function);
        mark_waits(module_);

        const Image& first = image();
        const auto& arguments = first.function().regions[0].front().arguments;
        for (size_t i = 0; i < arguments.size(); ++i) {
            parameters.push_back({name_in_ir(*arguments[i], i), arguments[i]->type, first.emitted().is_written[i]});
        }
    }

    bool is_checked() const { return is_always_checked_ || are_kernels_checked(); }

    /// Checking can begin and end at any time, so each form is compiled when it is first wanted.
    const Image& image() {
        const bool checks = is_checked();
        const std::scoped_lock lock(mutex_);
        std::optional<Image>& wanted = checks ? checked_ : plain_;
        return wanted ? *wanted : wanted.emplace(module_.clone(), name, fast_path_, checks);
    }

    std::string name;
    std::vector<Parameter> parameters;

private:
    Module module_;
    bool fast_path_;
    bool is_always_checked_ = check::is_checking_asked_for();
    std::mutex mutex_;
    std::optional<Image> plain_;
    std::optional<Image> checked_;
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

uint64_t Kernel::programs_at_once() const { return most_programs_at_once(state_->image()); }

void Kernel::launch(Grid grid, std::span<const Argument> arguments) const {
    const profile::HostLaunch profiled(name(),
                                       [&] { return fmt::format("grid [{}, {}, {}]", grid.x, grid.y, grid.z); });
    run_programs(state_->image(), {name(), grid, parameters(), arguments});
}

}  // namespace tilework::triton
