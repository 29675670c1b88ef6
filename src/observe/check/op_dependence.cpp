#include "tilework/observe/check/op_dependence.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "tilework/queue/trial_run.hpp"

namespace tilework::check {
namespace {

/// In any format it is large, and no garbage or zero equals it.
constexpr std::byte kOtherValue{0x7E};

}  // namespace

OpDependence::OpDependence(Command& command, MeshState& state, std::vector<RegionPointer> regions)
    : state_(state),
      regions_(std::move(regions)),
      inputs_(std::ranges::count(command.buffers(), false, &BufferUse::written)) {
    if (inputs_ == regions_.size() || std::ranges::count(std::span(regions_).subspan(inputs_), nullptr) != 0) {
        return;
    }
    // All chips at once, since a collective's results on one depend on its inputs on the others.
    const ChipRange chips = command.chips();
    trials_.resize(chips.count);
    std::vector<Saved> saved;
    std::vector<Origin> origins;
    origins.reserve(chips.count);
    for (uint32_t i = 0; i < chips.count; ++i) {
        origins.push_back(change_unwritten_inputs(command, chips.first + i, saved));
    }
    const auto any = std::ranges::find_if(origins, [](Origin origin) { return origin != 0; });
    if (any == origins.end()) {
        return;
    }
    const std::span<const BufferUse> outputs = command.buffers().subspan(inputs_);
    for (uint32_t chip = chips.first; chip < chips.first + chips.count; ++chip) {
        for (const BufferUse& output : outputs) {
            saved.push_back({&output, chip, copy_of(output, chip)});
        }
    }
    for (uint32_t i = 0; i < chips.count; ++i) {
        const uint32_t chip = chips.first + i;
        const Origin own = origins[i];
        try {
            const TrialRun trial;
            command.run(chip);
            trials_[i].origin = own != 0 ? own : *any;
            for (const BufferUse& output : outputs) {
                trials_[i].outputs.push_back(copy_of(output, chip));
            }
        } catch (const std::runtime_error&) {
            trials_[i] = {own, {}};  // the values were indices, say, so any result may depend on them
        }
    }
    // Backwards, since an operand may appear twice and its first copy is the true one.
    for (const Saved& operand : std::views::reverse(saved)) {
        restore(*operand.use, operand.chip, operand.bytes);
    }
}

std::byte* OpDependence::memory_of(const BufferUse& use, uint32_t chip, const Extent& extent) const {
    return state_.memory(chip, use.type).at(extent.bank, use.address + extent.offset);
}

std::vector<std::byte> OpDependence::copy_of(const BufferUse& use, uint32_t chip) const {
    std::vector<std::byte> copy;
    for_each_extent(*use.placement, nullptr, [&](const Extent& page) {
        copy.insert(copy.end(), memory_of(use, chip, page), memory_of(use, chip, page) + page.length);
    });
    return copy;
}

void OpDependence::restore(const BufferUse& use, uint32_t chip, const std::vector<std::byte>& copy) const {
    for_each_extent(*use.placement, nullptr, [&](const Extent& page) {
        std::memcpy(memory_of(use, chip, page), &copy[page.page * page.length], page.length);
    });
}

Origin OpDependence::change_unwritten_inputs(const Command& command, uint32_t chip, std::vector<Saved>& saved) const {
    const std::span<const BufferUse> uses = command.buffers();
    Origin found = 0;
    std::vector<uint8_t> mask;
    for (size_t i = 0; i < inputs_; ++i) {
        if (regions_[i] == nullptr || regions_[i]->written[chip].is_all_written()) {
            continue;
        }
        const WrittenBytes& written = regions_[i]->written[chip];
        const uint32_t start = regions_[i]->offset_of(uses[i].address);
        for_each_extent(*uses[i].placement, uses[i].layout, [&](const Extent& extent) {
            if (const Origin origin = written.find(extent.bank, start + extent.offset, extent.length)) {
                found = origin;
                if (saved.empty() || saved.back().use != &uses[i] || saved.back().chip != chip) {
                    saved.push_back({&uses[i], chip, copy_of(uses[i], chip)});
                }
                mask.resize(extent.length);
                written.read_mask(extent.bank, start + extent.offset, mask);
                std::byte* memory = memory_of(uses[i], chip, extent);
                for (size_t at = 0; at < mask.size(); ++at) {
                    memory[at] = mask[at] != 0 ? kOtherValue : memory[at];
                }
            }
        });
    }
    return found;
}

void OpDependence::finish(const Command& command) {
    for (uint32_t i = 0; i < trials_.size(); ++i) {
        for (size_t operand = inputs_; operand < regions_.size(); ++operand) {
            mark_output(command, operand, command.chips().first + i, trials_[i]);
        }
    }
}

void OpDependence::mark_output(const Command& command, size_t operand, uint32_t chip, const Trial& trial) const {
    WrittenBytes& written = regions_[operand]->written[chip];
    const BufferUse& output = command.buffers()[operand];
    regions_[operand]->set_written(output, chip, trial.outputs.empty() ? trial.origin : 0);
    regions_[operand]->got_unwritten_at = {};
    if (trial.outputs.empty()) {
        return;
    }
    const uint32_t start = regions_[operand]->offset_of(output.address);
    const uint32_t value_bytes = std::max(tile_size(output.layout->format) / constants::TILE_HW, 1U);
    std::vector<uint8_t> mask;
    for_each_extent(*output.placement, nullptr, [&](const Extent& page) {
        const std::byte* real = memory_of(output, chip, page);
        const std::byte* other = &trial.outputs[operand - inputs_][page.page * page.length];
        if (std::memcmp(real, other, page.length) != 0) {
            mask.resize(page.length);
            for (uint32_t at = 0; at < page.length; at += value_bytes) {
                std::fill_n(&mask[at], value_bytes, std::memcmp(real + at, other + at, value_bytes) != 0 ? 1 : 0);
            }
            written.set(page.bank, start + page.offset, page.length, trial.origin, mask.data());
        }
    });
}

}  // namespace tilework::check
