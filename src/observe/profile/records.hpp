#pragma once

#include <chrono>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "tilework/card/board.hpp"
#include "tilework/format/data_format.hpp"
#include "tilework/observe/estimate/program_time.hpp"
#include "tilework/queue/command.hpp"
#include "tilework/tensix/meter.hpp"

// What a profiled process tells `tilework profile`. One record names another by its Id, which counts the process's
// records of that type from zero.

#pragma GCC visibility push(default)

namespace tilework::profile {

using Id = uint32_t;
/// For something that may be absent.
inline constexpr Id kNone = UINT32_MAX;

/// Nanoseconds on a clock that all of a machine's processes share.
using Time = uint64_t;
inline Time now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// A core is known by its L1 bank: row after row.
using Banks = std::vector<uint32_t>;

namespace record {

struct Process {
    uint32_t pid;
    std::string name;
    std::string rank;  // empty outside MPI
    TILEWORK_TIED(pid, name, rank)
};

struct Name {
    std::string text;
    TILEWORK_TIED(text)
};

struct Call {
    std::string object;
    uint64_t address;
    TILEWORK_TIED(object, address)
};

/// A line, or compiled code's calls. Turning those into a line is slow, so it waits for the report.
struct Site {
    std::string file;
    uint32_t line;
    std::vector<Call> calls;
    TILEWORK_TIED(file, line, calls)
};

struct Mesh {
    std::vector<uint32_t> chips;
    ARCH arch;
    uint32_t columns;
    uint32_t rows;
    uint32_t l1_bytes;
    uint32_t l1_base;  // below it is the firmware's
    uint32_t l1_bank_base;
    uint32_t l1_small_bytes;
    uint32_t dram_banks;
    uint64_t dram_bytes;  // of one bank
    uint32_t dram_base;
    TILEWORK_TIED(chips, arch, columns, rows, l1_bytes, l1_base, l1_bank_base, l1_small_bytes, dram_banks, dram_bytes,
                  dram_base)
};

struct Closed {
    Id mesh;
    Time time;
    TILEWORK_TIED(mesh, time)
};

/// How a buffer is spread over the banks.
struct Spread {
    BufferType type;
    uint64_t page_rows;
    uint64_t page_columns;
    uint64_t page_bytes;
    uint64_t bank_bytes;
    Banks shards;  // empty if it is interleaved
    uint64_t shard_rows;
    uint64_t shard_columns;
    TILEWORK_TIED(type, page_rows, page_columns, page_bytes, bank_bytes, shards, shard_rows, shard_columns)
};

struct Spec {
    Id spread;
    std::vector<uint32_t> shape;
    DataFormat format;  // Invalid for a buffer that is not a tensor
    bool is_tiled;
    TILEWORK_TIED(spread, shape, format, is_tiled)
};

struct Allocated {
    Id mesh;
    Time time;
    uint64_t serial;
    uint64_t address;
    Id spread;
    Id site;
    TILEWORK_TIED(mesh, time, serial, address, spread, site)
};

struct HoldsTensor {
    uint64_t serial;
    Id spec;
    TILEWORK_TIED(serial, spec)
};

struct Freed {
    uint64_t serial;
    Time time;
    TILEWORK_TIED(serial, time)
};

struct Operand {
    uint64_t serial;
    uint64_t address;
    Id spec;
    bool is_written;
    TILEWORK_TIED(serial, address, spec, is_written)
};

/// A launch's Id is this record's.
struct Started {
    Id mesh;  // none for a Triton kernel on the host's memory
    Command::Kind kind;
    Id name;
    Id site;
    Id detail;  // a Name, or none
    bool is_replayed;
    std::vector<Operand> operands;
    Time time;
    TILEWORK_TIED(mesh, kind, name, site, detail, is_replayed, operands, time)
};

struct Finished {
    Id launch;
    Time time;
    bool threw;
    TILEWORK_TIED(launch, time, threw)
};

/// A launch that had stalled went on.
struct Resumed {
    Id launch;
    Time begin;
    Time end;
    TILEWORK_TIED(launch, begin, end)
};

struct Kernel {
    std::string name;
    std::string file;
    uint8_t processor;  // a ProcessorKind
    Banks cores;
    TILEWORK_TIED(name, file, processor, cores)
};

struct CircularBuffer {
    std::vector<uint32_t> indices;
    DataFormat format;
    uint32_t page_bytes;
    uint32_t address;
    uint32_t bytes;
    bool is_on_buffer;
    Banks cores;
    Id site;
    TILEWORK_TIED(indices, format, page_bytes, address, bytes, is_on_buffer, cores, site)
};

struct Program {
    std::vector<Kernel> kernels;
    std::vector<CircularBuffer> cbs;
    TILEWORK_TIED(kernels, cbs)
};

struct RunsProgram {
    Id launch;
    Id program;
    TILEWORK_TIED(launch, program)
};

struct Zone {
    std::string name;
    Id site;
    TILEWORK_TIED(name, site)
};

struct CoreWork {
    uint32_t core;
    Time running;
    WorkCounts counts;
    TILEWORK_TIED(core, running, counts)
};

struct ZoneTotal {
    Id zone;
    uint32_t kernel;
    uint64_t count;
    Time running;
    TILEWORK_TIED(zone, kernel, count, running)
};

/// One pass through a zone, or a processor's whole run.
struct Span {
    Id zone;  // none for the latter
    uint32_t core;
    uint32_t kernel;
    Time begin;
    Time elapsed;
    Time running;  // without the time in which it waited
    TILEWORK_TIED(zone, core, kernel, begin, elapsed, running)
};

/// What a program did on one chip.
struct Ran {
    Id launch;
    uint32_t chip;  // its place in the mesh
    bool finished;
    std::vector<CoreWork> cores;
    std::vector<Time> kernels;
    std::vector<ZoneTotal> zones;
    std::vector<Span> spans;
    uint64_t spans_dropped;
    TILEWORK_TIED(launch, chip, finished, cores, kernels, zones, spans, spans_dropped)
};

struct CardTime {
    estimate::Programs programs;
    TILEWORK_TIED(programs)
};

/// Of a user's program there is one before it runs, and one for each replay. The slowest counts.
struct Timed {
    Id launch;
    Id card_time;
    TILEWORK_TIED(launch, card_time)
};

/// A built-in op's circular buffers, on the core that needs most. Only a dry run records them.
struct PlacedBuffers {
    Id mesh;
    Id name;
    uint64_t bytes;
    TILEWORK_TIED(mesh, name, bytes)
};

struct Finding {
    std::string identity;
    std::string kind;
    std::string message;
    std::string file;
    uint32_t line;
    std::string report;  // as the sanitizer prints it
    bool is_warning;
    uint64_t count;
    TILEWORK_TIED(identity, kind, message, file, line, report, is_warning, count)
};

struct FoundAgain {
    Id finding;
    uint64_t count;
    TILEWORK_TIED(finding, count)
};

/// The spool could not grow, so nothing follows.
struct CutShort {
    std::string reason;
    TILEWORK_TIED(reason)
};

}  // namespace record

using Record =
    std::variant<record::Process, record::Name, record::Site, record::Mesh, record::Closed, record::Spread,
                 record::Spec, record::Allocated, record::HoldsTensor, record::Freed, record::Started, record::Finished,
                 record::Resumed, record::Program, record::RunsProgram, record::Zone, record::Ran, record::CardTime,
                 record::Timed, record::PlacedBuffers, record::Finding, record::FoundAgain, record::CutShort>;

}  // namespace tilework::profile

#pragma GCC visibility pop
