#pragma once

#include <set>

#include "tilework/observe/check/finding.hpp"
#include "tilework/triton/check/flow.hpp"
#include "tilework/triton/check/memory.hpp"
#include "tilework/triton/check/races.hpp"

namespace tilework::triton::checks {

/// One lane of an access.
struct Touch {
    const Site* site = nullptr;
    uint64_t lane = 0;  // in row-major order
    const Memory* memory = nullptr;
    uint64_t address = 0;
};

/// Words one launch's findings. A mistake counts once in each program, however many lanes and ops make it.
class Reports {
public:
    struct Program {
        ProgramId id{};
        std::set<const check::Finding*> mistakes{};
    };

    Reports(const Module& module, const Flow& flow, std::string_view kernel)
        : module_(module), flow_(flow), kernel_(kernel) {}

    void stray(const Touch& touch, std::span<const Memory> memories);
    void overflow(const Touch& touch, uint64_t exact, uint32_t mark);
    void race(const Touch& touch, const Site& other, const ProgramId& its_program);
    void missing_barrier(const Touch& touch, const Site& other);
    void stored_twice(const Touch& touch, uint64_t other_lane);
    void unwritten_update(const Touch& touch);
    /// A marked lane has reached a use.
    void undefined(const Site& use, uint64_t lane, uint32_t mark);
    void false_hint(const Site& site, int64_t value);
    /// Ends the launch.
    [[noreturn]] void deadlock(const Touch& poll, uint64_t waiting, uint64_t unstarted);

    Program running;

private:
    void report(check::Kind kind, const Operation& op, const Operation* other, int variety,
                FunctionRef<void(check::Finding&)> describe);
    /// The Python line, or else the line of the IR.
    check::Place place_of(const Operation& op) const;

    const Module& module_;
    const Flow& flow_;
    std::string_view kernel_;
    std::map<std::string, check::Finding> mistakes_;
    std::map<std::tuple<check::Kind, const Operation*, const Operation*, int>, const check::Finding*> by_ops_;
};

}  // namespace tilework::triton::checks
