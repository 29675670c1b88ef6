#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tilework/base/api.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// Shared bytes on the host: a tensor's pages, one after another.
class HostBuffer {
public:
    HostBuffer() = default;

    template <class T>
    explicit HostBuffer(std::vector<T> values) : HostBuffer(std::make_shared<std::vector<T>>(std::move(values))) {}

    template <class T>
    explicit HostBuffer(const std::shared_ptr<std::vector<T>>& values)
        : owner_(values), bytes_(std::as_writable_bytes(std::span(*values))) {}

    /// Throws std::runtime_error if the host has no room.
    static HostBuffer zeroed(size_t bytes);

    std::span<std::byte> view_bytes() const { return bytes_; }

    template <class T>
    std::span<T> view_as() const {
        return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
    }

private:
    std::shared_ptr<void> owner_;
    std::span<std::byte> bytes_;
};

}  // namespace tt::tt_metal::TILEWORK_CURRENT
