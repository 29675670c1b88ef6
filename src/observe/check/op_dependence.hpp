#pragma once

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/region.hpp"

namespace tilework::check {

/// Finds which of a built-in op's results depend on unwritten inputs, without knowing the op: it runs the op once more
/// beforehand, with other values in those inputs, and sees which results change. Ops with none cost nothing.
class OpDependence {
public:
    /// `regions` has each buffer's, or null for one that is freed. Device memory ends as it was.
    OpDependence(Command& command, MeshState& state, std::vector<RegionPointer> regions);

    /// After the op's real run.
    void finish(const Command& command);

private:
    struct Trial {
        Origin origin = 0;
        std::vector<std::vector<std::byte>> outputs;  // empty if the op refused the other values
    };

    struct Saved {
        const BufferUse* use;
        uint32_t chip;
        std::vector<std::byte> bytes;
    };

    void mark_output(const Command& command, size_t operand, uint32_t chip, const Trial& trial) const;
    /// Gives where they come from, or 0 if there are none.
    Origin change_unwritten_inputs(const Command& command, uint32_t chip, std::vector<Saved>& saved) const;
    std::byte* memory_of(const BufferUse& use, uint32_t chip, const Extent& extent) const;
    std::vector<std::byte> copy_of(const BufferUse& use, uint32_t chip) const;
    void restore(const BufferUse& use, uint32_t chip, const std::vector<std::byte>& copy) const;

    MeshState& state_;
    std::vector<RegionPointer> regions_;
    size_t inputs_;              // the operands after these are written
    std::vector<Trial> trials_;  // for each of the command's chips
};

}  // namespace tilework::check
