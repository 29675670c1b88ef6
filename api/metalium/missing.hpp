#pragma once

// Upstream's host names that Tilework lacks. A program that only mentions one builds, and one that uses it is told so.

#include "tilework/runtime/fabric_connections.hpp"
#include "tilework/tensix/metal2/program.hpp"

namespace tilework {

/// What a call that never returns is said to give.
struct Unreached {
    template <class T>
    operator T() const;
};

}  // namespace tilework

// NOLINTBEGIN(bugprone-macro-parentheses, readability-convert-member-functions-to-static)
#define TILEWORK_MISSING(Result, name, ...)                      \
    template <class... Args>                                     \
    [[noreturn]] Result name(Args&&... /*args*/) __VA_ARGS__ {   \
        TILEWORK_LACKS(#name " is not implemented in Tilework"); \
    }
#define TILEWORK_MISSING_MEMBER(Result, name) TILEWORK_MISSING(Result, name, const)
/// None can be made, so its members are never reached.
#define TILEWORK_MISSING_CLASS(Name)                             \
    template <class... Args>                                     \
        requires(sizeof...(Args) != 1)                           \
    explicit Name(const Args&... /*args*/) {                     \
        TILEWORK_LACKS(#Name " is not implemented in Tilework"); \
    }                                                            \
    auto attribute_values() const { return std::tuple(); }

namespace tt::tt_metal::experimental {

enum class SenderCoreType : uint8_t { Worker, Dram };
using SenderReceiverMapping = std::vector<std::pair<CoreCoord, CoreRangeSet>>;
using PrefetcherPipeIdentity = ttsl::StrongType<uint64_t, struct PrefetcherPipeIdentityTag>;

class GlobalCircularBuffer {
public:
    TILEWORK_MISSING_CLASS(GlobalCircularBuffer)
    TILEWORK_MISSING_MEMBER(const Buffer&, cb_buffer)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, sender_cores)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, receiver_cores)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, all_cores)
    TILEWORK_MISSING_MEMBER(DeviceAddr, buffer_address)
    TILEWORK_MISSING_MEMBER(DeviceAddr, config_address)
    TILEWORK_MISSING_MEMBER(uint32_t, size)
    TILEWORK_MISSING_MEMBER(const SenderReceiverMapping&, sender_receiver_core_mapping)
};

class PrefetcherPipe {
public:
    TILEWORK_MISSING_CLASS(PrefetcherPipe)
    TILEWORK_MISSING_MEMBER(uint32_t, buffer_address)
    TILEWORK_MISSING_MEMBER(uint32_t, config_address)
    TILEWORK_MISSING_MEMBER(uint32_t, ring_size)
    TILEWORK_MISSING_MEMBER(uint32_t, config_page_size)
    TILEWORK_MISSING_MEMBER(uint32_t, initial_entry_size)
    TILEWORK_MISSING_MEMBER(CoreCoord, sender_core)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, sender_cores)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, receiver_cores)
    TILEWORK_MISSING_MEMBER(const CoreRangeSet&, all_cores)
    TILEWORK_MISSING_MEMBER(const distributed::MeshDevice*, get_device)
    TILEWORK_MISSING_MEMBER(SenderCoreType, sender_core_type)
    TILEWORK_MISSING_MEMBER(PrefetcherPipeIdentity, identity)
};

struct TensorPrefetcherReceiverShard {
    CoreCoord receiver;
    uint32_t bank = 0;
    uint32_t bank_local_shard = 0;
};

TILEWORK_MISSING(GlobalCircularBuffer, CreateGlobalCircularBuffer)
TILEWORK_MISSING(GlobalCircularBuffer, CreateGlobalCircularBufferForTensorPrefetcher)
TILEWORK_MISSING(SenderCoreType, sender_core_type)
TILEWORK_MISSING(std::vector<TensorPrefetcherReceiverShard>, GetTensorPrefetcherReceiverShards)
TILEWORK_MISSING(SenderReceiverMapping, GetPrefetcherPipeSenderReceiverMapping)
TILEWORK_MISSING(CoreRangeSet, GetPrefetcherPipeReceiverCores)

// These overload calls that exist.
inline CBHandle CreateCircularBuffer(Program& /*program*/, const tilework::AnyCores& /*cores*/,
                                     const CircularBufferConfig& /*config*/, const GlobalCircularBuffer& /*global*/) {
    TILEWORK_LACKS("global circular buffers are not implemented in Tilework");
}
inline void UpdateDynamicCircularBufferAddress(Program& /*program*/, CBHandle /*cb*/,
                                               const GlobalCircularBuffer& /*global*/) {
    TILEWORK_LACKS("global circular buffers are not implemented in Tilework");
}

