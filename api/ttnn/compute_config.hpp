#pragma once

// How an op's factory reads a `DeviceComputeKernelConfig`.

#include "tilework/base/log.hpp"
#include "tilework/ops/types.hpp"
#include "tilework/tensix/metal2/spec.hpp"

namespace ttnn {

namespace operations::compute_throttle_utils {

// On a card these add the defines that slow a matmul to draw less power, or skip DRAM in a measurement, as variables of
// the environment or a throttle level ask. No value depends on them.
using Defines = std::map<std::string, std::string>;
inline void add_stagger_defines_if_needed(tt::ARCH /*arch*/, int /*cores*/, Defines& /*defines*/) {}
inline void add_dram_skip_defines_if_needed(tt::ARCH /*arch*/, Defines& /*defines*/) {}
inline void throttle_mm_perf(tt::ARCH /*arch*/, int /*cores*/, Defines& /*defines*/, ThrottleLevel /*level*/ = {}) {}
inline bool should_sync_after_in1_dram(tt::ARCH /*arch*/) { return false; }

}  // namespace operations::compute_throttle_utils

inline ComputeKernelConfig init_device_compute_kernel_config(
    tt::ARCH /*arch*/, const std::optional<const ComputeKernelConfig>& given,
    MathFidelity fidelity = MathFidelity::LoFi, bool approximates = true, bool fp32_dest_acc = false,
    bool l1_acc = false, bool dst_full_sync = false, operations::compute_throttle_utils::ThrottleLevel throttle = {}) {
    return given.value_or(ComputeKernelConfig{fidelity, approximates, fp32_dest_acc, l1_acc, dst_full_sync, throttle});
}

inline void verify_numerical_configuration(tt::ARCH arch, const std::optional<const ComputeKernelConfig>& given) {
    if (arch == tt::ARCH::WORMHOLE_B0 && given && given->fp32_dest_acc_en &&
        given->math_fidelity == MathFidelity::HiFi4) {
        tt::log_warning(tt::LogOp, "On Wormhole, HiFi4 with fp32_dest_acc_en can be less accurate than HiFi3");
    }
}

inline bool get_fp32_dest_acc_en(const OptionalComputeConfig& config) { return config && config->fp32_dest_acc_en; }
inline bool get_dst_full_sync_en(const OptionalComputeConfig& config) { return config && config->dst_full_sync_en; }
inline MathFidelity get_math_fidelity(const OptionalComputeConfig& config) {
    return config ? config->math_fidelity : MathFidelity::Invalid;
}
inline auto get_throttle_level(const OptionalComputeConfig& config) {
    return config.value_or(ComputeKernelConfig()).throttle_level;
}

inline std::tuple<MathFidelity, bool, bool, bool, bool> get_compute_kernel_config_args(
    tt::ARCH /*arch*/, const ComputeKernelConfig& config) {
    return {config.math_fidelity, config.math_approx_mode, config.fp32_dest_acc_en, config.packer_l1_acc,
            config.dst_full_sync_en};
}

/// The tiles that one acquisition of DST has room for.
inline uint32_t get_dest_reg_count(const ComputeKernelConfig& config,
                                   std::optional<std::array<uint32_t, 2>> tile_shape = std::nullopt) {
    constexpr uint32_t kValuesInDst = 16 * tt::constants::TILE_HW;
    const auto [height, width] = tile_shape.value_or(Tile().get_tile_shape());
    return kValuesInDst / (height * width) / (config.dst_full_sync_en ? 1 : 2) / (config.fp32_dest_acc_en ? 2 : 1);
}

inline tt::tt_metal::experimental::ComputeHardwareConfig to_compute_hardware_config(const ComputeKernelConfig& config) {
    using tt::tt_metal::Precision;
    tt::tt_metal::experimental::ComputeHardwareConfig hardware{
        config.math_fidelity, config.math_approx_mode ? Precision::Approximate : Precision::Precise,
        config.fp32_dest_acc_en, !config.dst_full_sync_en};
    hardware.config_1xx = tt::tt_metal::experimental::ComputeHardwareConfig::Compute1XXConfig{};
    return hardware;
}

// The flag is for Quasar.
inline auto create_reader_datamovement_config(bool disable_implicit_sync = false) {
    auto config = tt::tt_metal::experimental::CreateReaderDataMovementConfig();
    config.config_2xx = {{}, disable_implicit_sync};
    return config;
}
inline auto create_writer_datamovement_config(bool disable_implicit_sync = false) {
    auto config = tt::tt_metal::experimental::CreateWriterDataMovementConfig();
    config.config_2xx = {{}, disable_implicit_sync};
    return config;
}

}  // namespace ttnn
