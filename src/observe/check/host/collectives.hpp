#pragma once

#include "tilework/observe/check/host/queues.hpp"

namespace tilework::check {

/// Asynchronous collectives that begin with no barrier. A chip that has finished one collective knows only that the
/// others have begun it, so its next one may reach a chip that is anywhere from there on.
class CollectiveCheck {
public:
    explicit CollectiveCheck(const QueueCheck& queues) : queues_(queues) {}

    /// Before the queues' check is told of the command's uses.
    void check(const Command& command, const HostSite* site, std::span<const QueuedUse> uses);

private:
    struct Previous {
        QueuedUse command;
        std::vector<uint32_t> semaphores;
    };

    const QueueCheck& queues_;
    std::array<std::optional<Previous>, kMostQueues + 1> previous_;
};

}  // namespace tilework::check
