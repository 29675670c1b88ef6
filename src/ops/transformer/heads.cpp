#include "tilework/ops/transformer/heads.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/transformer/head_moves.hpp"
#include "tilework/ops/transformer/head_ops.hpp"
#include "tilework/ops/transformer/nlp_heads.hpp"

namespace tilework {
namespace {

/// Of the queries, the keys and the values.
std::array<HeadOrder, 3> head_orders(const SplitHeads& call) {
    const uint32_t sections = call.kv_sections();
    if (!call.input.has_2d_shards() || call.kv_heads == 0) {
        const uint32_t keys = call.input_kv ? 0 : call.heads;
        return {{{0}, {keys}, {keys + (sections - 1) * call.kv_heads}}};
    }
    const uint32_t group = call.input_kv ? 0 : call.heads / call.kv_heads;
    const uint32_t period = group + sections;
    return {{call.input_kv ? HeadOrder{0} : HeadOrder{0, group, period}, {group, 1, period}, {period - 1, 1, period}}};
}

}  // namespace

std::array<OptionalTensor, 3> supplied_heads(std::string_view op,
                                             const std::optional<std::vector<OptionalTensor>>& outputs) {
    if (!outputs || outputs->empty()) {
        return {};
    }
    CARD_REQUIRES(outputs->size() == 3, "{}: output_tensors must be three, but are {}", op, outputs->size());
    return {(*outputs)[0], (*outputs)[1], (*outputs)[2]};
}

uint32_t SplitHeads::head_size() const {
    const uint32_t width = input.logical_shape()[-1];
    const uint64_t in_input = heads + (input_kv ? 0 : uint64_t{kv_sections()} * kv_heads);
    CARD_REQUIRES(heads != 0 && (kv_heads != 0 || (is_experimental && !input_kv)),
                  "num_heads ({}) and num_kv_heads ({}) must be greater than 0", heads, kv_heads);
    CARD_REQUIRES(width != 0 && width % in_input == 0,
                  "Unsupported input shape {}: it must be divisible into {} heads of whole tiles",
                  input.logical_shape(), in_input);
    const auto size = static_cast<uint32_t>(width / in_input);
    CARD_REQUIRES(is_experimental || size % kTileSide == 0,
                  "Invalid head size: {}. The head size must be a multiple of the tile width (32).", size);
    TT_FATAL(size % kTileSide == 0, "{} has heads of size {}, which a card would mix up: they must be whole tiles",
             input.logical_shape(), size);
    return size;
}

QueryKeyValueTensors SplitHeads::results() const {
    const size_t rank = is_experimental ? 4 : 3;
    const Shape& shape = input.logical_shape();
    require_floats_of_rank("the input", input, rank);
    CARD_REQUIRES(matrix_count(shape) == shape[0], "Unsupported input shape {}: it must be [B, 1, S, width]", shape);
    const uint32_t size = head_size();
    if (input_kv) {
        const Shape& kv = input_kv->logical_shape();
        require_floats_of_rank("the KV tensor", *input_kv, rank);
        CARD_REQUIRES(input_kv->dtype() == input.dtype(),
                      "KV tensor dtype must be same as Q tensor dtype, but they are {} and {}", input_kv->dtype(),
                      input.dtype());
        CARD_REQUIRES(kv[0] == shape[0] && matrix_count(kv) == shape[0] && kv[-2] == shape[-2],
                      "Dimension mismatch: KV tensor {} must match Q tensor {} in batch and sequence length", kv,
                      shape);
        CARD_REQUIRES(kv[-1] == uint64_t{kv_sections()} * kv_heads * size,
                      "{} does not hold {} key and value heads of size {}", kv, kv_heads, size);
    }
    CARD_REQUIRES(!input.has_2d_shards() || kv_heads == 0 || heads % kv_heads == 0,
                  "{} query heads do not divide among {} key heads", heads, kv_heads);

    const auto result = [&](size_t place, const Shape& made) {
        require_apart(name(), input, outputs[place]);
        require_apart(name(), input_kv.value_or(input), outputs[place]);
        return make_output(name(), input, {made, input.dtype(), Layout::TILE}, memory_for(made), outputs[place]);
    };
    const Shape values{shape[0], kv_heads, shape[-2], size};
    return {result(0, {shape[0], heads, shape[-2], size}),
            result(1, transposes_key ? Shape{shape[0], kv_heads, size, shape[-2]} : values), result(2, values)};
}

void SplitHeads::run(const Run& run) const {
    const std::array<HeadOrder, 3> orders = head_orders(*this);
    copy_heads(run[input], orders[0], run.result(0), false);
    if (kv_heads != 0) {
        const Pages& kv = run[input_kv ? *input_kv : input];
        copy_heads(kv, orders[1], run.result(1), transposes_key);
        copy_heads(kv, orders[2], run.result(2), false);
    }
}

Tensor JoinHeads::results() const {
    require_floats_of_rank("the input, [B, heads, S, head size],", input, 4);
    const Shape& shape = input.logical_shape();
    const uint64_t width = uint64_t{shape[1]} * shape[3];
    const Shape joined = is_experimental ? Shape(std::array<uint64_t, 4>{shape[0], 1, shape[2], width})
                                         : Shape(std::array<uint64_t, 3>{shape[0], shape[2], width});
    return make_output(name(), input, {joined, input.dtype(), Layout::TILE}, result_memory());
}

void JoinHeads::run(const Run& run) const {
    const Pages& in = run[input];
    const uint32_t heads = in.shape()[1];
    const uint32_t size = in.width();
    if (run.is_checked() && size % kTileSide != 0 && heads > 1) {
        run.diverges(fmt::format("a card joins whole tiles, and so keeps the padding of these heads of size {}", size),
                     "pad the heads to a multiple of 32, or use permute and reshape");
    }
    join_heads({&in, 1}, run.result());
}

}  // namespace tilework

namespace ttnn_builtin::transformer {

using namespace tilework;

std::tuple<Tensor, Tensor, Tensor> split_query_key_value_and_split_heads(
    const Tensor& input, const OptionalTensor& kv_input, uint32_t num_heads, std::optional<uint32_t> num_kv_heads,
    bool transpose_key, const OptionalMemoryConfig& memory_config) {
    return launch(
        SplitHeads{false, input, kv_input, num_heads, num_kv_heads.value_or(num_heads), transpose_key, memory_config});
}

Tensor concatenate_heads(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(JoinHeads{false, input, memory_config});
}

}  // namespace ttnn_builtin::transformer

namespace ttnn_builtin::experimental {

using namespace tilework;

std::tuple<Tensor, Tensor, Tensor> nlp_create_qkv_heads(
    const Tensor& input, const OptionalTensor& input_kv, uint32_t num_heads, std::optional<uint32_t> num_kv_heads,
    bool transpose_k_heads, bool kv_tied, const OptionalMemoryConfig& memory_config,
    const std::optional<std::vector<OptionalTensor>>& output_tensors) {
    return launch(SplitHeads{true, input, input_kv, num_heads, num_kv_heads.value_or(num_heads), transpose_k_heads,
                             memory_config, kv_tied, supplied_heads(SplitHeads::kOp.name, output_tensors)});
}

Tensor nlp_concat_heads(const Tensor& input, const OptionalMemoryConfig& memory_config) {
    return launch(JoinHeads{true, input, memory_config});
}

}  // namespace ttnn_builtin::experimental
