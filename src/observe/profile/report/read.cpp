#include <algorithm>
#include <fstream>
#include <set>
#include <unordered_map>

#include "tilework/base/text.hpp"
#include "tilework/jit/host_site.hpp"
#include "tilework/observe/profile/encoding.hpp"
#include "tilework/observe/profile/report/run.hpp"

namespace tilework::profile {
namespace {

template <class T>
std::string bytes_of(const T& value) {
    std::string bytes;
    encode(bytes, value);
    return bytes;
}

template <class T>
Id next_id(const std::vector<T>& list) {
    return static_cast<Id>(list.size());
}

/// Keeps each value once in a list.
template <class T>
class Interner {
public:
    explicit Interner(std::vector<T>& list) : list_(list) {}

    Id operator()(T value) {
        const auto [entry, is_new] = ids_.try_emplace(bytes_of(value), next_id(list_));
        if (is_new) {
            list_.push_back(std::move(value));
        }
        return entry->second;
    }

private:
    std::vector<T>& list_;
    std::unordered_map<std::string, Id> ids_;
};

struct Interners {
    Interner<std::string> names;
    Interner<Line> lines;
    Interner<Spec> specs;
    Interner<record::Program> programs;
    Interner<record::Zone> zones;
    Interner<Op> ops;
};

Id translated(const std::vector<Id>& ids, Id own) { return own == kNone ? kNone : ids.at(own); }

/// A program is known by its kernels, the compute kernel first.
std::string program_name(const record::Program& program) {
    std::vector<std::string> names;
    for (const bool is_compute : {true, false}) {
        for (const record::Kernel& kernel : program.kernels) {
            const std::string name = std::filesystem::path(kernel.name).stem();
            if ((kernel.processor == 2) == is_compute && std::ranges::find(names, name) == names.end()) {
                names.push_back(name);
            }
        }
    }
    return names.empty() ? "empty program" : join(names, " + ");
}

/// On the core that needs most.
uint64_t bytes_for_cbs(const record::Program& program, const record::Mesh& mesh) {
    uint64_t top = mesh.l1_base;
    for (const record::CircularBuffer& cb : program.cbs) {
        top = cb.is_on_buffer ? top : std::max(top, uint64_t{cb.address} + cb.bytes);
    }
    return top - mesh.l1_base;
}

/// Adds one process's records to the run.
class ProcessReader {
public:
    ProcessReader(Run& run, Interners& intern)
        : run_(run),
          intern_(intern),
          process_(next_id(run.processes)),
          first_launch_(next_id(run.launches)),
          first_lane_(next_id(run.lanes)) {}

    void read(std::string_view bytes) {
        try {
            while (!bytes.empty() && bytes.front() != 0) {
                const auto tag = static_cast<uint8_t>(bytes.front());
                bytes.remove_prefix(1);
                take_next(tag, bytes);
            }
        } catch (const std::exception&) {
            run_.gaps.emplace_back("One process's records are damaged, and were read only up to there.");
        }
        for (const auto& entry : live_) {
            run_.allocations[entry.second].end_launch = next_id(run_.launches);
        }
    }

private:
    struct LaneState {
        bool is_taken;
        Level level{};
    };

    template <size_t Index = 0>
    void take_next(uint8_t tag, std::string_view& bytes) {
        if constexpr (Index == std::variant_size_v<Record>) {
            TT_THROW("there is no record of type {}", tag);
        } else if (tag != Index + 1) {
            take_next<Index + 1>(tag, bytes);
        } else {
            std::variant_alternative_t<Index, Record> record{};
            decode(bytes, record);
            take(record);
        }
    }

    Time since_start(Time time) const { return time - std::min(time, run_.outcome.began); }
    Id launch_id(Id own) const { return first_launch_ + own; }
    Launch& launch(Id own) { return run_.launches.at(launch_id(own)); }
    LaneState& state_of(Id lane) { return lanes_.at(lane - first_lane_); }

