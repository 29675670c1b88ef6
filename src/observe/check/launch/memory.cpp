#include "tilework/observe/check/launch/memory.hpp"

#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/session.hpp"

namespace tilework::check {
namespace {

std::string_view verb_of(const Access& access) {
    constexpr std::array kVerbs{"reads",
                                "writes",
                                "unpacks",
                                "packs into",
                                "reads over the NoC",
                                "reads over the NoC into",
                                "sends",
                                "writes over the NoC into",
                                "writes over the fabric into"};
    return kVerbs.at(static_cast<size_t>(access.by));
}

std::string_view barrier_for(const Access& transfer) {
    switch (transfer.by) {
        case Access::By::WriteFrom: return "noc_async_writes_flushed() or noc_async_write_barrier()";
        case Access::By::WriteInto: return "noc_async_write_barrier()";
        default: return "noc_async_read_barrier()";
    }
}

std::string_view consequence_for(const Access& transfer) {
    switch (transfer.by) {
        case Access::By::ReadInto: return "this NoC read may not have arrived when its destination is used";
        case Access::By::ReadFrom: return "this NoC read may not have been served when its source is overwritten";
        case Access::By::WriteFrom: return "this NoC write may not have been sent when its source is overwritten";
        case Access::By::PacketInto: return "this packet may not have landed when its destination is used";
        default: return "this NoC write may not have landed when its destination is used";
    }
}

std::string title_of_storage(const CbSpec& cb) {
    if (cb.indices.empty()) {
        return fmt::format("scratchpad '{}'", cb.scratchpad);
    }
    std::string title = title_of(cb.indices.front());
    for (const CbIndexSpec& other : std::span(cb.indices).subspan(1)) {
        title += other.name.empty() ? fmt::format(" and {}", other.index) : fmt::format(" and '{}'", other.name);
    }
    return title;
}

}  // namespace

LaunchMemory::LaunchMemory(const LaunchPlan& plan, Buffers& buffers, Reporter& reporter, const Actors& actors)
    : state_(plan.device.state()),
      spec_(plan.device.chip_spec()),
      chip_(plan.chip),
      buffers_(buffers),
      reporter_(reporter),
      actors_(actors),
      cbs_(spec_.cores()) {
    for (const SemaphoreSpec& semaphore : plan.program.semaphores) {
        semaphores_ |= 1U << semaphore.id;
    }
    for (const NamedTensor& tensor : plan.program.tensors) {
        if (const auto buffer = tensor.buffer.lock()) {
            parameters_.emplace(buffer->serial(), tensor.name);
        }
    }
    add_circular_buffers(plan);
    if (state_.options().fabric != tt::tt_fabric::FabricConfig::DISABLED) {
        add_header_pool();
    }
}

std::string LaunchMemory::name_of(const Region& region) const {
    const auto found = parameters_.find(region.serial);
    return found == parameters_.end() ? region.name : fmt::format("{} (parameter '{}')", region.name, found->second);
}

void LaunchMemory::add_header_pool() {
    constexpr uint64_t kBytes = uint64_t{2} * TW_HEADERS_EACH * TW_HEADER_STRIDE;
    auto region =
        std::make_shared<Region>("the pool of packet headers", true, TW_HEADERS_BASE, kBytes, TW_HEADER_STRIDE, spec_);
    region->is_firmwares = true;
    region->track_writes(1, false);
    Area& area = cb_areas_.emplace_back(region, 0);
    for (std::vector<Entry>& entries : cbs_) {
        entries.push_back({TW_HEADERS_BASE, TW_HEADERS_BASE + kBytes, nullptr, &area});
    }
}

uint32_t LaunchMemory::word_at(const NocPlace& place) const {
    uint32_t word = 0;
    if (place.address + sizeof(word) <= (place.in_dram ? spec_.dram_bank_bytes : spec_.l1_bytes)) {
        const BankedMemory& banks = state_.memory(chip_, place.in_dram ? BufferType::DRAM : BufferType::L1);
        std::memcpy(&word, banks.at(place.bank, place.address), sizeof(word));
    }
    return word;
}

void LaunchMemory::add_circular_buffers(const LaunchPlan& plan) {
    const uint64_t seed = Session::get().seed();
    for (size_t i = 0; i < plan.program.cbs.size(); ++i) {
        const CbSpec& cb = plan.program.cbs[i];
        if (cb.address || (cb.indices.empty() && cb.scratchpad.empty()) || cb.total_size == 0) {
            continue;
        }
        // The next one starts aligned, so the slack is nobody else's.
        const uint64_t begin = plan.cb_addresses[i];
        const uint64_t end = round_up(begin + cb.total_size, spec_.dram_alignment);
        auto region =
            std::make_shared<Region>(title_of_storage(cb), true, begin, end - begin,
                                     cb.indices.empty() ? cb.total_size : cb.indices.front().page_size, spec_);
        region->made_at = cb.made_at;
        // The host may have filled it by address.
        region->track_writes(1, !buffers_.overlapping(true, begin, end - begin).empty());
        Area& area = cb_areas_.emplace_back(region, 0);
        area.lasts_one_launch = true;
        for (const CoreCoord& core : corerange_to_cores(cb.cores)) {
            const auto bank = static_cast<uint32_t>(core.y * spec_.compute_grid.x + core.x);
            cbs_[bank].push_back({begin, end, nullptr, &area});
            if (seed != 0 && region->fresh != 0) {
                fill_with_garbage({plan.device.state().memory(chip_, BufferType::L1).at(bank, begin), cb.total_size},
                                  seed + i);
            }
        }
    }
}

void LaunchMemory::use_map(const MemoryMap& map) {
    const auto entries_of = [](const std::vector<RegionPointer>& regions) {
        std::vector<Entry> entries;
        entries.reserve(regions.size());
        for (const RegionPointer& region : regions) {
            entries.push_back({region->address, region->address + region->bytes, region});
        }
        return entries;
    };
    dram_ = entries_of(map.dram);
    l1_ = entries_of(map.l1);
}

Area* LaunchMemory::area_at(const NocPlace& place) {
    if (!place.in_dram) {
        for (const Entry& cb : cbs_[place.bank]) {
            if (place.address - cb.begin < cb.end - cb.begin) {
                return cb.area;
            }
        }
    }
    std::vector<Entry>& entries = place.in_dram ? dram_ : l1_;
    const auto found = std::ranges::upper_bound(entries, place.address, {}, &Entry::end);
    if (found == entries.end() || place.address < found->begin) {
        return nullptr;
    }
    if (found->area == nullptr) {
        std::unique_ptr<Area>& area = buffer_areas_[found->region.get()];
        if (area == nullptr) {
            area = std::make_unique<Area>(found->region, chip_);
            if (found->region->is_freed) {
                area->written.set_all(0);  // a trace's own, which another tensor may have filled since
            }
        }
        found->area = area.get();
    }
    return found->area;
}

bool LaunchMemory::is_semaphore(const NocPlace& place) const {
    const uint64_t id = (place.address - TW_SEMAPHORE_BASE) / TW_SEMAPHORE_STRIDE;
    return !place.in_dram && id < TW_SEMAPHORE_COUNT && (semaphores_ >> id & 1) != 0;
}

Bytes LaunchMemory::locate(const Actor& actor, const void* site, const NocPlace& place, uint64_t length,
                           const char* what) {
    for (const RegionPointer& freed : actor.stale) {
        if (what != nullptr && freed->in_l1 != place.in_dram && freed->overlaps(place.address, 1)) {
            reporter_.report(Kind::UseAfterFree, actor, site, [&](Finding& finding) {
                finding.message = fmt::format(
                    "it {} {}, which was freed after its address went into the runtime arguments", what, freed->name);
                finding.related = {{"it was freed here", place_of(freed->freed_at)}, freed->note_on_making()};
                finding.fix = "keep the buffer alive, or set the runtime arguments again before each launch";
            });
            break;
        }
    }
    Area* area = area_at(place);
    if (area != nullptr) {
        const uint64_t offset = place.address - area->region->address;
        if (offset + length <= area->region->bytes_in(place.bank)) {
            return {area, place.bank, static_cast<uint32_t>(offset), static_cast<uint32_t>(length)};
        }
    }
    const auto lies_in = [&](uint64_t begin, uint64_t end) {
        return place.address >= begin && place.address + length <= end;
    };
    const bool is_firmwares =
        !place.in_dram && (lies_in(TW_ZEROS_BASE, TW_ZEROS_BASE + TW_ZEROS_BYTES) ||
                           lies_in(TW_ARGUMENTS_BASE, TW_ARGUMENTS_BASE + 3 * TW_ARGUMENT_BYTES_EACH) ||
                           (is_semaphore(place) && lies_in(TW_SEMAPHORE_BASE, TW_ARGUMENTS_BASE)));
    if (!is_firmwares && what != nullptr && length != 0) {
        report_outside(actor, site, place, length, what, area);
    }
    if (area != nullptr && place.address - area->region->address < area->region->bytes_in(place.bank)) {
        const auto offset = static_cast<uint32_t>(place.address - area->region->address);
        return {area, place.bank, offset, area->region->bytes_in(place.bank) - offset};
    }
    return {};
}

std::string LaunchMemory::describe(const NocPlace& place) const {
    return place.in_dram ? fmt::format("{:#x} in DRAM bank {}", place.address, place.bank)
                         : fmt::format("{:#x} in the L1 of core ({}, {})", place.address,
                                       place.bank % spec_.compute_grid.x, place.bank / spec_.compute_grid.x);
}

void LaunchMemory::report_outside(const Actor& actor, const void* site, const NocPlace& place, uint64_t length,
                                  const char* what, const Area* begun) {
    const std::vector<Entry>& entries = place.in_dram ? dram_ : l1_;
    const auto above = std::ranges::upper_bound(entries, place.address, {}, &Entry::end);
    const Region* below = above != entries.begin() ? std::prev(above)->region.get() : nullptr;
    for (const Entry& cb : place.in_dram ? std::span<const Entry>() : cbs_[place.bank]) {
        below =
            cb.end <= place.address && (below == nullptr || below->address < cb.begin) ? cb.area->region.get() : below;
    }
    const RegionPointer freed = begun == nullptr ? buffers_.freed_at(!place.in_dram, place.address) : nullptr;
    const auto start = [&] { return fmt::format("it {} {} B at {}", what, length, describe(place)); };
    if (freed != nullptr) {
        reporter_.report(Kind::UseAfterFree, actor, site, [&](Finding& finding) {
            finding.message = fmt::format("{}, where {} was until it was freed", start(), freed->name);
            finding.related = {{"it was freed here", place_of(freed->freed_at)}, freed->note_on_making()};
            finding.fix = "keep the buffer alive until the launch, or give the kernel the address of a live one";
        });
        return;
    }
    reporter_.report(Kind::OutOfBounds, actor, site, [&](Finding& finding) {
        const uint64_t semaphore = (place.address - TW_SEMAPHORE_BASE) / TW_SEMAPHORE_STRIDE;
        finding.fix = "check the address, the index and the size against what the host allocated";
        if (begun != nullptr) {
            const Region& region = *begun->region;
            finding.message =
                fmt::format("{}, which is {} B more than {} has there", start(),
                            std::min(length, place.address + length - region.address - region.bytes_in(place.bank)),
                            name_of(region));
            finding.related = {region.note_on_making()};
        } else if (!place.in_dram && semaphore < TW_SEMAPHORE_COUNT) {
            finding.message = fmt::format("it {} semaphore {}, which the program did not create", what, semaphore);
            finding.fix = "pass the id that CreateSemaphore gave";
        } else {
            finding.message = start() + ", which is in no buffer or circular buffer";
            if (below != nullptr) {
                finding.message += fmt::format(": {} ends {} B before", name_of(*below),
                                               place.address - below->address - below->bytes);
                finding.related = {below->note_on_making()};
            }
        }
    });
}

void LaunchMemory::record(const Bytes& bytes, const Access& access, const Clock& clock, bool repeats) {
    if (Area* area = bytes.area) {
        area->is_written |= access.writes();
        area->is_read_first |= !area->is_written;
        area->shadow.record(bytes.bank, bytes.offset, bytes.length, access, clock,
                            [&](const Access& earlier, uint32_t offset) {
                                if (!repeats || !earlier.is_remote_write()) {
                                    report_conflict(bytes, offset, earlier, access, clock);
                                }
                            });
    }
}

void LaunchMemory::report_conflict(const Bytes& bytes, uint32_t offset, const Access& earlier, const Access& access,
                                   const Clock& clock) {
    if (bytes.area->is_muddled) {
        return;
    }
    const Region& region = *bytes.area->region;
    const Actor& actor = *actors_[access.actor];
    const Actor& other = *actors_[earlier.actor];
    const auto target = [&] {
        return fmt::format("{} at {}", name_of(region), describe({!region.in_l1, bytes.bank, region.address + offset}));
    };
    if (earlier.is_transfer() && clock.has_seen(component(other.node, other.own_thread()), earlier.time)) {
        reporter_.report(Kind::MissingBarrier, other, earlier.site, [&](Finding& finding) {
            finding.message = consequence_for(earlier);
            const void* push =
                earlier.by == Access::By::ReadInto && &actor != &other ? last_push(other, bytes) : nullptr;
            if (push != nullptr) {
                finding.related.push_back(
                    {"the pages are pushed here, with the read still in flight", place_of(other.at(push))});
            }
            finding.related.push_back({fmt::format("{} {} {}", actor.describe(), verb_of(access), target()),
                                       place_of(actor.at(access.site))});
            finding.related.push_back(region.note_on_making());
            if (earlier.by == Access::By::PacketInto) {
                finding.fix = "signal after the data, on the same connection, with an increment that flushes";
                return;
            }
            finding.fix =
                fmt::format("call {}, on the same NoC, {}", barrier_for(earlier),
                            push != nullptr    ? "before the push"
                            : &actor == &other ? "in between"
                                               : "before the pop, push or signal that lets the other kernel go on");
        });
        return;
    }
    explain(*bytes.area);
    reporter_.report(
        Kind::Race, actor, access.site,
        [&](Finding& finding) {
            finding.message = fmt::format("it {} {}, and nothing orders that with another {}", verb_of(access),
                                          target(), earlier.writes() ? "write" : "read");
            finding.related = {{fmt::format("{} {} the same bytes", other.describe(), verb_of(earlier)),
                                place_of(other.at(earlier.site))},
                               region.note_on_making()};
            finding.fix = region.serial == 0 && actor.node == other.node
                              ? "write pages only between cb_reserve_back and cb_push_back, and read them only between "
                                "cb_wait_front and cb_pop_front"
                              : "give each core bytes of its own, or have one signal the other with a semaphore once "
                                "its transfers are complete";
        },
        earlier.site);
}

void LaunchMemory::forget_explained() {
    for (const Origin origin : explained_) {
        for (const auto& [region, area] : buffer_areas_) {
            area->written.forget(origin);
        }
    }
}

void LaunchMemory::copy_state(const Bytes& from, const Bytes& to, const Actor& actor, const void* site) {
    if (to.area == nullptr) {
        return;
    }
    const Origin origin = from.unwritten();
    if (origin == 0) {
        to.area->written.set(to.bank, to.offset, to.length, 0);
        return;
    }
    if (origin == from.area->region->fresh) {
        note_read(origin, actor.at(site));
    }
    mask_.assign(std::max(from.length, to.length), 0);
    from.area->written.read_mask(from.bank, from.offset, std::span(mask_).first(from.length));
    to.area->written.set(to.bank, to.offset, to.length, origin, mask_.data());
    to.area->region->got_unwritten_at = actor.at(site);
}

}  // namespace tilework::check
