#pragma once

#include <map>

#include "tilework/observe/check/launch/chip_check.hpp"

namespace tilework::check {

/// Kernels' use of the fabric. One channel's packets reach a chip in order, and then go their own ways over its NoC:
/// only an increment that flushes, or one to the same core, shows that the earlier ones have landed.
class PacketCheck {
public:
    PacketCheck(Signals::Observed& observed, Reporter& reporter) : observed_(observed), reporter_(reporter) {}

    void step(Actor& actor, const void* site, uint32_t channel, TwChannelStep step);
    void fills_slot(const Actor& actor, const void* site, uint32_t channel);
    void deliver(Actor& actor, const void* site, const Delivery& delivery, ChipCheck& from, ChipCheck& to);
    /// After the last kernel has returned.
    void finish();

private:
    /// The latest data that an actor has sent to a chip on a channel.
    struct Sent {
        const Actor* actor;
        Access access;
        ChipCheck* chip;
        std::optional<NocPlace> signal{};  // the first word that was signalled behind it
    };
    struct Channel {
        const Actor* holder = nullptr;
        const void* opened_at = nullptr;
        const Actor* last_holder = nullptr;
        Access closing;
        uint32_t unchecked_packets = 0;
        std::map<std::pair<uint32_t, Component>, Sent> sent;  // by chip, and the route to its destination
    };

    Channel& channel_of(const Actor& actor, uint32_t channel) { return channels_[{actor.chip, channel}]; }
    /// Reaches a packet's time once it has landed. With no destination, it stands for all of the chip.
    Component route_of(const Actor& actor, const Delivery& delivery, const NocPlace* destination);
    void open(const Actor& actor, const void* site, uint32_t id, Channel& channel);
    void check_target(const Actor& actor, const void* site, const Delivery& delivery, const Bytes& bytes,
                      const ChipCheck& to);
    void signal(Actor& actor, const Delivery& delivery, const Access& access, ChipCheck& to);

    Signals::Observed& observed_;
    Reporter& reporter_;
    std::map<std::pair<int, uint32_t>, Channel> channels_;
    std::map<std::tuple<uint16_t, uint32_t, uint32_t, uint32_t>, Component> routes_;
    std::map<uint32_t, uint32_t> routes_of_node_;
};

}  // namespace tilework::check
