#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#pragma GCC visibility push(default)

namespace tilework {

/// Differs between a process and any child that it forks.
uint64_t process_generation();

/// The process's one `T`. A forked child gets a new one, since the parent's may hold locks and threads that the
/// child lacks. It is never destroyed, so that other threads and late destructors can use it during exit.
template <class T>
T& per_process() {
    struct Slot {
        uint64_t generation = process_generation();
        Slot* inherited = nullptr;  // keeps the parent's reachable for leak checkers
        T value{};
    };
    static std::atomic<Slot*> latest{nullptr};
    Slot* slot = latest.load(std::memory_order_acquire);
    while (slot == nullptr || slot->generation != process_generation()) {
        auto fresh = std::make_unique<Slot>();
        fresh->inherited = slot;
        if (latest.compare_exchange_strong(slot, fresh.get(), std::memory_order_acq_rel)) {
            slot = fresh.release();
        }
    }
    return slot->value;
}

/// The folder that holds Tilework's `bin`, `include` and `lib`, found from where the library was loaded.
std::filesystem::path install_prefix();

/// Of libtilework, under its soname.
std::filesystem::path library_path();

/// The first of these programs that is on PATH.
std::optional<std::filesystem::path> find_program(std::initializer_list<const char*> names);

const char* version();

}  // namespace tilework

#pragma GCC visibility pop
