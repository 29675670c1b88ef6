#pragma once

#include <variant>

#include "tilework/card/mesh_coord.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {
namespace distributed {

struct MeshMapperConfig {
    struct Replicate {
        bool operator==(const Replicate&) const = default;
    };
    struct Shard {
        int dim = 0;
        bool operator==(const Shard&) const = default;
    };
    using Placement = std::variant<Replicate, Shard>;

    /// One for each axis of the mesh, or of the override.
    std::vector<Placement> placements{};
    /// A rectangle of the mesh if it fits as one, and otherwise the first chips in row-major order.
    std::optional<MeshShape> mesh_shape_override{};
};

}  // namespace distributed

/// How a tensor is spread over a mesh, as users' ops see it.
class TensorTopology {
public:
    using Placements = std::vector<distributed::MeshMapperConfig::Placement>;
    using Coordinate = distributed::MeshCoordinate;

    TensorTopology() : TensorTopology(distributed::MeshShape(1), Placements(1), {Coordinate(0, 0)}) {}
    TensorTopology(const distributed::MeshShape& distribution_shape, Placements placements,
                   std::vector<Coordinate> mesh_coords)
        : shape_(distribution_shape), placements_(std::move(placements)), coords_(std::move(mesh_coords)) {}

    const distributed::MeshShape& distribution_shape() const { return shape_; }
    const Placements& placements() const { return placements_; }
    /// The chip of each part, parts in row-major order.
    const std::vector<Coordinate>& mesh_coords() const { return coords_; }

    Coordinate get_device_coord(const Coordinate& part) const { return coords_.at(part.to_linear_index(shape_)); }
    std::optional<Coordinate> get_tensor_coord(const Coordinate& chip) const {
        const auto found = std::ranges::find(coords_, chip);
        if (found == coords_.end()) {
            return std::nullopt;
        }
        return distributed::MeshCoordinateRange(shape_).begin()[found - coords_.begin()];
    }
    Coordinate get_neighbor(const Coordinate& part, int32_t offset, int32_t axis) const {
        return part.get_neighbor(shape_, offset, axis).value_or(part);
    }
    bool operator==(const TensorTopology&) const = default;

private:
    distributed::MeshShape shape_;
    Placements placements_;
    std::vector<Coordinate> coords_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
