#include "tilework/observe/estimate/program_time.hpp"

#include <algorithm>
#include <filesystem>

#include "tilework/base/error.hpp"

namespace tilework::estimate {

std::string advice_for(const ProgramTime& time, const ChipSpec& chip) {
    constexpr uint64_t kWorthAdviceNs = 5'000;
    if (!time.is_modelled || time.ns < kWorthAdviceNs || time.bound == Bound::Fixed) {
        return "";
    }
    std::string advice;
    const auto say = [&](const std::string& sentence) { advice += (advice.empty() ? "" : " ") + sentence; };
    const bool is_sharded_in_dram = time.attributes.find("DRAMSharded") != std::string::npos;
    if (time.bound == Bound::Fabric) {
        say("It waits for the fabric, so more links or a narrower dtype would help.");
    } else if (time.cores * 4 <= chip.cores() && !is_sharded_in_dram) {
        say(fmt::format("It runs on {} of {} cores.", time.cores, chip.cores()));
    } else if (time.bound == Bound::Dram) {
        say("It waits for DRAM, so tensors in L1 or a narrower dtype would help.");
    }
    if (time.bound == Bound::Maths && time.flops != 0 && time.phases > 2) {
        say(fmt::format("Its products take {} phases each, where HiFi2 takes 2 and LoFi 1.", time.phases));
    }
    if (!time.path.empty()) {
        const PathStep& step = time.path.front();
        say(fmt::format("The rest wait for {}:{}, which is {}% of the critical path.",
                        std::filesystem::path(step.file).filename().string(), step.line, 100 * step.ns / time.ns));
    }
    return advice;
}

ProgramTime summed(const Programs& programs) {
    if (programs.empty()) {
        return {};
    }
    const auto longest = std::ranges::max_element(programs, {}, &ProgramTime::ns);
    ProgramTime sum = *longest;
    for (auto other = programs.begin(); other != programs.end(); ++other) {
        if (other != longest) {
            sum.ns += other->ns;
            sum.flops += other->flops;
            sum.dram_bytes += other->dram_bytes;
            sum.is_modelled = sum.is_modelled && other->is_modelled;
        }
    }
    return sum;
}

}  // namespace tilework::estimate
