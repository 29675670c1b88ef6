#pragma once

#include "tilework/device/mesh_state.hpp"
#include "tilework/observe/check/region.hpp"
#include "tilework/tensix/program_spec.hpp"

namespace tilework::check {

/// A hash of logical values in device memory, by which runs are compared.
class Digest {
public:
    Digest(MeshState& state, ChipRange chips) : state_(state), chips_(chips) {}

    void add(const BankRange& range);
    /// Leaves out what `region`, if it is given, has as unwritten.
    void add(const BufferUse& use, const Region* region);
    void add(const Region& region);
    uint64_t value() const { return value_; }

private:
    void add(bool in_l1, uint64_t address, const Placement& placement, const PageLayout* layout, const Region* region);

    MeshState& state_;
    ChipRange chips_;
    uint64_t value_ = 0;
};

uint64_t digest_of_arguments(const ProgramSpec& program);

}  // namespace tilework::check