    Id take_lane(const std::optional<record::Mesh>& mesh) {
        Id lane = first_lane_;
        const auto suits = [&](const std::optional<record::Mesh>& other) {
            return mesh && other ? mesh->fields() == other->fields() : !mesh && !other;
        };
        while (lane < run_.lanes.size() && (state_of(lane).is_taken || !suits(run_.lanes[lane].mesh))) {
            ++lane;
        }
        if (lane == run_.lanes.size()) {
            run_.lanes.push_back({process_, mesh});
            lanes_.emplace_back();
        }
        state_of(lane).is_taken = true;
        return lane;
    }

    void note_level(Id lane_id, Time time, Id program = kNone) {
        Lane& lane = run_.lanes[lane_id];
        Level level = state_of(lane_id).level;
        level.time = std::max(time, lane.levels.empty() ? 0 : lane.levels.back().time);
        level.l1 += program != kNone && lane.mesh ? bytes_for_cbs(run_.programs[program], *lane.mesh) : 0;
        if (lane.levels.empty() || level.dram != lane.levels.back().dram || level.l1 != lane.levels.back().l1) {
            lane.levels.push_back(level);
        }
        if (level.dram > lane.dram.bytes) {
            lane.dram = {level.dram, step_, time};
        }
        // Circular buffers that lie on tensors add nothing, but are worth showing.
        if (level.l1 > lane.l1.bytes || (level.l1 == lane.l1.bytes && lane.l1.program == kNone && program != kNone)) {
            lane.l1 = {level.l1, step_, time, program};
        }
        note_buffers(lane_id, program != kNone ? intern_.names(program_name(run_.programs[program])) : kNone,
                     level.l1 - state_of(lane_id).level.l1);
    }

    void note_buffers(Id lane, Id op, uint64_t bytes) {
        if (const uint64_t used = state_of(lane).level.l1 + bytes; used > run_.lanes[lane].l1_with_ops.bytes) {
            run_.lanes[lane].l1_with_ops = {.bytes = used, .step = step_, .op = op, .buffer_bytes = bytes};
        }
        ++step_;
    }

    uint64_t& level_of(const Allocation& allocation) {
        Level& level = state_of(allocation.lane).level;
        return run_.specs[allocation.spec].is_in_l1() ? level.l1 : level.dram;
    }

    void release(Allocation& allocation) {
        allocation.freed = step_;
        allocation.end_launch = next_id(run_.launches);
        level_of(allocation) -= run_.specs[allocation.spec].spread.bank_bytes;
    }

    void take(const record::Process& process) { run_.processes.push_back(process); }
    void take(const record::Name& name) { names_.push_back(intern_.names(name.text)); }
    void take(const record::Mesh& mesh) { meshes_.push_back(take_lane(mesh)); }
    void take(const record::Spread& spread) {
        spreads_.push_back(intern_.specs({spread, {}, DataFormat::Invalid, false}));
    }

    void take(const record::Spec& spec) {
        specs_.push_back(
            intern_.specs({run_.specs[spreads_.at(spec.spread)].spread, spec.shape, spec.format, spec.is_tiled}));
    }

    void take(const record::Site& site) {
        std::vector<CompiledCall> calls;
        calls.reserve(site.calls.size());
        for (const record::Call& call : site.calls) {
            calls.push_back({call.object, call.address});
        }
        const SourceLine line = calls.empty() ? SourceLine{site.file, site.line} : first_users_line(calls);
        lines_.push_back(line.file.empty() ? kNone : intern_.lines({line.file, line.line}));
    }

    void take(const record::Closed& closed) {
        const Id lane = meshes_.at(closed.mesh);
        std::erase_if(live_, [&](const auto& entry) {
            Allocation& allocation = run_.allocations[entry.second];
            if (allocation.lane == lane) {
                release(allocation);
            }
            return allocation.lane == lane;
        });
        note_level(lane, since_start(closed.time));
        state_of(lane).is_taken = false;
    }

    void take(const record::Allocated& made) {
        const Allocation allocation{meshes_.at(made.mesh),         made.address, spreads_.at(made.spread),
                                    translated(lines_, made.site), step_,        next_id(run_.launches)};
        live_[made.serial] = ever_[made.serial] = next_id(run_.allocations);
        run_.allocations.push_back(allocation);
        level_of(allocation) += run_.specs[allocation.spec].spread.bank_bytes;
        note_level(allocation.lane, since_start(made.time));
    }

