#pragma once

#include "tilework/ops/types.hpp"
#include "tilework/tensix/host/program_descriptor.hpp"
#include "tilework/tensix/metal2/program.hpp"

// Programs whose op says which arguments are its tensors', so that a cache hit needs no code of the op's.

#pragma GCC visibility push(default)

namespace tilework {

/// Those of an op's `tensor_args_t`, and then its results.
struct OpTensors {
    std::vector<Tensor> all;
    size_t inputs = 0;
    MeshDevice* named = nullptr;  // by an attribute, for an op that has no tensor

    MeshDevice& device() const { return all.empty() ? *named : *all.front().device(); }
    ChipRange range() const {
        return all.empty() ? ChipRange{0, static_cast<uint32_t>(named->num_devices())} : all.front().storage().chips;
    }
    MeshCoordinateRangeSet chips() const { return coordinates_of(range(), device().shape()); }
};

/// Made from descriptors.
class DescribedPrograms {
public:
    /// As upstream, it binds nothing if the op was given one tensor twice, and leaves out a program that is empty.
    void add(const MeshCoordinateRange& chips, const ProgramDescriptor& descriptor, const OpTensors& tensors,
             bool is_bound);
    void add_all(WorkloadDescriptor described, const OpTensors& tensors);

    bool binds_arguments(const MeshCoordinateRange& chips) const { return !bindings_.at(chips).arguments.empty(); }
    bool binds_buffers(const MeshCoordinateRange& chips) const { return !bindings_.at(chips).cbs.empty(); }
    void rebind(const MeshCoordinateRange& chips, const OpTensors& tensors);

    tt::tt_metal::distributed::MeshWorkload workload;

private:
    struct Bindings {
        std::vector<DynamicRuntimeArg> arguments;  // whose values are places among the buffers
        struct Borrower {
            CBHandle cb;
            uint32_t buffer;
            uint32_t offset;
        };
        std::vector<Borrower> cbs;
    };

    std::vector<Buffer*> buffers_of(const OpTensors& tensors) const;

    std::map<MeshCoordinateRange, Bindings> bindings_;
    WorkloadDescriptor kept_;
};

/// Made from Metal 2.0's specs.
class SpecifiedPrograms {
public:
    /// `owned` are the op's own tensors, which `args` may name.
    explicit SpecifiedPrograms(std::vector<MeshTensor> owned = {}) : owned_(std::move(owned)) {}

    void add(const MeshCoordinateRange& chips, const tt::tt_metal::experimental::ProgramSpec& spec,
             const tt::tt_metal::experimental::ProgramRunArgs& args, const OpTensors& tensors);
    void rebind(const MeshCoordinateRange& chips, const OpTensors& tensors);

    tt::tt_metal::distributed::MeshWorkload workload;

private:
    std::vector<const MeshTensor*> reachable_from(const OpTensors& tensors) const;

    std::vector<MeshTensor> owned_;
    std::map<MeshCoordinateRange, std::map<tt::tt_metal::experimental::TensorParamName, size_t>> places_;
};

}  // namespace tilework

#pragma GCC visibility pop
