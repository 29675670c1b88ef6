#pragma once

#include <boost/container/small_vector.hpp>

#include "tilework/base/function_ref.hpp"
#include "tilework/observe/check/clock.hpp"
#include "tilework/observe/check/written.hpp"

namespace tilework::check {

/// One read or write of some bytes, and how another actor can come to know that it is over.
struct Access {
    enum class By : uint8_t { Load, Store, Unpack, Pack, ReadFrom, ReadInto, WriteFrom, WriteInto, PacketInto };

    const void* site = nullptr;
    uint32_t time = 0;    // zero if there was none
    Component done = 0;   // it is over once this has reached `time`
    Component route = 0;  // or this, if it is not zero
    uint16_t actor = 0;
    By by = By::Load;

    bool writes() const { return by == By::Store || by == By::Pack || by == By::ReadInto || is_remote_write(); }
    bool is_remote_write() const { return by >= By::WriteInto; }
    bool is_transfer() const { return by >= By::ReadFrom; }
    bool is_over_for(const Clock& clock) const {
        return clock.has_seen(done, time) || (route != 0 && clock.has_seen(route, time));
    }
    bool operator==(const Access&) const = default;
};

/// The last accesses to each byte of a region during one launch. It keeps one record for a granule, until an access to
/// part of it splits that.
class RaceShadow {
public:
    explicit RaceShadow(const Granules& granules) : granules_(granules) {}

    /// Calls `conflict(earlier, offset)` for each earlier access that is not known to be over.
    void record(uint32_t bank, uint32_t offset, uint32_t length, const Access& access, const Clock& clock,
                FunctionRef<void(const Access&, uint32_t)> conflict);

    /// From now on accesses to these bytes never conflict.
    void make_flag(uint32_t bank, uint32_t offset, uint32_t length);
    bool is_flag(uint32_t bank, uint32_t offset);
    bool has_flags() const { return has_flags_; }
    Access last_write(uint32_t bank, uint32_t offset);
    /// For each granule, whether any of it has been written, or else read.
    std::vector<bool> touched(bool by_writes) const;

private:
    struct Span {
        uint32_t end = 0;
        bool is_flag = false;
        Access write;
        Access read;
        std::vector<Access> other_reads;

        void add_read(const Access& access, const Clock& clock);
        bool continues(const Span& before) const;
    };
    using Cell = boost::container::small_vector<Span, 1>;
    static constexpr size_t kCellsInAChunk = 32;

    Cell& cell(size_t index);
    const Span& span_at(uint32_t bank, uint32_t offset);
    /// The position of the span that now starts at `at`.
    static size_t split(Cell& spans, uint32_t at);

    Granules granules_;
    bool has_flags_ = false;
    std::vector<std::unique_ptr<std::array<Cell, kCellsInAChunk>>> chunks_;
};

}  // namespace tilework::check
