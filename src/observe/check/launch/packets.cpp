#include "tilework/observe/check/launch/packets.hpp"

namespace tilework::check {
namespace {

/// No router's channel has more slots than this.
constexpr uint32_t kMostSlots = 16;

}  // namespace

void PacketCheck::step(Actor& actor, const void* site, uint32_t channel, TwChannelStep step) {
    Channel& state = channel_of(actor, channel);
    state.unchecked_packets = 0;
    if (step == TW_OPENS) {
        open(actor, site, channel, state);
    } else if (step == TW_CLOSES) {
        state.holder = nullptr;
        state.closing = actor.access(Access::By::Store, actor.own_thread(), site);
    }
}

void PacketCheck::open(const Actor& actor, const void* site, uint32_t id, Channel& channel) {
    const Actor* other = std::exchange(channel.last_holder, &actor);
    const void* others_site = std::exchange(channel.opened_at, site);
    const bool is_taken = std::exchange(channel.holder, &actor) != nullptr;
    if (other == nullptr || other == &actor || (!is_taken && channel.closing.is_over_for(actor.clock))) {
        return;
    }
    reporter_.report(
        Kind::Race, actor, site,
        [&](Finding& finding) {
            finding.message =
                fmt::format("it opens link {} to chip {}, which another kernel may have open, and a link takes one",
                            id & ((1U << TW_LINK_BITS) - 1), id >> TW_LINK_BITS);
            finding.related = {{fmt::format("{} opens it here", other->describe()), place_of(other->at(others_site))}};
            finding.fix = "give each kernel a link of its own, or have one signal the other after it has closed";
        },
        others_site);
}

void PacketCheck::fills_slot(const Actor& actor, const void* site, uint32_t channel) {
    if (++channel_of(actor, channel).unchecked_packets > kMostSlots) {
        reporter_.report(Kind::NocProtocol, actor, site, [](Finding& finding) {
            finding.message = "it sends more packets than the router has slots without looking for a free one";
            finding.fix = "call wait_for_empty_write_slot() before each packet";
        });
    }
}

Component PacketCheck::route_of(const Actor& actor, const Delivery& delivery, const NocPlace* destination) {
    const uint32_t node = destination == nullptr ? UINT32_MAX : (destination->in_dram ? 256 : 0) + destination->bank;
    const auto [found, is_new] = routes_.try_emplace({actor.id, delivery.channel, delivery.chip, node});
    if (is_new) {
        found->second = component(actor.node, kFirstFabricSlot + routes_of_node_[actor.node]++);
    }
    return found->second;
}

void PacketCheck::check_target(const Actor& actor, const void* site, const Delivery& delivery, const Bytes& bytes,
                               const ChipCheck& to) {
    if (delivery.kind == TW_PART_WRITES && (delivery.place.address % kL1Alignment != 0)) {
        reporter_.report(Kind::Misaligned, actor, site, [&](Finding& finding) {
            finding.message = fmt::format("a packet's destination must be a multiple of {}, and this is {:#x}",
                                          kL1Alignment, delivery.place.address);
        });
    }
    const bool is_the_programs =
        bytes.area != nullptr ? bytes.area->lasts_one_launch : to.memory.is_semaphore(delivery.place);
    if (!is_the_programs || actor.clock.has_seen(to.started, 1)) {
        return;
    }
    reporter_.report(Kind::Race, actor, site, [&](Finding& finding) {
        finding.message = fmt::format("this packet goes into {} of a chip that may not have started the program yet",
                                      bytes.area != nullptr ? bytes.area->region->name : "a semaphore");
        finding.fix = "use a global semaphore or a tensor, or first wait for a signal from that chip";
    });
}

void PacketCheck::deliver(Actor& actor, const void* site, const Delivery& delivery, ChipCheck& from, ChipCheck& to) {
    // What a chip outside the launch keeps in L1 for a program of its own is not known here.
    const bool is_known = to.started != 0 || delivery.place.in_dram;
    const Bytes bytes = to.memory.locate(actor, site, delivery.place, delivery.bytes,
                                         is_known ? "sends a packet that writes" : nullptr);
    check_target(actor, site, delivery, bytes, to);
    const Access access{site,
                        actor.now,
                        route_of(actor, delivery, nullptr),
                        route_of(actor, delivery, &delivery.place),
                        actor.id,
                        Access::By::PacketInto};
    const bool adds = delivery.kind >= TW_PART_ADDS;
    if (adds && bytes.area != nullptr) {
        bytes.area->shadow.make_flag(bytes.bank, bytes.offset, bytes.length);
    }
    to.memory.record(bytes, access, actor.clock);
    if (delivery.kind == TW_PART_WRITES) {
        const NocPlace source{false, actor.core, delivery.source};
        to.memory.copy_state(from.memory.locate(actor, site, source, delivery.bytes, nullptr), bytes, actor, site);
        channel_of(actor, delivery.channel)
            .sent.insert_or_assign({delivery.chip, access.route}, Sent{&actor, access, &to});
        return;
    }
    if (!adds) {
        to.memory.copy_state({}, bytes, actor, site);
    }
    if (!delivery.place.in_dram) {
        const uint32_t before = to.memory.word_at(delivery.place);
        to.semaphores.changes(delivery.place, {access, adds, before, delivery.amount + (adds ? before : 0)},
                              to.memory.is_flag(delivery.place, bytes));
        signal(actor, delivery, access, to);
    }
}

void PacketCheck::signal(Actor& actor, const Delivery& delivery, const Access& access, ChipCheck& to) {
    const bool flushes = delivery.kind != TW_PART_ADDS;
    Clock known = actor.clock;
    std::map<Component, uint32_t> cleared{{access.route, actor.now}};
    for (auto& [key, sent] : channel_of(actor, delivery.channel).sent) {
        if (key.first != delivery.chip || !(flushes || key.second == access.route)) {
            continue;
        }
        sent.signal = sent.signal.value_or(delivery.place);
        if (sent.actor->node == actor.node) {
            cleared.try_emplace(sent.access.route, sent.access.time);
        } else {
            // It is from a core that had the link before.
            known.advance({sent.access.route, sent.access.time});
            observed_[sent.access.route] = sent.access.time;
        }
    }
    if (flushes) {
        cleared[access.done] = actor.now;
    }
    std::vector<Tick> routes;
    routes.reserve(cleared.size());
    for (const auto& [route, time] : cleared) {
        routes.push_back({route, time});
    }
    const bool adds = delivery.kind != TW_PART_SETS;
    to.signals.release(std::move(known), delivery.place, access,
                       adds ? std::optional(to.memory.word_at(delivery.place)) : std::nullopt, routes);
    actor.tick();
}

void PacketCheck::finish() {
    for (const auto& [key, channel] : channels_) {
        if (channel.holder != nullptr) {
            reporter_.report(Kind::NocProtocol, *channel.holder, channel.opened_at, [](Finding& finding) {
                finding.message = "this fabric connection is never closed, so the next kernel to open it hangs";
                finding.fix = "call close() before the kernel returns";
            });
        }
        for (const auto& entry : channel.sent) {
            const Sent& sent = entry.second;
            // A signal that nobody watches in this launch is for a later one.
            if (sent.chip->started == 0 || observed_[sent.access.route] >= sent.access.time ||
                (sent.signal && !sent.chip->signals.is_watched(*sent.signal))) {
                continue;
            }
            reporter_.report(Kind::MissingBarrier, *sent.actor, sent.access.site, [](Finding& finding) {
                finding.message = "this packet may still be in flight when the program ends on the chip that it is for";
                finding.fix =
                    "follow the data with an increment that flushes, on the same connection, and wait for it on that "
                    "chip";
            });
        }
    }
}

}  // namespace tilework::check
