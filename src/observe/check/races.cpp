#include "tilework/observe/check/races.hpp"

#include <algorithm>

namespace tilework::check {
namespace {

/// Unordered readers beyond this many replace one another, so that a page that all cores read stays small.
constexpr size_t kMostOtherReads = 15;

}  // namespace

void RaceShadow::Span::add_read(const Access& access, const Clock& clock) {
    const auto follows = [&](const Access& earlier) {
        return earlier.done == access.done && earlier.route == access.route;
    };
    if (read.time == 0 || follows(read) || read.is_over_for(clock)) {
        read = access;
    } else if (const auto same = std::ranges::find_if(other_reads, follows); same != other_reads.end()) {
        *same = access;
    } else if (other_reads.size() < kMostOtherReads) {
        other_reads.push_back(access);
    } else {
        other_reads[access.actor % kMostOtherReads] = access;
    }
}

bool RaceShadow::Span::continues(const Span& before) const {
    return is_flag == before.is_flag && write == before.write && read == before.read &&
           other_reads == before.other_reads;
}

RaceShadow::Cell& RaceShadow::cell(size_t index) {
    if (index / kCellsInAChunk >= chunks_.size()) {
        chunks_.resize(granules_.count() / kCellsInAChunk + 1);
    }
    auto& chunk = chunks_[index / kCellsInAChunk];
    if (chunk == nullptr) {
        chunk = std::make_unique<std::array<Cell, kCellsInAChunk>>();
    }
    Cell& spans = (*chunk)[index % kCellsInAChunk];
    if (spans.empty()) {
        spans.emplace_back().end = granules_.bytes;
    }
    return spans;
}

size_t RaceShadow::split(Cell& spans, uint32_t at) {
    const auto holder = std::ranges::upper_bound(spans, at, {}, &Span::end);
    const auto position = static_cast<size_t>(holder - spans.begin());
    if (at == (position == 0 ? 0 : spans[position - 1].end)) {
        return position;
    }
    spans.insert(holder, Span(*holder))->end = at;
    return position + 1;
}

void RaceShadow::record(uint32_t bank, uint32_t offset, uint32_t length, const Access& access, const Clock& clock,
                        FunctionRef<void(const Access&, uint32_t)> conflict) {
    const bool writes = access.writes();
    const auto update = [&](Span& span, uint32_t at) {
        const auto compare = [&](const Access& earlier) {
            const bool lands_in_order = access.is_remote_write() && earlier.route == access.route;
            if (earlier.time != 0 && !earlier.is_over_for(clock) && !lands_in_order && !span.is_flag) {
                conflict(earlier, at);
            }
        };
        compare(span.write);
        if (!writes) {
            span.add_read(access, clock);
            return;
        }
        compare(span.read);
        std::ranges::for_each(span.other_reads, compare);
        span.write = access;
        span.read = {};
        span.other_reads.clear();
    };
    granules_.for_each(bank, offset, length, [&](size_t index, uint32_t begin, uint32_t end, uint32_t done) {
        Cell& spans = cell(index);
        if (spans.size() == 1 && end - begin == granules_.bytes) {
            update(spans.front(), offset + done);
            return;
        }
        const size_t first = split(spans, begin);
        const size_t last = split(spans, end);
        for (size_t i = first; i < last; ++i) {
            update(spans[i], offset + done + (i == first ? 0 : spans[i - 1].end - begin));
        }
        size_t kept = first == 0 ? 0 : first - 1;
        const size_t stop = std::min(last + 1, spans.size());
        for (size_t i = kept + 1; i < stop; ++i) {
            if (spans[i].continues(spans[kept])) {
                spans[kept].end = spans[i].end;
            } else if (++kept != i) {
                spans[kept] = std::move(spans[i]);
            }
        }
        spans.erase(spans.begin() + static_cast<ptrdiff_t>(kept) + 1, spans.begin() + static_cast<ptrdiff_t>(stop));
    });
}

void RaceShadow::make_flag(uint32_t bank, uint32_t offset, uint32_t length) {
    has_flags_ = true;
    granules_.for_each(bank, offset, length, [&](size_t index, uint32_t begin, uint32_t end, uint32_t /*done*/) {
        Cell& spans = cell(index);
        const size_t first = split(spans, begin);
        for (size_t i = split(spans, end); i > first; --i) {
            spans[i - 1].is_flag = true;
        }
    });
}

const RaceShadow::Span& RaceShadow::span_at(uint32_t bank, uint32_t offset) {
    const Cell& spans = cell(size_t{bank} * granules_.in_a_bank + offset / granules_.bytes);
    return *std::ranges::upper_bound(spans, offset % granules_.bytes, {}, &Span::end);
}

std::vector<bool> RaceShadow::touched(bool by_writes) const {
    std::vector<bool> granules(granules_.count());
    for (size_t index = 0; index < granules.size() && !chunks_.empty(); ++index) {
        const auto& chunk = chunks_[index / kCellsInAChunk];
        granules[index] =
            chunk != nullptr && std::ranges::any_of((*chunk)[index % kCellsInAChunk], [&](const Span& span) {
                return (by_writes ? span.write : span.read).time != 0;
            });
    }
    return granules;
}

bool RaceShadow::is_flag(uint32_t bank, uint32_t offset) { return span_at(bank, offset).is_flag; }
Access RaceShadow::last_write(uint32_t bank, uint32_t offset) { return span_at(bank, offset).write; }

}  // namespace tilework::check
