#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/ops/conv/convolution.hpp"

namespace tilework {

/// Consecutive output pixels: whole lines of the images, or part of one line.
struct OutputArea {
    uint64_t line;
    uint32_t lines;
    uint32_t x;
    uint32_t width;

    uint32_t pixels() const { return lines * width; }
};

/// The input that an area's windows cover at some columns of the kernel, read once and with the padding filled in.
/// Windows overlap in it, so none need be gathered.
class Patch {
public:
    /// It holds up to `most_lanes` lanes for each pixel, and a lane group beyond the last may be read.
    Patch(const Convolution& shape, const OutputArea& area, uint32_t column, uint32_t columns, uint32_t most_lanes);

    /// Fills it with some channels, perhaps two to a lane.
    void read(const Pages& input, uint32_t channel, uint32_t channels, bool pairs);

    /// Makes each pixel `count` lanes: those of its channels, each `times` over, less the first `skipped`.
    void repeat_channels(uint32_t times, uint32_t skipped, uint32_t count);

    /// Whether a window's next column follows directly on a column's lanes.
    bool has_adjacent_columns() const { return !shape_.transposed && shape_.axes[2].dilation == 1; }

    /// Evenly spaced pixels of the area, and what they read at one tap.
    struct Run {
        const Lane* lanes;
        size_t stride;
        size_t pixel;
        size_t pixel_step;
        uint32_t pixels;
    };
    /// Leaves out the lines that read only padding, and the pixels that a transposed convolution's stride passes over.
    void for_each_run(uint64_t kernel_line, uint32_t column, FunctionRef<void(const Run&)> visit) const;

private:
    struct Span {
        int64_t first;
        size_t pixels;
    };

    Span span_of(uint32_t column, uint32_t columns) const;
    std::vector<int64_t> source_lines() const;

    const Convolution& shape_;
    OutputArea area_;
    Span span_;                   // of each input line, counting padding
    std::vector<int64_t> slots_;  // for each line of the kernel and of the area: which of `lines_` it reads, or -1
    std::vector<int64_t> lines_;  // of the input, in order
    Scratch values_;
    size_t lanes_ = 0;  // of a pixel
};

}  // namespace tilework
