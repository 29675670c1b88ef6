// What a card does to pad a tensor.

#include "tilework/base/text.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"

namespace tilework {
namespace {

bool is_by_height(const MemoryConfig& memory) { return memory.memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED; }

uint64_t buffers_to_pad(const Planner& card, const Pad& op, const Tensor& from, const Tensor& to) {
    if (has_tiles(from)) {
        return 3 * bytes_per_page(from);
    }
    const uint64_t row = uint64_t{to.logical_shape()[-1]} * to.element_size();
    if (is_by_height(from.memory_config()) && is_by_height(to.memory_config()) &&
        shards_of(to).shape[0] >= shards_of(from).shape[0]) {
        return row;
    }
    // Up to 16 bursts of rows, a row of the value, and one in which to align what is read.
    constexpr uint64_t kBurst = 2048;
    const uint64_t stride = round_up(row, kL1Alignment);
    const uint64_t burst = op.use_multicore ? round_up(kBurst, stride) : stride;
    const uint64_t alignment = card.chip().dram_alignment;
    const bool is_realigned = op.start[-1] != 0 || bytes_per_page(from) % alignment != 0 || row % alignment != 0;
    return std::clamp<uint64_t>(half_of_l1(card) / burst, 1, 16) * burst +
           (is_realigned ? 2 : 1) * round_up(row, alignment);
}

Tensor padded_by_program(Planner& card, const Pad& op, const Tensor& from, const Shape& shape,
                         const MemoryConfig& memory) {
    CARD_REQUIRES(!is_a_byte(from.dtype()) && from.dtype() != DataType::BFLOAT4_B,
                  "Cannot pad {} tensor with specified format {}", has_tiles(from) ? "tilized" : "RM", from.dtype());
    CARD_REQUIRES(!op.sub_core_grids || (op.use_multicore && !from.has_2d_shards() && !memory.has_2d_shards()),
                  "sub_core_grids needs use_multicore and interleaved memory, but {} would go to {}",
                  from.memory_config(), memory);
    require_aligned_shards(from, from.memory_config());
    require_aligned_shards(from, memory);
    Tensor to = place(card, shape, from.dtype(), from.layout(), memory);
    const uint64_t units = op.use_multicore ? to.tensor_spec().page_grid().pages() : 1;
    moving_program(card, "PadDeviceOperation", card.cores_for(units, op.sub_core_grids), from, to, op.start, op.value)
        .buffer(buffers_to_pad(card, op, from, to));
    return to;
}

/// Shards by height are made anew for a new width, whichever were asked for, and the height is padded afterwards.
Tensor padded_to(Planner& card, const Pad& op, const Tensor& from, const Shape& shape) {
    const MemoryConfig memory = op.memory_config.value_or(from.memory_config());
    Shape wider = from.logical_shape().to_rank(shape.rank());
    if (!is_by_height(from.memory_config()) || !memory.has_2d_shards() || wider[-1] == shape[-1]) {
        return padded_by_program(card, op, from, shape, memory);
    }
    const auto by_height = [&](const Shape& held) {
        constexpr TensorMemoryLayout kKind = TensorMemoryLayout::HEIGHT_SHARDED;
        return MemoryConfig(kKind, BufferType::L1, refitted_shards(kKind, {shards_of(from).grid, {}}, held, {1, 1}));
    };
    wider[-1] = shape[-1];
    const Tensor widened = padded_by_program(card, op, from, wider, by_height(wider));
    return wider == shape ? widened
                          : padded_by_program(card, op, widened, shape, op.memory_config.value_or(by_height(shape)));
}

}  // namespace

Tensor Pad::plan(Planner& card) const {
    if (input.logical_volume() == 0) {
        return results();
    }
    if (!has_tiles(input)) {
        return padded_to(card, *this, input, shape);
    }
    CARD_REQUIRES(std::ranges::all_of(start, [](uint32_t before) { return before == 0; }),
                  "on device tile padding does not support front padding, but {} would start at [{}]; pad it in "
                  "ROW_MAJOR_LAYOUT",
                  input.logical_shape(), join(start));
    Tensor tensor = fill_implicit_tile_padding(input, value);
    // Within the tiles that are there, that was all, and the result is a view.
    if (const Shape padded = tiled_shape(shape); padded != input.padded_shape()) {
        const bool is_widened = input.dtype() == DataType::BFLOAT8_B;
        tensor = padded_to(card, *this, is_widened ? typecast(tensor, DataType::BFLOAT16) : tensor, padded);
        tensor = is_widened ? typecast(tensor, input.dtype()) : tensor;
    }
    tensor = seen_as(tensor, shape);
    return memory_config && memory_config->has_2d_shards() != tensor.has_2d_shards()
               ? to_memory_config(tensor, *memory_config)
               : tensor;
}

}  // namespace tilework
