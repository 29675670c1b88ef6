#include "tilework/tensix/processor.hpp"

#include <csignal>
#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/card/noc_map.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/kernel_image.hpp"

namespace tilework {
namespace {

constexpr size_t kVisibleBytes = round_up(sizeof(TwProcessor), 64U);
constexpr size_t kMostGlobalBytes = GuardedBlock::kBytes / 2;

size_t reserved_bytes(const KernelImage& image) {
    TT_FATAL(image.globals().size() <= kMostGlobalBytes,
             "{} has {} B of variables; a card's processor has at most 8 KiB", image.name(), image.globals().size());
    return kVisibleBytes + image.globals().size();
}

}  // namespace

Processor::Processor(Core& core, const KernelSpec& kernel, const KernelImage& image)
    : core_(core),
      time_(core.time()),
      l1_(core.l1(), core.chip().spec().l1_bytes),
      cbs_(core.cbs()),
      kernel_(&kernel),
      image_(image),
      listener_(core.chip().listener()),
      id_(static_cast<uint16_t>(core.chip().l1_bank(core.logical()) * 3 + static_cast<uint32_t>(kernel.source.kind))),
      id_in_launch_(static_cast<uint16_t>(core.chip().slot() * core.chip().spec().cores() * 3 + id_)),
      fiber_(std::make_unique<Fiber>([](void* self) { static_cast<Processor*>(self)->run_kernel(); }, this,
                                     reserved_bytes(image))),
      visible_(new(fiber_->reserved()) TwProcessor{}) {
    const Chip& chip = core.chip();
    const CoreCoord node = worker_noc_core(chip.spec(), core.logical());
    TwProcessor& seen = *visible_;
    seen.l1 = reinterpret_cast<uint8_t*>(core.l1());
    seen.globals = reinterpret_cast<uint8_t*>(fiber_->reserved() + kVisibleBytes);
    std::ranges::copy(image.globals(), fiber_->reserved() + kVisibleBytes);
    seen.noc_x[0] = seen.noc_x[1] = static_cast<uint8_t>(node.x);
    seen.noc_y[0] = seen.noc_y[1] = static_cast<uint8_t>(node.y);
    seen.logical_x = static_cast<uint8_t>(core.logical().x);
    seen.logical_y = static_cast<uint8_t>(core.logical().y);
    const CoreCoord origin = kernel.cores.bounding_box().start_coord;
    seen.relative_x = static_cast<uint8_t>(core.logical().x - origin.x);
    seen.relative_y = static_cast<uint8_t>(core.logical().y - origin.y);
    seen.prints = chip.printer().listens_to(core.logical(), kernel.source.kind) ? 1 : 0;
    seen.dram_bank_bases = chip.dram_bank_bases();
    seen.l1_bank_bases = chip.l1_bank_bases();
    load_arguments();

    const uint32_t shift = cursor_shift();
    for (const CircularBufferState& cb : core.cbs()) {
        if (const uint32_t start = cb.address >> shift; cb.size != 0) {
            seen.cbs[cb.spec.index] = {
                cb.size >> shift, start + (cb.size >> shift), cb.spec.page_size >> shift, cb.pages, start, start, 0};
        }
    }
}

Processor::~Processor() = default;

void Processor::load_arguments() {
    const auto own = kernel_->runtime_args.find(core_.logical());
    const auto arguments =
        own != kernel_->runtime_args.end() ? std::span<const uint32_t>(own->second) : std::span<const uint32_t>();
    const std::vector<uint32_t>& common = kernel_->common_runtime_args;
    TT_FATAL((arguments.size() + common.size()) * sizeof(uint32_t) <= TW_ARGUMENT_BYTES_EACH,
             "{} has {} runtime arguments, which is too many", name(), arguments.size() + common.size());
    TwProcessor& seen = *visible_;
    seen.arguments = TW_ARGUMENTS_BASE + static_cast<uint32_t>(kernel_->source.kind) * TW_ARGUMENT_BYTES_EACH;
    seen.argument_count = static_cast<uint32_t>(arguments.size());
    seen.common_arguments = seen.arguments + static_cast<uint32_t>(arguments.size_bytes());
    seen.common_argument_count = static_cast<uint32_t>(common.size());
    std::ranges::copy(common,
                      std::ranges::copy(arguments, reinterpret_cast<uint32_t*>(core_.l1() + seen.arguments)).out);
}

// Never inlined, so that no caller keeps a thread's address across a switch.
[[gnu::noinline]] Processor* Processor::running() { return running_; }

void Processor::run_kernel() {
    image_.run();
    if (extension_) {
        extension_->finish();
    }
    in_flight_.land_all();
    pause(State::Finished);
}

void Processor::add_to_log(KernelEvent::Kind kind, uint32_t amount, uint32_t target, uint32_t other) const {
    log_->add({kind, amount, target, other}, call_site_);
}

void Processor::abandon() {
    pause(State::Failed);
    std::abort();
}

void Processor::announce_pause() {
    if (listener_ != nullptr) {
        listener_->pauses(*this);
    }
    if ((finished() || failed()) && !unprinted_.empty()) {
        core_.chip().printer().print(*this, "\n");
    }
}

void Processor::yield(bool progressed) { pause(progressed ? State::Yielding : State::Polling); }

void Processor::keep_pace() {
    Pace& pace = core_.chip().pace();
    const uint64_t time = time_;
    const auto is_due = [&] { return pace.is_due(time); };
    if (!is_due()) {
        const FunctionRef<bool()> ready = is_due;
        ready_ = &ready;
        pause(State::Waiting);
        ready_ = nullptr;
    }
}

void Processor::catch_up() { time_ = std::max(time_, core_.chip().pace().now()); }

void Processor::yield_if_drawn() {
    if (core_.chip().by_chance(4)) {
        yield(true);
    }
}

void Processor::fail_for_l1(uint64_t address, uint64_t bytes) {
    fail("{} B at address {:#x} do not lie in the core's {:#x} B of L1", bytes, address, l1_.size());
}

bool Processor::overflowed(const void* address) const { return fiber_->overflowed(address); }

void Processor::crash(int signal, const void* address, const void* instruction, const void* return_address) {
    fault_signal_ = signal;
    fault_address_ = address;
    fault_instruction_ = instruction;
    fault_return_address_ = return_address;
    abandon();
}

std::string Processor::name() const {
    return fmt::format("{} on core ({}, {}) of chip {}", image_.name(), core_.logical().x, core_.logical().y,
                       core_.chip().id());
}

std::string Processor::line() const {
    if (image_.contains(fault_instruction_)) {
        return image_.line_of(fault_instruction_, false);
    }
    return image_.line_of(image_.contains(fault_return_address_) ? fault_return_address_ : call_site_, true);
}

std::string Processor::failure() const {
    if (fault_signal_ == 0) {
        return failure_;
    }
    if (fault_signal_ == SIGILL || fault_signal_ == SIGFPE) {
        return "it reached code that must not be reached, such as the end of a function that should return a value";
    }
    if (overflowed(fault_address_)) {
        return fmt::format("stack overflow: it used over {} KiB of stack; a card's processor has at most 8 KiB",
                           GuardedBlock::kBytes >> 11);
    }
    const uint64_t address = reinterpret_cast<uintptr_t>(fault_address_) - reinterpret_cast<uintptr_t>(core_.l1());
    return address >> 32 == 0 ? fmt::format("wild pointer: the address {:#x} is outside the core's {:#x} B of L1",
                                            address, core_.chip().spec().l1_bytes)
                              : "wild pointer: it is to neither L1 nor one of the kernel's variables";
}

std::string Processor::waiting_for() const {
    if (state_ == State::Waiting && reason_ == nullptr) {
        return "other cores to catch up";
    }
    return state_ == State::Waiting ? (*reason_)()
                                    : "memory that it polls to change, which no running kernel will write";
}

}  // namespace tilework

