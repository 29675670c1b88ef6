#include "tilework/observe/check/host/collectives.hpp"

#include "tilework/observe/check/session.hpp"

namespace tilework::check {

void CollectiveCheck::check(const Command& command, const HostSite* site, std::span<const QueuedUse> uses) {
    std::optional<Previous>& previous = previous_[command.ticket.queue];
    const Handshake* handshake = command.handshake();
    if (command.kind() == Command::Kind::Program) {
        previous.reset();  // users' kernels may bring the chips together
    }
    if (handshake == nullptr || command.chips().count == 1 || uses.empty()) {
        return;
    }
    const std::vector<uint32_t>& semaphores = handshake->unguarded_semaphores;
    const std::optional<Previous> last = std::exchange(previous, Previous{uses.front(), semaphores});
    if (!last || semaphores.empty() || queues_.is_over_for_host(last->command.ticket)) {
        return;
    }
    if (std::ranges::find_first_of(semaphores, last->semaphores) != semaphores.end()) {
        Session::get().report(
            {.kind = Kind::Race,
             .message = fmt::format("{} has a semaphore of the collective before it, and no barrier semaphore, so a "
                                    "fast chip signals one that a slow chip is still counting on",
                                    command.label()),
             .place = place_of(site),
             .related = last->command.notes("uses it"),
             .fix = "pass a barrier_semaphore, or take turns between two sets of semaphores"});
        return;
    }
    for (const QueuedUse& use : uses) {
        const QueuedUse* earlier = use.is_written && handshake->peers_write_result
                                       ? queues_.used_since(use, last->command.ticket.position)
                                       : nullptr;
        if (earlier != nullptr) {
            Session::get().report(
                {.kind = Kind::Race,
                 .message = fmt::format("{} has no barrier semaphore, so a fast chip writes {} on a slow chip that "
                                        "may still be using that memory",
                                        command.label(), use.what),
                 .place = place_of(site),
                 .related = earlier->notes("uses it"),
                 .fix = "pass a barrier_semaphore, or take turns between two persistent output buffers"});
        }
    }
}

}  // namespace tilework::check
