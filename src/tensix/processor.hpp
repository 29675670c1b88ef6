#pragma once

#include <array>
#include <memory>
#include <string>

#include "tilework/base/function_ref.hpp"
#include "tilework/tensix/abi.h"
#include "tilework/tensix/fiber.hpp"
#include "tilework/tensix/in_flight.hpp"
#include "tilework/tensix/launch_log.hpp"
#include "tilework/tensix/meter.hpp"
#include "tilework/tensix/program_spec.hpp"
#include "tilework/tile/lanes.hpp"

#pragma GCC visibility push(default)

namespace tilework {

class Core;

/// What a core's processors share of a circular buffer.
struct CircularBufferState {
    CbIndexSpec spec{0, DataFormat::Invalid, 0};
    uint32_t address = 0;
    uint32_t size = 0;  // zero if the program has no such buffer on this core
    uint32_t pages = 0;
    uint16_t pushed = 0;
    uint16_t popped = 0;
    bool was_overdrawn = false;                 // by a pop of more than it held
    const class Processor* producer = nullptr;  // the last to reserve or push
    const class Processor* consumer = nullptr;

    uint32_t filled() const { return static_cast<uint16_t>(pushed - popped); }
    uint32_t free() const { return static_cast<uint16_t>(pages - filled()); }
};

/// What a waiting processor waits for.
struct Awaited {
    enum class Kind : uint8_t { Other, Pages, Room, Word, Acknowledgements };

    Kind kind = Kind::Other;
    uint32_t which = 0;   // a circular buffer, or a word's address
    uint32_t amount = 0;  // of pages, or the word's value
    bool is_exact = false;

    Counter counter() const {
        return kind == Kind::Pages  ? Counter::WaitsForPages
               : kind == Kind::Room ? Counter::WaitsForRoom
                                    : Counter::WaitsForSignals;
    }
};

/// An open connection to a fabric router.
struct FabricPort {
    uint32_t channel;
    uint32_t source = 0;
    std::vector<std::byte> payload{};  // of the next packet
};

/// What a compute kernel keeps between calls. The compute engine derives from it.
struct ProcessorExtension {
    virtual ~ProcessorExtension() = default;
    /// Does any work that it has put off, before other kernels run.
    virtual void settle() = 0;
    /// Called on the kernel's fiber after `kernel_main` returns. It may wait and fail.
    virtual void finish() = 0;
    /// A tile of DST in row-major order, for a debugger. Throws if there is no such tile.
    virtual const Lane* inspect_dst(uint32_t tile) = 0;
};

/// One of a core's three running kernels. It may resume on another thread after any wait, so nothing thread-local,
/// Scratch included, may be held across one; and `fail` abandons its stack without running destructors.
class Processor {
public:
    Processor(Core& core, const KernelSpec& kernel, const KernelImage& image);
    ~Processor();

    /// The processor that is making a `tw_` call from `call_site`. Use TILEWORK_CALLER.
    static Processor& calling(const void* call_site) {
        // Read once, on entry: the fiber may be on another thread after any wait.
        Processor& processor = *running_;
        processor.call_site_ = call_site;
        return processor;
    }
    /// The one running on this thread, or null.
    static Processor* running();

    Core& core() const { return core_; }
    /// Its number on the chip.
    uint16_t id() const { return id_; }
    /// Its number among those of all the launch's chips.
    uint16_t id_in_launch() const { return id_in_launch_; }
    const KernelSpec& kernel() const { return *kernel_; }
    const KernelImage& image() const { return image_; }
    const void* call_site() const { return call_site_; }
    /// For work that an earlier call asked for.
    void set_call_site(const void* call_site) { call_site_ = call_site; }
    /// Null unless something listens to this launch.
    LaunchListener* listener() const { return listener_; }
    /// Null unless the launch is measured.
    ProcessorMeter* meter() const { return meter_; }
    void set_meter(ProcessorMeter& meter) { meter_ = &meter; }
    void count(Counter counter, uint64_t amount = 1) const {
        time_ += time_for(counter, amount);
        if (counter == Counter::VectorRows) {
            log_event(KernelEvent::Kind::Vector, static_cast<uint32_t>(amount));
        }
        if (meter_ != nullptr) {
            meter_->counts[static_cast<size_t>(counter)] += amount;
        }
    }
    /// Null unless the launch's time on a card is wanted.
    ProcessorLog* log() const { return log_; }
    void set_log(ProcessorLog& log) { log_ = &log; }
    void log_event(KernelEvent::Kind kind, uint32_t amount, uint32_t target = 0, uint32_t other = 0) const {
        if (log_ != nullptr) [[unlikely]] {
            add_to_log(kind, amount, target, other);
        }
    }
    TwProcessor& visible() const { return *visible_; }
    std::unique_ptr<ProcessorExtension>& extension() { return extension_; }
    std::string& unprinted() { return unprinted_; }
    std::vector<FabricPort>& ports() { return ports_; }
    InFlight& in_flight() { return in_flight_; }
    std::vector<std::shared_ptr<void>>& heap() { return heap_; }

