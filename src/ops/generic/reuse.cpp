#include "tilework/ops/generic/reuse.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/op/key.hpp"

namespace tilework {
namespace {

struct EarlierCall : Plan {
    const HostSite* site = HostSite::here();
    std::string key;
    std::vector<uint32_t> arguments;
    std::vector<uint32_t> addresses;
};

std::shared_ptr<const EarlierCall> call_under(MeshDevice& device, const std::string& name) {
    return std::static_pointer_cast<const EarlierCall>(device.state().program_cache().recall(name));
}

void tell_of(MeshDevice& device, const HostMisuse& misuse) {
    device.state().notify([&](Listener& listener) { listener.host_misuses(misuse); });
}

std::vector<uint32_t> all_arguments_of(const ProgramSpec& program) {
    std::vector<uint32_t> words;
    for (const KernelSpec& kernel : program.kernels) {
        words.insert(words.end(), kernel.common_runtime_args.begin(), kernel.common_runtime_args.end());
        for (const auto& [core, own] : kernel.runtime_args) {
            words.insert(words.end(), own.begin(), own.end());
        }
    }
    return words;
}

}  // namespace

void check_custom_hash(MeshDevice& device, const std::string& hash, const std::string& key,
                       const ProgramSpec& program) {
    const std::string name = fmt::format("custom hash {}", hash);
    auto call = std::make_shared<EarlierCall>();
    call->key = key;
    // A cached program takes new runtime arguments and buffers' addresses, and keeps its semaphores.
    KeyWriter writer(call->key);
    for (const SemaphoreSpec& semaphore : program.semaphores) {
        writer.add_all(semaphore.cores, semaphore.id, semaphore.initial_value);
    }
    const auto first = call_under(device, name);
    if (first == nullptr) {
        device.state().program_cache().remember(name, std::move(call));
    } else if (first->key != call->key) {
        tell_of(device, {HostMisuse::Kind::CardDiverges,
                         fmt::format("generic_op: this program differs from an earlier one whose custom_program_hash "
                                     "is {} too, so a card runs the earlier one's kernels",
                                     hash),
                         "the earlier one was run here", first->site,
                         "make the hash cover the kernels, their cores, compile-time arguments and defines, the "
                         "circular buffers and the semaphores; or set none"});
    }
}

void check_addresses(MeshDevice& device, const std::string& key, const ProgramSpec& program,
                     std::span<const Tensor> tensors) {
    const std::string name = "latest call of " + key;
    auto call = std::make_shared<EarlierCall>();
    call->arguments = all_arguments_of(program);
    std::ranges::transform(tensors, std::back_inserter(call->addresses),
                           [](const Tensor& tensor) { return tensor.buffer()->address(); });
    const auto last = call_under(device, name);
    const auto is_named = [&](uint32_t address) { return std::ranges::count(call->arguments, address) != 0; };
    const bool is_reused =
        last != nullptr && last->arguments == call->arguments && last->addresses.size() == tensors.size();
    for (size_t i = 0; is_reused && i < tensors.size(); ++i) {
        if (is_named(last->addresses[i]) && !is_named(call->addresses[i])) {
            tell_of(device, {HostMisuse::Kind::StaleAddress,
                             fmt::format("generic_op: the runtime arguments have a stale address: tensor {} is now at "
                                         "{:#x}, and they still hold {:#x}",
                                         i, call->addresses[i], last->addresses[i]),
                             "the same arguments were run here, with a tensor at that address", last->site,
                             "set the descriptor's runtime arguments from the tensors before each call"});
            return;
        }
    }
    device.state().program_cache().remember(name, std::move(call));
}

}  // namespace tilework
