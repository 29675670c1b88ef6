#pragma once

#include <string>

#include "tilework/tensix/program_spec.hpp"

namespace tilework {

class Processor;

/// Where DPRINT goes, as upstream's TT_METAL_DPRINT_ variables say.
class KernelPrinter {
public:
    /// Throws if a variable is malformed.
    explicit KernelPrinter(int chip);

    bool listens_to(const CoreCoord& core, ProcessorKind kind) const;
    /// Writes whole lines, and holds the rest.
    void print(Processor& processor, std::string_view text) const;

private:
    int chip_;
    std::vector<CoreRange> cores_;
    std::string processors_;
};

}  // namespace tilework
