// Packets land at once. They need no rounds of their own, since the chips of a launch share one scheduler.

#include <atomic>
#include <boost/container/static_vector.hpp>
#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/card/links.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/fabric_abi.h"

namespace tilework {
namespace {

using Chips = boost::container::static_vector<uint32_t, 256>;

/// The fabric as a kernel's chip sees it. Chips are numbered by their places in the whole mesh.
struct Fabric {
    Processor& processor;
    const MeshDevice& whole;
    Links links;

    uint32_t own_chip() const { return chip_with_id(processor.core().chip().id()); }

    uint32_t chip_with_id(uint32_t id) const {
        const std::optional<uint32_t> place = whole.place_of_chip(id);
        if (!place) {
            processor.fail("it names chip {} of the fabric, which is not in the mesh that was opened", id);
        }
        return *place;
    }

    Heading heading_of(uint32_t channel) const {
        const auto heading = links.heading_to_neighbour(own_chip(), chip_with_id(channel >> TW_LINK_BITS));
        if (!heading) {
            processor.fail(
                "its fabric connection is to chip {}, which is no neighbour: its arguments are another chip's, or are "
                "read from the wrong index",
                channel >> TW_LINK_BITS);
        }
        return *heading;
    }

    uint32_t step_on(uint32_t chip, Heading heading) const {
        const std::optional<uint32_t> next = links.next(chip, heading);
        if (!next) {
            processor.fail("the packet's route goes past the edge of the mesh, beyond chip {}", whole.id_of_chip(chip));
        }
        return *next;
    }
};

Fabric fabric_of(Processor& processor) {
    MeshDevice& device = processor.core().chip().device();
    const tt::tt_fabric::FabricConfig config = device.state().options().fabric;
    if (config == tt::tt_fabric::FabricConfig::DISABLED) {
        processor.fail("it uses the fabric, which is off: call set_fabric_config before opening the mesh");
    }
    const MeshDevice& whole = *device.whole_mesh();
    return {processor, whole, {whole.shape(), config}};
}

/// Each submesh has memory of its own. A chip outside the sender's is taken to be the newest other one's.
std::pair<const MeshDevice*, uint32_t> owner_of(const Fabric& fabric, uint32_t chip) {
    MeshDevice& own = fabric.processor.core().chip().device();
    const auto id = static_cast<uint32_t>(fabric.whole.id_of_chip(chip));
    if (const std::optional<uint32_t> place = own.place_of_chip(id)) {
        return {&own, *place};
    }
    for (const auto& other : own.other_submeshes()) {
        if (const std::optional<uint32_t> place = other->place_of_chip(id)) {
            return {other.get(), *place};
        }
    }
    fabric.processor.fail("the packet is for chip {}, which is in no open submesh", id);
}

FabricPort& open_port(Processor& processor, uint32_t channel) {
    const auto port = std::ranges::find(processor.ports(), channel, &FabricPort::channel);
    if (port == processor.ports().end()) {
        processor.fail("it uses a fabric connection that is not open");
    }
    return *port;
}

/// A spine to the north or south, if there is one, with a branch to the east and west from each of its chips.
Chips rectangle(const Fabric& fabric, uint32_t reaches) {
    const auto walk = [&](Chips& chips, uint32_t chip, Heading heading) {
        for (uint32_t left = reaches >> (8 * static_cast<uint32_t>(heading)) & 0xFF; left != 0; --left) {
            if (chips.size() == Chips::static_capacity) {
                fabric.processor.fail("the packet's route goes round the mesh more than once");
            }
            chips.push_back(chip = fabric.step_on(chip, heading));
        }
    };
    const uint32_t own = fabric.own_chip();
    Chips chips;
    walk(chips, own, Heading::North);
    walk(chips, own, Heading::South);
    for (const uint32_t root : chips.empty() ? Chips{own} : Chips(chips)) {
        walk(chips, root, Heading::East);
        walk(chips, root, Heading::West);
    }
    return chips;
}

Chips destinations_of(const Fabric& fabric, uint32_t channel, const TwPacket& packet) {
    const auto& [processor, whole, links] = fabric;
    const Heading heading = fabric.heading_of(channel);
    uint32_t chip = fabric.own_chip();
    if (packet.route_kind == TW_ROUTE_RECTANGLE) {
        return rectangle(fabric, packet.route);
    }
    uint32_t hops = packet.route_kind == TW_ROUTE_HOPS ? packet.route : 0;
    if (packet.route_kind == TW_ROUTE_CHIP) {
        const uint32_t target = fabric.chip_with_id(packet.route);
        const uint32_t distance = links.distance(chip, target);
        if (links.is_2d() && links.distance(fabric.step_on(chip, heading), target) < distance) {
            return {target};
        }
        if (links.is_2d()) {
            processor.fail("the packet is for chip {}, but its connection leads away from there", packet.route);
        }
        hops = distance != 0 ? 1U << (distance - 1) : 0;
    }
    if (hops == 0) {
        processor.fail("the packet's header has no route, or one of no hops");
    }
    Chips chips;
    for (; hops != 0; hops >>= 1) {
        chip = fabric.step_on(chip, heading);
        if ((hops & 1) != 0) {
            chips.push_back(chip);
        }
    }
    return chips;
}

void deliver_part(Processor& processor, const FabricPort& port, const MeshDevice& mesh, uint32_t chip,
                  const TwPacketPart& part, uint32_t offset) {
    const Chip& own = processor.core().chip();
    const NocAddress at(part.address);
    const std::optional<NocPlace> place = own.place_of(at.x, at.y, at.address);
    const uint32_t bytes = part.kind == TW_PART_WRITES ? part.amount : uint32_t{sizeof(uint32_t)};
    if (!place || own.memory_at(*place, bytes) == nullptr) {
        processor.fail("the packet's {} B at address {:#x} of NoC node ({}, {}) lie in no core's L1 and no DRAM bank",
                       bytes, at.address, at.x, at.y);
    }
    if (part.kind != TW_PART_WRITES && place->address % sizeof(uint32_t) != 0) {
        processor.fail("a semaphore's address must be a multiple of 4");
    }
    if (processor.listener() != nullptr) {
        processor.listener()->delivers(
            processor, {port.channel, &mesh, chip, *place, part.kind, port.source + offset, bytes, part.amount});
    }
    if (ProcessorLog* log = processor.log(); log != nullptr && part.kind != TW_PART_WRITES && &mesh == &own.device()) {
        const auto columns = static_cast<int>(mesh.num_cols());
        const auto [to, from] =
            std::pair(std::div(static_cast<int>(chip), columns), std::div(static_cast<int>(own.index()), columns));
        log->add_signal(chip, *place, part.kind == TW_PART_SETS ? 1 : part.amount,
                        std::abs(to.quot - from.quot) + std::abs(to.rem - from.rem), processor.call_site());
    }
    std::byte* memory =
        mesh.state().memory(chip, place->in_dram ? BufferType::DRAM : BufferType::L1).at(place->bank, place->address);
    if (part.kind == TW_PART_WRITES) {
        std::memcpy(memory, port.payload.data() + offset, bytes);
    } else if (const std::atomic_ref word(*reinterpret_cast<uint32_t*>(memory)); part.kind == TW_PART_SETS) {
        word = part.amount;
    } else {
        word += part.amount;
    }
}

void announce_source(Processor& processor, uint32_t from, uint32_t bytes, uint32_t route) {
    if (processor.listener() != nullptr) {
        processor.listener()->sends_to_router(processor, from, bytes, NocRoute(route));
    }
}

}  // namespace
}  // namespace tilework

