#pragma once

#include "tilework/tensix/compute/operand.hpp"

namespace tilework::compute {

/// Consecutive steps of one block product, put off so that the sums stay in registers across them. It notes only where
/// the operands lie, so it must run before the kernel does anything else. The result is the same to the bit.
class ProductBatch {
public:
    /// One step of the inner dimension, for `rows` by `cols` tiles of DST from `dst` on.
    struct Step {
        const Operand& a;
        const Operand& b;
        uint32_t tile_a;
        uint32_t tile_b;
        uint32_t a_row_stride;
        uint32_t dst;
        uint32_t rows;
        uint32_t cols;
    };
    /// Of full tiles of floats, in a block that fits DST.
    void add(const Step& step, Dst& dst);

    void run() {
        if (steps_ != 0) {
            multiply();
        }
    }

private:
    static constexpr uint32_t kMostSteps = 4;

    struct Shape {
        DataFormat left;
        DataFormat right;
        uint32_t dst;
        uint32_t rows;
        uint32_t cols;

        bool operator==(const Shape&) const = default;
    };
    using Tiles = std::array<std::array<const std::byte*, kMostSteps>, kMostDstTiles>;

    void multiply();

    uint32_t steps_ = 0;
    Shape shape_{};
    Tiles left_;
    Tiles right_;
    std::array<Lane*, kMostDstTiles> sums_;
};

}  // namespace tilework::compute
