#include "tilework/observe/profile/report/card_page.hpp"

#include "tilework/observe/profile/report/card_totals.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

using nlohmann::json;

constexpr size_t kMostCardRows = 2'000;

struct CardRow {
    Id row = kNone;
    uint64_t count = 0;
    uint64_t ns = 0;
    double flops = 0;
    double dram_bytes = 0;
    const estimate::ProgramTime* slowest = nullptr;
    bool is_modelled = true;
};

json card_rows(const Run& run, std::span<const Id> row_of_op, const std::vector<estimate::ProgramTime>& sums) {
    std::map<Id, CardRow> by_row;
    for (const Launch& launch : run.launches) {
        if (launch.card_time != kNone) {
            const estimate::ProgramTime& time = sums[launch.card_time];
            CardRow& row = by_row[row_of_op[launch.op]];
            row = {row_of_op[launch.op],
                   row.count + 1,
                   row.ns + time.ns,
                   row.flops + static_cast<double>(time.flops),
                   row.dram_bytes + static_cast<double>(time.dram_bytes),
                   row.slowest != nullptr && row.slowest->ns >= time.ns ? row.slowest : &time,
                   row.is_modelled && time.is_modelled};
        }
    }
    std::vector<CardRow> rows;
    std::ranges::transform(by_row, std::back_inserter(rows), [](const auto& entry) { return entry.second; });
    std::ranges::stable_sort(rows, std::greater(), &CardRow::ns);
    json list = json::array();
    for (const CardRow& row : std::span(rows).first(std::min(rows.size(), kMostCardRows))) {
        json path = json::array();
        for (const estimate::PathStep& step : row.slowest->path) {
            path.push_back(json::array({fmt::format("{}:{}", step.file, step.line), step.ns}));
        }
        list.push_back({{"op", row.row},
                        {"count", row.count},
                        {"ns", row.ns},
                        {"flops", row.flops},
                        {"dramBytes", row.dram_bytes},
                        {"cores", row.slowest->cores},
                        {"bound", name_of(row.slowest->bound)},
                        {"isModelled", row.is_modelled},
                        {"advice", row.slowest->advice},
                        {"path", std::move(path)}});
    }
    return list;
}

/// As the host's lanes, with three numbers a bar: its row, the time since the last bar began, and its length.
json card_lanes(const Run& run, std::span<const Id> row_of_op, const std::vector<estimate::ProgramTime>& sums,
                const CardTotals& totals, size_t most_bars) {
    std::vector<std::vector<uint64_t>> bars(run.lanes.size());
    for (Id id = 0; id < std::min(run.launches.size(), most_bars); ++id) {
        if (const Launch& launch = run.launches[id]; launch.card_time != kNone) {
            std::vector<uint64_t>& lane = bars[launch.lane];
            uint64_t since = lane.empty() ? 0 : lane.back();
            for (const uint64_t gap : totals.gaps_before[id]) {
                since += gap;
            }
            lane.insert(lane.end(), {row_of_op[launch.op], since, sums[launch.card_time].ns});
        }
    }
    json lanes = json::array();
    for (Id id = 0; id < run.lanes.size(); ++id) {
        lanes.push_back({{"name", name_of(run.lanes[id])},
                         {"bars", bars[id]},
                         {"faulty", json::array()},
                         {"levels", json::array()}});
    }
    return lanes;
}

/// In FLOP and bytes a nanosecond, for the first mesh's kind of chip.
json roofs_of(const Run& run) {
    for (const Lane& lane : run.lanes) {
        if (const CardRates* rates = lane.mesh ? rates_of(lane.mesh->arch) : nullptr; lane.mesh && rates != nullptr) {
            const double peak = static_cast<double>(estimate::kFlopsOfAProduct) / rates->phase * rates->cycles_per_ns *
                                lane.mesh->columns * lane.mesh->rows;
            return {{"roofs", json::array({json::array({"LoFi", peak}), json::array({"HiFi2", peak / 2}),
                                           json::array({"HiFi4", peak / 4})})},
                    {"dramRate", rates->bank * rates->cycles_per_ns * lane.mesh->dram_banks}};
        }
    }
    return {{"roofs", json::array()}};
}

}  // namespace

json card_data_of(const Run& run, std::span<const Id> row_of_op, size_t most_bars) {
    const CardTotals totals(run);
    std::vector<estimate::ProgramTime> sums;
    std::ranges::transform(run.card_times, std::back_inserter(sums), estimate::summed);
    json changes = json::array();
    for (const Change& change : run.baseline ? changes_between(*run.baseline, totals.by_name) : std::vector<Change>()) {
        changes.push_back({{"name", change.name},
                           {"counts", {change.before.count, change.after.count}},
                           {"ns", {change.before.amount, change.after.amount}}});
    }
    json data{
        {"ns", totals.ns},
        {"gaps",
         {totals.gaps.as_run.total_ns(), totals.gaps.with_trace.total_ns(), totals.gaps.without_trace.total_ns()}},
        {"unmodelled", totals.unmodelled},
        {"rows", card_rows(run, row_of_op, sums)},
        {"lanes", card_lanes(run, row_of_op, sums, totals, most_bars)},
        {"before", run.baseline ? json(total_of(*run.baseline)) : json()},
        {"changes", std::move(changes)}};
    data.update(roofs_of(run));
    return data;
}

}  // namespace tilework::profile
