#include "tilework/triton/run/unwritten.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tilework::triton {
namespace {

constexpr uint64_t kFloatPattern = 0xFFF5FFF5FFF5FFF5;
constexpr uint64_t kIntegerPattern = 0xD4B86F93D4B86F93;

bool is_wide_float(const Type& element) { return element.is(Type::Kind::Float) && element.bits() >= 16; }

template <class Word>
bool has_word(Extent extent, Word pattern) {
    // In blocks with no early exit, which vectorise.
    constexpr size_t kBlock = 256;
    const auto* word = std::bit_cast<const Word*>(extent.begin & -sizeof(Word));
    const auto* const end = std::bit_cast<const Word*>(extent.end & -sizeof(Word));
    for (; end - word >= ptrdiff_t{kBlock}; word += kBlock) {
        Word matches = 0;
        for (size_t i = 0; i < kBlock; ++i) {
            matches |= word[i] == pattern ? 1 : 0;
        }
        if (matches != 0) {
            return true;
        }
    }
    return std::find(word, end, pattern) != end;
}

}  // namespace

void mark_unwritten(std::span<std::byte> memory, bool holds_wide_floats) {
    const uint64_t pattern = holds_wide_floats ? kFloatPattern : kIntegerPattern;
    size_t done = 0;
    for (; memory.size() - done >= sizeof(pattern); done += sizeof(pattern)) {
        std::memcpy(&memory[done], &pattern, sizeof(pattern));
    }
    std::copy_n(reinterpret_cast<const std::byte*>(&pattern), memory.size() - done, memory.data() + done);
}

bool is_unwritten(uint64_t address, const Type& element) {
    const uint64_t pattern = is_wide_float(element) ? kFloatPattern : kIntegerPattern;
    const uint64_t bytes = is_wide_float(element) || element.bits() == 32 ? element.bits() / 8 : sizeof(pattern);
    return std::memcmp(std::bit_cast<const void*>(address & -bytes), &pattern, bytes) == 0;
}

bool has_unwritten(Extent extent, const Type& element) {
    if (is_wide_float(element) && element.bits() == 16) {
        return has_word(extent, static_cast<uint16_t>(kFloatPattern));
    }
    return has_word(extent, static_cast<uint32_t>(is_wide_float(element) ? kFloatPattern : kIntegerPattern));
}

}  // namespace tilework::triton
