#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "tilework/card/board.hpp"
#include "tilework/format/precision.hpp"

// Programs fill these with designated initialisers, so the fields are in upstream's order.

#pragma GCC visibility push(default)

namespace tt::tt_metal {

enum class DataMovementProcessor : uint8_t { RISCV_0, RISCV_1 };
enum NOC : uint8_t { RISCV_0_default = 0, RISCV_1_default = 1, NOC_0 = 0, NOC_1 = 1 };
enum NOC_MODE : uint8_t { DM_DEDICATED_NOC, DM_DYNAMIC_NOC };

namespace detail {
constexpr NOC preferred_noc_for_dram_read(tt::ARCH /*arch*/) { return NOC_0; }
constexpr NOC preferred_noc_for_dram_write(tt::ARCH /*arch*/) { return NOC_1; }
}  // namespace detail

/// For the card's compiler. It cannot change a result.
enum class KernelBuildOptLevel : uint8_t { O1, O2, O3, O0, Os, Ofast, Oz };

struct DataMovementConfig {
    DataMovementProcessor processor = DataMovementProcessor::RISCV_0;
    NOC noc = NOC::RISCV_0_default;
    NOC_MODE noc_mode = NOC_MODE::DM_DEDICATED_NOC;
    std::vector<uint32_t> compile_args{};
    std::map<std::string, std::string> defines{};
    std::unordered_map<std::string, uint32_t> named_compile_args{};
    KernelBuildOptLevel opt_level = KernelBuildOptLevel::O2;
    std::vector<std::filesystem::path> compiler_include_paths{};
};

struct ReaderDataMovementConfig : DataMovementConfig {
    ReaderDataMovementConfig(std::vector<uint32_t> args = {}, std::map<std::string, std::string> macros = {},
                             std::unordered_map<std::string, uint32_t> named_args = {},
                             KernelBuildOptLevel level = KernelBuildOptLevel::O2,
                             std::vector<std::filesystem::path> folders = {})
        : DataMovementConfig{
              DataMovementProcessor::RISCV_1, NOC_0, DM_DEDICATED_NOC,  std::move(args), std::move(macros),
              std::move(named_args),          level, std::move(folders)} {}
};

struct WriterDataMovementConfig : DataMovementConfig {
    WriterDataMovementConfig(std::vector<uint32_t> args = {}, std::map<std::string, std::string> macros = {},
                             std::unordered_map<std::string, uint32_t> named_args = {},
                             KernelBuildOptLevel level = KernelBuildOptLevel::O2,
                             std::vector<std::filesystem::path> folders = {})
        : DataMovementConfig{
              DataMovementProcessor::RISCV_0, NOC_1, DM_DEDICATED_NOC,  std::move(args), std::move(macros),
              std::move(named_args),          level, std::move(folders)} {}
};

/// Under `fast` numerics operands are unpacked and packed exactly, whatever `unpack_to_dest_mode` and
/// `bfp8_pack_precise` say.
struct ComputeConfig {
    MathFidelity math_fidelity = MathFidelity::HiFi4;
    bool fp32_dest_acc_en = false;
    bool dst_full_sync_en = false;
    std::vector<UnpackToDestMode> unpack_to_dest_mode{};
    bool bfp8_pack_precise = false;
    bool math_approx_mode = false;
    std::vector<uint32_t> compile_args{};
    std::map<std::string, std::string> defines{};
    std::unordered_map<std::string, uint32_t> named_compile_args{};
    KernelBuildOptLevel opt_level = KernelBuildOptLevel::O3;
    std::vector<std::filesystem::path> compiler_include_paths{};
};

enum Eth : uint8_t { SENDER, RECEIVER, IDLE };

/// Ethernet cores are not emulated: `CreateKernel` refuses this.
struct EthernetConfig {
    Eth eth_mode = Eth::SENDER;
    NOC noc = NOC::NOC_0;
    DataMovementProcessor processor = DataMovementProcessor::RISCV_0;
    std::vector<uint32_t> compile_args{};
    std::map<std::string, std::string> defines{};
};

using KernelConfig = std::variant<DataMovementConfig, ComputeConfig, EthernetConfig>;

}  // namespace tt::tt_metal

#pragma GCC visibility pop
