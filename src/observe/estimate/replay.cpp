// Replays a launch's log. Each processor has a clock, a wait takes the later clock, and the processor that is furthest
// behind goes next. A clock remembers how it got there, so the last to finish holds the critical path.

#include <cmath>
#include <queue>
#include <set>

#include "tilework/observe/estimate/network.hpp"
#include "tilework/observe/estimate/program_time.hpp"
#include "tilework/tensix/kernel_image.hpp"

namespace tilework::estimate {
namespace {

constexpr const char* kUsersProgram = "GenericOpDeviceOperation";
constexpr uint32_t kNoSegment = UINT32_MAX;
constexpr size_t kMostPathSteps = 8;
/// For a processor to update a circular buffer's counts, or to test them.
constexpr double kBufferStepCycles = 15;

struct Clock {
    double cycles = 0;
    uint32_t segment = kNoSegment;  // the last on the way to it

    void wait_for(const Clock& other) { *this = other.cycles > cycles ? other : *this; }
};

struct Segment {
    const void* site;
    uint32_t before;
    float cycles;
    uint32_t thread;
    Bound bound;
};

/// A number that only grows, such as a buffer's pushes, and when it got to each value.
struct Tally {
    void add(uint64_t amount, Clock when) {
        if (!marks.empty()) {
            when.wait_for(marks.back().second);
        }
        marks.emplace_back(total += amount, when);
    }

    Clock when_it_reached(uint64_t value) const {
        const auto mark = std::ranges::lower_bound(marks, value, {}, &std::pair<uint64_t, Clock>::first);
        return value == 0 || mark == marks.end() ? Clock() : mark->second;
    }

    uint64_t total = 0;
    std::vector<std::pair<uint64_t, Clock>> marks;
    std::vector<uint32_t> waiting;
};

struct BufferTallies {
    Tally pushed;
    Tally popped;
};

struct Thread {
    const ProcessorLog* log;
    Network* network;
    std::array<BufferTallies, TW_MOST_CBS>* buffers;
    size_t next = 0;
    bool is_blocked = false;
    bool skips_wait = false;
    Clock own{};  // in a compute kernel, the unpacker's and the math thread's
    Clock packer{};
    Clock other_half_packed{};  // DST has two, so the maths can be one ahead of the packer
    bool has_packed = false;
    std::array<Clock, 16> reads{};  // by transaction
    Clock sent{};
    Clock arrived{};  // of the last transfer
    Clock acknowledged{};

    bool computes() const { return log->kind == ProcessorKind::Compute; }
    Clock& producer() { return computes() ? packer : own; }
};

class Replay {
public:
    Replay(const LaunchLog& log, const CardRates& rates) : rates_(rates), words_(log.word_count()) {
        for (const ProcessorLog& processor : log.processors) {
            threads_.push_back({&processor, &networks_.try_emplace(processor.chip, log.chip, rates).first->second,
                                &buffers_[{processor.chip, processor.core}]});
        }
        std::ranges::sort(threads_, {},
                          [](const Thread& one) { return std::tuple(one.log->chip, one.log->core, one.log->kind); });
        for (uint32_t id = 0; id < threads_.size(); ++id) {
            ready_.emplace(0, id);
        }
    }

    Clock run() {
        do {
            while (!ready_.empty()) {
                const uint32_t id = ready_.top().second;
                ready_.pop();
                take_turn(id);
            }
        } while (release_one());
        Clock end;
        for (const Thread& thread : threads_) {
            for (const Clock& clock : {thread.own, thread.packer, thread.acknowledged}) {
                end.wait_for(clock);
            }
        }
        return end;
    }

    /// By line, the longest first.
    std::vector<PathStep> path_to(const Clock& end) const {
        std::map<std::tuple<const KernelImage*, const void*, Bound>, double> by_site;
        for (uint32_t at = end.segment; at != kNoSegment; at = segments_[at].before) {
            const Segment& segment = segments_[at];
            by_site[{threads_[segment.thread].log->image.get(), segment.site, segment.bound}] += segment.cycles;
        }
        std::map<std::tuple<std::string, std::string, uint32_t, Bound>, double> by_line;
        for (const auto& [key, cycles] : by_site) {
            const auto& [image, site, bound] = key;
            const SourceLine line = image->source_line(site, true);
            by_line[{image->name(), line.file.string(), line.line, bound}] += cycles;
        }
        std::vector<PathStep> path;
        for (const auto& [key, cycles] : by_line) {
            const auto& [kernel, file, line, bound] = key;
            path.push_back({kernel, file, line, bound, static_cast<uint64_t>(cycles / rates_.cycles_per_ns)});
        }
        std::ranges::stable_sort(path, std::greater(), &PathStep::ns);
        return path;
    }

private:
    void take_turn(uint32_t id) {
        Thread& thread = threads_[id];
        for (const std::vector<KernelEvent>& events = thread.log->events; thread.next < events.size(); ++thread.next) {
            const KernelEvent& event = events[thread.next];
            // Only transfers contend, so only they need to be in order of time.
            if (event.kind <= KernelEvent::Kind::FabricSend && !ready_.empty() &&
                ready_.top().first < thread.own.cycles) {
                ready_.emplace(thread.own.cycles, id);
                return;
            }
            current_ = id;
            if (!perform(thread, event)) {
                return;
            }
        }
    }

