#pragma once

#include "tilework/triton/check/reports.hpp"
#include "tilework/triton/run/listener.hpp"

namespace tilework::triton::checks {

/// Checks a launch's accesses, and does its loads and stores, a run of consecutive lanes at a time. A lane that strays
/// reads zero and writes nothing, so that the launch can go on.
class Accesses {
public:
    Accesses(std::span<const Site> sites, const Launch& launch, bool follows_unwritten, Races& races, Reports& reports);

    /// As `TwProgram::plain`.
    const TwBounds* plain() const { return plain_.data(); }
    /// As `tw_triton_access`.
    bool perform(const TwAccess& access);
    /// The first lane that the latest access had on. Its site is null if there was none.
    Touch first_touch() const;

private:
    struct Lanes {
        uint32_t first;
        uint32_t count;
        uint64_t address;
        uint32_t origin;
    };

    /// Of a load from memory that needs only its bounds checked. False if a row is not so simple.
    bool copy_plain_rows();
    void by_rows();
    void by_addresses();
    void visit(Lanes lanes, uint64_t step);
    void visit_run(const Lanes& lanes);
    void check_order(const Lanes& lanes);
    void note_unwritten(const Lanes& lanes);
    Touch touch_at(uint64_t lane, uint64_t address, uint32_t origin) const;
    uint64_t row_major(uint64_t lane) const;
    unsigned char* value_of(uint64_t lane) const { return access_->values + lane * site_->bytes; }

    std::span<const Site> sites_;
    Races& races_;
    Reports& reports_;
    std::vector<Memory> memories_{1};  // by origin
    std::vector<TwBounds> plain_{1};
    alignas(8) std::array<std::byte, 8> spare_{};

    // Of the access under way.
    const TwAccess* access_ = nullptr;
    const Site* site_ = nullptr;
    std::optional<Lanes> first_;
    bool has_marks_ = false;
};

}  // namespace tilework::triton::checks