    /// This core's memory. Fails unless the range lies in L1.
    std::byte* l1(uint64_t address, uint64_t bytes) {
        if (address + bytes > l1_.size()) {
            fail_for_l1(address, bytes);
        }
        return l1_.data() + address;
    }

    /// Fails unless the program has that buffer on this core.
    CircularBufferState& cb(uint32_t index) {
        if (index >= cbs_.size() || cbs_[index].size == 0) {
            fail_for_cb(index);
        }
        return cbs_[index];
    }
    /// How many bytes one unit of this processor's cursors is, as a shift.
    uint32_t cursor_shift() const { return kernel_->source.kind == ProcessorKind::Compute ? 4 : 0; }

    // The card's rules: the first two only wait; the last two move count and cursor unchecked.
    void reserve_back(uint32_t index, uint32_t pages);
    void wait_front(uint32_t index, uint32_t pages);
    void push_back(uint32_t index, uint32_t pages);
    void pop_front(uint32_t index, uint32_t pages);
    /// Whether a reserve, or else a wait, would be over at once.
    bool peek(uint32_t index, uint32_t pages, bool to_write);

    /// Lets others run until `ready`. If nothing can, `reason` ends the sentence "... waits at LINE for ".
    void wait_until(FunctionRef<bool()> ready, FunctionRef<std::string()> reason, const Awaited& awaited = {});
    const Awaited& awaited() const { return awaited_; }

    /// Lets others run once. A poll that only re-read what it read before is not progress.
    void yield(bool progressed);
    /// Before a signal: waits until the other cores have caught up.
    void keep_pace();
    /// After a wait for a signal.
    void catch_up();
    void spend(uint64_t time) const { time_ += time; }
    /// Under a seeded schedule, lets others run now and then.
    void yield_by_chance() {
        if (listener_ != nullptr) {
            yield_if_drawn();
        }
    }

    /// Ends the launch with an error that names the kernel, the core and the line of the current call.
    template <class... Args>
    [[noreturn]] void fail(fmt::format_string<const Args&...> format, Args... args) {
        failure_ = fmt::vformat(format, fmt::make_format_args(args...));
        // The kernel's stack is never unwound, so the arguments give up their memory here.
        (static_cast<void>(Args(std::move(args))), ...);
        abandon();
    }

    // The scheduler's side.
    enum class Step : uint8_t { Blocked, Polled, Yielded, Worked };
    Step step();
    void move_to(const KernelSpec& copy) { kernel_ = &copy; }
    bool finished() const { return state_ == State::Finished; }
    bool waiting() const { return state_ == State::Waiting || state_ == State::Polling; }
    bool is_polling() const { return state_ == State::Polling; }
    bool failed() const { return state_ == State::Failed; }
    /// Which kernel this is, and on which core.
    std::string name() const;
    /// The line of the current call or fault.
    std::string line() const;
    std::string failure() const;
    std::string waiting_for() const;

    // The fault handler's side.
    bool overflowed(const void* address) const;
    [[noreturn]] void crash(int signal, const void* address, const void* instruction, const void* return_address);

    /// Multicast destinations that were announced but do not exist, less those that exist unannounced.
    int64_t& missing_acknowledgements() { return missing_acknowledgements_; }
    /// True for every few hundredth call.
    bool due_to_yield() { return ++laps_ == 0; }

private:
    enum class State : uint8_t { Ready, Waiting, Polling, Yielding, Finished, Failed };

    static constexpr uint64_t time_for(Counter counter, uint64_t amount) {
        switch (counter) {
            case Counter::BytesRead:
            case Counter::BytesWritten: return 1 + amount / 1024;
            case Counter::MatrixTiles:
            case Counter::PackedTiles: return amount;
            case Counter::VectorRows: return amount / 32;
            default: return 0;
        }
    }
    void add_to_log(KernelEvent::Kind kind, uint32_t amount, uint32_t target, uint32_t other) const;
    void announce(CbStep step, uint32_t index, uint32_t pages) {
        if (log_ != nullptr) [[unlikely]] {
            using enum KernelEvent::Kind;
            constexpr std::array kKinds{Reserve, Wait, Push, Pop};  // in the order of CbStep
            add_to_log(kKinds.at(static_cast<size_t>(step)), pages, index, cbs_[index].pages);
        }
        if (listener_ != nullptr) {
            listener_->steps_cb(*this, step, index, pages);
        }
    }
    /// A cursor wraps only on landing exactly on the end.
    static void advance(uint32_t& cursor, const TwCbCursors& cursors, uint32_t pages) {
        cursor += pages * cursors.fifo_page_size;
        cursor -= cursor == cursors.fifo_limit ? cursors.fifo_size : 0;
    }
    void wait_for_cb(uint32_t index, uint32_t pages, bool to_write);
    /// A card's unpacker gets to a wait before its packer gets to the push above it, and takes a count that is still
    /// below zero for a large one.
    bool is_ahead_of_own_push(const CircularBufferState& buffer) const;
    void announce_pause();
    void yield_if_drawn();
    void load_arguments();
    void run_kernel();
    void pause(State state);
    std::string describe_wait(uint32_t index, uint32_t pages, bool to_write) const;
    [[noreturn]] void abandon();
    [[noreturn]] void fail_for_l1(uint64_t address, uint64_t bytes);
    [[noreturn]] void fail_for_cb(uint32_t index);

