#include "tilework/base/log.hpp"
#include "tilework/tensix/host/program_state.hpp"

namespace tilework {
namespace {

KernelSpec& kernel_of(const Program& program, KernelHandle kernel) {
    std::vector<KernelSpec>& kernels = program.state().spec.kernels;
    CARD_REQUIRES(kernel < kernels.size(), "the program has no kernel with handle {}: it has {}", kernel,
                  kernels.size());
    return kernels[kernel];
}

std::vector<uint32_t> values_of(std::initializer_list<Word> words) {
    std::vector<uint32_t> values(words.size());
    std::ranges::transform(words, values.begin(), &Word::value);
    return values;
}

void require_argument_room(const KernelSpec& kernel, size_t on_a_core, size_t common) {
    constexpr size_t kMostOnAWorker = 4094;
    CARD_REQUIRES(on_a_core + common <= kMostOnAWorker,
                  "Too many runtime args: {} would have {} on a core and {} common ones, but Max allowable is {}",
                  name_of(kernel.source), on_a_core, common, kMostOnAWorker);
}

/// In place, since views point into `stored`.
void store_arguments(KernelSpec& kernel, std::vector<uint32_t>& stored, std::span<const uint32_t> args) {
    CARD_REQUIRES(stored.empty() || stored.size() == args.size(),
                  "Illegal Runtime Args: Number of runtime args cannot be modified from {} to {}, for {}",
                  stored.size(), args.size(), name_of(kernel.source));
    stored.resize(args.size());
    std::ranges::copy(args, stored.begin());
    kernel.arguments_set_at = std::max(kernel.arguments_set_at, Buffer::next_serial());
}

/// For a kernel whose arguments the program gets a view of.
KernelSpec& viewed(const Program& program, KernelHandle kernel) {
    KernelSpec& spec = kernel_of(program, kernel);
    spec.arguments_set_at = UINT64_MAX;
    return spec;
}

void set_on_core(KernelSpec& kernel, const CoreCoord& core, std::span<const uint32_t> args) {
    if (!kernel.cores.contains(core)) {
        // Only upstream's debug builds refuse this, so working programs do it.
        log_warning(LogMetal, "SetRuntimeArgs: {} is not placed on core {}, only on {}", name_of(kernel.source), core,
                    kernel.cores);
        return;
    }
    require_argument_room(kernel, args.size(), kernel.common_runtime_args.size());
    store_arguments(kernel, kernel.runtime_args[core], args);
}

std::vector<std::vector<RuntimeArgsData>>& views_of(const Program& program, KernelHandle kernel) {
    const CoreRangeSet& cores = viewed(program, kernel).cores;
    auto& views = program.state().kernels[kernel].views;
    if (views.empty() && !cores.empty()) {
        const CoreCoord last = cores.bounding_box().end_coord;
        views.assign(last.x + 1, std::vector<RuntimeArgsData>(last.y + 1));
    }
    return views;
}

}  // namespace
}  // namespace tilework

namespace tt::tt_metal {

void SetRuntimeArgs(const Program& program, KernelHandle kernel, const tilework::AnyCores& cores,
                    std::span<const uint32_t> args) {
    tilework::KernelSpec& spec = tilework::kernel_of(program, kernel);
    for (const CoreRange& range : cores.set.ranges()) {
        for (const CoreCoord& core : range) {
            tilework::set_on_core(spec, core, args);
        }
    }
}

void SetRuntimeArgs(const Program& program, KernelHandle kernel, const tilework::AnyCores& cores,
                    std::initializer_list<tilework::Word> args) {
    SetRuntimeArgs(program, kernel, cores, tilework::values_of(args));
}

void SetRuntimeArgs(const Program& program, KernelHandle kernel, const std::vector<CoreCoord>& cores,
                    const std::vector<std::vector<uint32_t>>& args) {
    CARD_REQUIRES(cores.size() == args.size(), "SetRuntimeArgs: there are {} cores, but {} lists of arguments",
                  cores.size(), args.size());
    for (size_t i = 0; i < cores.size(); ++i) {
        tilework::set_on_core(tilework::kernel_of(program, kernel), cores[i], args[i]);
    }
}

void SetCommonRuntimeArgs(const Program& program, KernelHandle kernel, std::span<const uint32_t> args) {
    tilework::KernelSpec& spec = tilework::kernel_of(program, kernel);
    size_t most_on_a_core = 0;
    for (const auto& [core, own] : spec.runtime_args) {
        most_on_a_core = std::max(most_on_a_core, own.size());
    }
    tilework::require_argument_room(spec, most_on_a_core, args.size());
    tilework::store_arguments(spec, spec.common_runtime_args, args);
}

void SetCommonRuntimeArgs(const Program& program, KernelHandle kernel, std::initializer_list<tilework::Word> args) {
    SetCommonRuntimeArgs(program, kernel, tilework::values_of(args));
}

RuntimeArgsData& GetRuntimeArgs(const Program& program, KernelHandle kernel, const CoreCoord& core) {
    tilework::KernelSpec& spec = tilework::kernel_of(program, kernel);
    CARD_REQUIRES(spec.cores.contains(core), "GetRuntimeArgs: {} is not placed on core {}, only on {}",
                  tilework::name_of(spec.source), core, spec.cores);
    std::vector<uint32_t>& args = spec.runtime_args[core];
    return tilework::views_of(program, kernel)[core.x][core.y] = {args.data(), args.size()};
}

std::vector<std::vector<RuntimeArgsData>>& GetRuntimeArgs(const Program& program, KernelHandle kernel) {
    auto& views = tilework::views_of(program, kernel);
    for (auto& [core, args] : tilework::kernel_of(program, kernel).runtime_args) {
        views[core.x][core.y] = {args.data(), args.size()};
    }
    return views;
}

RuntimeArgsData& GetCommonRuntimeArgs(const Program& program, KernelHandle kernel) {
    std::vector<uint32_t>& args = tilework::viewed(program, kernel).common_runtime_args;
    return program.state().kernels[kernel].common_view = {args.data(), args.size()};
}

}  // namespace tt::tt_metal