    /// The launch did finish, so a wait that is left was met in some way that the log does not show.
    bool release_one() {
        const auto stuck = std::ranges::find_if(threads_, &Thread::is_blocked);
        if (stuck != threads_.end()) {
            stuck->skips_wait = true;
            wake(static_cast<uint32_t>(stuck - threads_.begin()));
        }
        return stuck != threads_.end();
    }

    void wake(uint32_t id) {
        if (std::exchange(threads_[id].is_blocked, false)) {
            ready_.emplace(threads_[id].own.cycles, id);
        }
    }

    Clock after(const Clock& clock, double cycles, Bound bound, const KernelEvent& event) {
        if (cycles <= 0) {
            return clock;
        }
        segments_.push_back({event.site, clock.segment, static_cast<float>(cycles), current_, bound});
        return {clock.cycles + cycles, static_cast<uint32_t>(segments_.size() - 1)};
    }

    void count_up(Tally& tally, uint64_t amount, const Clock& when) {
        tally.add(amount, when);
        for (const uint32_t id : tally.waiting) {
            wake(id);
        }
        tally.waiting.clear();
    }

    /// False if the thread must be woken first.
    bool await(Thread& thread, Clock& clock, Tally& tally, uint64_t value, const KernelEvent& event) {
        if (!std::exchange(thread.skips_wait, false) && tally.total < value) {
            thread.is_blocked = true;
            tally.waiting.push_back(current_);
            return false;
        }
        clock = after(clock, kBufferStepCycles, Bound::Fixed, event);
        clock.wait_for(tally.when_it_reached(value));
        return true;
    }

    void transfer(Thread& thread, const KernelEvent& event) {
        const Bound bound = event.in_dram ? Bound::Dram : Bound::Noc;
        const Clock issued = after(thread.own, rates_.issue, bound, event);
        const Network::Passage passage = thread.network->carry(thread.log->core, event, issued.cycles);
        const auto at = [&](double cycles) { return after(issued, cycles - issued.cycles, bound, event); };
        if (event.kind == KernelEvent::Kind::Read) {
            thread.reads.at(event.transaction).wait_for(at(passage.acknowledged));
        } else {
            thread.sent.wait_for(at(passage.sent));
            thread.arrived = at(passage.arrived);
            thread.acknowledged.wait_for(at(passage.acknowledged));
        }
        thread.own = at(passage.accepted);
    }

    void send_over_fabric(Thread& thread, const KernelEvent& event) {
        double& free_at = channels_[{thread.log->chip, event.target}];
        // A router takes a packet only once it has room for it.
        thread.own = after(thread.own, std::max(free_at - thread.own.cycles, rates_.issue), Bound::Fabric, event);
        thread.arrived = after(thread.own, event.amount / rates_.ethernet, Bound::Fabric, event);
        thread.acknowledged.wait_for(thread.arrived);
        free_at = thread.arrived.cycles;
    }

    static void pass_barrier(Thread& thread, const KernelEvent& event) {
        for (size_t id = 0; id < thread.reads.size() && (event.target & TW_READS_ARRIVED) != 0; ++id) {
            if (event.transaction == 0 || event.transaction == id) {
                thread.own.wait_for(thread.reads[id]);
            }
        }
        if ((event.target & (TW_WRITES_LANDED | TW_ATOMICS_LANDED)) != 0) {
            thread.own.wait_for(thread.acknowledged);
        } else if ((event.target & TW_WRITES_SENT) != 0) {
            thread.own.wait_for(thread.sent);
        }
    }

    void compute(Thread& thread, double cycles, const KernelEvent& event) {
        if (std::exchange(thread.has_packed, false)) {
            thread.own.wait_for(std::exchange(thread.other_half_packed, thread.packer));
        }
        thread.own = after(thread.own, cycles, Bound::Maths, event);
    }

