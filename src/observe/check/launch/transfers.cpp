#include "tilework/observe/check/launch/transfers.hpp"

#include <bit>

namespace tilework::check {
namespace {

constexpr size_t kMostStrayPages = 64;
/// A read this short of a flag is a poll.
constexpr uint32_t kLongestPoll = 64;

enum Stage : uint8_t { kRead, kSent, kLanded, kStages };

/// Reaches a transfer's time at the barrier that covers it. Only transaction 0 has a common slot.
Component stage_of(const Actor& actor, uint32_t noc, Stage stage, uint32_t transaction) {
    const uint32_t slot = Actor::kThreads + (actor.own_thread() * 2 + noc) * kStages + stage;
    return component(actor.node, transaction << 8 | slot);
}

/// Reaches a write's time when a later one with the same NoC, channel and destination is seen to have landed.
Component route_of(const Actor& actor, const NocRoute& route, uint32_t destination) {
    return component(actor.node,
                     1U << 16 | actor.own_thread() << 15 | route.noc << 14 | route.channel << 10 | destination);
}

uint32_t destination_of(const NocPlace& place) { return (place.in_dram ? 256 : 0) + place.bank; }

/// What must be known of a write by the launch's end. Nothing in DRAM can signal that it has landed, and a posted write
/// is never acknowledged, so sending it is all that a kernel can wait for.
Access as_awaited(const Actor& actor, Access write, const NocRoute& route, const NocPlace& place) {
    write.done = route.is_posted ? stage_of(actor, route.noc, kSent, route.transaction) : write.done;
    write.route = place.in_dram ? 0 : write.route;
    return write;
}

/// Stands for all of a multicast's destinations, where its source is concerned.
constexpr uint32_t kEveryDestination = 511;

}  // namespace

TransferCheck::TransferCheck(const LaunchPlan& plan, LaunchMemory& memory, Signals& signals, SemaphoreCheck& semaphores,
                             Reporter& reporter)
    : chip_(plan.device.chip_spec()),
      memory_(memory),
      signals_(signals),
      semaphores_(semaphores),
      reporter_(reporter),
      movers_(chip_.cores() * size_t{3}),
      has_kernel_(chip_.cores()) {
    for (const KernelSpec& kernel : plan.program.kernels) {
        for (const CoreCoord& core : corerange_to_cores(kernel.cores)) {
            has_kernel_[core.y * chip_.compute_grid.x + core.x] = true;
        }
    }
}

TransferCheck::Mover& TransferCheck::mover_of(const Actor& actor) {
    return movers_[actor.core * 3 + static_cast<uint32_t>(actor.kind)];
}

/// A page past the end is no mistake until it is used, so it is only remembered.
void TransferCheck::generated(const Actor& actor, const GeneratedPage& page) {
    std::vector<StrayPage>& strays = mover_of(actor).strays;
    if (!strays.empty()) {
        std::erase_if(strays, [&](const StrayPage& stray) { return stray.page.place == page.place; });
    }
    const Area* area = memory_.area_at({page.place.in_dram, page.place.bank, page.base});
    if (area == nullptr) {
        return;
    }
    const Region& region = *area->region;
    if (!region.placement) {
        return;
    }
    const Placement& placement = *region.placement;
    const bool is_own_paging =
        page.base == region.address && page.stride == placement.page_stride() && placement.shard_banks().empty();
    if (page.place.address - region.address >= region.bytes_in(page.place.bank) ||
        (is_own_paging && page.index >= placement.grid().pages())) {
        if (strays.size() == kMostStrayPages) {
            strays.erase(strays.begin());
        }
        strays.push_back({page, &region});
    }
}

bool TransferCheck::is_stray(const Actor& actor, const void* site, const Transfer& transfer) {
    const std::vector<StrayPage>& strays = mover_of(actor).strays;
    const auto found = std::ranges::find_if(strays, [&](const StrayPage& stray) {
        const NocPlace& place = transfer.remote.front();
        return stray.page.place.in_dram == place.in_dram && stray.page.place.bank == place.bank &&
               place.address - stray.page.place.address < stray.page.stride;
    });
    if (found == strays.end()) {
        return false;
    }
    reporter_.report(Kind::OutOfBounds, actor, site, [&](Finding& finding) {
        const Region& region = *found->region;
        const PageGrid grid = region.placement ? region.placement->grid() : PageGrid{};
        finding.message =
            fmt::format("it {} page {} of {}, which has {}", transfer.kind == Transfer::Kind::Read ? "reads" : "writes",
                        found->page.index, memory_.name_of(region), grid.pages());
        finding.fix = "check the loop's bounds and the index against the buffer's shape";
        if (found->page.index < grid.pages()) {
            finding.message +=
                fmt::format(" of {} B, but takes pages to be {} B apart", grid.page_bytes, found->page.stride);
            finding.fix = "give the address generator the buffer's own address and page size";
        }
        finding.related = {region.note_on_making()};
        if (const Area* hit = memory_.area_at(transfer.remote.front());
            hit != nullptr && hit->region.get() != &region) {
            finding.related.push_back({fmt::format("that address is in {}, made here", memory_.name_of(*hit->region)),
                                       place_of(hit->region->made_at)});
        }
    });
    return true;
}

void TransferCheck::check_alignment(const Actor& actor, const void* site, const Transfer& transfer) {
    const NocPlace& remote = transfer.remote.front();
    const bool reads_dram = transfer.kind == Transfer::Kind::Read && remote.in_dram;
    const bool has_local = transfer.kind == Transfer::Kind::Read || transfer.kind == Transfer::Kind::Write;
    const uint32_t alignment = reads_dram ? chip_.dram_alignment : has_local ? kL1Alignment : sizeof(uint32_t);
    if (((remote.address - transfer.local) & (alignment - 1)) == 0) {
        return;
    }
    reporter_.report(Kind::Misaligned, actor, site, [&](Finding& finding) {
        if (!has_local) {
            finding.message = fmt::format("the word's address, {:#x}, is not a multiple of 4", remote.address);
            return;
        }
        const bool reads = transfer.kind == Transfer::Kind::Read;
        finding.message = fmt::format(
            "a NoC {} {} {} on {} needs its two addresses to be equal modulo {}, but {:#x} leaves {} and {:#x} in this "
            "L1 leaves {}",
            reads ? "read" : "write", reads ? "from" : "to", remote.in_dram ? "DRAM" : "L1", chip_.arch, alignment,
            remote.address, remote.address % alignment, transfer.local, transfer.local % alignment);
        finding.fix =
            "give the L1 address the same offset, or transfer the aligned block around the data and copy within L1";
        if (const Area* area = memory_.area_at(remote)) {
            finding.related = {area->region->note_on_making()};
        }
    });
}

void TransferCheck::start(Actor& actor, const void* site, const Transfer& transfer) {
    if (transfer.announced.value_or(transfer.remote.size()) != transfer.remote.size()) {
        reporter_.report(Kind::Deadlock, actor, site, [&](Finding& finding) {
            finding.message = fmt::format(
                "this multicast announces {} destination(s) but reaches {}, so on a card the next write barrier waits "
                "for ever",
                transfer.announced.value_or(0), transfer.remote.size());
            finding.fix = "count the worker cores in the rectangle, and the sender only in the _loopback_src forms";
        });
    } else if (transfer.remote.empty() && !transfer.announced) {
        reporter_.report(Kind::OutOfBounds, actor, site, [](Finding& finding) {
            finding.message = "its NoC coordinates are those of neither a worker core nor DRAM";
            finding.fix = "take a core's from the host's worker_core_from_logical_core";
        });
    }
    if (transfer.remote.empty() || transfer.bytes == 0) {
        return;
    }
    check_alignment(actor, site, transfer);
    const bool is_reported = is_stray(actor, site, transfer);
    mover_of(actor).transactions.at(transfer.route.noc) |= 1U << transfer.route.transaction;
    if (transfer.kind == Transfer::Kind::Read) {
        read(actor, site, transfer, is_reported);
    } else {
        write(actor, site, transfer, is_reported);
    }
}

void TransferCheck::read(Actor& actor, const void* site, const Transfer& transfer, bool is_reported) {
    const NocPlace& source = transfer.remote.front();
    const Bytes from = is_reported ? Bytes{} : memory_.locate(actor, site, source, transfer.bytes, "reads");
    const Bytes to = memory_.locate(actor, site, {false, actor.core, transfer.local}, transfer.bytes, "reads into");
    if (!source.in_dram && transfer.bytes <= kLongestPoll && memory_.is_flag(source, from)) {
        signals_.acquire(actor, source, from);
    }
    Access access{site, actor.now, stage_of(actor, transfer.route.noc, kRead, transfer.route.transaction),
                  0,    actor.id,  Access::By::ReadFrom};
    memory_.record(from, access, actor.clock);
    access.by = Access::By::ReadInto;
    memory_.record(to, access, actor.clock);
    memory_.copy_state(from, to, actor, site);
    leave_pending(actor, access, true);
}

Bytes TransferCheck::record_source(const Actor& actor, const void* site, const Transfer& transfer, Component route) {
    const NocPlace source{false, actor.core, transfer.local};
    const Bytes bytes = memory_.locate(actor, site, source, transfer.bytes, "sends");
    const Access access{site,  actor.now, stage_of(actor, transfer.route.noc, kSent, transfer.route.transaction),
                        route, actor.id,  Access::By::WriteFrom};
    if (transfer.bytes == sizeof(uint32_t) && (transfer.route.is_semaphore || memory_.is_flag(source, bytes))) {
        semaphores_.sends(source, access);
    } else {
        memory_.record(bytes, access, actor.clock);
    }
    return bytes;
}

void TransferCheck::send_to_router(const Actor& actor, const void* site, uint32_t from, uint32_t bytes,
                                   const NocRoute& route) {
    record_source(actor, site, {Transfer::Kind::Write, route, from, bytes}, 0);
}

uint32_t TransferCheck::record_landing(const Actor& actor, const Transfer& transfer, const NocPlace& place,
                                       const Bytes& to, const Access& access) {
    if (transfer.bytes != sizeof(uint32_t)) {
        memory_.record(to, access, actor.clock);
        return 0;
    }
    const bool adds = transfer.kind == Transfer::Kind::Increment;
    const uint32_t value =
        transfer.kind == Transfer::Kind::Write ? memory_.word_at({false, actor.core, transfer.local}) : transfer.value;
    const uint32_t before = memory_.word_at(place);
    memory_.record(to, access, actor.clock, !adds && before == value);
    if (!place.in_dram) {
        semaphores_.changes(place, {access, adds, before, value + (adds ? before : 0)}, memory_.is_flag(place, to));
    }
    return before;
}

void TransferCheck::write(Actor& actor, const void* site, const Transfer& transfer, bool is_reported) {
    const NocRoute& route = transfer.route;
    const bool multicasts = transfer.announced.has_value();
    const Component source_route =
        route_of(actor, route, multicasts ? kEveryDestination : destination_of(transfer.remote.front()));
    const bool is_semaphores = route.is_semaphore || transfer.kind == Transfer::Kind::Increment ||
                               memory_.is_semaphore(transfer.remote.front());
    const bool has_source = transfer.kind == Transfer::Kind::Write;
    const Bytes from = has_source ? record_source(actor, site, transfer, source_route) : Bytes{};
    const bool adds = transfer.kind == Transfer::Kind::Increment;
    const bool may_signal = transfer.bytes <= sizeof(uint32_t) || is_semaphores;
    for (const NocPlace& place : transfer.remote) {
        // A rectangle may take in cores that have no part in the program.
        const bool is_bystander = multicasts && !has_kernel_[place.bank];
        const Bytes to = is_reported
                             ? Bytes{}
                             : memory_.locate(actor, site, place, transfer.bytes, is_bystander ? nullptr : "writes");
        const Access access{site,
                            actor.now,
                            stage_of(actor, route.noc, kLanded, route.transaction),
                            route_of(actor, route, destination_of(place)),
                            actor.id,
                            Access::By::WriteInto};
        if (is_semaphores && to.area != nullptr) {
            to.area->shadow.make_flag(to.bank, to.offset, to.length);
        }
        const uint32_t before = record_landing(actor, transfer, place, to, access);
        if (!adds) {
            memory_.copy_state(from, to, actor, site);
        }
        if (may_signal && !place.in_dram) {
            const std::array routes{Tick{access.route, actor.now}, Tick{source_route, actor.now}};
            signals_.release(actor.knowledge(), place, access, adds ? std::optional(before) : std::nullopt,
                             std::span(routes).first(multicasts ? 2 : 1));
        }
        if (adds) {
            std::vector<Tick>& atomics = mover_of(actor).atomics;
            std::erase_if(atomics, [&](const Tick& tick) { return tick.component == access.route; });
            atomics.push_back({access.route, actor.now});
        }
        if (!is_semaphores && !is_bystander && (transfer.kind == Transfer::Kind::Write || place.in_dram)) {
            leave_pending(actor, as_awaited(actor, access, route, place), false);
        }
    }
    if (may_signal) {
        actor.tick();
    }
}

void TransferCheck::leave_pending(const Actor& actor, const Access& access, bool is_read) {
    std::vector<Pending>& pending = mover_of(actor).pending;
    const auto same = std::ranges::find_if(
        pending, [&](const Pending& other) { return other.done == access.done && other.route == access.route; });
    (same != pending.end() ? *same : pending.emplace_back()) = {access.done, access.route, access.time, access.site,
                                                                is_read};
}

void TransferCheck::barrier(Actor& actor, TwBarrier barrier, uint32_t route_bits) {
    const NocRoute route(route_bits);
    Mover& mover = mover_of(actor);
    const uint32_t transactions =
        route.is_one_transaction ? 1U << route.transaction : mover.transactions.at(route.noc) | 1U;
    const auto reach = [&](Stage stage) {
        for (uint32_t rest = transactions; rest != 0; rest &= rest - 1) {
            actor.clock.advance({stage_of(actor, route.noc, stage, std::countr_zero(rest)), actor.now});
        }
    };
    if ((barrier & TW_READS_ARRIVED) != 0) {
        reach(kRead);
    }
    if ((barrier & (TW_WRITES_SENT | TW_WRITES_LANDED)) != 0) {
        reach(kSent);
    }
    if ((barrier & TW_WRITES_LANDED) != 0) {
        reach(kLanded);
    }
    if ((barrier & TW_ATOMICS_LANDED) != 0) {
        for (const Tick& tick : std::exchange(mover.atomics, {})) {
            actor.clock.advance(tick);
        }
    }
    std::erase_if(mover.pending, [&](const Pending& one) { return actor.clock.has_seen(one.done, one.time); });
    actor.tick();
}

void TransferCheck::finish(const Actor& actor) {
    for (const Pending& pending : mover_of(actor).pending) {
        if (pending.route != 0 &&
            (signals_.observed(pending.route) >= pending.time || actor.clock.has_seen(pending.route, pending.time))) {
            continue;
        }
        reporter_.report(Kind::MissingBarrier, actor, pending.site, [&](Finding& finding) {
            finding.message = fmt::format("this NoC {} may still be in flight when the launch ends",
                                          pending.is_read ? "read" : "write");
            finding.fix = fmt::format("call noc_async_{}_barrier(), on the same NoC, before the kernel returns",
                                      pending.is_read ? "read" : "write");
        });
    }
}

}  // namespace tilework::check
