#pragma once

#include <chrono>
#include <map>
#include <tuple>

#include "tilework/observe/check/launch/actor.hpp"

namespace tilework::check {

/// Folds one launch's findings, so that a mistake is described once however often and on however many cores it is made.
class Reporter {
public:
    Reporter() = default;
    ~Reporter() { flush(); }
    Reporter(const Reporter&) = delete;
    Reporter& operator=(const Reporter&) = delete;

    /// `describe` gives the message, notes and fix, and is called only the first time.
    void report(Kind kind, const Actor& actor, const void* site, FunctionRef<void(Finding&)> describe,
                const void* other_site = nullptr);

    /// Passes on what has waited long, in case the launch never ends.
    void flush_if_late() {
        if (unsent_ && std::chrono::steady_clock::now() > *unsent_ + std::chrono::seconds(1)) {
            flush();
        }
    }
    void flush();

private:
    struct Entry {
        Finding finding;
        std::string identity;
        std::vector<bool> has_core{};
        size_t cores = 0;
        size_t sent = 0;
    };

    std::vector<Entry> entries_;
    std::map<std::tuple<Kind, const void*, const void*>, size_t> by_site_;
    std::optional<std::chrono::steady_clock::time_point> unsent_;
};

}  // namespace tilework::check
