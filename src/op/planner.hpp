#pragma once

#include "tilework/op/card_program.hpp"
#include "tilework/tensor/op_storage.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// What an op's `plan` knows of the card, and where it lists its programs. A plan does what upstream's op does, in the
/// same order: each tensor that it makes is allocated then, and unless it is a result, freed when its last copy goes.
/// So a program comes after the tensors that it writes. An op that the plan calls adds its own rules and programs.
class Planner {
public:
    virtual ~Planner() = default;

    virtual const ChipSpec& chip() const = 0;
    virtual const MeshShape& mesh() const = 0;
    virtual const DeviceOptions& options() const = 0;
    /// How many bytes of a core there are for circular buffers now. A plan that asks is made again when that changes.
    virtual uint64_t free_l1() = 0;

    virtual Tensor allocate(TensorSpec spec) = 0;
    /// A tensor that a card's host code fills, which no trace can hold.
    virtual Tensor upload(TensorSpec spec) = 0;
    /// Frees a tensor now, even one of the op's operands, whose place a result may then take.
    virtual void release(Tensor& tensor) = 0;
    /// Allocates in `memory` the new tensors that `compose` gives, and leaves out the ops that it calls.
    virtual std::vector<Tensor> results_alone(FunctionRef<std::vector<Tensor>()> compose,
                                              const MemoryConfig& memory) = 0;
    /// The result stays valid while the plan is made. Throws if a core is off the chip.
    virtual CardProgram& program(std::string name, CoreRangeSet cores) = 0;

    /// Gives a tensor the first place that is free once it has left its own.
    void move(Tensor& tensor) {
        TensorSpec spec = tensor.tensor_spec();
        release(tensor);
        tensor = allocate(std::move(spec));
    }

    CoreCoord grid() const { return chip().compute_grid; }
    bool is_blackhole() const { return chip().arch == ARCH::BLACKHOLE; }
    CoreRangeSet all_cores() const { return CoreRange({0, 0}, {grid().x - 1, grid().y - 1}); }
    /// A core for each unit of work, as far as they go: of `among`, or else of the whole grid.
    CoreRangeSet cores_for(uint64_t units, const std::optional<CoreRangeSet>& among = std::nullopt) const;
};

}  // namespace tilework

#pragma GCC visibility pop
