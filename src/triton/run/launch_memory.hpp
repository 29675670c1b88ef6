#pragma once

#include <optional>
#include <span>

#include "tilework/tile/lanes.hpp"

namespace tilework::triton {

/// Aligned memory with unspecified contents, for a program's tiles or a tensor's copy.
///
/// A little stays with the thread. More goes back to the system at once, unless launches are following each other
/// closely: then it is kept for the next, until it has lain unused for a second.
class LaunchMemory {
public:
    /// Those that are one of few nest like `Scratch`. The others never stay with the thread.
    enum class Kind : uint8_t { OneOfFew, OneOfMany };

    explicit LaunchMemory(size_t bytes, Kind kind = Kind::OneOfFew);
    ~LaunchMemory();
    LaunchMemory(const LaunchMemory&) = delete;
    LaunchMemory& operator=(const LaunchMemory&) = delete;

    std::byte* data() const { return small_ ? reinterpret_cast<std::byte*>(small_->data()) : mapped_.data(); }

private:
    std::optional<Scratch> small_;
    std::span<std::byte> mapped_;
    bool is_worth_keeping_ = false;
};

}  // namespace tilework::triton
