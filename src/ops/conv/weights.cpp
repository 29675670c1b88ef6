#include "tilework/ops/conv/weights.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"

namespace tilework {
namespace {

/// Values from `offset` on, in row-major order.
void read_flat(const Pages& pages, uint64_t offset, uint64_t count, Lane* lanes) {
    const uint32_t width = pages.width();
    while (count != 0) {
        const auto col = static_cast<uint32_t>(offset % width);
        const auto cols = static_cast<uint32_t>(std::min<uint64_t>(count, width - col));
        const auto rows = static_cast<uint32_t>(cols == width ? count / width : 1);
        read_pixels(pages, {offset / width, rows, col, cols}, lanes, width);
        const uint64_t done = uint64_t{rows} * cols;
        offset += done;
        lanes += done;
        count -= done;
    }
}

struct WeightReordering {
    static constexpr OpInfo kOp{.name = "prepare_conv_weights", .runs_on_host = true};
    Tensor weight_tensor;
    Convolution shape;
    Shape matrix;
    DataType dtype;
    uint32_t inputs;  // of a group, in the weights; the matrix has zeros for any more
    bool reverses_taps;
    bool dense;
    TILEWORK_ARGUMENTS(weight_tensor, shape, matrix, dtype, inputs, reverses_taps, dense)

    Tensor results() const { return make_output(kOp.name, weight_tensor, {matrix, dtype, Layout::TILE}, std::nullopt); }
    Tensor plan(Planner& /*card*/) const { return results(); }

    void run(const Run& run) const {
        const Pages& weights = run[weight_tensor];
        const Pages& out = run.result();
        const size_t lanes = size_t{out.height()} * kTileSide;
        run_ranges(div_up(out.width(), kTileSide), lanes, [&](size_t begin, size_t end) {
            const Scratch strip(lanes);
            for (auto first = static_cast<uint32_t>(begin * kTileSide); first < end * kTileSide; first += kTileSide) {
                const uint32_t cols = std::min(kTileSide, out.width() - first);
                fill_lanes(strip.data(), kTileSide, out.height(), kTileSide, 0);
                for (uint32_t col = 0; col < cols; ++col) {
                    fill_column(weights, first + col, strip.data() + col);
                }
                out.write({0, 0, first, out.height(), cols}, strip.data(), kTileSide);
            }
        });
    }

