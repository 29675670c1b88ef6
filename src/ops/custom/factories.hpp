#pragma once

#include "tilework/ops/custom/bound_programs.hpp"

// The styles of program factory: how each makes an op's programs, and brings them up to date on a cache hit.

#pragma GCC visibility push(default)

namespace tt::tt_metal::program_cache::detail {

template <class Shared>
class CachedProgram {
    std::unique_ptr<std::pair<Program, Shared>> owned_;

public:
    CachedProgram(Program&& made, Shared shared)
        : owned_(std::make_unique<std::pair<Program, Shared>>(std::move(made), std::move(shared))),
          program(owned_->first),
          shared_variables(owned_->second) {}
    /// One that owns neither.
    static CachedProgram proxy(Program& kept, Shared& shared) { return {kept, shared}; }

    Program& program;
    Shared& shared_variables;

private:
    CachedProgram(Program& kept, Shared& shared) : program(kept), shared_variables(shared) {}
};

template <class Shared>
struct CachedMeshWorkload {
    CachedMeshWorkload(distributed::MeshWorkload&& made, Shared shared)
        : workload(std::move(made)), shared_variables(std::move(shared)) {}

    distributed::MeshWorkload workload;
    Shared shared_variables;
};

template <class Shared>
using AdaptedCachedMeshWorkload = CachedMeshWorkload<std::unordered_map<distributed::MeshCoordinateRange, Shared>>;

}  // namespace tt::tt_metal::program_cache::detail

namespace ttnn::device_operation {

using tt::tt_metal::program_cache::detail::AdaptedCachedMeshWorkload;
using tt::tt_metal::program_cache::detail::CachedMeshWorkload;
using tt::tt_metal::program_cache::detail::CachedProgram;

struct ProgramArtifacts {
    tt::tt_metal::experimental::ProgramSpec spec;
    tt::tt_metal::experimental::ProgramRunArgs run_params{};
    std::vector<MeshTensor> op_owned_tensors{};
};

struct MeshWorkloadArtifacts {
    struct PerCoordProgram {
        tilework::MeshCoordinateRange range;
        tt::tt_metal::experimental::ProgramSpec spec;
        tt::tt_metal::experimental::ProgramRunArgs run_params{};
    };

    std::vector<PerCoordProgram> programs;
};

}  // namespace ttnn::device_operation

namespace tilework {

/// One call of `Op`, through one of its factories.
template <class Op, class Factory>
class FactoryCall {
public:
    using Attributes = typename Op::operation_attributes_t;
    using Inputs = typename Op::tensor_args_t;
    using Output = typename Op::tensor_return_value_t;

    FactoryCall(const Attributes& attributes, const Inputs& inputs, Output& output, const OpTensors& tensors)
        : attributes_(attributes), inputs_(inputs), output_(output), tensors_(tensors) {}

    auto create() const {
        if constexpr (requires { &Factory::create_mesh_workload; }) {
            return Factory::create_mesh_workload(attributes_, tensors_.chips(), inputs_, output_);
        } else if constexpr (requires {
                                 &Factory::create_at;
                                 typename Factory::cached_mesh_workload_t;
                             }) {
            return create_on_each_chip();
        } else if constexpr (requires { Factory::create(attributes_, inputs_, output_); }) {
            return Factory::create(attributes_, inputs_, output_);
        } else if constexpr (requires { &Factory::create_workload_descriptor; }) {
            DescribedPrograms programs;
            programs.add_all(Factory::create_workload_descriptor(attributes_, inputs_, output_, tensors_.chips()),
                             tensors_);
            return programs;
        } else if constexpr (requires { &Factory::create_descriptor; }) {
            return create_described();
        } else {
            return create_specified();
        }
    }

    template <class Cached>
    void refresh(Cached& cached) const {
        Factory::override_runtime_arguments(cached, attributes_, inputs_, output_);
    }

    void refresh(DescribedPrograms& programs) const {
        for (auto& [chips, program] : programs.workload.get_programs()) {
            const Chip chip = chips.start_coord();
            if constexpr (kOverridesDescribed) {
                programs.rebind(chips, tensors_);
                Factory::override_runtime_arguments(program, attributes_, inputs_, output_, chip);
            } else {
                refresh_bound(programs, chips, program);
            }
        }
    }

