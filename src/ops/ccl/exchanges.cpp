#include "tilework/ops/ccl/exchanges.hpp"

#include <cmath>

#include "tilework/ops/common.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {

Tensor Exchange::results() const {
    const uint32_t chips = Lines(input, route.cluster_axis).length();
    Shape shape = input.logical_shape();
    uint32_t& size = shape[static_cast<int>(split_axis(dim, shape))];
    if (kind == Kind::ZeroHalo || kind == Kind::RepeatedHalo) {
        CARD_REQUIRES(first <= size && second <= size, "One of the padding values {} or {} exceeds dimension {} of {}",
                      first, second, dim, shape);
        size += static_cast<uint32_t>(first + second);
    } else if (kind == Kind::Share) {
        CARD_REQUIRES(second % chips == 0, "Output dim shape, {}, must be divisible by the {} chips of a line", second,
                      chips);
        size = static_cast<uint32_t>(second / chips);
    } else {
        size *= chips;
    }
    if (kind == Kind::AllToAll) {
        uint32_t& cut = shape[static_cast<int>(split_axis(static_cast<int32_t>(first), shape))];
        CARD_REQUIRES(&cut != &size && cut % chips == 0,
                      "out_dim, {}, must be another dimension of {}, and divisible by the {} chips of a line", first,
                      input.logical_shape(), chips);
        cut /= chips;
    }
    require_apart(op, input, output);
    if (kind == Kind::OthersOnly) {
        CARD_REQUIRES(output && output->logical_shape() == shape && output->dtype() == input.dtype(),
                      "needs an output of {} and the input's dtype", shape);
        return output.value();
    }
    return make_output(op, input, {shape, input.dtype(), input.layout()}, memory_config, output);
}

Tensor Exchange::plan(Planner& card) const {
    const bool moves_rows = kind >= Kind::ZeroHalo;
    CARD_REQUIRES(kind == Kind::Reversed || (input.layout() == Layout::ROW_MAJOR) == moves_rows,
                  "Unsupported input tensor layout {}", input.layout());
    CARD_REQUIRES(!moves_rows || (!input.is_sharded() &&
                                  split_axis(dim, input.logical_shape()) + 1 < input.logical_shape().rank()),
                  "takes an interleaved tensor, and any dimension but its last");
    CARD_REQUIRES(kind != Kind::Share || dim == 0, "only supports sharding dim 0, provided {}", dim);
    Tensor result = results();
    const uint64_t page = input.tensor_spec().compute_page_size_bytes();
    plan_on_fabric(card, input, route,
                   {.program = "ExchangeDeviceOperation",
                    .buffer_bytes = moves_rows ? (kind == Kind::Share ? 3 : 2) * page
                                               : (kind == Kind::OthersOnly ? 8 : 3) * packet_bytes(input),
                    .sent_bytes = input.tensor_spec().compute_packed_buffer_size_bytes(),
                    .semaphores = kind <= Kind::OthersOnly ? 2U : 0U});
    return result;
}

void Exchange::run(const Run& run) const {
    const Lines lines(input, route.cluster_axis);
    const Pages out = run.result_on(run.chip());
    const uint32_t axis = split_axis(dim, input.logical_shape());
    const int64_t part = input.logical_shape()[static_cast<int>(axis)];
    const int64_t own = lines.place_of(run.chip());
    const int64_t last = lines.length() - 1;
    Window whole;
    if (kind == Kind::AllToAll) {
        const uint32_t cut = split_axis(static_cast<int32_t>(first), out.shape());
        whole.start[cut] = own * out.shape()[static_cast<int>(cut)];
    } else if (kind >= Kind::ZeroHalo) {
        whole.start[axis] = kind == Kind::Share ? first + own * second / (last + 1) : own * part - first;
    }
    // A later window covers an earlier one.
    std::vector<Pages> sources;
    std::vector<Window> windows;
    const auto show = [&](int64_t place, int64_t at) {
        sources.push_back(run.operand_on(lines.peer(run.chip(), static_cast<uint32_t>(place)), input));
        windows.emplace_back(whole).start[axis] -= at;
    };
    if (kind == Kind::OthersOnly) {
        sources.push_back(out);
        windows.emplace_back();
    }
    for (int64_t shift = kind == Kind::RepeatedHalo ? std::max(first, second) : 0; shift > 0; --shift) {
        show(0, -shift);
        show(last, last * part + shift);
    }
    for (int64_t place = 0; place <= last; ++place) {
        if (kind != Kind::OthersOnly || place != own) {
            show(place, (kind == Kind::Reversed ? last - place : place) * part);
        }
    }
    copy_through_windows(sources, windows, out, 0);
}

