#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "tilework/observe/profile/records.hpp"

// All the processes of one command, put together. Here an Id is a place in one of Run's lists, and a Time counts from
// the command's start.

namespace tilework::profile {

struct Line {
    std::string file;
    uint32_t line;  // zero if only the file is known
    TILEWORK_TIED(file, line)
};

struct Spec {
    record::Spread spread;
    std::vector<uint32_t> shape;
    DataFormat format;
    bool is_tiled;
    TILEWORK_TIED(spread, shape, format, is_tiled)

    bool is_tensor() const { return format != DataFormat::Invalid; }
    bool is_in_l1() const { return tilework::is_in_l1(spread.type); }
};

/// Launches of one name at one line on the same shapes.
struct Op {
    Id name;
    Command::Kind kind;
    Id line;
    Id detail;
    Id program;
    std::vector<Id> inputs;
    std::vector<Id> outputs;
    TILEWORK_TIED(name, kind, line, detail, program, inputs, outputs)
};

struct Operand {
    Id buffer;  // none for memory that the program reached by its address
    Id spec;
    uint64_t address;
    bool is_written;
};

struct Launch {
    enum class End : uint8_t { Finished, Failed, Unfinished };

    Id lane;
    Id op;
    Time begin;
    Time end;
    Time resumed_for = 0;  // after a stall
    End how = End::Unfinished;
    bool is_replayed = false;
    std::vector<Operand> operands{};
    Id card_time = kNone;

    Time time() const { return end - begin + resumed_for; }
};

struct Resumption {
    Id launch;
    Time begin;
    Time end;
};

/// Counts a run's allocations, frees and programs, in each process's own order.
using Step = uint64_t;

struct Allocation {
    Id lane;
    uint64_t address;
    Id spec;
    Id line;
    Step made;
    Id first_launch;
    Step freed = UINT64_MAX;
    Id end_launch = kNone;  // the first that came after it was freed
    Id writer = kNone;      // the first launch that wrote it
};

/// Bytes in use in a bank.
struct Level {
    Time time;
    uint64_t dram;
    uint64_t l1;
};

struct Peak {
    uint64_t bytes = 0;
    Step step = 0;
    Time time = 0;
    Id program = kNone;  // whose circular buffers are part of it
    // The same by name, which a built-in op has too.
    Id op = kNone;
    uint64_t buffer_bytes = 0;
};

/// Where launches ran one after another: a mesh, which may have been closed and opened again, or else the host.
struct Lane {
    Id process;
    std::optional<record::Mesh> mesh;
    std::vector<Level> levels{};
    Peak dram{};
    Peak l1{};
    Peak l1_with_ops{};  // with built-in ops' circular buffers, in a dry run
};

struct CoreTotal {
    Time running = 0;
    WorkCounts counts{};

    void add(Time time, const WorkCounts& more) {
        running += time;
        std::ranges::transform(counts, more, counts.begin(), std::plus());
    }
};

struct ZoneTotal {
    uint64_t count = 0;
    Time running = 0;
};

/// What all the launches of one program at one line did.
struct ProgramTotal {
    std::map<std::pair<Id, uint32_t>, std::map<uint32_t, CoreTotal>> cores;  // by lane and chip, then core
    std::vector<Time> kernels;
    std::map<std::pair<uint32_t, Id>, ZoneTotal> zones;  // by kernel and zone
};

struct Spans {
    Id launch;
    uint32_t chip;
    std::vector<record::Span> spans;
};

struct Found {
    record::Finding finding;
    Id launch;  // the latest to have started in its process
};

struct Outcome {
    std::vector<std::string> command;
    Time began;  // on the records' clock
    Time duration;
    int status;
    int signal;  // that ended it, or zero
};

struct NameTotal {
    uint64_t count = 0;
    uint64_t amount = 0;  // of nanoseconds, or of bytes
};
using TotalsByName = std::map<std::string, NameTotal>;

struct Run {
    Outcome outcome;
    std::vector<record::Process> processes{};
    std::vector<std::string> names{};
    std::vector<Line> lines{};
    std::vector<Spec> specs{};
    std::vector<record::Program> programs{};
    std::vector<record::Zone> zones{};
    std::vector<Op> ops{};
    std::vector<estimate::Programs> card_times{};
    std::vector<Lane> lanes{};
    std::vector<Launch> launches{};  // process after process
    std::vector<Resumption> resumptions{};
    std::vector<Allocation> allocations{};
    std::map<Id, ProgramTotal> totals{};  // by op
    std::vector<Spans> spans{};
    uint64_t spans_dropped = 0;
    std::vector<Found> findings{};
    /// An earlier profile's card times, to compare with.
    std::optional<TotalsByName> baseline{};
    /// What is missing from the records, and why.
    std::vector<std::string> gaps{};
};

/// Reads the spools in a folder. One that is damaged is read up to there.
Run read_run(const std::filesystem::path& folder, Outcome outcome);

}  // namespace tilework::profile
