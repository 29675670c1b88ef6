#include "tilework/ops/normalization/normalization.hpp"

#include "bind_op.hpp"
#include "configs.hpp"
#include "tilework/ops/normalization/channel_norms.hpp"
#include "tilework/ops/normalization/distributed.hpp"
#include "tilework/ops/normalization/group_layout.hpp"
#include "tilework/ops/normalization/softmax.hpp"

namespace tilework::python {
namespace {

void bind_softmaxes(nb::module_& module) {
    config_class<SoftmaxDefaultProgramConfig>(module, "SoftmaxDefaultProgramConfig", "A softmax of any tiled tensor.");
    using Config = SoftmaxShardedMultiCoreProgramConfig;
    config_class<Config>(module, "SoftmaxShardedMultiCoreProgramConfig",
                         "A softmax in shards of block_h by block_w tiles.",
                         TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_FIELD(subblock_w),
                         TILEWORK_FIELD(block_h), TILEWORK_FIELD(block_w));
    const auto config = "program_config"_a = SoftmaxDefaultProgramConfig{};

    module.def("softmax", &ttnn::softmax, "input_tensor"_a, "dim"_a = -1, nb::kw_only(), optional_arg("memory_config"),
               optional_arg("compute_kernel_config"), "numeric_stable"_a = true, WithoutGil(),
               "exp(x) over its sum along a dimension.");
    module.def("softmax_in_place", &ttnn::softmax_in_place, "input_tensor"_a, "dim"_a = -1, nb::kw_only(), config,
               optional_arg("compute_kernel_config"), "numeric_stable"_a = true, WithoutGil(),
               "Replaces each row with its softmax.");
    module.def("scale_mask_softmax", &ttnn::scale_mask_softmax, "input_tensor"_a, optional_arg("scale"),
               optional_arg("mask"), nb::kw_only(), optional_arg("memory_config"), "is_causal_mask"_a = false,
               optional_arg("compute_kernel_config"), "numeric_stable"_a = true, WithoutGil(),
               "softmax(x * scale + mask) along the rows. The mask has a row for each batch, or if causal a matrix.");
    module.def("scale_mask_softmax_in_place", &ttnn::scale_mask_softmax_in_place, "input_tensor"_a,
               optional_arg("scale"), optional_arg("mask"), nb::kw_only(), config, "is_causal_mask"_a = false,
               optional_arg("compute_kernel_config"), "numeric_stable"_a = false, WithoutGil(),
               "scale_mask_softmax, written over its input.");
    module.def("scale_causal_mask_hw_dims_softmax_in_place", &ttnn::scale_causal_mask_hw_dims_softmax_in_place,
               "input_tensor"_a, optional_arg("scale"), optional_arg("mask"), nb::kw_only(), config,
               optional_arg("compute_kernel_config"), "numeric_stable"_a = false, WithoutGil(),
               "scale_mask_softmax over a sharded input, with one [1, 1, H, W] mask for all of it.");
}

void bind_norm_configs(nb::module_& module) {
    {
        using Config = LayerNormDefaultProgramConfig;
        config_class<Config>(module, "LayerNormDefaultProgramConfig", "A layer or RMS norm of an interleaved tensor.",
                             TILEWORK_PRESET(legacy_reduction), TILEWORK_PRESET(legacy_rsqrt),
                             TILEWORK_PRESET(use_welford));
    }
    using Config = LayerNormShardedMultiCoreProgramConfig;
    config_class<Config>(
        module, "LayerNormShardedMultiCoreProgramConfig", "A layer or RMS norm in shards of block_h by block_w tiles.",
        TILEWORK_FIELD(compute_with_storage_grid_size), TILEWORK_FIELD(subblock_w), TILEWORK_FIELD(block_h),
        TILEWORK_FIELD(block_w), TILEWORK_FIELD(inplace), TILEWORK_PRESET(legacy_reduction),
        TILEWORK_PRESET(legacy_rsqrt), TILEWORK_PRESET(use_welford));
}

void bind_row_norms(nb::module_& module) {
    const auto whole = [&](const char* name, auto function, const char* doc, const auto&... more) {
        module.def(name, function, "input_tensor"_a, nb::kw_only(), "epsilon"_a = 1e-12F, optional_arg("weight"),
                   optional_arg("bias"), optional_arg("residual_input_tensor"), optional_arg("memory_config"),
                   optional_arg("program_config"), optional_arg("compute_kernel_config"), more..., WithoutGil(), doc);
    };
    whole("layer_norm",
          nb::overload_cast<const Tensor&, float, const OptionalTensor&, const OptionalTensor&, const OptionalTensor&,
                            const OptionalMemoryConfig&, const OptionalNormConfig&, const OptionalComputeConfig&,
                            const OptionalTensor&>(&ttnn::layer_norm),
          "(x - mean) / sqrt(variance + epsilon) * weight + bias along the last dimension, after adding the residual.",
          optional_arg("recip_tensor"));
    whole("rms_norm", &ttnn::rms_norm,
          "x / sqrt(mean(x * x) + epsilon) * weight + bias along the last dimension, after adding the residual.");

    const auto before = [&](const char* name, auto function, const char* keyword) {
        module.def(name, function, "input_tensor"_a, nb::kw_only(), "dtype"_a = DataType::BFLOAT16,
                   optional_arg("residual_input_tensor"), optional_arg("compute_kernel_config"),
                   optional_arg("program_config"), optional_arg("memory_config"), optional_arg(keyword),
                   "fast_and_approximate_mode"_a = false, WithoutGil(),
                   "The statistics of this chip's part of each row, each in the first column of a tile.");
    };
    before("layer_norm_pre_all_gather", &ttnn::layer_norm_pre_all_gather, "recip_tensor");
    before("rms_norm_pre_all_gather", &ttnn::rms_norm_pre_all_gather, "use_2d_core_grid");

    const auto after = [&](const char* name, auto function, const auto&... more) {
        module.def(name, function, "input_tensor"_a, "stats"_a, nb::kw_only(), "epsilon"_a = 1e-12F,
                   optional_arg("weight"), optional_arg("bias"), optional_arg("memory_config"),
                   optional_arg("compute_kernel_config"), optional_arg("program_config"), optional_arg("dtype"),
                   more..., WithoutGil(),
                   "Normalises this chip's part of each row by all chips' statistics, gathered along the width.");
    };
    after("layer_norm_post_all_gather", &ttnn::layer_norm_post_all_gather);
    after("rms_norm_post_all_gather", &ttnn::rms_norm_post_all_gather, optional_arg("use_2d_core_grid"));
}

void bind_group_layouts(nb::module_& module) {
    const auto mask = [&](const char* name, auto function, const char* doc, const auto&... more) {
        module.def(name, function, "num_channel"_a, "num_groups"_a, "num_cores_across_channel"_a,
                   "data_type"_a = DataType::BFLOAT16, "tile_height"_a = kTileSide, "tile_width"_a = kTileSide, more...,
                   doc);
    };
    mask("create_group_norm_input_mask", &ttnn::create_group_norm_input_mask,
         "Ones where each group lies in its tiles. With `rows_in_last_tile`, the same follows for so many rows only.",
         "rows_in_last_tile"_a = 0);
    mask("create_group_norm_input_negative_mask", &ttnn::create_group_norm_input_negative_mask,
         "Zeros where each group lies in its tiles, and ones elsewhere.");
    module.def("determine_expected_group_norm_dram_grid_size", &ttnn::determine_expected_group_norm_dram_grid_size,
               nb::kw_only(), "device"_a, "num_channels"_a, "num_groups"_a, "input_nhw"_a, "num_batches"_a = 1,
               "The widest, and then tallest, grid over which an interleaved input divides evenly.");
    module.def("determine_expected_group_norm_sharded_config_and_grid_size",
               &ttnn::determine_expected_group_norm_sharded_config_and_grid_size, nb::kw_only(), "device"_a,
               "num_channels"_a, "num_groups"_a, "input_nhw"_a, "is_height_sharded"_a, "is_row_major"_a = false,
               "The shards, of whole groups and whole rows of tiles, that use the most cores; and their grid.");
    module.def(
        "_group_norm_columns",
        [](const CoreGrid& grid, uint32_t channels, uint32_t groups) {
            return GroupCut(grid, channels, groups).across;
        },
        "Among how many cores an interleaved input's channels are cut.");
}

}  // namespace

void bind_normalization(nb::module_& module) {
    bind_softmaxes(module);
    bind_norm_configs(module);
    bind_row_norms(module);
    bind_group_layouts(module);
    bind_op<GroupNorm>(module);
    bind_op<BatchNorm>(module);
}

const Family kNormalizationFamily(bind_normalization);

}  // namespace tilework::python
