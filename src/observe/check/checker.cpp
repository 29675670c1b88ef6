#include "tilework/observe/check/checker.hpp"

#include <ranges>

#include "tilework/base/random.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/base/text.hpp"
#include "tilework/observe/check/digest.hpp"
#include "tilework/observe/check/launch/launch_check.hpp"
#include "tilework/observe/check/session.hpp"

namespace tilework::check {
namespace {

template <class Visit>
void for_each_chip(const Command& command, const Visit& visit) {
    for (uint32_t i = 0; i < command.chips().count; ++i) {
        visit(command.chips().first + i);
    }
}

void report_unwritten_result(const Command& command, const Region& region, Origin origin, std::string_view which) {
    const OriginStory story = story_of(origin);
    Finding finding{.kind = story.kind,
                    .message = fmt::format("{} gives the host values that {}: {} of {}", command.label(),
                                           story.fate(true), which, region.name),
                    .place = place_of(command.ticket.site),
                    .related = notes_on(story),
                    .fix = std::string(story.fix_or(
                        "a card would give whatever the memory last held; have every value of the result written"))};
    if (origin != region.fresh) {
        if (region.got_unwritten_at.image) {
            finding.related.push_back(
                {"they, or values computed from them, were sent on here", place_of(region.got_unwritten_at)});
        }
        finding.related.push_back(region.note_on_making());
    }
    Session::get().report(finding);
}

bool lies_on(const Region& region, const CoreRangeSet& cores, const ChipSpec& chip) {
    if (!region.placement || region.placement->shard_banks().empty()) {
        return true;
    }
    return std::ranges::any_of(region.placement->shard_banks(), [&](uint32_t bank) {
        return cores.contains(CoreCoord(bank % chip.compute_grid.x, bank / chip.compute_grid.x));
    });
}

}  // namespace

Checker::Checker(MeshDevice& device)
    : device_(device),
      keeps_going_(environment_variable(kKeepGoingVariable) == "1"),
      buffers_(device.chip_spec(), device.chips().count),
      shared_chips_(device, buffers_) {
    if (const uint64_t seed = Session::get().seed(); seed != 0) {
        if (device.state().options().num_command_queues > 1) {
            late_queue_ = seed % 2;
        }
        Lane filler = 0;
        fill_with_garbage(std::as_writable_bytes(std::span(&filler, 1)), seed);
        set_padding_filler(filler);
    }
}

void Checker::buffer_allocated(const Buffer& buffer) {
    // What still lies there is an operand that its op has vacated, and has yet to read.
    const bool holds_an_operand =
        std::ranges::any_of(buffers_.overlapping(buffer.is_l1(), buffer.address(), buffer.aligned_size_per_bank()),
                            [](const RegionPointer& other) { return other->serial != 0; });
    const RegionPointer region = buffers_.add(buffer, true);
    const uint64_t seed = Session::get().seed();
    if (region == nullptr || seed == 0 || buffer.is_view() || holds_an_operand || any_wait_) {
        return;
    }
    for (uint32_t chip = 0; chip < device_.num_devices(); ++chip) {
        for (uint32_t bank = 0; bank < region->granules.banks; ++bank) {
            fill_with_garbage(
                {device_.state().memory(chip, buffer.buffer_type()).at(bank, region->address), region->bytes_in(bank)},
                seed * region->granules.banks + bank);
        }
    }
}

void Checker::buffer_holds_tensor(const Buffer& buffer, const PageLayout& layout) {
    if (const RegionPointer region = buffers_.with_serial(buffer.serial())) {
        region->name = name_of_tensor(layout, region->in_l1);
        region->layout = layout;
        region->track_writes(device_.chips().count, false);
    }
}

void Checker::freed_buffer_used(const Buffer& buffer, std::string_view op) {
    const RegionPointer region = buffers_.with_serial(buffer.serial());
    Finding finding{
        .kind = Kind::UseAfterFree,
        .message = fmt::format("{} is given {}, whose memory has been freed", op, region ? region->name : "a buffer"),
        .place = place_of(HostSite::here()),
        .fix =
            "deallocate it later. A view, such as a reshape or a conversion with nothing to do, shares its "
            "input's memory, so deallocating either frees both"};
    if (region) {
        finding.related = {{"it was freed here", place_of(region->freed_at)}, region->note_on_making()};
    }
    Session::get().report(finding);
}

const HostSite* Checker::site() const {
    if (waited_ && waited_->recorded.site != nullptr) {
        return waited_->recorded.site;
    }
    return command_ != nullptr && command_->ticket.site != nullptr ? command_->ticket.site : HostSite::here();
}

void Checker::card_refuses(std::string_view op, std::string_view why) {
    const std::string name = fmt::format("{}: ", op);
    Session::get().report({.kind = Kind::CardRefuses,
                           .message = fmt::format("{}{}", why.starts_with(name) ? "" : name, why),
                           .place = place_of(HostSite::here())});
}

void Checker::card_diverges(std::string_view op, std::string_view how, std::string_view fix) {
    Session::get().report({.kind = Kind::CardDiverges,
                           .message = fmt::format("{}: {}", op, how),
                           .place = place_of(site()),
                           .fix = std::string(fix)});
}

void Checker::host_misuses(const HostMisuse& misuse) {
    constexpr std::array kKinds{Kind::CardDiverges, Kind::UseAfterFree, Kind::Race};
    Session::get().report({.kind = kKinds.at(static_cast<size_t>(misuse.kind)),
                           .message = misuse.message,
                           .place = place_of(HostSite::here()),
                           .related = {{misuse.earlier_message, place_of(misuse.earlier_site)}},
                           .fix = misuse.fix});
}

void Checker::command_enqueued(const Command& command, bool waits) {
    borrowed_.enqueued(command);
    if (waits) {
        const bool is_a_program = command.kind() == Command::Kind::Program;
        waiting_[command.ticket.sequence] = {command.trace ? traces_[*command.trace][&command]
                                                           : Recorded{nullptr, is_a_program ? buffers_.map() : nullptr},
                                             Buffer::next_serial()};
        any_wait_ = true;
    }
}

void Checker::command_dropped(const Ticket& ticket) {
    waiting_.erase(ticket.sequence);
    flush_steps();
}

void Checker::host_has_seen(const QueueClock& clock) {
    queues_.host_has_seen(clock);
    borrowed_.host_has_seen(clock);
}

QueuedUse Checker::blank_use() const {
    const Command::Kind kind = command_->kind();
    return {command_->ticket, site(), kind == Command::Kind::Program ? launched_ : std::string(command_->label()),
            kind == Command::Kind::HostWrite || kind == Command::Kind::HostRead};
}

void Checker::add_use(QueuedUse use, const Region* region) {
    if (region != nullptr && use.is_written) {
        shared_chips_.wrote(*region, use.chips, use.label, use.ticket.site);
    }
    queues_.add(std::move(use));
}

void Checker::check_order(const Command& command) {
    std::vector<QueuedUse> uses;
    for (const BufferUse& buffer : command.buffers()) {
        QueuedUse& use = uses.emplace_back(blank_use());
        const RegionPointer region = buffers_.with_serial(buffer.serial);
        use.what = region != nullptr ? region->name : "a buffer";
        use.serial = buffer.serial;
        use.in_l1 = is_in_l1(buffer.type);
        use.address = buffer.address;
        use.bytes = buffer.placement->bytes_per_bank();
        use.chips = command.chips();
        use.is_written = buffer.written;
    }
    collectives_.check(command, site(), uses);
    for (size_t i = 0; i < uses.size(); ++i) {
        add_use(std::move(uses[i]), live_region(command.buffers()[i]).get());
    }
}

RegionPointer Checker::live_region(const BufferUse& use) {
    const RegionPointer region = buffers_.with_serial(use.serial);
    return region != nullptr && !region->is_freed ? region : nullptr;
}

void Checker::command_started(Command& command) {
    command_ = &command;
    if (auto entry = waiting_.extract(command.ticket.sequence)) {
        waited_ = std::move(entry.mapped());
    }
    if (command.trace && std::exchange(replay_[command.ticket.queue], command.ticket.replay) != command.ticket.replay) {
        met_in_replay_[command.ticket.queue].clear();
    }
    shared_chips_.take_in();
    check_order(command);
    if (command.kind() == Command::Kind::HostRead) {
        check_host_read(command);
    } else if (command.kind() == Command::Kind::Op) {
        std::vector<RegionPointer> regions;
        for (const BufferUse& use : command.buffers()) {
            regions.push_back(live_region(use));
        }
        if (Session::get().logs_steps()) {
            log_shown_padding(command);
        }
        dependence_.emplace(command, device_.state(), std::move(regions));
    }
}

void Checker::command_finished(const Command& command, bool threw) {
    if (command.kind() == Command::Kind::HostWrite && !threw) {
        mark_host_write(command);
    }
    if (dependence_ && !threw) {
        dependence_->finish(command);
        const bool has_operands = !std::ranges::all_of(command.buffers(), &BufferUse::written);
        for (const BufferUse& use : command.buffers()) {
            if (const RegionPointer region = live_region(use); region && use.written) {
                region->is_result = is_replaying() || has_operands;
            }
            note_replayed_use(use.serial, {is_in_l1(use.type), use.address, use.placement->bytes_per_bank(), nullptr},
                              use.written);
        }
        for (const ScratchRange& range : command.scratch()) {
            note_replayed_use(std::numeric_limits<uint64_t>::max(), range, true);
        }
    }
    if (Session::get().logs_steps() && !threw) {
        log_step(command);
    }
    if (!threw) {
        borrowed_.finished(command);
    }
    flush_steps();
    command_ = nullptr;
    waited_.reset();
    dependence_.reset();
    launch_outputs_.clear();
}

void Checker::mark_host_write(const Command& command) {
    const auto mark = [&](Region& region, const auto& set) {
        region.is_result = false;
        for_each_chip(command, [&](uint32_t chip) { set(region.written[chip]); });
    };
    if (const std::optional<BankRange> range = command.bank_range(); range && range->bytes != 0) {
        const RegionPointer region = buffers_.claim(*range, command.label());
        const uint64_t begin = std::max(range->address, region->address) - region->address;
        const uint64_t end = std::min<uint64_t>(range->address + range->bytes - region->address, region->bytes);
        mark(*region, [&](WrittenBytes& written) { written.set(range->bank, begin, end - begin, 0); });
    }
    for (const BufferUse& use : command.buffers()) {
        if (const RegionPointer region = live_region(use)) {
            region->is_result = false;
            for_each_chip(command, [&](uint32_t chip) { region->set_written(use, chip, 0); });
            continue;
        }
        // A view at an address of the program's choosing counts for all of what it lies on.
        for (const RegionPointer& region :
             buffers_.overlapping(is_in_l1(use.type), use.address, use.placement->bytes_per_bank())) {
            mark(*region, [](WrittenBytes& written) { written.set_all(0); });
        }
    }
}

void Checker::check_host_read(const Command& command) {
    for (const BufferUse& use : command.buffers()) {
        const RegionPointer region = live_region(use);
        for_each_chip(command, [&](uint32_t chip) {
            if (region == nullptr || region->written[chip].is_all_written()) {
                return;
            }
            Origin origin = 0;
            std::set<uint64_t> pages;
            for_each_extent(*use.placement, use.layout, [&](const Extent& extent) {
                if (const Origin found = region->written[chip].find(
                        extent.bank, region->offset_of(use.address) + extent.offset, extent.length)) {
                    origin = origin != 0 ? origin : found;
                    pages.insert(extent.page);
                }
            });
            if (origin != 0) {
                report_unwritten_result(
                    command, *region, origin,
                    pages.size() == 1 ? fmt::format("in page {}", *pages.begin())
                                      : fmt::format("in {} pages, from page {} on,", pages.size(), *pages.begin()));
            }
        });
    }
}

void Checker::command_recorded(const Command& kept) {
    traces_[kept.trace.value_or(0)][&kept] = {HostSite::here(),
                                              kept.kind() == Command::Kind::Program ? buffers_.map() : nullptr};
    for (const BufferUse& use : kept.buffers()) {
        if (const RegionPointer region = live_region(use)) {
            region->is_in_a_trace = true;
        }
    }
}

void Checker::trace_released(uint32_t trace) { traces_.erase(trace); }

void Checker::note_use(const RegionPointer& region, bool written) {
    if (written) {
        region->is_result = is_replaying();
        launch_outputs_.push_back(region);
    }
    note_replayed_use(region->serial, {region->in_l1, region->address, region->bytes, nullptr}, written);
}

void Checker::note_replayed_use(uint64_t serial, const ScratchRange& range, bool written) {
    if (!is_replaying() || !waited_) {
        return;
    }
    const HostSite* replayed_at = command_->ticket.site;
    for (const RegionPointer& victim : buffers_.overlapping(range.in_l1, range.address, range.bytes)) {
        if (victim->serial >= waited_->first_later_serial) {
            continue;
        }
        if (range.cores != nullptr && !lies_on(*victim, *range.cores, device_.chip_spec())) {
            continue;
        }
        // Only the first use counts: programs put a trace's next input where its first one was, on purpose.
        if (victim->serial == serial || !met_in_replay_[command_->ticket.queue].insert(victim->serial).second ||
            !written) {
            continue;
        }
        const std::string writer = fmt::format("the trace's {}", command_->label());
        if (victim->is_result || victim->is_in_a_trace) {
            // Programs keep old results, and refill traces' inputs, so these may be overwritten until one is used.
            const Origin origin = origin_for({fmt::format("{} wrote over {} in this replay", writer, victim->name),
                                              replayed_at,
                                              {},
                                              Kind::TraceOverwrite});
            std::ranges::for_each(victim->written, [&](WrittenBytes& bytes_of_chip) { bytes_of_chip.set_all(origin); });
        } else if (!std::ranges::all_of(victim->written, &WrittenBytes::is_untouched)) {
            Session::get().report(
                {.kind = Kind::TraceOverwrite,
                 .message = fmt::format("replaying the trace writes over {}, which was allocated after the capture",
                                        victim->name),
                 .place = place_of(replayed_at),
                 .related = {victim->note_on_making(),
                             {fmt::format("{} writes there, into {}", writer,
                                          range.cores != nullptr ? "its circular buffers"
                                                                 : "a buffer that has since been freed"),
                              place_of(waited_->recorded.site)}},
                 .fix = "allocate it before the capture, or free it before the replay"});
        }
    }
}

std::unique_ptr<LaunchListener> Checker::launch_started(std::span<const LaunchPlan> plans) {
    std::shared_ptr<const MemoryMap> map = waited_ ? waited_->recorded.map : buffers_.map();
    const ProgramSpec& first = plans.front().program;
    if (map == nullptr || !std::ranges::all_of(first.images, &KernelImage::is_checked)) {
        // It was captured before checking began, so what it writes goes unseen.
        for (const auto* regions : {&buffers_.map()->dram, &buffers_.map()->l1}) {
            for (const RegionPointer& region : *regions) {
                std::ranges::for_each(region->written, [](WrittenBytes& written) { written.set_all(0); });
            }
        }
        return nullptr;
    }
    launched_ = "the launch of " + join(first.images | std::views::transform(&KernelImage::name));
    for (const LaunchPlan& plan : Session::get().logs_steps() ? plans : std::span<const LaunchPlan>()) {
        arguments_digest_ = scrambled(arguments_digest_) ^ digest_of_arguments(plan.program);
    }
    return std::make_unique<LaunchCheck>(*this, plans, std::move(map));
}

void Checker::log(Step::Role role, uint64_t digest, std::string label) {
    const SourceLine line = site()->line();
    steps_.emplace(command_->ticket.sequence, Step{role, digest, std::move(label), line.file, line.line});
}

void Checker::flush_steps() {
    any_wait_ = !waiting_.empty();
    while (!steps_.empty() && (waiting_.empty() || steps_.begin()->first < waiting_.begin()->first)) {
        Session::get().log_step(steps_.extract(steps_.begin()).mapped());
    }
}

/// Earlier steps cover only the values that a tensor had when it was written, and a view may have others.
void Checker::log_shown_padding(const Command& command) {
    const auto pointer_to = [](const std::optional<PageLayout>& layout) { return layout ? &*layout : nullptr; };
    std::optional<Digest> digest;
    for (const BufferUse& use : command.buffers()) {
        const RegionPointer region = live_region(use);
        const PageLayout* written = region ? pointer_to(region->layout) : nullptr;
        if (!use.written && written != nullptr && use.layout != nullptr && written->logical != use.layout->logical &&
            written->logical.volume() != written->padded.volume()) {
            (digest ? *digest : digest.emplace(device_.state(), command.chips())).add(use, region.get());
        }
    }
    if (digest) {
        log(Step::Role::Padding, digest->value(), std::string(command.label()));
    }
}

void Checker::log_step(const Command& command) {
    Digest digest(device_.state(), command.chips());
    const Step::Role role = command.kind() == Command::Kind::HostRead    ? Step::Role::Result
                            : command.kind() == Command::Kind::HostWrite ? Step::Role::Input
                                                                         : Step::Role::Op;
    if (const std::optional<BankRange> range = command.bank_range()) {
        digest.add(*range);
    }
    for (const BufferUse& use : command.buffers()) {
        if (use.written || role == Step::Role::Result) {
            digest.add(use, role == Step::Role::Op ? live_region(use).get() : nullptr);
        }
    }
    if (command.kind() != Command::Kind::Program) {
        log(role, digest.value(), std::string(command.label()));
        return;
    }
    std::ranges::sort(launch_outputs_, {}, [](const RegionPointer& region) { return region->serial; });
    for (const RegionPointer& region : launch_outputs_) {
        digest.add(*region);
    }
    log(Step::Role::Input, std::exchange(arguments_digest_, 0), "a program's arguments");
    log(Step::Role::Launch, digest.value(), launched_);
}

}  // namespace tilework::check
