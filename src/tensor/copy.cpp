#include "tilework/tensor/copy.hpp"

#include <boost/container/small_vector.hpp>
#include <cmath>
#include <deque>
#include <ranges>

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/memory/storage_order.hpp"
#include "tilework/tensor/values.hpp"
#include "tilework/tile/casts.hpp"

namespace tilework {
namespace {

// Beyond this step, reading single values is cheaper than reading the span between them.
constexpr int64_t kLongestDenseStep = 32;

// Wider than other blocks, since a window that is not aligned cuts two tiles in each.
constexpr size_t kCopiedLanes = 4 * kBlockLanes;

/// The positions of a block's side that fall inside a source.
struct Overlap {
    uint32_t skipped;
    uint32_t count;
    uint32_t source_start;
    uint32_t step;
};

Overlap overlap_of(const Window& window, const Shape& source, uint32_t n, int64_t first, int64_t count) {
    const bool has_axis = n <= source.rank();
    const int64_t step = has_axis ? window.step[source.rank() - n] : 1;
    const int64_t start = (has_axis ? window.start[source.rank() - n] : 0) + first * step;
    const auto positions_below = [&](int64_t bound) {
        return std::min(count, div_up(std::max<int64_t>(bound - start, 0), step));
    };
    const int64_t skipped = positions_below(0);
    return {static_cast<uint32_t>(skipped), static_cast<uint32_t>(positions_below(source.from_end(n)) - skipped),
            static_cast<uint32_t>(start + skipped * step), static_cast<uint32_t>(step)};
}

std::optional<uint64_t> matrix_seen(const Window& window, const Shape& source, const Shape& result, uint64_t matrix) {
    Index position = matrix_position(result, matrix);
    for (int axis = 0; axis < static_cast<int>(source.rank()) - 2; ++axis) {
        position[axis] = window.start[axis] + position[axis] * window.step[axis];
        if (position[axis] < 0 || position[axis] >= source[axis]) {
            return std::nullopt;
        }
    }
    return matrix_at(source, position);
}

/// The part of a block of the result that a window shows, and where that starts in the source.
struct Shown {
    Block part;
    Block source;
    uint32_t row_step;
    uint32_t col_step;
};

std::optional<Shown> shown_part(const Shape& source, const Window& window, const Shape& result, const Block& block) {
    const Overlap rows = overlap_of(window, source, 2, block.row, block.rows);
    const Overlap cols = overlap_of(window, source, 1, block.col, block.cols);
    const std::optional<uint64_t> matrix = matrix_seen(window, source, result, block.matrix);
    if (rows.count == 0 || cols.count == 0 || !matrix) {
        return std::nullopt;
    }
    return Shown{{block.matrix, block.row + rows.skipped, block.col + cols.skipped, rows.count, cols.count},
                 {*matrix, rows.source_start, cols.source_start, rows.count, cols.count},
                 rows.step,
                 cols.step};
}

/// Whether the part can be written by itself, and as rows of the source.
bool is_copied_by_rows(const Shown& shown, const Pages& out) {
    const uint32_t end = shown.part.col + shown.part.cols;
    return shown.col_step == 1 && ((!out.tiled() && out.layout().small_tile_height == 0) ||
                                   (shown.part.col % kTileSide == 0 && (end % kTileSide == 0 || end == out.width())));
}

/// Writes a value to the rows of a block that `shown` does not fill.
void fill_around(const Block& shown, const Block& block, const Pages& out, Lane value, Lane* lanes) {
    fill_lanes(lanes, 0, 1, block.cols, value);
    const bool fills_rows = shown.cols == block.cols;
    const uint32_t above = fills_rows ? shown.row - block.row : block.rows;
    const uint32_t next = above + (fills_rows ? shown.rows : 0);
    out.write({block.matrix, block.row, block.col, above, block.cols}, lanes, 0);
    out.write({block.matrix, block.row + next, block.col, block.rows - next, block.cols}, lanes, 0);
}

/// An axis along which the windows follow one another without overlap, as in a concat.
std::optional<uint32_t> stacking_axis(std::span<const Pages> sources, std::span<const Window> windows) {
    for (uint32_t axis = 0; windows.size() > 1 && axis < sources[0].shape().rank(); ++axis) {
        bool stacks = true;
        for (size_t i = 0; stacks && i < windows.size(); ++i) {
            stacks = windows[i].step[axis] == 1 && !windows[i].sees_padding &&
                     (i == 0 || windows[i - 1].start[axis] - windows[i].start[axis] >= sources[i - 1].shape()[axis]);
        }
        if (stacks) {
            return axis;
        }
    }
    return std::nullopt;
}

/// The indices of the windows that may show a part of the block.
auto windows_near(const Block& block, const Shape& result, std::span<const Window> windows,
                  std::optional<uint32_t> stacking) {
    if (!stacking) {
        return std::views::iota(size_t{0}, windows.size());
    }
    const uint32_t from_end = result.rank() - *stacking;
    const int64_t first = from_end == 1   ? block.col
                          : from_end == 2 ? block.row
                                          : matrix_position(result, block.matrix)[*stacking];
    const int64_t count = from_end == 1 ? block.cols : from_end == 2 ? block.rows : 1;
    const auto begun_by = [&](int64_t position) -> size_t {
        return std::ranges::partition_point(windows,
                                            [&](const Window& one) { return -one.start[*stacking] <= position; }) -
               windows.begin();
    };
    return std::views::iota(std::max<size_t>(begun_by(first), 1) - 1, begun_by(first + count - 1));
}

void read_stepped(const Pages& source, const Block& first, uint32_t step, Lane* lanes, size_t stride) {
    if (step == 1) {
        source.read(first, lanes, stride);
    } else if (step > kLongestDenseStep) {
        for (uint32_t col = 0; col < first.cols; ++col) {
            source.read({first.matrix, first.row, first.col + col * step, first.rows, 1}, lanes + col, stride);
        }
    } else {
        const uint32_t span = (first.cols - 1) * step + 1;
        const Scratch dense(size_t{span} * first.rows);
        source.read({first.matrix, first.row, first.col, first.rows, span}, dense.data(), span);
        for (size_t row = 0; row < first.rows; ++row) {
            for (size_t col = 0; col < first.cols; ++col) {
                lanes[row * stride + col] = dense.data()[row * span + col * step];
            }
        }
    }
}

}  // namespace

void read_window(const Pages& source, const Window& window, const Shape& result, const Block& block, Lane* lanes,
                 size_t stride) {
    const std::optional<Shown> shown = shown_part(source.shape(), window, result, block);
    if (!shown) {
        return;
    }
    lanes += (shown->part.row - block.row) * stride + (shown->part.col - block.col);
    Block rows = shown->source;
    rows.rows = shown->row_step == 1 ? rows.rows : 1;
    for (uint32_t row = 0; row < shown->part.rows; row += rows.rows, rows.row += shown->row_step) {
        read_stepped(source, rows, shown->col_step, lanes + row * stride, stride);
    }
}

std::optional<Lane> padding_lane(std::string_view op, std::optional<Scalar> value, DataType dtype) {
    if (!value) {
        return std::nullopt;
    }
    // Upstream's tests pad every dtype with NaN, and this is what its cast makes of that.
    if (!is_floating_point(dtype) && !std::isfinite(value->value)) {
        return lane_of(op, dtype == DataType::INT32 ? value_range(dtype).lowest : 0, dtype);
    }
    // Copies truncate to bfloat16, so the value is rounded first.
    const Lane lane = lane_of(op, is_floating_point(dtype) ? value->value : std::trunc(value->value), dtype);
    return dtype == DataType::BFLOAT16 ? bfloat16(lane).to_float() : lane;
}

void produce_copy(const Pages& from, const Pages& to, std::optional<Lane> pad,
                  FunctionRef<void(const Block&, Lane*, size_t)> fill) {
    if (pad) {
        produce_padded(to.copying_from(from), from.tiled(), *pad, fill);
    } else {
        produce(to.copying_from(from), from.tiled(), fill);
    }
}

void convert_pages(const Pages& from, const Pages& to, std::optional<Lane> pad, bool casts_as_host) {
    const bool casts =
        from.format() != to.format() && !(from.kind() == LaneKind::Float && to.kind() == LaneKind::Float);
    const auto cast = casts_as_host ? cast_lanes_on_host : cast_lanes;
    const Pages copying = to.copying_from(from);
    if ((!pad || to.shape() == to.layout().padded) && lie_alike({&from, 1}, copying)) {
        if (from.format() == to.format()) {
            copy_in_storage_order(from, to);
        } else {
            map_in_storage_order(std::array{&from}, to, [&](Lane* lanes, size_t count) {
                cast(lanes, casts ? count : 0, from.kind(), to.format());
            });
        }
        return;
    }
    produce_copy(from, to, pad, [&](const Block& block, Lane* lanes, size_t stride) {
        from.read(block, lanes, stride);
        for (size_t row = 0; row < block.rows && casts; ++row) {
            cast(lanes + row * stride, block.cols, from.kind(), to.format());
        }
    });
}

void copy_through_windows(std::span<const Pages> sources, std::span<const Window> windows, const Pages& to,
                          std::optional<Lane> background) {
    const std::optional<uint32_t> stacking = stacking_axis(sources, windows);
    const auto source = [&](size_t i) { return windows[i].sees_padding ? sources[i].with_padding() : sources[i]; };
    const auto read = [&](const Block& block, Lane* lanes, size_t stride) {
        if (background) {
            fill_lanes(lanes, stride, block.rows, block.cols, *background);
        }
        for (const size_t i : windows_near(block, to.shape(), windows, stacking)) {
            read_window(source(i), windows[i], to.shape(), block, lanes, stride);
        }
    };
    if (background && to.shape() != to.layout().padded) {
        produce_copy(sources[0], to, background, read);
        return;
    }
    const Pages copying = to.copying_from(sources[0]);
    const auto grid = BlockGrid::of_about(kCopiedLanes, to.shape(), to.tiled() || sources[0].tiled());
    grid.for_each(1, [&](const Block& block, Lane* lanes) {
        boost::container::small_vector<std::pair<size_t, Shown>, 4> parts;
        for (const size_t i : windows_near(block, to.shape(), windows, stacking)) {
            if (const auto shown = shown_part(source(i).shape(), windows[i], to.shape(), block)) {
                parts.emplace_back(i, *shown);
            }
        }
        if (!std::ranges::all_of(parts, [&](const auto& part) {
                return sources[part.first].format() == sources[0].format() && is_copied_by_rows(part.second, to);
            })) {
            read(block, lanes, grid.stride());
            copying.write(block, lanes, grid.stride());
            return;
        }
        if (background) {
            fill_around(parts.size() == 1 ? parts[0].second.part : Block{}, block, copying, *background, lanes);
        }
        for (const auto& [i, shown] : parts) {
            copy_block(source(i), shown.source, to, shown.part, shown.row_step);
        }
    });
}

void copy_on_host(std::string_view op, std::span<const Tensor> sources, std::span<const Window> windows,
                  const Tensor& to, std::optional<Scalar> background) {
    const std::optional<Lane> pad = padding_lane(op, background, to.dtype());
    if (to.physical_volume() == 0) {
        return;
    }
    access_pages(op, to, Access::Write, [&](const Pages& out, uint32_t shard) {
        std::deque<PageLayout> layouts;
        std::vector<Pages> pages;
        pages.reserve(sources.size());
        for (const Tensor& source : sources) {
            pages.emplace_back(layouts.emplace_back(page_layout(source)), shard_memory(source, shard));
        }
        copy_through_windows(pages, windows, out, pad);
    });
}

}  // namespace tilework
