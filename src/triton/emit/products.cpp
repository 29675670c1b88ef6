#include <algorithm>
#include <numeric>

#include "tilework/base/text.hpp"
#include "tilework/tile/pairs.hpp"
#include "tilework/triton/emit/emitter.hpp"
#include "tilework/triton/emit/turning.hpp"

namespace tilework::triton {
namespace {

constexpr int64_t kPanelColumns = 32;
constexpr int64_t kTf32 = 0;  // of `inputPrecision`

/// The same values, in the order of the panels that the matmul routine takes.
Tile as_panels(const Tile& right, int64_t depth, int64_t columns) {
    std::vector<int> bits(bits_in(right->type.size()));
    std::iota(bits.begin(), bits.end(), 0);
    const auto above_panel = bits.begin() + bits_in(kPanelColumns);
    std::rotate(above_panel, above_panel + bits_in(depth), bits.begin() + bits_in(depth * columns));
    const Type type = Type::tensor({right->type.size() / kPanelColumns, kPanelColumns}, right->type.element());
    return make_tile({TileNode::Kind::View, type, "", {right}, bits});
}

bool is_bfloat16(const Tile& tile) { return tile->type.element() == Type::floating(FloatFormat::BF16); }

}  // namespace

std::string Emitter::paired(const Tile& matrix, bool pairs_rows) {
    std::vector<int64_t> shape(matrix->type.shape().begin(), matrix->type.shape().end());
    const uint32_t chooser = pairs_rows ? bits_in(shape.back()) : 0;
    shape[shape.size() - (pairs_rows ? 2 : 1)] /= 2;
    const Tile pairs = new_storage(Type::tensor(shape, Type::integer(32)));
    fill(pairs, [&](Lanes& lanes, Position position) {
        const auto half = position.insert(position.begin() + chooser, Bit{});
        const std::string earlier = lanes(matrix, position);
        half->index = 1;
        return fmt::format("(u32){} << 16 | {}", earlier, lanes(matrix, position));
    });
    return pairs->text;
}

Tile Emitter::cut_to_tf32(const Tile& matrix) {
    const bool is_turned = options_.fast_path && values_run_down(matrix);
    const Tile source = is_turned ? turned(matrix) : matrix;
    const Tile cut = new_storage(source->type);
    fill(cut,
         [&](Lanes& lanes, const Position& position) { return fmt::format("as_tf32({})", lanes(source, position)); });
    return is_turned ? turned(cut) : cut;
}

void Emitter::emit_dot(const Operation& op) {
    const bool is_tf32 = options_.has_tf32 && is_f32(op.operands[0]->type) && op.integer("inputPrecision", -1) == kTf32;
    const auto factor = [&](size_t i) { return is_tf32 ? cut_to_tf32(tile(op.operands[i])) : tile(op.operands[i]); };
    const Tile left = factor(0);
    multiply(op, left, factor(1));
}

/// Floats of up to 32 bits are multiplied and summed in fp32.
void Emitter::multiply(const Operation& op, const Tile& left, const Tile& right) {
    const Type& type = op.result()->type;
    const size_t rank = type.shape().size();
    const int64_t rows = type.shape()[rank - 2];
    const int64_t columns = type.shape()[rank - 1];
    const int64_t depth = left->type.shape()[rank - 1];
    const uint32_t batch_bits = bits_in(type.size() / rows / columns);
    const Type element = is_float(type) && !is_f64(type) ? Type::floating(FloatFormat::F32) : type.element();
    const auto taken = upcoming_.begin() + std::min<ptrdiff_t>(std::ssize(upcoming_), 2);
    const std::vector<std::string> upcoming(upcoming_.begin(), taken);
    upcoming_.erase(upcoming_.begin(), taken);

    if (!is_f32(element)) {
        const std::string factors = stored_as(left, element)->text;
        const std::string values = stored_as(right, element)->text;
        const std::string sums = consume(op.operands[2], op, element);
        {
            const auto own = code_.step();
            const auto batch = code_.loop(batch_bits, "TW_ROLLED");
            const auto row = code_.loop(bits_in(rows), "TW_ROLLED");
            const auto term = code_.loop(bits_in(depth), "TW_ROLLED");
            const auto column = code_.loop(bits_in(columns), "TW_VECTORS");
            code_.line("{0}[{1}] = multiply_add({2}[{3}], {4}[{5}], {0}[{1}]);", sums,
                       offset_of(column.lane() + row.lane() + batch.lane()), factors,
                       offset_of(term.lane() + row.lane() + batch.lane()), values,
                       offset_of(column.lane() + term.lane() + batch.lane()));
        }
        define_from(op, sums, element);
        return;
    }

    const bool is_paired = depth > 1 && is_bfloat16(left) && is_bfloat16(right) &&
                           multiplies_pairs(DataFormat::Float16_b, DataFormat::Float16_b);
    const auto lanes_of = [&](const Tile& matrix, bool is_depth_down) {
        return is_paired ? paired(matrix, is_depth_down) : stored_as(matrix, element)->text;
    };
    const bool is_left_turned = options_.fast_path && values_run_down(left);
    const bool is_right_turned = options_.fast_path && values_run_down(right);
    const std::string factors = lanes_of(is_left_turned ? turned(left) : left, is_left_turned);
    const std::string values = is_right_turned
                                   ? lanes_of(turned(right), false)
                                   : lanes_of(columns > kPanelColumns ? as_panels(right, depth, columns) : right, true);
    const std::string sums = consume(op.operands[2], op, element);
    {
        const auto batch = code_.loop(batch_bits, "TW_ROLLED");
        const std::string product =
            code_.constant("TwProduct", fmt::format("{{(float*){1} + {0} * {4} * {6}, (float*){2} + {0} * {5} * {6}, "
                                                    "{3} + {0} * {4} * {5}, {4}, {5}, {6}, {7}, {8}, {9}, {{{10}}}}}",
                                                    offset_of(batch.lane()), factors, values, sums, rows, columns,
                                                    is_paired ? depth / 2 : depth, is_left_turned, is_right_turned,
                                                    is_paired, join(upcoming)));
        code_.line("tw_triton_dot(&{});", product);
    }
    define_from(op, sums, element);
}

}  // namespace tilework::triton
