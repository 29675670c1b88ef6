#include "tilework/ops/pool/resample.hpp"

#include <cmath>
#include <numbers>

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/conv/images.hpp"
#include "tilework/ops/pool/resample_plan.hpp"
#include "tilework/tile/columns.hpp"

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

    /// Pixels' centres are at whole numbers. Halves round up, as on a card.
    Sample at(double y, double x) const {
        if (!(y > -2 && x > -2 && y < height + 1.0 && x < width + 1.0)) {
            return {-2, -2, {1, 0, 0, 0}};
        }
        const double top = std::floor(bilinear ? y : y + 0.5);
        const double left = std::floor(bilinear ? x : x + 0.5);
        const auto down = static_cast<float>(y - top);
        const auto across = static_cast<float>(x - left);
        return {static_cast<int64_t>(top),
                static_cast<int64_t>(left),
                {(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across}};
    }

    /// From a grid's coordinates, which run from -1 to 1.
    Sample at_normalized(double x, double y, bool align_corners) const {
        const auto pixels = [&](double at, double size) {
            if (!align_corners) {
                return ((at + 1) * size - 1) / 2;
            }
            // Here a card's halves go away from zero, which matters just outside the image.
            const double place = (at + 1) * (size - 1) / 2;
            return bilinear ? place : std::round(place);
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

bool is_bilinear(const std::string& mode) {
    CARD_REQUIRES(mode == "nearest" || mode == "bilinear", "mode must be 'nearest' or 'bilinear', but is '{}'", mode);
    return mode == "bilinear";
}

void require_zero_padding(const std::string& padding_mode) {
    CARD_REQUIRES(padding_mode == "zeros", "only the padding_mode 'zeros' is supported, but it is '{}'", padding_mode);
}

Sampler sampler_of(const Tensor& input, const std::string& mode) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.rank() == 4, "Input tensor must be 4D (N, H, W, C), but is {}", shape);
    return {is_bilinear(mode), shape[1], shape[2]};
}

/// Fills each image from `locate(y, x)`.
template <class Locate>
void resample(const Pages& images, const Sampler& sampler, const Pages& out, Locate locate) {
    const uint32_t height = out.shape()[1];
    produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
        for (size_t row = 0; row < block.rows; ++row) {
            const Sample sample =
                locate(static_cast<double>(block.matrix % height), static_cast<double>(block.row + row));
            sampler.read(images, block.matrix / height, sample, block.col, block.cols, lanes + row * stride);
        }
    });
}

/// A place that is `share` of the way from one pixel to the next.
struct Between {
    uint32_t first;
    float share;
};

std::vector<Between> upsampled_places(uint32_t size, uint32_t count, float scale, bool bilinear) {
    std::vector<Between> places(count);
    for (uint32_t i = 0; i < count; ++i) {
        const double at = i;
        const double exact = bilinear ? (at + 0.5) / scale - 0.5 : std::floor(static_cast<float>(at / scale));
        const double held = std::clamp(exact, 0.0, size - 1.0);
        places[i] = {static_cast<uint32_t>(held), static_cast<float>(held - std::floor(held))};
    }
    return places;
}

struct Upsample {
    static constexpr OpInfo kOp{.name = "upsample"};
    Tensor input_tensor;
    std::array<float, 2> scale_factor;
    std::string mode;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(input_tensor, scale_factor, mode, memory_config, compute_kernel_config)

    Shape result_shape() const {
        const Sampler sampler = sampler_of(input_tensor, mode);
        Shape shape = input_tensor.logical_shape();
        for (int axis = 1; axis <= 2; ++axis) {
            const float scale = scale_factor[static_cast<size_t>(axis) - 1];
            const double scaled = scale == std::floor(scale) ? static_cast<double>(shape[axis]) * scale
                                                             : std::floor(static_cast<float>(shape[axis]) * scale);
            CARD_REQUIRES(scale > 0 && scaled < 1U << 30,
                          "a scale factor must be positive and give a size that fits, got {}", scale);
            CARD_REQUIRES(!sampler.bilinear || scale == std::floor(scale),
                          "bilinear mode requires integer scale factors, got {}", scale);
            shape[axis] = static_cast<uint32_t>(scaled);
        }
        return shape;
    }

