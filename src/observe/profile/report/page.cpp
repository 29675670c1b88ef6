// The page is page/index.html, with its style, its scripts and the run as JSON put into it.

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "page_template.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/text.hpp"
#include "tilework/jit/source_text.hpp"
#include "tilework/observe/profile/report/card_page.hpp"
#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

using Json = nlohmann::json;

// These bound the page's size. Its totals are exact regardless, and it says what it leaves out.
constexpr size_t kMostBars = 400'000;
constexpr size_t kMostOps = 20'000;
constexpr size_t kMostLevels = 40'000;
constexpr size_t kMostPrograms = 500;
constexpr size_t kMostCores = 40'000;
constexpr size_t kMostBlocks = 20'000;

Json id_or_null(Id id) { return id == kNone ? Json() : Json(id); }

struct Row {
    Op op;
    uint64_t count = 0;
    Time time = 0;
    Time longest = 0;
    uint64_t replayed = 0;
    uint64_t failed = 0;
    uint64_t unfinished = 0;
    size_t merged = 0;  // ops, if it stands for several
    Id first_op = kNone;
};

class PageData {
public:
    explicit PageData(const Run& run) : run_(run), notes_(run.gaps), row_of_op_(run.ops.size(), kNone) { make_rows(); }

    Json all() {
        Json lines = Json::array();
        for (const Line& line : run_.lines) {
            lines.push_back({{"file", line.file}, {"line", line.line}, {"text", line_of_file(line.file, line.line)}});
        }
        Json findings = Json::array();
        for (const Found& found : run_.findings) {
            const record::Finding& finding = found.finding;
            findings.push_back({{"kind", finding.kind},
                                {"message", finding.message},
                                {"file", finding.file},
                                {"line", finding.line},
                                {"report", finding.report},
                                {"isWarning", finding.is_warning},
                                {"count", finding.count}});
        }
        Json data{{"version", version()},
                  {"command", command_line(run_.outcome)},
                  {"ending", ending_of(run_.outcome)},
                  {"succeeded", run_.outcome.status == 0},
                  {"duration", run_.outcome.duration},
                  {"processes", run_.processes.size()},
                  {"names", run_.names},
                  {"lines", std::move(lines)},
                  {"findings", std::move(findings)},
                  {"ops", ops()},
                  {"lanes", lanes()},
                  {"card", card_data_of(run_, row_of_op_, kMostBars)},
                  {"programs", programs()}};
        if (run_.launches.size() > kMostLaunchesInDatabase) {
            notes_.push_back(fmt::format("db.sqlite holds the first {} launches.", kMostLaunchesInDatabase));
        }
        if (run_.spans_dropped != 0) {
            notes_.push_back(
                fmt::format("trace.json leaves out the last {} runs of kernels and zones. The totals here count them.",
                            run_.spans_dropped));
        }
        data["notes"] = notes_;
        return data;
    }

private:
    /// Slowest first. Where there are too many, the quickest share a row for each name and line.
    void make_rows() {
        std::vector<std::optional<Time>> times(run_.ops.size());
        for (const Launch& launch : run_.launches) {
            times[launch.op] = times[launch.op].value_or(0) + launch.time();
        }
        std::vector<Id> order(run_.ops.size());
        std::iota(order.begin(), order.end(), 0);
        std::erase_if(order, [&](Id op) { return !times[op]; });
        std::ranges::stable_sort(order, std::greater(), [&](Id op) { return times[op].value_or(0); });
        std::map<std::pair<Id, Id>, Id> shared;
        for (const Id id : order) {
            const Op& op = run_.ops[id];
            const auto next = static_cast<Id>(rows_.size());
            const bool shares = next >= kMostOps;
            row_of_op_[id] = shares ? shared.try_emplace({op.name, op.line}, next).first->second : next;
            if (row_of_op_[id] == next) {
                rows_.push_back({.op = op, .first_op = id});
            }
            ++rows_[row_of_op_[id]].merged;
        }
        for (const Launch& launch : run_.launches) {
            Row& row = rows_[row_of_op_[launch.op]];
            ++row.count;
            row.time += launch.time();
            row.longest = std::max(row.longest, launch.time());
            row.replayed += launch.is_replayed ? 1 : 0;
            row.failed += launch.how == Launch::End::Failed ? 1 : 0;
            row.unfinished += launch.how == Launch::End::Unfinished ? 1 : 0;
        }
    }

    Json ops() const {
        Json list = Json::array();
        for (const Row& row : rows_) {
            list.push_back({row.op.name, static_cast<int>(row.op.kind), id_or_null(row.op.line),
                            row.merged == 1 ? shapes_of(run_, row.op) : fmt::format("{} other shapes", row.merged),
                            row.count, row.time, row.longest, row.replayed, row.failed, row.unfinished});
        }
        return list;
    }

