#pragma once

#include "tilework/tensix/host/program_state.hpp"
#include "tilework/tensix/host/tensor_accessor_args.hpp"
#include "tilework/tensix/metal2/program.hpp"

namespace tilework {

namespace metal2 = tt::tt_metal::experimental;

/// A Metal 2.0 spec with its names looked up: the nodes of everything, and then the numbers that it is lowered to.
struct NamedProgram {
    /// Throws if a name is repeated or unknown, a buffer lacks an end, or a kernel is in no work unit.
    NamedProgram(metal2::ProgramSpec described, MeshDevice& mesh);

    struct Endpoint {
        size_t kernel;
        metal2::DFBAccessPattern pattern;
    };
    struct DataflowBuffer {
        std::vector<Endpoint> producers;
        std::vector<Endpoint> consumers;
        CoreRangeSet nodes;
        uint8_t index = 0;
        size_t storage = 0;  // among the program's circular buffers
    };
    struct Scratchpad {
        std::vector<size_t> kernels;
        CoreRangeSet nodes;
        size_t storage = 0;
    };
    struct Kernel {
        CoreRangeSet nodes;
        // Places among the common runtime arguments, by binding.
        std::vector<uint32_t> tensor_words;
        uint32_t first_scratchpad_word = 0;
        uint32_t first_vararg_word = 0;
    };

    // Places in the spec's lists. These throw if there is none.
    size_t place_of(const metal2::KernelSpecName& name) const;
    size_t place_of(const metal2::DFBSpecName& name) const;
    size_t place_of(const metal2::SemaphoreSpecName& name) const;
    size_t place_of(const metal2::ScratchpadSpecName& name) const;
    size_t place_of(const metal2::TensorParamName& name) const;

    /// Of the parameter at `place`, for a tensor of this spec.
    TensorAccessorArgs accessor_args(size_t place, const TensorSpec& tensor) const;

    metal2::ProgramSpec spec;
    std::weak_ptr<MeshDevice> device;
    // Parallel to the spec's lists.
    std::vector<Kernel> kernels;
    std::vector<DataflowBuffer> buffers;
    std::vector<Scratchpad> scratchpads;
    std::vector<uint32_t> semaphore_ids;
};

/// The rest of a card's rules for a spec.
void validate(const NamedProgram& program, const MeshDevice& device);

bool is_identifier(std::string_view name);

}  // namespace tilework
