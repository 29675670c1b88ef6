#pragma once

#include "tilework/observe/check/host/queues.hpp"
#include "tilework/observe/check/launch/noc_rules.hpp"
#include "tilework/observe/check/launch/packets.hpp"
#include "tilework/tensix/core.hpp"

namespace tilework::check {

class Checker;

/// Observes one launch on all its chips, and hands each event to the check that it concerns.
class LaunchCheck final : public LaunchListener {
public:
    LaunchCheck(Checker& checker, std::span<const LaunchPlan> plans, std::shared_ptr<const MemoryMap> map);

    uint64_t schedule_seed() const override;
    void resumes() override;
    void stops(bool finished) override;
    void deadlocks(std::span<const Processor* const> processors) override;

    void starts(Processor& processor, const std::shared_ptr<const KernelImage>& image) override;
    void pauses(Processor& processor) override;
    void steps_cb(Processor& processor, CbStep step, uint32_t cb, uint32_t pages) override;
    void generates(Processor& processor, const GeneratedPage& page) override;
    void transfers(Processor& processor, const Transfer& transfer) override;
    void passes_barrier(Processor& processor, TwBarrier barrier, uint32_t route) override;
    void watches_word(Processor& processor, uint64_t address, uint32_t value, bool at_least) override;
    void passes_mail(Processor& processor, bool sends) override;

    void steps_channel(Processor& processor, uint32_t channel, TwChannelStep step) override;
    void sends_to_router(Processor& processor, uint32_t from, uint32_t bytes, NocRoute route) override;
    void fills_slot(Processor& processor, uint32_t channel) override;
    void delivers(Processor& processor, const Delivery& delivery) override;

    Origin accesses(Processor& processor, const PointerAccess& access) override;
    bool walks(Processor& processor, const PointerAccess& access) override;
    void copies(Processor& processor, uint64_t to, uint64_t from, uint64_t bytes) override;
    void decides_by(Processor& processor, Origin origin, TwDecision decision) override;

    Origin reads_tile(Processor& processor, const TileBytes& tile, bool by_packer, std::span<uint8_t> mask) override;
    void packs_tile(Processor& processor, const TileBytes& tile, Origin origin, std::span<const uint8_t> mask) override;
    Origin uses_clear_dst(Processor& processor, uint32_t tile) override;
    void misuses_engine(Processor& processor, const EngineMisuse& misuse) override;

private:
    ChipCheck& chip_of(const Processor& processor) { return *chips_[processor.core().chip().index()]; }
    ChipCheck& add_chip(const LaunchPlan& plan);
    void tell_of_buffers(const ChipCheck& chip, bool finished);
    /// Also ends its open runs, since it is about to do something else.
    Actor& actor_of(const Processor& processor) {
        chip_of(processor).pointers.close_runs();
        return *actors_[processor.id_in_launch()];
    }
    /// Calls `visit(bytes, where they start in the mask)` for each row.
    template <class Visit>
    void for_each_row(Actor& actor, Processor& processor, const TileBytes& tile, bool packs, const Visit& visit);

    Checker& checker_;
    std::shared_ptr<const MemoryMap> map_;
    bool was_kept_;  // so its buffers are those that were alive when it was enqueued or captured
    bool has_run_ = false;
    bool spans_chips_;
    QueuedUse command_;
    Actors actors_;
    std::map<uint32_t, Clock> mail_;  // by node
    Reporter reporter_;
    Signals::Observed observed_;
    std::vector<std::unique_ptr<ChipCheck>> chips_;  // by their places in the mesh; null for those it does not reach
    NocRules rules_{reporter_};
    PacketCheck packets_{observed_, reporter_};
};

}  // namespace tilework::check
