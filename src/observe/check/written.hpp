#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "tilework/tensix/listener.hpp"

namespace tilework::check {

/// How a region's bytes in each bank are cut up for bookkeeping: into its pages, if those are of a handy size.
struct Granules {
    Granules(uint32_t bank_count, uint64_t bank_bytes, uint64_t page_bytes);

    size_t count() const { return size_t{banks} * in_a_bank; }

    /// Calls `visit(index, begin, end, done)` for each part of a range: where it lies in its granule, and how many of
    /// the range's bytes come before it.
    template <class Visit>
    void for_each(uint32_t bank, uint32_t offset, uint32_t length, const Visit& visit) const {
        size_t index = size_t{bank} * in_a_bank + offset / bytes;
        for (uint32_t begin = offset % bytes, done = 0; done < length; begin = 0, ++index) {
            const uint32_t end = length - done < bytes - begin ? begin + (length - done) : bytes;
            visit(index, begin, end, done);
            done += end - begin;
        }
    }

    uint32_t banks;
    uint32_t bytes;
    uint32_t in_a_bank;
};

/// Which of a region's bytes on one chip were never written, and where they came from. A granule costs one word unless
/// it is mixed. In a mask, a byte that is not zero stands for an unwritten one.
class WrittenBytes {
public:
    WrittenBytes(const Granules& granules, Origin origin) : granules_(granules), all_(origin) {}

    void set_all(Origin origin);
    /// Counts the bytes of one origin as written.
    void forget(Origin origin);
    bool is_all_written() const { return origins_.empty() && all_ == 0; }
    bool is_untouched() const { return origins_.empty() && all_ != 0; }

    /// The origin of some unwritten byte of the range, or zero.
    Origin find(uint32_t bank, uint32_t offset, uint32_t length) const;
    void read_mask(uint32_t bank, uint32_t offset, std::span<uint8_t> mask) const;
    /// How many bytes from `offset` on are written, as far as its granule goes.
    uint32_t written_from(uint32_t bank, uint32_t offset) const;

    /// With no mask, all the range gets `origin`.
    void set(uint32_t bank, uint32_t offset, uint32_t length, Origin origin, const uint8_t* mask = nullptr);

private:
    static constexpr Origin kMixed = ~Origin{0};
    struct Mixed {
        Origin origin = 0;
        uint32_t unwritten = 0;
        std::vector<uint8_t> mask;
    };

    void set_part(size_t index, uint32_t begin, uint32_t end, Origin origin, const uint8_t* mask);

    Granules granules_;
    Origin all_;  // while `origins_` is empty
    std::vector<Origin> origins_;
    std::unordered_map<size_t, Mixed> mixed_;
};

}  // namespace tilework::check
