// What a debugger sees of a stopped kernel, and what api/kernel/tilework.gdb calls.

#include <sys/mman.h>

#include <cstdio>
#include <mutex>

#include "tilework/base/process.hpp"
#include "tilework/format/constants.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/l1_window.hpp"
#include "tilework/tile/codec.hpp"

namespace tilework {
namespace {

/// An exception must not leave a call that a debugger made.
void for_stopped_kernel(FunctionRef<void(Processor&)> show) {
    try {
        Processor* processor = Processor::running();
        TT_FATAL(processor != nullptr, "no kernel is running on this thread");
        show(*processor);
    } catch (const std::exception& error) {
        fmt::print("{}\n", message_of(error));
    }
    std::fflush(stdout);
}

void show_tile(const Lane* lanes, LaneKind kind) {
    for (uint32_t i = 0; i < constants::TILE_HW; ++i) {
        const char* after = i % kTileSide == kTileSide - 1 ? "\n" : " ";
        if (kind == LaneKind::Float) {
            fmt::print("{:8.4g}{}", lanes[i], after);
        } else {
            fmt::print("{:8}{}",
                       kind == LaneKind::Signed ? std::bit_cast<int32_t>(lanes[i]) : int64_t{bits_of(lanes[i])}, after);
        }
    }
}

/// The low addresses that are kept for L1Window.
struct LowAddresses {
    static constexpr uintptr_t kEnd = uintptr_t{2} << 20;

    LowAddresses() {
        // The usual values of vm.mmap_min_addr.
        for (const uintptr_t lowest : {0x1000, 0x8000, 0x10000}) {
            if (first == 0 && block(lowest, MAP_FIXED_NOREPLACE)) {
                first = lowest;
            }
        }
    }

    static void* at(uintptr_t address) {
        return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
    }

    static bool block(uintptr_t from, int how) {
        void* wanted = at(from);
        return mmap(wanted, kEnd - from, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | how, -1, 0) == wanted;
    }

    std::mutex mutex;
    uintptr_t first = 0;  // zero if none could be had
};

}  // namespace

void L1Window::open(std::span<std::byte> l1) {
    auto& low = per_process<LowAddresses>();
    low.mutex.lock();
    if (low.first != 0) {
        // With no old size this maps the same pages again. It fails, harmlessly, for a device that was opened before a
        // debugger was known of, whose L1 is not shared memory.
        mremap(l1.data() + low.first, 0, std::min<uintptr_t>(l1.size(), LowAddresses::kEnd) - low.first,
               MREMAP_MAYMOVE | MREMAP_FIXED, LowAddresses::at(low.first));
    }
}

void L1Window::close() {
    auto& low = per_process<LowAddresses>();
    if (low.first != 0) {
        LowAddresses::block(low.first, MAP_FIXED);
    }
    low.mutex.unlock();
}

}  // namespace tilework

using namespace tilework;

TW_CALL void tw_debug_fibers() {
    for_stopped_kernel([](Processor& stopped) {
        for (const Processor* processor : stopped.core().chip().processors()) {
            if (processor == &stopped) {
                fmt::print("* {} is running\n", processor->name());
            } else if (processor->waiting()) {
                fmt::print("  {} waits at {} for {}\n", processor->name(), processor->line(), processor->waiting_for());
            } else if (!processor->finished()) {
                fmt::print("  {} is ready to run\n", processor->name());
            }
        }
    });
}

TW_CALL void tw_debug_cb(uint32_t index, uint32_t page) {
    for_stopped_kernel([&](Processor& stopped) {
        const std::span<const CircularBufferState> cbs = stopped.core().cbs();
        TT_FATAL(index < cbs.size() && cbs[index].pages != 0, "this core has no circular buffer {}", index);
        const CircularBufferState& cb = cbs[index];
        fmt::print("circular buffer {} at {:#x}: {} of {} pages of {} B filled, {}\n", index, cb.address, cb.filled(),
                   cb.pages, cb.spec.page_size, cb.spec.format);
        TT_FATAL(cb.spec.page_size == tile_size(cb.spec.format), "its pages are not tiles");
        const uint32_t front = cb.consumer != nullptr
                                   ? cb.consumer->visible().cbs[index].fifo_rd_ptr << cb.consumer->cursor_shift()
                                   : cb.address;
        const uint64_t offset =
            (front - cb.address + uint64_t{page} * cb.spec.page_size) % (uint64_t{cb.pages} * cb.spec.page_size);
        const Codec& codec = codec_of(cb.spec.format);
        std::vector<Lane> lanes(constants::TILE_HW);
        codec.unpack_tile(stopped.core().l1() + cb.address + offset, 0, kTileSide, lanes.data(), kTileSide, nullptr);
        show_tile(lanes.data(), codec.kind);
    });
}

TW_CALL void tw_debug_dst(uint32_t tile) {
    for_stopped_kernel([&](Processor& stopped) {
        for (const auto& processor : stopped.core().processors()) {
            if (const auto& engine = processor->extension()) {
                show_tile(engine->inspect_dst(tile), LaneKind::Float);
                return;
            }
        }
        TT_THROW("no compute kernel has used DST on this core yet");
    });
}
