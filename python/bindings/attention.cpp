#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "configs.hpp"
#include "tilework/ops/transformer/sdpa.hpp"
#include "unimplemented.hpp"

namespace tilework::python {
namespace {

namespace sdpa = ttnn::transformer;
using sdpa::OptionalSdpaConfig;
using sdpa::SDPAProgramConfig;
using SdpaScale = std::optional<float>;
using SdpaWindow = std::optional<uint32_t>;

#define TILEWORK_QKV "input_tensor_q"_a, "input_tensor_k"_a, "input_tensor_v"_a
#define TILEWORK_SDPA_CONFIGS \
    optional_arg("memory_config"), optional_arg("program_config"), optional_arg("compute_kernel_config")
#define TILEWORK_DECODE_OPTIONS                                                            \
    optional_arg("cur_pos_tensor"), optional_arg("attention_sink"), optional_arg("scale"), \
        optional_arg("sliding_window_size"), TILEWORK_SDPA_CONFIGS

void bind_sdpa_config(nb::module_& module) {
    using Config = SDPAProgramConfig;
    config_class<Config>(module, "SDPAProgramConfig", "How a card would share out attention. It changes no result.",
                         TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_PRESET(sub_core_grids),
                         TILEWORK_FIELD(q_chunk_size), TILEWORK_FIELD(k_chunk_size), TILEWORK_PRESET(exp_approx_mode),
                         TILEWORK_PRESET(max_cores_per_head_batch), TILEWORK_PRESET(max_k_splits),
                         TILEWORK_PRESET(matmul_math_fidelity), TILEWORK_PRESET(segmented_accumulation));
}

void bind_sdpa_prefill(nb::module_& module) {
    module.def(
        "_scaled_dot_product_attention",
        [](const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask, bool causal, SdpaScale scale,
           SdpaWindow window, const OptionalMemoryConfig& memory, const OptionalSdpaConfig& config,
           const OptionalComputeConfig& compute, const OptionalTensor& sink, const OptionalTensor& bounds,
           uint32_t offset, const OptionalTensor& offset_tensor, bool joins_heads, nb::handle block_map) {
            refuse_if_given("scaled_dot_product_attention", "attn_mask_block_map", !block_map.is_none());
            return sdpa::scaled_dot_product_attention(q, k, v, mask, causal, scale, window, memory, config, compute,
                                                      sink, bounds, offset, offset_tensor, joins_heads);
        },
        TILEWORK_QKV, nb::kw_only(), optional_arg("attn_mask"), "is_causal"_a = true, optional_arg("scale"),
        optional_arg("sliding_window_size"), TILEWORK_SDPA_CONFIGS, optional_arg("attention_sink"),
        optional_arg("cu_window_seqlens"), "windowed_q_token_offset"_a = 0,
        optional_arg("windowed_q_token_offset_tensor"), "output_concat_heads"_a = false,
        optional_arg("attn_mask_block_map"), WithoutGil(),
        "softmax(scale * q @ k.mT + mask) @ v over [B, heads, S, head size], causal unless told otherwise.");
    module.def(
        "_chunked_scaled_dot_product_attention",
        [](const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& table, std::optional<int64_t> start,
           const OptionalTensor& start_tensor, SdpaScale scale, const OptionalMemoryConfig& memory,
           const OptionalSdpaConfig& config, const OptionalComputeConfig& compute, nb::handle geometry,
           SdpaWindow window, const OptionalTensor& sink) {
            constexpr std::string_view op = "chunked_scaled_dot_product_attention";
            refuse_if_given(op, "paged_cache_geometry", !geometry.is_none());
            CARD_REQUIRES(start.has_value() != start_tensor.has_value(),
                          "{}: give just one of chunk_start_idx and chunk_start_idx_tensor", op);
            using Start = std::variant<int64_t, Tensor>;
            return sdpa::chunked_scaled_dot_product_attention(
                q, k, v, table, start_tensor ? Start(*start_tensor) : Start(start.value_or(0)), scale, memory, config,
                compute, window, sink);
        },
        TILEWORK_QKV, "page_table_tensor"_a, optional_arg("chunk_start_idx"), nb::kw_only(),
        optional_arg("chunk_start_idx_tensor"), optional_arg("scale"), TILEWORK_SDPA_CONFIGS,
        optional_arg("paged_cache_geometry"), optional_arg("sliding_window_size"), optional_arg("attention_sink"),
        WithoutGil(), "Causal attention for queries from a position on, over paged caches.");
    module.def("_joint_scaled_dot_product_attention", &sdpa::joint_scaled_dot_product_attention, TILEWORK_QKV,
               "joint_tensor_q"_a, "joint_tensor_k"_a, "joint_tensor_v"_a, nb::kw_only(), "joint_strategy"_a,
               "program_config"_a, optional_arg("scale"), optional_arg("compute_kernel_config"), WithoutGil(),
               "Unmasked attention over two sequences as one, with a result for each.");

    module.def(
        "_flash_mla_prefill",
        [](const Tensor& q, const Tensor& k, uint32_t width, const OptionalTensor& mask, bool causal, SdpaScale scale,
           const OptionalMemoryConfig& memory, const OptionalSdpaConfig& config, const OptionalComputeConfig& compute) {
            return sdpa::flash_mla_prefill(q, k, width, std::nullopt, mask, causal, scale, memory, config, compute);
        },
        "input_tensor_q"_a, "input_tensor_k"_a, "head_dim_v"_a, nb::kw_only(), optional_arg("attn_mask"),
        "is_causal"_a = true, optional_arg("scale"), TILEWORK_SDPA_CONFIGS, WithoutGil(),
        "Attention whose values are the keys' first columns.");
    module.def(
        "_flash_mla_prefill",
        [](const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask, bool causal, SdpaScale scale,
           const OptionalMemoryConfig& memory, const OptionalSdpaConfig& config, const OptionalComputeConfig& compute) {
            return sdpa::flash_mla_prefill(q, k, v.logical_shape().from_end(1), v, mask, causal, scale, memory, config,
                                           compute);
        },
        TILEWORK_QKV, nb::kw_only(), optional_arg("attn_mask"), "is_causal"_a = true, optional_arg("scale"),
        TILEWORK_SDPA_CONFIGS, WithoutGil(), "Attention whose values have heads and a head size of their own.");
    module.def("_chunked_flash_mla_prefill", &sdpa::chunked_flash_mla_prefill, "input_tensor_q"_a, "input_tensor_k"_a,
               "head_dim_v"_a, "page_table_tensor"_a, "chunk_start_idx"_a, nb::kw_only(), optional_arg("scale"),
               TILEWORK_SDPA_CONFIGS, WithoutGil(), "Chunked attention whose values are the keys' first columns.");
}

void bind_sdpa_decode(nb::module_& module) {
    module.def("_scaled_dot_product_attention_decode", &sdpa::scaled_dot_product_attention_decode, TILEWORK_QKV,
               nb::kw_only(), "is_causal"_a = true, optional_arg("attn_mask"), "cur_pos"_a = std::vector<uint32_t>(),
               TILEWORK_DECODE_OPTIONS, optional_arg("share_cache"), WithoutGil(),
               "Attention for one token a user, [1, users, heads, head size], up to and with each user's position.");
    module.def(
        "_paged_scaled_dot_product_attention_decode",
        [](const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& table, bool causal,
           const OptionalTensor& mask, const OptionalTensor& positions, const OptionalTensor& sink, SdpaScale scale,
           SdpaWindow window, const OptionalMemoryConfig& memory, const OptionalSdpaConfig& config,
           const OptionalComputeConfig& compute, nb::handle geometry, std::optional<uint32_t> modulo,
           uint32_t speculated_tiles) {
            constexpr std::string_view op = "paged_scaled_dot_product_attention_decode";
            refuse_if_given(op, "paged_cache_geometry", !geometry.is_none());
            refuse_if_given(op, "spec_multi_pos_tiles", speculated_tiles != 0);
            return sdpa::paged_scaled_dot_product_attention_decode(q, k, v, table, causal, mask, positions, sink, scale,
                                                                   window, memory, config, compute, modulo);
        },
        TILEWORK_QKV, "page_table_tensor"_a, nb::kw_only(), "is_causal"_a = true, optional_arg("attn_mask"),
        TILEWORK_DECODE_OPTIONS, optional_arg("paged_cache_geometry"), optional_arg("cache_position_modulo"),
        "spec_multi_pos_tiles"_a = 0, WithoutGil(), "Attention for one token a user, over paged caches.");
    module.def("_flash_multi_latent_attention_decode", &sdpa::flash_multi_latent_attention_decode, "input_tensor_q"_a,
               "input_tensor_k"_a, optional_arg("input_tensor_v"), "head_dim_v"_a, nb::kw_only(), "is_causal"_a = true,
               optional_arg("attn_mask"), "cur_pos"_a = std::vector<uint32_t>(), TILEWORK_DECODE_OPTIONS,
               nb::sig("def _flash_multi_latent_attention_decode(input_tensor_q: Tensor, input_tensor_k: Tensor, "
                       "input_tensor_v: Tensor | None = None, head_dim_v: int = ..., **options: object) -> Tensor"),
               WithoutGil(), "Attention for one token a user, whose values are the keys' first columns unless given.");
    module.def("_paged_flash_multi_latent_attention_decode", &sdpa::paged_flash_multi_latent_attention_decode,
               "input_tensor_q"_a, "input_tensor_k"_a, optional_arg("input_tensor_v"), "head_dim_v"_a,
               "page_table_tensor"_a, nb::kw_only(), "is_causal"_a = true, optional_arg("attn_mask"),
               TILEWORK_DECODE_OPTIONS,
               nb::sig("def _paged_flash_multi_latent_attention_decode(input_tensor_q: Tensor, input_tensor_k: Tensor, "
                       "input_tensor_v: Tensor | None = None, head_dim_v: int = ..., page_table_tensor: Tensor = ..., "
                       "**options: object) -> Tensor"),
               WithoutGil(), "Latent attention for one token a user, over a paged cache.");
}

#undef TILEWORK_QKV
#undef TILEWORK_SDPA_CONFIGS
#undef TILEWORK_DECODE_OPTIONS

void bind_attention_softmax(nb::module_& module) {
    // A card, too, takes no notice of the program config.
    const auto bind = [&](const char* name, bool in_place, const char* doc) {
        module.def(
            name,
            [in_place](const Tensor& input, std::optional<int> head_size, const OptionalTensor& mask,
                       nb::handle /*program_config*/, std::optional<bool> causal, const OptionalMemoryConfig& memory) {
                return in_place ? sdpa::attention_softmax_(input, head_size, mask, causal.value_or(false))
                                : sdpa::attention_softmax(input, head_size, mask, causal.value_or(false), memory);
            },
            "tensor"_a, nb::kw_only(), optional_arg("head_size"), optional_arg("attention_mask"),
            optional_arg("program_config"), "causal_mask"_a = false, optional_arg("memory_config"), WithoutGil(), doc);
    };
    bind("_attention_softmax", false, "softmax(x / sqrt(head_size) + mask) along the last dimension.");
    bind("_attention_softmax_", true, "softmax(x / sqrt(head_size) + mask) along the last dimension, in place.");
}

}  // namespace

void bind_attention(nb::module_& module) {
    bind_sdpa_config(module);
    bind_sdpa_prefill(module);
    bind_sdpa_decode(module);
    bind_attention_softmax(module);
}

const Family kAttentionFamily(bind_attention);

}  // namespace tilework::python
