#include "tilework/observe/check/clock.hpp"

#include <algorithm>
#include <atomic>

namespace tilework::check {

uint32_t Clock::look_up(Component which) const {
    if (shared_ == nullptr) {
        return 0;
    }
    const auto found = std::ranges::lower_bound(shared_->ticks, which, {}, &Tick::component);
    return found != shared_->ticks.end() && found->component == which ? found->time : 0;
}

void Clock::advance(const Tick& tick) {
    if (const uint32_t slot = tick.component - component(core_, 0); slot < kCommonSlots) {
        local_[slot] = std::max(local_[slot], tick.time);
    } else {
        merge({&tick, 1}, nullptr);
    }
}

void Clock::join(const Clock& other, std::span<const Tick> also) {
    if (other.shared_ != nullptr && other.shared_ != shared_ && other.shared_->id != merged_[0] &&
        other.shared_->id != merged_[1]) {
        merge(other.shared_->ticks, other.shared_);
        merged_ = {other.shared_->id, merged_[0]};
    }
    if (other.core_ == core_) {
        const auto theirs = other.local_;  // a copy cannot overlap ours, so the loop is vectorized
        for (uint32_t slot = 0; slot < kCommonSlots; ++slot) {
            local_[slot] = std::max(local_[slot], theirs[slot]);
        }
        if (!also.empty()) {
            merge(also, nullptr);
        }
        return;
    }
    std::vector<Tick> ticks;
    ticks.reserve(kCommonSlots + also.size());
    for (uint32_t slot = 0; slot < kCommonSlots; ++slot) {
        if (other.local_[slot] != 0) {
            ticks.push_back({component(other.core_, slot), other.local_[slot]});
        }
    }
    ticks.insert(ticks.end(), also.begin(), also.end());
    merge(ticks, nullptr);
}

void Clock::merge(std::span<const Tick> ticks, const std::shared_ptr<const Shared>& whole) {
    for (auto own = std::ranges::lower_bound(ticks, component(core_, 0), {}, &Tick::component);
         own != ticks.end() && own->component < component(core_, kCommonSlots); ++own) {
        advance(*own);
    }
    const std::span<const Tick> known = shared_ != nullptr ? shared_->ticks : std::span<const Tick>();
    std::vector<Tick> joined(known.size() + ticks.size());
    auto out = joined.begin();
    auto ours = known.begin();
    bool knew_more = false;
    bool learns = false;
    for (const Tick& tick : ticks) {
        for (; ours != known.end() && ours->component < tick.component; knew_more = true) {
            *out++ = *ours++;
        }
        const uint32_t before = ours != known.end() && ours->component == tick.component ? (ours++)->time : 0;
        knew_more |= before > tick.time;
        learns |= before < tick.time;
        *out++ = {tick.component, std::max(before, tick.time)};
    }
    if (whole != nullptr && !knew_more && ours == known.end()) {
        shared_ = whole;
    } else if (learns) {
        static std::atomic<uint64_t> lists_made = 0;
        joined.erase(std::copy(ours, known.end(), out), joined.end());
        shared_ = std::make_shared<const Shared>(Shared{++lists_made, std::move(joined)});
    }
}

}  // namespace tilework::check
