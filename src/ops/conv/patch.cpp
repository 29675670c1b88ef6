#include "tilework/ops/conv/patch.hpp"

#include "tilework/base/math.hpp"

namespace tilework {
namespace {

/// Where a tap of an output position falls along the input, before any bounds; if transposed, times the stride.
int64_t tap_position(const Convolution& shape, const WindowAxis& axis, uint64_t out, uint64_t tap) {
    const auto reach = static_cast<int64_t>(tap * axis.dilation);
    return shape.transposed ? static_cast<int64_t>(out) + axis.before - reach
                            : static_cast<int64_t>(out * axis.stride) - axis.before + reach;
}

/// The input position that a tap reads, or a negative number if it reads a zero.
int64_t tap_source(const Convolution& shape, const WindowAxis& axis, uint64_t out, uint64_t tap) {
    int64_t at = tap_position(shape, axis, out, tap);
    if (shape.transposed) {
        at = at % axis.stride == 0 ? at / axis.stride : -1;
    } else if (shape.replicates_edges) {
        at = std::clamp<int64_t>(at, 0, axis.size - 1);
    }
    return at < axis.size ? at : -1;
}

std::vector<int64_t> distinct_lines(std::vector<int64_t> lines) {
    std::erase(lines, -1);
    std::ranges::sort(lines);
    lines.erase(std::ranges::unique(lines).begin(), lines.end());
    return lines;
}

}  // namespace

Patch::Patch(const Convolution& shape, const OutputArea& area, uint32_t column, uint32_t columns, uint32_t most_lanes)
    : shape_(shape),
      area_(area),
      span_(span_of(column, columns)),
      slots_(source_lines()),
      lines_(distinct_lines(slots_)),
      values_(lines_.size() * span_.pixels * most_lanes + kLaneGroup) {
    for (int64_t& slot : slots_) {
        slot = slot < 0 ? slot : std::ranges::lower_bound(lines_, slot) - lines_.begin();
    }
}

Patch::Span Patch::span_of(uint32_t column, uint32_t columns) const {
    const WindowAxis& axis = shape_.axes[2];
    const uint32_t last_column = column + columns - 1;
    // Rounding toward zero may take in a pixel more at the end, and loses none that a whole stride reaches.
    const int64_t scale = shape_.transposed ? axis.stride : 1;
    const int64_t first = tap_position(shape_, axis, area_.x, shape_.transposed ? last_column : column) / scale;
    const int64_t last =
        tap_position(shape_, axis, area_.x + area_.width - 1, shape_.transposed ? column : last_column) / scale;
    return {first, static_cast<size_t>(last - first + 1)};
}

std::vector<int64_t> Patch::source_lines() const {
    const auto& [depth, height, width] = shape_.axes;
    const auto& [out_depth, out_height, out_width] = shape_.out_size;
    std::vector<int64_t> lines(size_t{depth.kernel} * height.kernel * area_.lines);
    for (size_t i = 0; i < area_.lines; ++i) {
        const uint64_t plane = (area_.line + i) / out_height;
        const auto image = static_cast<int64_t>(plane / out_depth);
        for (size_t layer = 0; layer < depth.kernel; ++layer) {
            const int64_t z = tap_source(shape_, depth, plane % out_depth, layer);
            for (size_t row = 0; row < height.kernel; ++row) {
                const int64_t y = tap_source(shape_, height, (area_.line + i) % out_height, row);
                lines[(layer * height.kernel + row) * area_.lines + i] =
                    z < 0 || y < 0 ? -1 : (image * depth.size + z) * height.size + y;
            }
        }
    }
    return lines;
}

void Patch::read(const Pages& input, uint32_t channel, uint32_t channels, bool pairs) {
    lanes_ = pairs ? div_up(channels, 2U) : channels;
    const int64_t width = shape_.axes[2].size;
    const auto pixels = static_cast<int64_t>(span_.pixels);
    const int64_t begin = std::clamp<int64_t>(-span_.first, 0, pixels);
    const int64_t end = std::clamp<int64_t>(width - span_.first, begin, pixels);
    const auto read_run = [&](int64_t pixel, size_t count, Lane* to) {
        (pairs ? read_pixel_pairs : read_pixels)(
            input, {static_cast<uint64_t>(pixel), static_cast<uint32_t>(count), channel, channels}, to, lanes_);
    };
    const auto pad = [&](int64_t edge, size_t count, Lane* to) {
        if (shape_.replicates_edges && count != 0) {
            read_run(edge, 1, to);
            copy_lanes(to, 0, to + lanes_, lanes_, count - 1, lanes_);
        } else {
            std::fill_n(to, count * lanes_, 0.0F);
        }
    };
    const bool takes_whole_lines = span_.first == 0 && pixels == width;
    for (size_t slot = 0, together = 1; slot < lines_.size(); slot += together) {
        for (together = 1; takes_whole_lines && slot + together < lines_.size() &&
                           lines_[slot + together] == lines_[slot + together - 1] + 1;) {
            ++together;
        }
        const int64_t start = lines_[slot] * width;
        Lane* to = values_.data() + slot * span_.pixels * lanes_;
        pad(start, begin, to);
        read_run(start + span_.first + begin, together * (end - begin), to + begin * lanes_);
        pad(start + width - 1, pixels - end, to + end * lanes_);
    }
}

void Patch::repeat_channels(uint32_t times, uint32_t skipped, uint32_t count) {
    // Backward, since the pixels grow in place.
    for (size_t pixel = times > 1 ? lines_.size() * span_.pixels : 0; pixel-- > 0;) {
        for (size_t lane = count; lane-- > 0;) {
            values_.data()[pixel * count + lane] = values_.data()[pixel * lanes_ + (skipped + lane) / times];
        }
    }
    lanes_ = count;
}

void Patch::for_each_run(uint64_t kernel_line, uint32_t column, FunctionRef<void(const Run&)> visit) const {
    const WindowAxis& axis = shape_.axes[2];
    const int64_t step = shape_.transposed ? axis.stride : 1;
    const int64_t position = tap_position(shape_, axis, area_.x, column);
    const int64_t skipped = (step - position % step) % step;
    if (skipped >= area_.width) {
        return;
    }
    const Lane* first = values_.data() + ((position + skipped) / step - span_.first) * lanes_;
    const size_t stride = (shape_.transposed ? 1 : axis.stride) * lanes_;
    const auto pixels = static_cast<uint32_t>(div_up(area_.width - skipped, step));

    Run run{first, stride, 0, static_cast<size_t>(step), 0};
    for (size_t line = 0; line < area_.lines; ++line) {
        const int64_t slot = slots_[kernel_line * area_.lines + line];
        if (slot < 0) {
            continue;
        }
        const Lane* lanes = first + slot * span_.pixels * lanes_;
        const size_t pixel = line * area_.width + skipped;
        if (lanes != run.lanes + run.pixels * stride || pixel != run.pixel + run.pixels * run.pixel_step) {
            if (run.pixels != 0) {
                visit(run);
            }
            run = {lanes, stride, pixel, run.pixel_step, 0};
        }
        run.pixels += pixels;
    }
    if (run.pixels != 0) {
        visit(run);
    }
}

}  // namespace tilework
