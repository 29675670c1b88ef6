// Transfers land at once, unless a seeded schedule holds them back.

#include <atomic>
#include <boost/container/static_vector.hpp>
#include <cstring>

#include "tilework/tensix/core.hpp"

namespace tilework {
namespace {

using Destinations = boost::container::static_vector<NocPlace, 256>;

/// A barrier costs a round trip, in the units of Pace.
constexpr uint64_t kBarrierTime = 3;

void announce(Processor& processor, Transfer transfer, uint64_t bits, std::span<const NocPlace> remote) {
    processor.yield_by_chance();
    transfer.noc_address = bits;
    transfer.remote = remote;
    processor.listener()->transfers(processor, transfer);
}

[[gnu::noinline]] void announce_one(Processor& processor, const Transfer& transfer, uint64_t bits) {
    const NocAddress at(bits);
    const std::optional<NocPlace> place = processor.core().chip().place_of(at.x, at.y, at.address);
    announce(processor, transfer, bits, place ? std::span(&*place, 1) : std::span<const NocPlace>());
}

[[gnu::noinline]] void log_one(Processor& processor, const Transfer& transfer, NocPlace place) {
    processor.log()->add_transfer(transfer, {&place, 1}, processor.call_site());
}

/// Where a transfer to or from one node goes. Returning it through the stack would wait for the last transfer's stores.
[[gnu::always_inline]] inline NocPlace start(Processor& processor, uint64_t bits, const Transfer& transfer) {
    const NocAddress at(bits);
    const Chip& chip = processor.core().chip();
    const std::optional<NocPlace> place = chip.place_of(at.x, at.y, at.address);
    if (processor.listener() != nullptr) {
        announce_one(processor, transfer, bits);
    }
    if (!place) {
        processor.fail(
            "bad NoC coordinate: ({}, {}) is neither a worker core nor DRAM on this {}. The host's "
            "worker_core_from_logical_core gives a core's",
            at.x, at.y, chip.spec().arch);
    }
    if (processor.log() != nullptr) [[unlikely]] {
        log_one(processor, transfer, {place->in_dram, place->bank, place->address});
    }
    return {place->in_dram, place->bank, place->address};
}

/// The worker cores between two corners. With `wraps`, a side whose ends are in the wrong order for the NoC goes
/// round the chip's edge.
Destinations cores_between(const Chip& chip, const NocAddress& at, uint32_t noc, bool wraps) {
    const auto for_each_between = [&](uint8_t start, uint8_t end, const auto& visit) {
        const bool keeps_order = !wraps || (noc == 0 ? start <= end : end <= start);
        const uint8_t last = keeps_order ? std::max(start, end) : std::min(start, end);
        for (uint8_t i = keeps_order ? std::min(start, end) : std::max(start, end);; i = (i + 1) % 64) {
            visit(i);
            if (i == last) {
                return;
            }
        }
    };
    Destinations cores;
    for_each_between(at.other_y, at.y, [&](uint8_t y) {
        for_each_between(at.other_x, at.x, [&](uint8_t x) {
            const std::optional<NocPlace> place = chip.place_of(x, y, at.address);
            // A Wormhole's core answers at two coordinates, and a side that wraps passes both.
            if (place && !place->in_dram && (!wraps || std::ranges::count(cores, *place) == 0)) {
                cores.push_back(*place);
            }
        });
    });
    return cores;
}

/// Corners in the wrong order mean the rectangle between them, unless only the one that wraps has the announced size.
Destinations start_multicast(Processor& processor, uint64_t bits, bool with_sender, Transfer transfer) {
    const NocAddress at(bits);
    const Chip& chip = processor.core().chip();
    chip.note_multicast(bits);
    const auto is_left_out = [&](const NocPlace& place) {
        return !with_sender && place.bank == chip.l1_bank(processor.core().logical());
    };
    Destinations reached = cores_between(chip, at, transfer.route.noc, false);
    const bool has_workers = !reached.empty();
    reached.erase(std::ranges::remove_if(reached, is_left_out).begin(), reached.end());
    if (transfer.announced != reached.size()) {
        Destinations wrapped = cores_between(chip, at, transfer.route.noc, true);
        wrapped.erase(std::ranges::remove_if(wrapped, is_left_out).begin(), wrapped.end());
        transfer.wraps = transfer.announced == wrapped.size();
        reached = transfer.wraps ? wrapped : reached;
    }
    if (processor.listener() != nullptr) {
        announce(processor, transfer, bits, {reached.data(), reached.size()});
    }
    if (!has_workers) {
        processor.fail("bad NoC coordinate: there is no worker core from ({}, {}) to ({}, {})", at.other_x, at.other_y,
                       at.x, at.y);
    }
    if (ProcessorLog* log = processor.log()) {
        log->add_transfer(transfer, {reached.data(), reached.size()}, processor.call_site());
    }
    processor.count(Counter::BytesWritten, transfer.bytes);
    processor.missing_acknowledgements() += int64_t{transfer.announced.value_or(0)} - std::ssize(reached);
    return reached;
}

inline std::byte* memory_at(Processor& processor, const NocPlace& place, uint64_t bytes) {
    std::byte* memory = processor.core().chip().memory_at(place, bytes);
    if (memory == nullptr) {
        processor.fail("{} B at address {:#x} do not lie in the {} of bank {}", bytes, place.address,
                       place.in_dram ? "DRAM" : "L1", place.bank);
    }
    return memory;
}

std::atomic_ref<uint32_t> word_at(Processor& processor, std::byte* memory) {
    if (reinterpret_cast<uintptr_t>(memory) % sizeof(uint32_t) != 0) {
        processor.fail("a semaphore's address must be a multiple of 4");
    }
    return std::atomic_ref(*reinterpret_cast<uint32_t*>(memory));
}

inline void look_ahead(Processor& processor, const NocPlace& place, const std::byte* memory, uint32_t bytes) {
    if (place.in_dram) {
        processor.core().lookahead().note_transfer(memory, bytes);
    }
}

/// A single word may be a flag for data that went before, so it is stored whole and last.
void deliver(std::byte* to, const std::byte* from, uint32_t bytes) {
    if (bytes == sizeof(uint32_t) && reinterpret_cast<uintptr_t>(to) % sizeof(uint32_t) == 0) {
        uint32_t word = 0;
        std::memcpy(&word, from, sizeof(word));
        std::atomic_ref(*reinterpret_cast<uint32_t*>(to)).store(word, std::memory_order_release);
    } else {
        std::memmove(to, from, bytes);
    }
}

/// Data may be held back, but a word never is.
inline void write(Processor& processor, const Transfer& transfer, const NocPlace& to, const std::byte* from) {
    std::byte* memory = memory_at(processor, to, transfer.bytes);
    if (processor.core().chip().is_seeded()) {
        if (transfer.bytes > sizeof(uint32_t)) {
            processor.in_flight().add(
                {memory, from, transfer.bytes, false, transfer.announced.has_value(), transfer.route, to});
            return;
        }
        processor.in_flight().make_way(transfer.route, to, transfer.announced.has_value());
    }
    look_ahead(processor, to, memory, transfer.bytes);
    deliver(memory, from, transfer.bytes);
}

inline void keep_pace_if_signal(Processor& processor, uint64_t to, uint32_t bytes) {
    if (bytes == sizeof(uint32_t)) {
        if (const NocAddress at(to); processor.core().chip().kind_at(at.x, at.y) == Chip::NodeKind::Worker) {
            processor.keep_pace();
        }
    }
}

void increment(Processor& processor, const Transfer& transfer, const NocPlace& word, uint32_t amount) {
    processor.in_flight().make_way(transfer.route, word, transfer.announced.has_value());
    word_at(processor, memory_at(processor, word, sizeof(amount))) += amount;
}

}  // namespace
}  // namespace tilework

