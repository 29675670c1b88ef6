#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace tilework::check {

/// Names one count in a vector clock: a core of the launch's chips in the top 14 bits, and a slot of that core's below
/// it.
using Component = uint32_t;

/// The slots that every clock has room for: a core's threads, then the stages of its transfers. Others are rare.
inline constexpr uint32_t kCommonSlots = 20;

/// Above the slots of the NoC's routes come those of the fabric's.
inline constexpr uint32_t kFirstFabricSlot = 1U << 17;
inline constexpr uint32_t kLastSlot = (1U << 18) - 1;

constexpr Component component(uint32_t core, uint32_t slot) { return core << 18 | slot; }

struct Tick {
    Component component;
    uint32_t time;
};

/// What an actor knows to have happened. Its own core's common slots are a plain array, so that circular buffers cost
/// little. The rest is a list that clocks share and never change, and that only semaphores and flags add to.
class Clock {
public:
    explicit Clock(uint32_t core = 0) : core_(core) {}

    bool has_seen(Component which, uint32_t time) const {
        const uint32_t slot = which - component(core_, 0);
        return (slot < kCommonSlots ? local_[slot] : look_up(which)) >= time;
    }
    void set_local(uint32_t slot, uint32_t time) { local_[slot] = time; }
    void advance(const Tick& tick);

    /// `also` is sorted by component.
    void join(const Clock& other, std::span<const Tick> also = {});

private:
    struct Shared {
        uint64_t id;
        std::vector<Tick> ticks;  // sorted by component
    };

    uint32_t look_up(Component which) const;
    /// `whole`, if given, is the list that `ticks` is, and may be shared instead of copied.
    void merge(std::span<const Tick> ticks, const std::shared_ptr<const Shared>& whole);

    std::array<uint32_t, kCommonSlots> local_{};
    uint32_t core_;
    std::shared_ptr<const Shared> shared_;
    std::array<uint64_t, 2> merged_{};  // lists that add nothing any more
};

}  // namespace tilework::check
