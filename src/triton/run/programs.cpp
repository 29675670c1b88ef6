// Shares a grid's programs among the workers.

#include "tilework/triton/run/programs.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <utility>

#include "tilework/base/workers.hpp"
#include "tilework/triton/run/launch_memory.hpp"
#include "tilework/triton/run/runner.hpp"

namespace tilework::triton {
namespace {

// A worker takes more programs at once until they last this long, so that tiny ones do not fight over the counter
// and a program's memory is prefetched by the one before.
constexpr std::chrono::microseconds kLeastTurn{100};
constexpr uint64_t kLeastTurnsLeft = 4;
constexpr uint32_t kLongestSide = INT32_MAX;

// More than any GPU holds at once.
constexpr uint64_t kMostProgramsAtOnce = 8192;
constexpr uint64_t kMostArenaBytesAtOnce = uint64_t{4} << 30;
// Most waits are for another worker, and end by themselves. So a stalled worker holds one program for each such time.
constexpr std::chrono::microseconds kStallPerProgram{50};

/// The ids that one worker has taken. They are consecutive, so the lowest unfinished program is always running.
class Turn {
public:
    explicit Turn(Progress& progress) : progress_(progress) {}

    /// Takes more if none is left. False at the launch's end.
    bool refill() {
        if (first == end && end != progress_.programs) {
            const auto now = std::chrono::steady_clock::now();
            const uint64_t fair = (progress_.programs - end) / (progress_.workers * kLeastTurnsLeft) + 1;
            const bool was_short = now - std::exchange(began_, now) < kLeastTurn;
            count_ = count_ == 0 ? 1 : std::min(was_short ? 2 * count_ : count_ - count_ / 4, fair);
            first = std::min(progress_.next.fetch_add(count_, std::memory_order_relaxed), progress_.programs);
            end = std::min(first + count_, progress_.programs);
        }
        return first != end && !progress_.signals.is_stopping();
    }

    uint64_t first = 0;
    uint64_t end = 0;

private:
    Progress& progress_;
    uint64_t count_ = 0;
    std::chrono::steady_clock::time_point began_{};
};

void run_to_their_ends(Progress& progress, const TwProgram& common) {
    const LaunchMemory arena(progress.image.emitted().arena_bytes);
    ProgramRunner runner(progress, common, arena.data());
    runner.run([&] {
        for (Turn turn(progress); turn.refill(); turn.first = turn.end) {
            runner.run_range(turn.first, turn.end);
        }
    });
}

/// One worker's part in a launch whose programs may wait. Each fiber runs programs until one waits, and when all
/// of them wait, more are added.
class WaitingPrograms {
public:
    WaitingPrograms(Progress& progress, const TwProgram& common)
        : progress_(progress), common_(common), turn_(progress) {}

    void run() {
        places_.emplace_back(*this, LaunchMemory::Kind::OneOfFew);
        for (auto last_end = std::chrono::steady_clock::now(); !places_.empty() && !progress_.signals.is_stopping();) {
            const uint64_t ended_before = ended_;
            run_round();
            const auto now = std::chrono::steady_clock::now();
            if (ended_ != ended_before) {
                last_end = now;
            } else {
                grow_to(progress_.workers == 1 ? places_.size() * 3 / 2 + 1 : (now - last_end) / kStallPerProgram);
            }
        }
    }

private:
    struct Place {
        Place(WaitingPrograms& programs, LaunchMemory::Kind kind)
            : owner(programs),
              arena(owner.progress_.image.emitted().arena_bytes, kind),
              fiber([](void* self) { static_cast<Place*>(self)->run(); }, this, 0),
              runner(owner.progress_, owner.common_, arena.data(), &fiber) {}

        void run() {
            runner.run([&] {
                for (Turn& turn = owner.turn_; turn.refill(); ++owner.ended_) {
                    const uint64_t id = turn.first++;
                    runner.run_range(id, id + 1);
                }
            });
            is_done = true;
            fiber.suspend();
        }

        WaitingPrograms& owner;
        LaunchMemory arena;
        Fiber fiber;
        ProgramRunner runner;
        bool is_done = false;
    };

    void run_round() {
        for (auto place = places_.begin(); place != places_.end() && !progress_.signals.is_stopping();) {
            place->fiber.resume();
            if (!place->is_done) {
                ++place;
                continue;
            }
            place = places_.erase(place);
            progress_.extra_runners -= places_.empty() ? 0 : 1;
        }
    }

    void grow_to(size_t count) {
        const uint64_t most_extra = most_programs_at_once(progress_.image) - 1;  // the other workers may never come
        while (places_.size() < count && turn_.refill()) {
            if (progress_.extra_runners++ >= most_extra) {
                --progress_.extra_runners;
                return;
            }
            places_.emplace_back(*this, LaunchMemory::Kind::OneOfMany);
        }
    }

    Progress& progress_;
    const TwProgram& common_;
    Turn turn_;
    std::list<Place> places_;
    uint64_t ended_ = 0;
};

}  // namespace

uint64_t most_programs_at_once(const Image& image) {
    return std::max<uint64_t>(std::min(kMostProgramsAtOnce, kMostArenaBytesAtOnce / (image.emitted().arena_bytes + 1)),
                              worker_count());
}

void run_programs(const Image& image, const Launch& launch) {
    const std::vector<uint64_t> bits = bits_of_arguments(launch.kernel, launch.parameters, launch.arguments);
    const std::vector<unsigned char> is_steady = steady_arguments(launch.parameters, launch.arguments);
    const auto [x, y, z] = launch.grid;
    int64_t programs = 0;
    TT_FATAL(std::max({x, y, z}) <= kLongestSide && !__builtin_mul_overflow(uint64_t{x} * y, z, &programs),
             "{}: the grid ({}, {}, {}) is too large: a side may be {} at most, and there may be 2^63 programs",
             launch.kernel, x, y, z, kLongestSide);
    if (programs == 0) {
        return;
    }

    const auto listener = image.instrumentation() != nullptr ? image.instrumentation()->listen(launch) : nullptr;
    Progress progress{image, launch, listener.get(), static_cast<uint64_t>(programs),
                      listener ? 1 : std::min<uint64_t>(worker_count(), programs)};
    const TwProgram common{{},          {x, y, z},
                           bits.data(), is_steady.data(),
                           nullptr,     progress.signals.flag(),
                           nullptr,     listener ? listener->plain_memory() : nullptr};
    run_tasks(progress.workers, [&](size_t) {
        try {
            if (image.emitted().may_wait) {
                WaitingPrograms(progress, common).run();
            } else {
                run_to_their_ends(progress, common);
            }
        } catch (...) {
            progress.fail(std::current_exception());  // the others may be waiting for this worker's programs
        }
    });
    if (progress.failure) {
        std::rethrow_exception(progress.failure);
    }
    TT_FATAL(!progress.signals.is_stopping(), "{} was interrupted", launch.kernel);
}

}  // namespace tilework::triton
