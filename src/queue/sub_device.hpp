#pragma once

#include <array>
#include <initializer_list>
#include <span>

#include "tilework/base/strong_type.hpp"
#include "tilework/card/core_coord.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A parameter that takes a vector, an array or a list in braces.
template <class T>
struct ListOf : std::span<const T> {
    using std::span<const T>::span;
    ListOf(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
};

}  // namespace tilework

namespace tt::tt_metal {

enum class HalProgrammableCoreType : uint8_t { TENSIX, ACTIVE_ETH, IDLE_ETH };

/// A place in the loaded manager's list of sub-devices.
using SubDeviceId = ttsl::StrongType<uint8_t, struct SubDeviceIdTag>;
/// Where it says what to wait for, an empty list means the stall group.
using SubDeviceIds = tilework::ListOf<SubDeviceId>;
using SubDeviceManagerId = ttsl::StrongType<uint64_t, struct SubDeviceManagerIdTag>;

/// Some of a chip's cores, to which a program can be confined.
class SubDevice {
public:
    /// In the order of HalProgrammableCoreType. Ethernet cores are refused.
    explicit SubDevice(tilework::ListOf<CoreRangeSet> cores);

    const CoreRangeSet& cores(HalProgrammableCoreType type) const { return cores_.at(static_cast<size_t>(type)); }
    bool has_core_type(HalProgrammableCoreType type) const { return !cores(type).empty(); }
    uint32_t num_cores(HalProgrammableCoreType type) const { return cores(type).num_cores(); }

private:
    std::array<CoreRangeSet, 3> cores_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
