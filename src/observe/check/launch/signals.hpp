#pragma once

#include <unordered_map>

#include "tilework/observe/check/launch/memory.hpp"

namespace tilework::check {

/// The order that semaphores and polled flags give: whoever sees a word change learns what its writer knew, and that
/// the writes before it on the same route have landed.
class Signals {
public:
    explicit Signals(const std::vector<std::unique_ptr<Actor>>& actors) : actors_(actors) {}

    /// `before` is the word's value, if this adds to it. `routes` are those that it shows to be clear.
    void release(const Actor& actor, const NocPlace& word, const Access& access, std::optional<uint32_t> before,
                 std::span<const Tick> routes = {});
    /// Only the increments that it takes to reach `at_least` count, if that is given.
    void acquire(Actor& actor, const NocPlace& word, const Bytes& bytes,
                 std::optional<uint32_t> at_least = std::nullopt);

    /// The latest time on a route that anyone has seen land.
    uint32_t observed(Component route) const;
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
    };

    static uint64_t key_of(const NocPlace& word) { return uint64_t{word.bank} << 32 | word.address; }
    void observe(std::span<const Tick> routes);

    const std::vector<std::unique_ptr<Actor>>& actors_;
    std::unordered_map<uint64_t, Word> words_;
    std::unordered_map<Component, uint32_t> observed_;
    uint64_t serial_ = 0;
};

}  // namespace tilework::check
