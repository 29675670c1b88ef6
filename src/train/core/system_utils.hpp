#pragma once

#include <string>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

std::string demangle(const char* name);

// A card's debugging builds, which tests ask about because they change the kernels' sizes and timing. No op has them
// here.
inline bool is_watcher_enabled() { return false; }
inline bool is_llk_assert_enabled() { return false; }

/// On a card it fetches the kernels' zones. Under `tilework profile` each launch has recorded its own.
class TTProfiler {
public:
    void read_results(const void* /*device*/, const std::string& /*marker*/ = {}, size_t /*markers*/ = 5) const {}
    bool is_enabled() const { return is_enabled_; }
    void enable() { is_enabled_ = true; }
    void disable() { is_enabled_ = false; }

private:
    bool is_enabled_ = false;
};

}  // namespace ttml::core

#define SKIP_FOR_WATCHER() static_cast<void>(0)
#define SKIP_FOR_LLK_ASSERTS(reason) static_cast<void>(reason)

#pragma GCC visibility pop
