#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <future>
#include <iostream>

#include "child.hpp"
#include "commands.hpp"
#include "tilework/base/atomic_file.hpp"
#include "tilework/base/dry_run.hpp"
#include "tilework/base/temporary_folder.hpp"
#include "tilework/jit/source_text.hpp"
#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/spool.hpp"

namespace tilework::cli {
namespace {

/// Tried before the command runs, so that a long run is not lost to a mistyped path.
void require_folder(const std::filesystem::path& folder) {
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    TT_FATAL(!error && access(folder.c_str(), W_OK | X_OK) == 0, "profile: cannot write in {}: {}", folder.string(),
             error ? error.message() : std::strerror(errno));
}

/// The program, and its script or Python module. Reports are shared, and any other argument may be a secret.
std::vector<std::string> shown_part_of(const std::vector<std::string>& command) {
    bool runs_python = false;
    for (size_t i = 1; i < command.size(); ++i) {
        const std::filesystem::path word = command[i];
        if (const std::string& before = command[i - 1]; before == "-c" || !before.starts_with('-')) {
            runs_python = std::filesystem::path(before).filename().native().starts_with("python");
        }
        if (runs_python && command[i] == "-m" && i + 1 < command.size()) {
            return {command[0], command[i], command[i + 1]};
        }
        if (std::error_code ignored; (word.extension() == ".py" || word.extension() == ".sh") &&
                                     std::filesystem::is_regular_file(word, ignored)) {
            return {command[0], command[i]};
        }
    }
    return {command[0]};
}

struct ReportFile {
    const char* name;
    std::string (*make)(const profile::Run&);
};

constexpr std::array kReportFiles{ReportFile{"index.html", profile::page_of},
                                  ReportFile{"trace.json", profile::trace_of},
                                  ReportFile{"db.sqlite", profile::database_of},
                                  ReportFile{"config.json", profile::visualizer_config_of},
                                  ReportFile{"ops_perf_results_estimated.csv", profile::perf_csv_of},
                                  ReportFile{"profile_log_device.csv", profile::device_log_of},
                                  ReportFile{profile::kEstimateFile, profile::estimate_file_of}};

/// The names are common ones: a model's folder has a config.json too.
void require_nothing_is_lost(const std::filesystem::path& folder) {
    if (line_of_file(folder / "config.json", 1).starts_with(profile::kConfigOpening)) {
        return;
    }
    for (const ReportFile& file : kReportFiles) {
        TT_FATAL(
            !std::filesystem::is_regular_file(folder / file.name),
            "profile: {} would be overwritten, and is not from an earlier profile; choose another folder with --out",
            (folder / file.name).string());
    }
}

/// One file's failure does not cost the others.
void write_report(const profile::Run& run, const std::filesystem::path& folder) {
    std::array<std::future<void>, kReportFiles.size()> writers;
    std::ranges::transform(kReportFiles, writers.begin(), [&](const ReportFile& file) {
        return std::async(std::launch::async, [&] {
            const std::string text = file.make(run);
            replace_file(folder / file.name, std::array{std::as_bytes(std::span(text))});
        });
    });
    std::ranges::for_each(writers, &std::future<void>::get);
}

/// None if the command cannot start.
std::optional<profile::Run> recorded_run(std::string_view tool, const std::vector<std::string>& command, bool is_dry) {
    const TemporaryFolder spools("tilework-profile-");
    setenv(profile::kSpoolVariable, spools.path().c_str(), 1);
    if (is_dry) {
        setenv(kDryRunVariable, "1", 1);
    }
    pass_signals_on();

    const profile::Time began = profile::now();
    const std::optional<Ending> ending = run_child(tool, command, [] {});
    if (!ending) {
        return std::nullopt;
    }
    return profile::read_run(spools.path(),
                             {shown_part_of(command), began, profile::now() - began, ending->status, ending->signal});
}

void print_results(const profile::Run& run, bool is_dry) {
    for (const std::string& gap : run.gaps) {
        std::cerr << fmt::format("tilework: {}\n", gap);
    }
    std::cerr << (is_dry ? profile::dry_run_summary_of(run) : "")
              << (run.baseline ? profile::comparison_of(run, *run.baseline) : "");
}

}  // namespace

int run_profiled(const ProfileRequest& request) {
    const std::filesystem::path folder = request.out;
    std::optional<profile::TotalsByName> baseline;
    if (const std::filesystem::path old = request.compare; !old.empty()) {
        baseline = on_behalf_of("profile: --compare", [&] {
            return profile::read_estimate_file(std::filesystem::is_regular_file(old) ? old
                                                                                     : old / profile::kEstimateFile);
        });
    }
    require_folder(folder);
    require_nothing_is_lost(folder);
    std::optional<profile::Run> run = recorded_run("profile", request.command, request.is_dry);
    if (!run) {
        return kCannotRun;
    }
    run->baseline = std::move(baseline);
    require_folder(folder);  // the command may have removed it
    write_report(*run, folder);
    print_results(*run, request.is_dry);
    std::cerr << fmt::format("tilework: the profile of {} launch{} is in {}\n", run->launches.size(),
                             run->launches.size() == 1 ? "" : "es", (folder / "index.html").string());
    return run->outcome.status;
}

int run_dry(const std::vector<std::string>& command) {
    const std::optional<profile::Run> run = recorded_run("run", command, true);
    if (!run) {
        return kCannotRun;
    }
    print_results(*run, true);
    return run->outcome.status;
}

}  // namespace tilework::cli