namespace per_core_allocation {
TILEWORK_MISSING(DeviceAddr, get_per_core_address)
inline void set_per_core_allocation(MemoryConfig& /*memory*/, bool is_on) {
    TILEWORK_REQUIRES(!is_on, "set_per_core_allocation is not implemented in Tilework");
}
}  // namespace per_core_allocation

namespace range_lockstep_allocation {
inline void set_range_lockstep_allocation(MemoryConfig& /*memory*/, bool is_on) {
    TILEWORK_REQUIRES(!is_on, "set_range_lockstep_allocation is not implemented in Tilework");
}
}  // namespace range_lockstep_allocation

}  // namespace tt::tt_metal::experimental

/// Ops ask only for its size.
class float8_e4m3 {
public:
    TILEWORK_MISSING_CLASS(float8_e4m3)
};

namespace tt::tt_metal::hal {
TILEWORK_MISSING(uint32_t, get_erisc_l1_unreserved_base)
TILEWORK_MISSING(uint32_t, get_erisc_l1_unreserved_size)
}  // namespace tt::tt_metal::hal

namespace tt::tt_fabric {

enum class FabricMuxChannelType : uint8_t { FULL_SIZE_CHANNEL, HEADER_ONLY_CHANNEL };

class FabricMuxConfig {
public:
    TILEWORK_MISSING_CLASS(FabricMuxConfig)
    TILEWORK_MISSING_MEMBER(std::vector<uint32_t>, get_fabric_mux_compile_time_args)
    template <class AnyProgram>
    std::vector<uint32_t> get_fabric_mux_run_time_args(const FabricNodeId& /*from*/, const FabricNodeId& /*to*/,
                                                       uint32_t /*link*/, AnyProgram& /*program*/,
                                                       const tt_metal::CoreCoord& /*mux*/) const {
        TILEWORK_LACKS("get_fabric_mux_run_time_args is not implemented in Tilework");
    }
    TILEWORK_MISSING_MEMBER(uint8_t, get_num_channels)
    TILEWORK_MISSING_MEMBER(uint8_t, get_num_buffers)
    TILEWORK_MISSING_MEMBER(size_t, get_buffer_size_bytes)
    TILEWORK_MISSING_MEMBER(size_t, get_status_address)
    TILEWORK_MISSING_MEMBER(size_t, get_termination_signal_address)
    TILEWORK_MISSING_MEMBER(size_t, get_channel_credits_stream_id)
    TILEWORK_MISSING_MEMBER(size_t, get_channel_base_address)
    TILEWORK_MISSING_MEMBER(size_t, get_connection_info_address)
    TILEWORK_MISSING_MEMBER(size_t, get_connection_handshake_address)
    TILEWORK_MISSING_MEMBER(size_t, get_flow_control_address)
    TILEWORK_MISSING_MEMBER(size_t, get_buffer_index_address)
    TILEWORK_MISSING_MEMBER(size_t, get_memory_map_end_address)
    TILEWORK_MISSING_MEMBER(void, set_num_full_size_channel_iters)
};

class FabricMuxV2Config {
public:
    struct ClientSemaphores {
        uint32_t flow_control_sem_id = 0;
        uint32_t teardown_sem_id = 0;
    };

    void append_client_connection_rt_args(const tt_metal::CoreCoord& /*mux*/, uint8_t /*channel*/,
                                          const ClientSemaphores& /*semaphores*/,
                                          std::vector<uint32_t>& /*args*/) const {
        TILEWORK_LACKS("append_client_connection_rt_args is not implemented in Tilework");
    }
    TILEWORK_MISSING_CLASS(FabricMuxV2Config)
    TILEWORK_MISSING_MEMBER(size_t, get_memory_map_end_address)
};

struct FabricEriscDatamoverKernelConfig {
    tt_metal::Program& program;
    const std::string& kernel_path;
    const tt_metal::CoreCoord& eth_core;
    tt_metal::DataMovementProcessor risc_id;
    tt_metal::NOC noc_id;
    const std::vector<uint32_t>& compile_time_args;
    const std::unordered_map<std::string, uint32_t>& named_compile_time_args;
    const std::vector<uint32_t>& runtime_args;
    std::optional<tt_metal::KernelBuildOptLevel> opt_level;
};

TILEWORK_MISSING(void, add_fabric_mux_v2_to_program)
TILEWORK_MISSING(tt_metal::KernelHandle, generate_erisc_datamover_kernel)
TILEWORK_MISSING(tt_metal::CoreCoord, get_forwarding_eth_core)

}  // namespace tt::tt_fabric
// NOLINTEND(bugprone-macro-parentheses, readability-convert-member-functions-to-static)
