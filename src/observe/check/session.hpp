#pragma once

#include <list>
#include <mutex>

#include "tilework/observe/check/spool.hpp"
#include "tilework/observe/check/suppressions.hpp"

#pragma GCC visibility push(default)

namespace tilework::check {

inline constexpr int kExitOnFindings = 66;

/// Whether all that this process does is checked: by its settings, or because it was started inside a collection.
bool is_checking_asked_for();

/// Says what nobody else will answer for, and gives whether the process must then exit with `kExitOnFindings`.
bool finish_checking();

/// Where a process's findings go: to the innermost collection if there is one, else to the `tilework check` or the
/// collection that started the process, else to standard error. In that case the process exits with 66, and so does
/// the first of its ancestors that had loaded Tilework with checks on, since few programs look at a worker's status.
class Session {
public:
    struct Collected {
        FindingList findings;
        bool is_complete = true;
    };

    Session();
    static Session& get();

    uint64_t seed() const { return seed_; }
    void report(Finding finding);

    /// Gives the value of `kSpoolVariable` with which child processes report to the collection too.
    std::string begin_collecting(const std::optional<std::filesystem::path>& suppressions);
    /// Unless the caller `answers` for the findings, they go on to where they would have gone with no collection.
    Collected end_collecting(bool answers);

    /// Whether this run will be compared with others.
    bool logs_steps() const { return steps_.has_value(); }
    void log_step(const Step& step);

    bool has_collecting_ancestor() const { return has_collecting_ancestor_; }
    void count_descendants();
    bool finish();

private:
    struct Collection {
        Suppressions suppressions;
        FindingList findings;
    };

    void apply_suppressions(Finding& finding) const;
    void deliver(const Finding& finding);
    void hear_children();
    void pass_collection_on();

    std::mutex mutex_;
    uint64_t seed_;
    Suppressions suppressions_;
    std::optional<SpoolWriter> spool_;
    std::optional<SpoolWriter> tally_;
    std::optional<SpoolWriter> steps_;
    bool has_collecting_ancestor_;
    FindingList findings_;
    std::list<Collection> collections_;
    std::optional<Spool> children_;     // those started inside collections
    std::optional<Spool> descendants_;  // the others, which print their own findings
};

}  // namespace tilework::check

#pragma GCC visibility pop
