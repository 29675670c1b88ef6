#pragma once

#include <variant>

#include "tilework/memory/pages.hpp"
#include "tilework/ops/types.hpp"

// Images as convolutions and pools see them: a row of channels for each pixel, whatever the tensor's other dimensions.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

using HeightWidth = std::array<uint32_t, 2>;
/// (height, width), or (top, bottom, left, right).
using Padding2D = std::variant<std::array<uint32_t, 2>, std::array<uint32_t, 4>>;

/// Whether a card works on a whole image in L1, or on slices of one in DRAM. With no `num_slices` it finds how many.
struct Op2DSliceConfig {
    enum class SliceType : uint8_t { L1_FULL, DRAM_HEIGHT, DRAM_WIDTH };

    SliceType slice_type = SliceType::L1_FULL;
    uint32_t num_slices = 0;
};
using Conv2dSliceConfig = Op2DSliceConfig;
using OptionalSliceConfig = std::optional<Op2DSliceConfig>;

}  // namespace ttnn_builtin::ops

namespace tilework {

/// Some channels of consecutive pixels.
struct PixelBlock {
    uint64_t pixel;
    uint32_t pixels;
    uint32_t channel;
    uint32_t channels;
};

void read_pixels(const Pages& image, const PixelBlock& block, Lane* lanes, size_t stride);
void read_pixel_pairs(const Pages& image, const PixelBlock& block, Lane* lanes, size_t stride);
void write_pixels(const Pages& image, const PixelBlock& block, const Lane* lanes, size_t stride);

/// A window sliding along one axis.
struct WindowAxis {
    uint32_t size = 1;
    uint32_t kernel = 1;
    uint32_t stride = 1;
    uint32_t dilation = 1;
    uint32_t before = 0;
    uint32_t after = 0;

    int64_t extent() const { return int64_t{dilation} * (kernel - 1) + 1; }
    int64_t padded_size() const { return int64_t{size} + before + after; }

    /// Throws for a zero, or a number too large to compute with.
    void check(std::string_view op) const;
    /// How many places the window takes. Throws if it has none.
    uint32_t places(std::string_view op, bool ceil_mode = false) const;
};

/// The axes of height and width.
std::array<WindowAxis, 2> window_axes(HeightWidth size, HeightWidth kernel, HeightWidth stride, HeightWidth dilation,
                                      const Padding2D& padding);

/// Throws unless the tensor has a row for each pixel of a batch of this shape, whose last dimension is the channels.
void require_images(const Tensor& input, const Shape& images);

/// [1, 1, pixels, channels], for a shape whose last dimension is the channels.
Shape flattened_images(const Shape& images);

}  // namespace tilework

#pragma GCC visibility pop
