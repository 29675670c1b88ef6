#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#pragma GCC visibility push(default)

namespace tilework::check {

enum class Kind : uint8_t {
    OutOfBounds,
    UseAfterFree,
    UninitializedRead,
    Misaligned,
    MissingBarrier,
    Race,
    CbProtocol,
    DstProtocol,
    StaleFormat,
    Deadlock,
    TraceOverwrite,
    UnstableResult,
    OffsetOverflow,
    MaskedLane,
    CardRefuses,
    CardDiverges,
    NocProtocol,
    DoesNotFit,
    FalseHint,
    UndefinedValue,  // it stays last
};

/// In the order of Kind.
inline constexpr auto kKindNames = std::to_array<std::string_view>(
    {"out-of-bounds",   "use-after-free", "uninitialized-read", "misaligned",    "missing-barrier", "race",
     "cb-protocol",     "dst-protocol",   "stale-format",       "deadlock",      "trace-overwrite", "unstable-result",
     "offset-overflow", "masked-lane",    "card-refuses",       "card-diverges", "noc-protocol",    "does-not-fit",
     "false-hint",      "undefined-value"});
static_assert(kKindNames.size() == static_cast<size_t>(Kind::UndefinedValue) + 1, "each kind needs a name");

constexpr std::string_view name_of(Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }
std::optional<Kind> kind_named(std::string_view name);

/// A line of the user's code. Line 0 means that only the file is known.
struct Place {
    std::string file;
    uint32_t line = 0;
    std::string text{};
};

/// Reads the line's text from `source`, or else from the file.
Place place_in(const std::string& file, uint32_t line, std::string_view source = {});

struct Note {
    std::string message;
    Place place;
};

struct Finding {
    Kind kind;
    std::string message;
    Place place{};
    std::vector<Note> related{};
    std::string fix{};
    std::string kernel{};
    std::optional<int> chip{};
    std::optional<std::array<uint32_t, 2>> core{};
    std::optional<std::array<uint32_t, 3>> program{};  // of a Triton kernel
    uint64_t count = 1;                                // each core or program counts once in each launch
    uint64_t seed = 0;
    bool suppressed = false;
    /// It may do no harm, so it fails nothing.
    bool is_warning = kind == Kind::DoesNotFit;

    bool is_failure() const { return !is_warning && !suppressed; }
    /// Equal for two reports of one mistake.
    std::string identity() const;
};

/// Findings in the order of their first report, each mistake once.
class FindingList {
public:
    /// Adds its count to an earlier report of the same mistake, or else appends it.
    Finding& add(const Finding& finding);
    Finding* find(const std::string& identity);
    std::span<const Finding> all() const { return findings_; }
    size_t failures() const;

private:
    std::vector<Finding> findings_;
    std::unordered_map<std::string, size_t> by_identity_;
};

/// As a compiler would put it.
std::string render(const Finding& finding, bool in_colour);
/// Whether standard error is a terminal that wants colour.
bool wants_colour();

std::string to_json(std::span<const Finding> findings);
/// With a `shortfall`, which says why the findings may not be all, the run is marked as unsuccessful.
std::string to_sarif(std::span<const Finding> findings, std::string_view shortfall);
/// One line, for passing a finding between processes.
std::string to_record(const Finding& finding);
Finding from_record(std::string_view record);

}  // namespace tilework::check

#pragma GCC visibility pop