    bool step_buffer(Thread& thread, const KernelEvent& event) {
        using enum KernelEvent::Kind;
        auto& [pushed, popped] = thread.buffers->at(event.target);
        if (event.kind == Wait) {
            return await(thread, thread.own, pushed, popped.total + event.amount, event);
        }
        if (event.kind == Reserve) {
            const uint64_t end = pushed.total + event.amount;
            return await(thread, thread.producer(), popped, end - std::min<uint64_t>(end, event.other), event);
        }
        Clock& clock = event.kind == Push ? thread.producer() : thread.own;
        clock = after(clock, kBufferStepCycles, Bound::Fixed, event);
        count_up(event.kind == Push ? pushed : popped, event.amount, clock);
        return true;
    }

    bool perform(Thread& thread, const KernelEvent& event) {
        switch (event.kind) {
            using enum KernelEvent::Kind;
            case Read:
            case Write:
            case Multicast: transfer(thread, event); break;
            case FabricSend: send_over_fabric(thread, event); break;
            case Barrier: pass_barrier(thread, event); break;
            case Signal:
                count_up(words_.at(event.target), event.amount,
                         after(thread.arrived, event.other * rates_.ethernet_hop, Bound::Fabric, event));
                break;
            case AwaitSignals: return await(thread, thread.own, words_.at(event.target), event.amount, event);
            case Reserve:
            case Push:
            case Wait:
            case Pop: return step_buffer(thread, event);
            case Matrix:
                compute(thread,
                        std::max(event.amount * rates_.phase * thread.log->phases, event.other / rates_.unpacking),
                        event);
                break;
            case Vector: compute(thread, event.amount * rates_.vector_pass / kRowsOfATile, event); break;
            case Pack:
                thread.has_packed = true;
                thread.packer.wait_for(thread.own);
                thread.packer = after(thread.packer, event.amount / rates_.packing, Bound::Maths, event);
                break;
            case Delay: thread.own = after(thread.own, event.amount, Bound::Fixed, event); break;
        }
        return true;
    }

    static constexpr double kRowsOfATile = 32;
    using Turn = std::pair<double, uint32_t>;

    const CardRates& rates_;
    std::map<uint32_t, Network> networks_;
    std::map<std::pair<uint32_t, uint32_t>, std::array<BufferTallies, TW_MOST_CBS>> buffers_;
    std::map<std::pair<uint32_t, uint32_t>, double> channels_;
    std::vector<Tally> words_;
    std::vector<Thread> threads_;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready_;
    std::deque<Segment> segments_;
    uint32_t current_ = 0;
};

/// Its cores, maths and traffic, on the first of its chips.
ProgramTime counts_of(const LaunchLog& log) {
    ProgramTime time{kUsersProgram};
    const uint32_t chip = std::ranges::min_element(log.processors, {}, &ProcessorLog::chip)->chip;
    std::set<uint32_t> cores;
    for (const ProcessorLog& processor : log.processors) {
        if (processor.chip != chip) {
            continue;
        }
        cores.insert(processor.core);
        time.phases = std::max(time.phases, processor.kind == ProcessorKind::Compute ? processor.phases : uint8_t{0});
        for (const KernelEvent& event : processor.events) {
            time.flops += event.kind == KernelEvent::Kind::Matrix ? event.amount * kFlopsOfAProduct : 0;
            time.dram_bytes += event.in_dram ? event.amount : 0;
        }
    }
    time.cores = static_cast<uint32_t>(cores.size());
    return time;
}

}  // namespace

ProgramTime replayed_time(const LaunchLog& log) {
    if (log.processors.empty()) {
        return {.name = kUsersProgram, .is_modelled = true};
    }
    ProgramTime time = counts_of(log);
    const CardRates* rates = rates_of(log.chip.arch);
    if (rates == nullptr) {
        return time;
    }
    Replay replay(log, *rates);
    const Clock end = replay.run();
    const double launch = rates->launch * (time.phases != 0 ? 2 : 1);
    time.ns = std::llround((launch + end.cycles) / rates->cycles_per_ns);
    time.is_modelled = !log.is_full();
    time.path = replay.path_to(end);

    std::array<uint64_t, kBoundNames.size()> shares{};
    shares[static_cast<size_t>(Bound::Fixed)] = std::llround(launch / rates->cycles_per_ns);
    for (const PathStep& step : time.path) {
        shares.at(static_cast<size_t>(step.bound)) += step.ns;
    }
    time.bound = static_cast<Bound>(std::ranges::max_element(shares) - shares.begin());
    time.path.resize(std::min(time.path.size(), kMostPathSteps));
    time.advice = advice_for(time, log.chip);
    return time;
}

}  // namespace tilework::estimate
