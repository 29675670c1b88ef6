#include "tilework/card/fabric.hpp"

#include <atomic>

namespace tt::tt_fabric {
namespace {

std::atomic<FabricConfig> fabric_config = FabricConfig::DISABLED;
std::atomic<uint32_t> packet_payload = tilework::kPacketPayload;

}  // namespace

void SetFabricConfig(FabricConfig config) {
    fabric_config = config;
    packet_payload = tilework::kPacketPayload;
}

FabricConfig GetFabricConfig() { return fabric_config; }
size_t get_tt_fabric_max_payload_size_bytes() { return packet_payload; }
size_t get_tt_fabric_packet_header_size_bytes() { return is_2d_fabric(fabric_config) ? 96 : 48; }

}  // namespace tt::tt_fabric

void tilework::set_packet_payload(uint32_t bytes) { tt::tt_fabric::packet_payload = bytes; }
