#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "tilework/base/function_ref.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// What an op works out from specs and attributes alone. It never holds an address.
struct Plan {
    virtual ~Plan() = default;
};

class ProgramCache {
public:
    /// The plan stored under `key`, or else the one that `make` returns.
    std::shared_ptr<const Plan> find_or_make(std::string_view label, const std::string& key,
                                             FunctionRef<std::shared_ptr<const Plan>()> make);
    bool contains(const std::string& key) const;

    /// An op's plan, for as long as the programs that it had loaded are here. These do not count as entries.
    std::shared_ptr<const Plan> recall(const std::string& key) const;
    void remember(std::string key, std::shared_ptr<const Plan> plan);

    void set_enabled(bool enabled);
    void set_misses_allowed(bool allowed);
    void clear();
    size_t size() const;

private:
    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<const Plan>> plans_;
    std::unordered_map<std::string, std::shared_ptr<const Plan>> remembered_;
    bool enabled_ = true;
    bool misses_allowed_ = true;
};

}  // namespace tilework

#pragma GCC visibility pop
