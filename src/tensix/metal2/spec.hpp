#pragma once

#include "tilework/base/strong_type.hpp"
#include "tilework/tensix/host/kernel_config.hpp"
#include "tilework/tensix/metal2/table.hpp"
#include "tilework/tensor/tensor_spec.hpp"

// Metal 2.0 describes a program by names. Programs fill these by position too, so the fields are in upstream's order.
// What is marked 2xx is for Quasar, and as on a card has no effect on these chips.

#pragma GCC visibility push(default)

namespace tt::tt_metal::experimental {

using NodeCoord = CoreCoord;
using NodeRange = CoreRange;
using NodeRangeSet = CoreRangeSet;
using Nodes = std::variant<NodeCoord, NodeRange, NodeRangeSet>;

using KernelSpecName = ttsl::StrongType<std::string, struct KernelSpecNameTag>;
using DFBSpecName = ttsl::StrongType<std::string, struct DFBSpecNameTag>;
using SemaphoreSpecName = ttsl::StrongType<std::string, struct SemaphoreSpecNameTag>;
using ScratchpadSpecName = ttsl::StrongType<std::string, struct ScratchpadSpecNameTag>;
using TensorParamName = ttsl::StrongType<std::string, struct TensorParamNameTag>;
using PrefetcherPipeParamName = ttsl::StrongType<std::string, struct PrefetcherPipeParamNameTag>;

inline constexpr size_t MAX_ACCESSOR_NAME_LENGTH = 64;

struct DataMovementHardwareConfig {
    struct DataMovement1XXConfig {
        DataMovementProcessor processor{};
        NOC noc{};
        NOC_MODE noc_mode = DM_DEDICATED_NOC;
    };
    struct DataMovement2XXConfig {
        Group<DFBSpecName> disable_dfb_implicit_sync_for{};
        bool disable_dfb_implicit_sync_for_all = false;
    };

    std::optional<DataMovement1XXConfig> config_1xx{};
    std::optional<DataMovement2XXConfig> config_2xx{};
};

inline DataMovementHardwareConfig CreateReaderDataMovementConfig() {
    return {{{DataMovementProcessor::RISCV_1, NOC_0}}};
}
inline DataMovementHardwareConfig CreateWriterDataMovementConfig() {
    return {{{DataMovementProcessor::RISCV_0, NOC_1}}};
}

struct ComputeHardwareConfig {
    using ComputeUnpackModes = Table<DFBSpecName, UnpackMode>;
    struct Compute1XXConfig {
        Precision bfp_pack_precision_mode = Precision::Approximate;
    };
    struct Compute2XXConfig {};

    MathFidelity fpu_math_fidelity = MathFidelity::HiFi4;
    Precision sfpu_precision_mode = Precision::Precise;
    bool enable_32_bit_dest = false;
    bool double_buffer_dest = true;
    ComputeUnpackModes unpack_modes{};
    std::optional<Compute1XXConfig> config_1xx{};
    std::optional<Compute2XXConfig> config_2xx{};
};

struct KernelAdvancedOptions {
    struct TensorBindingSequence {
        std::string sequence_name;
        std::vector<std::string> members;
    };
    struct PrefetcherPipeBinding {
        Group<PrefetcherPipeParamName> pipe_parameter_names;
        std::string accessor_name;
    };

    uint32_t num_runtime_varargs = 0;
    uint32_t num_common_runtime_varargs = 0;
    Table<Nodes, uint32_t> num_runtime_varargs_per_node{};
    std::vector<uint32_t> compile_time_varargs{};
    Group<TensorBindingSequence> tensor_binding_sequences{};
    Group<PrefetcherPipeBinding> prefetcher_pipe_bindings{};
};
using PrefetcherPipeBinding = KernelAdvancedOptions::PrefetcherPipeBinding;

struct KernelSpec {
    struct SourceCode {
        std::string code;
    };
    struct CompilerOptions {
        using IncludePaths = std::vector<std::filesystem::path>;
        using Defines = Table<std::string, std::string>;
        using OptLevel = KernelBuildOptLevel;

        IncludePaths include_paths{};
        Defines defines{};
        OptLevel opt_level = OptLevel::O2;
    };
    struct DFBBinding {
        enum class EndpointType : uint8_t { PRODUCER, CONSUMER };
        enum class AccessPattern : uint8_t { STRIDED, ALL, BLOCKED };

        DFBSpecName dfb_spec_name;
        std::string accessor_name;
        EndpointType endpoint_type{};
        AccessPattern access_pattern = AccessPattern::STRIDED;
        uint32_t block_size = 0;
    };
    struct SemaphoreBinding {
        SemaphoreSpecName semaphore_spec_name;
        std::string accessor_name;
    };
    struct ScratchpadBinding {
        ScratchpadSpecName scratchpad_spec_name;
        std::string accessor_name;
    };
    struct TensorBinding {
        TensorParamName tensor_parameter_name;
        std::string accessor_name;
    };
    using CompileTimeArgs = Table<std::string, uint32_t>;
    struct RuntimeArgSchema {
        Group<std::string> runtime_arg_names{};
        Group<std::string> common_runtime_arg_names{};
    };

