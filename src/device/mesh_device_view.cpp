#include "tilework/device/mesh_device.hpp"

namespace tt::tt_metal::distributed {

const MeshShape& MeshDeviceView::shape() const { return mesh_->shape(); }

IDevice* MeshDeviceView::get_device(const MeshCoordinate& chip) const { return mesh_->get_device(chip); }

tt_fabric::FabricNodeId MeshDeviceView::get_fabric_node_id(const MeshCoordinate& chip) const {
    return mesh_->get_fabric_node_id(chip);
}

MeshCoordinate MeshDeviceView::find_device(ChipId id) const {
    const MeshCoordinateRange all(shape());
    const auto found = std::ranges::find(all, id, [&](const MeshCoordinate& chip) { return get_device(chip)->id(); });
    CARD_REQUIRES(found != all.end(), "Device not found in mesh: {}", id);
    return *found;
}

std::vector<MeshCoordinate> MeshDeviceView::get_ring_coordinates() const {
    const size_t bottom = num_rows() - 1;
    const size_t right = num_cols() - 1;
    std::vector<MeshCoordinate> ring;
    for (size_t col = 0; col <= right; ++col) {
        ring.emplace_back(0, col);
    }
    for (size_t row = 1; row <= bottom; ++row) {
        ring.emplace_back(row, right);
    }
    for (size_t col = right; bottom != 0 && col > 0; --col) {
        ring.emplace_back(bottom, col - 1);
    }
    for (size_t row = bottom; right != 0 && row > 1; --row) {
        ring.emplace_back(row - 1, 0);
    }
    return ring;
}

MeshDeviceView::Chips MeshDeviceView::chips_at(std::span<const MeshCoordinate> places) const {
    Chips chips(places.size());
    std::ranges::transform(places, chips.begin(), [&](const MeshCoordinate& chip) { return get_device(chip); });
    return chips;
}

MeshDeviceView::Nodes MeshDeviceView::nodes_at(std::span<const MeshCoordinate> places) const {
    Nodes nodes(places.size());
    std::ranges::transform(places, nodes.begin(), [&](const MeshCoordinate& chip) { return get_fabric_node_id(chip); });
    return nodes;
}

}  // namespace tt::tt_metal::distributed