    void take(const record::HoldsTensor& holds) {
        if (const auto entry = live_.find(holds.serial); entry != live_.end()) {
            run_.allocations[entry->second].spec = specs_.at(holds.spec);
        }
    }

    void take(const record::Freed& freed) {
        if (const auto entry = live_.extract(freed.serial)) {
            Allocation& allocation = run_.allocations[entry.mapped()];
            release(allocation);
            note_level(allocation.lane, since_start(freed.time));
        }
    }

    void take(const record::Started& started) {
        const Time begin = since_start(started.time);
        Launch launch{.lane = started.mesh == kNone ? take_lane(std::nullopt) : meshes_.at(started.mesh),
                      .op = kNone,
                      .begin = begin,
                      .end = std::max(begin, run_.outcome.duration),
                      .is_replayed = started.is_replayed};
        Op op{names_.at(started.name),
              started.kind,
              translated(lines_, started.site),
              translated(names_, started.detail),
              kNone,
              {},
              {}};
        launch.operands.reserve(started.operands.size());
        for (const record::Operand& operand : started.operands) {
            const auto known = ever_.find(operand.serial);
            const Id buffer = known != ever_.end() ? known->second : kNone;
            launch.operands.push_back({buffer, specs_.at(operand.spec), operand.address, operand.is_written});
            (operand.is_written ? op.outputs : op.inputs).push_back(specs_[operand.spec]);
            if (operand.is_written && buffer != kNone && run_.allocations[buffer].writer == kNone) {
                run_.allocations[buffer].writer = next_id(run_.launches);
            }
        }
        launch.op = intern_.ops(std::move(op));
        run_.launches.push_back(std::move(launch));
    }

    void take(const record::Finished& finished) {
        Launch& ended = launch(finished.launch);
        ended.end = std::max(ended.begin, since_start(finished.time));
        ended.how = finished.threw || ended.how == Launch::End::Failed ? Launch::End::Failed : Launch::End::Finished;
        if (!run_.lanes[ended.lane].mesh) {
            state_of(ended.lane).is_taken = false;
        } else if (run_.ops[ended.op].program != kNone) {
            note_level(ended.lane, ended.end);
        }
    }

    void take(const record::Resumed& resumed) {
        launch(resumed.launch).resumed_for += resumed.end - resumed.begin;
        run_.resumptions.push_back({launch_id(resumed.launch), since_start(resumed.begin), since_start(resumed.end)});
    }

    void take(record::Program program) {
        for (record::CircularBuffer& cb : program.cbs) {
            cb.site = translated(lines_, cb.site);
        }
        const Id name = intern_.names(program_name(program));
        programs_.emplace_back(intern_.programs(std::move(program)), name);
    }

    void take(const record::RunsProgram& runs) {
        Launch& running = launch(runs.launch);
        Op op = run_.ops[running.op];
        std::tie(op.program, op.name) = programs_.at(runs.program);
        note_level(running.lane, running.begin, op.program);
        running.op = intern_.ops(std::move(op));
    }

    void take(const record::Zone& zone) { zones_.push_back(intern_.zones({zone.name, translated(lines_, zone.site)})); }

    void take(record::Ran& ran) {
        Launch& ended = launch(ran.launch);
        ended.how = ran.finished ? ended.how : Launch::End::Failed;
        ProgramTotal& total = run_.totals[ended.op];
        auto& cores = total.cores[{ended.lane, ran.chip}];
        for (const record::CoreWork& work : ran.cores) {
            cores[work.core].add(work.running, work.counts);
        }
        total.kernels.resize(ran.kernels.size());
        std::ranges::transform(total.kernels, ran.kernels, total.kernels.begin(), std::plus());
        for (const record::ZoneTotal& zone : ran.zones) {
            ZoneTotal& sum = total.zones[{zone.kernel, zones_.at(zone.zone)}];
            sum = {sum.count + zone.count, sum.running + zone.running};
        }
        for (record::Span& span : ran.spans) {
            span.zone = translated(zones_, span.zone);
            span.begin = since_start(span.begin);
        }
        if (!ran.spans.empty()) {
            run_.spans.push_back({launch_id(ran.launch), ran.chip, std::move(ran.spans)});
        }
        run_.spans_dropped += ran.spans_dropped;
    }

