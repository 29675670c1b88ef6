#include "tilework/queue/program_cache.hpp"

#include "tilework/base/error.hpp"

namespace tilework {
namespace {

/// A scalar or a position that changes with every call makes a new plan each time.
constexpr size_t kMostRemembered = 4096;

}  // namespace

std::shared_ptr<const Plan> ProgramCache::find_or_make(std::string_view label, const std::string& key,
                                                       FunctionRef<std::shared_ptr<const Plan>()> make) {
    const std::scoped_lock lock(mutex_);
    if (!enabled_) {
        return make();
    }
    if (const auto found = plans_.find(key); found != plans_.end()) {
        return found->second;
    }
    CARD_REQUIRES(misses_allowed_, "{}: program cache miss occurred, but cache misses are forbidden", label);
    return plans_.emplace(key, make()).first->second;
}

bool ProgramCache::contains(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    return plans_.contains(key);
}

std::shared_ptr<const Plan> ProgramCache::recall(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = remembered_.find(key);
    return enabled_ && found != remembered_.end() ? found->second : nullptr;
}

void ProgramCache::remember(std::string key, std::shared_ptr<const Plan> plan) {
    const std::scoped_lock lock(mutex_);
    if (plan == nullptr) {
        remembered_.erase(key);
        return;
    }
    if (remembered_.size() == kMostRemembered) {
        remembered_.clear();
    }
    if (enabled_) {
        remembered_.insert_or_assign(std::move(key), std::move(plan));
    }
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
    remembered_.clear();
    plans_.clear();
}

size_t ProgramCache::size() const {
    const std::scoped_lock lock(mutex_);
    return plans_.size();
}

}  // namespace tilework
