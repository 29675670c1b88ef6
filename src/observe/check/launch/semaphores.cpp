#include "tilework/observe/check/launch/semaphores.hpp"

namespace tilework::check {
namespace {

std::string name_of_word(const NocPlace& word) {
    const uint64_t id = (word.address - TW_SEMAPHORE_BASE) / TW_SEMAPHORE_STRIDE;
    return id < TW_SEMAPHORE_COUNT ? fmt::format("semaphore {}", id)
                                   : fmt::format("the semaphore at {:#x}", word.address);
}

void keep_latest(std::vector<Access>& accesses, const Access& access) {
    const auto same = std::ranges::find(accesses, access.route, &Access::route);
    (same != accesses.end() ? *same : accesses.emplace_back()) = access;
}

}  // namespace

void SemaphoreCheck::changes(const NocPlace& word, const Change& change, bool is_flag) {
    Word& state = words_[key_of(word)];
    if (is_flag) {
        check_order(word, state, change);
    }
    if (change.adds) {
        keep_latest(state.additions, change.access);
    } else {
        state.last_set = change;
        state.additions.clear();
    }
    if (change.access.is_transfer()) {
        state.unseen_signal = change.access;
        state.signals.push_back(change);
    } else if (change.before != change.after) {
        state.exact_wait = {};
        if (state.unseen_signal.time != 0) {
            state.erasure = {change, std::exchange(state.unseen_signal, {})};
        }
    }
}

void SemaphoreCheck::check_order(const NocPlace& word, const Word& state, const Change& change) {
    const Access& access = change.access;
    const Actor& actor = *actors_[access.actor];
    const Clock known = actor.knowledge();
    const auto is_unordered = [&](const Access& earlier) {
        const bool lands_in_order = access.is_transfer() && earlier.route == access.route;
        return earlier.time != 0 && !earlier.is_over_for(known) && !lands_in_order;
    };
    const bool has_effect = change.before != change.after;
    const Access& set = state.last_set.access;
    if (change.adds) {
        if (is_unordered(set)) {
            report_lost_signal(word, set, access);
        }
    } else if (const auto lost = std::ranges::find_if(state.additions, is_unordered); lost != state.additions.end()) {
        report_lost_signal(word, access, *lost);
    } else if (has_effect && set.is_transfer() != access.is_transfer() && is_unordered(set)) {
        report_lost_signal(word, set.is_transfer() ? access : set, set.is_transfer() ? set : access);
    }
    if (has_effect && access.is_transfer() && is_unordered(state.exact_wait)) {
        report_overshoot(word, state.exact_wait, change);
    }
    const auto send = std::ranges::find_if(state.sends, is_unordered);
    if (has_effect && !access.is_transfer() && send != state.sends.end()) {
        const Actor& sender = *actors_[send->actor];
        reporter_.report(
            Kind::Race, actor, access.site,
            [&](Finding& finding) {
                finding.message = fmt::format("it changes {} from {} to {} while that may still be waiting to be sent",
                                              name_of_word(word), change.before, change.after);
                finding.related = {{fmt::format("{} sends it here, and the NoC reads it later", sender.describe()),
                                    place_of(sender.at(send->site))}};
                finding.fix = "call noc_async_writes_flushed() in between, or send from a word that never changes";
            },
            send->site);
    }
}

void SemaphoreCheck::report_lost_signal(const NocPlace& word, const Access& store, const Access& signal) {
    const Actor& signaller = *actors_[signal.actor];
    reporter_.report(
        Kind::Race, *actors_[store.actor], store.site,
        [&](Finding& finding) {
            finding.message =
                fmt::format("it sets {}, and nothing orders that with a signal to it, which is lost if it comes first",
                            name_of_word(word));
            finding.related = {
                {fmt::format("{} signals it here", signaller.describe()), place_of(signaller.at(signal.site))}};
            finding.fix =
                "reset it only after a wait for every signal that has been sent, and let the others go on only after "
                "the reset. A program's semaphores start at their initial values, and need no first reset";
        },
        signal.site);
}

void SemaphoreCheck::report_overshoot(const NocPlace& word, const Access& wait, const Change& change) {
    const Actor& signaller = *actors_[change.access.actor];
    reporter_.report(
        Kind::Race, *actors_[wait.actor], wait.site,
        [&](Finding& finding) {
            finding.message =
                fmt::format("it waits for {} to be exactly {}, and a signal may make it {} before it looks",
                            name_of_word(word), change.before, change.after);
            finding.related = {
                {fmt::format("{} sends that signal here, without knowing that the wait is over", signaller.describe()),
                 place_of(signaller.at(change.access.site))}};
            finding.fix = "wait with noc_semaphore_wait_min, or have the signaller wait for an answer first";
        },
        change.access.site);
}

void SemaphoreCheck::sends(const NocPlace& word, const Access& access) {
    keep_latest(words_[key_of(word)].sends, access);
}

void SemaphoreCheck::wait_ends(const NocPlace& word, const Access& wait, std::optional<uint32_t> exactly) {
    Word& state = words_[key_of(word)];
    state.exact_wait = exactly ? wait : Access{};
    state.unseen_signal = {};
    state.erasure.reset();
    state.signals.clear();
}

std::optional<SemaphoreCheck::Loss> SemaphoreCheck::loss_of(const NocPlace& word, const Access& wait,
                                                            std::optional<uint32_t> exactly) {
    const Word& state = words_[key_of(word)];
    const auto past = std::ranges::find_if(state.signals, [&](const Change& one) { return one.before == exactly; });
    if (state.erasure || past == state.signals.end()) {
        return state.erasure;
    }
    report_overshoot(word, wait, *past);
    return Loss{*past, past != state.signals.begin() ? std::prev(past)->access : Access{}};
}

}  // namespace tilework::check
