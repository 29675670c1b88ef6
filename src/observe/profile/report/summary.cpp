// What the command prints when a run is over.

#include "tilework/base/text.hpp"
#include "tilework/observe/profile/report/card_totals.hpp"
#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

constexpr size_t kMostLinesListed = 6;

std::string in_units(uint64_t count, double step, const std::array<const char*, 4>& units) {
    auto value = static_cast<double>(count);
    size_t unit = 0;
    for (; value >= step && unit + 1 < units.size(); ++unit) {
        value /= step;
    }
    return fmt::format("{:.{}f} {}", value, unit == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2, units.at(unit));
}

std::string shown_time(uint64_t ns) { return in_units(ns, 1000, {"ns", "us", "ms", "s"}); }
std::string shown_bytes(uint64_t bytes) { return in_units(bytes, 1024, {"B", "KiB", "MiB", "GiB"}); }

/// A line for each of the largest.
std::string listed(const TotalsByName& amounts, std::string (*shown)(uint64_t)) {
    std::vector<std::pair<std::string, NameTotal>> largest(amounts.begin(), amounts.end());
    std::ranges::stable_sort(largest, std::greater(), [](const auto& entry) { return entry.second.amount; });
    largest.resize(std::min(largest.size(), kMostLinesListed));
    std::string text;
    for (const auto& [what, total] : largest) {
        text += fmt::format("  {:>10}  {} x {}\n", shown(total.amount), total.count, what);
    }
    return text;
}

std::string holders_of(const Run& run, Id lane, const Peak& peak, bool in_l1, uint64_t banks) {
    TotalsByName holders;
    for (const Allocation& allocation : run.allocations) {
        const Spec& spec = run.specs[allocation.spec];
        if (allocation.lane == lane && allocation.made <= peak.step && peak.step < allocation.freed &&
            spec.is_in_l1() == in_l1) {
            const std::string place = place_of(run, allocation.line);
            NameTotal& total = holders[summary_of(spec) + (place.empty() ? "" : ", " + place)];
            total = {total.count + 1, total.amount + spec.spread.bank_bytes * banks};
        }
    }
    if (peak.op != kNone) {
        holders["the circular buffers of " + run.names[peak.op]] = {1, peak.buffer_bytes};
    }
    return listed(holders, shown_bytes);
}

std::string memory_summary(const Run& run, Id id, const record::Mesh& mesh) {
    const Lane& lane = run.lanes[id];
    return fmt::format("{} {}:\n peak DRAM {} of {}\n{} peak L1 {} of a core's {}\n{}",
                       mesh.chips.size() > 1 ? "each of chips" : "chip", join(mesh.chips),
                       shown_bytes(lane.dram.bytes * mesh.dram_banks),
                       shown_bytes((mesh.dram_bytes - mesh.dram_base) * mesh.dram_banks),
                       holders_of(run, id, lane.dram, false, mesh.dram_banks), shown_bytes(lane.l1_with_ops.bytes),
                       shown_bytes(mesh.l1_bytes - mesh.l1_base), holders_of(run, id, lane.l1_with_ops, true, 1));
}

std::string time_summary(const CardTotals& totals) {
    return fmt::format("estimated time on a card: {}{} of kernels, and gaps of {} ({} with a trace, {} without)\n{}",
                       totals.unmodelled.empty() ? "" : "at least ", shown_time(totals.ns),
                       shown_time(totals.gaps.as_run.total_ns()), shown_time(totals.gaps.with_trace.total_ns()),
                       shown_time(totals.gaps.without_trace.total_ns()),
                       totals.unmodelled.empty()
                           ? ""
                           : fmt::format("  a lower bound, since these have no model: {}\n", join(totals.unmodelled)));
}

}  // namespace

std::string dry_run_summary_of(const Run& run) {
    std::string text;
    for (Id id = 0; id < run.lanes.size(); ++id) {
        if (const std::optional<record::Mesh>& mesh = run.lanes[id].mesh; mesh && !run.lanes[id].levels.empty()) {
            text += "tilework: " + memory_summary(run, id, *mesh);
        }
    }
    const CardTotals totals(run);
    return text.empty() ? "tilework: the dry run opened no device\n"
                        : text + "tilework: " + time_summary(totals) + listed(totals.by_name, shown_time);
}

std::string comparison_of(const Run& run, const TotalsByName& before) {
    const CardTotals totals(run);
    std::string text = fmt::format("tilework: estimated time on a card went from {} to {}\n",
                                   shown_time(total_of(before)), shown_time(totals.ns));
    std::vector<Change> changes = changes_between(before, totals.by_name);
    changes.resize(std::min(changes.size(), kMostLinesListed));
    for (const Change& change : changes) {
        text += fmt::format("  {:>10} to {:>10}  {} ({} to {} calls)\n", shown_time(change.before.amount),
                            shown_time(change.after.amount), change.name, change.before.count, change.after.count);
    }
    return text;
}

}  // namespace tilework::profile
