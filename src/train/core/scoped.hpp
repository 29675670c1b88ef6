#pragma once

#include <functional>
#include <utility>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace ttnn {

/// Calls a function when it ends, unless it was released.
class ScopeGuard {
public:
    explicit ScopeGuard(std::function<void()> at_end) : at_end_(std::move(at_end)) {}
    ScopeGuard(ScopeGuard&& other) noexcept : at_end_(std::exchange(other.at_end_, nullptr)) {}
    ScopeGuard& operator=(ScopeGuard&&) = delete;
    ~ScopeGuard() {
        if (at_end_) {
            at_end_();
        }
    }

    void release() { at_end_ = nullptr; }

private:
    std::function<void()> at_end_;
};

inline ScopeGuard make_guard(std::function<void()> at_end) { return ScopeGuard(std::move(at_end)); }

}  // namespace ttnn

namespace ttml::core {

/// Calls one function now, and the other when it ends.
template <class Open, class Close>
class Scoped {
public:
    Scoped(const Open& open, Close close) : close_(std::move(close)) { open(); }
    Scoped(const Scoped&) = delete;
    Scoped& operator=(const Scoped&) = delete;
    ~Scoped() { close_(); }

private:
    Close close_;
};

}  // namespace ttml::core

#pragma GCC visibility pop
