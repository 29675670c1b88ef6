#pragma once

#include <unordered_map>

#include "tilework/observe/check/launch/memory.hpp"

namespace tilework::check {

/// The order that semaphores and polled flags give: whoever sees a word change learns what its writer knew, and that
/// the writes before it on the same route have landed.
class Signals {
public:
    /// For each route of a launch, the latest time that anyone has seen land.
    using Observed = std::unordered_map<Component, uint32_t>;

    Signals(const Actors& actors, Observed& observed) : actors_(actors), observed_(observed) {}

    /// `before` is the word's value, if this adds to it. `known` is what its writer knows, and `routes`
    /// are those that it shows to be clear, in order.
    void release(Clock known, const NocPlace& word, const Access& access, std::optional<uint32_t> before,
                 std::span<const Tick> routes = {});
    /// Only the increments that it takes to reach `at_least` count, if that is given.
    void acquire(Actor& actor, const NocPlace& word, const Bytes& bytes,
                 std::optional<uint32_t> at_least = std::nullopt);

    uint32_t observed(Component route) const;
    bool is_watched(const NocPlace& word) const;
    /// The last other kernel to signal a word of the waiter's core.
    std::optional<Access> signaller(const Actor& waiter, uint64_t address) const;

private:
    struct Release {
        uint64_t serial;
        Clock clock;
        boost::container::small_vector<Tick, 2> routes;
        std::optional<uint32_t> before;
    };
    struct Word {
        std::vector<Release> releases;  // since the last that set the word outright
        Access last;
        Access last_remote;
        const Actor* acquirer = nullptr;
        uint64_t acquired = 0;
        bool is_watched = false;
    };

    static uint64_t key_of(const NocPlace& word) { return uint64_t{word.bank} << 32 | word.address; }
    void observe(std::span<const Tick> routes);

    const Actors& actors_;
    Observed& observed_;
    std::unordered_map<uint64_t, Word> words_;
    uint64_t serial_ = 0;
};

}  // namespace tilework::check
