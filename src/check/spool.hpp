#pragma once

#include <filesystem>
#include <ios>
#include <map>

#include "tilework/check/finding.hpp"

// How the processes under `tilework check` reach it: each appends lines to a file of its own in one folder, so nothing
// is lost if it crashes, and nothing depends on where its output goes.

namespace tilework::check {

inline constexpr const char* kSpoolVariable = "TILEWORK_CHECK_SPOOL";
inline constexpr const char* kStepsVariable = "TILEWORK_CHECK_STEPS";
inline constexpr const char* kSuppressVariable = "TILEWORK_SUPPRESS";

/// One command of a run, reduced to what shows whether another run went the same way.
struct Step {
    enum class Role : uint8_t { Input, Op, Launch, Result };

    Role role;
    uint64_t digest;  // of what the host gave, or of the logical values that came out
    std::string label;
    std::string file;
    uint32_t line;
};

class SpoolWriter {
public:
    explicit SpoolWriter(const std::filesystem::path& folder);

    /// With its count so far. False if the folder cannot be written.
    bool write(const Finding& finding) const;
    void write(const Step& step) const;

private:
    bool append(const std::string& line) const;

    std::filesystem::path file_;
};

class SpoolReader {
public:
    explicit SpoolReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

    /// Takes in the whole lines that have been added.
    void poll();
    bool has_processes() const { return !processes_.empty(); }
    /// Of all processes together.
    const FindingList& findings() const { return findings_; }
    /// For each process, in the order of their files' names.
    std::vector<std::vector<Step>> steps() const;

private:
    struct Process {
        std::streamoff read = 0;
        std::map<std::string, uint64_t> counts;
        std::vector<Step> steps;
    };

    void take(Process& process, const std::string& line);

    std::filesystem::path folder_;
    std::map<std::filesystem::path, Process> processes_;
    FindingList findings_;
};

}  // namespace tilework::check
