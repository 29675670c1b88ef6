#pragma once

// A semaphore as an object.

#include "tilework/api/kernel/noc_class.h"

enum class SemScope : uint8_t { LOCAL_NONATOMIC, DM_LOCAL_CACHED, EXTERNAL, COMPUTE_ATOMIC };

/// What `sem::NAME` is.
struct SemaphoreBindingToken {
    uint32_t id;
    SemScope scope;
};

#ifdef COMPILE_FOR_TRISC

struct __attribute__((unavailable("Tilework does not emulate a compute kernel's semaphores"))) Semaphore;

#else

template <ProgrammableCoreType Type = ProgrammableCoreType::TENSIX>
class Semaphore {
public:
    TW_INLINE explicit Semaphore(uint32_t id) : address_(get_semaphore<Type>(id)) {}
    TW_INLINE explicit Semaphore(SemaphoreBindingToken token) : Semaphore(token.id) {}

    TW_INLINE uint32_t value() const { return *word(); }
    TW_INLINE void set(uint32_t value) const { *word() = value; }
    TW_INLINE void wait(uint32_t value) const { noc_semaphore_wait(word(), value); }
    TW_INLINE void wait_min(uint32_t value) const { noc_semaphore_wait_min(word(), value); }
    TW_INLINE void up(uint32_t amount) const { *word() = *word() + amount; }
    TW_INLINE void down(uint32_t amount) const {
        wait_min(amount);
        *word() = *word() - amount;
    }
    TW_INLINE void up(const Noc& noc, uint32_t x, uint32_t y, uint32_t amount,
                      uint8_t channel = NOC_UNICAST_WRITE_VC) const {
        noc_semaphore_inc(get_noc_addr(x, y, address_), amount, noc.get_noc_id(), channel);
    }
    template <auto... Options>
    TW_INLINE void set_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t destinations, bool linked = false) const {
        relay_multicast<Options...>(noc, *this, x_start, y_start, x_end, y_end, destinations, linked);
    }
    /// These two send its value to where `other` is.
    TW_INLINE void relay_unicast(const Noc& noc, const Semaphore& other, uint32_t x, uint32_t y) const {
        noc_semaphore_set_remote(address_, get_noc_addr(x, y, other.address_), noc.get_noc_id());
    }
    template <auto... Options>
    TW_INLINE void relay_multicast(const Noc& noc, const Semaphore& other, uint32_t x_start, uint32_t y_start,
                                   uint32_t x_end, uint32_t y_end, uint32_t destinations, bool linked = false) const {
        tilework::multicast(address_, get_noc_multicast_addr(x_start, y_start, x_end, y_end, other.address_), 4,
                            destinations, Noc::includes_sender<Options...>(), linked, noc.get_noc_id(),
                            NOC_MULTICAST_WRITE_VC, TW_SEMAPHORE);
    }
    TW_INLINE void inc_multicast(const Noc& noc, uint32_t x_start, uint32_t y_start, uint32_t x_end, uint32_t y_end,
                                 uint32_t amount, uint32_t destinations) const {
        noc_semaphore_inc_multicast(get_noc_multicast_addr(x_start, y_start, x_end, y_end, address_), amount,
                                    destinations, noc.get_noc_id());
    }

private:
    TW_INLINE volatile uint32_t* word() const { return reinterpret_cast<volatile uint32_t*>(address_); }

    uint32_t address_;
};

namespace experimental {
using ::Semaphore;
}

#endif
