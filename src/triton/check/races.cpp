#include "tilework/triton/check/races.hpp"

#include <algorithm>

namespace tilework::triton::checks {
namespace {

/// Whatever the layout, fewer lanes than this apart may be in one warp.
constexpr uint32_t kWarpLanes = 32;

}  // namespace

void Races::begin_program(const ProgramId& id) {
    order_.begin_program(id);
    barrier_ = serial_;
}

void Races::resume_program(const ProgramId& id, Order::Moment known) {
    order_.resume_program(id, known);
    barrier_ = serial_;
}

void Races::begin_access(uint32_t site, uint32_t phase) {
    barrier_ = std::exchange(phase_, phase) != phase ? serial_ : barrier_;
    site_ = site;
    ++serial_;
}

Races::Page& Races::page_at(uint64_t address) {
    if (const uint64_t number = address / kPageBytes; number != last_page_.first) {
        last_page_ = {number, &pages_.try_emplace(number, 1).first->second};
    }
    return *last_page_.second;
}

size_t Races::split(Page& page, uint32_t offset) {
    if (offset == kPageBytes) {
        return page.size();
    }
    const auto next =
        page.back().begin <= offset ? page.end() : std::ranges::upper_bound(page, offset, {}, &Run::begin);
    const size_t index = next - page.begin();
    Run run = page[index - 1];
    if (run.begin == offset) {
        return index - 1;
    }
    if (run.history != 0) {
        histories_.push_back(histories_[run.history]);
        run.history = histories_.size() - 1;
    }
    page.insert(next, {offset, run.history});
    return index;
}

void Races::touch(uint64_t address, uint64_t bytes, uint64_t lane, FunctionRef<void(const Conflict&)> found) {
    const Site& own = sites_[site_];
    // The lanes of one atomic, and the turns of a loop that only spins, share a moment.
    if (just_released_ != nullptr && just_released_ != &own) {
        order_.move_on();
    }
    just_released_ = own.releases ? &own : nullptr;

    const auto lane_zero = static_cast<uint32_t>(address - lane * own.bytes);
    for (uint64_t at = address; at - address < bytes; at = (at | (kPageBytes - 1)) + 1) {
        Page& page = page_at(at);
        const uint64_t base = at - at % kPageBytes;
        const size_t first = split(page, at - base);
        const size_t end = split(page, std::min<uint64_t>(address + bytes - base, kPageBytes));
        for (size_t i = first; i < end; ++i) {
            if (page[i].history == 0) {
                page[i].history = histories_.size();
                histories_.emplace_back();
            }
            History& history = histories_[page[i].history];
            if (own.acquires) {
                order_.acquire(history.released);
            }
            if (!own.is_volatile) {
                const uint32_t length = (i + 1 < page.size() ? page[i + 1].begin : kPageBytes) - page[i].begin;
                record(history, {order_.now(), site_, serial_, lane_zero}, base + page[i].begin, length, found);
            }
            if (own.releases) {
                history.released = order_.release(history.released);
            }
        }
    }
}

void Races::record(History& history, const Access& access, uint64_t address, uint64_t bytes,
                   FunctionRef<void(const Conflict&)> found) {
    using enum Conflict::Between;
    const Site& own = sites_[site_];
    for (const Access& earlier : {history.store, history.latest, history.older}) {
        const Site& other = sites_[earlier.site];
        if (earlier.moment == 0 || !(own.writes || other.writes) || (own.is_atomic && other.is_atomic)) {
            continue;
        }
        if (!order_.is_past(earlier.moment)) {
            found({Programs, earlier, address, bytes});
            break;
        }
        if (earlier.serial == serial_) {
            found({LanesOfOneStore, earlier, address, bytes});
        } else if (has_warps_ && is_since_barrier(earlier) && !own.is_atomic && !other.is_atomic &&
                   (earlier.lane_zero != access.lane_zero || other.bytes != own.bytes)) {
            const uint64_t end = address + bytes;
            for (uint64_t at = address; at < end; at += own.bytes) {
                if (lane_of(earlier, at) / kWarpLanes != lane_of(access, at) / kWarpLanes) {
                    found({Warps, earlier, at, end - at});
                    break;
                }
            }
        }
    }
    if (own.writes && !own.is_atomic) {
        history = {access, {}, {}, history.released};
        return;
    }
    // A load must not hide an atomic's write from the next load, nor another warp's load from the next store.
    const Access& latest = history.latest;
    const bool is_kept =
        !order_.is_past(latest.moment) ||
        (latest.moment != 0 &&
         ((sites_[latest.site].writes && !own.writes) ||
          (is_since_barrier(latest) && latest.lane_zero != access.lane_zero && order_.is_past(history.older.moment))));
    history.older = is_kept ? latest : history.older;
    history.latest = access;
}

}  // namespace tilework::triton::checks
