#include "tilework/ops/core/shared_exponents.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

/// What a write leaves in the padding of this dtype. It stands for a value that is not modelled, so it counts as zero.
Lane filler_of(const Run& run, DataType dtype) {
    const Tensor tile = run.scratch({1, 1}, dtype, Layout::TILE);
    std::array<Lane, kTileSide> lanes{};
    run[tile].write({0, 0, 0, 1, 1}, lanes.data(), kTileSide);
    run[tile].with_padding().read({0, 0, 1, 1, 1}, lanes.data(), kTileSide);
    return lanes[0];
}

/// The largest magnitude in some columns of the rows of `shape`, `ignored` and NaN aside.
float largest_in(const Pages& pages, const Shape& shape, uint32_t first, uint32_t count, Lane ignored) {
    float largest = 0;
    std::vector<Lane> row(round_up(size_t{count}, kLaneGroup));
    for (uint64_t matrix = 0; matrix < matrix_count(shape); ++matrix) {
        for (uint32_t line = 0; line < shape.from_end(2); ++line) {
            pages.read({matrix, line, first, 1, count}, row.data(), row.size());
            for (const Lane lane : std::span(row).first(count)) {
                largest = lane == ignored ? largest : std::max(largest, std::abs(lane));
            }
        }
    }
    return largest;
}

void report_lost_precision(const Run& run, const Pages& in, float padding) {
    // So many times the largest value takes more than half of a mantissa's bits.
    const float harmful = run.result().format() == DataFormat::Bfp8_b ? 16 : 4;
    const uint32_t shared = in.width() % kFaceSide;
    if (padding == 0 || largest_in(in, in.shape(), in.width() - shared, shared, 0) == 0) {
        return;
    }
    if (const float largest = largest_in(in, in.shape(), 0, in.width(), 0); padding >= harmful * largest) {
        run.diverges(fmt::format("the padding of {} holds {} and no value is above {}, so the last {} values of a row "
                                 "lose their precision to the exponent that they share with it",
                                 in.shape(), padding, largest, shared),
                     "pad with zero, or call ttnn.fill_implicit_tile_padding(tensor, 0) before the conversion");
    }
}

}  // namespace

bool convert_with_cards_padding(const Run& run, const Tensor& input, std::optional<Lane> pad) {
    const Pages& in = run[input];
    const Pages& out = run.result();
    const bool shares = (out.format() == DataFormat::Bfp8_b || out.format() == DataFormat::Bfp4_b) &&
                        in.kind() == LaneKind::Float && out.width() % kFaceSide != 0;
    if (!shares || (out.card() == nullptr && !run.is_checked())) {
        return false;
    }
    if (pad) {
        if (run.is_checked()) {
            report_lost_precision(run, in, std::abs(*pad));
        }
        return false;
    }
    if (!in.tiled() || in.format() == out.format() || input.tensor_spec().has_extra_padding()) {
        return false;
    }
    const Lane filler = filler_of(run, input.dtype());
    const Pages stored = in.with_padding();
    const uint32_t beside = round_up(in.width(), kFaceSide) - in.width();
    if (run.is_checked()) {
        report_lost_precision(run, in, largest_in(stored, in.shape(), in.width(), beside, filler));
    }
    if (out.card() == nullptr) {
        return false;
    }
    convert_pages(in, out);
    // The last tile of each row again, with its padding.
    const uint32_t edge = round_down(in.width(), kTileSide);
    const uint32_t values = in.width() - edge;
    std::array<Lane, kTileSide> row{};
    for (uint64_t matrix = 0; matrix < matrix_count(in.shape()); ++matrix) {
        for (uint32_t line = 0; line < in.height(); ++line) {
            const Block block{matrix, line, edge, 1, kTileSide};
            stored.read(block, row.data(), kTileSide);
            std::replace_if(
                row.begin() + values, row.end(), [&](Lane lane) { return lane == filler || std::isnan(lane); }, 0);
            out.with_padding().write(block, row.data(), kTileSide);
        }
    }
    return true;
}

}  // namespace tilework
