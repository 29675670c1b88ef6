#include "tilework/card/links.hpp"

#include <cstdlib>

namespace tilework {

using tt::tt_fabric::FabricConfig;

Links::Links(const MeshShape& mesh, FabricConfig config)
    : rows_(mesh.as_shape().from_end(2)), cols_(mesh.as_shape().from_end(1)), is_2d_(is_2d_fabric(config)) {
    const bool both_wrap = config == FabricConfig::FABRIC_1D_RING || config == FabricConfig::FABRIC_2D_TORUS_XY;
    rows_wrap_ = rows_ > 2 && (both_wrap || config == FabricConfig::FABRIC_2D_TORUS_Y);
    cols_wrap_ = cols_ > 2 && (both_wrap || config == FabricConfig::FABRIC_2D_TORUS_X);
}

std::optional<uint32_t> Links::next(uint32_t chip, Heading heading) const {
    const bool is_along_a_row = heading == Heading::East || heading == Heading::West;
    const bool rises = heading == Heading::East || heading == Heading::South;
    const uint32_t length = is_along_a_row ? cols_ : rows_;
    const uint32_t at = is_along_a_row ? chip % cols_ : chip / cols_;
    if (at == (rises ? length - 1 : 0) && !(is_along_a_row ? cols_wrap_ : rows_wrap_)) {
        return std::nullopt;
    }
    const uint32_t to = (at + (rises ? 1 : length - 1)) % length;
    return is_along_a_row ? chip - at + to : to * cols_ + chip % cols_;
}

std::optional<Heading> Links::heading_to_neighbour(uint32_t from, uint32_t to) const {
    return distance(from, to) == 1 ? std::optional(first_hop(from, to)) : std::nullopt;
}

int Links::steps(uint32_t from, uint32_t to, uint32_t length, bool wraps) {
    const int direct = static_cast<int>(to) - static_cast<int>(from);
    const int round = direct - (direct > 0 ? 1 : -1) * static_cast<int>(length);
    return wraps && std::abs(round) < std::abs(direct) ? round : direct;
}

Heading Links::first_hop(uint32_t from, uint32_t to) const {
    if (const int down = steps(from / cols_, to / cols_, rows_, rows_wrap_); down != 0) {
        return down > 0 ? Heading::South : Heading::North;
    }
    return steps(from % cols_, to % cols_, cols_, cols_wrap_) > 0 ? Heading::East : Heading::West;
}

uint32_t Links::distance(uint32_t from, uint32_t to) const {
    return std::abs(steps(from / cols_, to / cols_, rows_, rows_wrap_)) +
           std::abs(steps(from % cols_, to % cols_, cols_, cols_wrap_));
}

}  // namespace tilework
