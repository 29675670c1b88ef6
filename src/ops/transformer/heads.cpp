#include "tilework/ops/transformer/heads.hpp"

#include "tilework/ops/common.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/transformer/head_moves.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

constexpr std::string_view kSplitHeads = "split_query_key_value_and_split_heads";

Tensor heads_from(const Tensor& input, HeadPlaces places, uint32_t heads, uint32_t head_size,
                  const OptionalMemoryConfig& memory) {
    const Shape& shape = input.logical_shape();
    Tensor output =
        make_output(kSplitHeads, input, {{shape[0], heads, shape[1], head_size}, input.dtype(), Layout::TILE}, memory);
    split_heads_into(kSplitHeads, input, places, output);
    return output;
}

}  // namespace

void split_heads_into(std::string_view op, const Tensor& input, HeadPlaces places, const Tensor& output) {
    require_apart(op, input, output);
    launch(op, {input}, output, [=](std::span<const Pages> inputs, const Pages& out) {
        produce_copy(inputs[0], out, std::nullopt, [&](Block block, Lane* lanes, size_t stride) {
            const auto head = static_cast<uint32_t>(block.matrix % out.shape()[1]);
            block.col += (places.first + head / places.run * places.period + head % places.run) * out.width();
            block.matrix /= out.shape()[1];
            inputs[0].read(block, lanes, stride);
        });
    });
}

void join_heads_into(std::string_view op, const std::vector<Tensor>& inputs, const Tensor& output) {
    launch(op, inputs, output, [](std::span<const Pages> parts, const Pages& out) {
        const uint32_t heads = parts[0].shape()[1];
        const uint32_t size = parts[0].width();
        produce_copy(parts[0], out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
            for (uint32_t done = 0; done < block.cols;) {
                const uint32_t head = (block.col + done) / size;
                const uint32_t col = (block.col + done) % size;
                const uint32_t cols = std::min(block.cols - done, size - col);
                parts[head / heads].read({block.matrix * heads + head % heads, block.row, col, block.rows, cols},
                                         lanes + done, stride);
                done += cols;
            }
        });
    });
}

}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT::transformer {

using namespace tilework;

std::tuple<Tensor, Tensor, Tensor> split_query_key_value_and_split_heads(
    const Tensor& input, const OptionalTensor& kv_input, uint32_t num_heads, std::optional<uint32_t> num_kv_heads,
    bool transpose_key, const OptionalMemoryConfig& memory_config) {
    const Tensor& kv = kv_input ? *kv_input : input;
    for (const Tensor* operand : {&input, &kv}) {
        require_on_device(kSplitHeads, *operand);
        require_tiled(kSplitHeads, *operand);
        TT_FATAL(operand->logical_shape().rank() == 3, "{}: an input must be [B, S, width], but is {}", kSplitHeads,
                 operand->logical_shape());
    }
    const uint32_t kv_heads = num_kv_heads.value_or(num_heads);
    const uint64_t input_heads = num_heads + (kv_input ? 0 : uint64_t{2} * kv_heads);
    const uint32_t width = input.logical_shape()[2];
    TT_FATAL(num_heads != 0 && kv_heads != 0 && width % input_heads == 0,
             "{}: {} does not divide into {} query heads and {} each for keys and values", kSplitHeads,
             input.logical_shape(), num_heads, kv_heads);
    const auto head_size = static_cast<uint32_t>(width / input_heads);
    TT_FATAL(!kv_input || kv.logical_shape()[2] == uint64_t{2} * kv_heads * head_size,
             "{}: {} does not hold {} key and value heads of size {}", kSplitHeads, kv.logical_shape(), kv_heads,
             head_size);

    TT_FATAL(head_size % kTileSide == 0,
             "{}: Invalid head size: {}. The head size must be a multiple of the tile width (32).", kSplitHeads,
             head_size);
    TT_FATAL(kv.logical_shape()[0] == input.logical_shape()[0] && kv.logical_shape()[1] == input.logical_shape()[1],
             "{}: Dimension mismatch: KV tensor {} must match Q tensor {} in batch and sequence length", kSplitHeads,
             kv.logical_shape(), input.logical_shape());

    HeadPlaces queries{0};
    HeadPlaces keys{kv_input ? 0 : num_heads};
    HeadPlaces values{keys.first + kv_heads};
    if (input.is_sharded()) {
        TT_FATAL(!kv_input, "{}: KV tensor should not be provided when the input tensor is sharded", kSplitHeads);
        TT_FATAL(num_heads % kv_heads == 0, "{}: {} query heads do not divide among {} key heads", kSplitHeads,
                 num_heads, kv_heads);
        const uint32_t group = num_heads / kv_heads;
        queries = {0, group, group + 2};
        keys = {group, 1, group + 2};
        values = {group + 1, 1, group + 2};
    }
    const Tensor key = heads_from(kv, keys, kv_heads, head_size, transpose_key ? DRAM_MEMORY_CONFIG : memory_config);
    return {heads_from(input, queries, num_heads, head_size, memory_config),
            transpose_key ? transpose(key, -2, -1,
                                      memory_config.value_or(kv.is_sharded() ? DRAM_MEMORY_CONFIG : kv.memory_config()))
                          : key,
            heads_from(kv, values, kv_heads, head_size, memory_config)};
}

Tensor concatenate_heads(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    constexpr std::string_view op = "concatenate_heads";
    require_on_device(op, input);
    require_tiled(op, input);
    const Shape& shape = input.logical_shape();
    TT_FATAL(shape.rank() == 4, "{}: the input must be [B, heads, S, head size], but is {}", op, shape);
    TT_FATAL(shape[3] % kTileSide == 0, "{}: Head size must be a multiple of 32 but was found to be {}", op, shape[3]);
    const Shape joined(std::array<uint64_t, 3>{shape[0], shape[2], uint64_t{shape[1]} * shape[3]});
    Tensor output = make_output(op, input, {joined, input.dtype(), Layout::TILE}, memory_config);
    join_heads_into(op, {input}, output);
    return output;
}

}  // namespace ttnn::TILEWORK_CURRENT::transformer
