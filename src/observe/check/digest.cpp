#include "tilework/observe/check/digest.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace tilework::check {

void Digest::add(const BankRange& range) {
    value_ = XXH3_64bits_withSeed(state_.memory(chips_.first, range.type).at(range.bank, range.address), range.bytes,
                                  value_);
}

void Digest::add(const BufferUse& use, const Region* region) {
    add(is_in_l1(use.type), use.address, *use.placement, use.layout, region);
}

void Digest::add(const Region& region) {
    if (region.placement) {
        add(region.in_l1, region.address, *region.placement, region.layout ? &*region.layout : nullptr, &region);
    }
}

void Digest::add(bool in_l1, uint64_t address, const Placement& placement, const PageLayout* layout,
                 const Region* region) {
    for (uint32_t chip = chips_.first; chip < chips_.first + chips_.count; ++chip) {
        const BankedMemory& memory = state_.memory(chip, in_l1 ? BufferType::L1 : BufferType::DRAM);
        for_each_extent(placement, layout, [&](const Extent& extent) {
            if (region == nullptr || region->written[chip].find(extent.bank, region->offset_of(address) + extent.offset,
                                                                extent.length) == 0) {
                value_ = XXH3_64bits_withSeed(memory.at(extent.bank, address + extent.offset), extent.length, value_);
            }
        });
    }
}

uint64_t digest_of_arguments(const ProgramSpec& program) {
    uint64_t value = 0;
    const auto add = [&](const std::vector<uint32_t>& words) {
        value = XXH3_64bits_withSeed(words.data(), words.size() * sizeof(uint32_t), value);
    };
    for (const KernelSpec& kernel : program.kernels) {
        add(kernel.source.compile_args);
        add(kernel.common_runtime_args);
        for (const auto& [core, words] : kernel.runtime_args) {
            add(words);
        }
    }
    return value;
}

}  // namespace tilework::check