    Tensor results() const {
        if (is_bilinear(mode)) {
            require_floats(kOp.name, input_tensor);
        }
        return make_output(kOp.name, input_tensor,
                           {result_shape(), regrouping_dtype(input_tensor.dtype()), Layout::ROW_MAJOR}, memory_config);
    }

    Tensor plan(Planner& card) const {
        const Shape shape = result_shape();
        return shape.volume() == 0 ? results()
                                   : plan_upsample(card, input_tensor, shape, scale_factor, is_bilinear(mode),
                                                   memory_config, compute_kernel_config);
    }

    void run(const Run& run) const {
        const Pages& in = run[input_tensor];
        const Pages& out = run.result();
        const bool bilinear = is_bilinear(mode);
        const std::vector<Between> down = upsampled_places(in.shape()[1], out.shape()[1], scale_factor[0], bilinear);
        const std::vector<Between> across = upsampled_places(in.height(), out.height(), scale_factor[1], bilinear);
        const auto line_of = [&](const Block& block) {
            return block.matrix / down.size() * in.shape()[1] + down[block.matrix % down.size()].first;
        };
        if (!bilinear) {
            copy_rows(in, out, out.width(), [&](const Block& block, std::span<RowStart> starts) {
                const uint64_t top = in.first_row(line_of(block));
                for (size_t row = 0; row < starts.size(); ++row) {
                    starts[row] = {top + across[block.row + row].first, block.col};
                }
            });
            return;
        }
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            const uint32_t left = across[block.row].first;
            const uint32_t count = std::min(across[block.row + block.rows - 1].first + 2, in.height()) - left;
            const Scratch lines(stride * 2 * (count + 1));
            Lane* upper = lines.data();
            Lane* lower = upper + (count + 1) * stride;
            in.read({line_of(block), left, block.col, count, block.cols}, upper, stride);
            if (const float share = down[block.matrix % down.size()].share; share != 0) {
                in.read({line_of(block) + 1, left, block.col, count, block.cols}, lower, stride);
                blend_lanes(upper, 1 - share, lower, share, upper, count * stride);
            }
            for (size_t row = 0; row < block.rows; ++row) {
                const auto [first, share] = across[block.row + row];
                const Lane* pixel = upper + (first - left) * stride;
                blend_lanes(pixel, 1 - share, pixel + stride, share, lanes + row * stride, block.cols);
            }
        });
    }
};

struct Rotate {
    static constexpr OpInfo kOp{.name = "rotate"};
    Tensor input_tensor;
    float angle;
    std::optional<std::tuple<float, float>> center;
    float fill;
    bool expand;
    std::string interpolation_mode;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input_tensor, angle, center, fill, expand, interpolation_mode, memory_config)

    Tensor results() const {
        sampler_of(input_tensor, interpolation_mode);
        require_floats(kOp.name, input_tensor);
        CARD_REQUIRES(!expand, "expand=True is not supported");
        return make_output(kOp.name, input_tensor,
                           {input_tensor.logical_shape(), regrouping_dtype(input_tensor.dtype()), Layout::ROW_MAJOR},
                           memory_config);
    }

    Tensor plan(Planner& card) const {
        return plan_rotate(card, input_tensor, is_bilinear(interpolation_mode), memory_config);
    }

    void run(const Run& run) const {
        Sampler sampler = sampler_of(input_tensor, interpolation_mode);
        sampler.fill = fill;
        const double centre_x = (center ? std::get<0>(*center) : sampler.width / 2.0) - 0.5;
        const double centre_y = (center ? std::get<1>(*center) : sampler.height / 2.0) - 0.5;
        const double radians = angle * std::numbers::pi / 180;
        resample(run[input_tensor], sampler, run.result(),
                 [=, cos = std::cos(radians), sin = std::sin(radians)](double y, double x) {
                     return sampler.at(centre_y + (x - centre_x) * sin + (y - centre_y) * cos,
                                       centre_x + (x - centre_x) * cos - (y - centre_y) * sin);
                 });
    }
};

// A precomputed bfloat16 grid holds a coordinate as the bits of an int16.
Lane coordinate_lane(int64_t at) { return lane_from_bits(static_cast<uint32_t>(at) << 16); }
int64_t lane_coordinate(Lane lane) { return static_cast<int16_t>(bits_of(lane) >> 16); }
uint32_t values_in_a_point(bool bilinear, bool precomputed) { return bilinear && precomputed ? 6 : 2; }