    [[gnu::tls_model("initial-exec")]] static inline thread_local Processor* running_ = nullptr;

    Core& core_;
    uint64_t& time_;
    std::span<std::byte> l1_;
    std::span<CircularBufferState> cbs_;
    const KernelSpec* kernel_;
    const KernelImage& image_;
    LaunchListener* listener_;
    ProcessorMeter* meter_ = nullptr;
    ProcessorLog* log_ = nullptr;
    uint16_t id_;
    uint16_t id_in_launch_;
    std::unique_ptr<Fiber> fiber_;
    TwProcessor* visible_;
    State state_ = State::Ready;
    const void* call_site_ = nullptr;
    const FunctionRef<bool()>* ready_ = nullptr;
    const FunctionRef<std::string()>* reason_ = nullptr;
    Awaited awaited_;
    int fault_signal_ = 0;
    const void* fault_address_ = nullptr;
    const void* fault_instruction_ = nullptr;
    const void* fault_return_address_ = nullptr;
    int64_t missing_acknowledgements_ = 0;
    uint8_t laps_ = 0;
    std::string failure_;
    std::string unprinted_;
    InFlight in_flight_;
    std::vector<FabricPort> ports_;
    std::vector<std::shared_ptr<void>> heap_;
    std::unique_ptr<ProcessorExtension> extension_;
};

[[gnu::always_inline]] inline void Processor::pause(State state) {
    if (extension_ && state != State::Failed) {
        extension_->settle();
    }
    state_ = state;
    fiber_->suspend();
}

[[gnu::always_inline]] inline Processor::Step Processor::step() {
    if (finished() || (state_ == State::Waiting && !(*ready_)())) {
        return Step::Blocked;
    }
    running_ = this;
    if (meter_ == nullptr) {
        fiber_->resume();
    } else {
        meter_->resumes();
        fiber_->resume();
        meter_->pauses();
    }
    running_ = nullptr;
    if (listener_ != nullptr || finished() || failed()) {
        announce_pause();
    }
    if (state_ == State::Polling) {
        return Step::Polled;
    }
    return state_ == State::Yielding ? Step::Yielded : Step::Worked;
}

[[gnu::always_inline]] inline void Processor::wait_until(FunctionRef<bool()> ready, FunctionRef<std::string()> reason,
                                                         const Awaited& awaited) {
    if (!ready()) {
        count(awaited.counter());
        awaited_ = awaited;
        ready_ = &ready;
        reason_ = &reason;
        pause(State::Waiting);
        ready_ = nullptr;
        reason_ = nullptr;
        awaited_ = {};
    }
}

inline void Processor::reserve_back(uint32_t index, uint32_t pages) {
    CircularBufferState& buffer = cb(index);
    buffer.producer = this;
    buffer.free() < pages ? wait_for_cb(index, pages, true) : announce(CbStep::Reserved, index, pages);
}

inline bool Processor::is_ahead_of_own_push(const CircularBufferState& buffer) const {
    return buffer.was_overdrawn && buffer.producer == this && kernel().source.kind == ProcessorKind::Compute;
}

inline void Processor::wait_front(uint32_t index, uint32_t pages) {
    CircularBufferState& buffer = cb(index);
    buffer.consumer = this;
    buffer.filled() < pages && !is_ahead_of_own_push(buffer) ? wait_for_cb(index, pages, false)
                                                             : announce(CbStep::Waited, index, pages);
}

inline void Processor::push_back(uint32_t index, uint32_t pages) {
    CircularBufferState& buffer = cb(index);
    buffer.producer = this;
    announce(CbStep::Pushes, index, pages);
    buffer.pushed = static_cast<uint16_t>(buffer.pushed + pages);
    TwCbCursors& cursors = visible_->cbs[index];
    advance(cursors.fifo_wr_ptr, cursors, pages);
    cursors.fifo_wr_tile_ptr = 0;
    yield_by_chance();
}

inline void Processor::pop_front(uint32_t index, uint32_t pages) {
    CircularBufferState& buffer = cb(index);
    buffer.consumer = this;
    announce(CbStep::Pops, index, pages);
    buffer.was_overdrawn |= pages > buffer.filled();
    buffer.popped = static_cast<uint16_t>(buffer.popped + pages);
    TwCbCursors& cursors = visible_->cbs[index];
    advance(cursors.fifo_rd_ptr, cursors, pages);
    yield_by_chance();
}

}  // namespace tilework

/// In a `tw_` function itself: the processor that called it.
#define TILEWORK_CALLER ::tilework::Processor::calling(__builtin_return_address(0))

#pragma GCC visibility pop
