#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <utility>

#include "child.hpp"
#include "commands.hpp"
#include "tilework/base/error.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/base/temporary_folder.hpp"
#include "tilework/observe/check/observer.hpp"
#include "tilework/observe/check/runs.hpp"
#include "tilework/observe/check/session.hpp"

namespace tilework::cli {
namespace {

namespace fs = std::filesystem;
using check::Finding;

constexpr int kCannotRecord = 2;

/// Tried before the command runs, so that a long run is not lost to a mistyped path.
void require_writable(const std::string& file) {
    TT_FATAL(file.empty() || std::ofstream(file, std::ios::app), "check: cannot write {}: {}", file,
             std::strerror(errno));
}

void write_file(const std::string& file, const std::string& text) {
    TT_FATAL(file.empty() || (std::ofstream(file, std::ios::binary) << text).flush(), "check: cannot write {}: {}",
             file, std::strerror(errno));
}

class CheckedRuns {
public:
    explicit CheckedRuns(const CheckRequest& request) : request_(request) {
        const auto file =
            request.suppressions.empty() ? environment_variable(check::kSuppressVariable) : request.suppressions;
        if (file) {
            suppressions_ = check::Suppressions(*file);
            setenv(check::kSuppressVariable, fs::absolute(*file).c_str(), 1);
        }
        setenv("TILEWORK_CHECK", "1", 1);
        unsetenv(check::kStepsVariable);
        if (request.keeps_going) {
            setenv(check::kKeepGoingVariable, "1", 1);
        }
    }

    /// Gives the command's status.
    int run(uint64_t seed) {
        const TemporaryFolder folder("tilework-check-");
        check::Spool spool(folder.path() / "findings");
        setenv(check::kSpoolVariable, spool.address().c_str(), 1);
        if (request_.runs > 1) {
            setenv(check::kStepsVariable, spool.address().c_str(), 1);
        }
        setenv("TILEWORK_SEED", std::to_string(seed).c_str(), 1);
        check::FindingList of_this_run;
        const auto take_all = [&](const check::FindingList& found) {
            std::ranges::for_each(found.all(), [&](const Finding& finding) { take(of_this_run.add(finding)); });
        };
        const std::optional<Ending> ending = run_child("check", request_.command, [&] { take_all(spool.poll()); });
        // A program that succeeds has expected the findings that it was given as exceptions.
        if (ending && ending->status != 0) {
            take_all(spool.raised());
        }
        is_complete_ = is_complete_ && spool.is_complete();
        has_checked_ = has_checked_ || spool.has_processes();
        if (!first_seed_) {
            first_seed_ = seed;
            first_steps_ = spool.steps();
        } else {
            compare(spool.steps(), seed);
        }
        return ending ? ending->status : kCannotRun;
    }

    const check::FindingList& findings() const { return findings_; }
    bool is_complete() const { return is_complete_; }

    /// Why the findings may not be all; empty if they are.
    std::string shortfall(int status) const {
        if (!is_complete_) {
            return "findings could not be recorded: the temporary folder is full, or was emptied. TMPDIR chooses "
                   "another";
        }
        if (!has_checked_) {
            return status == kCannotRun
                       ? "nothing was checked: the command could not be run"
                       : "nothing was checked: the command opened no Tilework device and ran no Triton kernel";
        }
        return status != 0 && findings_.failures() == 0
                   ? fmt::format("no findings before the command ended with status {}", status)
                   : "";
    }

private:
    /// A count is the most that one run had.
    void take(const Finding& finding) {
        if (Finding* known = findings_.find(finding.identity())) {
            known->count = std::max(known->count, finding.count);
        } else if (!findings_.add(finding).suppressed) {
            std::cerr << check::render(finding, check::wants_colour()) << '\n';
        }
    }

    void compare(const std::vector<std::vector<check::Step>>& steps, uint64_t seed) {
        for (size_t i = 0; i < std::min(steps.size(), first_steps_.size()); ++i) {
            check::Comparison comparison =
                check::compare_runs(first_steps_[i], first_seed_.value_or(0), steps[i], seed);
            if (comparison.finding) {
                comparison.finding->suppressed = suppressions_.covers(*comparison.finding);
                check::tell_observer(*comparison.finding);
                take(*comparison.finding);
            } else if (comparison.diverged && !std::exchange(has_diverged_, true)) {
                std::cerr << fmt::format(
                    "tilework: the runs are not compared from {} at {}:{} on, since the host gave them different "
                    "inputs "
                    "there. Seed the program's random numbers.\n",
                    comparison.diverged->label, comparison.diverged->file, comparison.diverged->line);
            }
        }
    }

    const CheckRequest& request_;
    check::Suppressions suppressions_;
    check::FindingList findings_;
    std::optional<uint64_t> first_seed_;
    std::vector<std::vector<check::Step>> first_steps_;
    bool has_checked_ = false;
    bool is_complete_ = true;
    bool has_diverged_ = false;
};

}  // namespace

int run_checked(const CheckRequest& request) {
    const uint64_t seed = request.seed.value_or(Settings::from_environment().seed);
    CheckedRuns runs(request);
    require_writable(request.json);
    require_writable(request.sarif);
    pass_signals_on();

    int status = 0;
    for (uint32_t i = 0; i < request.runs && !was_signalled() && status != kCannotRun; ++i) {
        const int own = runs.run(seed + i);
        if (own != 0 && request.runs > 1) {
            std::cerr << fmt::format("tilework: the run with seed {} ended with status {}\n", seed + i, own);
        }
        status = status != 0 ? status : own;
    }

    const std::span<const Finding> all = runs.findings().all();
    write_file(request.json, check::to_json(all));
    const std::string shortfall = runs.shortfall(status);
    write_file(request.sarif, check::to_sarif(all, shortfall));
    const size_t failures = runs.findings().failures();
    const auto suppressed = std::ranges::count_if(all, &Finding::suppressed);
    if (!shortfall.empty()) {
        std::cerr << fmt::format("tilework: {}\n", shortfall);
    }
    if (shortfall.empty() || failures != 0) {
        std::cerr << fmt::format("tilework: {} finding{}{}\n", failures == 0 ? "no" : std::to_string(failures),
                                 failures == 1 ? "" : "s",
                                 suppressed != 0 ? fmt::format(", and {} suppressed", suppressed) : "");
    }
    if (failures != 0) {
        return check::kExitOnFindings;
    }
    return status == 0 && !runs.is_complete() ? kCannotRecord : status;
}

}  // namespace tilework::cli
