#include "tilework/triton/emit/tile.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "tilework/triton/emit/scalars.hpp"

namespace tilework::triton {

Tile make_tile(TileNode node) {
    for (const Tile& operand : node.operands) {
        node.cost += operand->cost;
        node.is_heavy = node.is_heavy || operand->is_heavy;
    }
    return std::make_shared<const TileNode>(std::move(node));
}

bool is_same_in_every_lane(const Tile& tile) {
    using enum TileNode::Kind;
    const bool is_formula = tile->kind == Shifted || tile->kind == View || tile->kind == Lanewise;
    return tile->kind == Uniform || tile->type.size() == 1 ||
           (is_formula && std::ranges::all_of(tile->operands, is_same_in_every_lane));
}

uint32_t bits_in(int64_t size) { return std::countr_zero(static_cast<uint64_t>(size)); }

uint32_t row_bits(const Type& type) {
    uint32_t bits = 0;
    for (const int64_t size : type.shape()) {
        bits = size > 1 ? bits_in(size) : bits;
    }
    return bits;
}

Position inner_position(const TileNode& tile, const Position& position) {
    Position inner;
    if (tile.kind == TileNode::Kind::Choice) {
        inner = position;
        inner.erase(inner.begin() + tile.bits[0]);
        return inner;
    }
    for (const int bit : tile.bits) {
        inner.push_back(bit >= 0 ? position[bit] : Bit{0, bit == TileNode::kOne ? 1U : 0U});
    }
    return inner;
}

std::string Lanes::operator()(const Tile& tile, const Position& position) {
    if (tile->kind == TileNode::Kind::Uniform) {
        return tile->text;
    }
    if (tile->kind == TileNode::Kind::View) {
        return (*this)(tile->operands[0], inner_position(*tile, position));
    }
    std::string& name = known_[{tile, position}];
    if (name.empty()) {
        name = code_.constant(stored_type(tile->type), expression(*tile, position));
    }
    return name;
}

std::string Lanes::expression(const TileNode& tile, const Position& position) {
    const Position inner = tile.kind == TileNode::Kind::Choice ? inner_position(tile, position) : position;
    std::vector<std::string> operands;
    operands.reserve(tile.operands.size());
    for (const Tile& operand : tile.operands) {
        operands.push_back((*this)(operand, inner));
    }
    switch (tile.kind) {
        using enum TileNode::Kind;
        case Array: return fmt::format("{}[{}]", tile.text, offset_of(position));
        case Rows: {
            const Position row(position.begin() + row_bits(tile.type), position.end());
            const Position column(position.begin(), position.begin() + row_bits(tile.type));
            const std::string start = fmt::format("{}[{}]", tile.text, offset_of(row));
            return fmt::format("{}[{}]", code_.invariant(stored_type(tile.type) + "*", start, row), offset_of(column));
        }
        case Range: {
            const bool counts = !position.empty() && position[0].counter != 0;
            return fmt::format("{} + (u32)({}){}", tile.text, offset_of(position), counts ? " + zero" : "");
        }
        case Shifted: return fmt::format("{} + {}", operands[0], tile.text);
        case Choice: return fmt::format("{} ? {} : {}", offset_of({position[tile.bits[0]]}), operands[1], operands[0]);
        default: return lane_expression(*tile.op, operands).value_or("");
    }
}

}  // namespace tilework::triton