using tilework::Processor;

TwProcessor* tw_processor() { return &Processor::running()->visible(); }

void tw_fail(const char* message) { TILEWORK_CALLER.fail("{}", message); }

uint32_t tw_missing_argument(uint32_t index, uint32_t is_common) {
    Processor& processor = TILEWORK_CALLER;
    processor.fail("it reads {}runtime argument {}, but the host set {} ({})", is_common != 0 ? "common " : "", index,
                   is_common != 0 ? processor.visible().common_argument_count : processor.visible().argument_count,
                   is_common != 0 ? "SetCommonRuntimeArgs" : "SetRuntimeArgs, for this core");
}

void tw_poll(uint32_t first_time) {
    Processor& processor = TILEWORK_CALLER;
    processor.count(tilework::Counter::WaitsForSignals, first_time != 0 ? 1 : 0);
    processor.yield(first_time != 0);
    processor.catch_up();
    if (tilework::ProcessorLog* log = processor.log()) {
        log->add_poll(processor.call_site());
    }
}

void tw_yield() {
    if (Processor& processor = TILEWORK_CALLER; processor.due_to_yield()) {
        processor.spend(tilework::Pace::kSlack / 2);
        processor.yield(true);
    }
}

void tw_delay(uint32_t cycles) {
    constexpr uint32_t kCyclesInAStep = 64;
    Processor& processor = TILEWORK_CALLER;
    processor.spend(cycles / kCyclesInAStep);
    processor.log_event(tilework::KernelEvent::Kind::Delay, cycles);
    if (processor.due_to_yield()) {
        processor.yield(true);
    }
}

// A call is all that it takes for the compiler to read memory again.
void tw_peek_memory() {}
