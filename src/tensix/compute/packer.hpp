#pragma once

#include <list>
#include <optional>

#include "tilework/tensix/compute/abi.h"
#include "tilework/tensix/compute/operand.hpp"

namespace tilework::compute {

struct PackerSettings {
    bool accumulates = false;
    TwRelu relu = TW_NO_RELU;
    float relu_threshold = 0;
    TwReduce kept = TW_NO_REDUCE;  // a reduction's results; the rest of the tile is packed as zeros
};

/// Where one tile goes.
struct PackTarget {
    uint32_t cb = 0;
    uint32_t page = TW_AFTER_LAST_PACK;
    uint32_t pages_used = 1;  // how far a pack that goes after the last one moves that place
    uint64_t offset = 0;      // in bytes
    std::optional<Operand::Rows> untilized{};
};

/// The pack thread. On a card it waits for room while the other two carry on, and they may be the ones to make that
/// room. So when it would wait for its own kernel, its work queues in order instead.
class Packer {
public:
    Packer(Processor& processor, Operands& operands) : processor_(processor), operands_(operands) {}

    PackerSettings& settings() { return settings_; }

    void reserve_back(uint32_t cb, uint32_t pages);
    void push_back(uint32_t cb, uint32_t pages);
    /// Never waits.
    void pack(const PackTarget& target, TileView tile);

    /// The unpacker's wait, during which queued work goes on.
    void wait_front(uint32_t cb, uint32_t pages) {
        queue_.empty() ? processor_.wait_front(cb, pages) : wait_front_while_packing(cb, pages);
    }
    /// Does the queued work that has room now.
    void catch_up() {
        if (!queue_.empty()) {
            run_queue();
        }
    }
    /// Waits until no more than `steps` are queued.
    void drain_to(size_t steps);

private:
    struct Step {
        enum class Kind : uint8_t { Reserve, Push, Pack } kind;
        const void* call_site;
        PackTarget target;
        uint32_t pages = 0;
        PackerSettings settings{};
        std::unique_ptr<TileLanes> tile{};
        Unwritten unwritten{};
    };

    void run_queue();
    void wait_front_while_packing(uint32_t cb, uint32_t pages);
    bool can_go_on();
    std::string blockage();
    void pack_now(const PackTarget& target, const PackerSettings& settings, TileView packed);

    Processor& processor_;
    Operands& operands_;
    PackerSettings settings_;
    std::list<Step> queue_;  // empty, or begins with a Reserve
};

}  // namespace tilework::compute