    /// For each lane, three numbers a bar: its row, the time since the last bar began, and its length.
    std::vector<std::vector<uint64_t>> bars(std::vector<std::vector<size_t>>& faulty) {
        std::vector<Resumption> bars = run_.resumptions;
        for (Id launch = 0; launch < run_.launches.size(); ++launch) {
            bars.push_back({launch, run_.launches[launch].begin, run_.launches[launch].end});
        }
        std::ranges::stable_sort(bars, {}, &Resumption::begin);
        if (bars.size() > kMostBars) {
            notes_.push_back(
                fmt::format("The timeline shows the first {} launches. The table and trace.json have all.", kMostBars));
            bars.resize(kMostBars);
        }
        std::vector<std::vector<uint64_t>> lanes(run_.lanes.size());
        std::vector<Time> last(run_.lanes.size());
        for (const auto& [id, begin, end] : bars) {
            const Launch& launch = run_.launches[id];
            std::vector<uint64_t>& lane = lanes[launch.lane];
            if (launch.how != Launch::End::Finished) {
                faulty[launch.lane].push_back(lane.size() / 3);
            }
            lane.insert(lane.end(),
                        {row_of_op_[launch.op], begin - std::exchange(last[launch.lane], begin), end - begin});
        }
        return lanes;
    }

    /// Three numbers a level, as for bars. Neighbours that are merged keep their highest, and the last stays itself.
    std::vector<uint64_t> levels(const Lane& lane) const {
        const size_t stride = 1 + lane.levels.size() * run_.lanes.size() / kMostLevels;
        std::vector<uint64_t> numbers;
        Time last = 0;
        for (size_t first = 0; first < lane.levels.size();) {
            const size_t end = std::max(first + 1, std::min(first + stride, lane.levels.size() - 1));
            Level most = lane.levels[first];
            for (; first < end; ++first) {
                most = {most.time, std::max(most.dram, lane.levels[first].dram),
                        std::max(most.l1, lane.levels[first].l1)};
            }
            numbers.insert(numbers.end(), {most.time - std::exchange(last, most.time), most.dram, most.l1});
        }
        return numbers;
    }

    Json block_of(const Allocation& allocation) const {
        const Spec& spec = run_.specs[allocation.spec];
        Json block{{"address", allocation.address},
                   {"bytes", spec.spread.bank_bytes},
                   {"what", summary_of(spec)},
                   {"line", id_or_null(allocation.line)},
                   {"kind", spec.is_tensor() ? "tensor" : "buffer"}};
        if (allocation.writer != kNone) {
            block["writer"] = run_.ops[run_.launches[allocation.writer].op].name;
        }
        if (!spec.spread.shards.empty()) {
            block["banks"] = spec.spread.shards;
        }
        return block;
    }

    static Json block_of(const record::CircularBuffer& cb) {
        return {{"address", cb.address},
                {"bytes", cb.bytes},
                {"what", fmt::format("{} × {} B {}", cb.bytes / cb.page_bytes, cb.page_bytes, cb.format)},
                {"line", id_or_null(cb.site)},
                {"kind", "cb"},
                {"indices", cb.indices},
                {"isOnBuffer", cb.is_on_buffer},
                {"banks", cb.cores}};
    }

    /// A block with no list of banks is in all of them.
    Json memory_map(std::span<const Allocation* const> of_lane, const Peak& peak, bool is_l1, uint32_t banks) const {
        std::vector<const Allocation*> live;
        std::ranges::copy_if(of_lane, std::back_inserter(live), [&](const Allocation* one) {
            const Spec& spec = run_.specs[one->spec];
            return one->made <= peak.step && peak.step < one->freed && spec.is_in_l1() == is_l1 &&
                   spec.spread.bank_bytes != 0;
        });
        std::ranges::stable_sort(live, std::greater(),
                                 [&](const Allocation* one) { return run_.specs[one->spec].spread.bank_bytes; });
        const size_t shown = std::min(live.size(), std::max<size_t>(kMostBlocks / 2 / run_.lanes.size(), 16));
        Json blocks = Json::array();
        for (const Allocation* allocation : std::span(live).first(shown)) {
            blocks.push_back(block_of(*allocation));
        }
        if (peak.program != kNone) {
            for (const record::CircularBuffer& cb : run_.programs[peak.program].cbs) {
                blocks.push_back(block_of(cb));
            }
        }
        return {{"bytes", peak.bytes},
                {"time", peak.time},
                {"banks", banks},
                {"blocks", std::move(blocks)},
                {"leftOut", live.size() - shown}};
    }

