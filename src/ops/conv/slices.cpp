#include "tilework/ops/conv/slices.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/core/slice_programs.hpp"

namespace tilework {
namespace {

/// The part of the input, and of its padding, that some of the places cover.
SweepAxis part_of(const SweepAxis& axis, int64_t first, int64_t end) {
    const int64_t low = first * axis.stride - axis.before;
    const int64_t high = (end - 1) * axis.stride + axis.extent() - axis.before;
    const bool is_last = end == axis.places();
    const int64_t from = std::min(div_up(std::max<int64_t>(low, 0), axis.spacing), axis.size - 1);
    const int64_t reached = div_up(std::max<int64_t>(high, 0), axis.spacing);
    const int64_t to = is_last ? axis.size : std::clamp(reached, from + 1, axis.size);
    SweepAxis part = axis;
    part.size = to - from;
    part.before = from * axis.spacing - low;
    part.after = is_last ? axis.after : high - 1 - (to - 1) * axis.spacing;
    return part;
}

/// Slices along one side. Those across a tiled result are whole tiles wide.
class SideSlicer {
public:
    SideSlicer(const Slicing& slicing, bool by_height)
        : slicing_(slicing),
          by_height_(by_height),
          tile_(slicing.layout == Layout::TILE ? kTileSide : 1),
          unit_(by_height ? 1 : tile_),
          places_((by_height ? slicing.whole.rows : slicing.whole.cols).places()) {}

    int64_t most() const { return div_up(places_, unit_); }

    /// None if one needs more than the room.
    std::vector<Sweep> cut(int64_t count, std::optional<uint64_t> room) const {
        std::vector<Sweep> slices;
        for (int64_t i = 0, first = 0; i < count; ++i) {
            const int64_t end = std::min(places_, first + unit_ * (most() / count + (i < most() % count ? 1 : 0)));
            Sweep& slice = slices.emplace_back(slicing_.whole);
            if (count > 1) {
                SweepAxis& axis = by_height_ ? slice.rows : slice.cols;
                axis = part_of(axis, first, end);
                slice.cols.after += (round_up(slice.cols.places(), tile_) - slice.cols.places()) * slice.cols.stride;
            }
            if (room && slicing_.l1_needed(slice) > *room) {
                return {};
            }
            first = end;
        }
        return slices;
    }

    std::vector<Sweep> fewest(uint64_t room) const {
        // The thinnest slices tell whether to search a long side at all.
        constexpr int64_t kLongSide = 1024;
        const bool is_hopeless = most() > kLongSide && cut(most(), room).empty();
        for (int64_t count = 1; count <= most() && !is_hopeless; ++count) {
            if (std::vector<Sweep> slices = cut(count, room); !slices.empty()) {
                return slices;
            }
        }
        return {};
    }

private:
    const Slicing& slicing_;
    bool by_height_;
    int64_t tile_;
    int64_t unit_;
    int64_t places_;
};

}  // namespace

std::vector<Sweep> Slicing::slices(const OptionalSliceConfig& asked, uint64_t room) const {
    const int64_t height = whole.rows.size;
    const int64_t width = whole.cols.size;
    const bool suits_height = layout == Layout::TILE ? width < 200 || height > width : height > 3 * width;
    const bool by_height = asked ? asked->slice_type == Op2DSliceConfig::SliceType::DRAM_HEIGHT : suits_height;
    const SideSlicer side(*this, by_height);
    if (asked && asked->num_slices != 0) {
        CARD_REQUIRES(asked->num_slices <= side.most(), "Number of slices ({}) exceeds the maximum allowed ({})",
                      asked->num_slices, side.most());
        return side.cut(asked->num_slices, std::nullopt);
    }
    std::vector<Sweep> found = side.fewest(room);
    if (found.empty() && !asked) {
        found = SideSlicer(*this, !by_height).fewest(room);
    }
    CARD_REQUIRES(!found.empty(),
                  "DRAM Auto slice could not find valid slice configuration: even the thinnest slices of {} images of "
                  "{}x{} need more than the {} B of L1 that are free. Try other shards, or a smaller batch",
                  whole.batch, height, width, room);
    return found;
}

Tensor read_slice(Planner& card, const Tensor& images, const Sweep& slice, const ImageSplit& split, HeightWidth shard) {
    const Shape shape{1, 1, static_cast<uint32_t>(slice.input_pixels()), images.logical_shape()[-1]};
    Tensor shards = card.allocate(split.spec(shape, shard, regrouping_dtype(images.dtype()), Layout::ROW_MAJOR));
    const uint64_t tiles = images.layout() == Layout::TILE ? 4 * uint64_t{div_up(shard[1], kTileSide)} : 0;
    add_padded_slice(card, images, slice.input_pixels(), shards)
        .tiles(tiles, images.dtype())
        .tiles(tiles, shards.dtype())
        .keyed_by(images, slice, shards);
    return shards;
}

void write_slice(Planner& card, const Tensor& slice, const Tensor& result) {
    add_slice_write(card, split_of(slice).cores, slice, result).keyed_by(slice, result);
}

}  // namespace tilework
