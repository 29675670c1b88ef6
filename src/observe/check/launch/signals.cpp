#include "tilework/observe/check/launch/signals.hpp"

namespace tilework::check {
namespace {

/// Beyond this the older half become one, which can hide a race but never invents one.
constexpr size_t kMostIncrementsApart = 128;

}  // namespace

void Signals::release(Clock known, const NocPlace& word, const Access& access, std::optional<uint32_t> before,
                      std::span<const Tick> routes) {
    Word& state = words_[key_of(word)];
    if (!before) {
        state.releases.clear();
    } else if (state.releases.size() == kMostIncrementsApart) {
        Release& oldest = state.releases.front();
        const auto half = state.releases.begin() + kMostIncrementsApart / 2;
        for (auto next = state.releases.begin() + 1; next != half; ++next) {
            oldest.clock.join(next->clock, {next->routes.data(), next->routes.size()});
            observe({next->routes.data(), next->routes.size()});
            oldest.serial = next->serial;
        }
        state.releases.erase(state.releases.begin() + 1, half);
    }
    state.releases.push_back({++serial_, std::move(known), {routes.begin(), routes.end()}, before});
    state.last = access;
    if (access.is_transfer()) {
        state.last_remote = access;
    }
}

void Signals::acquire(Actor& actor, const NocPlace& word, const Bytes& bytes, std::optional<uint32_t> at_least) {
    Access written;
    if (bytes.area != nullptr) {
        bytes.area->shadow.make_flag(bytes.bank, bytes.offset, bytes.length);
        written = bytes.area->shadow.last_write(bytes.bank, bytes.offset);
    }
    Word& state = words_[key_of(word)];
    state.is_watched = true;
    if (written.time != 0 && state.last != written) {
        // It came with other data, which left no clock. The writer's of now knows more, but not less.
        const Actor& writer = *actors_[written.actor];
        const Tick landed{written.route != 0 ? written.route : written.done, written.time};
        Clock known = writer.knowledge();
        known.set_local(writer.own_thread(), written.time);
        known.advance(landed);
        actor.learn(known);
        observe({&landed, 1});
        return;
    }
    auto end = state.releases.end();
    while (at_least && end != state.releases.begin() && std::prev(end)->before >= at_least) {
        --end;
    }
    if (std::exchange(state.acquirer, &actor) != &actor) {
        state.acquired = 0;
    }
    for (auto next = std::ranges::upper_bound(state.releases, state.acquired, {}, &Release::serial); next < end;
         ++next) {
        actor.learn(next->clock, {next->routes.data(), next->routes.size()});
        observe({next->routes.data(), next->routes.size()});
        state.acquired = next->serial;
    }
}

void Signals::observe(std::span<const Tick> routes) {
    for (const Tick& tick : routes) {
        uint32_t& time = observed_[tick.component];
        time = std::max(time, tick.time);
    }
}

uint32_t Signals::observed(Component route) const {
    const auto found = observed_.find(route);
    return found != observed_.end() ? found->second : 0;
}

bool Signals::is_watched(const NocPlace& word) const {
    const auto found = words_.find(key_of(word));
    return found != words_.end() && found->second.is_watched;
}

std::optional<Access> Signals::signaller(const Actor& waiter, uint64_t address) const {
    const auto found = words_.find(key_of({false, waiter.core, address}));
    if (found == words_.end()) {
        return std::nullopt;
    }
    const Access& last = found->second.last.actor != waiter.id ? found->second.last : found->second.last_remote;
    return last.time != 0 ? std::optional(last) : std::nullopt;
}

}  // namespace tilework::check
