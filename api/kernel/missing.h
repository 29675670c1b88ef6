#pragma once

// Upstream's matmul kernels name these in branches that only a prefetcher's programs take, so they fail when they are
// called. Other names that we lack fail to compile, and missing.txt says why.

#include "tilework/api/kernel/objects.h"

namespace experimental {

#define TILEWORK_REMOTE(name)                                                          \
    template <auto..., class... Arguments>                                             \
    TW_INLINE void name(const Arguments&...) {                                         \
        tw_fail(#name " is not implemented: Tilework has no remote circular buffers"); \
    }
TILEWORK_REMOTE(remote_cb_wait_front)
TILEWORK_REMOTE(remote_cb_pop_front)
TILEWORK_REMOTE(remote_cb_reserve_back)
TILEWORK_REMOTE(remote_cb_sender_barrier)
TILEWORK_REMOTE(remote_cb_push_back_and_write_pages)
TILEWORK_REMOTE(resize_remote_sender_cb_interface)
TILEWORK_REMOTE(resize_remote_receiver_cb_interface)
TILEWORK_REMOTE(update_remote_cb_config_in_l1)
#undef TILEWORK_REMOTE

}  // namespace experimental
