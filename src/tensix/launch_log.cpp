#include "tilework/tensix/launch_log.hpp"

#include <algorithm>

#include "tilework/tile/card_math.hpp"

namespace tilework {
namespace {

/// Stands for all of a core's words.
constexpr uint64_t kAnyWord = UINT64_MAX;
constexpr size_t kEventsCountedAtOnce = 1024;

bool is_maths(KernelEvent::Kind kind) {
    using enum KernelEvent::Kind;
    return kind == Matrix || kind == Vector || kind == Pack;
}

}  // namespace

ProcessorLog::ProcessorLog(LaunchLog& launch, uint32_t on_chip, uint32_t on_core, const KernelSource& source,
                           std::shared_ptr<const KernelImage> its_image)
    : chip(on_chip),
      core(on_core),
      kind(source.kind),
      phases(phases_of(static_cast<tt::tt_metal::MathFidelity>(source.compute.math_fidelity))),
      image(std::move(its_image)),
      launch_(launch) {}

void ProcessorLog::add(KernelEvent event, const void* site) {
    event.site = site;
    if (launch_.is_full()) {
        return;
    }
    if (is_maths(event.kind) && !events.empty()) {
        constexpr uint32_t kMostMerged = 1U << 30;
        if (KernelEvent& last = events.back();
            last.kind == event.kind && last.site == site && std::max(last.amount, last.other) < kMostMerged) {
            last.amount += event.amount;
            last.other += event.other;
            return;
        }
    }
    events.push_back(event);
    if (events.size() % kEventsCountedAtOnce == 0) {
        launch_.note_events(kEventsCountedAtOnce);
    }
}

void ProcessorLog::add_transfer(const Transfer& transfer, std::span<const NocPlace> places, const void* site) {
    if (places.empty()) {
        return;
    }
    const auto [first, last] = std::ranges::minmax(places, {}, &NocPlace::bank);
    const bool reads = transfer.kind == Transfer::Kind::Read;
    add({.kind = reads                ? KernelEvent::Kind::Read
                 : transfer.announced ? KernelEvent::Kind::Multicast
                                      : KernelEvent::Kind::Write,
         .amount = transfer.bytes,
         .target = first.bank,
         .other = last.bank,
         .noc = static_cast<uint8_t>(transfer.route.noc),
         .in_dram = first.in_dram,
         .is_linked = transfer.route.is_linked,
         .transaction = static_cast<uint8_t>(transfer.route.transaction)},
        site);
    if (!reads && transfer.bytes == sizeof(uint32_t)) {
        for (const NocPlace& word : places) {
            add_signal(chip, word, transfer.kind == Transfer::Kind::Increment ? transfer.value : 1, 0, site);
        }
    }
}

void ProcessorLog::add_signal(uint32_t to_chip, const NocPlace& word, uint32_t amount, uint32_t hops,
                              const void* site) {
    if (word.in_dram) {
        return;
    }
    // Adding a negative number is one more signal.
    const uint32_t step = static_cast<int32_t>(amount) > 0 ? amount : 1;
    add({KernelEvent::Kind::Signal, step, launch_.count_up(to_chip, word.bank, word.address, step).id, hops}, site);
    add({KernelEvent::Kind::Signal, 1, launch_.count_up(to_chip, word.bank, kAnyWord, 1).id, hops}, site);
}

void ProcessorLog::add_wait(uint64_t address, uint32_t surplus, const void* site) {
    const LaunchLog::Word word = launch_.count_up(chip, core, address, 0);
    // A word that was set, and not counted up, may be any way past it.
    add({KernelEvent::Kind::AwaitSignals, surplus < word.count ? word.count - surplus : std::min(word.count, 1U),
         word.id},
        site);
}

void ProcessorLog::add_poll(const void* site) {
    if (!events.empty() && events.back().kind == KernelEvent::Kind::AwaitSignals && events.back().site == site) {
        events.pop_back();
    }
    add_wait(kAnyWord, 0, site);
}

ProcessorLog& LaunchLog::start(uint32_t on_chip, uint32_t core, const KernelSource& source,
                               std::shared_ptr<const KernelImage> image) {
    const std::scoped_lock lock(mutex_);
    return processors.emplace_back(*this, on_chip, core, source, std::move(image));
}

LaunchLog::Word LaunchLog::count_up(uint32_t on_chip, uint32_t core, uint64_t address, uint32_t amount) {
    const std::scoped_lock lock(mutex_);
    Word& word = words_.try_emplace({on_chip, core, address}, Word{static_cast<uint32_t>(words_.size())}).first->second;
    word.count += amount;
    return word;
}

}  // namespace tilework
