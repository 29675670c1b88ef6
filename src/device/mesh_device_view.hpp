#pragma once

#include "tilework/card/fabric.hpp"
#include "tilework/card/mesh_coord.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

class IDevice;

namespace distributed {

class MeshDevice;

/// A mesh's chips by row, by column and around its edge.
class MeshDeviceView {
public:
    using Chips = std::vector<IDevice*>;
    using Nodes = std::vector<tt_fabric::FabricNodeId>;

    explicit MeshDeviceView(const MeshDevice& mesh) : mesh_(&mesh) {}

    const MeshShape& shape() const;
    size_t num_rows() const { return shape().as_shape().from_end(2); }
    size_t num_cols() const { return shape().as_shape().from_end(1); }
    size_t num_devices() const { return shape().mesh_size(); }
    size_t size() const { return num_devices(); }
    bool is_mesh_2d() const { return shape().dims() == 2; }
    bool contains(const MeshCoordinate& chip) const { return chip.row() < num_rows() && chip.col() < num_cols(); }
    bool is_local(const MeshCoordinate& chip) const { return contains(chip); }
    MeshCoordinateRange get_local_mesh_coord_range() const { return MeshCoordinateRange(shape()); }
    MeshCoordinate find_device(ChipId id) const;

    IDevice* get_device(const MeshCoordinate& chip) const;
    Chips get_devices(const MeshCoordinateRange& range) const { return chips_at(range); }
    Chips get_devices() const { return chips_at(MeshCoordinateRange(shape())); }
    Chips get_devices_on_row(size_t row) const { return chips_at(row_at(row)); }
    Chips get_devices_on_column(size_t col) const { return chips_at(column_at(col)); }
    Chips get_ring_devices() const { return chips_at(get_ring_coordinates()); }

    tt_fabric::FabricNodeId get_fabric_node_id(const MeshCoordinate& chip) const;
    Nodes get_fabric_node_ids(const MeshCoordinateRange& range) const { return nodes_at(range); }
    Nodes get_fabric_node_ids() const { return nodes_at(MeshCoordinateRange(shape())); }
    Nodes get_fabric_node_ids_on_row(size_t row) const { return nodes_at(row_at(row)); }
    Nodes get_fabric_node_ids_on_column(size_t col) const { return nodes_at(column_at(col)); }
    Nodes get_ring_fabric_node_ids() const { return nodes_at(get_ring_coordinates()); }

    /// Clockwise around the edge, from the first chip.
    std::vector<MeshCoordinate> get_ring_coordinates() const;

private:
    MeshCoordinateRange row_at(size_t row) const { return {{row, 0}, {row, num_cols() - 1}}; }
    MeshCoordinateRange column_at(size_t col) const { return {{0, col}, {num_rows() - 1, col}}; }
    Chips chips_at(std::span<const MeshCoordinate> places) const;
    Nodes nodes_at(std::span<const MeshCoordinate> places) const;

    const MeshDevice* mesh_;
};

}  // namespace distributed
}  // namespace tt::tt_metal

#pragma GCC visibility pop
