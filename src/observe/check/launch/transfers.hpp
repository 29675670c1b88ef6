#pragma once

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/launch/semaphores.hpp"
#include "tilework/observe/check/launch/signals.hpp"

namespace tilework::check {

/// NoC transfers: their bounds and alignment, and what is known of their completion.
class TransferCheck {
public:
    TransferCheck(const LaunchPlan& plan, LaunchMemory& memory, Signals& signals, SemaphoreCheck& semaphores,
                  Reporter& reporter);

    void generated(const Actor& actor, const GeneratedPage& page);
    void start(Actor& actor, const void* site, const Transfer& transfer);
    /// The source of a write to a fabric router.
    void send_to_router(const Actor& actor, const void* site, uint32_t from, uint32_t bytes, const NocRoute& route);
    void barrier(Actor& actor, TwBarrier barrier, uint32_t route);
    /// After the last kernel has returned.
    void finish(const Actor& actor);

private:
    struct Pending {
        Component done;
        Component route;
        uint32_t time;
        const void* site;
        bool is_read;
    };
    struct StrayPage {
        GeneratedPage page;
        const Region* region;
    };
    struct Mover {
        /// The last data transfer for each pair of `done` and `route` that no barrier has covered.
        std::vector<Pending> pending;
        std::vector<Tick> atomics;
        std::vector<StrayPage> strays;
        std::array<uint16_t, 2> transactions{};  // on each NoC, a bit for each id that has been used
    };

    Mover& mover_of(const Actor& actor);
    bool is_stray(const Actor& actor, const void* site, const Transfer& transfer);
    void check_alignment(const Actor& actor, const void* site, const Transfer& transfer);
    void read(Actor& actor, const void* site, const Transfer& transfer, bool is_reported);
    void write(Actor& actor, const void* site, const Transfer& transfer, bool is_reported);
    Bytes record_source(const Actor& actor, const void* site, const Transfer& transfer, Component route);
    /// Returns what a write of one word finds there.
    uint32_t record_landing(const Actor& actor, const Transfer& transfer, const NocPlace& place, const Bytes& to,
                            const Access& access);
    void leave_pending(const Actor& actor, const Access& access, bool is_read);

    const ChipSpec& chip_;
    LaunchMemory& memory_;
    Signals& signals_;
    SemaphoreCheck& semaphores_;
    Reporter& reporter_;
    std::vector<Mover> movers_;
    std::vector<bool> has_kernel_;
};

}  // namespace tilework::check