    KernelSpecName unique_id;
    std::variant<std::filesystem::path, SourceCode> source;
    uint32_t num_threads = 1;
    CompilerOptions compiler_options{};
    Group<DFBBinding> dfb_bindings{};
    Group<SemaphoreBinding> semaphore_bindings{};
    Group<ScratchpadBinding> scratchpad_bindings{};
    Group<TensorBinding> tensor_bindings{};
    CompileTimeArgs compile_time_args{};
    RuntimeArgSchema runtime_arg_schema{};
    std::variant<DataMovementHardwareConfig, ComputeHardwareConfig> hw_config{};
    KernelAdvancedOptions advanced_options{};

    bool is_compute_kernel() const { return std::holds_alternative<ComputeHardwareConfig>(hw_config); }
    bool is_data_movement_kernel() const { return !is_compute_kernel(); }
};
using DFBBinding = KernelSpec::DFBBinding;
using DFBEndpointType = DFBBinding::EndpointType;
using DFBAccessPattern = DFBBinding::AccessPattern;
using SemaphoreBinding = KernelSpec::SemaphoreBinding;
using ScratchpadBinding = KernelSpec::ScratchpadBinding;
using TensorBinding = KernelSpec::TensorBinding;

inline DFBBinding ProducerOf(DFBSpecName buffer, std::string accessor) {
    return {std::move(buffer), std::move(accessor), DFBEndpointType::PRODUCER};
}
inline DFBBinding ConsumerOf(DFBSpecName buffer, std::string accessor) {
    return {std::move(buffer), std::move(accessor), DFBEndpointType::CONSUMER};
}
inline DFBBinding StridedConsumerOf(DFBSpecName buffer, std::string accessor) {
    return ConsumerOf(std::move(buffer), std::move(accessor));
}
inline DFBBinding AllConsumerOf(DFBSpecName buffer, std::string accessor) {
    return {std::move(buffer), std::move(accessor), DFBEndpointType::CONSUMER, DFBAccessPattern::ALL};
}

struct DFBAdvancedOptions {
    Group<DFBSpecName> alias_with{};
    bool allow_instance_multi_binding = false;
    Group<PrefetcherPipeParamName> prefetcher_pipe_relays{};
};

struct DataflowBufferSpec {
    DFBSpecName unique_id;
    uint32_t entry_size = 0;
    uint32_t num_entries = 0;
    std::optional<tt::DataFormat> data_format_metadata{};
    std::optional<Tile> tile_format_metadata{};
    std::optional<TensorParamName> borrowed_from{};
    DFBAdvancedOptions advanced_options{};
};

struct SemaphoreAdvancedOptions {
    uint32_t initial_value = 0;
    uint32_t max_value = 0;
};

struct SemaphoreSpec {
    SemaphoreSpecName unique_id;
    Nodes target_nodes;
    SemaphoreAdvancedOptions advanced_options{};
};

struct ScratchpadSpec {
    ScratchpadSpecName unique_id;
    uint32_t size_per_node = 0;
    std::optional<tt::DataFormat> data_format_metadata{};
    std::optional<Tile> tile_format_metadata{};
};

/// How a tensor may differ from its parameter's spec. The second overrides the first, and the last two act only with
/// it.
struct TensorSpecRelaxations {
    bool match_padded_shape_only = false;
    bool dynamic_tensor_shape = false;
    bool relax_logical_rank = false;
    bool match_page_size = false;
};
bool tensorspecs_match_with_relaxation(const TensorSpec& first, const TensorSpec& second,
                                       const TensorSpecRelaxations& relaxations);
/// Equal for specs that match.
uint64_t hash_tensorspec_with_relaxation(const TensorSpec& spec, const TensorSpecRelaxations& relaxations);

struct TensorParameter {
    TensorParamName unique_id;
    TensorSpec spec;
    TensorSpecRelaxations relaxations{};
};

struct WorkUnitSpec {
    std::string name;
    Group<KernelSpecName> kernels;
    Nodes target_nodes;
};

/// Any use of one is refused as not implemented.
struct PrefetcherPipeParameter {
    PrefetcherPipeParamName unique_id;
    Nodes receivers;
    uint32_t ring_size = 0;
    uint32_t entry_size = 0;
};

struct ProgramAdvancedOptions {
    Group<PrefetcherPipeParameter> prefetcher_pipe_parameters{};
};

struct ProgramSpec {
    std::string name;
    Group<KernelSpec> kernels{};
    Group<DataflowBufferSpec> dataflow_buffers{};
    Group<SemaphoreSpec> semaphores{};
    Group<ScratchpadSpec> scratchpads{};
    Group<TensorParameter> tensor_parameters{};
    Group<WorkUnitSpec> work_units{};
    ProgramAdvancedOptions advanced_options{};
};

}  // namespace tt::tt_metal::experimental

#pragma GCC visibility pop
