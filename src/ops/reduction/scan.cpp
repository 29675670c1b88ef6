#include "tilework/ops/reduction/scan.hpp"

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/reduction/map_lines.hpp"
#include "tilework/ops/transformer/ranking.hpp"

namespace tilework {
namespace {

/// Floats run in double precision, and integers wrap.
template <class Total>
void accumulate_line(std::span<Lane> line, bool multiplies, bool backward) {
    Total total = multiplies ? 1 : 0;
    for (size_t i = 0; i < line.size(); ++i) {
        Lane& lane = line[backward ? line.size() - 1 - i : i];
        if constexpr (std::is_integral_v<Total>) {
            total = multiplies ? total * bits_of(lane) : total + bits_of(lane);
            lane = lane_from_bits(total);
        } else {
            total = multiplies ? total * lane : total + lane;
            lane = static_cast<Lane>(total);
        }
    }
}

Tensor accumulated(std::string_view op, bool multiplies, const Tensor& input, int32_t dim,
                   const OptionalDataType& dtype, bool backward, const OptionalTensor& supplied,
                   const OptionalMemoryConfig& memory) {
    require_on_device(op, input);
    TT_FATAL(input.layout() == Layout::TILE, "{}: The provided input tensor has a non-tile layout: {}", op,
             input.layout());
    const uint32_t axis = axis_of(op, dim, input.logical_shape());
    const DataType result = result_dtype(dtype, supplied, input.dtype());
    Tensor output = make_output(op, input, {input.logical_shape(), result, Layout::TILE}, memory, supplied);
    const Tensor source = result == input.dtype() ? input : typecast(input, result, DRAM_MEMORY_CONFIG);
    const auto accumulate = is_floating_point(result) ? accumulate_line<double> : accumulate_line<uint32_t>;
    map_lines(op, {source}, axis, output,
              [=](std::span<Lane> line, size_t) { accumulate(line, multiplies, backward); });
    return output;
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT {

using namespace tilework;

Tensor cumsum(const Tensor& input, int32_t dim, const OptionalDataType& dtype, bool reverse_order,
              const OptionalTensor& output_tensor, const OptionalMemoryConfig& memory_config) {
    return accumulated("cumsum", false, input, dim, dtype, reverse_order, output_tensor, memory_config);
}

Tensor cumprod(const Tensor& input, int32_t dim, const OptionalDataType& dtype, bool reverse_order,
               const OptionalTensor& output_tensor, const OptionalMemoryConfig& memory_config) {
    return accumulated("cumprod", true, input, dim, dtype, reverse_order, output_tensor, memory_config);
}

Tensor ema(const Tensor& input, float alpha, const OptionalTensor& output_tensor,
           const std::optional<CoreGrid>& /*core_grid*/, const OptionalMemoryConfig& memory_config,
           const OptionalComputeConfig& /*compute_kernel_config*/) {
    constexpr std::string_view op = "ema";
    require_on_device(op, input);
    require_floats(op, input);
    require_tiled(op, input);
    const Shape& shape = input.logical_shape();
    Tensor output = make_output(op, input, {shape, input.dtype(), Layout::TILE}, memory_config, output_tensor);
    map_lines(op, {input}, axis_of(op, -1, shape), output, [alpha](std::span<Lane> line, size_t) {
        double average = 0;
        for (Lane& lane : line) {
            average = alpha * average + (1.0 - alpha) * lane;
            lane = static_cast<Lane>(average);
        }
    });
    return output;
}

std::vector<Tensor> sort(const Tensor& input, int32_t dim, bool descending, bool /*stable*/,
                         const OptionalMemoryConfig& memory_config,
                         const std::optional<std::tuple<Tensor, Tensor>>& out) {
    constexpr std::string_view op = "sort";
    require_on_device(op, input);
    const DataType dtype = input.dtype();
    TT_FATAL(dtype == DataType::BFLOAT16 || dtype == DataType::UINT16 || dtype == DataType::FLOAT32,
             "sort: Input tensor data type must be BFLOAT16, UINT16, or FLOAT32, got {}", dtype);
    const Shape& shape = input.logical_shape();
    const uint32_t axis = axis_of(op, dim, shape);
    const bool fits = shape.rank() == 0 || shape[axis] <= 65536;
    const OptionalTensor given_values = out ? OptionalTensor(std::get<0>(*out)) : std::nullopt;
    const OptionalTensor given_positions = out ? OptionalTensor(std::get<1>(*out)) : std::nullopt;
    const DataType index = result_dtype(std::nullopt, given_positions,
                                        dtype == DataType::BFLOAT16 && fits ? DataType::UINT16 : DataType::UINT32);
    TT_FATAL(index == DataType::UINT32 || (index == DataType::UINT16 && fits),
             "sort: the index tensor must be UINT32, or UINT16 if that can count along {}, but is {}", shape, index);
    require_apart(op, input, given_positions);

    const Tensor values = make_output(op, input, {shape, dtype, input.layout()}, memory_config, given_values);
    const Tensor positions = make_output(op, input, {shape, index, input.layout()}, memory_config, given_positions);
    // The lane of a uint16, read as a float, orders as the integer does.
    map_lines(op, {input}, axis, positions, [descending](std::span<Lane> line, size_t) {
        std::ranges::transform(ranked_positions(line, line.size(), descending), line.begin(), lane_from_bits);
    });
    map_lines(op, {positions, input}, axis, values, [](std::span<Lane> line, size_t pitch) {
        const Lane* unsorted = line.data() + pitch;
        std::ranges::transform(line, line.begin(), [&](Lane position) { return unsorted[bits_of(position)]; });
    });
    return {values, positions};
}

}  // namespace ttnn::TILEWORK_CURRENT
