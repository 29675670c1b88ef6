#include <nanobind/stl/set.h>

#include "bind_op.hpp"
#include "tilework/base/function_ref.hpp"
#include "tilework/ops/transformer/choice.hpp"
#include "tilework/ops/transformer/kv_cache.hpp"
#include "tilework/ops/transformer/nlp_heads.hpp"
#include "tilework/ops/transformer/paged_cache.hpp"
#include "tilework/ops/transformer/rotary.hpp"
#include "tilework/tensor/distribution.hpp"
#include "unimplemented.hpp"

namespace tilework::python {
namespace {

namespace llm = ttnn::experimental;
using CacheSize = std::optional<uint32_t>;

void bind_nlp_heads(nb::module_& module) {
    module.def("_nlp_create_qkv_heads", &llm::nlp_create_qkv_heads, "input"_a, optional_arg("input_kv"), nb::kw_only(),
               "num_heads"_a, optional_arg("num_kv_heads"), "transpose_k_heads"_a = true, "kv_tied"_a = false,
               optional_arg("memory_config"), optional_arg("output_tensors"), WithoutGil(),
               "Cuts [B, 1, S, queries, keys and values] into three [B, heads, S, head size].");
    module.def(
        "_nlp_create_qkv_heads_decode", &llm::nlp_create_qkv_heads_decode, "input_tensor"_a, nb::kw_only(),
        "num_heads"_a, optional_arg("num_kv_heads"), optional_arg("output_tensors"),
        "overlap_qk_coregrid"_a.none() = true, optional_arg("batch_offset"), optional_arg("slice_size"),
        optional_arg("memory_config"), WithoutGil(),
        "Cuts [1, 1, users, queries, keys and values] into three [1, users, heads, head size], sharded by user.");
    module.def("_nlp_concat_heads", &llm::nlp_concat_heads, "input_tensor"_a, nb::kw_only(),
               optional_arg("memory_config"), WithoutGil(),
               "[B, heads, S, head size] to [B, 1, S, heads * head size].");
    module.def("_nlp_concat_heads_decode", &llm::nlp_concat_heads_decode, "input_tensor"_a, nb::kw_only(),
               "num_heads"_a, optional_arg("memory_config"), optional_arg("output_tensor"),
               optional_arg("sub_core_grids"), WithoutGil(),
               "[1, users, heads, head size] to [1, 1, 32, heads * head size], sharded by head.");
    module.def("_nlp_kv_cache_load_slice", &llm::nlp_kv_cache_load_slice, "input_tensor"_a, nb::kw_only(),
               "seq_len_start"_a, "seq_len_end"_a, optional_arg("memory_config"), optional_arg("output_tensor"),
               WithoutGil(), "Whole tiles of a cache's positions, sharded by head.");
    bind_op<HalvesRotation>(module, "_rotary_embedding");
    bind_op<LlamaRotation>(module, "_rotary_embedding_llama");
}

/// Upstream can view one cache with several geometries.
void require_own_geometry(std::string_view op, const Tensor& cache, CacheSize block_size, CacheSize heads) {
    const Shape& shape = cache.logical_shape();
    refuse_if_given(op, "a block_size other than the cache's", block_size && block_size != shape.from_end(2));
    refuse_if_given(op, "a num_kv_heads other than the cache's", heads && heads != shape.from_end(3));
}

using ChosenChips = std::optional<std::set<MeshCoordinate>>;

/// Gives an operand whole, or one chip's part of it.
struct OperandPart {
    std::optional<uint32_t> chip;