using namespace tilework;

void tw_fabric_step(uint32_t channel, TwChannelStep step) {
    Processor& processor = TILEWORK_CALLER;
    std::vector<FabricPort>& ports = processor.ports();
    if (step == TW_OPENS) {
        fabric_of(processor).heading_of(channel);
        if (std::ranges::count(ports, channel, &FabricPort::channel) != 0) {
            processor.fail("it opens its fabric connection to chip {} twice", channel >> TW_LINK_BITS);
        }
        ports.push_back({channel});
    } else if (const FabricPort& port = open_port(processor, channel); step == TW_CLOSES) {
        ports.erase(ports.begin() + (&port - ports.data()));
    }
    if (processor.listener() != nullptr) {
        processor.listener()->steps_channel(processor, channel, step);
    }
}

void tw_fabric_load(uint32_t channel, uint32_t from, uint32_t bytes, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    FabricPort& port = open_port(processor, channel);
    if (const uint32_t most = processor.core().chip().device().state().options().packet_payload; bytes > most) {
        processor.fail("its packet has {} B, and the fabric's hold at most {}", bytes, most);
    }
    announce_source(processor, from, bytes, route);
    const std::byte* source = processor.l1(from, bytes);
    port.source = from;
    port.payload.assign(source, source + bytes);
    processor.count(Counter::BytesWritten, bytes);
}

void tw_fabric_send(uint32_t channel, uint32_t header, uint32_t header_bytes, const TwPacket* packet, uint32_t route) {
    Processor& processor = TILEWORK_CALLER;
    FabricPort& port = open_port(processor, channel);
    const std::span parts(packet->parts, std::min<size_t>(packet->part_count, TW_MOST_PACKET_PARTS));
    uint64_t written = 0;
    for (const TwPacketPart& part : parts) {
        written += part.kind == TW_PART_WRITES ? part.amount : 0;
    }
    // Kernels round a header's size up to the alignment, and not what they load.
    if (written > round_up(port.payload.size(), processor.core().chip().spec().dram_alignment)) {
        processor.fail("the packet's header announces {} B, but {} B were sent for it", written, port.payload.size());
    }
    port.payload.resize(std::max<size_t>(port.payload.size(), written));
    announce_source(processor, header, header_bytes, route);
    if (std::ranges::any_of(parts, [](const TwPacketPart& part) { return part.kind != TW_PART_WRITES; })) {
        processor.keep_pace();
    }
    if (processor.listener() != nullptr) {
        processor.listener()->fills_slot(processor, channel);
    }
    processor.log_event(KernelEvent::Kind::FabricSend, static_cast<uint32_t>(written + header_bytes), channel);
    const Fabric fabric = fabric_of(processor);
    for (const uint32_t destination : destinations_of(fabric, channel, *packet)) {
        const auto [mesh, chip] = owner_of(fabric, destination);
        uint32_t offset = 0;
        for (const TwPacketPart& part : parts) {
            deliver_part(processor, port, *mesh, chip, part, offset);
            offset += part.kind == TW_PART_WRITES ? part.amount : 0;
        }
    }
    port.payload.clear();
    processor.count(Counter::BytesWritten, header_bytes);
}

uint32_t tw_fabric_heading(uint32_t chip) {
    const Fabric fabric = fabric_of(TILEWORK_CALLER);
    return static_cast<uint32_t>(fabric.links.first_hop(fabric.own_chip(), fabric.chip_with_id(chip)));
}
