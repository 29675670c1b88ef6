// The ops of src/ops/experimental/.

#include "bind_op.hpp"
#include "tilework/base/math.hpp"
#include "tilework/device/global_semaphore.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/experimental/deformable.hpp"
#include "tilework/ops/experimental/delta_rule.hpp"
#include "tilework/ops/experimental/expert_rows.hpp"
#include "tilework/ops/experimental/fourier.hpp"
#include "tilework/ops/experimental/fused_norms.hpp"
#include "tilework/ops/experimental/gates.hpp"
#include "tilework/ops/experimental/rearranging.hpp"
#include "unimplemented.hpp"

namespace tilework::python {
namespace {

using Placed = const OptionalMemoryConfig&;
using Computed = const OptionalComputeConfig&;
using MaybeTensor = const OptionalTensor&;
using enum Fourier::Transform;

void require_pass(std::string_view op, const Tensor& real, uint32_t width, uint64_t rows) {
    CARD_REQUIRES(std::has_single_bit(width) && width <= 1024 && real.logical_shape().from_end(1) == width,
                  "{}: rows must be a power of two up to 1024 long, and as long as was said, {}, but the input is {}",
                  op, width, real.logical_shape());
    CARD_REQUIRES(std::has_single_bit(rows) && row_count(real) % rows == 0,
                  "{}: the twiddles repeat after {} rows, which must be a power of two that divides those of {}", op,
                  rows, real.logical_shape());
}

/// Under one name, for a real signal and for a complex one.
template <class... Rest, class... Named>
void bind_transform(nb::module_& module, const char* name, Fourier (*make)(const Tensor&, MaybeTensor, Rest...),
                    const char* doc, const Named&... named) {
    module.def(
        name, [make](const Tensor& real, Rest... rest) { return launch(make(real, std::nullopt, rest...)); },
        "input_real"_a, named..., WithoutGil(), doc);
    module.def(
        name,
        [make](const Tensor& real, const Tensor& imag, Rest... rest) { return launch(make(real, imag, rest...)); },
        "input_real"_a, "input_imag"_a, named..., WithoutGil());
}

Fourier whole_rows(std::string_view op, const Tensor& real, MaybeTensor imag, const std::string& precision,
                   Fourier::Transform way) {
    CARD_REQUIRES(precision == "precise" || precision == "fast", "{}: precision must be precise or fast, but is {}", op,
                  precision);
    return {op, real, imag, way};
}

void bind_fourier(nb::module_& module) {
    using Text = const std::string&;
    const auto precision = "precision"_a = "precise";
    bind_transform(
        module, "_fft",
        +[](const Tensor& real, MaybeTensor imag, Text how) { return whole_rows("fft", real, imag, how, Forward); },
        "The real and imaginary parts of each row's Fourier transform.", precision);
    module.def(
        "_ifft",
        [](const Tensor& real, const Tensor& imag, Text how) {
            return launch(whole_rows("ifft", real, imag, how, Inverse));
        },
        "spectrum_real"_a, "spectrum_imag"_a, precision, WithoutGil(), "Undoes `fft`.");
    bind_transform(
        module, "_bluestein_fft",
        +[](const Tensor& real, MaybeTensor imag, uint32_t length, Text how) {
            CARD_REQUIRES(real.logical_shape().from_end(1) == length,
                          "bluestein_fft: input last-dim must equal N = {}, but the input is {}", length,
                          real.logical_shape());
            return whole_rows("bluestein_fft", real, imag, how, Forward);
        },
        "`fft` of rows of any length.", "N"_a, precision);
    bind_transform(
        module, "_fft_radix_pass",
        +[](const Tensor& real, MaybeTensor imag, uint32_t width, uint32_t modulus, uint32_t stride, float scale) {
            const uint64_t rows = std::max(modulus, 1U);
            require_pass("fft_radix_pass", real, width, rows * stride);
            return Fourier{"fft_radix_pass", real, imag, Forward, {rows, rows * width, stride}, scale};
        },
        "`fft` of short rows, then twiddles, then a factor.", "P"_a, "twiddle_N2"_a = 0, "stride"_a = 1,
        "output_scale"_a = 1.0F);
    bind_transform(
        module, "_fft_three_pass",
        +[](const Tensor& real, MaybeTensor imag, uint32_t length, Text how, bool inverts) {
            CARD_REQUIRES(std::has_single_bit(length) && length >= 1U << 21 && length <= 1U << 30 &&
                              real.logical_shape().from_end(1) == 1024 && real.logical_volume() % length == 0,
                          "fft_three_pass: full_N, {}, must be a power of two from 2^21 to 2^30, in rows of 1024, but "
                          "the input is {}",
                          length, real.logical_shape());
            const uint32_t middle = 1U << (std::countr_zero(length) - 10) / 2;
            Fourier op = whole_rows("fft_three_pass", real, imag, how, inverts ? Inverse : Forward);
            op.result_shape =
                Shape(std::array<uint64_t, 4>{real.logical_volume() / length, 1024, middle, length / 1024 / middle});
            return op;
        },
        "`fft` of long signals that are given as rows of 1024.", "full_N"_a, precision, "inverse"_a = false);
    module.def(
        "_apply_twiddles",
        [](const Tensor& real, const Tensor& imag, uint32_t width, uint32_t rows) {
            require_pass("apply_twiddles", real, width, rows);
            return launch(Fourier{"apply_twiddles", real, imag, None, {rows, uint64_t{rows} * width}});
        },
        "input_real"_a, "input_imag"_a, "N1"_a, "N2"_a, WithoutGil(),
        "Multiplies value k of row r by exp(-2 pi i (r % N2) k / (N1 N2)).");
    module.def(
        "_apply_twiddles_xl",
        [](const Tensor& real, const Tensor& imag, uint32_t width, uint32_t rows, uint32_t period) {
            require_pass("apply_twiddles_xl", real, width, rows);
            CARD_REQUIRES(std::has_single_bit(period) && period >= rows,
                          "apply_twiddles_xl: full_N, {}, must be a power of two from big_modulus on", period);
            return launch(Fourier{"apply_twiddles_xl", real, imag, None, {rows, period}});
        },
        "input_real"_a, "input_imag"_a, "P"_a, "big_modulus"_a, "full_N"_a, WithoutGil(),
        "Multiplies value k of row r by exp(-2 pi i (r % big_modulus) k / full_N).");
}

void bind_deformable(nb::module_& module) {
    using Levels = const DeformableAttention::Levels&;
    constexpr const char* kDoc = "For each query and head, the weighted sum of bilinear samples of the images.";
    const auto corners = "align_corners"_a = false;
    module.def(
        "_multi_scale_deformable_attn",
        [](const Tensor& value, const Tensor& grid, const Tensor& weights, Placed to, bool aligns) {
            const Shape& shape = value.logical_shape();
            return launch(DeformableAttention{"multi_scale_deformable_attn",
                                              value,
                                              grid,
                                              weights,
                                              {{shape.from_end(3), shape.from_end(2)}},
                                              aligns,
                                              true,
                                              to});
        },
        "value"_a, "grid"_a, "attn"_a, nb::kw_only(), optional_arg("memory_config"), corners, WithoutGil(), kDoc);
    module.def(
        "_fused_msda",
        [](const Tensor& value, const Tensor& places, const Tensor& weights, Levels levels, bool aligns,
           bool is_centred, Placed to) {
            return launch(DeformableAttention{"fused_msda", value, places, weights, levels, aligns, is_centred, to});
        },
        "value"_a, "sampling_locations"_a, "attention_weights"_a, "spatial_shapes"_a, nb::kw_only(), corners,
        "locations_in_grid_space"_a = false, optional_arg("memory_config"), WithoutGil(), kDoc);
    module.def(
        "_fused_msda_from_offsets",
        [](const Tensor& value, const Tensor& anchors, const Tensor& offsets, const Tensor& weights, Levels levels,
           const std::string& mode, bool aligns, Placed to) {
            CARD_REQUIRES(mode == "level" || mode == "pillar",
                          "fused_msda_from_offsets: reference_mode must be level or pillar, but is {}", mode);
            return launch(DeformableAttention{"fused_msda_from_offsets", value, offsets, weights, levels, aligns, false,
                                              to, anchors, mode == "pillar"});
        },
        "value"_a, "reference_points"_a, "sampling_offsets"_a, "attention_weights"_a, "spatial_shapes"_a, nb::kw_only(),
        "reference_mode"_a = "level", corners, optional_arg("memory_config"), WithoutGil(), kDoc);
}

void bind_delta_rule(nb::module_& module) {
    using States = DeltaRule::States;
    const auto bind = [&](const char* name, auto call, const auto&... named) {
        module.def(name, call, "q"_a, "k"_a, "v"_a, "g"_a, "beta"_a, nb::kw_only(), optional_arg("scale"),
                   optional_arg("initial_state"), "output_final_state"_a = false, "use_qk_l2norm"_a = false,
                   optional_arg("memory_config"), optional_arg("compute_kernel_config"), named..., WithoutGil(),
                   "Linear attention by the gated delta rule: the outputs, and the states that were asked for.");
    };
    const auto launched = [](const DeltaRule& op, bool normalises) {
        CARD_REQUIRES(!normalises, "{}: use_qk_l2norm must be False", op.name());
        const std::vector<OptionalTensor> results = launch(op);
        return std::tuple(results[0].value(), results[1]);
    };
    bind(
        "_fused_recurrent_gated_delta_rule",
        [=](const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& g, const Tensor& beta,
            std::optional<float> scale, MaybeTensor state, bool gives_last, bool normalises, Placed to, Computed,
            bool gives_each) {
            return launched({q, k, v, g, beta, scale, state,
                             gives_each   ? States::Each
                             : gives_last ? States::Last
                                          : States::None,
                             to},
                            normalises);
        },
        "output_per_token_state"_a = false);
    bind(
        "_chunk_gated_delta_rule",
        [=](const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& g, const Tensor& beta,
            std::optional<float> scale, MaybeTensor state, bool gives_last, bool normalises, Placed to, Computed,
            uint32_t chunk, bool is_head_major, MaybeTensor, MaybeTensor, MaybeTensor, MaybeTensor) {
            return launched(
                {q, k, v, g, beta, scale, state, gives_last ? States::Last : States::None, to, chunk, is_head_major},
                normalises);
        },
        "chunk_size"_a = 64, "output_head_major"_a = false, optional_arg("eye"), optional_arg("tril"),
        optional_arg("ones"), optional_arg("masks"));
}

/// A card's staging for the statistics: a row for each chip and each 34 lines of them, up to the cores that work.
OptionalTensor staging_for(const Tensor& input, std::optional<uint32_t> axis, uint32_t statistics) {
    require_on_device("create_stats_buffer", input);
    const uint32_t chips = axis ? Lines(input, axis).length() : 1;
    const auto rows = static_cast<uint32_t>(chips * div_up(tile_rows_in(input) * statistics, 34U));
    return chips > 1
               ? OptionalTensor(ttnn::empty({1, 1, rows, 1088}, DataType::FLOAT32, Layout::ROW_MAJOR, input.device()))
               : std::nullopt;
}

void bind_distributed_norms(nb::module_& module) {
    using Axis = std::optional<uint32_t>;
    using tt::tt_fabric::Topology;
    const auto epsilon = "epsilon"_a = 1e-5F;
    const auto heads = "num_heads_per_device"_a = 1;
    for (const bool is_layer : {false, true}) {
        const std::string_view op = is_layer ? "dit_fused_distributed_layernorm" : NormOfHeads::kOp.name;
        module.def(
            fmt::format("_{}", op).c_str(),
            [=](const Tensor& input, Axis axis, MeshDevice&, const std::vector<GlobalSemaphore>&, Topology topology,
                float eps, uint32_t count, bool is_per_head, MaybeTensor weight, MaybeTensor bias, MaybeTensor matrix,
                MaybeTensor cos, MaybeTensor sin, const OptionalDataType& dtype, MaybeTensor staging, Axis links,
                const std::optional<SubDeviceId>& sub_device, Placed to, Computed compute, MaybeTensor table) {
                refuse_if_given(op, "affine_tile_row_map", table && !is_layer);
                CARD_REQUIRES(staging || is_per_head || !axis || Lines(input, axis).length() == 1,
                              "{}: persistent_output_buffer is required for TP>1", op);
                return launch(NormOfHeads{op,
                                          is_layer,
                                          input,
                                          {},
                                          {axis, links, topology, sub_device},
                                          eps,
                                          weight,
                                          bias,
                                          dtype,
                                          to,
                                          compute,
                                          count,
                                          {matrix, cos, sin},
                                          is_per_head});
            },
            "input_tensor"_a, "cluster_axis"_a.none(), "mesh_device"_a, "multi_device_global_semaphore"_a,
            nb::kw_only(), "topology"_a = Topology::Ring, epsilon, heads, "per_head_norm"_a = false,
            optional_arg("weight"), optional_arg("bias"), optional_arg("transformation_mat"), optional_arg("rope_cos"),
            optional_arg("rope_sin"), optional_arg("dtype"), optional_arg("persistent_output_buffer"),
            optional_arg("num_preferred_links"), optional_arg("subdevice_id"), optional_arg("memory_config"),
            optional_arg("compute_kernel_config"), optional_arg(is_layer ? "reciprocals" : "affine_tile_row_map"),
            WithoutGil(), "A norm of rows that are cut among a line of chips, then heads and their rotation.");
        module.def(
            fmt::format("_{}_create_stats_buffer", op).c_str(),
            [=](const Tensor& input, Axis axis, MeshDevice&, uint32_t, bool is_per_head, uint32_t, MaybeTensor,
                MaybeTensor, MaybeTensor,
                MaybeTensor) { return staging_for(input, is_per_head ? std::nullopt : axis, is_layer ? 2 : 1); },
            "input_tensor"_a, "cluster_axis"_a.none(), "mesh_device"_a, nb::kw_only(), heads, "per_head_norm"_a = false,
            "num_links"_a = 1, optional_arg("weight"), optional_arg("transformation_mat"), optional_arg("rope_cos"),
            optional_arg("rope_sin"), WithoutGil(), "That norm's `persistent_output_buffer`, if it needs one.");
    }
    module.def(
        "fused_rms_minimal",
        [](const Tensor& input, const LayerNormProgramConfig& config, uint32_t axis, MeshDevice&,
           const GlobalSemaphore&, MaybeTensor, Axis links, Topology topology,
           const std::optional<SubDeviceId>& sub_device, const OptionalDataType& dtype, Computed compute, Placed to,
           MaybeTensor residual, float eps, MaybeTensor weight, MaybeTensor stats, bool) {
            return launch(ShardedRmsNorm{
                input, config, {axis, links, topology, sub_device}, dtype, compute, to, residual, eps, weight, stats});
        },
        "input_tensor"_a, "program_config"_a, "cluster_axis"_a, "mesh_device"_a, "global_semaphore"_a, nb::kw_only(),
        optional_arg("persistent_output_tensor"), optional_arg("num_links"), "topology"_a = Topology::Linear,
        optional_arg("subdevice_id"), optional_arg("dtype"), optional_arg("compute_kernel_config"),
        optional_arg("memory_config"), optional_arg("residual_input_tensor"), "epsilon"_a = 1e-12F,
        optional_arg("weight"), optional_arg("stats"), "use_noc1_only"_a = false, WithoutGil(),
        "RMS norm of rows that are cut among a line of chips. The residual takes the sum of itself and the input.");
}

void bind_norms_in_halves(nb::module_& module) {
    constexpr const char* kFirstHalf = "The statistics of this chip's part of each row.";
    const auto dtype = "dtype"_a = DataType::BFLOAT16;
    const auto epsilon = "epsilon"_a = 1e-5F;
    const auto compute = optional_arg("compute_kernel_config");
    const auto memory = optional_arg("memory_config");
    module.def(
        "_dit_layernorm_pre_allgather",
        [](const Tensor& input, const Tensor& reciprocals, DataType type, Computed config, Placed to) {
            return launch(PartialStatistics{input, reciprocals, type, config, to});
        },
        "input_tensor"_a, "recip_tensor"_a, nb::kw_only(), dtype, compute, memory, WithoutGil(), kFirstHalf);
    module.def(
        "_wan_fused_rmsnorm_pre_allgather",
        [](const Tensor& input, DataType type, Computed config, Placed to) {
            return launch(PartialStatistics{input, {}, type, config, to});
        },
        "input_tensor"_a, nb::kw_only(), dtype, compute, memory, WithoutGil(), kFirstHalf);
    module.def(
        "_dit_layernorm_post_allgather",
        [](const Tensor& input, const Tensor& stats, float eps, MaybeTensor weight, MaybeTensor bias, Placed to,
           Computed config, const OptionalDataType& type) {
            return launch(NormOfHeads{
                "dit_layernorm_post_allgather", true, input, stats, {}, eps, weight, bias, type, to, config});
        },
        "input_tensor"_a, "stats"_a, nb::kw_only(), epsilon, optional_arg("weight"), optional_arg("bias"), memory,
        compute, optional_arg("dtype"), WithoutGil(), "Layer norm by the gathered statistics.");
    module.def(
        "_wan_fused_rmsnorm_post_allgather",
        [](const Tensor& input, const Tensor& stats, float eps, uint32_t heads, MaybeTensor weight, MaybeTensor matrix,
           MaybeTensor cos, MaybeTensor sin, Placed to, Computed config, const OptionalDataType& type) {
            return launch(NormOfHeads{"wan_fused_rmsnorm_post_allgather",
                                      false,
                                      input,
                                      stats,
                                      {},
                                      eps,
                                      weight,
                                      {},
                                      type,
                                      to,
                                      config,
                                      heads,
                                      {matrix, cos, sin}});
        },
        "input_tensor"_a, "stats"_a, nb::kw_only(), epsilon, "num_heads_per_device"_a = 1, optional_arg("weight"),
        optional_arg("transformation_mat"), optional_arg("rope_cos"), optional_arg("rope_sin"), memory, compute,
        optional_arg("dtype"), WithoutGil(), "RMS norm by the gathered statistics, then heads and their rotation.");
}

void bind_model_movements(nb::module_& module) {
    using Numbers = std::vector<int64_t>;
    module.def(
        "_nlp_create_qkv_heads_boltz",
        [](const Tensor& input, MaybeTensor kv, uint32_t heads, std::optional<uint32_t> kv_heads, bool transposes,
           Placed to) {
            refuse_if_given("nlp_create_qkv_heads_boltz", "transpose_k_heads=True", transposes);
            return launch(SplitPairHeads{input, kv, heads, kv_heads.value_or(heads), to});
        },
        "input"_a, optional_arg("input_kv"), nb::kw_only(), "num_heads"_a, optional_arg("num_kv_heads"),
        "transpose_k_heads"_a = true, optional_arg("memory_config"), WithoutGil(),
        "Cuts [1, S, S, width] into three [heads, S, S, size].");
    module.def(
        "_padded_slice",
        [](const Tensor& input, const Numbers& start, const Numbers& end, const std::optional<Numbers>& step,
           const MemoryConfig& to, MaybeTensor output, std::optional<float> /*unused on a card*/) {
            CARD_REQUIRES(!step || std::ranges::count(*step, 1) == std::ssize(*step),
                          "padded_slice: Padded slice does not support strided slices");
            return launch(PaddedSlice{input, start, end, to, output});
        },
        "input_tensor"_a, "padded_slice_start"_a, "padded_slice_end"_a, optional_arg("padded_slice_step"),
        nb::kw_only(), "memory_config"_a, optional_arg("output_tensor"), optional_arg("pad_value"), WithoutGil(),
        "A slice of images as one matrix in shards, widened with zeros to fill them.");
    module.def(
        "_fast_reduce_nc_split",
        [](const Tensor& input, int32_t dim, uint32_t width, const MemoryConfig& to, Computed compute) {
            const Tensors parts = launch(SplitSum{input, dim, width, true, to, compute});
            return TwoTensors(parts[0], parts[1]);
        },
        "input"_a, nb::kw_only(), "dim"_a, "split_output_width"_a, "memory_config"_a = MemoryConfig(),
        optional_arg("compute_kernel_config"), WithoutGil(), "The sum over a batch dimension, cut in two at a column.");
    module.def(
        "_deepseek_moe_fast_reduce_nc",
        [](const Tensor& input, int32_t dim, uint32_t width, const MemoryConfig& to, Computed compute) {
            return launch(SplitSum{input, dim, width, false, to, compute});
        },
        "input_tensor"_a, "dim"_a, nb::kw_only(), "split_size"_a, "output_memory_config"_a = MemoryConfig(),
        optional_arg("compute_kernel_config"), WithoutGil(),
        "The sum over a batch dimension, cut into parts of one width.");
    module.def(
        "_quantize_weights_via_host",
        [](const Tensor& weights, DataType dtype, Placed to) {
            require_on_device("quantize_weights_via_host", weights);
            const Tensor converted = ttnn::to_dtype(weights.cpu(), dtype);
            return to ? converted.to_device(weights.device(), to) : converted;
        },
        "device_tensor"_a, nb::kw_only(), "dtype"_a, "memory_config"_a.none(), WithoutGil(),
        "Converts on the host, and with a memory config goes back to the device.");
}

void bind_routing(nb::module_& module) {
    constexpr const char* kDoc = "Each token's experts' normalised scores, and their indices.";
    const auto scale = "route_scale"_a = 1.0F;
    const auto epsilon = "epsilon"_a = 1e-20F;
    const auto bind_grouped = [&](const char* name, auto call, const auto&... named) {
        module.def(name, call, "scores"_a, "bias"_a, nb::kw_only(), "n_groups"_a = 8, "summed_experts_per_group"_a = 2,
                   "topk_groups"_a = 4, "n_activated_experts"_a = 8, scale, epsilon, optional_arg("memory_config"),
                   named..., WithoutGil(), kDoc);
    };
    bind_grouped(
        "_deepseek_grouped_gate", [](const Tensor& scores, const Tensor& bias, uint32_t groups, uint32_t summed,
                                     uint32_t kept, uint32_t chosen, float factor, float eps, Placed to) {
            return launch(ChooseExperts{
                "deepseek_grouped_gate", scores, bias, {groups, summed, kept}, chosen, factor, eps, "sigmoid", to});
        });
    bind_grouped(
        "_moe_grouped_topk",
        [](const Tensor& scores, const Tensor& bias, uint32_t groups, uint32_t summed, uint32_t kept, uint32_t chosen,
           float factor, float eps, Placed to, bool, const std::string& function, Layout layout) {
            return launch(ChooseExperts{ChooseExperts::kOp.name,
                                        scores,
                                        bias,
                                        {groups, summed, kept},
                                        chosen,
                                        factor,
                                        eps,
                                        function,
                                        to,
                                        layout});
        },
        "stable_sort"_a = false, "score_func"_a = "sigmoid", "weights_layout"_a = Layout::TILE);
    module.def(
        "_moe_hash_gate",
        [](const Tensor& scores, const Tensor& ids, const Tensor& table, uint32_t chosen, float factor, float eps,
           const std::string& function, Placed to) {
            return launch(ChooseExperts{
                "moe_hash_gate", scores, {}, {}, chosen, factor, eps, function, to, Layout::TILE, ids, table});
        },
        "scores"_a, "input_ids"_a, "tid2eid"_a, nb::kw_only(), "n_activated_experts"_a, scale, epsilon,
        "score_func"_a = "sqrtsoftplus", optional_arg("memory_config"), WithoutGil(), kDoc);
    module.def(
        "_topk_large_indices",
        [](const Tensor& input, uint32_t k, std::optional<uint32_t> length, CoresToUse cores) {
            return launch(LargestIndices{input, k, length, cores});
        },
        "input_tensor"_a, nb::kw_only(), "k"_a, optional_arg("valid_length"), optional_arg("sub_core_grids"),
        WithoutGil(), "The positions of each row's k largest values.");
    module.def(
        "_extract",
        [](const Tensor& matrix, const Tensor& starts, const Tensor& counts, const Tensor& ids, uint32_t expert,
           uint32_t most) { return launch(ExpertRegion{matrix, {}, starts, counts, ids, expert, most}); },
        "global_tensor"_a, "start"_a, "counts"_a, "global_expert_idx_table"_a, nb::kw_only(), "local_expert_id"_a,
        "max_dispatched_tokens_per_expert"_a, WithoutGil(), "One expert's rows of the matrix.");
    module.def(
        "_insert",
        [](const Tensor& matrix, const Tensor& rows, const Tensor& starts, const Tensor& counts, const Tensor& ids,
           uint32_t expert) {
            return launch(ExpertRegion{matrix, rows, starts, counts, ids, expert, rows.logical_shape().from_end(2)});
        },
        "global_tensor"_a, "local_tensor"_a, "start"_a, "counts"_a, "global_expert_idx_table"_a, nb::kw_only(),
        "local_expert_id"_a, WithoutGil(), "Writes one expert's rows into the matrix.");
}

void bind_experimental_ops(nb::module_& module) {
    bind_fourier(module);
    bind_deformable(module);
    bind_delta_rule(module);
    bind_distributed_norms(module);
    bind_norms_in_halves(module);
    bind_model_movements(module);
    bind_routing(module);
    bind_op<BertHeads>(module, "_concatenate_bert_heads");
    bind_private<ComplexProduct, TransposeRows, DeltaRuleScan, ActivatedRmsNorm, GatedRmsNorm>(module);
    bind_private<JoinPairHeads, SplitQueryHeads, HuggingFaceRotation, IndexedCacheUpdate, TilizeIntoShards>(module);
    bind_private<GptRouter, CountChoices, RegionOffsets, ExpertFfn, WeightedExperts, WeightedPlanes, CastToFloat8,
                 CastFromFloat8>(module);
}

const Family kExperimentalFamily(bind_experimental_ops);

}  // namespace
}  // namespace tilework::python