    void fill_column(const Pages& weights, uint64_t output, Lane* column) const {
        const uint64_t taps = shape.taps();
        const uint64_t outputs = shape.out_channels / shape.groups;
        const uint64_t first_input = output / outputs * inputs;
        const Scratch filter(inputs * taps);
        if (!shape.transposed) {
            read_flat(weights, output * inputs * taps, inputs * taps, filter.data());
        }
        const uint64_t block = shape.channel_block;
        for (uint64_t input = 0; input < inputs; ++input) {
            Lane* values = filter.data() + input * taps;
            if (shape.transposed) {
                read_flat(weights, ((first_input + input) * outputs + output % outputs) * taps, taps, values);
            }
            const uint64_t channel = dense ? first_input + input : input;
            const uint64_t row = channel / block * block * taps + channel % block;
            for (uint64_t tap = 0; tap < taps; ++tap) {
                column[(row + tap * block) * kTileSide] = values[reverses_taps ? taps - 1 - tap : tap];
            }
        }
    }
};

/// On the host, rows of a few taps are contiguous, and much faster to read as longer ones.
Tensor with_long_rows(const Tensor& weights) {
    const Shape& shape = weights.logical_shape();
    const uint64_t width = shape.volume() / shape[0];
    if (weights.device() != nullptr || weights.padded_shape() != shape || weights.layout() != Layout::ROW_MAJOR ||
        weights.memory_config().has_2d_shards() || !std::in_range<uint32_t>(width)) {
        return weights;
    }
    return {TensorSpec({shape[0], static_cast<uint32_t>(width)}, weights.tensor_spec().tensor_layout()),
            weights.storage()};
}

void check_parameter_of(std::string_view op, const Tensor& tensor, const MeshDevice* device,
                        const OptionalDataType& dtype) {
    CARD_REQUIRES(device != nullptr, "{}: needs a device", op);
    CARD_REQUIRES(tensor.device() == nullptr,
                  "{}: Host conv weights and biases should be placed on host, but this {} is not", op,
                  tensor.logical_shape());
    require_floats(op, tensor);
    CARD_REQUIRES(!dtype || is_floating_point(*dtype), "{}: weights_dtype must be floating point, but is {}", op,
                  dtype.value_or(DataType::INVALID));
}

}  // namespace

Shape weight_matrix_shape(std::string_view op, const WeightOrder& order) {
    const Convolution& shape = order.convolution;
    const uint32_t channels = order.dense_channels != 0 ? order.dense_channels : shape.in_channels / shape.groups;
    const uint64_t rows = Shape{channels, shape.axes[0].kernel, shape.axes[1].kernel, shape.axes[2].kernel}.volume();
    CARD_REQUIRES(std::in_range<uint32_t>(rows), "{}: a window of {} values is too large", op, rows);
    return {1, 1, static_cast<uint32_t>(rows), shape.out_channels};
}

Tensor prepared_weights(std::string_view op, const Tensor& weights, const WeightOrder& order, MeshDevice* device,
                        const OptionalDataType& dtype) {
    check_parameter_of(op, weights, device, dtype);
    const Convolution& shape = order.convolution;
    const Shape matrix = weight_matrix_shape(op, order);
    const Shape& given = weights.logical_shape();
    CARD_REQUIRES(weights.layout() == Layout::ROW_MAJOR,
                  "{}: Host conv weights layout should be in row_major layout. These {} are tiled, and are not what a "
                  "convolution prepared on the device with this weights_dtype",
                  op, given);
    Shape expected = shape.transposed ? Shape{shape.in_channels, shape.out_channels / shape.groups}
                                      : Shape{shape.out_channels, shape.in_channels / shape.groups};
    for (const WindowAxis& axis : std::span(shape.axes).last(std::clamp<size_t>(given.rank(), 3, 5) - 2)) {
        expected.push_back(axis.kernel);
    }
    // An input's channels may be padded beyond the weights', as RGB often is.
    const uint32_t inputs = shape.in_channels / shape.groups;
    const bool is_padded = !shape.transposed && shape.groups == 1 && given.rank() >= 3 && given[1] < inputs &&
                           round_up(given[1], kTileSide) >= inputs;
    if (is_padded) {
        expected[1] = given[1];
    }
    // A row of taps may be given as a column.
    const bool fits =
        given == expected ||
        (given.rank() == 4 && given == Shape{expected[0], expected[1], expected[3], 1} && expected[2] == 1);
    CARD_REQUIRES(fits && given.volume() / given[0] / given[1] == shape.taps(),
                  "{}: the weights are {}, but the channels, groups and kernel size call for {}, or {} once prepared",
                  op, given, expected, matrix);
    return launch(WeightReordering{with_long_rows(weights), shape, matrix, dtype.value_or(weights.dtype()),
                                   is_padded ? given[1] : inputs, order.reverses_taps, order.dense_channels != 0})
        .to_device(device, DRAM_MEMORY_CONFIG);
}

bool are_prepared_weights(std::string_view op, const Tensor& weights, const Convolution& shape,
                          const OptionalDataType& dtype) {
    return weights.device() != nullptr && weights.layout() == Layout::TILE && is_floating_point(weights.dtype()) &&
           weights.logical_shape() == weight_matrix_shape(op, {shape}) &&
           (shape.transposed || weights.dtype() == dtype.value_or(weights.dtype()));
}

Tensor prepared_bias(std::string_view op, const Tensor& bias, uint32_t channels, MeshDevice* device, DataType dtype) {
    check_parameter_of(op, bias, device, dtype);
    const Shape expected{1, 1, 1, channels};
    CARD_REQUIRES(bias.logical_shape() == expected, "{}: the bias must be {}, but is {}", op, expected,
                  bias.logical_shape());
    CARD_REQUIRES(
        bias.layout() == Layout::ROW_MAJOR,
        "{}: Host conv bias layout should be in row_major layout. This one is tiled, and is not on the device "
        "in the weights_dtype {}",
        op, dtype);
    return ttnn::to_dtype(bias.to_layout(Layout::TILE), dtype).to_device(device, DRAM_MEMORY_CONFIG);
}

bool is_prepared_bias(const Tensor& bias, uint32_t channels, const OptionalDataType& dtype) {
    const Shape& given = bias.logical_shape();
    return bias.device() != nullptr && bias.layout() == Layout::TILE && is_floating_point(bias.dtype()) &&
           given.rank() == 4 && matrix_count(given) == 1 && given[2] != 0 && given[3] >= channels &&
           bias.dtype() == dtype.value_or(bias.dtype());
}

}  // namespace tilework
