#pragma once

#include "tilework/observe/check/races.hpp"
#include "tilework/observe/check/region.hpp"
#include "tilework/tensix/processor.hpp"

namespace tilework::check {

/// One processor during a checked launch. It outlives the Processor, which goes when its core has finished.
struct Actor {
    /// The first slots of a core's clock. A compute kernel's own code runs on all of its threads at once.
    enum Thread : uint8_t { kMover0, kMover1, kUnpack, kPack, kComputeCode, kThreads };

    bool computes() const { return kind == ProcessorKind::Compute; }
    Thread own_thread() const { return computes() ? kComputeCode : static_cast<Thread>(kind); }
    /// Who pops circular buffers, and who pushes them.
    Clock& front() { return clock; }
    Clock& back() { return computes() ? pack : clock; }
    /// What the kernel's own code knows.
    Clock knowledge() const;
    void learn(const Clock& other, std::span<const Tick> also = {});
    /// What it does from now on comes after whatever it has just released.
    void tick();

    Access access(Access::By by, Thread thread, const void* site) const {
        return {site, now, component(node, thread), 0, id, by};
    }
    KernelSite at(const void* site) const { return {image, site}; }
    std::string describe() const;

    uint16_t id;  // in the launch
    int chip;     // its id
    uint32_t chip_index;
    uint32_t core;  // its L1 bank
    uint32_t node;  // its core's number among those of all the launch's chips
    CoreCoord logical;
    ProcessorKind kind;
    std::shared_ptr<const KernelImage> image;
    uint32_t now = 0;
    Clock clock;  // of a compute kernel, the unpacker's
    Clock math;   // the unpacker's at its last read, which is all that reaches the packer through DST
    Clock pack;
    bool has_unpacked = false;
    /// Freed buffers whose addresses are still among its runtime arguments.
    std::vector<RegionPointer> stale{};
    bool names_its_chip = false;
};

using Actors = std::vector<std::unique_ptr<Actor>>;  // by their ids

}  // namespace tilework::check
