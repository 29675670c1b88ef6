#pragma once

#include <filesystem>
#include <map>

#include "tilework/observe/check/finding.hpp"

// How findings reach the process that answers for them, from all its descendants. Each appends lines to one file, so
// nothing is lost if it crashes, and nothing depends on its status or on where its output goes.

#pragma GCC visibility push(default)

namespace tilework::check {

// Each of the first three holds a spool's address.
inline constexpr const char* kSpoolVariable = "TILEWORK_CHECK_SPOOL";  // its reader reports the findings
inline constexpr const char* kTallyVariable = "TILEWORK_CHECK_TALLY";  // its reader only counts them
inline constexpr const char* kStepsVariable = "TILEWORK_CHECK_STEPS";
inline constexpr const char* kKeepGoingVariable = "TILEWORK_KEEP_GOING";
inline constexpr const char* kSuppressVariable = "TILEWORK_SUPPRESS";

/// One command of a run, reduced to what shows whether another run went the same way.
struct Step {
    /// `Padding` is what the next op reads through a view that shows a tensor's padding.
    enum class Role : uint8_t { Input, Op, Launch, Result, Padding };

    Role role;
    uint64_t digest;  // of what the host gave, or of the logical values that came out
    std::string label;
    std::string file;
    uint32_t line;
};

/// A write that fails gives false, and marks the spool as incomplete if it is still there.
class SpoolWriter {
public:
    /// None if the variable is unset, or the reader has gone.
    static std::optional<SpoolWriter> named_by(const char* variable);

    /// With its count so far.
    bool write(const Finding& finding) const;
    /// One that the program was given as an exception, and so may have expected.
    bool write_raised(const Finding& finding) const;
    bool write(const Step& step) const;

private:
    bool append(char kind, const std::string& text) const;

    uint64_t inode_ = 0;
    std::string file_;
    std::string process_;
};

class Spool {
public:
    /// In memory, so that nothing is left however the process ends.
    Spool();
    /// A new file, which a process in another PID namespace can reach too.
    explicit Spool(const std::filesystem::path& file);
    ~Spool();
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;

    std::string address() const;

    /// What has been found since the last call.
    FindingList poll();
    /// False if a process had something to write, and could not.
    bool is_complete() const;
    bool has_processes() const { return !processes_.empty(); }
    const FindingList& raised() const { return raised_; }
    /// For each process, by rank and then by start.
    std::vector<std::vector<Step>> steps() const;

private:
    struct Process {
        std::map<std::string, uint64_t> counts;
        std::vector<Step> steps;
    };

    void take(const std::string& line, FindingList& found);

    int descriptor_;
    std::string file_;
    uint64_t inode_ = 0;
    int64_t read_ = 0;
    bool is_damaged_ = false;
    std::map<std::string, Process> processes_;
    FindingList raised_;
};

}  // namespace tilework::check

#pragma GCC visibility pop