using namespace tilework;

void tw_noc_read(uint64_t from, uint32_t to, uint32_t bytes, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    const NocPlace place = start(processor, from, {Transfer::Kind::Read, NocRoute(route), to, bytes});
    processor.count(Counter::BytesRead, bytes);
    const std::byte* source = memory_at(processor, place, bytes);
    if (processor.core().chip().is_seeded() && !processor.core().chip().by_chance(4)) {
        processor.in_flight().add({processor.l1(to, bytes), source, bytes, true, false, NocRoute(route), place});
    } else {
        look_ahead(processor, place, source, bytes);
        std::memmove(processor.l1(to, bytes), source, bytes);
    }
}

void tw_noc_write(uint32_t from, uint64_t to, uint32_t bytes, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    keep_pace_if_signal(processor, to, bytes);
    const Transfer transfer{Transfer::Kind::Write, NocRoute(route), from, bytes};
    const NocPlace place = start(processor, to, transfer);
    processor.count(Counter::BytesWritten, bytes);
    write(processor, transfer, place, processor.l1(from, bytes));
}

void tw_noc_write_word(uint64_t to, uint32_t value, uint32_t byte_mask, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    processor.keep_pace();
    const Transfer transfer{Transfer::Kind::Word, NocRoute(route), 0, sizeof(value), {}, {}, value};
    const NocPlace place = start(processor, to, transfer);
    processor.count(Counter::BytesWritten, transfer.bytes);
    processor.in_flight().make_way(transfer.route, place, false);
    const std::byte* memory = memory_at(processor, place, sizeof(value));
    auto bytes = std::bit_cast<std::array<std::byte, sizeof(value)>>(value);
    for (size_t i = 0; i < bytes.size(); ++i) {
        bytes[i] = (byte_mask >> i & 1) != 0 ? bytes[i] : memory[i];
    }
    write(processor, transfer, place, bytes.data());
}

