#include "tilework/ops/conv/conv.hpp"

#include <nanobind/stl/tuple.h>

#include "configs.hpp"
#include "tilework/ops/conv/prepare.hpp"

namespace tilework::python {
namespace {

void bind_conv_configs(nb::module_& module) {
    nb::enum_<PaddingMode>(module, "PaddingMode", "What a convolution reads outside its input.")
        .value("Zeros", PaddingMode::Zeros)
        .value("Replicate", PaddingMode::Replicate);
    {
        using Config = Conv2dConfig;
        config_class<Config>(
            module, "Conv2dConfig", "A convolution's settings. Most decide only its shards and what it needs of L1.",
            TILEWORK_PRESET(weights_dtype), TILEWORK_PRESET(activation), TILEWORK_PRESET(deallocate_activation),
            TILEWORK_PRESET(reallocate_halo_output), TILEWORK_PRESET(config_tensors_in_dram),
            TILEWORK_PRESET(act_block_h_override), TILEWORK_PRESET(act_block_w_div),
            TILEWORK_PRESET(reshard_if_not_optimal), TILEWORK_PRESET(override_sharding_config),
            TILEWORK_PRESET(shard_layout), TILEWORK_PRESET(core_grid), TILEWORK_PRESET(transpose_shards),
            TILEWORK_PRESET(output_layout), TILEWORK_PRESET(enable_act_double_buffer),
            TILEWORK_PRESET(enable_weights_double_buffer), TILEWORK_PRESET(full_inner_dim),
            TILEWORK_PRESET(enable_kernel_stride_folding), TILEWORK_PRESET(enable_activation_reuse),
            TILEWORK_PRESET(force_split_reader), TILEWORK_PRESET(override_output_sharding_config),
            TILEWORK_PRESET(padding_mode));
    }
    {
        using Config = Conv3dConfig;
        config_class<Config>(module, "Conv3dConfig",
                             "A 3D convolution's settings. C_in_block must be what the weights were prepared with.",
                             TILEWORK_PRESET(weights_dtype), TILEWORK_PRESET(output_layout),
                             TILEWORK_PRESET(T_out_block), TILEWORK_PRESET(W_out_block), TILEWORK_PRESET(H_out_block),
                             TILEWORK_PRESET(C_out_block), TILEWORK_PRESET(C_in_block), TILEWORK_PRESET(dilation),
                             TILEWORK_PRESET(alignment), TILEWORK_PRESET(compute_with_storage_grid_size),
                             TILEWORK_PRESET(enable_fp32_operand_split));
    }
    using Config = Op2DSliceConfig;
    const auto slices =
        config_class<Config>(module, "Op2DSliceConfig",
                             "Whether a convolution or pool works on whole images in L1, or on slices of them in DRAM.",
                             TILEWORK_FIELD(slice_type), TILEWORK_PRESET(num_slices));
    nb::enum_<Config::SliceType>(slices, "SliceTypeEnum", "Along which side a card slices an image in DRAM, if at all.")
        .value("L1Full", Config::SliceType::L1_FULL)
        .value("DRAMSliceHeight", Config::SliceType::DRAM_HEIGHT)
        .value("DRAMSliceWidth", Config::SliceType::DRAM_WIDTH);
}

void bind_preparations(nb::module_& module) {
    const auto bind_weights = [&](const char* name, auto op, const char* doc, const auto& paddings,
                                  const auto&... last) {
        std::apply(
            [&](const auto&... padding) {
                module.def(name, op, nb::kw_only(), "weight_tensor"_a, "input_memory_config"_a, "input_layout"_a,
                           "weights_format"_a, "in_channels"_a, "out_channels"_a, "batch_size"_a, "input_height"_a,
                           "input_width"_a, "kernel_size"_a, "stride"_a, padding..., "dilation"_a, "has_bias"_a,
                           "groups"_a, "device"_a, "input_dtype"_a, optional_arg("output_dtype"),
                           optional_arg("conv_config"), optional_arg("compute_config"), last..., WithoutGil(), doc);
            },
            paddings);
    };
    bind_weights("prepare_conv_weights", &ttnn::prepare_conv_weights,
                 "PyTorch's weights as the tiled matrix that conv2d multiplies by, on the device.",
                 std::tuple("padding"_a), optional_arg("slice_config"));
    bind_weights("prepare_conv_transpose2d_weights", &ttnn::prepare_conv_transpose2d_weights,
                 "PyTorch's weights as the tiled matrix that conv_transpose2d multiplies by, on the device.",
                 std::tuple("padding"_a, "output_padding"_a = nb::make_tuple(0, 0)), optional_arg("dram_slice_config"),
                 "mirror_kernel"_a = true);
    const auto bind_bias = [&](const char* name, auto op, const char* slices, const char* doc) {
        module.def(name, op, nb::kw_only(), "bias_tensor"_a, "input_memory_config"_a, "input_layout"_a, "in_channels"_a,
                   "out_channels"_a, "batch_size"_a, "input_height"_a, "input_width"_a, "kernel_size"_a, "stride"_a,
                   "padding"_a, "dilation"_a, "groups"_a, "device"_a, "input_dtype"_a, optional_arg("output_dtype"),
                   optional_arg("conv_config"), optional_arg("compute_config"), optional_arg(slices), WithoutGil(),
                   doc);
    };
    bind_bias("prepare_conv_bias", &ttnn::prepare_conv_bias, "slice_config",
              "A bias as the tiled row that conv2d adds, on the device.");
    bind_bias("prepare_conv_transpose2d_bias", &ttnn::prepare_conv_transpose2d_bias, "dram_slice_config",
              "A bias as the tiled row that conv_transpose2d adds, on the device.");
}

}  // namespace

void bind_conv(nb::module_& module) {
    bind_conv_configs(module);
    bind_preparations(module);
    const auto ones = nb::make_tuple(1, 1);
    const auto zeros = nb::make_tuple(0, 0);
    module.def("conv1d", &ttnn::conv1d, nb::kw_only(), "input_tensor"_a, "weight_tensor"_a, "device"_a, "in_channels"_a,
               "out_channels"_a, "batch_size"_a, "input_length"_a, "kernel_size"_a, "stride"_a = 1, "padding"_a = 0,
               "dilation"_a = 1, "groups"_a = 1, optional_arg("dtype"), optional_arg("bias_tensor"),
               optional_arg("conv_config"), optional_arg("compute_config"), optional_arg("memory_config"),
               optional_arg("slice_config"), "return_output_dim"_a = false, "return_weights_and_bias"_a = false,
               WithoutGil(),
               "Convolves [N, L, C] with PyTorch's or prepared weights, to [1, 1, N * L, C]. The flags append L and "
               "(weights, bias).");
    module.def("conv2d", &ttnn::conv2d, nb::kw_only(), "input_tensor"_a, "weight_tensor"_a, "device"_a, "in_channels"_a,
               "out_channels"_a, "batch_size"_a, "input_height"_a, "input_width"_a, "kernel_size"_a, "stride"_a = ones,
               "padding"_a = zeros, "dilation"_a = ones, "groups"_a = 1, optional_arg("dtype"),
               optional_arg("bias_tensor"), optional_arg("conv_config"), optional_arg("compute_config"),
               optional_arg("memory_config"), optional_arg("slice_config"), "return_output_dim"_a = false,
               "return_weights_and_bias"_a = false, WithoutGil(),
               "Convolves [N, H, W, C] with PyTorch's or prepared weights, to [1, 1, N * H * W, C]. The flags append "
               "(H, W) and (weights, bias).");
    module.def("conv_transpose2d", &ttnn::conv_transpose2d, nb::kw_only(), "input_tensor"_a, "weight_tensor"_a,
               "device"_a, "in_channels"_a, "out_channels"_a, "batch_size"_a, "input_height"_a, "input_width"_a,
               "kernel_size"_a, "stride"_a = ones, "padding"_a = zeros, "output_padding"_a = zeros, "dilation"_a = ones,
               "groups"_a = 1, optional_arg("dtype"), optional_arg("bias_tensor"), optional_arg("conv_config"),
               optional_arg("compute_config"), optional_arg("memory_config"), optional_arg("dram_slice_config"),
               "mirror_kernel"_a = true, "return_output_dim"_a = false, "return_weights_and_bias"_a = false,
               WithoutGil(),
               "The transpose of conv2d. The weights are PyTorch's, or without mirror_kernel flipped already.");
    module.def("_conv3d", &ttnn::experimental::conv3d, nb::kw_only(), "input_tensor"_a, "weight_tensor"_a,
               optional_arg("device"), optional_arg("bias_tensor"), optional_arg("config"), "dtype"_a,
               "output_channels"_a, "kernel_size"_a, "stride"_a = nb::make_tuple(1, 1, 1),
               "padding"_a = nb::make_tuple(0, 0, 0), "dilation"_a = nb::make_tuple(1, 1, 1),
               "padding_mode"_a = "zeros", "groups"_a = 1, optional_arg("memory_config"),
               optional_arg("compute_kernel_config"), WithoutGil(),
               "Convolves [N, D, H, W, C] with PyTorch's or prepared weights.");
    module.def("_prepare_conv3d_weights", &ttnn::experimental::prepare_conv3d_weights, nb::kw_only(), "weight_tensor"_a,
               "groups"_a = 1, "C_in_block"_a = 0, "alignment"_a = 32, "device"_a, WithoutGil(),
               "PyTorch's weights as the matrix that conv3d multiplies by, on the device.");
}

const Family kConvFamily(bind_conv);

}  // namespace tilework::python
