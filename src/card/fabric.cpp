#include "tilework/card/fabric.hpp"

#include <atomic>

namespace tt::tt_fabric::TILEWORK_CURRENT {
namespace {

std::atomic<FabricConfig> fabric_config = FabricConfig::DISABLED;

}  // namespace

void SetFabricConfig(FabricConfig config) { fabric_config = config; }
FabricConfig GetFabricConfig() { return fabric_config; }

}  // namespace tt::tt_fabric::TILEWORK_CURRENT
