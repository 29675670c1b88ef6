#include "bind_op.hpp"
#include "tilework/ops/models/attention.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/transformer/embedding.hpp"
#include "tilework/ops/transformer/heads.hpp"
#include "tilework/ops/transformer/kv_cache.hpp"

namespace tilework::python {

void bind_transformer(nb::module_& module) {
    nb::enum_<EmbeddingsType>(module, "EmbeddingsType", "Which rows a card keeps at hand. It changes no result.")
        .value("GENERIC", EmbeddingsType::GENERIC)
        .value("PADDED", EmbeddingsType::PADDED)
        .value("BINARY", EmbeddingsType::BINARY);
    bind_op<EmbedTokens>(module);
    bind_op<FillCache>(module);
    bind_op<UpdateCache>(module);
    module.def(
        "_split_query_key_value_and_split_heads",
        [](const Tensor& input, const OptionalTensor& kv, uint32_t heads, std::optional<uint32_t> kv_heads,
           bool transposes, const OptionalMemoryConfig& memory, bool is_falcon) {
            if (!is_falcon) {
                return ttnn::transformer::split_query_key_value_and_split_heads(input, kv, heads, kv_heads, transposes,
                                                                                memory);
            }
            CARD_REQUIRES(!kv && !transposes && heads == 71 && kv_heads == 1,
                          "split_query_key_value_and_split_heads: use_falcon7b_backend needs one input, 71 heads, 1 KV "
                          "head and transpose_key=False");
            const Shape& shape = input.logical_shape();
            CARD_REQUIRES(shape.rank() == 3,
                          "split_query_key_value_and_split_heads: the input must have rank 3, but is {}", shape);
            return launch(ModelHeads{ModelHeads::Of::Falcon,
                                     ttnn::reshape(input, Shape{shape[0], 1, shape[1], shape[2]}), heads, 1, false,
                                     memory});
        },
        "input_tensor"_a, optional_arg("kv_input_tensor"), nb::kw_only(), "num_heads"_a, optional_arg("num_kv_heads"),
        "transpose_key"_a = true, optional_arg("memory_config"), "use_falcon7b_backend"_a = false, WithoutGil(),
        "Cuts [B, S, queries, keys and values] into three [B, heads, S, head size].");
    module.def("_concatenate_heads", &ttnn::transformer::concatenate_heads, "input_tensor"_a, nb::kw_only(),
               optional_arg("memory_config"), WithoutGil(), "[B, heads, S, head size] to [B, S, heads * head size].");
}

const Family kTransformerFamily(bind_transformer);

}  // namespace tilework::python
