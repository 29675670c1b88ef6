#include "tilework/ops/reduction/card_steps.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"

namespace tilework {

uint64_t aligned_page_bytes(const Planner& card, const Tensor& tensor) {
    return round_up(uint64_t{tensor.tensor_spec().compute_page_size_bytes()},
                    tensor.memory_config().is_dram() ? card.chip().dram_alignment : kL1Alignment);
}

Tensor result_in(const Tensor& like, const OutputSpec& spec, const MemoryConfig& memory) {
    return make_output("result", like, spec, memory);
}

Tensor with_four_dims(const Tensor& tensor) {
    const Shape& shape = tensor.logical_shape();
    const Shape first(shape.view().first(std::max<size_t>(shape.rank(), 3) - 3));
    const Shape four(std::array<uint64_t, 4>{first.volume(), shape.from_end(3), shape.from_end(2), shape.from_end(1)});
    return four == shape ? tensor : ttnn::reshape(tensor, four);
}

Tensor in_padded_tiles(const Tensor& tensor, const MemoryConfig& memory) {
    if (tensor.layout() == Layout::TILE) {
        return tensor;
    }
    const TensorSpec tiled(tensor.logical_shape(), {tensor.dtype(), Layout::TILE, {}});
    return ttnn::tilize_with_val_padding(tensor, tiled.padded_shape(), 0, memory);
}

Tensor with_padding_filled(const Tensor& tensor) {
    return tensor.layout() == Layout::TILE ? ttnn::fill_implicit_tile_padding(tensor, 0) : tensor;
}

Tensor with_axes_swapped(const Tensor& tensor, uint32_t first, uint32_t second, const MemoryConfig& memory) {
    return first == second ? tensor : ttnn::transpose(tensor, first, second, memory);
}

Tensor cut_to(const Tensor& tensor, const Shape& shape, const OptionalMemoryConfig& memory) {
    return shape == tensor.logical_shape() ? tensor
                                           : ttnn::slice(tensor, std::vector<int64_t>(shape.rank()), shape, {}, memory);
}

}  // namespace tilework