    Json lanes() {
        std::vector<std::vector<const Allocation*>> allocations(run_.lanes.size());
        for (const Allocation& allocation : run_.allocations) {
            allocations[allocation.lane].push_back(&allocation);
        }
        std::vector<std::vector<size_t>> faulty(run_.lanes.size());
        const std::vector<std::vector<uint64_t>> all_bars = bars(faulty);
        Json list = Json::array();
        for (Id id = 0; id < run_.lanes.size(); ++id) {
            const Lane& lane = run_.lanes[id];
            const std::string process =
                run_.processes.size() > 1 ? name_of(run_.processes.at(lane.process)) + ": " : "";
            Json entry{{"name", process + name_of(lane)},
                       {"bars", all_bars[id]},
                       {"faulty", faulty[id]},
                       {"levels", levels(lane)}};
            if (lane.mesh) {
                const record::Mesh& mesh = *lane.mesh;
                entry["mesh"] = {{"arch", describe(mesh.arch)},
                                 {"chips", mesh.chips},
                                 {"columns", mesh.columns},
                                 {"rows", mesh.rows}};
                entry["l1"] = memory_map(allocations[id], lane.l1, true, mesh.columns * mesh.rows);
                entry["l1"].update({{"size", mesh.l1_bytes}, {"reserved", mesh.l1_base}});
                entry["dram"] = memory_map(allocations[id], lane.dram, false, mesh.dram_banks);
                entry["dram"].update({{"size", mesh.dram_bytes}, {"reserved", mesh.dram_base}});
            }
            list.push_back(std::move(entry));
        }
        return list;
    }

    /// A core is its number, its time, and then its counts in the order of Counter.
    static Json chips_of(const ProgramTotal& total, size_t& cores_so_far) {
        Json chips = Json::array();
        for (const auto& [place, cores] : total.cores) {
            Json list = Json::array();
            for (const auto& [core, work] : cores) {
                std::vector<uint64_t> numbers{core, work.running};
                numbers.insert(numbers.end(), work.counts.begin(), work.counts.end());
                list.push_back(numbers);
            }
            cores_so_far += cores.size();
            chips.push_back({{"lane", place.first}, {"chip", place.second}, {"cores", std::move(list)}});
        }
        return chips;
    }

    Json program_of(Id row, const ProgramTotal& total, size_t& cores_so_far) const {
        const record::Program& program = run_.programs.at(rows_[row].op.program);
        Json kernels = Json::array();
        for (size_t i = 0; i < program.kernels.size(); ++i) {
            const record::Kernel& kernel = program.kernels[i];
            kernels.push_back({{"name", kernel.name},
                               {"file", kernel.file},
                               {"processor", processor_name(kernel)},
                               {"cores", kernel.cores.size()},
                               {"time", total.kernels.at(i)},
                               {"zones", Json::array()}});
        }
        for (const auto& [key, zone] : total.zones) {
            const record::Zone& site = run_.zones[key.second];
            kernels.at(key.first)["zones"].push_back(
                {{"name", site.name}, {"line", id_or_null(site.site)}, {"count", zone.count}, {"time", zone.running}});
        }
        return {{"op", row}, {"kernels", std::move(kernels)}, {"chips", chips_of(total, cores_so_far)}};
    }

    /// If there are several, the first is their sum.
    Json programs() {
        Json list = Json::array();
        size_t cores = 0;
        if (run_.totals.size() > 1) {
            list.push_back({{"op", nullptr}, {"kernels", Json::array()}, {"chips", chips_of(all_programs(), cores)}});
        }
        size_t shown = 0;
        for (Id row = 0; row < rows_.size() && shown < kMostPrograms && (cores < kMostCores || shown == 0); ++row) {
            if (const auto total = run_.totals.find(rows_[row].first_op); total != run_.totals.end()) {
                list.push_back(program_of(row, total->second, cores));
                ++shown;
            }
        }
        if (shown < run_.totals.size()) {
            notes_.push_back(
                fmt::format("Of {} programs, the slowest {} have heat maps of their own.", run_.totals.size(), shown));
        }
        return list;
    }

    ProgramTotal all_programs() const {
        ProgramTotal all;
        for (const auto& [op, total] : run_.totals) {
            for (const auto& [place, cores] : total.cores) {
                for (const auto& [core, work] : cores) {
                    all.cores[place][core].add(work.running, work.counts);
                }
            }
        }
        return all;
    }

    const Run& run_;
    std::vector<std::string> notes_;
    std::vector<Row> rows_;
    std::vector<Id> row_of_op_;
};

/// With no `<` in it, users' text cannot end the element that holds it.
std::string as_script_text(const Json& data) {
    std::string text;
    for (const char letter : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
        if (letter == '<') {
            text += "\\u003c";
        } else {
            text += letter;
        }
    }
    return text;
}

}  // namespace

std::string page_of(const Run& run) {
    std::string page = kPageTemplate;
    constexpr std::string_view kMark = "RUN_AS_JSON";
    return page.replace(page.find(kMark), kMark.size(), as_script_text(PageData(run).all()));
}

}  // namespace tilework::profile
