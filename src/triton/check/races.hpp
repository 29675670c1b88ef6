#pragma once

#include <deque>
#include <unordered_map>

#include "tilework/triton/check/order.hpp"
#include "tilework/triton/check/sites.hpp"

namespace tilework::triton::checks {

/// Who has touched each address in one launch. It keeps runs of bytes that have one history, so a row costs about what
/// a lane does.
class Races {
public:
    /// A moment of 0 is no access.
    struct Access {
        Order::Moment moment = 0;
        uint32_t site = 0;
        uint32_t serial = 0;     // counts the launch's accesses
        uint32_t lane_zero = 0;  // the low bits of where lane 0 would be, were all lanes consecutive
    };
    struct Conflict {
        enum class Between : uint8_t { Programs, Warps, LanesOfOneStore };

        Between between;
        Access earlier;
        uint64_t address;
        uint64_t bytes;
    };

    /// A program of one warp needs no barriers.
    Races(std::span<const Site> sites, bool has_warps) : sites_(sites), has_warps_(has_warps) {}

    void begin_program(const ProgramId& id);
    Order::Moment known() const { return order_.known(); }
    void resume_program(const ProgramId& id, Order::Moment known);
    const ProgramId& program_of(const Access& access) const { return order_.program_of(access.moment); }

    void begin_access(uint32_t site, uint32_t phase);
    /// Records that some of its lanes, from `lane` on, touch these bytes.
    void touch(uint64_t address, uint64_t bytes, uint64_t lane, FunctionRef<void(const Conflict&)> found);
    /// Which of its lanes an access had there.
    uint32_t lane_of(const Access& access, uint64_t address) const {
        return (static_cast<uint32_t>(address) - access.lane_zero) / sites_[access.site].bytes;
    }

private:
    static constexpr uint32_t kPageBytes = 4096;

    struct History {
        Access store;
        // Loads and atomics since the store: the last, and another that is not ordered before it.
        Access latest;
        Access older;
        Order::Moment released = 0;
    };
    /// It ends where the next begins.
    struct Run {
        uint32_t begin;
        uint32_t history;  // its own, or 0 if it has none yet
    };
    using Page = std::vector<Run>;

    Page& page_at(uint64_t address);
    /// Makes a run begin there, and gives its index.
    size_t split(Page& page, uint32_t offset);
    void record(History& history, const Access& access, uint64_t address, uint64_t bytes,
                FunctionRef<void(const Conflict&)> found);
    bool is_since_barrier(const Access& earlier) const { return serial_ - earlier.serial < serial_ - barrier_; }

    std::span<const Site> sites_;
    bool has_warps_;
    Order order_;
    const Site* just_released_ = nullptr;
    uint32_t site_ = 0;
    uint32_t phase_ = 0;
    uint32_t serial_ = 0;
    uint32_t barrier_ = 0;  // the serial of the last access before the program's latest barrier
    std::deque<History> histories_{1};
    std::unordered_map<uint64_t, Page> pages_;
    std::pair<uint64_t, Page*> last_page_{UINT64_MAX, nullptr};
};

}  // namespace tilework::triton::checks
