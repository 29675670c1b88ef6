#pragma once

#include <boost/circular_buffer.hpp>
#include <unordered_map>

#include "tilework/observe/check/launch/memory.hpp"

namespace tilework::check {

/// Races on the words of one chip that kernels signal with. Adding to one and watching it never race; overwriting it
/// can lose a signal, and changing it can end an exact wait too soon to be seen.
class SemaphoreCheck {
public:
    SemaphoreCheck(const Actors& actors, Reporter& reporter) : actors_(actors), reporter_(reporter) {}

    struct Change {
        Access access;  // a transfer, or a kernel's own store
        bool adds = false;
        uint32_t before = 0;
        uint32_t after = 0;
    };
    /// Until a word `is_flag`, its races are those of any data.
    void changes(const NocPlace& word, const Change& change, bool is_flag);
    /// The word is the source of a transfer.
    void sends(const NocPlace& word, const Access& access);
    void wait_ends(const NocPlace& word, const Access& wait, std::optional<uint32_t> exactly);

    /// For a wait that can never end: the change that took away what it needed, and the signal that had given it.
    struct Loss {
        Change change;
        Access signal;
    };
    std::optional<Loss> loss_of(const NocPlace& word, const Access& wait, std::optional<uint32_t> exactly);

private:
    static constexpr size_t kMostRemembered = 64;

    struct Word {
        Change last_set;
        std::vector<Access> additions;  // since then: the latest on each route
        std::vector<Access> sends;
        Access exact_wait;
        Access unseen_signal;  // the latest since a wait ended
        std::optional<Loss> erasure;
        boost::circular_buffer_space_optimized<Change> signals{kMostRemembered};  // likewise
    };

    static uint64_t key_of(const NocPlace& word) { return uint64_t{word.bank} << 32 | word.address; }
    void check_order(const NocPlace& word, const Word& state, const Change& change);
    void report_lost_signal(const NocPlace& word, const Access& store, const Access& signal);
    void report_overshoot(const NocPlace& word, const Access& wait, const Change& change);

    const Actors& actors_;
    Reporter& reporter_;
    std::unordered_map<uint64_t, Word> words_;
};

}  // namespace tilework::check
