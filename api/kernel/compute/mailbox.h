#pragma once

// Mailboxes between a core's threads. The first data-movement processor has them too.

#include <tilework/tensix/compute/abi.h>

namespace ckernel {

enum ThreadId { BriscThreadId, UnpackThreadId, MathThreadId, PackThreadId };

TW_INLINE void mailbox_write(uint32_t to_thread, uint32_t value) { tw_mailbox_write(to_thread, value); }
TW_INLINE uint32_t mailbox_read(uint32_t from_thread) { return tw_mailbox_read(from_thread); }

}  // namespace ckernel
