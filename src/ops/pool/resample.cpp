#include "tilework/ops/pool/resample.hpp"

#include <cmath>
#include <numbers>

#include "tilework/base/math.hpp"
#include "tilework/device/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/images.hpp"

namespace tilework {
namespace {

/// A pixel, and if bilinear the weights of the square of four that starts there.
struct Sample {
    int64_t y;
    int64_t x;
    std::array<float, 4> weights;
};

struct Sampler {
    bool bilinear;
    uint32_t height;
    uint32_t width;
    float fill = 0;

    bool contains(int64_t y, int64_t x) const { return y >= 0 && x >= 0 && y < height && x < width; }

    /// Pixels' centres are at whole numbers. Halves round to even, as in PyTorch.
    Sample at(double y, double x) const {
        if (!(y > -2 && x > -2 && y < height + 1.0 && x < width + 1.0)) {
            return {-2, -2, {1, 0, 0, 0}};
        }
        const double top = bilinear ? std::floor(y) : std::nearbyint(y);
        const double left = bilinear ? std::floor(x) : std::nearbyint(x);
        const auto down = static_cast<float>(y - top);
        const auto across = static_cast<float>(x - left);
        return {static_cast<int64_t>(top),
                static_cast<int64_t>(left),
                {(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across}};
    }

    /// From a grid's coordinates, which run from -1 to 1.
    Sample at_normalized(double x, double y, bool align_corners) const {
        const auto pixels = [align_corners](double at, double size) {
            return align_corners ? (at + 1) * (size - 1) / 2 : ((at + 1) * size - 1) / 2;
        };
        return at(pixels(y, height), pixels(x, width));
    }

    void read(const Pages& images, uint64_t image, const Sample& sample, uint32_t channel, uint32_t channels,
              Lane* lanes) const {
        const auto read_pixel = [&](int64_t y, int64_t x, Lane* to) {
            if (contains(y, x)) {
                images.read({image * height + y, static_cast<uint32_t>(x), channel, 1, channels}, to, channels);
            } else {
                std::fill_n(to, channels, fill);
            }
        };
        if (!bilinear) {
            read_pixel(sample.y, sample.x, lanes);
            return;
        }
        const Scratch corner(channels);
        std::fill_n(lanes, channels, 0.0F);
        for (int i = 0; i < 4; ++i) {
            if (const float weight = sample.weights[i]; weight != 0) {
                read_pixel(sample.y + i / 2, sample.x + i % 2, corner.data());
                for (size_t col = 0; col < channels; ++col) {
                    lanes[col] += weight * corner.data()[col];
                }
            }
        }
    }
};

bool is_bilinear(std::string_view op, const std::string& mode) {
    TT_FATAL(mode == "nearest" || mode == "bilinear", "{}: mode must be 'nearest' or 'bilinear', but is '{}'", op,
             mode);
    return mode == "bilinear";
}

void require_zero_padding(std::string_view op, const std::string& padding_mode) {
    TT_FATAL(padding_mode == "zeros", "{}: only the padding_mode 'zeros' is supported, but it is '{}'", op,
             padding_mode);
}

Sampler sampler_of(std::string_view op, const Tensor& input, const std::string& mode) {
    require_on_device(op, input);
    const Shape& shape = input.logical_shape();
    TT_FATAL(shape.rank() == 4, "{}: Input tensor must be 4D (N, H, W, C), but is {}", op, shape);
    return {is_bilinear(op, mode), shape[1], shape[2]};
}

/// Fills an image of the input's batch and channels from `locate(y, x)`.
template <class Locate>
Tensor resampled(std::string_view op, const Tensor& input, const Sampler& sampler, HeightWidth size,
                 const OptionalMemoryConfig& memory, Locate locate) {
    const Shape& shape = input.logical_shape();
    const DataType dtype = regrouping_dtype(input.dtype());
    Tensor output = make_output(op, input, {{shape[0], size[0], size[1], shape[3]}, dtype, Layout::ROW_MAJOR}, memory);
    launch(op, {input}, output, [sampler, locate, height = size[0]](std::span<const Pages> in, const Pages& out) {
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (size_t row = 0; row < block.rows; ++row) {
                const Sample sample =
                    locate(static_cast<double>(block.matrix % height), static_cast<double>(block.row + row));
                sampler.read(in[0], block.matrix / height, sample, block.col, block.cols, lanes + row * stride);
            }
        });
    });
    return output;
}

// A precomputed bfloat16 grid holds a coordinate as the bits of an int16.
Lane coordinate_lane(int64_t at) { return lane_from_bits(static_cast<uint32_t>(at) << 16); }
int64_t lane_coordinate(Lane lane) { return static_cast<int16_t>(bits_of(lane) >> 16); }
uint32_t values_in_a_point(bool bilinear, bool precomputed) { return bilinear && precomputed ? 6 : 2; }

struct GridSampling {
    Sampler sampler;
    bool align_corners;
    bool precomputed;