struct GridSample {
    static constexpr OpInfo kOp{.name = "grid_sample"};
    Tensor input_tensor;
    Tensor grid;
    std::string mode;
    std::string padding_mode;
    bool align_corners;
    bool use_precomputed_grid;
    bool batch_output_channels;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(input_tensor, grid, mode, padding_mode, align_corners, use_precomputed_grid,
                       batch_output_channels, memory_config, compute_kernel_config)

    Shape result_shape() const {
        const uint32_t values = values_in_a_point(sampler_of(input_tensor, mode).bilinear, use_precomputed_grid);
        const Shape& images = input_tensor.logical_shape();
        Shape shape = grid.logical_shape();
        CARD_REQUIRES(shape.rank() == 4 && shape[0] == images[0] && shape[3] != 0 && shape[3] % values == 0,
                      "the grid must be [N, H, W, {} * K] for an input of {}, but is {}", values, images, shape);
        const uint32_t points = shape[3] / values;
        shape[3] = images[3];
        uint32_t& widened = shape[batch_output_channels ? 3 : 2];
        CARD_REQUIRES(std::in_range<uint32_t>(uint64_t{widened} * points), "the result's size overflows");
        widened *= points;
        return shape;
    }

    Tensor results() const {
        require_zero_padding(padding_mode);
        require_floats(kOp.name, input_tensor);
        require_floats(kOp.name, grid);
        CARD_REQUIRES(!use_precomputed_grid || grid.dtype() == DataType::BFLOAT16,
                      "a precomputed grid must be BFLOAT16, but is {}", grid.dtype());
        return make_output(kOp.name, grid, {result_shape(), regrouping_dtype(input_tensor.dtype()), Layout::ROW_MAJOR},
                           memory_config);
    }

    Tensor plan(Planner& card) const {
        const bool bilinear = is_bilinear(mode);
        CARD_REQUIRES(
            bilinear || use_precomputed_grid,
            "use_precomputed_grid = false is not supported with mode = 'nearest'; see prepare_grid_sample_grid");
        CARD_REQUIRES(
            !batch_output_channels || grid.logical_shape()[3] > values_in_a_point(bilinear, use_precomputed_grid),
            "batch_output_channels=True requires grid batching factor K > 1, but the grid is {}", grid.logical_shape());
        return plan_grid_sample(card, input_tensor, grid, result_shape(), bilinear, memory_config);
    }

    void run(const Run& run) const {
        const Sampler sampler = sampler_of(input_tensor, mode);
        const Pages& images = run[input_tensor];
        const Pages& places = run[grid];
        const Pages& out = run.result();
        const uint32_t channels = images.width();
        const uint32_t values = values_in_a_point(sampler.bilinear, use_precomputed_grid);
        const uint32_t points = places.width() / values;
        produce(out, false, [&](const Block& block, Lane* lanes, size_t stride) {
            for (uint64_t row = 0; row < block.rows; ++row) {
                for (uint32_t done = 0; done < block.cols;) {
                    // Either shape of result has the same values in row-major order.
                    const uint64_t offset = (block.row + row) * out.width() + block.col + done;
                    const uint64_t point = offset / channels;
                    const auto channel = static_cast<uint32_t>(offset % channels);
                    const uint32_t count = std::min(block.cols - done, channels - channel);
                    std::array<Lane, 6> read{};
                    places.read({block.matrix, static_cast<uint32_t>(point / points),
                                 static_cast<uint32_t>(point % points * values), 1, values},
                                read.data(), values);
                    const Sample sample = use_precomputed_grid ? Sample{lane_coordinate(read[0]),
                                                                        lane_coordinate(read[1]),
                                                                        {read[2], read[3], read[4], read[5]}}
                                                               : sampler.at_normalized(read[0], read[1], align_corners);
                    sampler.read(images, block.matrix / places.shape()[1], sample, channel, count,
                                 lanes + row * stride + done);
                    done += count;
                }
            }
        });
    }
};

struct GridPreparation {
    static constexpr OpInfo kOp{.name = "prepare_grid_sample_grid", .runs_on_host = true};
    Tensor grid;
    std::vector<uint32_t> input_shape;
    std::string mode;
    std::string padding_mode;
    bool align_corners;
    DataType output_dtype;
    TILEWORK_ARGUMENTS(grid, input_shape, mode, padding_mode, align_corners, output_dtype)

