#include "tilework/observe/check/written.hpp"

#include <algorithm>
#include <cstring>

#include "tilework/base/math.hpp"

namespace tilework::check {
namespace {

constexpr uint64_t kSmallestGranule = 256;
constexpr uint64_t kLargestGranule = 4096;

uint32_t granule_for(uint64_t page_bytes) {
    const bool is_handy = page_bytes != 0 && page_bytes <= kLargestGranule;
    return static_cast<uint32_t>(is_handy ? round_up(kSmallestGranule, page_bytes) : kLargestGranule / 2);
}

}  // namespace

Granules::Granules(uint32_t bank_count, uint64_t bank_bytes, uint64_t page_bytes)
    : banks(bank_count), bytes(granule_for(page_bytes)), in_a_bank(static_cast<uint32_t>(div_up(bank_bytes, bytes))) {}

void WrittenBytes::set_all(Origin origin) {
    all_ = origin;
    origins_ = {};
    mixed_.clear();
}

void WrittenBytes::forget(Origin origin) {
    all_ = all_ == origin ? 0 : all_;
    std::ranges::replace(origins_, origin, 0);
    std::erase_if(mixed_, [&](const auto& entry) {
        origins_[entry.first] = entry.second.origin == origin ? 0 : kMixed;
        return entry.second.origin == origin;
    });
}

Origin WrittenBytes::find(uint32_t bank, uint32_t offset, uint32_t length) const {
    if (origins_.empty()) {
        return length != 0 ? all_ : 0;
    }
    Origin found = 0;
    granules_.for_each(bank, offset, length, [&](size_t index, uint32_t begin, uint32_t end, uint32_t /*done*/) {
        if (found == 0 && (found = origins_[index]) == kMixed) {  // NOLINT(bugprone-assignment-in-if-condition)
            const Mixed& mixed = mixed_.at(index);
            found = std::memchr(&mixed.mask[begin], 1, end - begin) != nullptr ? mixed.origin : 0;
        }
    });
    return found;
}

void WrittenBytes::read_mask(uint32_t bank, uint32_t offset, std::span<uint8_t> mask) const {
    const auto length = static_cast<uint32_t>(mask.size());
    granules_.for_each(bank, offset, length, [&](size_t index, uint32_t begin, uint32_t end, uint32_t done) {
        if (const Origin origin = origins_.empty() ? all_ : origins_[index]; origin == kMixed) {
            std::copy_n(&mixed_.at(index).mask[begin], end - begin, &mask[done]);
        } else {
            std::fill_n(&mask[done], end - begin, origin != 0 ? 1 : 0);
        }
    });
}

uint32_t WrittenBytes::written_from(uint32_t bank, uint32_t offset) const {
    const size_t index = size_t{bank} * granules_.in_a_bank + offset / granules_.bytes;
    const uint32_t begin = offset % granules_.bytes;
    if (const Origin origin = origins_.empty() ? all_ : origins_[index]; origin != kMixed) {
        return origin == 0 ? granules_.bytes - begin : 0;
    }
    const std::vector<uint8_t>& mask = mixed_.at(index).mask;
    return static_cast<uint32_t>(std::find(mask.begin() + begin, mask.end(), 1) - mask.begin()) - begin;
}

void WrittenBytes::set(uint32_t bank, uint32_t offset, uint32_t length, Origin origin, const uint8_t* mask) {
    mask = origin != 0 ? mask : nullptr;
    if (origins_.empty()) {
        if (origin == all_ && mask == nullptr) {
            return;
        }
        origins_.assign(granules_.count(), all_);
    }
    granules_.for_each(bank, offset, length, [&](size_t index, uint32_t begin, uint32_t end, uint32_t done) {
        Origin& state = origins_[index];
        if (mask == nullptr && state != kMixed && (state == origin || end - begin == granules_.bytes)) {
            state = origin;
        } else {
            set_part(index, begin, end, origin, mask != nullptr ? mask + done : nullptr);
        }
    });
}

void WrittenBytes::set_part(size_t index, uint32_t begin, uint32_t end, Origin origin, const uint8_t* mask) {
    Origin& state = origins_[index];
    Mixed& mixed = mixed_[index];
    if (state != kMixed) {
        mixed = {state, state != 0 ? granules_.bytes : 0, std::vector<uint8_t>(granules_.bytes, state != 0 ? 1 : 0)};
    }
    uint32_t before = 0;
    uint32_t after = 0;
    for (uint32_t at = begin; at < end; ++at) {
        before += mixed.mask[at];
        mixed.mask[at] = (mask != nullptr ? mask[at - begin] : origin) != 0 ? 1 : 0;
        after += mixed.mask[at];
    }
    mixed.unwritten += after - before;
    mixed.origin = after != 0 ? origin : mixed.origin;
    state = kMixed;
    if (mixed.unwritten == 0 || mixed.unwritten == granules_.bytes) {
        state = mixed.unwritten == 0 ? 0 : mixed.origin;
        mixed_.erase(index);
    }
}

}  // namespace tilework::check