Tensors ReduceToRoot::results() const {
    const Shape& sums = states[1].logical_shape();
    const uint32_t cores = sums.from_end(1) / kTileSide;
    CARD_REQUIRES(states[0].shard_count() == 4, "needs four chips, but the tensors are on {}", states[0].shard_count());
    CARD_REQUIRES(
        cores != 0 && sums.from_end(1) % kTileSide == 0 && sums == states[2].logical_shape() &&
            states[0].logical_shape().from_end(1) % cores == 0 &&
            states[0].logical_volume() * sums.from_end(1) == sums.volume() * states[0].logical_shape().from_end(1),
        "s and m need 32 columns for each core's part of the rows of l, but they are {}, {} and {}", sums,
        states[2].logical_shape(), states[0].logical_shape());
    for (size_t i = 0; i < states.size(); ++i) {
        CARD_REQUIRES(outputs[i].tensor_spec() == states[i].tensor_spec(), "each output must be like its input, {}",
                      states[i].tensor_spec());
    }
    return {outputs.begin(), outputs.end()};
}

Tensors ReduceToRoot::plan(Planner& card) const {
    for (const Tensor& state : states) {
        CARD_REQUIRES(state.has_2d_shards() && state.layout() == Layout::TILE && state.dtype() == DataType::BFLOAT16,
                      "each input must be sharded tiles of bfloat16, but one is {}", state.tensor_spec());
    }
    const uint64_t page = states[0].tensor_spec().compute_page_size_bytes();
    const uint64_t sent =
        (states[0].tensor_spec().page_grid().pages() / needed(states[0].shard_spec(), "shards").num_cores() + 2) * page;
    CARD_REQUIRES(sent <= kPacketPayload,
                  "needs to send {} B per shard core, which exceeds the fabric maximum payload of {} B; use smaller "
                  "tiles or shards",
                  sent, kPacketPayload);
    plan_on_fabric(
        card, states[0], route,
        {.program = "ReduceToRootOp", .buffer_bytes = 8 * sent, .sent_bytes = sent, .goes_axis_by_axis = true});
    return results();
}

void ReduceToRoot::run(const Run& run) const {
    if (run.chip() != root) {
        return;
    }
    const Lines lines(states[0], std::nullopt);
    const auto state_of = [&](uint32_t place, size_t which) {
        return read_numbers(run.operand_on(lines.peer(root, place), states[which]));
    };
    std::vector<double> largest = state_of(0, 2);
    for (uint32_t place = 1; place < lines.length(); ++place) {
        std::ranges::transform(largest, state_of(place, 2), largest.begin(), std::ranges::max);
    }
    std::vector<double> sums(largest.size());
    std::vector<double> values(states[0].logical_volume());
    // Of a core's 32 columns of statistics, the first serves its values.
    const auto statistic_of = [&](size_t value) {
        return value / (values.size() * kTileSide / sums.size()) * kTileSide;
    };
    for (uint32_t place = 0; place < lines.length(); ++place) {
        std::vector<double> factors = state_of(place, 2);
        std::ranges::transform(factors, largest, factors.begin(),
                               [&](double own, double most) { return std::exp((own - most) * scale); });
        const std::vector<double> own_sums = state_of(place, 1);
        const std::vector<double> own_values = state_of(place, 0);
        for (size_t i = 0; i < sums.size(); ++i) {
            sums[i] += own_sums[i] * factors[i];
        }
        for (size_t i = 0; i < values.size(); ++i) {
            values[i] += own_values[i] * factors[statistic_of(i)];
        }
    }
    for (size_t i = 0; i < values.size(); ++i) {
        values[i] /= sums[statistic_of(i)];
    }
    write_numbers(run.result(0), values);
    write_numbers(run.result(1), sums);
    write_numbers(run.result(2), largest);
}

}  // namespace tilework
