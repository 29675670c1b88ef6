#include <algorithm>
#include <set>

#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

constexpr uint32_t kThreadsInChip = 1024;

std::string microseconds(Time time) { return fmt::format("{}.{:03}", time / 1000, time % 1000); }

const char* category_of(Command::Kind kind) {
    return kind == Command::Kind::Op ? "op" : kind == Command::Kind::Program ? "program" : "transfer";
}

/// A process has a track for each lane. A chip that ran kernels is a process too, with a track for each processor.
class Trace {
public:
    explicit Trace(const Run& run) : run_(run), ops_(run.ops.size()) {
        for (Id process = 0; process < run.processes.size(); ++process) {
            add_name("process_name", process + 1, process + 1, name_of(run.processes[process]));
        }
        for (Id lane = 0; lane < run.lanes.size(); ++lane) {
            add_name("thread_name", run.lanes[lane].process + 1, thread_of(lane), name_of(run.lanes[lane]));
        }
        for (const Launch& launch : run.launches) {
            add_launch(launch, launch.begin, launch.end);
        }
        for (const auto& [launch, begin, end] : run.resumptions) {
            add_launch(run.launches[launch], begin, end);
        }
        for (const Lane& lane : run.lanes) {
            add_levels(lane, "DRAM", &Level::dram);
            add_levels(lane, "L1", &Level::l1);
        }
        for (const Spans& spans : run.spans) {
            add_spans(spans);
        }
    }

    std::string text() && {
        text_.insert(0, R"({"displayTimeUnit":"ns","traceEvents":[)");
        text_ += "\n]}\n";
        return std::move(text_);
    }

private:
    /// Perfetto takes a thread whose number is a process's for that process's own.
    size_t thread_of(Id lane) const { return run_.processes.size() + 1 + lane; }

    void add(const std::string& event) { (text_ += text_.empty() ? "\n" : ",\n") += event; }

    void add_name(const char* what, size_t process, size_t thread, const std::string& name) {
        add(fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", what, process, thread,
                        json_string(name)));
    }

    /// `rest` leaves the arguments open, for `more`.
    void add_slice(size_t process, size_t thread, Time begin, Time elapsed, std::string_view rest,
                   std::string_view more) {
        add(fmt::format(R"({{"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},{}{}}}}})", process, thread,
                        microseconds(begin), microseconds(elapsed), rest, more));
    }

    void add_launch(const Launch& launch, Time begin, Time end) {
        std::string& rest = ops_[launch.op];
        if (const Op& op = run_.ops[launch.op]; rest.empty()) {
            rest = fmt::format(R"("name":{},"cat":"{}","args":{{"shapes":{},"line":{})",
                               json_string(run_.names[op.name]), category_of(op.kind), json_string(shapes_of(run_, op)),
                               json_string(place_of(run_, op.line)));
        }
        std::string more = launch.is_replayed ? R"(,"replayed":true)" : "";
        if (launch.how != Launch::End::Finished) {
            more += launch.how == Launch::End::Failed ? R"(,"failed":true)" : R"(,"unfinished":true)";
        }
        add_slice(run_.lanes[launch.lane].process + 1, thread_of(launch.lane), begin, end - begin, rest, more);
    }

    void add_levels(const Lane& lane, const char* memory, uint64_t Level::* bytes) {
        const std::string name = json_string(fmt::format("{} {}", name_of(lane), memory));
        uint64_t last = 0;
        for (const Level& level : lane.levels) {
            if (level.*bytes != last) {
                last = level.*bytes;
                add(fmt::format(R"({{"ph":"C","pid":{},"ts":{},"name":{},"args":{{"bytes a bank":{}}}}})",
                                lane.process + 1, microseconds(level.time), name, last));
            }
        }
    }

    size_t process_of_chip(Id lane_id, uint32_t chip) {
        const size_t next = thread_of(static_cast<Id>(run_.lanes.size())) + chips_.size() * kThreadsInChip;
        const auto [entry, is_new] = chips_.try_emplace({lane_id, chip}, next);
        if (const Lane& lane = run_.lanes[lane_id]; is_new && lane.mesh) {
            add_name("process_name", next, next,
                     fmt::format("cores of chip {} in {}", lane.mesh->chips.at(chip),
                                 name_of(run_.processes[lane.process])));
        }
        return entry->second;
    }

    const std::string& describe_span(Id program, const record::Span& span) {
        std::string& rest = spans_[{program, span.kernel, span.zone}];
        if (const record::Kernel& kernel = run_.programs[program].kernels.at(span.kernel); rest.empty()) {
            rest = span.zone == kNone ? fmt::format(R"("name":{},"cat":"kernel","args":{{"file":{})",
                                                    json_string(kernel.name), json_string(kernel.file))
                                      : fmt::format(R"("name":{},"cat":"zone","args":{{"line":{})",
                                                    json_string(run_.zones[span.zone].name),
                                                    json_string(place_of(run_, run_.zones[span.zone].site)));
        }
        return rest;
    }

    void add_spans(const Spans& of_launch) {
        const Launch& launch = run_.launches[of_launch.launch];
        const Id program = run_.ops[launch.op].program;
        const size_t process = process_of_chip(launch.lane, of_launch.chip);
        const uint32_t columns = run_.lanes[launch.lane].mesh.value_or(record::Mesh{}).columns;
        // A slice must come before those inside it.
        std::vector<record::Span> spans = of_launch.spans;
        std::ranges::sort(spans, {}, [](const record::Span& span) { return std::pair(span.begin, ~span.elapsed); });
        for (const record::Span& span : spans) {
            const record::Kernel& kernel = run_.programs.at(program).kernels.at(span.kernel);
            const size_t thread = process + 1 + size_t{span.core} * 3 + kernel.processor;
            if (named_.insert(thread).second) {
                add_name(
                    "thread_name", process, thread,
                    fmt::format("core ({}, {}) {}", span.core % columns, span.core / columns, processor_name(kernel)));
            }
            add_slice(process, thread, span.begin, span.elapsed, describe_span(program, span),
                      R"(,"running us":)" + microseconds(span.running));
        }
    }

    const Run& run_;
    std::string text_;
    std::vector<std::string> ops_;
    std::map<std::tuple<Id, uint32_t, Id>, std::string> spans_;
    std::map<std::pair<Id, uint32_t>, size_t> chips_;
    std::set<size_t> named_;
};

}  // namespace

std::string trace_of(const Run& run) { return Trace(run).text(); }

}  // namespace tilework::profile
