#pragma once

#include "tilework/observe/check/launch/circular_buffers.hpp"
#include "tilework/observe/check/launch/pointers.hpp"
#include "tilework/observe/check/launch/transfers.hpp"

namespace tilework::check {

class Checker;

/// Hears one launch on one chip, and hands each event to the check that it concerns.
class LaunchCheck final : public LaunchListener {
public:
    LaunchCheck(Checker& checker, const LaunchPlan& plan, const std::shared_ptr<const MemoryMap>& map);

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
    void watches_word(Processor& processor, uint64_t address, std::optional<uint32_t> at_least) override;
    void passes_mail(Processor& processor, bool sends) override;

    Origin accesses(Processor& processor, const PointerAccess& access) override;
    bool walks(Processor& processor, const PointerAccess& access) override;
    void copies(Processor& processor, uint64_t to, uint64_t from, uint64_t bytes) override;
    void decides_by(Processor& processor, Origin origin, TwDecision decision) override;

    Origin reads_tile(Processor& processor, const TileBytes& tile, bool by_packer, std::span<uint8_t> mask) override;
    void packs_tile(Processor& processor, const TileBytes& tile, Origin origin, std::span<const uint8_t> mask) override;
    Origin uses_clear_dst(Processor& processor, uint32_t tile) override;
    void misuses_engine(Processor& processor, const EngineMisuse& misuse) override;

private:
    /// Also ends its open runs, since it is about to do something else.
    Actor& actor_of(const Processor& processor) {
        pointers_.close_runs();
        return *actors_[processor.id()];
    }
    /// Calls `visit(bytes, where they start in the mask)` for each row.
    template <class Visit>
    void for_each_row(Actor& actor, Processor& processor, const TileBytes& tile, bool packs, const Visit& visit);

    Checker& checker_;
    bool is_replay_;
    bool has_run_ = false;
    std::vector<std::unique_ptr<Actor>> actors_;  // by the processors' ids
    std::map<uint32_t, Clock> mail_;              // by core
    Reporter reporter_;
    LaunchMemory memory_;
    Signals signals_;
    CbCheck cbs_;
    TransferCheck transfers_;
    PointerCheck pointers_;
};

}  // namespace tilework::check
