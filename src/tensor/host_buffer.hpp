#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A read from a device that the host did not wait for.
class Arrival {
public:
    virtual ~Arrival() = default;
    /// Before the host uses what was read.
    virtual void await() = 0;
};

}  // namespace tilework

namespace tt::tt_metal {

/// Shared bytes on the host: a tensor's pages, one after another.
class HostBuffer {
public:
    HostBuffer() = default;

    template <class T>
    explicit HostBuffer(std::vector<T> values) : HostBuffer(std::make_shared<std::vector<T>>(std::move(values))) {}

    template <class T>
    explicit HostBuffer(const std::shared_ptr<std::vector<T>>& values)
        : shared_(std::make_shared<Shared>(Shared{values})), bytes_(std::as_writable_bytes(std::span(*values))) {}

    /// Throws std::runtime_error if the host has no room.
    static HostBuffer zeroed(size_t bytes);

    size_t size() const { return bytes_.size(); }
    std::span<std::byte> view_bytes() const {
        await_arrival();
        return bytes_;
    }

    template <class T>
    std::span<T> view_as() const {
        return {reinterpret_cast<T*>(view_bytes().data()), size() / sizeof(T)};
    }

    // For the reads that fill it.
    std::span<std::byte> as_destination() const { return bytes_; }
    void set_arrival(std::shared_ptr<tilework::Arrival> arrival) const { shared_->arrival = std::move(arrival); }
    void await_arrival() const {
        if (shared_ != nullptr && shared_->arrival != nullptr) {
            shared_->arrival->await();
        }
    }

private:
    struct Shared {
        std::shared_ptr<void> owner;
        std::shared_ptr<tilework::Arrival> arrival{};
    };

    std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
    std::span<std::byte> bytes_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