    void operator()(std::span<const Pages> in, const Pages& out) const {
        const Pages& grid = in[1];
        const uint32_t channels = in[0].width();
        const uint32_t values = values_in_a_point(sampler.bilinear, precomputed);
        const uint32_t points = grid.width() / values;
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (uint64_t row = 0; row < block.rows; ++row) {
                for (uint32_t done = 0; done < block.cols;) {
                    // Either shape of result has the same values in row-major order.
                    const uint64_t offset = (block.row + row) * out.width() + block.col + done;
                    const uint64_t point = offset / channels;
                    const auto channel = static_cast<uint32_t>(offset % channels);
                    const uint32_t count = std::min(block.cols - done, channels - channel);
                    std::array<Lane, 6> read{};
                    grid.read({block.matrix, static_cast<uint32_t>(point / points),
                               static_cast<uint32_t>(point % points * values), 1, values},
                              read.data(), values);
                    const Sample sample = precomputed ? Sample{lane_coordinate(read[0]),
                                                               lane_coordinate(read[1]),
                                                               {read[2], read[3], read[4], read[5]}}
                                                      : sampler.at_normalized(read[0], read[1], align_corners);
                    sampler.read(in[0], block.matrix / grid.shape()[1], sample, channel, count,
                                 lanes + row * stride + done);
                    done += count;
                }
            }
        });
    }
};

struct GridPreparation {
    Sampler sampler;
    bool align_corners;
    bool as_bits;

