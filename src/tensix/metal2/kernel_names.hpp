#pragma once

#include "tilework/tensix/program_spec.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The names that a Metal 2.0 kernel sees, and the numbers behind them.
struct KernelNames {
    struct DataflowBuffer {
        uint32_t index = 0;
        bool produces = false;
        bool consumes = false;
    };
    struct Tensor {
        std::string name;
        uint32_t first_compile_arg;
        uint32_t address_word;
    };
    struct Scratchpad {
        std::string name;
        uint32_t address_word;
        uint32_t bytes;
        DataFormat format;
    };

    std::vector<std::string> runtime_args;
    std::vector<std::string> common_args;
    std::map<std::string, DataflowBuffer> buffers;
    std::map<std::string, uint32_t> semaphores;
    std::vector<Tensor> tensors;
    std::map<std::string, std::vector<std::string>> tensor_sequences;
    std::vector<Scratchpad> scratchpads;
    uint32_t first_common_vararg = 0;
    uint32_t compile_time_varargs = 0;
};

/// Makes up bindings for the names in a kernel's own text and in `more`, such as "dfb::in", and appends its tensors'
/// compile-time arguments. An argument that the source has no value for is a runtime one.
KernelNames names_made_up_for(KernelSource& source, const std::vector<std::string>& more);

/// Adds the macros from which `api/kernel/bindings.h` declares these and the source's named compile-time arguments,
/// and calls a `TT_KERNEL` function. Throws unless each name is an identifier.
void define_names(KernelSource& source, const KernelNames& names);

}  // namespace tilework

#pragma GCC visibility pop
