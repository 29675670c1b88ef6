#include "tilework/observe/check/runs.hpp"

#include <fmt/core.h>

namespace tilework::check {

Comparison compare_runs(std::span<const Step> first, uint64_t first_seed, std::span<const Step> second,
                        uint64_t second_seed) {
    const Step* culprit = nullptr;
    for (size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
        const Step& step = second[i];
        if (step.role != first[i].role || step.label != first[i].label) {
            return {std::nullopt, step};
        }
        if (step.digest == first[i].digest || step.role == Step::Role::Padding) {
            continue;
        }
        // A built-in op is deterministic, so if it is the first to differ, the host gave it other attributes, unless
        // it read other padding.
        const bool read_other_padding =
            i != 0 && second[i - 1].role == Step::Role::Padding && second[i - 1].digest != first[i - 1].digest;
        if (step.role == Step::Role::Input ||
            (step.role == Step::Role::Op && culprit == nullptr && !read_other_padding)) {
            return {std::nullopt, step};
        }
        culprit = culprit != nullptr ? culprit : &step;
        if (step.role != Step::Role::Result) {
            continue;
        }
        Finding finding{
            .kind = Kind::UnstableResult,
            .message = fmt::format("{} gives other values with seed {} than with seed {}, from the same inputs",
                                   culprit->label, second_seed, first_seed),
            .place = place_in(culprit->file, culprit->line),
            .fix =
                "the result depends on the schedule, on when NoC transfers land, or on what fresh memory or padding "
                "holds. Mend any other finding first; if there is none, look for a kernel that uses padding, or a "
                "reshape that shows it",
            .seed = second_seed};
        if (culprit != &step) {
            finding.related.push_back({"the host reads a different result here", place_in(step.file, step.line)});
        }
        return {finding, std::nullopt};
    }
    return {};
}

}  // namespace tilework::check
