#pragma once

#include <unordered_map>

#include "tilework/triton/check/order.hpp"
#include "tilework/triton/check/sites.hpp"

namespace tilework::triton::checks {

/// Who has touched each address in one launch.
class Races {
public:
    /// A moment of 0 is no access.
    struct Access {
        Order::Moment moment = 0;
        uint32_t site = 0;
    };

    explicit Races(std::span<const Site> sites) : sites_(sites) {}

    void begin_program(const ProgramId& id) { order_.begin_program(id); }
    Order::Moment known() const { return order_.known(); }
    void resume_program(const ProgramId& id, Order::Moment known) { order_.resume_program(id, known); }
    const ProgramId& program_of(const Access& access) const { return order_.program_of(access.moment); }
    /// Records one lane's access, and gives an earlier one that it races with.
    Access touch(uint32_t site, uint64_t address);

private:
    static constexpr uint64_t kPageBytes = 512;

    struct Cell {
        Access store;
        // Loads and atomics since the store: the last, and another that is not ordered before it.
        Access latest;
        Access older;
        Order::Moment released = 0;
    };
    /// Its cells are as wide as the narrowest access so far.
    struct Page {
        uint32_t cell_bits = 0;
        std::vector<Cell> cells;
    };

    Page& page_at(uint64_t address, uint32_t widest_bits);
    Access record(Cell& cell, uint32_t site);

    std::span<const Site> sites_;
    Order order_;
    const Site* just_released_ = nullptr;
    std::unordered_map<uint64_t, Page> pages_;
    std::pair<uint64_t, Page*> last_page_{UINT64_MAX, nullptr};
};

}  // namespace tilework::triton::checks