    void refresh(SpecifiedPrograms& programs) const {
        using tt::tt_metal::experimental::UpdateProgramRunArgs;
        for (auto& [chips, program] : programs.workload.get_programs()) {
            // As in `rebind`, a card does not validate a hit.
            if constexpr (requires(const Chip& chip) {
                              Factory::override_runtime_arguments(attributes_, inputs_, output_, chip);
                          }) {
                UpdateProgramRunArgs(
                    program,
                    Factory::override_runtime_arguments(attributes_, inputs_, output_, Chip(chips.start_coord())),
                    true);
            } else if constexpr (requires(const MeshCoordinateRange& range) {
                                     Factory::override_runtime_arguments(attributes_, inputs_, output_, range);
                                 }) {
                UpdateProgramRunArgs(program, Factory::override_runtime_arguments(attributes_, inputs_, output_, chips),
                                     true);
            } else {
                programs.rebind(chips, tensors_);
            }
        }
    }

private:
    using Chip = std::optional<MeshCoordinate>;

    static constexpr bool kOverridesDescribed =
        requires(Program& program, const Attributes& attributes, const Inputs& inputs, Output& output,
                 const Chip& chip) { Factory::override_runtime_arguments(program, attributes, inputs, output, chip); };
    static constexpr bool kDescribesEachChip =
        requires(const Attributes& attributes, const Inputs& inputs, Output& output, const Chip& chip) {
            Factory::create_descriptor(attributes, inputs, output, chip);
        };

    auto create_on_each_chip() const {
        tt::tt_metal::distributed::MeshWorkload workload;
        std::unordered_map<MeshCoordinateRange, typename Factory::shared_variables_t> shared;
        for (const MeshCoordinate& chip : tensors_.chips().coords()) {
            auto made = Factory::create_at(attributes_, chip, inputs_, output_);
            workload.add_program(MeshCoordinateRange(chip), std::move(made.program));
            shared.emplace(MeshCoordinateRange(chip), std::move(made.shared_variables));
        }
        return typename Factory::cached_mesh_workload_t{std::move(workload), std::move(shared)};
    }

    ProgramDescriptor descriptor_for(const Chip& chip) const {
        if constexpr (kDescribesEachChip) {
            return Factory::create_descriptor(attributes_, inputs_, output_, chip);
        } else {
            return Factory::create_descriptor(attributes_, inputs_, output_);
        }
    }

    DescribedPrograms create_described() const {
        DescribedPrograms programs;
        const MeshCoordinateRangeSet all = tensors_.chips();
        if constexpr (kDescribesEachChip) {
            for (const MeshCoordinate& chip : all.coords()) {
                programs.add(MeshCoordinateRange(chip), descriptor_for(chip), tensors_, !kOverridesDescribed);
            }
        } else {
            for (const MeshCoordinateRange& chips : all.ranges()) {
                programs.add(chips, descriptor_for(std::nullopt), tensors_, !kOverridesDescribed);
            }
        }
        return programs;
    }

    /// As on a card, once any argument is bound, those that are not keep their first values.
    void refresh_bound(DescribedPrograms& programs, const MeshCoordinateRange& chips, Program& program) const {
        const Chip chip = chips.start_coord();
        std::vector<DynamicRuntimeArg> dynamic;
        if constexpr (requires { Op::get_dynamic_runtime_args(attributes_, inputs_, output_, chip); }) {
            dynamic = Op::get_dynamic_runtime_args(attributes_, inputs_, output_, chip);
        }
        if constexpr (!requires { &Factory::create_workload_descriptor; }) {
            if (!programs.binds_arguments(chips) && (dynamic.empty() || !programs.binds_buffers(chips))) {
                apply_descriptor_runtime_args(program, descriptor_for(chip));
                return;
            }
        }
        programs.rebind(chips, tensors_);
        apply_dynamic_runtime_args(program, dynamic);
    }

    SpecifiedPrograms create_specified() const {
        const MeshCoordinateRangeSet all = tensors_.chips();
        if constexpr (requires { &Factory::create_mesh_workload_artifacts; }) {
            SpecifiedPrograms programs;
            for (const auto& [chips, spec, args] :
                 Factory::create_mesh_workload_artifacts(attributes_, inputs_, output_, all).programs) {
                programs.add(chips, spec, args, tensors_);
            }
            return programs;
        } else {
            auto [spec, args, owned] = Factory::create_program_artifacts(attributes_, inputs_, output_);
            SpecifiedPrograms programs(std::move(owned));
            for (const MeshCoordinateRange& chips : all.ranges()) {
                programs.add(chips, spec, args, tensors_);
            }
            return programs;
        }
    }

    const Attributes& attributes_;
    const Inputs& inputs_;
    Output& output_;
    const OpTensors& tensors_;
};

}  // namespace tilework

#pragma GCC visibility pop
