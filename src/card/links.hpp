#pragma once

#include <optional>

#include "tilework/card/fabric.hpp"
#include "tilework/card/mesh_coord.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// In the order of upstream's `eth_chan_directions`.
enum class Heading : uint8_t { East, West, North, South };

/// The fabric's links between a mesh's chips, which are numbered in row-major order.
class Links {
public:
    Links(const MeshShape& mesh, tt::tt_fabric::FabricConfig config);

    bool is_2d() const { return is_2d_; }
    /// None past the edge, unless the fabric closes that axis into a ring.
    std::optional<uint32_t> next(uint32_t chip, Heading heading) const;
    std::optional<Heading> heading_to_neighbour(uint32_t from, uint32_t to) const;
    /// A 2D fabric goes to the right row first.
    Heading first_hop(uint32_t from, uint32_t to) const;
    uint32_t distance(uint32_t from, uint32_t to) const;

private:
    /// Negative if the way back is the shorter.
    static int steps(uint32_t from, uint32_t to, uint32_t length, bool wraps);

    uint32_t rows_;
    uint32_t cols_;
    bool is_2d_;
    bool rows_wrap_;  // the last row is linked to the first
    bool cols_wrap_;
};

}  // namespace tilework

#pragma GCC visibility pop
