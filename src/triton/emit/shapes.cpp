#include <numeric>

#include "tilework/triton/emit/emitter.hpp"

namespace tilework::triton {
namespace {

/// The lowest bit that a dimension has in a position.
int first_bit_of(const Type& type, size_t dimension) {
    int bits = 0;
    for (const int64_t size : type.shape().subspan(dimension + 1)) {
        bits += static_cast<int>(bits_in(size));
    }
    return bits;
}

/// For each bit of a position in the op's operand, the bit of one in its result.
std::vector<int> bits_of_view(const Operation& op) {
    const Type& from = op.operands[0]->type;
    std::vector<int> bits(bits_in(from.size()));
    std::iota(bits.begin(), bits.end(), 0);
    const size_t rank = op.kind == OpKind::Broadcast || op.kind == OpKind::Trans ? from.shape().size() : 0;
    for (size_t dimension = 0; dimension < rank; ++dimension) {
        const size_t source = op.kind == OpKind::Trans ? op.find<IntegerArray>("order")->values[dimension] : dimension;
        const auto first = bits.begin() + first_bit_of(from, source);
        std::iota(first, first + bits_in(from.shape()[source]), first_bit_of(op.result()->type, dimension));
    }
    return bits;
}

}  // namespace

void Emitter::emit_view(const Operation& op) {
    const Type& type = op.result()->type;
    const Tile& source = tile(op.operands[0]);
    if (op.kind == OpKind::Join || op.kind == OpKind::Cat) {
        const int chooser = op.kind == OpKind::Join ? 0 : static_cast<int>(bits_in(source->type.size()));
        define(op.result(), {Kind::Choice, type, "", {source, tile(op.operands[1])}, {chooser}});
        return;
    }
    std::vector<int> bits = bits_of_view(op);
    for (size_t half = 0; half < op.results.size(); ++half) {
        if (op.kind == OpKind::Split) {
            std::iota(bits.begin(), bits.end(), -1);
            bits[0] = half == 0 ? TileNode::kZero : TileNode::kOne;
        }
        define(op.result(half), source->kind == Kind::Uniform ? TileNode{Kind::Uniform, type, source->text}
                                                              : TileNode{Kind::View, type, "", {source}, bits});
    }
}

void Emitter::emit_gather(const Operation& op) {
    const Tile source = stored(tile(op.operands[0]));
    const Type& type = op.result()->type;
    const auto axis = static_cast<size_t>(op.integer("axis"));
    const int64_t length = source->type.shape()[axis];
    const int below = first_bit_of(type, axis);
    const Tile& result = tiles_[op.result()] = new_storage(type, op.result());
    fill(
        result,
        [&](Lanes& lanes, const Position& position) {
            const auto from = position.begin() + below;
            const Position others = Position(position.begin(), from) + Position(bits_in(length)) +
                                    Position(from + bits_in(type.shape()[axis]), position.end());
            // An index out of range wraps, and so stays in the tile.
            return fmt::format("{}[{} + ((s64){} & {}) * {}]", source->text, offset_of(others),
                               lanes(tile(op.operands[1]), position), length - 1, 1 << below);
        },
        "");
}

}  // namespace tilework::triton
