#include "tilework/tensix/compute/packer.hpp"

#include <algorithm>

#include "tilework/tensix/compute/engine.hpp"
#include "tilework/tile/card_packing.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework::compute {
namespace {

/// On a card the other threads get two sections of DST ahead of the packer, which is far less.
constexpr size_t kMostQueuedSteps = 256;

void keep_results(TwReduce kept, Lane* tile) {
    if (kept != TW_REDUCE_ROW) {
        fill_lanes(tile + kTileSide, kTileSide, kTileSide - 1, kTileSide, 0);
    }
    if (kept != TW_REDUCE_COLUMN) {
        fill_lanes(tile + 1, kTileSide, kTileSide, kTileSide - 1, 0);
    }
}

void rectify(const PackerSettings& settings, LaneKind kind, Lane* tile) {
    UnaryOpType op = UnaryOpType::RELU;
    if (settings.relu != TW_ZERO_RELU && kind == LaneKind::Float) {
        op = settings.relu == TW_MIN_THRESHOLD_RELU ? UnaryOpType::THRESHOLD : UnaryOpType::RELU_MAX;
    }
    unary_routine(op, kind)(tile, kTileLanes, settings.relu_threshold, 0);
}

}  // namespace

void Packer::reserve_back(uint32_t cb, uint32_t pages) {
    if (!queue_.empty()) {
        drain_to(kMostQueuedSteps);
    }
    const CircularBufferState& state = processor_.cb(cb);
    if (queue_.empty()) {
        if (state.free() < pages && state.consumer == nullptr) {
            processor_.yield(true);  // a writer that has not started yet can then make itself known
        }
        const bool others_consume = state.consumer != nullptr && state.consumer != &processor_;
        if (state.free() >= pages || others_consume || pages > state.pages) {
            processor_.reserve_back(cb, pages);
            return;
        }
    }
    queue_.push_back({Step::Kind::Reserve, processor_.call_site(), {cb}, pages});
}

void Packer::push_back(uint32_t cb, uint32_t pages) {
    if (queue_.empty()) {
        processor_.push_back(cb, pages);
        return;
    }
    processor_.cb(cb);  // a bad index fails at the line that gave it
    queue_.push_back({Step::Kind::Push, processor_.call_site(), {cb}, pages});
    catch_up();
}

void Packer::pack(const PackTarget& target, TileView tile) {
    processor_.count(Counter::PackedTiles);
    if (settings_.kept != TW_NO_REDUCE && processor_.listener() != nullptr) {
        Engine::in_mid_product(processor_)
            .check<&Configuration::expect_reduced>(settings_.kept, tile, operands_[target.cb]);
    }
    if (queue_.empty()) {
        pack_now(target, settings_, tile);
        return;
    }
    processor_.cb(target.cb);
    queue_.push_back({Step::Kind::Pack, processor_.call_site(), target, 0, settings_, std::make_unique<TileLanes>(),
                      tile.unwritten});
    std::copy_n(tile.lanes, kTileLanes, queue_.back().tile->data());
}

void Packer::wait_front_while_packing(uint32_t cb, uint32_t pages) {
    CircularBufferState& state = processor_.cb(cb);
    for (catch_up(); !queue_.empty() && state.filled() < pages; catch_up()) {
        state.consumer = &processor_;
        processor_.wait_until([&] { return state.filled() >= pages || can_go_on(); },
                              [&] {
                                  return fmt::format("{} pages in {}, which has {}, and for {}", pages,
                                                     title_of(state.spec), state.filled(), blockage());
                              });
    }
    processor_.wait_front(cb, pages);
}

void Packer::run_queue() {
    const void* current_site = processor_.call_site();
    for (; !queue_.empty() && can_go_on(); queue_.pop_front()) {
        const Step& step = queue_.front();
        processor_.set_call_site(step.call_site);
        switch (step.kind) {
            case Step::Kind::Reserve: processor_.reserve_back(step.target.cb, step.pages); break;
            case Step::Kind::Push: processor_.push_back(step.target.cb, step.pages); break;
            case Step::Kind::Pack: pack_now(step.target, step.settings, {step.tile->data(), step.unwritten}); break;
        }
        processor_.set_call_site(current_site);
    }
}

void Packer::drain_to(size_t steps) {
    for (catch_up(); queue_.size() > steps; catch_up()) {
        processor_.wait_until([&] { return can_go_on(); }, [&] { return blockage(); });
    }
}

bool Packer::can_go_on() {
    const Step& step = queue_.front();
    return step.kind != Step::Kind::Reserve || processor_.cb(step.target.cb).free() >= step.pages;
}

std::string Packer::blockage() {
    const Step& step = queue_.front();
    const CircularBufferState& state = processor_.cb(step.target.cb);
    return fmt::format("the {} free pages that an earlier cb_reserve_back asked of {}, which has {}; {}", step.pages,
                       title_of(state.spec), state.free(),
                       state.consumer == &processor_ ? "this kernel should have popped it" : "nothing has popped it");
}

void Packer::pack_now(const PackTarget& target, const PackerSettings& settings, TileView packed) {
    const Operand& out = operands_[target.cb];
    processor_.log_event(KernelEvent::Kind::Pack, out.stored_bytes());
    TwCbCursors& cursors = processor_.visible().cbs[target.cb];
    uint64_t place = uint64_t{target.page} * cursors.fifo_page_size;
    if (target.page == TW_AFTER_LAST_PACK) {
        place = cursors.fifo_wr_tile_ptr;
        cursors.fifo_wr_tile_ptr += target.pages_used * cursors.fifo_page_size;
    }
    const uint64_t address = ((cursors.fifo_wr_ptr + place) << processor_.cursor_shift()) + target.offset;

    const Lane* tile = packed.lanes;
    Unwritten unwritten = packed.unwritten;
    TileLanes adjusted;
    if (settings.kept != TW_NO_REDUCE || settings.relu != TW_NO_RELU || out.card() != nullptr) {
        std::copy_n(tile, kTileLanes, adjusted.data());
        tile = adjusted.data();
        if (out.card() != nullptr) {
            round_for_packer(adjusted.data(), kTileLanes, out.format(), *out.card());
        }
        if (settings.kept != TW_NO_REDUCE) {
            keep_results(settings.kept, adjusted.data());
            unwritten = unwritten.inside(result_lanes(settings.kept));
        }
        if (settings.relu != TW_NO_RELU) {
            rectify(settings, out.kind(), adjusted.data());
        }
    }
    TileLanes sums;
    if (settings.accumulates) {
        unwritten |= target.untilized ? out.unpack_rows(address, *target.untilized, sums.data(), true)
                                      : out.unpack_at(address, sums.data(), true);
        if (out.card() != nullptr) {
            add_in_l1(sums.data(), tile, kTileLanes, out.format());
        } else {
            binary_routine(BinaryOpType::ADD, out.kind())(sums.data(), tile, sums.data(), kTileLanes);
        }
        tile = sums.data();
    }
    if (target.untilized) {
        out.pack_rows(address, *target.untilized, {tile, unwritten});
    } else {
        out.pack_at(address, {tile, unwritten});
    }
}

}  // namespace tilework::compute
