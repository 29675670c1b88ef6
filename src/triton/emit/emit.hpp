#pragma once

#include <unordered_map>
#include <unordered_set>

#include "tilework/triton/ir/operation.hpp"

namespace tilework::triton {

/// More than this, in one program's tiles, is refused.
inline constexpr uint64_t kLargestArena = uint64_t{1} << 30;

/// How the sanitizer watches a function. The values that it names are the shadows that it has added.
struct Probes {
    /// The host checks a load or a store and then does it, and checks an atomic's addresses first.
    struct Access {
        uint32_t site;
        const Value* origin;
        const Value* exact = nullptr;     // the pointer without 32-bit wrapping, if that can differ
        const Value* overflow = nullptr;  // the mark of the op that wrapped
        /// A placeholder after a load, which becomes the lanes that read unwritten memory.
        const Value* unwritten = nullptr;
        /// Whether lanes that are off, or unwritten, get marks.
        bool begins_marks = false;
    };
    /// An op that stands for a call to `tw_triton_hook`, with its first operand. A second is a mask.
    struct Hook {
        uint32_t site;
        bool is_for_one_lane = false;
    };

    std::unordered_map<const Operation*, Access> accesses;
    std::unordered_map<const Operation*, Hook> hooks;
    /// Ops that compute marks. They are skipped, and give zeros, until a program has made a mark.
    std::unordered_set<const Operation*> marking;
    /// Where marks begin, other than at loads.
    std::unordered_set<const Value*> sources;
    /// Ops whose results only a few lanes are asked of, so they are not stored.
    std::unordered_set<const Operation*> sampled;
    /// Ops at which a GPU's threads may wait for each other.
    std::unordered_set<const Operation*> barriers;
};

struct EmitOptions {
    /// Without it, each op makes a whole tile and each lane has an address of its own. Results are the same.
    bool fast_path = true;
    /// Whether a product that asks for tf32 loses what a GPU's does.
    bool has_tf32 = false;
    const Probes* probes = nullptr;
};

/// C++ that defines `extern "C" void tw_triton_program(const TwProgram*)`, given api/triton/prelude.h.
struct Emitted {
    std::string code;
    uint64_t arena_bytes = 0;
    std::vector<const Operation*> sites;
    /// Whether it calls `tw_triton_wait`.
    bool may_wait = false;
};

/// The module is verified and prepared to run. Throws for an op that cannot run.
Emitted emit(const Module& module, const Operation& function, const EmitOptions& options);

}  // namespace tilework::triton
