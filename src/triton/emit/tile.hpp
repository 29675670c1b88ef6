#pragma once

#include "tilework/triton/emit/code.hpp"
#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

struct TileNode;
using Tile = std::shared_ptr<const TileNode>;

/// How to get any lane of a value. Most tiles are never stored: their formula is fused into the loop that uses them.
struct TileNode {
    enum class Kind : uint8_t {
        Uniform,   // `text`; a scalar is one too
        Array,     // `text[position]`
        Rows,      // `text[row][column]`, of a matrix
        Range,     // `text + position`
        Shifted,   // the operand plus `text`
        View,      // the operand, at a position made of the `bits` of this one
        Choice,    // the operand that bit `bits[0]` chooses
        Lanewise,  // `op` of the operands
    };
    // What a view may have for a bit of its operand's position.
    static constexpr int kZero = -1;
    static constexpr int kOne = -2;

    Kind kind;
    Type type;
    std::string text{};
    std::vector<Tile> operands{};
    std::vector<int> bits{};
    const Operation* op = nullptr;
    const Value* owner = nullptr;  // the only value that an array was made for
    uint32_t cost = 1;             // the size of its formula
    bool is_heavy = false;         // not worth computing twice
};

/// Adds up the cost of its operands.
Tile make_tile(TileNode node);

bool is_same_in_every_lane(const Tile& tile);

uint32_t bits_in(int64_t size);
/// Of the last dimension that is not 1.
uint32_t row_bits(const Type& type);

/// A view's or a choice's operands' position.
Position inner_position(const TileNode& tile, const Position& position);

/// Writes the statements that compute lanes, each once. It lasts no longer than the scope that it writes in.
class Lanes {
public:
    explicit Lanes(Code& code) : code_(code) {}

    std::string operator()(const Tile& tile, const Position& position);

private:
    std::string expression(const TileNode& tile, const Position& position);

    Code& code_;
    std::map<std::pair<Tile, Position>, std::string> known_;
};

}  // namespace tilework::triton
