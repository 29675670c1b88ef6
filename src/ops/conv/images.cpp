#include "tilework/ops/conv/images.hpp"

#include "tilework/ops/common.hpp"

namespace tilework {
namespace {

/// Calls `visit(block, pixels before it)` for each of the image's matrices that the pixels touch.
template <class Visit>
void for_each_matrix_of(const Pages& image, const PixelBlock& block, Visit visit) {
    const uint32_t height = image.height();
    for (uint32_t done = 0; done < block.pixels;) {
        const auto row = static_cast<uint32_t>((block.pixel + done) % height);
        const uint32_t rows = std::min(block.pixels - done, height - row);
        visit(Block{(block.pixel + done) / height, row, block.channel, rows, block.channels}, done);
        done += rows;
    }
}

}  // namespace

void read_pixels(const Pages& image, const PixelBlock& block, Lane* lanes, size_t stride) {
    for_each_matrix_of(image, block,
                       [&](const Block& part, size_t done) { image.read(part, lanes + done * stride, stride); });
}

void read_pixel_pairs(const Pages& image, const PixelBlock& block, Lane* lanes, size_t stride) {
    for_each_matrix_of(image, block, [&](const Block& part, size_t done) {
        image.read_pairs(Pairing::Across, part, lanes + done * stride, stride);
    });
}

void write_pixels(const Pages& image, const PixelBlock& block, const Lane* lanes, size_t stride) {
    for_each_matrix_of(image, block,
                       [&](const Block& part, size_t done) { image.write(part, lanes + done * stride, stride); });
}

void WindowAxis::check(std::string_view op) const {
    CARD_REQUIRES(size != 0 && kernel != 0 && stride != 0 && dilation != 0,
                  "{}: input size ({}), kernel size ({}), stride ({}) and dilation ({}) must be greater than 0", op,
                  size, kernel, stride, dilation);
    const uint32_t largest = std::max({size, kernel, stride, dilation, before, after});
    CARD_REQUIRES(largest < 1U << 30, "{}: {} is too large for a size, stride, dilation or padding", op, largest);
}

uint32_t WindowAxis::places(std::string_view op, bool ceil_mode) const {
    check(op);
    const int64_t slack = padded_size() - extent();
    CARD_REQUIRES(slack >= 0, "{}: Effective kernel size ({}) cannot exceed padded input size ({})", op, extent(),
                  padded_size());
    const int64_t steps = slack / stride;
    // One more window may hang over the end, unless it would start past the input.
    const bool overhangs = ceil_mode && slack % stride != 0 && (steps + 1) * stride < int64_t{size} + before;
    return static_cast<uint32_t>(steps + (overhangs ? 2 : 1));
}

std::array<WindowAxis, 2> window_axes(HeightWidth size, HeightWidth kernel, HeightWidth stride, HeightWidth dilation,
                                      const Padding2D& padding) {
    const auto* both = std::get_if<0>(&padding);
    const Array4D sides =
        both != nullptr ? Array4D{(*both)[0], (*both)[0], (*both)[1], (*both)[1]} : std::get<1>(padding);
    return {WindowAxis{size[0], kernel[0], stride[0], dilation[0], sides[0], sides[1]},
            WindowAxis{size[1], kernel[1], stride[1], dilation[1], sides[2], sides[3]}};
}

void require_images(const Tensor& input, const Shape& images) {
    CARD_REQUIRES(is_floating_point(input.dtype()), "does not support integer inputs, but this {} is {}",
                  input.logical_shape(), input.dtype());
    CARD_REQUIRES(images.volume() != 0, "batch size, height, width and channels must be greater than 0, but are {}",
                  images);
    const Shape& shape = input.logical_shape();
    const uint64_t pixels = images.volume() / images[-1];
    const uint64_t rows = matrix_count(shape) * shape.from_end(2);
    // Programs pad a flattened batch's pixels, and its channels, to suit their shards.
    CARD_REQUIRES((rows == pixels || (rows > pixels && matrix_count(shape) == 1)) && shape.from_end(1) >= images[-1],
                  "the input is {}, but the arguments describe channels-last images of {}", shape, images);
}

Shape flattened_images(const Shape& images) {
    const uint64_t pixels = images.volume() / images[-1];
    CARD_REQUIRES(std::in_range<uint32_t>(pixels), "a result of {} has too many pixels", images);
    return {1, 1, static_cast<uint32_t>(pixels), images[-1]};
}

}  // namespace tilework
