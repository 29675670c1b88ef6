#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "tilework/tensix/listener.hpp"

// What each processor of a launch did, in its own order, and which signals its waits needed. That is enough to replay
// the launch against a card's rates. Keeping a log changes nothing about the launch, which runs on all workers.

#pragma GCC visibility push(default)

namespace tilework {

struct KernelEvent {
    enum class Kind : uint8_t {
        // `amount` bytes, to or from the bank `target`. A multicast's rectangle ends at the bank `other`.
        Read,
        Write,
        Multicast,
        FabricSend,  // `amount` bytes over the channel `target`
        Barrier,     // `target` is a TwBarrier
        // The last transfer adds `amount` to the count of the word `target`, after `other` hops of the fabric.
        Signal,
        AwaitSignals,  // until the count of the word `target` is `amount`
        // `amount` pages of the circular buffer `target`, which holds `other`.
        Reserve,
        Push,
        Wait,
        Pop,
        Matrix,  // `amount` products, for which `other` bytes are unpacked
        Vector,  // `amount` rows of the SFPU
        Pack,    // `amount` bytes
        Delay,   // `amount` cycles
    };

    Kind kind;
    uint32_t amount = 0;
    uint32_t target = 0;
    uint32_t other = 0;
    uint8_t noc : 1 = 0;
    bool in_dram : 1 = false;
    bool is_linked : 1 = false;
    uint8_t transaction : 4 = 0;
    const void* site = nullptr;
};

class LaunchLog;

class ProcessorLog {
public:
    ProcessorLog(LaunchLog& launch, uint32_t on_chip, uint32_t on_core, const KernelSource& source,
                 std::shared_ptr<const KernelImage> its_image);

    void add(KernelEvent event, const void* site);
    /// Call these before the memory changes, so that a wait that sees the change also sees its event.
    void add_transfer(const Transfer& transfer, std::span<const NocPlace> places, const void* site);
    void add_signal(uint32_t to_chip, const NocPlace& word, uint32_t amount, uint32_t hops, const void* site);
    /// After a wait for a word of its own core's, whose value may have gone `surplus` past what it wanted.
    void add_wait(uint64_t address, uint32_t surplus, const void* site);
    /// After a loop that polls. Which word it read is not known, so it needs every signal so far.
    void add_poll(const void* site);

    uint32_t chip;
    uint32_t core;  // its L1 bank
    ProcessorKind kind;
    uint8_t phases;  // of a product
    std::shared_ptr<const KernelImage> image;
    std::vector<KernelEvent> events;

private:
    LaunchLog& launch_;
};

class LaunchLog {
public:
    struct Word {
        uint32_t id;
        uint32_t count = 0;
    };

    explicit LaunchLog(const ChipSpec& spec) : chip(spec) {}

    /// Several threads call this at once. The result lives as long as this does.
    ProcessorLog& start(uint32_t on_chip, uint32_t core, const KernelSource& source,
                        std::shared_ptr<const KernelImage> image);
    /// Adds to a word's count, and gives it.
    Word count_up(uint32_t on_chip, uint32_t core, uint64_t address, uint32_t amount);
    size_t word_count() const { return words_.size(); }

    /// Memory is bounded: once the log is full, later events are lost.
    void note_events(int64_t count) { room_ -= count; }
    bool is_full() const { return room_.load(std::memory_order_relaxed) < 0; }

    ChipSpec chip;
    std::deque<ProcessorLog> processors;  // in no fixed order

private:
    std::mutex mutex_;
    std::map<std::tuple<uint32_t, uint32_t, uint64_t>, Word> words_;
    std::atomic<int64_t> room_ = int64_t{1} << 24;
};

/// A device's listener that wants the logs of users' launches.
class LogReader {
public:
    virtual ~LogReader() = default;
    /// Called as a launch begins. The result is called when it finishes, which a stalled one does after its command.
    virtual std::function<void(const LaunchLog&)> reader_of_launch() = 0;
};

}  // namespace tilework

#pragma GCC visibility pop
