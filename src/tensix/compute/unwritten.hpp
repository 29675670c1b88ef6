#pragma once

// Which lanes of a tile depend on memory that nothing wrote. Only a listener ever says that some do, so in other runs
// every set is empty and costs a test.

#include <array>

#include "tilework/format/constants.hpp"
#include "tilework/tensix/compute/abi.h"
#include "tilework/tensix/listener.hpp"
#include "tilework/tile/lanes.hpp"

namespace tilework::compute {

/// A word for each row, with a bit for each column.
using LaneSet = std::array<uint32_t, kTileSide>;

LaneSet top_left_lanes(uint32_t rows, uint32_t cols);
LaneSet lanes_of_faces(uint32_t faces);
LaneSet result_lanes(TwReduce dim);

class Unwritten {
public:
    Unwritten() = default;
    Unwritten(Origin origin, const LaneSet& lanes);

    explicit operator bool() const { return origin_ != 0; }
    /// Of some of the lanes; a tile keeps only one.
    Origin origin() const { return origin_; }
    const LaneSet& lanes() const { return lanes_; }
    bool has(size_t row, size_t col) const { return ((lanes_[row] >> col) & 1) != 0; }

    Unwritten& operator|=(const Unwritten& other) {
        if (other) {
            include(other);
        }
        return *this;
    }
    Unwritten inside(const LaneSet& kept) const;
    Unwritten outside(const LaneSet& dropped) const;

    // These mirror what is done to the values.
    void broadcast(TwBroadcast broadcast, uint32_t row);
    void transpose(uint32_t modes);

private:
    void include(const Unwritten& other);

    Origin origin_ = 0;
    LaneSet lanes_{};
};

/// An operand: its values, and which of them mean nothing.
struct TileView {
    const Lane* lanes;
    const Unwritten& unwritten;
};

// What is unwritten in a result. Each must be called while the operands still hold their values.

/// Multiplying by an initialised zero, or adding an initialised infinity, gives an initialised result whatever the
/// other operand holds. That is how kernels mask padding.
Unwritten unwritten_after(TwBinaryOp op, LaneKind kind, TileView a, TileView b);
Unwritten unwritten_after_matmul(LaneKind kind, TileView left, TileView right);
/// Only the first `rows` by `cols` values count, and only the weights that they meet.
Unwritten unwritten_after_reduction(TwReduce dim, TileView values, uint32_t rows, uint32_t cols, TileView scaler);
Unwritten unwritten_after_choice(LaneKind kind, TileView condition, const Unwritten& if_true,
                                 const Unwritten& if_false);

}  // namespace tilework::compute
