#include "tilework/observe/check/session.hpp"

#include <unistd.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

#include "tilework/base/error.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/observe/check/observer.hpp"

namespace tilework::check {
namespace {

/// Beyond this a count is passed on only when it has doubled, and at exit.
constexpr uint64_t kMostCountedAtOnce = 4096;

struct Liability {
    std::atomic<bool> has_something_to_finish = false;
};

void note_something_to_finish() { per_process<Liability>().has_something_to_finish = true; }

/// A parent may do nothing but load Tilework, and leave the devices to its workers.
[[gnu::constructor]] void answer_for_descendants() {
    try {
        if (!environment_variable(kSpoolVariable) && !environment_variable(kTallyVariable) &&
            Settings::from_environment().checks) {
            Session::get().count_descendants();
        }
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): opening a device names the bad setting
    }
}

/// This runs after the program's own exit handlers and destructors.
[[gnu::destructor]] void fail_on_findings() {
    if (finish_checking()) {
        std::fflush(nullptr);
        _exit(kExitOnFindings);
    }
}

}  // namespace

bool is_checking_asked_for() {
    return Settings::from_environment().checks ||
           (environment_variable(kSpoolVariable) && environment_variable("TILEWORK_CHECK") != "0" &&
            Session::get().has_collecting_ancestor());
}

bool finish_checking() { return per_process<Liability>().has_something_to_finish && Session::get().finish(); }

Session::Session()
    : seed_(Settings::from_environment().seed),
      spool_(SpoolWriter::named_by(kSpoolVariable)),
      tally_(SpoolWriter::named_by(kTallyVariable)),
      steps_(SpoolWriter::named_by(kStepsVariable)),
      has_collecting_ancestor_(spool_.has_value()) {
    if (const auto file = environment_variable(kSuppressVariable)) {
        suppressions_ = Suppressions(*file);
    }
}

Session& Session::get() { return per_process<Session>(); }

void Session::apply_suppressions(Finding& finding) const {
    finding.suppressed = finding.suppressed || suppressions_.covers(finding);
    for (const Collection& collection : collections_) {
        finding.suppressed = finding.suppressed || collection.suppressions.covers(finding);
    }
}

void Session::report(Finding finding) {
    const std::scoped_lock lock(mutex_);
    finding.seed = seed_;
    apply_suppressions(finding);
    tell_observer(finding);
    deliver(finding);
}

void Session::deliver(const Finding& finding) {
    note_something_to_finish();
    if (!collections_.empty()) {
        collections_.back().findings.add(finding);
        return;
    }
    const Finding& total = findings_.add(finding);
    const uint64_t before = total.count - finding.count;
    if (before >= kMostCountedAtOnce && std::bit_width(before) == std::bit_width(total.count)) {
        return;
    }
    if (spool_ && !spool_->write(total)) {
        spool_.reset();
    }
    if (!spool_ && before == 0 && !total.suppressed) {
        std::fputs((render(total, wants_colour()) + '\n').c_str(), stderr);
        if (tally_) {
            tally_->write(total);
        }
    }
}

void Session::hear_children() {
    const FindingList from_children = children_ ? children_->poll() : FindingList();
    for (Finding finding : from_children.all()) {
        apply_suppressions(finding);
        deliver(finding);
    }
}

std::string Session::begin_collecting(const std::optional<std::filesystem::path>& suppressions) {
    Collection collection{suppressions ? Suppressions(*suppressions) : Suppressions(), {}};
    const std::scoped_lock lock(mutex_);
    note_something_to_finish();
    hear_children();
    const Spool& children = children_ ? *children_ : children_.emplace();
    collections_.push_back(std::move(collection));
    return children.address();
}

void Session::pass_collection_on() {
    const FindingList findings = std::move(collections_.back().findings);
    collections_.pop_back();
    for (const Finding& finding : findings.all()) {
        deliver(finding);
    }
}

Session::Collected Session::end_collecting(bool answers) {
    const std::scoped_lock lock(mutex_);
    hear_children();
    if (collections_.empty()) {
        return {};  // a forked child has left its parent's block
    }
    if (!answers) {
        pass_collection_on();
        return {};
    }
    Collected collected{std::move(collections_.back().findings), !children_ || children_->is_complete()};
    collections_.pop_back();
    for (const Finding& finding : collected.findings.all()) {
        if (spool_) {
            spool_->write_raised(finding);
        }
    }
    return collected;
}

void Session::log_step(const Step& step) {
    const std::scoped_lock lock(mutex_);
    if (steps_) {
        steps_->write(step);
    }
}

void Session::count_descendants() {
    setenv(kTallyVariable, descendants_.emplace().address().c_str(), 1);
    note_something_to_finish();
}

bool Session::finish() {
    const std::scoped_lock lock(mutex_);
    hear_children();
    while (!collections_.empty()) {
        pass_collection_on();
    }
    for (const Finding& finding : findings_.all()) {
        if (spool_ && finding.count > kMostCountedAtOnce) {
            spool_->write(finding);
        }
    }
    FindingList printed = descendants_ ? descendants_->poll() : FindingList();
    for (const Finding& finding : spool_ ? std::span<const Finding>() : findings_.all()) {
        printed.add(finding);
    }
    const bool is_complete = !descendants_ || descendants_->is_complete();
    if (printed.failures() != 0) {
        std::fputs(fmt::format("tilework: {} finding(s)\n", printed.failures()).c_str(), stderr);
    } else if (!is_complete) {
        std::fputs("tilework: the findings of child processes could not be recorded\n", stderr);
    }
    return printed.failures() != 0 || !is_complete;
}

}  // namespace tilework::check