    Tensor results() const {
        require_zero_padding(padding_mode);
        Shape shape = grid.logical_shape();
        CARD_REQUIRES(shape.rank() == 4 && shape[3] == 2, "the grid must be [N, H, W, 2], but is {}", shape);
        CARD_REQUIRES(input_shape.size() == 4 && std::max(input_shape[1], input_shape[2]) < INT16_MAX,
                      "input_shape must be [N, H, W, C] with H and W below 32767, but is {}", Shape(input_shape));
        CARD_REQUIRES(output_dtype == DataType::BFLOAT16,
                      "Currently only BFLOAT16 is supported for the grid output dtype, not {}", output_dtype);
        CARD_REQUIRES(grid.dtype() == DataType::FLOAT32 && grid.layout() == Layout::ROW_MAJOR,
                      "the grid must be row-major FLOAT32, but is {}", grid.tensor_spec());
        shape[3] = values_in_a_point(is_bilinear(mode), true);
        return make_output(kOp.name, grid, {shape, output_dtype, Layout::ROW_MAJOR}, DRAM_MEMORY_CONFIG);
    }

    Tensor plan(Planner& /*card*/) const {
        CARD_REFUSES("Grid tensor must be on host, but {} is on the device", grid.logical_shape());
    }

    void run(const Run& run) const {
        const Sampler sampler{is_bilinear(mode), input_shape[1], input_shape[2]};

        const Pages& points = run[grid];
        const Pages& out = run.result();
        // No rounding, which would change a coordinate whose bits look like a NaN.
        const Pages exact = out.copying_from(out);
        produce(exact, false, [&](const Block& block, Lane* lanes, size_t stride) {
            points.read({block.matrix, block.row, 0, block.rows, 2}, lanes, stride);
            for (size_t row = 0; row < block.rows; ++row, lanes += stride) {
                Sample sample = sampler.at_normalized(lanes[0], lanes[1], align_corners);
                if (!sampler.bilinear && !sampler.contains(sample.y, sample.x)) {
                    sample = {-1, -1, {}};
                }
                lanes[0] = coordinate_lane(sample.y);
                lanes[1] = coordinate_lane(sample.x);
                for (int i = 0; i < 4; ++i) {
                    const float weight = sampler.contains(sample.y + i / 2, sample.x + i % 2) ? sample.weights[i] : 0;
                    lanes[2 + i] = static_cast<float>(bfloat16(weight));
                }
            }
        });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor upsample(const Tensor& input, const ScaleFactor& scale_factor, const std::string& mode,
                const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& compute_kernel_config) {
    const auto scales = std::visit(
        [](const auto& given) -> std::array<float, 2> {
            if constexpr (requires { given[0]; }) {
                return {static_cast<float>(given[0]), static_cast<float>(given[1])};
            } else {
                return {static_cast<float>(given), static_cast<float>(given)};
            }
        },
        scale_factor);
    return launch(Upsample{input, scales, mode, memory_config, compute_kernel_config});
}

Tensor grid_sample(const Tensor& input, const Tensor& grid, const std::string& mode, const std::string& padding_mode,
                   bool align_corners, bool use_precomputed_grid, bool batch_output_channels,
                   const OptionalMemoryConfig& memory_config, const OptionalComputeConfig& compute_kernel_config) {
    return launch(GridSample{input, grid, mode, padding_mode, align_corners, use_precomputed_grid,
                             batch_output_channels, memory_config, compute_kernel_config});
}

Tensor prepare_grid_sample_grid(const Tensor& grid, const std::vector<uint32_t>& input_shape, const std::string& mode,
                                const std::string& padding_mode, bool align_corners,
                                const OptionalDataType& output_dtype) {
    return launch(GridPreparation{grid, input_shape, mode, padding_mode, align_corners,
                                  output_dtype.value_or(DataType::BFLOAT16)});
}

Tensor rotate(const Tensor& input, float angle, const std::optional<std::tuple<float, float>>& center, float fill,
              bool expand, const std::string& interpolation_mode, const OptionalMemoryConfig& memory_config) {
    return launch(Rotate{input, angle, center, fill, expand, interpolation_mode, memory_config});
}

}  // namespace ttnn_builtin::ops
