#pragma once

#include "tilework/tensix/host/workload.hpp"
#include "tilework/tensix/metal2/spec.hpp"

// From a Metal 2.0 spec to an ordinary program, and the arguments of its launches.

#pragma GCC visibility push(default)

namespace tt::tt_metal::experimental {

class PrefetcherPipe;

struct AdvancedKernelRunArgs {
    using Varargs = std::vector<uint32_t>;

    Table<NodeCoord, Varargs> runtime_varargs{};
    Varargs common_runtime_varargs{};
};

struct AdvancedProgramRunArgs {
    using PrefetcherPipeArgument = std::reference_wrapper<PrefetcherPipe>;

    Table<PrefetcherPipeParamName, PrefetcherPipeArgument> prefetcher_pipe_args{};
};
using PrefetcherPipeArgument = AdvancedProgramRunArgs::PrefetcherPipeArgument;

struct ProgramRunArgs {
    struct KernelRunArgs {
        using RuntimeArgValues = Table<std::string, Table<NodeCoord, uint32_t>>;
        using CommonRuntimeArgValues = Table<std::string, uint32_t>;

        KernelSpecName kernel;
        RuntimeArgValues runtime_arg_values{};
        CommonRuntimeArgValues common_runtime_arg_values{};
        AdvancedKernelRunArgs advanced_options{};
    };
    using TensorArgument = std::variant<std::reference_wrapper<const MeshTensor>>;
    struct DFBRunOverrides {
        DFBSpecName dfb;
        std::optional<uint32_t> entry_size{};
        std::optional<uint32_t> num_entries{};
    };

    Group<KernelRunArgs> kernel_run_args{};
    Table<TensorParamName, TensorArgument> tensor_args{};
    Group<DFBRunOverrides> dfb_run_overrides{};
    AdvancedProgramRunArgs advanced_options{};
};
using KernelRunArgs = ProgramRunArgs::KernelRunArgs;
using TensorArgument = ProgramRunArgs::TensorArgument;
using DFBRunOverrides = ProgramRunArgs::DFBRunOverrides;

inline const MeshTensor& mesh_tensor_of(const TensorArgument& argument) { return std::get<0>(argument); }

void AddRuntimeArgsForNode(KernelRunArgs::RuntimeArgValues& values, const NodeCoord& node,
                           std::initializer_list<std::pair<std::string, uint32_t>> named);
KernelRunArgs::RuntimeArgValues MakeRuntimeArgsForSingleNode(
    const NodeCoord& node, std::initializer_list<std::pair<std::string, uint32_t>> named);

// With `skip_validation`, a card goes on with a spec or arguments that break its rules. Here the rules that a launch
// depends on still hold.

/// Compiles the kernels.
Program MakeProgramFromSpec(distributed::MeshDevice& device, const ProgramSpec& spec, bool skip_validation = false);
/// On the whole mesh.
distributed::MeshWorkload MakeMeshWorkloadFromSpec(distributed::MeshDevice& device, const ProgramSpec& spec,
                                                   bool skip_validation = false);
distributed::MeshWorkload MakeMeshWorkloadFromSpecs(
    distributed::MeshDevice& device, const std::unordered_map<distributed::MeshCoordinateRange, ProgramSpec>& specs,
    bool skip_validation = false);

/// Needs every declared argument on every node, every tensor, and nothing else. A refusal changes nothing.
void SetProgramRunArgs(Program& program, const ProgramRunArgs& args, bool skip_validation = false);
/// After that, any of them.
void UpdateProgramRunArgs(Program& program, const ProgramRunArgs& args, bool skip_validation = false);
/// After that, every tensor.
void UpdateTensorArgs(Program& program, const Table<TensorParamName, TensorArgument>& tensors,
                      bool skip_validation = false);
/// A value that is given twice is refused.
ProgramRunArgs MergeProgramRunArgs(ProgramRunArgs base, std::span<const ProgramRunArgs> others,
                                   bool skip_validation = false);

}  // namespace tt::tt_metal::experimental

#pragma GCC visibility pop