    void take(record::CardTime& time) {
        card_times_.push_back(next_id(run_.card_times));
        run_.card_times.push_back(std::move(time.programs));
    }

    void take(const record::Timed& timed) {
        Id& known = launch(timed.launch).card_time;
        const Id next = card_times_.at(timed.card_time);
        const auto ns = [&](Id id) { return estimate::summed(run_.card_times[id]).ns; };
        known = known == kNone || ns(next) >= ns(known) ? next : known;
    }

    void take(const record::PlacedBuffers& placed) {
        // What does not fit was refused, and so never held.
        const Id lane = meshes_.at(placed.mesh);
        if (const auto& mesh = run_.lanes[lane].mesh;
            mesh && mesh->l1_base + state_of(lane).level.l1 + placed.bytes <= mesh->l1_bytes) {
            note_buffers(lane, names_.at(placed.name), placed.bytes);
        }
    }

    void take(const record::Finding& finding) {
        const auto same = std::ranges::find(run_.findings, finding.identity,
                                            [](const Found& found) { return found.finding.identity; });
        findings_.push_back(static_cast<Id>(same - run_.findings.begin()));
        if (same != run_.findings.end()) {
            same->finding.count += finding.count;
        } else {
            run_.findings.push_back(
                {finding, run_.launches.size() > first_launch_ ? next_id(run_.launches) - 1 : kNone});
        }
    }

    void take(const record::FoundAgain& again) {
        run_.findings[findings_.at(again.finding)].finding.count += again.count;
    }

    void take(const record::CutShort& cut) {
        run_.gaps.push_back(
            fmt::format("Process {} stopped recording early: {}.", run_.processes.at(process_).pid, cut.reason));
        // Its last launch did not hang: the record of its end is missing.
        for (Launch& open : std::span(run_.launches).subspan(first_launch_)) {
            if (open.how == Launch::End::Unfinished) {
                open.end = open.begin;
                open.how = Launch::End::Finished;
            }
        }
    }

    Run& run_;
    Interners& intern_;
    Id process_;
    Id first_launch_;
    Id first_lane_;
    Step step_ = 0;
    std::vector<LaneState> lanes_;

    // The run's Ids, by the process's own.
    std::vector<Id> names_;
    std::vector<Id> lines_;
    std::vector<Id> meshes_;
    std::vector<Id> spreads_;
    std::vector<Id> specs_;
    std::vector<std::pair<Id, Id>> programs_;  // and their names
    std::vector<Id> zones_;
    std::vector<Id> card_times_;
    std::vector<Id> findings_;
    std::unordered_map<uint64_t, Id> live_;
    std::unordered_map<uint64_t, Id> ever_;
};

}  // namespace

Run read_run(const std::filesystem::path& folder, Outcome outcome) {
    Run run{std::move(outcome)};
    Interners intern{Interner(run.names),    Interner(run.lines), Interner(run.specs),
                     Interner(run.programs), Interner(run.zones), Interner(run.ops)};
    std::error_code error;
    // Their names sort by rank, and then by when the processes began.
    const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder, error), {});
    if (error) {
        run.gaps.push_back(fmt::format("The records in {} cannot be read: {}.", folder.string(), error.message()));
    }
    for (const std::filesystem::path& file : files) {
        std::ifstream stream(file, std::ios::binary | std::ios::ate);
        std::string bytes(std::max<std::streamoff>(stream.tellg(), 0), '\0');
        stream.seekg(0).read(bytes.data(), std::ssize(bytes));
        if (bytes.empty()) {
            run.gaps.emplace_back("One process could record nothing.");
        }
        ProcessReader(run, intern).read(bytes);
    }
    return run;
}

}  // namespace tilework::profile
