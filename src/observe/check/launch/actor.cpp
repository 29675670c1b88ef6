#include "tilework/observe/check/launch/actor.hpp"

namespace tilework::check {

Clock Actor::knowledge() const {
    Clock all = clock;
    if (computes()) {
        all.join(pack);
    }
    return all;
}

void Actor::learn(const Clock& other, std::span<const Tick> also) {
    clock.join(other, also);
    if (computes()) {
        pack.join(other, also);
    }
}

void Actor::tick() {
    clock.set_local(own_thread(), ++now);
    if (computes()) {
        clock.set_local(kUnpack, now);
        pack.set_local(kPack, now);
        pack.set_local(kComputeCode, now);
    }
}

std::string Actor::describe() const {
    return fmt::format("{} on core ({}, {}){}", image->name(), logical.x, logical.y,
                       names_its_chip ? fmt::format(" of chip {}", chip) : "");
}

}  // namespace tilework::check
