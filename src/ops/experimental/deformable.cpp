#include "tilework/ops/experimental/deformable.hpp"

#include <cmath>

#include "tilework/base/workers.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework {
namespace {

struct PyramidSizes {
    explicit PyramidSizes(const DeformableAttention& op) {
        const Shape& shape = op.weights.logical_shape();
        for (const auto [height, width] : op.levels) {
            pixels += uint64_t{height} * width;
        }
        CARD_REQUIRES(shape.rank() >= 3 && shape.volume() * pixels != 0,
                      "the weights, {}, need at least three dimensions, and the images some pixels", shape);
        batch = shape[0];
        queries = shape[1];
        heads = shape.rank() == 3 ? 1 : shape[2];
        samples = shape.volume() / (uint64_t{batch} * queries * heads);
        size = static_cast<uint32_t>(op.value.logical_volume() / (batch * pixels * heads));
        CARD_REQUIRES(
            op.value.logical_volume() == batch * pixels * heads * size && op.value.logical_shape()[0] == batch,
            "the value {} must have {} pixels of {} heads for each of {}", op.value.logical_shape(), pixels, heads,
            batch);
        CARD_REQUIRES(samples % op.levels.size() == 0 && op.places.logical_volume() == 2 * shape.volume(),
                      "the weights {} need the same points on each of {} levels, and an (x, y) each, but got {}", shape,
                      op.levels.size(), op.places.logical_shape());
    }

    uint64_t pixels = 0;
    uint64_t samples;  // of a query's head
    uint32_t batch;
    uint32_t queries;
    uint32_t heads;
    uint32_t size;
};

/// Adds a sample of one head of an image, whose pixels are `pitch` apart. What lies outside counts as zero.
void add_bilinear(const double* image, std::array<uint32_t, 2> sides, size_t pitch, std::array<double, 2> at,
                  double weight, std::span<double> sums) {
    for (const double y : {std::floor(at[1]), std::floor(at[1]) + 1}) {
        for (const double x : {std::floor(at[0]), std::floor(at[0]) + 1}) {
            if (y >= 0 && y < sides[0] && x >= 0 && x < sides[1]) {
                const double share = weight * (1 - std::abs(at[0] - x)) * (1 - std::abs(at[1] - y));
                const double* pixel = image + static_cast<size_t>(y * sides[1] + x) * pitch;
                for (size_t i = 0; i < sums.size(); ++i) {
                    sums[i] += share * pixel[i];
                }
            }
        }
    }
}

}  // namespace

Tensor DeformableAttention::results() const {
    const PyramidSizes sizes(*this);
    if (anchors) {
        const Shape& shape = anchors->logical_shape();
        const uint32_t count = shape.from_end(2);
        CARD_REQUIRES(shape == Shape({sizes.batch, sizes.queries, count, 2}) && count != 0 &&
                          (has_pillars ? sizes.samples / levels.size() % count == 0 : count == levels.size()),
                      "reference_points must be [{}, {}, levels or a divisor of the points, 2], but are {}",
                      sizes.batch, sizes.queries, shape);
    }
    return make_output(op, value,
                       {{sizes.batch, sizes.queries, sizes.heads * sizes.size}, value.dtype(), Layout::ROW_MAJOR},
                       memory_config);
}

Tensor DeformableAttention::plan(Planner& card) const {
    for (const Tensor* operand : {&value, &places, &weights}) {
        require_interleaved_rows("each operand", *operand, {DataType::BFLOAT16});
    }
    const PyramidSizes sizes(*this);
    const uint64_t row = 2UL * sizes.size;
    CARD_REQUIRES(sizes.size % 16 == 0, "head_dim D must be a positive multiple of 16, got {}", sizes.size);
    CARD_REQUIRES(sizes.heads == 1 || row % card.chip().dram_alignment == 0,
                  "with several heads, one's {} B must be a multiple of this device's alignment, {} B", row,
                  card.chip().dram_alignment);
    const bool is_one_image = weights.logical_shape().rank() == 3;
    CARD_REQUIRES(
        is_one_image || std::ranges::all_of(levels, [](auto sides) { return std::ranges::max(sides) <= 256; }),
        "a level may have at most 256 pixels a side");
    return plan_as_one(card, *this, "FusedMSDAOperation",
                       is_one_image ? 17408 + 33 * row : 88064 + (anchors ? 2048 : 0) + 609 * row);
}

void DeformableAttention::run(const Run& run) const {
    const PyramidSizes sizes(*this);
    const std::vector<double> images = read_numbers(run[value]);
    const std::vector<double> points = read_numbers(run[places]);
    const std::vector<double> shares = read_numbers(run[weights]);
    const std::vector<double> origins = anchors ? read_numbers(run[*anchors]) : std::vector<double>();
    const size_t pitch = size_t{sizes.heads} * sizes.size;
    const size_t per_level = sizes.samples / levels.size();
    const size_t per_query = anchors ? anchors->logical_shape()[2] : 0;
    const auto pixel_of = [&](size_t query, size_t sample, size_t level, size_t axis) {
        const double side = levels[level][1 - axis] - (aligns_corners ? 1.0 : 0.0);
        const double given = points[2 * sample + axis];
        const size_t anchor = query * per_query + (has_pillars ? sample % per_level % per_query : level);
        const double scaled = anchors ? origins[2 * anchor + axis] * side + (side == 0 ? 0 : given)
                                      : (is_centred ? (given + 1) / 2 : given) * side;
        return scaled - (aligns_corners ? 0 : 0.5);
    };
    std::vector<double> sums(run.result().shape().volume());
    run_ranges(sums.size() / sizes.size, 4 * sizes.samples * sizes.size, [&](size_t begin, size_t end) {
        for (size_t task = begin; task < end; ++task) {
            const size_t query = task / sizes.heads;
            const double* image =
                &images[query / sizes.queries * sizes.pixels * pitch + task % sizes.heads * sizes.size];
            for (size_t level = 0, sample = task * sizes.samples; level < levels.size(); ++level) {
                for (const size_t last = sample + per_level; sample < last; ++sample) {
                    add_bilinear(image, levels[level], pitch,
                                 {pixel_of(query, sample, level, 0), pixel_of(query, sample, level, 1)}, shares[sample],
                                 std::span(sums).subspan(task * sizes.size, sizes.size));
                }
                image += size_t{levels[level][0]} * levels[level][1] * pitch;
            }
        }
    });
    write_numbers(run.result(), sums);
}

}  // namespace tilework
