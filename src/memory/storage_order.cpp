#include "tilework/memory/storage_order.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"

namespace tilework {
namespace {

constexpr uint64_t kSegmentValues = 8192;
constexpr uint64_t kValuesAhead = 2 * kRunLanes;

/// Consecutive values in a bank.
struct Segment {
    uint32_t bank;
    uint64_t first;
    uint64_t count;
};

/// Finds values by their place in a bank.
struct BankedValues {
    BankedValues() = default;
    explicit BankedValues(const Pages& pages)
        : memory(pages.memory()), bank_stride(pages.layout().placement.bank_stride()), bytes(pages.value_bytes()) {}

    std::byte* at(uint32_t bank, uint64_t value) const { return memory + bank * bank_stride + value * bytes; }

    std::byte* memory = nullptr;
    uint64_t bank_stride = 0;
    size_t bytes = 0;
};

uint64_t values_a_page(const Pages& pages) { return pages.layout().placement.page_stride() / pages.value_bytes(); }

/// A worker takes the same part of every bank, which is about the rows that it has in other ops.
template <class Work>
void for_each_segment(const Pages& out, size_t operands, Work work) {
    const Placement& placement = out.layout().placement;
    const uint32_t banks = placement.banks_used();
    const uint64_t page = values_a_page(out);
    const uint64_t most = placement.pages_in_bank(0) * page;
    const auto segment = [&](size_t index) {
        const auto n = static_cast<uint32_t>(index % banks);
        const uint64_t end = placement.pages_in_bank(n) * page;
        const uint64_t first = std::min(index / banks * kSegmentValues, end);
        return Segment{end != 0 ? placement.nth_bank(n) : 0, first, std::min(kSegmentValues, end - first)};
    };
    const size_t count = most <= kSegmentValues ? std::min<uint64_t>(banks, placement.grid().pages())
                                                : banks * div_up(most, kSegmentValues);
    run_ranges(count, std::min(most, kSegmentValues) * operands, [&](size_t begin, size_t end) {
        Segment next = segment(begin);
        for (size_t index = begin; index < end; ++index) {
            const Segment own = std::exchange(next, segment(index + 1));
            work(own, next);
        }
    });
}

}  // namespace

bool lie_alike(std::span<const Pages> inputs, const Pages& out) {
    const PageLayout& wanted = out.layout();
    const auto suits = [&](const Pages& pages) {
        const PageLayout& layout = pages.layout();
        return pages.value_bytes() != 0 && layout.small_tile_height == 0 && layout.tiled == wanted.tiled &&
               layout.page_width == wanted.page_width && pages.shape() == out.shape() &&
               layout.padded == wanted.padded && values_a_page(pages) == values_a_page(out) &&
               layout.placement.has_slots_of(wanted.placement);
    };
    // Short rows are stored far apart.
    const auto is_dense = [&] {
        const uint64_t stored = wanted.placement.grid().pages() * values_a_page(out);
        return out.may_write_padding() && out.shape().volume() * 2 >= stored;
    };
    return out.card() == nullptr && suits(out) && is_dense() && std::ranges::all_of(inputs, suits);
}

void map_in_storage_order(std::span<const Pages* const> operands, const Pages& out,
                          FunctionRef<void(Lane*, size_t)> map) {
    constexpr size_t kMostOperands = 6;
    std::array<BankedValues, kMostOperands> inputs;
    for (size_t i = 0; i < operands.size(); ++i) {
        inputs.at(i) = operands[i] != nullptr ? BankedValues(*operands[i]) : BankedValues();
    }
    const BankedValues results(out);
    for_each_segment(out, operands.size(), [&](const Segment& own, const Segment& next) {
        const Scratch scratch(operands.size() * kRunLanes);
        Lane* lanes = scratch.data();
        for (uint64_t done = 0; done < own.count; done += kRunLanes) {
            const size_t count = std::min<uint64_t>(kRunLanes, own.count - done);
            const uint64_t ahead = done + kValuesAhead;
            const auto upcoming = [&](const BankedValues& values) {
                return ahead < own.count ? values.at(own.bank, own.first + ahead)
                                         : values.at(next.bank, next.first + ahead - own.count);
            };
            for (size_t i = 0; i < operands.size(); ++i) {
                if (operands[i] != nullptr) {
                    operands[i]->codec().unpack_run(inputs[i].at(own.bank, own.first + done), count,
                                                    lanes + i * kRunLanes, upcoming(inputs[i]));
                }
            }
            map(lanes, round_up(count, kLaneGroup));
            out.codec().pack_run(results.at(own.bank, own.first + done), count, lanes, upcoming(results));
        }
    });
}

bool visit_in_storage_order(std::span<const Pages> inputs, const Pages& out, DataFormat format, VisitRuns visit) {
    const auto has_format = [format](const Pages& pages) { return pages.format() == format; };
    if (!has_format(out) || !std::ranges::all_of(inputs, has_format) || !lie_alike(inputs, out) ||
        values_a_page(out) % kTileSide != 0) {
        return false;
    }
    const BankedValues a(inputs.front());
    const BankedValues b(inputs.back());
    const BankedValues results(out);
    for_each_segment(out, inputs.size(), [&](const Segment& own, const Segment& /*next*/) {
        visit(a.at(own.bank, own.first), inputs.size() > 1 ? b.at(own.bank, own.first) : nullptr,
              results.at(own.bank, own.first), own.count);
    });
    return true;
}

void copy_in_storage_order(const Pages& from, const Pages& to) {
    const BankedValues source(from);
    const BankedValues copy(to);
    for_each_segment(to, 1, [&](const Segment& own, const Segment& /*next*/) {
        std::memmove(copy.at(own.bank, own.first), source.at(own.bank, own.first), own.count * copy.bytes);
    });
}

void fill_in_storage_order(const Pages& out, Lane value) {
    const Scratch lanes(kRunLanes);
    fill_lanes(lanes.data(), 0, 1, kRunLanes, value);
    alignas(64) std::array<std::byte, kRunLanes * sizeof(Lane)> pattern;
    out.codec().pack_run(pattern.data(), kRunLanes, lanes.data(), nullptr);
    const BankedValues filled(out);
    for_each_segment(out, 1, [&](const Segment& own, const Segment& /*next*/) {
        for (uint64_t done = 0; done < own.count; done += kRunLanes) {
            std::memcpy(filled.at(own.bank, own.first + done), pattern.data(),
                        std::min<uint64_t>(kRunLanes, own.count - done) * filled.bytes);
        }
    });
}

}  // namespace tilework
