#pragma once

#include <functional>

#include "tilework/base/function_ref.hpp"
#include "tilework/device/buffer.hpp"

// The host's reads and writes of a buffer, as commands of the thread's queue. `op` names the call in errors and to
// listeners.

namespace tilework {

/// Moves one chip's bytes, given where the buffer starts in that chip's first bank.
using CopyOnChip = void(std::byte* memory, uint32_t chip);

struct BufferTransfer {
    std::string_view op;
    BufferUse use;
    ChipRange chips;
    bool is_blocking = true;
    /// Of a write that does not block: how many bytes it fills, from `first_page` on.
    uint64_t bytes = UINT64_MAX;
    std::optional<HostMemory> host{};
    uint64_t first_page = 0;
};

/// `copy` has run when this returns. If the write must wait in its queue, it has filled memory that the command owns.
void write_buffer(const BufferTransfer& transfer, FunctionRef<CopyOnChip> copy);

/// Unless the read blocks, `copy` may run later, and must own all that it uses.
Ticket read_buffer(const BufferTransfer& transfer, std::function<CopyOnChip> copy);

}  // namespace tilework
