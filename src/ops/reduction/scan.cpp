#include "tilework/ops/reduction/scan.hpp"

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/reduction/map_lines.hpp"
#include "tilework/ops/transformer/ranking.hpp"

namespace tilework {
namespace {

/// Floats run in double precision, and integers wrap.
template <class Total, bool kMultiplies, bool kBackward>
void accumulate_line(std::span<Lane> line, size_t /*pitch*/) {
    Total total = kMultiplies ? 1 : 0;
    for (size_t i = 0; i < line.size(); ++i) {
        Lane& lane = line[kBackward ? line.size() - 1 - i : i];
        if constexpr (std::is_integral_v<Total>) {
            total = kMultiplies ? total * bits_of(lane) : total + bits_of(lane);
            lane = lane_from_bits(total);
        } else {
            total = kMultiplies ? total * lane : total + lane;
            lane = static_cast<Lane>(total);
        }
    }
}

template <class Total>
LineMap accumulator(bool multiplies, bool backward) {
    if (multiplies) {
        return backward ? accumulate_line<Total, true, true> : accumulate_line<Total, true, false>;
    }
    return backward ? accumulate_line<Total, false, true> : accumulate_line<Total, false, false>;
}

/// The lane of a uint16, read as a float, orders as the integer does.
template <bool kDescending>
void rank_line(std::span<Lane> line, size_t /*pitch*/) {
    std::ranges::transform(ranked_positions(line, line.size(), kDescending), line.begin(), lane_from_bits);
}

void look_up_line(std::span<Lane> line, size_t pitch) {
    const Lane* unsorted = line.data() + pitch;
    std::ranges::transform(line, line.begin(), [&](Lane position) { return unsorted[bits_of(position)]; });
}

}  // namespace

Tensor RunningTotal::results() const {
    const Shape& shape = input.logical_shape();
    axis_of(name(), dim, shape);
    return make_output(name(), input, {shape, result_dtype(dtype, out, input.dtype()), Layout::TILE}, memory_config,
                       out);
}

void RunningTotal::run(const Run& run) const {
    const Tensor output = run.result_tensor();
    const DataType total = output.dtype();
    const Tensor source = total == input.dtype() ? run.tensor(input) : typecast(run.tensor(input), total);
    map_lines(name(), {source}, axis_of(name(), dim, input.logical_shape()), output,
              (is_floating_point(total) ? accumulator<double> : accumulator<uint32_t>)(multiplies, reverse_order));
}

Tensor MovingAverage::results() const {
    require_floats(kOp.name, input_tensor);
    return make_output(kOp.name, input_tensor, {input_tensor.logical_shape(), input_tensor.dtype(), Layout::TILE},
                       memory_config, out);
}

void MovingAverage::run(const Run& run) const {
    map_rows({&run[input_tensor], 1}, run.result(), [this](std::span<Lane> line, size_t) {
        double average = 0;
        for (Lane& lane : line) {
            average = alpha * average + (1.0 - alpha) * lane;
            lane = static_cast<Lane>(average);
        }
    });
}

uint32_t Sort::length() const {
    const Shape& shape = input_tensor.logical_shape();
    const uint32_t axis = axis_of(kOp.name, dim, shape);
    return shape.empty() ? 1 : shape[axis];
}

DataType Sort::index_dtype() const {
    // A card sorts lines of a power of two, and keeps the highest uint16 for itself.
    constexpr uint32_t kLongestForUint16 = 32768;
    const DataType dtype = input_tensor.dtype();
    const bool is_wide = dtype == DataType::FLOAT32 || dtype == DataType::UINT16 || length() > kLongestForUint16;
    return is_wide ? DataType::UINT32 : DataType::UINT16;
}

Tensors Sort::results() const {
    const DataType dtype = input_tensor.dtype();
    const Shape& shape = input_tensor.logical_shape();
    CARD_REQUIRES(
        length() <= 1 || dtype == DataType::BFLOAT16 || dtype == DataType::UINT16 || dtype == DataType::FLOAT32,
        "Input tensor data type must be BFLOAT16, UINT16, or FLOAT32, got {}", dtype);
    const OptionalTensor values = out ? OptionalTensor(std::get<0>(*out)) : std::nullopt;
    const OptionalTensor positions = out ? OptionalTensor(std::get<1>(*out)) : std::nullopt;
    const DataType index = result_dtype(std::nullopt, positions, index_dtype());
    CARD_REQUIRES(index == DataType::UINT32 || index == index_dtype(),
                  "the indices tensor dtype must be UINT32, or UINT16 for up to 32768 values of BFLOAT16, but is {} "
                  "for {} of {}",
                  index, length(), dtype);
    require_apart(kOp.name, input_tensor, positions);
    return {make_output(kOp.name, input_tensor, {shape, dtype, input_tensor.layout()}, memory_config, values),
            make_output(kOp.name, input_tensor, {shape, index, input_tensor.layout()}, memory_config, positions)};
}

void Sort::run(const Run& run) const {
    const Tensor input = run.tensor(input_tensor);
    const Tensor positions = run.result_tensor(1);
    const uint32_t axis = axis_of(kOp.name, dim, input.logical_shape());
    map_lines(kOp.name, {input}, axis, positions, descending ? rank_line<true> : rank_line<false>);
    map_lines(kOp.name, {positions, input}, axis, run.result_tensor(0), look_up_line);
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor cumsum(const Tensor& input, int32_t dim, const OptionalDataType& dtype, bool reverse_order,
              const OptionalTensor& output_tensor, const OptionalMemoryConfig& memory_config,
              bool disable_compensated_sum) {
    return launch(
        RunningTotal{false, input, dim, dtype, reverse_order, output_tensor, memory_config, disable_compensated_sum});
}

Tensor cumprod(const Tensor& input, int32_t dim, const OptionalDataType& dtype, bool reverse_order,
               const OptionalTensor& output_tensor, const OptionalMemoryConfig& memory_config) {
    return launch(RunningTotal{true, input, dim, dtype, reverse_order, output_tensor, memory_config});
}

Tensor ema(const Tensor& input, float alpha, const OptionalTensor& output_tensor,
           const std::optional<CoreGrid>& core_grid, const OptionalMemoryConfig& memory_config,
           const OptionalComputeConfig& compute_kernel_config) {
    return launch(MovingAverage{input, alpha, output_tensor, core_grid, memory_config, compute_kernel_config});
}

std::vector<Tensor> sort(const Tensor& input, int32_t dim, bool descending, bool stable,
                         const OptionalMemoryConfig& memory_config,
                         const std::optional<std::tuple<Tensor, Tensor>>& out) {
    return launch(Sort{input, dim, descending, stable, memory_config, out});
}

}  // namespace ttnn_builtin::ops
