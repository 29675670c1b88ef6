#pragma once

#include <set>

#include "tilework/observe/check/buffers.hpp"
#include "tilework/observe/check/launch/reporter.hpp"

namespace tilework::check {

/// A region as one launch uses it.
struct Area {
    explicit Area(RegionPointer of, uint32_t chip)
        : region(std::move(of)), written(region->written[chip]), shadow(region->granules) {}

    RegionPointer region;
    WrittenBytes& written;
    RaceShadow shadow;
    bool is_read_first = false;
    bool is_written = false;
    bool lasts_one_launch = false;
    /// A mistake with its counts has been reported, and races on it would only repeat that.
    bool is_muddled = false;
};

/// Bytes that lie in an area, or in none if they are firmware's or out of bounds.
struct Bytes {
    Area* area = nullptr;
    uint32_t bank = 0;
    uint32_t offset = 0;
    uint32_t length = 0;

    Origin unwritten() const { return area != nullptr ? area->written.find(bank, offset, length) : 0; }
};

/// The memory that a launch may use, and the checks on each access to it: bounds, freed buffers and races.
class LaunchMemory {
public:
    LaunchMemory(const LaunchPlan& plan, Buffers& buffers, Reporter& reporter, const Actors& actors);

    /// Takes in the buffers that are alive now.
    void use_map(const MemoryMap& map);
    /// Null unless the address is in a buffer, or in a circular buffer of that core.
    Area* area_at(const NocPlace& place);
    bool is_semaphore(const NocPlace& place) const;
    /// Whether kernels signal with the word, which is where `bytes` start.
    bool is_flag(const NocPlace& place, const Bytes& bytes) const {
        return bytes.area != nullptr ? bytes.area->shadow.is_flag(bytes.bank, bytes.offset) : is_semaphore(place);
    }
    /// What it holds now, or zero if the bank has no such word.
    uint32_t word_at(const NocPlace& place) const;
    uint32_t chip() const { return chip_; }
    /// With the name of the tensor parameter that it is bound to, under Metal 2.0.
    std::string name_of(const Region& region) const;
    template <class Visit>
    void for_each_buffer(const Visit& visit) const {
        for (const auto& [region, area] : buffer_areas_) {
            visit(*area);
        }
    }

    /// Reports unless all the bytes are in one area, and gives those that are in the one where they start. `what` is
    /// as "reads"; null asks for no report.
    Bytes locate(const Actor& actor, const void* site, const NocPlace& place, uint64_t length, const char* what);
    /// A write that `repeats` what is there does not race with the transfer that brought that.
    void record(const Bytes& bytes, const Access& access, const Clock& clock, bool repeats = false);
    /// Carries the state of being unwritten along.
    void copy_state(const Bytes& from, const Bytes& to, const Actor& actor, const void* site);

    /// A finding accounts for the reading of an area's unwritten bytes, so what comes of them needs none of its own.
    void explain(const Area& area) { explained_.insert(area.region->fresh); }
    bool is_explained(Origin origin) const { return explained_.contains(origin); }
    void forget_explained();

    /// Where the pages around some bytes were last pushed, for a note.
    std::function<const void*(const Actor&, const Bytes&)> last_push;

private:
    struct Entry {
        uint64_t begin;
        uint64_t end;
        RegionPointer region;
        Area* area = nullptr;
    };

    void add_circular_buffers(const LaunchPlan& plan);
    void add_header_pool();
    void report_outside(const Actor& actor, const void* site, const NocPlace& place, uint64_t length, const char* what,
                        const Area* begun);
    void report_conflict(const Bytes& bytes, uint32_t offset, const Access& earlier, const Access& access,
                         const Clock& clock);
    std::string describe(const NocPlace& place) const;

    MeshState& state_;
    const ChipSpec& spec_;
    uint32_t chip_;
    Buffers& buffers_;
    Reporter& reporter_;
    const Actors& actors_;
    std::map<uint64_t, std::string> parameters_;  // by the buffer's serial
    std::vector<Entry> dram_;
    std::vector<Entry> l1_;
    std::vector<std::vector<Entry>> cbs_;  // of each core
    std::deque<Area> cb_areas_;
    std::map<const Region*, std::unique_ptr<Area>> buffer_areas_;
    uint32_t semaphores_ = 0;  // a bit for each that the program made
    std::vector<uint8_t> mask_;
    std::set<Origin> explained_;
};

}  // namespace tilework::check