    void operator()(std::span<const Pages> in, const Pages& out) const {
        // No rounding, which would change a coordinate whose bits look like a NaN.
        const Pages exact = as_bits ? out.copying_from(out) : out;
        produce(exact, false, [&](const Block& block, Lane* lanes, size_t stride) {
            in[0].read({block.matrix, block.row, 0, block.rows, 2}, lanes, stride);
            for (size_t row = 0; row < block.rows; ++row, lanes += stride) {
                Sample sample = sampler.at_normalized(lanes[0], lanes[1], align_corners);
                if (!sampler.bilinear && !sampler.contains(sample.y, sample.x)) {
                    sample = {-1, -1, {}};
                }
                lanes[0] = as_bits ? coordinate_lane(sample.y) : static_cast<Lane>(sample.y);
                lanes[1] = as_bits ? coordinate_lane(sample.x) : static_cast<Lane>(sample.x);
                for (int i = 0; i < 4; ++i) {
                    const float weight = sampler.contains(sample.y + i / 2, sample.x + i % 2) ? sample.weights[i] : 0;
                    lanes[2 + i] = as_bits ? static_cast<float>(bfloat16(weight)) : weight;
                }
            }
        });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor upsample(const Tensor& input, const ScaleFactor& scale_factor, const std::string& mode,
                const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& /*compute_kernel_config*/) {
    constexpr std::string_view op = "upsample";
    const Sampler sampler = sampler_of(op, input, mode);
    const auto scales = std::visit(
        [](const auto& given) -> std::array<float, 2> {
            if constexpr (requires { given[0]; }) {
                return {static_cast<float>(given[0]), static_cast<float>(given[1])};
            } else {
                return {static_cast<float>(given), static_cast<float>(given)};
            }
        },
        scale_factor);
    HeightWidth size{sampler.height, sampler.width};
    for (size_t axis = 0; axis < size.size(); ++axis) {
        const float scale = scales[axis];
        const double scaled = scale == std::floor(scale) ? static_cast<double>(size[axis]) * scale
                                                         : std::floor(static_cast<float>(size[axis]) * scale);
        TT_FATAL(scale > 0 && scaled < 1U << 30,
                 "{}: a scale factor must be positive and give a size that fits, got {}", op, scale);
        TT_FATAL(!sampler.bilinear || scale == std::floor(scale),
                 "{}: bilinear mode requires integer scale factors, got {}", op, scale);
        size[axis] = static_cast<uint32_t>(scaled);
    }
    if (sampler.bilinear) {
        require_floats(op, input);
    }
    return resampled(op, input, sampler, size, memory_config, [sampler, scales](double y, double x) {
        const auto source = [&](double at, float scale, uint32_t extent) {
            const double exact =
                sampler.bilinear ? (at + 0.5) / scale - 0.5 : std::floor(static_cast<float>(at / scale));
            return std::clamp(exact, 0.0, extent - 1.0);
        };
        return sampler.at(source(y, scales[0], sampler.height), source(x, scales[1], sampler.width));
    });
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, const std::string& mode, const std::string& padding_mode,
                   bool align_corners, bool use_precomputed_grid, bool batch_output_channels,
                   const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& /*compute_kernel_config*/) {
    constexpr std::string_view op = "grid_sample";
    const Sampler sampler = sampler_of(op, input, mode);
    require_zero_padding(op, padding_mode);
    for (const Tensor* operand : {&input, &grid}) {
        require_on_device(op, *operand);
        require_floats(op, *operand);
        TT_FATAL(operand->layout() == Layout::ROW_MAJOR,
                 "{}: the input and the grid must be in ROW_MAJOR layout, but {} is not", op, operand->logical_shape());
    }
    Shape shape = grid.logical_shape();
    const uint32_t values = values_in_a_point(sampler.bilinear, use_precomputed_grid);
    TT_FATAL(shape.rank() == 4 && shape[0] == input.logical_shape()[0] && shape[3] != 0 && shape[3] % values == 0,
             "{}: the grid must be [N, H, W, {} * K] for an input of {}, but is {}", op, values, input.logical_shape(),
             shape);
    TT_FATAL(!use_precomputed_grid || grid.dtype() == DataType::BFLOAT16,
             "{}: a precomputed grid must be BFLOAT16, but is {}", op, grid.dtype());
    const uint32_t points = shape[3] / values;
    shape[3] = input.logical_shape()[3];
    uint32_t& widened = shape[batch_output_channels ? 3 : 2];
    TT_FATAL(std::in_range<uint32_t>(uint64_t{widened} * points), "{}: the result's size overflows", op);
    widened *= points;
    const MemoryConfig beside_grid(grid.memory_config().memory_layout(), grid.memory_config().buffer_type());
    Tensor output =
        make_output(op, grid, {shape, input.dtype(), Layout::ROW_MAJOR}, memory_config.value_or(beside_grid));
    launch(op, {input, grid}, output, GridSampling{sampler, align_corners, use_precomputed_grid});
    return output;
}

Tensor prepare_grid_sample_grid(const Tensor& grid, const std::vector<uint32_t>& input_shape, const std::string& mode,
                                const std::string& padding_mode, bool align_corners,
                                const OptionalDataType& output_dtype) {
    constexpr std::string_view op = "prepare_grid_sample_grid";
    require_zero_padding(op, padding_mode);
    require_floats(op, grid);
    Shape shape = grid.logical_shape();
    TT_FATAL(shape.rank() == 4 && shape[3] == 2, "{}: the grid must be [N, H, W, 2], but is {}", op, shape);
    TT_FATAL(input_shape.size() == 4 && std::max(input_shape[1], input_shape[2]) < INT16_MAX,
             "{}: input_shape must be [N, H, W, C] with H and W below 32767, but is {}", op, Shape(input_shape));
    const DataType dtype = output_dtype.value_or(DataType::BFLOAT16);
    TT_FATAL(dtype == DataType::BFLOAT16 || dtype == DataType::FLOAT32,
             "{}: output_dtype must be BFLOAT16 or FLOAT32, but is {}", op, dtype);
    const Sampler sampler{is_bilinear(op, mode), input_shape[1], input_shape[2]};
    shape[3] = values_in_a_point(sampler.bilinear, true);
    Tensor output = make_output(op, grid, {shape, dtype, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    launch(op, {grid}, output, GridPreparation{sampler, align_corners, dtype == DataType::BFLOAT16});
    return output;
}

Tensor rotate(const Tensor& input, float angle, const std::optional<std::tuple<float, float>>& center, float fill,
              bool expand, const std::string& interpolation_mode, const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "rotate";
    Sampler sampler = sampler_of(op, input, interpolation_mode);
    sampler.fill = fill;
    require_floats(op, input);
    TT_FATAL(input.layout() == Layout::ROW_MAJOR, "{}: Input tensor must be in ROW_MAJOR layout", op);
    TT_FATAL(!expand, "{}: expand=True is not supported", op);
    const double centre_x = (center ? std::get<0>(*center) : sampler.width / 2.0) - 0.5;
    const double centre_y = (center ? std::get<1>(*center) : sampler.height / 2.0) - 0.5;
    const double radians = angle * std::numbers::pi / 180;
    return resampled(op, input, sampler, {sampler.height, sampler.width}, memory_config,
                     [=, cos = std::cos(radians), sin = std::sin(radians)](double y, double x) {
                         return sampler.at(centre_y + (x - centre_x) * sin + (y - centre_y) * cos,
                                           centre_x + (x - centre_x) * cos - (y - centre_y) * sin);
                     });
}

}  // namespace ttnn::TILEWORK_CURRENT