    Tensor operator()(const Tensor& tensor) const {
        if (!chip) {
            return tensor;
        }
        const uint32_t place = *chip - tensor.storage().chips.first;
        CARD_REQUIRES(place < tensor.shard_count(), "mesh_coords names chip {}, on which an operand has no part",
                      *chip);
        return tt::tt_metal::distributed::get_device_tensors(tensor)[place];
    }
    OptionalTensor operator()(const OptionalTensor& tensor) const { return tensor ? (*this)(*tensor) : tensor; }
};

/// Writes to the cache on all its chips at once, or on each of the chosen ones.
Tensor written_on(const ChosenChips& chips, const Tensor& cache, FunctionRef<void(OperandPart)> write) {
    if (!chips || cache.device() == nullptr) {
        write({});
        return cache;
    }
    for (const MeshCoordinate& chip : *chips) {
        write({chip.to_linear_index(cache.device()->shape())});
    }
    return cache;
}

void bind_paged_caches(nb::module_& module) {
    module.def(
        "_paged_update_cache",
        [](const Tensor& cache, const Tensor& input, const std::vector<uint32_t>& positions,
           const OptionalTensor& position_tensor, std::optional<bool> shared, const OptionalTensor& table,
           uint32_t batch_offset, const OptionalComputeConfig& compute, const ChosenChips& chips, CacheSize block_size,
           CacheSize heads, CacheSize modulo) {
            require_own_geometry("paged_update_cache", cache, block_size, heads);
            return written_on(chips, cache, [&](OperandPart part) {
                llm::paged_update_cache(part(cache), part(input), positions, part(position_tensor), shared, part(table),
                                        batch_offset, compute, modulo);
            });
        },
        "cache_tensor"_a, "input_tensor"_a, nb::kw_only(), "update_idxs"_a = std::vector<uint32_t>(),
        optional_arg("update_idxs_tensor"), optional_arg("share_cache"), optional_arg("page_table"),
        "batch_offset"_a = 0, optional_arg("compute_kernel_config"), optional_arg("mesh_coords"),
        optional_arg("block_size"), optional_arg("num_kv_heads"), optional_arg("cache_position_modulo"), WithoutGil(),
        "Writes each user's own position from a sharded [1, users, heads, head size], in place.");
    module.def(
        "_paged_fill_cache",
        [](const Tensor& cache, const Tensor& input, const Tensor& table, const OptionalTensor& user_tensor,
           uint32_t user, const OptionalComputeConfig& compute, const ChosenChips& chips, CacheSize block_size,
           CacheSize modulo, const OptionalTensor& valid_length) {
            require_own_geometry("paged_fill_cache", cache, block_size, std::nullopt);
            return written_on(chips, cache, [&](OperandPart part) {
                llm::paged_fill_cache(part(cache), part(input), part(table), part(user_tensor), user, compute, modulo,
                                      part(valid_length));
            });
        },
        "cache_tensor"_a, "input_tensor"_a, "page_table"_a, nb::kw_only(), optional_arg("batch_idx_tensor"),
        "batch_idx"_a = 0, optional_arg("compute_kernel_config"), optional_arg("mesh_coords"),
        optional_arg("block_size"), optional_arg("cache_position_modulo"), optional_arg("valid_seq_len_tensor"),
        WithoutGil(), "Writes [prompts, heads, length, head size] into the blocks that a page table names, in place.");
    module.def("_fill_cache_for_user_", &ttnn::fill_cache, "cache"_a, "input"_a, "batch_index"_a, nb::kw_only(),
               "update_idx"_a = 0, WithoutGil(),
               "Writes one user's [1, heads, length, head size] into a cache, in place.");
    module.def("_update_cache_for_token_", &ttnn::update_cache, "cache"_a, "input"_a, "update_index"_a,
               "batch_offset"_a = 0, optional_arg("compute_kernel_config"), WithoutGil(),
               "Writes one position for every user, from [1, heads, users, head size], in place.");
}

void bind_token_choices(nb::module_& module) {
    bind_op<TopK>(module);
    bind_op<Moe>(module);
    bind_op<Sampling>(module);
    module.def("manual_seed", &ttnn::manual_seed, "seeds"_a = 0, nb::kw_only(), optional_arg("device"),
               optional_arg("user_ids"), optional_arg("sub_core_grids"), WithoutGil(),
               "Restarts the generators that sampling keeps for users 0 to 31.");
}

}  // namespace

void bind_language_models(nb::module_& module) {
    bind_nlp_heads(module);
    bind_paged_caches(module);
    bind_token_choices(module);
}

const Family kLanguageModelFamily(bind_language_models);

}  // namespace tilework::python
