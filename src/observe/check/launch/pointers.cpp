#include "tilework/observe/check/launch/pointers.hpp"

namespace tilework::check {
namespace {

/// `cb_get_tile` points this far before its tile.
constexpr uint64_t kHeaderBytes = 16;

bool is_in_l1_range(uint64_t address) { return address >> 32 == 0; }

}  // namespace

void PointerCheck::record(const Actor& actor, const Access& access, const Bytes& bytes, Origin stored) {
    if (bytes.area == nullptr) {
        return;
    }
    if (actor.computes()) {
        memory_.record(bytes, access, actor.knowledge());
    } else {
        memory_.record(bytes, access, actor.clock);
    }
    if (access.writes()) {
        bytes.area->written.set(bytes.bank, bytes.offset, bytes.length, stored);
    }
}

void PointerCheck::close(const Run& run) {
    Bytes bytes = run.bytes;
    bytes.length = static_cast<uint32_t>(run.cursor->next - bytes.area->region->address - bytes.offset);
    *run.cursor = {};
    record(*run.actor, run.access, bytes, 0);
}

void PointerCheck::close_store() {
    if (const std::optional<Store> store = std::exchange(store_, std::nullopt)) {
        semaphores_.changes(store->place, {store->access, false, store->before, memory_.word_at(store->place)},
                            store->is_flag);
    }
}

void PointerCheck::close_all() {
    close_store();
    for (const Run& run : runs_) {
        close(run);
    }
    runs_.clear();
}

void PointerCheck::check_pointer(const Actor& actor, const void* site, const PointerAccess& access,
                                 const Bytes& bytes) {
    const char* verb = (access.flags & TW_STORES) != 0 ? "writes" : "reads";
    if ((access.flags & TW_ALIGNED) != 0 && access.address % std::min(access.bytes, 4U) != 0) {
        reporter_.report(Kind::Misaligned, actor, site, [&](Finding& finding) {
            finding.message = fmt::format("it {} {} B at {:#x}, and a card's processor drops the address's low bits",
                                          verb, access.bytes, access.address);
            finding.fix = "align the address, or copy with memcpy";
        });
    }
    if (bytes.area == nullptr || !is_in_l1_range(access.pointer) ||
        bytes.area->region->overlaps(access.pointer - 1, kHeaderBytes + 2)) {
        return;
    }
    if (const Area* own = memory_.area_at({false, actor.core, access.pointer})) {
        reporter_.report(Kind::OutOfBounds, actor, site, [&](Finding& finding) {
            finding.message = fmt::format("through a pointer into {}, which has {} B, it {} at offset {}, in {}",
                                          memory_.name_of(*own->region), own->region->bytes, verb,
                                          static_cast<int64_t>(access.address - own->region->address),
                                          memory_.name_of(*bytes.area->region));
            finding.related = {own->region->note_on_making()};
            finding.fix = "check the index against the size that the host allocated";
        });
    }
}

Origin PointerCheck::access(Actor& actor, const void* site, const PointerAccess& access) {
    close_store();
    if (const auto open = std::ranges::find(runs_, access.run, &Run::cursor); open != runs_.end()) {
        close(*open);
        *open = runs_.back();
        runs_.pop_back();
    }
    const bool stores = (access.flags & TW_STORES) != 0;
    const NocPlace place{false, actor.core, access.address};
    const Bytes bytes = memory_.locate(actor, site, place, access.bytes, stores ? "writes" : "reads");
    check_pointer(actor, site, access, bytes);
    const bool is_flag = memory_.is_flag(place, bytes);
    const bool synchronises = is_flag || (access.flags & (stores ? TW_MAY_SIGNAL : TW_POLLS)) != 0;
    if (synchronises || access.stored != 0 || (!stores && bytes.unwritten() != 0)) {
        close_runs();
    }

    // A value counts as unwritten only if all of it is: kernels load a word to use half.
    Origin loaded = stores ? 0 : bytes.unwritten();
    for (uint32_t i = 0; loaded != 0 && i < bytes.length; ++i) {
        loaded = bytes.area->written.find(bytes.bank, bytes.offset + i, 1);
    }
    if (synchronises && !stores) {
        signals_.acquire(actor, place, bytes);
        return loaded;
    }
    const Access made = actor.access(stores ? Access::By::Store : Access::By::Load, actor.own_thread(), site);
    const uint32_t reach = bytes.area == nullptr ? 0
                           : stores              ? bytes.area->region->bytes - bytes.offset
                                                 : std::min(bytes.area->written.written_from(bytes.bank, bytes.offset),
                                                            bytes.area->region->bytes - bytes.offset);
    if (!synchronises && access.stored == 0 && reach >= 2 * access.bytes) {
        *access.run = {access.address + access.bytes, access.address + reach};
        runs_.push_back({access.run, &actor, made, bytes});
        return 0;
    }
    record(actor, made, bytes, access.stored);
    if (synchronises) {
        if (access.bytes == sizeof(uint32_t)) {
            store_ = {place, made, memory_.word_at(place), is_flag};
        }
        signals_.release(actor.knowledge(), place, made, std::nullopt);
        actor.tick();
    }
    return loaded;
}

bool PointerCheck::walk(const Actor& actor, const void* site, const PointerAccess& access) {
    const bool stores = (access.flags & TW_STORES) != 0;
    const Bytes bytes = memory_.locate(actor, site, {false, actor.core, access.address}, access.bytes, nullptr);
    if ((access.flags & TW_ONLY_ASKS) != 0) {
        return bytes.length == access.bytes && actor.stale.empty() && (stores || bytes.unwritten() == 0);
    }
    check_pointer(actor, site, access, bytes);
    record(actor, actor.access(stores ? Access::By::Store : Access::By::Load, actor.own_thread(), site), bytes, 0);
    return true;
}

void PointerCheck::copy(Actor& actor, const void* site, uint64_t to, uint64_t from, uint64_t bytes) {
    close_runs();
    const Bytes source =
        is_in_l1_range(from) ? memory_.locate(actor, site, {false, actor.core, from}, bytes, "reads") : Bytes{};
    const Bytes target =
        is_in_l1_range(to) ? memory_.locate(actor, site, {false, actor.core, to}, bytes, "writes") : Bytes{};
    const Clock known = actor.knowledge();
    memory_.record(source, actor.access(Access::By::Load, actor.own_thread(), site), known);
    memory_.record(target, actor.access(Access::By::Store, actor.own_thread(), site), known);
    memory_.copy_state(source, target, actor, site);
}

void PointerCheck::poll(Actor& actor, const void* site, uint64_t address, uint32_t value, bool at_least) {
    if (!is_in_l1_range(address)) {
        return;
    }
    const NocPlace place{false, actor.core, address};
    const Bytes bytes = memory_.locate(actor, site, place, sizeof(uint32_t), "waits on");
    if (const Origin origin = bytes.unwritten()) {
        decides(actor, site, origin, "when a wait ends");
    }
    signals_.acquire(actor, place, bytes, at_least ? std::optional(value) : std::nullopt);
    if (value != 0 || !at_least) {
        semaphores_.wait_ends(place, actor.access(Access::By::Load, actor.own_thread(), site),
                              at_least ? std::nullopt : std::optional(value));
    }
}

void PointerCheck::decides(const Actor& actor, const void* site, Origin origin, std::string_view what) {
    if (memory_.is_explained(origin)) {
        return;
    }
    const OriginStory story = story_of(origin);
    reporter_.report(story.kind, actor, site, [&](Finding& finding) {
        finding.message = fmt::format("a value that {} decides {}", story.fate(false), what);
        finding.related = notes_on(story);
        finding.fix = story.fix_or("write those bytes first: a card does not clear its memory between programs");
    });
}

}  // namespace tilework::check
