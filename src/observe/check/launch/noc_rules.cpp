#include "tilework/observe/check/launch/noc_rules.hpp"

namespace tilework::check {
namespace {

/// Wormhole's cores also have translated coordinates, which start here.
constexpr uint8_t kFirstTranslated = 16;

}  // namespace

void NocRules::complain(const Actor& actor, const void* site, std::string message, std::string_view fix,
                        const void* link) {
    reporter_.report(Kind::NocProtocol, actor, site, [&](Finding& finding) {
        finding.message = std::move(message);
        finding.fix = fix;
        if (link != nullptr) {
            finding.related = {{"the link was begun here", place_of(actor.at(link))}};
        }
    });
}

void NocRules::check(const Actor& actor, const void* site, const Transfer& transfer, const Chip& chip) {
    check_packet(actor, site, transfer, chip.spec());
    if (transfer.announced) {
        check_corners(actor, site, transfer, chip);
    }
    if (transfer.route.is_linked || !open_links_.empty()) {
        check_link(actor, site, transfer);
    }
}

void NocRules::check_packet(const Actor& actor, const void* site, const Transfer& transfer, const ChipSpec& chip) {
    const uint32_t most = chip.arch == ARCH::BLACKHOLE ? 16384 : 8192;
    const bool is_a_word = transfer.kind == Transfer::Kind::Word || transfer.kind == Transfer::Kind::Increment;
    if (transfer.bytes == 0) {
        complain(actor, site, "it starts a transfer of no bytes, which the NoC does not take for an empty one",
                 "leave the call out when the size is zero");
    } else if (transfer.route.is_one_packet && transfer.bytes > most) {
        complain(
            actor, site,
            fmt::format("it sends {} B as one packet, and a packet of {} holds {}", transfer.bytes, chip.arch, most),
            "use the call without _one_packet or a largest size, which cuts a transfer into packets");
    } else if (transfer.route.has_bad_transaction) {
        complain(actor, site, "its transaction id is above 15", "use ids from 0 to 15, and wrap round");
    } else if (is_a_word && !transfer.remote.empty() && transfer.remote.front().in_dram) {
        complain(actor, site,
                 fmt::format("it sends {} to DRAM, and only L1 takes one",
                             transfer.kind == Transfer::Kind::Word ? "an inline write" : "an atomic increment"),
                 "keep the word in L1, or write it from there with noc_async_write");
    }
}

void NocRules::check_corners(const Actor& actor, const void* site, const Transfer& transfer, const Chip& chip) {
    const NocAddress at(transfer.noc_address);
    const auto rectangle = [&] {
        return fmt::format("this multicast runs from ({}, {}) to ({}, {})", at.other_x, at.other_y, at.x, at.y);
    };
    const bool goes_backward =
        transfer.route.noc == 0 ? at.other_x > at.x || at.other_y > at.y : at.other_x < at.x || at.other_y < at.y;
    if (chip.kind_at(at.x, at.y) == Chip::NodeKind::Dram ||
        chip.kind_at(at.other_x, at.other_y) == Chip::NodeKind::Dram) {
        complain(actor, site, rectangle() + ", and one of those corners is DRAM", "make both corners worker cores");
    } else if (chip.spec().arch == ARCH::WORMHOLE_B0 && (at.x < kFirstTranslated) != (at.other_x < kFirstTranslated)) {
        complain(actor, site, rectangle() + ", which mixes physical and translated coordinates",
                 "take both corners from worker_core_from_logical_core");
    } else if (goes_backward && !transfer.wraps) {
        complain(actor, site,
                 fmt::format("{}, against the direction of NoC {}, so on a card its rectangle wraps round the chip",
                             rectangle(), transfer.route.noc),
                 "give the lowest corner first on NoC 0, and the highest first on NoC 1");
    }
}

void NocRules::check_link(const Actor& actor, const void* site, const Transfer& transfer) {
    const uint64_t rectangle = transfer.noc_address >> 36;
    const std::pair key(&actor, transfer.route.noc);
    const auto open = open_links_.find(key);
    if (open != open_links_.end() && (!transfer.announced || open->second.rectangle != rectangle)) {
        complain(actor, site,
                 fmt::format("it starts a transfer to {} while a linked multicast holds NoC {}, which hangs a card",
                             transfer.announced ? "other cores" : "one node", transfer.route.noc),
                 "first end the link, with a multicast to the same cores that is not linked", open->second.site);
    }
    if (transfer.route.is_linked) {
        open_links_[key] = {site, rectangle};
    } else if (open != open_links_.end()) {
        open_links_.erase(open);
    }
}

void NocRules::finish() {
    for (const auto& [key, link] : open_links_) {
        complain(*key.first, link.site,
                 "nothing ends this linked multicast, so its path through the NoC stays reserved",
                 "pass linked = false to the last multicast");
    }
}

}  // namespace tilework::check
