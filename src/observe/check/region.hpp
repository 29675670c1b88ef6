#pragma once

#include "tilework/base/function_ref.hpp"
#include "tilework/memory/pages.hpp"
#include "tilework/observe/check/origins.hpp"
#include "tilework/observe/check/written.hpp"
#include "tilework/queue/command.hpp"

namespace tilework::check {

/// Memory that a program may use, at one address in every bank: a buffer, a circular buffer, or bytes that the host
/// wrote by address.
struct Region {
    Region(std::string description, bool is_in_l1, uint64_t start, uint64_t size, uint64_t page_bytes,
           const ChipSpec& chip);

    /// How far it reaches in a bank. An interleaved DRAM buffer may have fewer pages in the later banks.
    uint32_t bytes_in(uint32_t bank) const { return bank < full_banks ? bytes : short_bytes; }
    bool overlaps(uint64_t start, uint64_t size) const { return start < address + bytes && address < start + size; }
    /// Where a view that starts at `start` has its first byte.
    uint32_t offset_of(uint64_t start) const { return static_cast<uint32_t>(start - address); }
    /// Starts with all bytes unwritten, unless it `is_written`.
    void track_writes(uint32_t chips, bool is_written);
    /// Gives an origin, or zero, to all the bytes of its buffer or of a view of a part of that.
    void set_written(const BufferUse& use, uint32_t chip, Origin origin);
    Note note_on_making() const;

    std::string name;  // as "the [32, 64] tensor in DRAM"
    bool in_l1;
    uint64_t address;
    uint32_t bytes;
    uint32_t full_banks;
    uint32_t short_bytes = 0;
    Granules granules;
    const HostSite* made_at = nullptr;
    bool is_firmwares = false;
    Origin fresh = 0;                   // of the bytes that nothing has written
    std::vector<WrittenBytes> written;  // for each chip

    // Of buffers alone.
    uint64_t serial = 0;
    std::optional<Placement> placement;
    std::optional<PageLayout> layout;  // if it holds a tensor
    bool is_freed = false;
    const HostSite* freed_at = nullptr;
    uint64_t serial_at_freeing = 0;
    bool is_result = false;  // of a replay, or of an op on other tensors
    bool is_in_a_trace = false;
    KernelSite got_unwritten_at;  // the last transfer that brought it unwritten bytes
};

using RegionPointer = std::shared_ptr<Region>;

/// The live buffers at one moment, by address.
struct MemoryMap {
    std::vector<RegionPointer> dram;
    std::vector<RegionPointer> l1;
};

/// A buffer's pages, or the part of them that holds a tensor's logical values.
struct Extent {
    uint32_t bank;
    uint32_t offset;
    uint32_t length;
    uint64_t page;
};
void for_each_extent(const Placement& placement, const PageLayout* layout, FunctionRef<void(const Extent&)> visit);

/// Fills memory with values that are finite in every format, and large enough to show in a sum.
void fill_with_garbage(std::span<std::byte> memory, uint64_t seed);

}  // namespace tilework::check
