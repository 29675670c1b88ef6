#include "tilework/observe/check/launch/circular_buffers.hpp"

namespace tilework::check {
namespace {

/// A step on a buffer, as its kind of kernel writes it.
std::string spelled(std::string_view step, const CbIndexSpec& cb, uint32_t pages) {
    return cb.name.empty() ? fmt::format("cb_{}({}, {})", step, cb.index, pages) : fmt::format("{}({})", step, pages);
}

}  // namespace

/// Only the release that the wait needs counts, not the latest, so that the order found does not depend on timing.
void CbCheck::Side::acquire(const Actor& actor, Clock& clock, int64_t needed) {
    if (needed <= 0 || (acquirer == &actor && needed <= acquired)) {
        return;
    }
    if (const auto found = std::ranges::lower_bound(releases, needed, {}, &Release::total); found != releases.end()) {
        clock.join(found->clock);
        acquirer = &actor;
        acquired = found->total;
    }
}

CbCheck::State& CbCheck::state_of(const Actor& actor, const CircularBufferState& cb) {
    std::vector<std::unique_ptr<State>>& states = cores_[actor.core];
    if (states.size() <= cb.spec.index) {
        states.resize(cb.spec.index + 1);
    }
    std::unique_ptr<State>& state = states[cb.spec.index];
    if (state == nullptr) {
        state = std::make_unique<State>();
        state->area = memory_.area_at({false, actor.core, cb.address});
        state->lies_on_buffer = state->area == nullptr || state->area->region->serial != 0;
    }
    return *state;
}

void CbCheck::step(Actor& actor, Processor& processor, CbStep step, uint32_t cb, uint32_t pages) {
    const CircularBufferState& buffer = processor.cb(cb);
    State& state = state_of(actor, buffer);
    switch (step) {
        case CbStep::Reserved: state.front.acquire(actor, actor.back(), state.back.total + pages - buffer.pages); break;
        case CbStep::Waited: state.back.acquire(actor, actor.front(), state.front.total + pages); break;
        default: move(actor, processor, state, buffer, step == CbStep::Pushes, pages);
    }
}

void CbCheck::move(Actor& actor, Processor& processor, State& state, const CircularBufferState& cb, bool pushes,
                   uint32_t pages) {
    if (pages == 0) {
        return;
    }
    Side& side = pushes ? state.back : state.front;
    const char* verb = pushes ? "pushes" : "pops";
    const auto complain = [&](FunctionRef<void(Finding&)> describe) {
        reporter_.report(Kind::CbProtocol, actor, processor.call_site(), [&](Finding& finding) {
            describe(finding);
            if (state.area != nullptr) {
                finding.related.push_back(state.area->region->note_on_making());
            }
        });
        if (state.area != nullptr) {
            state.area->is_muddled = true;
            memory_.explain(*state.area);
        }
    };
    const TwCbCursors& cursors = processor.visible().cbs[cb.spec.index];
    const uint32_t cursor = pushes ? cursors.fifo_wr_ptr : cursors.fifo_rd_ptr;
    const int64_t filled = state.back.total - state.front.total;
    // Kernels read a buffer's own data through a circular buffer that nobody pushes.
    const bool counts_matter = pushes || !state.lies_on_buffer || state.back.total != 0;
    const Party before = std::exchange(side.last, {&actor, processor.call_site()});
    if (before.actor != nullptr && before.actor != &actor) {
        complain([&](Finding& finding) {
            finding.message = fmt::format("{} has two {}, each with a cursor of its own", title_of(cb.spec),
                                          pushes ? "producers" : "consumers");
            finding.related = {{fmt::format("{} {} it too", before.actor->image->name(), verb),
                                place_of(before.actor->at(before.site))}};
            finding.fix = "give each of them a circular buffer";
        });
    } else if (counts_matter && cursor <= cursors.fifo_limit &&
               cursor + uint64_t{pages} * cursors.fifo_page_size > cursors.fifo_limit) {
        complain([&](Finding& finding) {
            finding.message = fmt::format(
                "it {} {} page(s) of {} when {} of its {} are left before the end, so the cursor "
                "misses the wrap point and runs on",
                verb, pages, title_of(cb.spec), (cursors.fifo_limit - cursor) / cursors.fifo_page_size, cb.pages);
            finding.fix = "make the buffer's size a multiple of the step, so that each lap's steps add up to it";
        });
    } else if (counts_matter && pages > (pushes ? cb.pages - filled : filled) && filled >= 0 && filled <= cb.pages) {
        complain([&](Finding& finding) {
            finding.message =
                fmt::format("it {} {} page(s) of {}, which has {} {} of {}", verb, pages, title_of(cb.spec),
                            pushes ? cb.pages - filled : filled, pushes ? "free" : "filled", cb.pages);
            finding.fix = fmt::format("call {} before using the pages",
                                      spelled(pushes ? "reserve_back" : "wait_front", cb.spec, pages));
        });
    }

    side.total += pages;
    // No later wait can need what lies a whole buffer back, so the oldest may be overwritten.
    if (side.releases.full() && (side.releases.empty() || side.releases.front().total >= side.total - cb.pages)) {
        side.releases.set_capacity(2 * side.releases.capacity() + 3);
    }
    side.releases.push_back({side.total, pushes ? actor.back() : actor.front()});
    actor.tick();
}

CbCheck::Party CbCheck::party(uint32_t core, uint32_t cb, bool producer) {
    const State* state = cb < cores_[core].size() ? cores_[core][cb].get() : nullptr;
    return state == nullptr ? Party{} : producer ? state->back.last : state->front.last;
}

const void* CbCheck::last_push(const Actor& actor, const Bytes& bytes) const {
    for (const auto& state : cores_[actor.core]) {
        if (state != nullptr && state->area == bytes.area && state->back.last.actor == &actor) {
            return state->back.last.site;
        }
    }
    return nullptr;
}

}  // namespace tilework::check
