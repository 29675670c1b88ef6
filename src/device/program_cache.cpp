#include "tilework/device/program_cache.hpp"

#include "tilework/base/error.hpp"

namespace tilework {

std::shared_ptr<const Plan> ProgramCache::find_or_make(std::string_view label, const std::string& key,
                                                       FunctionRef<std::shared_ptr<const Plan>()> make) {
    const std::scoped_lock lock(mutex_);
    if (!enabled_) {
        return make();
    }
    if (const auto found = plans_.find(key); found != plans_.end()) {
        return found->second;
    }
    TT_FATAL(misses_allowed_, "{}: program cache miss occurred, but cache misses are forbidden", label);
    return plans_.emplace(key, make()).first->second;
}

void ProgramCache::set_enabled(bool enabled) {
    const std::scoped_lock lock(mutex_);
    enabled_ = enabled;
}

void ProgramCache::set_misses_allowed(bool allowed) {
    const std::scoped_lock lock(mutex_);
    misses_allowed_ = allowed;
}

void ProgramCache::clear() {
    const std::scoped_lock lock(mutex_);
    plans_.clear();
}

size_t ProgramCache::size() const {
    const std::scoped_lock lock(mutex_);
    return plans_.size();
}

}  // namespace tilework