void tw_noc_multicast(uint32_t from, uint64_t to, uint32_t bytes, uint32_t destinations, uint32_t with_sender,
                      uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    keep_pace_if_signal(processor, to, bytes);
    const Transfer transfer{Transfer::Kind::Write, NocRoute(route), from, bytes, {}, destinations};
    const Destinations places = start_multicast(processor, to, with_sender != 0, transfer);
    const std::byte* source = processor.l1(from, bytes);
    // A receiver may answer into the very word that is being sent, so a word is read once.
    std::array<std::byte, sizeof(uint32_t)> word{};
    if (bytes == word.size()) {
        source = static_cast<const std::byte*>(std::memcpy(word.data(), source, word.size()));
    }
    for (const NocPlace& place : places) {
        write(processor, transfer, place, source);
    }
}

void tw_noc_increment(uint64_t word, uint32_t amount, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    processor.keep_pace();
    const Transfer transfer{Transfer::Kind::Increment, NocRoute(route), 0, sizeof(amount), {}, {}, amount};
    processor.count(Counter::BytesWritten, transfer.bytes);
    increment(processor, transfer, start(processor, word, transfer), amount);
}

void tw_noc_increment_multicast(uint64_t words, uint32_t amount, uint32_t destinations, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    processor.keep_pace();
    const Transfer transfer{Transfer::Kind::Increment, NocRoute(route), 0, sizeof(amount), {}, destinations, amount};
    for (const NocPlace& place : start_multicast(processor, words, false, transfer)) {
        increment(processor, transfer, place, amount);
    }
}

void tw_noc_barrier(TwBarrier barrier, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    processor.spend(kBarrierTime);
    if (ProcessorLog* log = processor.log()) [[unlikely]] {
        log->add({.kind = KernelEvent::Kind::Barrier,
                  .target = barrier,
                  .transaction = static_cast<uint8_t>(NocRoute(route).transaction)},
                 processor.call_site());
    }
    if (const int64_t missing = processor.missing_acknowledgements();
        missing != 0 && (barrier & TW_WRITES_LANDED) != 0) {
        processor.wait_until([] { return false; },
                             [&] {
                                 return fmt::format(
                                     "acknowledgements that will never add up: its multicasts announced {} {} "
                                     "destination(s) than their rectangles hold",
                                     std::abs(missing), missing > 0 ? "more" : "fewer");
                             },
                             {Awaited::Kind::Acknowledgements});
    }
    if (processor.listener() != nullptr) {
        processor.in_flight().pass_barrier(barrier, NocRoute(route));
        processor.listener()->passes_barrier(processor, barrier, route);
    }
}

void tw_semaphore_wait(uint64_t word, uint32_t value, uint32_t at_least) {
    Processor& processor = TILEWORK_CALLER;
    if (processor.listener() != nullptr) {
        processor.listener()->watches_word(processor, word, 0, true);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): above 4 GiB it is the address of one of the kernel's own variables
    auto* memory = word >> 32 == 0 ? processor.l1(word, sizeof(value)) : reinterpret_cast<std::byte*>(word);
    const auto semaphore = word_at(processor, memory);
    processor.wait_until(
        [&] { return at_least != 0 ? semaphore.load() >= value : semaphore.load() == value; },
        [&] {
            const uint64_t id = (word - TW_SEMAPHORE_BASE) / TW_SEMAPHORE_STRIDE;
            return fmt::format(
                "{} to be {}{}, but it is {}. Another kernel should set or increment it, but all have finished or are "
                "waiting too",
                id < TW_SEMAPHORE_COUNT ? fmt::format("semaphore {}", id) : fmt::format("the word at {:#x}", word),
                at_least != 0 ? "at least " : "", value, semaphore.load());
        },
        {Awaited::Kind::Word, static_cast<uint32_t>(word), value, at_least == 0});
    processor.catch_up();
    if (ProcessorLog* log = processor.log()) {
        log->add_wait(word, at_least != 0 ? semaphore.load() - value : 0, processor.call_site());
    }
    if (processor.listener() != nullptr) {
        processor.listener()->watches_word(processor, word, value, at_least != 0);
    }
}
