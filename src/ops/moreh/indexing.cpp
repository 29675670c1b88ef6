#include "tilework/ops/moreh/indexing.hpp"

#include <numeric>

#include "tilework/ops/moreh/steps.hpp"
#include "tilework/ops/operands.hpp"

namespace tilework::moreh {
namespace {

uint64_t volume_of(const Shape& shape, size_t first, size_t end) {
    return std::accumulate(shape.begin() + first, shape.begin() + end, uint64_t{1}, std::multiplies());
}

/// How many places a window takes along one side.
uint32_t windows_along(const Fold& op, size_t side) {
    const int64_t room = int64_t{op.output_size[side]} + 2L * op.padding[side] -
                         int64_t{op.dilation[side]} * (op.kernel_size[side] - 1) - 1;
    CARD_REQUIRES(room >= 0 && op.stride[side] != 0 && op.kernel_size[side] != 0, "no window fits in the output");
    return static_cast<uint32_t>(room / op.stride[side] + 1);
}

}  // namespace

Tensor GetItem::results() const {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(!index_dims.empty() && index_dims.size() == index_tensors.size() && index_dims.back() < shape.rank(),
                  "each index tensor needs a dimension of {}", shape);
    for (size_t i = 0; i < index_dims.size(); ++i) {
        CARD_REQUIRES(index_dims[i] == index_dims[0] + i, "The value of index_dims must be consecutive integers");
        CARD_REQUIRES(index_tensors[i].dtype() == DataType::INT32 &&
                          index_tensors[i].logical_volume() == index_tensors[0].logical_volume(),
                      "the index tensors must be int32, and of one length");
    }
    // In tiles the rank stays.
    std::vector<uint64_t> dims(shape.begin(), shape.begin() + index_dims.front());
    dims.resize(input.layout() == Layout::TILE ? index_dims.back() : dims.size(), 1);
    dims.push_back(index_tensors[0].logical_volume());
    dims.insert(dims.end(), shape.begin() + index_dims.back() + 1, shape.end());
    const Shape picked(dims);
    return make_output(kOp.name, input,
                       {output && output->logical_volume() == picked.volume() ? output->logical_shape() : picked,
                        input.dtype(), input.layout()},
                       memory_config, output);
}

Tensor GetItem::plan(Planner& card) const {
    Tensor result = results();
    card.program("MorehGetItemOperation", card.cores_for(result.tensor_spec().page_grid().pages()))
        .buffer(round_up(result.tensor_spec().compute_page_size_bytes(), 32) +
                index_tensors.size() * round_up(4 * index_tensors[0].logical_volume(), 32));
    return result;
}

void GetItem::run(const Run& run) const {
    const Shape& shape = input.logical_shape();
    std::vector<uint64_t> picks(index_tensors[0].logical_volume());
    for (size_t i = 0; i < index_dims.size(); ++i) {
        const double size = shape[index_dims[i]];
        const std::vector<double> indices = read_numbers(run[index_tensors[i]]);
        for (size_t at = 0; at < picks.size(); ++at) {
            TT_FATAL(indices[at] >= -size && indices[at] < size, "the index {} is out of range for dimension {} of {}",
                     indices[at], index_dims[i], shape);
            picks[at] = picks[at] * shape[index_dims[i]] +
                        static_cast<uint64_t>(indices[at] < 0 ? indices[at] + size : indices[at]);
        }
    }
    const std::vector<double> values = read_numbers(run[input]);
    const uint64_t indexed = volume_of(shape, index_dims.front(), index_dims.back() + 1);
    const uint64_t inner = volume_of(shape, index_dims.back() + 1, shape.rank());
    const Pages& out = run.result();
    write_numbers(out, [&](uint64_t matrix, uint32_t row, uint32_t col) {
        const uint64_t at = (matrix * out.height() + row) * out.width() + col;
        return values[(at / inner / picks.size() * indexed + picks[at / inner % picks.size()]) * inner + at % inner];
    });
}

Tensor Fold::results() const {
    for (const auto* pair : {&output_size, &kernel_size, &dilation, &padding, &stride}) {
        CARD_REQUIRES(pair->size() == 2,
                      "output_size, kernel_size, dilation, padding and stride take two numbers each");
    }
    const Shape& shape = input.logical_shape();
    const uint64_t windows = uint64_t{windows_along(*this, 0)} * windows_along(*this, 1);
    const uint32_t taps = kernel_size[0] * kernel_size[1];
    CARD_REQUIRES((shape.rank() == 2 || shape.rank() == 3) && shape[-2] % taps == 0 && shape[-1] == windows,
                  "the input must be [N, C * {}, {}], but is {}", taps, windows, shape);
    const Shape images{shape.from_end(3), shape[-2] / taps, output_size[0], output_size[1]};
    return make_output(kOp.name, input, {images.to_rank(shape.rank() + 1), input.dtype(), Layout::ROW_MAJOR},
                       memory_config, output);
}

Tensor Fold::plan(Planner& card) const {
    CARD_REQUIRES(input.layout() == Layout::ROW_MAJOR, "Only support input in ROW_MAJOR");
    Tensor result = results();
    const auto row = [](const Tensor& tensor) { return round_up(tensor.tensor_spec().compute_page_size_bytes(), 32); };
    card.program("MorehFoldOperation", card.cores_for(result.tensor_spec().page_grid().pages()))
        .buffer(6 * row(input) + 2 * row(result));
    return result;
}

void Fold::run(const Run& run) const {
    const std::vector<double> values = read_numbers(run[input]);
    const std::array counts{windows_along(*this, 0), windows_along(*this, 1)};
    // The window in which a tap falls on a position, if any.
    const auto window_at = [&](size_t side, uint32_t position, uint32_t tap) -> std::optional<uint64_t> {
        const int64_t start = int64_t{position} + padding[side] - int64_t{tap} * dilation[side];
        const bool is_one = start >= 0 && start % stride[side] == 0 && start / stride[side] < counts[side];
        return is_one ? std::optional<uint64_t>(start / stride[side]) : std::nullopt;
    };
    const uint32_t taps = kernel_size[0] * kernel_size[1];
    write_numbers(run.result(), [&](uint64_t channel, uint32_t row, uint32_t col) {
        double sum = 0;
        for (uint32_t tap = 0; tap < taps; ++tap) {
            const auto down = window_at(0, row, tap / kernel_size[1]);
            const auto across = window_at(1, col, tap % kernel_size[1]);
            sum += down && across ? values[((channel * taps + tap) * counts[0] + *down) * counts[1] + *across] : 0;
        }
        return sum;
    });
}

Tensor Arange::results() const { return overwritten(result); }

Tensor Arange::plan(Planner& card) const {
    CARD_REQUIRES(result.dtype() == DataType::BFLOAT16 || result.dtype() == DataType::FLOAT32 ||
                      result.dtype() == DataType::INT32,
                  "does not support {}", result.dtype());
    card.program("MorehArangeOperation", card.cores_for(div_up(result.logical_volume(), kTileSide)))
        .tiles(1, result.dtype());
    return result;
}

void Arange::run(const Run& run) const {
    write_numbers(run.result(),
                  [&](uint64_t /*matrix*/, uint32_t /*row*/, uint32_t col) { return start + double{step} * col; });
}

}  // namespace tilework::moreh
